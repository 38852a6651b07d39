"""`cuaderno score`."""

from functools import partial
from pathlib import Path

import click

from cuaderno.cli import options
from cuaderno.cli.inputs import open_model, text_or_stdin
from cuaderno.cli.output import announce_run, show_json, show_table
from cuaderno.cli.plot_file import TIMELINE_SIZE, plot_option, save_plot


@click.command()
@click.argument("text")
@options.model_options
@options.chat_option
@options.special_tokens_option
@plot_option
@options.output_options
def score(
    text: str,
    notes: tuple[Path, ...],
    ngram: int | None,
    model: str | None,
    chat: bool,
    special_tokens: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
) -> None:
    """Show how surprising each token of TEXT is, and its perplexity."""
    from cuaderno import generation
    from cuaderno.reports.scores import score_table

    language_model = open_model(model, notes, ngram)
    result = generation.score(language_model, text_or_stdin(text), chat=chat, special_tokens=special_tokens)
    if as_json:
        show_json({"model": language_model.name} | result.to_dict())
    else:
        announce_run(language_model.name, chat, None, lang)
        show_table(score_table(result, lang))
    save_plot(plot, [partial(result.plot, lang=lang)], TIMELINE_SIZE)
