"""`cuaderno explore`."""

from pathlib import Path

import click

from cuaderno.cli import options
from cuaderno.cli.output import remark


@click.command()
@click.option("--notes", multiple=True, type=options.PATH, help="A note or folder to learn from and summarise.")
@click.option(
    "--ngram",
    type=options.NGRAM_ORDER,
    default=options.DEFAULT_NGRAM_ORDER,
    show_default=True,
    metavar="N",
    help="The n-gram model's order.",
)
@click.option("--model", metavar="NAME", help="An open model too: local, a hub name, a folder or a .gguf.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, metavar="N", help="0 takes any free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def explore(notes: tuple[Path, ...], ngram: int, model: str | None, port: int, no_browser: bool) -> None:
    """Watch a model choose, in a local web page."""
    from cuaderno.explorer import Library, listen, serve

    with listen(port) as listener:
        library = Library(notes, ngram, model, report=remark)
        host, bound_port = listener.getsockname()
        address = f"http://{host}:{bound_port}/"
        print(address, flush=True)
        remark("The explorer is running at that address. Ctrl-C stops it.")
        if not no_browser:
            click.launch(address)
        serve(library, listener)
