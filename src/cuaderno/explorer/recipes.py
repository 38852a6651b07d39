"""The command and the Python that do what the page is showing."""

from cuaderno.explorer.library import Library
from cuaderno.explorer.requests import Recipe
from cuaderno.lab import examples
from cuaderno.language.display import command_line
from cuaderno.sampling.notation import as_flags
from cuaderno.sampling.sampler import Sampler


def recipes(library: Library, request: Recipe) -> dict[str, str]:
    sampler = request.sampler()
    return {
        "command": command_line(_command(library, request, sampler)),
        "python": "\n".join(_python(library, request, sampler)),
    }


def _command(library: Library, request: Recipe, sampler: Sampler) -> list[str]:
    settings = as_flags(sampler.described())
    if request.source == "lesson":
        logits = ",".join(map(str, examples.LOGITS))
        return ["inspect", "--logits", logits, "--labels", ",".join(examples.WORDS), *settings]

    model = _model_flags(library, request)
    if request.max_tokens is None:
        words = ["inspect", *model]
        if sampler.reads_history:
            words += ["--history", ""]
    else:
        words = ["generate", *model, "--seed", str(request.seed), "--max-tokens", str(request.max_tokens)]
    words += settings
    if request.prompt:
        words += ["--", request.prompt]
    return words


def _model_flags(library: Library, request: Recipe) -> list[str]:
    if request.source == "model":
        return ["--model", library.model_name or "", "--chat" if request.chat else "--raw"]
    flags = []
    for note in library.given_notes:
        flags += ["--notes", str(note)]
    return [*flags, "--ngram", str(library.ngram)]


def _python(library: Library, request: Recipe, sampler: Sampler) -> list[str]:
    lines = ["from cuaderno import NGramModel, Sampler, generate, lab, load_model"]
    if "inf" in repr(sampler):
        lines.append("from math import inf")
    lines += ["", f"sampler = {sampler!r}"]
    if request.source == "lesson":
        lines.append(f"print(lab.inspect({list(examples.LOGITS)}, sampler, labels={list(examples.WORDS)}, history=()))")
        return lines

    lines.append(f"model = {_model_expression(library, request)}")
    if request.max_tokens is None:
        lines.append(f"logits, ids = model.predict(model.prompt_tokens({request.prompt!r}, chat={request.chat}))")
        lines.append("print(lab.inspect(logits, sampler, labels=model.piece, ids=ids, history=()))")
    else:
        options = f"rng={request.seed}, max_tokens={request.max_tokens}, chat={request.chat}"
        lines.append(f"print(generate(model, {request.prompt!r}, sampler, {options})[0].text)")
    return lines


def _model_expression(library: Library, request: Recipe) -> str:
    if request.source == "model":
        return f"load_model({library.model_name!r})"
    arguments = [repr(str(note)) for note in library.given_notes]
    arguments.append(f"order={library.ngram}")
    return f"NGramModel.from_notes({', '.join(arguments)})"
