"""A scored text as a table."""

from cuaderno.generation import Score
from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.language.tables import Table

_MOST_IMPOSSIBLE_LISTED = 20


def score_table(score: Score, lang: str | None) -> Table:
    headings = [say(f"lab.{column}", lang) for column in ("token", "probability", "surprise")]
    rows = [[visible(step.text), f"{step.probability:.4f}", f"{step.surprise:.2f}"] for step in score.steps]
    return Table(headings, rows, notes=_notes(score, lang))


def _notes(score: Score, lang: str | None) -> list[str]:
    notes = [
        say(
            "run.score",
            lang,
            tokens=len(score.steps),
            perplexity=score.perplexity,
            log_probability=score.log_probability,
        )
    ]
    if score.impossible:
        distinct = list(dict.fromkeys(score.impossible))
        listed = ", ".join(visible(token) for token in distinct[:_MOST_IMPOSSIBLE_LISTED])
        notes.append(say("run.impossible", lang, tokens=listed, perplexity=score.perplexity_known))
    if score.windowed:
        notes.append(say("run.windowed", lang))
    return notes
