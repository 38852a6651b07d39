"""What the page can ask for. Each function takes the library and a request's fields."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

from cuaderno import lab
from cuaderno.errors import InputError
from cuaderno.explorer.fields import LIMITS, Fields
from cuaderno.explorer.library import Library
from cuaderno.explorer.recipes import recipes
from cuaderno.lab import examples
from cuaderno.lab.branching import Position, Workbench
from cuaderno.lab.comparison import count_draws
from cuaderno.language import LANGUAGES, catalogue
from cuaderno.notebook.summarize.job import summarize
from cuaderno.notebook.titles.job import titles
from cuaderno.notes import note_from_text
from cuaderno.reports.outline import summary_remarks
from cuaderno.sampling import formulas
from cuaderno.sampling.notation import FORMS
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.settings import CONTROLS, DEFAULTS, PRESETS

_SHOWN_TOKENS = 12
_DRAWS = 1000
Json = dict[str, Any]


def setup(library: Library, _: Fields) -> Json:
    controls = [
        asdict(control) | {"name": name, "default": DEFAULTS[name], "form": FORMS[control.kind]}
        for name, control in CONTROLS.items()
    ]
    example = {
        "prompt": examples.PROMPT,
        "tokens": examples.PHRASE,
        "q": examples.QUERIES,
        "k": examples.KEYS,
        "v": examples.VALUES,
    }
    offered = {
        "model": library.model_name,
        "notes": [name for name, _ in library.notes],
        "own_notes": bool(library.given_notes),
    }
    return {
        "strings": catalogue(),
        "controls": controls,
        "presets": PRESETS,
        "limits": LIMITS,
        "example": example,
    } | offered


def look(library: Library, fields: Fields) -> Json:
    """The next token's distribution, and if asked, a thousand draws from it."""
    if fields.text("source") == "lesson":
        result = lab.inspect(examples.LOGITS, fields.sampler(), examples.WORDS, history=())
    else:
        bench, position = _position(library, fields)
        result = bench.inspect(position, fields.sampler(), _SHOWN_TOKENS)
    found = result.to_dict(fields.text("lang") or None) | {"cumulative": result.cumulative()._asdict()}
    if fields.flag("draw"):
        counts = count_draws(result.distribution, _DRAWS, seeded(fields.maybe_whole("seed")))
        found["draws"] = {
            "total": _DRAWS,
            "counts": counts[result.shown].tolist(),
            "entropy": formulas.entropy(counts / _DRAWS),
        }
    return found


def generate(library: Library, fields: Fields) -> Iterator[Json]:
    bench, position = _position(library, fields)
    length = fields.whole("max_tokens", 1, LIMITS["new_tokens"], 64)
    for event in bench.write(
        position, fields.sampler(), fields.whole("seed", 0, 2**53), length, fields.maybe_whole("choice")
    ):
        if isinstance(event, str):
            yield {"finish_reason": event}
        else:
            yield event.to_dict() | {"label": event.text or bench.model.piece(event.token)}


def attention(library: Library, fields: Fields) -> Json:
    """`upto` is how many tokens to read: the last of them is the one that looks."""
    bench, position = _position(library, fields)
    everything = position.tokens
    tokens = everything[: fields.whole("upto", 1, 2**31, len(everything))]
    if len(tokens) > LIMITS["attention_tokens"]:
        raise InputError(f"attention reads up to {LIMITS['attention_tokens']} tokens here; this is token {len(tokens)}")
    found = bench.attention(tokens, fields.maybe_whole("layer"), fields.maybe_whole("head")).to_dict()
    return found | {"text": [bench.model.piece(token) for token in everything]}


def example_attention(_: Library, fields: Fields) -> Json:
    output, weights = formulas.attention(
        fields.matrix("q"), fields.matrix("k"), fields.matrix("v"), fields.flag("causal")
    )
    return {"output": output.tolist(), "weights": weights.tolist()}


def recipe(library: Library, fields: Fields) -> Json:
    request = fields.text("source"), fields.text("prompt"), fields.flag("chat"), fields.sampler()
    return recipes(library, *request, fields.whole("seed", 0, 2**53), fields.maybe_whole("max_tokens"))


def notebook(library: Library, fields: Fields, progress: Callable[[str, int, int], None]) -> Json:
    pasted = fields.text("text", LIMITS["request_bytes"])
    note = library.note(fields.whole("note", 0, 2**31)) if "note" in fields else note_from_text(pasted)
    model = library.bench("model").model if fields.flag("use_model") else None
    summary = summarize(note, model, progress=progress)
    named = titles(note, model, n=6, seed=fields.maybe_whole("seed"), progress=progress)
    places = {sentence: place for place, sentence in enumerate(note)}
    return {
        "note": [
            {"text": s.text, "line": s.line, "heading": s.headings[-1:], "opens": s.opens_paragraph} for s in note
        ],
        "summary": summary.to_dict(),
        "evidence": [
            [places[source] for source in sentence.evidence if source in places] for sentence in summary.sentences
        ],
        "remarks": {lang: list(summary_remarks(summary, lang)) for lang in LANGUAGES},
        "titles": named.to_dict(),
    }


def _position(library: Library, fields: Fields) -> tuple[Workbench, Position]:
    bench = library.bench(fields.text("source"))
    return bench, bench.position(fields.text("prompt"), fields.flag("chat"), fields.path())
