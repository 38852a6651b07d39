"""`cuaderno explore`."""

from contextlib import nullcontext
from pathlib import Path

import click

from cuaderno.cli.flags import options
from cuaderno.cli.output.terminal import remark


@click.command()
@click.option(
    "--notes", multiple=True, **options.MANY_PATHS, help="A note or folder to study, and to learn n-grams from."
)
@options.exclude_option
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
@click.option("--no-index", is_flag=True, help="Keep the index of the notes in memory, and write no file.")
def explore(
    notes: tuple[Path, ...],
    exclude: tuple[str, ...],
    ngram: int,
    model: str | None,
    port: int,
    no_browser: bool,
    no_index: bool,
) -> None:
    """Watch a model choose, and study your notes, in a local web page."""
    from cuaderno.explorer import Library, listen, new_token, opened_in_browser, serve

    with listen(port) as listener:
        library = Library(notes, ngram, model, report=remark, keep_index=not no_index, exclude=exclude)
        host, bound_port = listener.getsockname()
        token = new_token()
        address = f"http://{host}:{bound_port}/?token={token}"
        print(address, flush=True)
        remark("The explorer is running at that address. Do not share its token. Ctrl-C stops it.")
        with nullcontext() if no_browser else opened_in_browser(address):
            serve(library, listener, token)
