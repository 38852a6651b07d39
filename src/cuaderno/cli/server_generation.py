"""`generate --server`: its options, and the texts of a single prompt."""

import dataclasses
import functools
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.output import announce_run, remark, show, show_json
from cuaderno.cli.spending import remote_options
from cuaderno.errors import InputError
from cuaderno.language import say

if TYPE_CHECKING:
    from cuaderno.notebook.writers.server.texts import ServerTexts, TextSettings

# A server gives no logits, and runs its model as it was started.
_ONLY_ON_THIS_MACHINE = "notes ngram dtype threads device revision special_tokens speculate ban steps plot".split()
_ONLY_ON_A_SERVER = "key_env timeout concurrency output".split()
_MOST_IN_FLIGHT = 256  # each takes four of the 1,024 open files that a process is often allowed


@dataclasses.dataclass
class Remote:
    server: str
    key_env: str | None
    timeout: float | None
    concurrency: int | None
    output: Path | None

    def open(self, model: str | None, settings: "TextSettings") -> "ServerTexts":
        from cuaderno.notebook.writers.remote import DEFAULT_TIMEOUT
        from cuaderno.notebook.writers.server.client import ServerClient
        from cuaderno.notebook.writers.server.texts import ServerTexts

        return ServerTexts(ServerClient(self.server, self.key_env, self.timeout or DEFAULT_TIMEOUT), model, settings)


def _as_one_argument(command: Callable[..., Any]) -> Any:
    """Passes the command `remote`, which is None without --server."""

    @functools.wraps(command)
    def with_remote(**given: Any) -> Any:
        remote = Remote(**{field.name: given.pop(field.name) for field in dataclasses.fields(Remote)})
        if remote.server is None:
            _refuse_typed(_ONLY_ON_A_SERVER, "needs --server")
            return command(remote=None, **given)
        _refuse_typed(_ONLY_ON_THIS_MACHINE, "needs a model on this machine, and not --server")
        if not given["prompts"]:
            _refuse_typed(["output"], "is for the texts of --prompts")
        return command(remote=remote, **given)

    return with_remote


def _refuse_typed(names: list[str], cause: str) -> None:
    context = click.get_current_context()
    for parameter in context.command.params:
        was_typed = context.get_parameter_source(str(parameter.name)) == click.core.ParameterSource.COMMANDLINE
        if was_typed and parameter.name in names:
            raise InputError(f"{parameter.opts[-1]} {cause}")


server_options = options.together(
    remote_options,
    click.option(
        "--concurrency",
        type=click.IntRange(1, _MOST_IN_FLIGHT),
        metavar="N",
        help="Requests to the server at once. [default: 64 for vLLM, or else 8]",
    ),
    click.option(
        "-o",
        "--output",
        type=options.PATH,
        metavar="FILE",
        help="For --prompts on a server: write the lines here, and go on from where an earlier run stopped.",
    ),
    _as_one_argument,
)


def show_texts(
    texts: "ServerTexts", prompt: str, n: int, seed: int, in_flight: int | None, as_json: bool, lang: str | None
) -> None:
    from cuaderno.notebook.writers.concurrency import in_order
    from cuaderno.sampling.rng import descendant_seed, seed_of_sample

    def write(sample: int) -> dict[str, Any]:
        return texts.write(prompt, seed_of_sample(descendant_seed(seed), sample))

    announce_run(texts.model, texts.chat, seed, lang)
    remark(say("run.our_sampler" if texts.has_our_sampler else "run.own_sampler", lang))
    written = []
    with closing(in_order(write, range(n), in_flight or texts.usual_concurrency)) as results:
        for sample, fields in enumerate(results):
            if isinstance(fields, Exception):
                raise fields
            written.append(fields)
            if not as_json:
                show(("\n" if sample else "") + fields["text"])
                if fields["finish_reason"] == "length":
                    remark(say("run.server_length", lang))
    if as_json:
        about = {"model": texts.model, "seed": seed, "chat": texts.chat, "settings": texts.sampler.described()}
        show_json(about | {"generations": written, "interrupted": False})
