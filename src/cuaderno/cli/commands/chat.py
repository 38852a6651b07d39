"""`cuaderno chat`."""

import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.constraints import thinking_option
from cuaderno.cli.flags.inputs import stdin_lines
from cuaderno.cli.flags.model_source import ModelSource, open_model_options
from cuaderno.cli.flags.run_log import RunLog, log_options
from cuaderno.cli.flags.sampling import sampler_from, sampling_flags
from cuaderno.cli.help import Command
from cuaderno.cli.interrupts import CatchInterrupt
from cuaderno.cli.output.terminal import announce_run, remark, show, show_error
from cuaderno.cli.output.terminal_texts import TerminalTexts
from cuaderno.errors import InputError
from cuaderno.language import say

if TYPE_CHECKING:
    from cuaderno.generation import Generation
    from cuaderno.generation.conversation import Conversation


@click.command(cls=Command, main_flags="--model --system --preset -T --top-p --min-p")
@open_model_options
@options.system_option
@thinking_option
@options.seed_option
@click.option("--max-tokens", type=options.COUNT, default=512, show_default=True, metavar="N", help="For each reply.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the entropy after each reply.")
@options.lang_option
@log_options
@sampling_flags
def chat(
    source: ModelSource,
    system: str | None,
    thinking: bool,
    seed: int | None,
    max_tokens: int,
    quiet: bool,
    lang: str | None,
    settings: dict[str, Any],
) -> None:
    """Talk with an open model, and see how sure it is of each word.

    Each line of standard input is a turn. /undo takes back the last one, /clear starts again, and /exit leaves.
    """
    from cuaderno.generation.conversation import Conversation
    from cuaderno.generation.results import mean_entropy_of
    from cuaderno.sampling.rng import chosen_seed

    run_log = RunLog()
    sampler = sampler_from(settings)
    model = source.open()
    seed = chosen_seed(seed)
    conversation = Conversation(model, sampler, seed, max_tokens, system, thinking)
    terminal = TerminalTexts(model, sampler.is_greedy, lang)
    announce_run(model.label, True, seed, lang)
    if sys.stdin.isatty():
        remark(say("run.chat_help", lang))

    replies = []
    for line in _lines():
        if line in ("/exit", "/quit"):
            break
        if line == "/undo":
            conversation.undo()
        elif line == "/clear":
            conversation.messages.clear()
        elif re.fullmatch(r"/[a-z?]+", line):
            remark(say("run.chat_help", lang))
        elif line:
            try:
                replies.append(_take_turn(conversation, line, terminal, quiet))
            except InputError as error:
                if not sys.stdin.isatty():
                    raise
                show_error(f"{error}. {say('run.chat_help', lang)}")
    run_log.record(model.label, sampler.described(), seed, mean_entropy_of(replies) if replies else None)


def _take_turn(conversation: "Conversation", text: str, terminal: TerminalTexts, quiet: bool) -> "Generation":
    with closing(conversation.reply_to(text)) as stream, CatchInterrupt() as interrupt:
        terminal.draw_showing_first(stream)
    (reply,) = stream.generations
    show()
    terminal.show_totals(reply, quiet)
    if reply.text:
        conversation.record(text, reply.text)
    if not sys.stdin.isatty():  # at a keyboard, Ctrl-C stops only the reply
        interrupt.raise_if_caught()
    return reply


def _lines() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from (line.strip() for line in stdin_lines())
        return
    with suppress(ImportError):  # Windows has none
        import readline  # noqa: F401  (importing it gives `input` its line editing)
    while True:
        try:
            line = input("\n> ")
        except KeyboardInterrupt:  # it drops the line, as in a shell
            continue
        except EOFError:
            show()
            return
        yield line.strip()
