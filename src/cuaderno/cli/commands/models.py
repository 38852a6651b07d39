"""`cuaderno models`."""

import click

from cuaderno.cli.flags import options
from cuaderno.cli.output.terminal import remark, show, show_json
from cuaderno.errors import InputError
from cuaderno.language import say


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--fetch", is_flag=True, help="Get them ready to use with no network. [default: the notebook's three]")
@click.option("--remove", is_flag=True, help="Delete their downloads and packed weights. Files of your own stay.")
@options.output_options
def models(names: tuple[str, ...], fetch: bool, remove: bool, as_json: bool, lang: str | None) -> None:
    """List the models on disk, fetch some for later, or remove some.

    A NAME is embedder, reranker, judge, or anything that --model takes. Downloads are in Hugging Face's cache, which
    other programs may use too.
    """
    if fetch and remove:
        raise InputError("give --fetch or --remove, not both")
    if remove and not names:
        raise InputError("name the models to remove, as in: cuaderno models --remove local")
    if names and not (fetch or remove):
        raise InputError(f"say what to do with {names[0]}: add --fetch or --remove")
    from cuaderno.reports.models import model_entries, models_report

    if fetch:
        _fetch(names, lang)
    if remove:
        _remove(names, lang)
    if as_json:
        show_json({"models": model_entries()})
    elif not (fetch or remove):
        show(models_report(model_entries(), lang))
        remark(say("models.hint", lang))


def _fetch(names: tuple[str, ...], lang: str | None) -> None:
    from cuaderno.notebook.default_models import FOR_THE_NOTEBOOK, fetch, hub_name

    for name in names or FOR_THE_NOTEBOOK:
        fetch(name)
        remark(say("models.ready", lang, name=hub_name(name)))


def _remove(names: tuple[str, ...], lang: str | None) -> None:
    from cuaderno.models.on_disk import find_stored, remove
    from cuaderno.notebook.default_models import hub_name
    from cuaderno.reports.models import megabytes

    found = {model.name: model for model in (find_stored(hub_name(name)) for name in names)}  # all, before any goes
    for model in found.values():
        size = model.downloaded_bytes + model.packed_bytes
        remove(model)
        remark(
            say(
                "models.removed" if model.download else "models.removed_packed",
                lang,
                name=model.name,
                size=megabytes(size),
            )
        )
