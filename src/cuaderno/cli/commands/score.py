"""`cuaderno score`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.flags.model_source import ModelSource, model_options
from cuaderno.cli.help import Command
from cuaderno.cli.output.plot_file import TIMELINE_SIZE, plot_option, save_plot
from cuaderno.cli.output.terminal import announce_run, show_json, show_table


@click.command(cls=Command, main_flags="--model --prompt --plot --json")
@click.argument("text")
@click.option("--prompt", metavar="TEXT", help="Score TEXT alone, as what follows this.")
@model_options
@click.option(
    "--chat/--raw", default=None, help="Use the chat template. [default: with --prompt, if the model has one]"
)
@options.system_option
@options.special_tokens_option
@plot_option
@options.output_options
def score(text: str, source: ModelSource, plot: Path | None, as_json: bool, lang: str | None, **keywords: Any) -> None:
    """Show how surprising each token of TEXT is, and its perplexity."""
    from cuaderno import generation
    from cuaderno.reports.scores import score_table

    language_model = source.open()
    result = generation.score(language_model, text_or_stdin(text), **keywords)
    if as_json:
        show_json(language_model.described() | result.to_dict())
    else:
        announce_run(language_model.label, result.chat, None, lang)
        show_table(score_table(result, lang))
    save_plot(plot, [partial(result.plot, lang=lang)], TIMELINE_SIZE)
