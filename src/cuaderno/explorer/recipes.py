"""The command and the Python that do what the page is showing."""

from cuaderno.explorer.library import Library
from cuaderno.lab import examples
from cuaderno.language.display import command_line
from cuaderno.sampling.notation import as_flags
from cuaderno.sampling.sampler import Sampler


def recipes(
    library: Library, source: str, prompt: str, chat: bool, sampler: Sampler, seed: int, max_tokens: int | None
) -> dict[str, str]:
    """With `max_tokens` they generate; without, they inspect the next token."""
    settings = as_flags(sampler.to_dict())
    imports = "from cuaderno import NGramModel, Sampler, generate, lab, load_model"
    lines = [imports + ("\nfrom math import inf" if "inf" in repr(sampler) else ""), "", f"sampler = {sampler!r}"]
    if source == "lesson":
        given = ["--logits", ",".join(map(str, examples.LOGITS)), "--labels", ",".join(examples.WORDS)]
        lines.append(f"print(lab.inspect({list(examples.LOGITS)}, sampler, labels={list(examples.WORDS)}, history=()))")
        return {"command": command_line(["inspect", *given, *settings]), "python": "\n".join(lines)}
    notes = [str(path) for path in library.given_notes]
    if source == "model":
        given = ["--model", library.model_name or "", "--chat" if chat else "--raw"]
        lines.append(f"model = load_model({library.model_name!r})")
    else:
        given = [*(word for note in notes for word in ("--notes", note)), "--ngram", str(library.ngram)]
        lines.append(f"model = NGramModel.from_notes({''.join(f'{note!r}, ' for note in notes)}order={library.ngram})")
    if max_tokens is None:
        start = ["inspect", *given, *(["--history", ""] if sampler.reads_history else [])]
        lines.append(f"logits, ids = model.predict(model.prompt_tokens({prompt!r}, chat={chat}))")
        lines.append("print(lab.inspect(logits, sampler, labels=model.piece, ids=ids, history=()))")
    else:
        start = ["generate", *given, "--seed", str(seed), "--max-tokens", str(max_tokens)]
        lines.append(
            f"print(generate(model, {prompt!r}, sampler, rng={seed}, max_tokens={max_tokens}, chat={chat})[0].text)"
        )
    return {
        "command": command_line([*start, *settings, *(["--", prompt] if prompt else [])]),
        "python": "\n".join(lines),
    }
