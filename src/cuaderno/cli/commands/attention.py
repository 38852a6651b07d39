"""`cuaderno attention`."""

from functools import partial
from pathlib import Path

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.output.plot_file import HEAT_MAP_SIZE, plot_option, save_plot
from cuaderno.cli.output.terminal import announce_run, show_json, show_table
from cuaderno.errors import InputError


@click.command()
@click.argument("text", required=False)
@click.option("--model", metavar="NAME", help="An open model: local, a hub name, a folder or a .gguf.")
@click.option("--layer", type=int, metavar="N", help="From 0; -1 is the last. [default: their mean]")
@click.option("--head", type=int, metavar="N", help="From 0. [default: their mean]")
@options.chat_option
@plot_option
@options.output_options
def attention(
    text: str | None,
    model: str | None,
    layer: int | None,
    head: int | None,
    chat: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
) -> None:
    """Show which tokens of TEXT each token looks at.

    With no TEXT and no model, it shows a four-word example that can be checked by hand.
    """
    from cuaderno import lab
    from cuaderno.models import load_model

    if text is None and model is None:
        result = lab.example_attention()
        about = {}
    elif text is None or model is None:
        raise InputError("attention needs a TEXT and --model, such as --model local; the n-gram model has no attention")
    else:
        language_model = load_model(model)
        result = lab.attention(language_model, text_or_stdin(text), layer, head, chat)
        about = language_model.described() | {"chat": chat}
        announce_run(language_model.label, chat, None, lang)

    if as_json:
        show_json(about | result.to_dict())
    else:
        show_table(result.table(lang))
    save_plot(plot, [partial(result.plot, lang=lang)], HEAT_MAP_SIZE)
