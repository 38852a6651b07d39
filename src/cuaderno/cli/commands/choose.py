"""`cuaderno choose`."""

from typing import Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.flags.model_source import ModelSource, model_options
from cuaderno.cli.help import Command
from cuaderno.cli.output.terminal import announce_run, show_json, show_table


@click.command(cls=Command, main_flags="--model --system --end --json")
@click.argument("prompt")
@click.argument("answers", metavar="OPTION...", nargs=-1, required=True)
@model_options
@options.prompt_options
@click.option("--end", metavar="TEXT", help="What ends an option, such as a full stop. [default: the end token]")
@options.output_options
def choose(
    prompt: str, answers: tuple[str, ...], source: ModelSource, as_json: bool, lang: str | None, **keywords: Any
) -> None:
    """Show how likely a model finds each OPTION as its whole answer to PROMPT."""
    from cuaderno import generation

    prompt = text_or_stdin(prompt)
    model = source.open()
    choice = generation.choose(model, prompt, answers, **keywords)
    if as_json:
        show_json(model.described() | choice.to_dict())
    else:
        announce_run(model.label, choice.chat, None, lang)
        show_table(choice.table(lang))
