"""What the page can ask for. Each function takes the library and a request, and gives JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from cuaderno import lab
from cuaderno.errors import InputError
from cuaderno.explorer import requests
from cuaderno.explorer.library import Library
from cuaderno.explorer.requests import LIMITS
from cuaderno.lab import examples
from cuaderno.lab.branching import Position, Workbench
from cuaderno.lab.comparison import count_draws
from cuaderno.language import LANGUAGES, catalogue
from cuaderno.language.progress import Progress
from cuaderno.notebook.summarize import summarize
from cuaderno.notebook.titles import titles
from cuaderno.notes import Sentence, note_from_text
from cuaderno.reports.summaries import summary_remarks
from cuaderno.sampling import formulas
from cuaderno.sampling.notation import FORMS
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.settings import CONTROLS, DEFAULTS, PRESETS

_SHOWN_TOKENS = 12
_DRAWS = 1000
_TITLES = 6
Json = dict[str, Any]


def setup(library: Library, _: requests.Setup) -> Json:
    """All that the page needs to build itself."""
    controls = [
        asdict(control) | {"name": name, "default": DEFAULTS[name], "form": FORMS[control.kind]}
        for name, control in CONTROLS.items()
    ]
    return {
        "strings": catalogue(),
        "controls": controls,
        "presets": PRESETS,
        "limits": LIMITS,
        "example": {
            "prompt": examples.PROMPT,
            "tokens": examples.PHRASE,
            "q": examples.QUERIES,
            "k": examples.KEYS,
            "v": examples.VALUES,
        },
        "model": library.model_name,
        "notes": [note.name for note in library.notes],
        "own_notes": bool(library.given_notes),
    }


def look(library: Library, request: requests.Look) -> Json:
    """The next token's distribution, and if asked, a thousand draws from it."""
    if request.source == "lesson":
        inspection = lab.inspect(examples.LOGITS, request.sampler(), examples.WORDS, history=())
    else:
        bench, position = _position(library, request)
        inspection = bench.inspect(position, request.sampler(), _SHOWN_TOKENS)
    answer = inspection.to_dict(request.lang or None)
    answer["cumulative"] = inspection.cumulative()._asdict()
    if request.draw:
        counts = count_draws(inspection.distribution, _DRAWS, seeded(request.seed))
        answer["draws"] = {
            "total": _DRAWS,
            "counts": counts[inspection.shown].tolist(),
            "entropy": formulas.entropy(counts / _DRAWS),
        }
    return answer


def generate(library: Library, request: requests.Generate) -> Iterator[Json]:
    """Each step as it is made, and then why the text ended."""
    bench, position = _position(library, request)
    for event in bench.write(position, request.sampler(), request.seed, request.max_tokens, request.choice):
        if isinstance(event, str):
            yield {"finish_reason": event}
        else:
            yield event.to_dict() | {"label": event.text or bench.model.piece(event.token)}


def attention(library: Library, request: requests.Attention) -> Json:
    bench, position = _position(library, request)
    tokens = position.tokens[: request.upto]
    if len(tokens) > LIMITS["attention_tokens"]:
        raise InputError(f"attention reads up to {LIMITS['attention_tokens']} tokens here; this is token {len(tokens)}")
    answer = bench.attention(tokens, request.layer, request.head).to_dict()
    answer["text"] = [bench.model.piece(token) for token in position.tokens]
    return answer


def example_attention(_: Library, request: requests.ExampleAttention) -> Json:
    output, weights = formulas.attention(request.q, request.k, request.v, request.causal)
    return {"output": output.tolist(), "weights": weights.tolist()}


def notebook(library: Library, request: requests.Notebook, progress: Progress) -> Json:
    """A note's summary and titles. `evidence` has, for each sentence of the summary, its indexes into `note`."""
    note = note_from_text(request.text) if request.note is None else library.note(request.note)
    model = library.bench("model").model if request.use_model else None
    summary = summarize(note, model, progress=progress)
    suggested = titles(note, model, n=_TITLES, seed=request.seed, progress=progress)

    index_of = {sentence: index for index, sentence in enumerate(note)}
    evidence = []
    for sentence in summary.sentences:
        evidence.append([index_of[source] for source in sentence.evidence if source in index_of])
    return {
        "note": [_shown(sentence) for sentence in note],
        "summary": summary.to_dict(),
        "evidence": evidence,
        "remarks": {lang: list(summary_remarks(summary, lang)) for lang in LANGUAGES},
        "titles": suggested.to_dict(),
    }


def _shown(sentence: Sentence) -> Json:
    return {
        "text": sentence.text,
        "line": sentence.line,
        "heading": sentence.headings[-1:],
        "opens": sentence.opens_paragraph,
    }


def _position(library: Library, request: requests.AboutText) -> tuple[Workbench, Position]:
    bench = library.bench(request.source)
    return bench, bench.position(request.prompt, request.chat, request.path)
