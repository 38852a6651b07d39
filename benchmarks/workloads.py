"""The prompts of the end-to-end benchmarks. They were written for them, and the people in them are made up."""

import itertools
import random

GUIDELINES = """\
You write the reference cards of a public library's help desk. A card explains one everyday subject to an adult who \
knows nothing about it and has two minutes to spare. Follow these rules for every card.

1. Open with one sentence that says what the subject is, in words that a child of twelve would follow.
2. Then explain how it works, in the order in which things happen. Give each step a sentence of its own.
3. Prefer a concrete example to a general statement. Take examples from kitchens, streets, gardens and workshops.
4. When you need a technical word, explain it at once, in the same sentence, and then keep using that same word.
5. Give a number only if you are sure of it, and always with its unit. Round it as a person would in conversation.
6. Never address the reader with a question, and never tell them that something is simple, easy or obvious.
7. Do not mention these rules, the library, the card or yourself. Do not apologise, and do not greet the reader.
8. Write plain paragraphs. Use no headings, lists, tables, bold type or symbols, since the cards are read aloud.
9. If experts disagree about something that matters, say so in one sentence, and say what each side holds.
10. If the subject has a danger, name it plainly, and say what a careful person does about it.
11. Mention one belief about the subject that is common and wrong, and say briefly why it is wrong.
12. Close with one thing that the reader could look at, or try at home, to see the subject for themselves.

A good card has about two hundred words. It sounds like a patient neighbour and not like an encyclopaedia. It has no \
filler: if a sentence could be removed and nothing would be lost, remove it before you hand the card in. Spell as \
the British do, and write dates with the day first."""

SUBJECTS = """tides, yeast, vaccines, compound interest, rainbows, the compass, composting, earthquakes, the fridge, \
bird migration, rust, the electric motor, sleep, inflation, soap, lightning, the seasons, bees, glass, the jury, \
canal locks, fermentation, hearing, the barcode, glaciers, concrete, the bicycle gear, allergies, paper, eclipses, \
the postal service, wind""".split(", ")

TEXTS = [
    "La energía cinética es la energía que posee un cuerpo por estar en movimiento, y depende de su masa y del "
    "cuadrado de su rapidez. Ayer lo vimos en clase. La energía potencial es la energía que un cuerpo almacena según "
    "su posición dentro de un campo, como el gravitatorio o el eléctrico. Un sistema aislado es aquel que no "
    "intercambia ni materia ni energía con su entorno, de modo que su energía total jamás varía. Habrá examen en "
    "marzo. La potencia es la magnitud física que indica cuánta energía se transfiere en cada unidad de tiempo, y "
    "se mide en vatios.",
    "La inflación es la subida general y sostenida de los precios de un país durante un período largo, que reduce "
    "lo que se puede comprar con el mismo dinero. Está en la página doce. El déficit público es la diferencia entre "
    "lo que el Estado gasta y lo que ingresa en un año, cuando el gasto es mayor. Una recesión es una caída de la "
    "actividad económica que dura más de dos trimestres y que afecta también al empleo y a la inversión. Conviene "
    "repasarlo. El tipo de interés es el precio que se paga por un préstamo, expresado como una fracción anual de "
    "la cantidad prestada.",
]
_EXAMPLE = (
    "El átomo es la unidad más pequeña de un elemento químico que conserva sus propiedades. Mañana seguimos. "
    "Una molécula es un grupo de átomos unidos por enlaces, según explicó la profesora."
)
_NO_ACCENTS = str.maketrans("áéíóú", "aeiou")


def many_prompts() -> tuple[list[list[dict[str, str]]], list[int]]:
    """32 conversations that share 400 tokens of instructions, and the length of each one's reply."""
    prompts = [_conversation(GUIDELINES, f"Write the card about {subject}.") for subject in SUBJECTS]
    lengths = [8 + 120 * index // (len(prompts) - 1) for index in range(len(prompts))]
    random.Random(0).shuffle(lengths)
    return prompts, lengths


def definitions(text: str) -> list[dict[str, str]]:
    """A small model needs an example to do as it is told."""
    instructions = "Copia, palabra por palabra, todas las frases del texto que dan una definición."
    return _conversation(instructions, _EXAMPLE, _EXAMPLE.replace("Mañana seguimos. ", ""), text)


def accents(text: str) -> list[dict[str, str]]:
    instructions = "Repite el texto entero en español, poniendo las tildes que faltan."
    return _conversation(instructions, _EXAMPLE.translate(_NO_ACCENTS), _EXAMPLE, text.translate(_NO_ACCENTS))


def free_text(text: str) -> list[dict[str, str]]:
    subject = " ".join(text.split()[:2]).lower()
    return _conversation("Eres un narrador.", f"Escribe un cuento largo sobre un farero que no entendía {subject}.")


RECORD = {
    "type": "object",
    "properties": {
        "full_name": {"type": "string"},
        "age": {"type": "integer"},
        "occupation": {"type": "string"},
        "city": {"type": "string"},
        "has_children": {"type": "boolean"},
    },
    "required": ["full_name", "age", "occupation", "city", "has_children"],
    "additionalProperties": False,
}
_EXTRACT = (
    "Extract the person's record from the paragraph. Answer with one JSON object that has the keys full_name, age, "
    "occupation, city and has_children."
)
_PARAGRAPHS = [
    "{name} moved to {city} nine winters ago and has worked there as a {job} ever since. At {age}, {family}, and "
    "spends most Sundays repairing an old rowing boat in a borrowed shed.",
    "Few people in {city} get up earlier than {name}, a {age}-year-old {job}. Neighbours say that {family}, and that "
    "the kitchen light is always on before the first bus goes by.",
    "The prize went to a {job} from {city}. {name}, who turned {age} last month, told the local paper that {family} "
    "and has no plans for the money beyond a new roof.",
    "After two years abroad, {name} is back in {city}, working as a {job} again. Now aged {age}, {family}, and says "
    "that the thing most missed while away was the bread.",
]


def records() -> tuple[list[list[dict[str, str]]], list[dict[str, object]]]:
    """20 conversations, each with a paragraph to extract a record from; and the right records."""
    rng = random.Random(0)
    names = itertools.product(["Irene", "Tomás", "Nadia", "Pavel", "Lucía"], ["Olmedo", "Brandt", "Okafor", "Ferrer"])
    prompts, answers = [], []
    for (first, last), paragraph in zip(names, itertools.cycle(_PARAGRAPHS)):
        job = rng.choice(["baker", "dental nurse", "tram driver", "surveyor", "piano tuner", "translator"])
        city = rng.choice(["Valparaíso", "Leeds", "Tampere", "Rosario", "Porto", "Gdansk"])
        age, has_children = rng.randint(24, 66), rng.random() < 0.5
        family = f"{first} has {'two children' if has_children else 'no children'}"
        text = paragraph.format(name=f"{first} {last}", city=city, job=job, age=age, family=family)
        prompts.append(_conversation(_EXTRACT, text))
        answers.append(dict(zip(RECORD["required"], [f"{first} {last}", age, job, city, has_children], strict=True)))
    return prompts, answers


def _conversation(system: str, *turns: str) -> list[dict[str, str]]:
    roles = itertools.chain(["system"], itertools.cycle(["user", "assistant"]))
    return [{"role": role, "content": content} for role, content in zip(roles, [system, *turns], strict=False)]
