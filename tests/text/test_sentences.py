import pytest

from cuaderno.text.sentences import split_sentences


@pytest.mark.parametrize(
    "parted",
    [
        "Todo acabó bien.|Ana se fue.",
        "Nadó en el mar.|Luego durmió.|Vio el Sol.|La luz era roja.",
        "Se conecta a un AP.|Este responde.",
        "Salió bien.|20 casos lo prueban.",
        "Hay n!/(n-k)! formas, y 5! = 120.|¡Son muchas!|Sí.",
        "Está en https://example.org/a?Q=1&b=c!D desde ayer.|Léelo.",
        "El Gral. Belgrano, la Dra. Ruiz y J. R. Smith lo ven en la pág. 4, p. ej. Ana.",
        "En el s. XII, y en el 300 a. C. Roma era otra.|Vivió en EE. UU.|La casa era azul.",
        "—¿Vienes? —preguntó.|—Sí.",
        'Dijo: "Está bien. Ya voy."|Luego se fue.',
        "Es 1 < 3 siempre.|Es justo.|Vale e^(2) casi, y 4 > 2.|Lo es (pues 1 < 2. Sí) hoy.",
        "Está en [0, 1[ o en (0, 1].|Es triste :( hoy.|Vale (a) casi.",
        "Hay dos: a) Es uno.|Otro más.|b) Son dos.|Fin.",
        "Es un dato.¹|Otro no lo es.",
        "Vale $a. B$ y $$c.$$|Luego no.",
        "Hay peras, uvas, etc. y más.|Hay nueces, etc.|Ana las come.",
        "La conc. de sal y la temp. del agua suben en la disol. acuosa.|La func. es cont. en todo punto.",
        "Se firmó en la Cía. de Jesús según el cód. civil y el rdto. es alto.",
        "todo salió bien.|fuimos al mar.|hay sal.|usa tcp.|sube la conc. de sal.|de hecho baja.",
        "Salió bien.|fuimos al mar.|Vimos la casa.|tiene luz.|Hay sol.|luego nada.|Es ácido.|pH bajo.",
        "Fue el 3 de mar. de 2020.",
        "quita $v$.|de ahí sale.|$w$ queda igual.|debe ser así.",
        "Viajó a EE. UU.|Allí estudió.|El presidente de EE. UU. Barack Obama habló.",
        "Roma cayó en el 476 d. C.|Bizancio duró.|Se sabe que hacia el 300 a. C. Roma era otra.",
        "Tienen vitamina C.|Pasteur no lo sabía, ni el químico L. Pauling.",
        "La respuesta es no.|25 alumnos fallaron la no. 5 ayer.",
        'Mide 24".|Es grande.|El otro mide 27".|Dijo "Son 2. Quiero 3" y se fue.',
    ],
)
def test_where_sentences_end(parted):
    assert split_sentences(parted.replace("|", " "), "es") == parted.split("|")


@pytest.mark.parametrize("parted", ["Se acabó.|La otra sigue en System.Out hoy.", "你好。|再见。"])
def test_ends_with_no_space(parted):
    assert split_sentences(parted.replace("|", "")) == parted.split("|")


def test_a_long_paragraph_and_an_unclosed_quotation_are_split_whole():
    sentences = ['Dijo "que sí.', *(f"La frase {number} la firma el Sr. Ruiz." for number in range(500))]
    assert split_sentences(" ".join(sentences), "es") == sentences
