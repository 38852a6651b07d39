"""What the page can ask about models and texts. Each function takes the library and a request, and gives JSON."""

from collections.abc import Generator
from dataclasses import asdict
from typing import Any

from cuaderno import lab
from cuaderno.errors import InputError
from cuaderno.explorer import requests
from cuaderno.explorer.library import Library, fingerprint_of
from cuaderno.explorer.requests import LIMITS
from cuaderno.generation.requests import check_sampler
from cuaderno.lab import examples
from cuaderno.lab.branching import Position, Workbench, Written
from cuaderno.lab.comparison import count_draws
from cuaderno.lab.token_labels import labels_along
from cuaderno.language import catalogue
from cuaderno.language.messages import Message
from cuaderno.models import NGramModel
from cuaderno.reports.constraints import PUSHED_BELOW
from cuaderno.sampling import formulas
from cuaderno.sampling.notation import FORMS
from cuaderno.sampling.rng import seeded
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS, DEFAULTS, PRESETS

_SHOWN_TOKENS = 12
_DRAWS = 1000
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
        "pushed_below": PUSHED_BELOW,
        "own_notes": bool(library.given_notes),
    }


def look(library: Library, request: requests.Look) -> Json:
    """The next token's distribution, and if asked, a thousand draws from it."""
    if request.source == "lesson":
        inspection = lab.inspect(examples.LOGITS, request.sampler(), examples.WORDS, history=())
    else:
        bench, position = position_of(library, request)
        inspection = bench.inspect(position, request.sampler(), _SHOWN_TOKENS)
    answer = inspection.to_dict(request.lang or None)
    answer["unknown_words"] = _unknown_words(library, request)
    answer["cumulative"] = inspection.cumulative()._asdict()
    if request.draw:
        counts = count_draws(inspection.distribution, _DRAWS, seeded(request.seed))
        answer["draws"] = {
            "total": _DRAWS,
            "counts": counts[inspection.shown].tolist(),
            "entropy": formulas.entropy(counts / _DRAWS),
        }
    return answer


def generate(library: Library, request: requests.Generate) -> Generator[Json, None, None]:
    """The steps as they are made, and then why the text ended. A character's steps come together."""
    fingerprint = fingerprint_of(library.bench(request.source).model)
    if request.fingerprint not in (None, fingerprint):
        raise InputError(Message("another_model"))
    bench, position = position_of(library, request)
    room = LIMITS["text_tokens"] - len(request.path) - len(request.given)
    if room <= 0 < request.max_tokens:
        raise InputError(Message("text_is_full", tokens=LIMITS["text_tokens"]))
    yield {"fingerprint": fingerprint, "unknown_words": _unknown_words(library, request)}

    compared = _compared(request, bench)
    max_tokens = max(0, min(request.max_tokens, room))
    held: list[Json] = []
    for event in bench.write(position, request.sampler(), request.seed, max_tokens, request.given, compared):
        if isinstance(event, str):
            yield {"steps": held, "finish_reason": event}
            return
        held.append(_step(event))
        if not event.is_inside_character:
            yield {"steps": held}
            held = []


def _unknown_words(library: Library, request: requests.AboutText) -> list[str]:
    """The n-gram model passes over those words of the prompt."""
    model = library.bench(request.source).model if request.source == "ngram" else None
    return model.unknown_words(request.prompt) if isinstance(model, NGramModel) else []


def _compared(request: requests.Generate, bench: Workbench) -> list[Sampler]:
    """None, if the other side's settings are bad. That side says so, and this one is written all the same."""
    try:
        samplers = [requests.sampler_of(settings) for settings in request.compared]
        for sampler in samplers:
            check_sampler(sampler, bench.model)
    except InputError:
        return []
    return samplers


def _step(written: Written) -> Json:
    step: Json = written.step.to_dict() | {"label": written.label}
    for alternative in step["alternatives"]:
        alternative["ruled_out"] = alternative["token"] in written.ruled_out
    if written.entropies:
        step["entropies"] = written.entropies
    return step


def attention(library: Library, request: requests.Attention) -> Json:
    bench, position = position_of(library, request)
    tokens = position.tokens[: request.upto or LIMITS["attention_tokens"]]  # of a long text, the last that it can
    if len(tokens) > LIMITS["attention_tokens"]:
        raise InputError(Message("too_late", most=LIMITS["attention_tokens"], position=len(tokens)))
    answer = bench.attention(tokens, request.layer, request.head).to_dict()
    return answer | {"model": bench.model.name, "text": labels_along(bench.model, position.tokens)}


def example_attention(_: Library, request: requests.ExampleAttention) -> Json:
    output, weights = formulas.attention(request.q, request.k, request.v, request.causal)
    return {"output": output.tolist(), "weights": weights.tolist()}


def position_of(library: Library, request: requests.AboutText) -> tuple[Workbench, Position]:
    bench = library.bench(request.source)
    return bench, bench.position(request.prompt, request.chat, request.path, request.constraint())
