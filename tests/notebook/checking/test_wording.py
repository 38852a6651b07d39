"""What never passes, however sure the judge is: fragments, nonsense, splices and near-copies with a word changed."""

import pytest

from cuaderno import check
from cuaderno.notebook.checking import Checker
from cuaderno.notes import note_from_text
from tests.notebook.scripted import FixedJudge

NOTE = note_from_text("""\
# Conmutador

El switch aprende las direcciones de los equipos conectados a cada puerto.
El router elige el camino más corto entre dos redes distintas.
Si la tabla está llena, el switch descarta la entrada más antigua.
La capacidad de un enlace de fibra es mayor que la de uno de cobre.
Los cables y las antenas transportan la señal eléctrica hasta el receptor.
Este aparato separa los dominios de colisión de la red.
La señal luminosa viaja por el núcleo de la fibra.
""")


def result_of(claim):
    return Checker(NOTE, FixedJudge(20)).check(claim)


@pytest.mark.parametrize(
    ("claim", "doubt"),
    [
        ("aprende", "fragment"),
        ("El switch aprende las direcciones de los.", "fragment"),
        ("El router elige el camino más", "fragment"),
        ("El router elige un camino y", "fragment"),
        ("El router elige un camino…", "fragment"),
        ("De los equipos conectados a cada puerto.", "fragment"),
        ("La capacidad de un enlace.", "fragment"),
        ("El router elige el camino más corto entre el camino dos redes distintas.", "word"),
        ("Si la tabla está llena.", "fragment"),
        ("El switch aprende las direcciones las direcciones de los equipos.", "garbled"),
        ("Direcciones el los aprende equipos switch de las puerto.", "garbled"),
        ("El switch aprende las dirreciones de los equipos conectados a cada puerto.", "garbled"),
        ("El puerto aprende las direcciones de los equipos conectados a cada switch.", "word"),
        ("El switch aprende las direcciones de los puertos conectados a cada puerto.", "word"),
        ("Los cables o las antenas transportan la señal eléctrica hasta el receptor.", "word"),
        ("Las antenas llevan la señal luminosa al receptor.", "word"),
        ("El switch descarta la entrada más antigua.", "condition"),
        ("El switch aprende el camino más corto entre dos redes distintas.", "spliced"),
    ],
)
def test_a_flaw_overrules_the_surest_judge(claim, doubt):
    result = result_of(claim)
    assert (result.verdict, result.doubts) == ("uncertain", [doubt])


@pytest.mark.parametrize(
    "claim",
    [
        "El switch aprende las direcciones de los equipos.",
        "El router escoge el camino más corto entre dos redes distintas.",
        "Las antenas y los cables transportan la señal eléctrica hasta el receptor.",
        "El switch descarta la entrada más antigua si la tabla está llena.",
        "Entre dos redes distintas, el router elige el camino más corto.",
        "El switch aprende las direcciones y el router elige el camino más corto.",
        "El conmutador separa los dominios de colisión de la red.",
        "Un switch conoce a los equipos que se conectan a él.",
    ],
)
def test_a_sound_rewording_is_left_to_the_judge(claim):
    result = result_of(claim)
    assert (result.verdict, result.doubts) == ("supported", [])


@pytest.mark.parametrize(
    ("claim", "position", "verdict"),
    [
        ("El router elige el camino más corto entre dos redes distintas.", 1, "quoted"),
        ("Entre dos redes, se toma la ruta más corta.", 1, "supported"),
        ("El conmutador separa los dominios de colisión de la red.", 5, "supported"),
        ("El router elige el camino más caro entre dos redes distintas.", 1, "uncertain"),
        ("El router elige siempre el camino más corto entre dos redes distintas.", 1, "uncertain"),
        ("El router elige el camino más corto entre dos redes distintas.", 0, "uncertain"),
    ],
)
def test_a_sentence_is_checked_against_the_one_that_it_was_written_from(claim, position, verdict):
    judge = FixedJudge(20)
    source = NOTE.sentences[position]
    result = Checker(NOTE, judge).check_against(claim, [source])
    assert (result.verdict, result.evidence) == (verdict, [source])
    others = [sentence.text for sentence in NOTE if sentence != source]
    assert not any(other in premise for premise, _ in judge.pairs for other in others)


def test_evidence_that_the_note_lacks_is_read_on_its_own():
    other = note_from_text("El hub repite la señal.").sentences
    assert Checker(NOTE, FixedJudge(20)).check_against("La señal la repite el hub.", other).evidence == list(other)


def test_a_myth_backs_nothing_even_if_it_is_handed_in():
    note = note_from_text("# Mitos\n\n- Los murciélagos son ciegos.")
    result = Checker(note, FixedJudge(20)).check_against("Los murciélagos son ciegos.", note.sentences)
    assert (result.passed, result.doubts) == (False, ["denial"])


@pytest.mark.full
@pytest.mark.parametrize(
    "claim",
    [
        "El router elige el camino más corto entre dos redes distinguiantes.",
        "El switch aprendiza las direcciones de los equipos conectados a cada puerto.",
        "El router el camino elige corto más entre dos redes distintas.",
        "El router eligiendo de camino corto entre redes que distintas.",
    ],
)
def test_the_default_judge_spots_what_no_rule_does(claim):
    assert not check([claim], NOTE).passed


@pytest.mark.full
def test_the_probe_points_at_the_garbled_word():
    from cuaderno.notebook.checking.judges import NLI_JUDGE

    sound, garbled = (NLI_JUDGE.oddness(f"El agua {verb} a cien grados.") for verb in ("hierve", "hiervamiento"))
    assert max(sound) < 0 < max(garbled) == garbled[2]
