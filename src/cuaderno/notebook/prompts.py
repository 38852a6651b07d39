"""What the writers are asked. A prompt is in the note's language, which keeps a small model in it too."""

from collections.abc import Iterable

from cuaderno.notes import Sentence

_PROMPTS = {
    "summary": {
        "es": "Apuntes{title}:\n\n{text}\n\nResume la idea principal de estos apuntes en {length} en español. "
        "Usa solo lo que dicen, con sus mismos términos y cifras. "
        "Afirma los hechos directamente, sin mencionar los apuntes, y sin título ni listas.",
        "en": "Text{title}:\n\n{text}\n\nSummarise the text in {length}{same_language}, using only what it says. "
        "State the facts directly, without mentioning the text, and with no title or list.",
    },
    "one": {"es": "una sola frase corta", "en": "one short sentence"},
    "several": {"es": "{count} frases cortas", "en": "{count} short sentences"},
    "title": {
        "es": "{text}\n\nInventa un título breve y original en español para lo anterior. Escribe solo el título.",
        "en": "{text}\n\nMake up a short, original title for the above{same_language}. Write only the title.",
    },
    "titles": {
        "es": "{text}\n\nEscribe {count} títulos breves y muy distintos entre sí para lo anterior, en español. "
        "Uno por línea, y nada más.",
        "en": "{text}\n\nWrite {count} short titles for the above{same_language}, each very unlike the others. "
        "One per line, and nothing else.",
    },
    "question": {
        "es": "{question}\n\nResponde en español con una frase completa y breve, salvo que se pida más.",
        "en": "{question}\n\nAnswer in one short, complete sentence{same_language}, unless more is asked for.",
    },
    "with_note": {
        "es": "Apuntes:\n\n{text}\n\nSegún estos apuntes: {question}",
        "en": "Notes:\n\n{text}\n\nGoing by these notes: {question}",
    },
}


def prompt(name: str, language: str | None, **values: object) -> str:
    """The prompt `name`, filled in. For any language but Spanish and English, it is in English."""
    same_language = "" if language else ", in the same language as that text"
    return _PROMPTS[name][language or "en"].format(same_language=same_language, **values)


def written_out(sentences: Iterable[Sentence]) -> str:
    """Sentences as a model should read them: under their headings, in their paragraphs."""
    pieces = []
    headings: tuple[str, ...] = ()
    for sentence in sentences:
        if sentence.headings and sentence.headings != headings:
            pieces.append(f"\n\n{sentence.headings[-1]}")
        headings = sentence.headings
        separator = "\n" if sentence.opens_paragraph else " "
        pieces.append(separator + sentence.text)
    return "".join(pieces).strip()
