"""The lab's commands: `cuaderno inspect`, `compare` and `attention`."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import click

from cuaderno.cli import options
from cuaderno.cli.logbook import log_options, log_run
from cuaderno.cli.output import describe_source, progress, remark, save_plot, show, show_json, show_table
from cuaderno.cli.rows import Source, row_options
from cuaderno.cli.sampling_flags import Command, parse_strategy, sampler_from, sampling_flags
from cuaderno.errors import InputError


@click.command(cls=Command)
@row_options
@options.plot_option
@options.output_options
@sampling_flags
def inspect(
    top: int, plot: Path | None, as_json: bool, lang: str | None, settings: dict[str, Any], **where: Any
) -> None:
    """Show the next token's distribution, stage by stage.

    Several temperatures, as in -T 0.2,0.5,1,2, give a column each.
    """
    from cuaderno import lab
    from cuaderno.lab.inspection import PLOTS

    temperatures = settings.pop("temperature") if isinstance(settings.get("temperature"), list) else ()
    sampler, source = sampler_from(settings), Source(**where)
    result = lab.inspect(sampler=sampler, temperatures=temperatures, top=top, **source.row())
    if as_json:
        show_json(source.about | result.to_dict(lang))
    else:
        source.announce(None, lang)
        show_table(result.table(lang))
    save_plot(plot, [partial(result.plot, kind=kind, lang=lang) for kind in PLOTS])


@click.command(cls=Command)
@row_options
@click.option(
    "-s",
    "--strategy",
    multiple=True,
    metavar="SETTINGS",
    help="greedy, pure, a preset, or such as T=0.8,top-k=40. May be repeated.",
)
@click.option("--samples", type=options.COUNT, default=1000, show_default=True, metavar="N", help="Draws with each.")
@click.option("--generate", is_flag=True, help="Compare whole texts instead of one token.")
@click.option(
    "-n", type=options.COUNT, default=3, show_default=True, metavar="N", help="With --generate: texts with each."
)
@click.option("--max-tokens", type=options.COUNT, default=64, show_default=True, metavar="N", help="With --generate.")
@options.seed_option
@options.plot_option
@options.output_options
@log_options
@sampling_flags
def compare(
    top: int,
    strategy: tuple[str, ...],
    samples: int,
    generate: bool,
    n: int,
    max_tokens: int,
    seed: int | None,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
    **where: Any,
) -> None:
    """Set strategies side by side: their draws, or whole texts.

    By default they are greedy, top-k, top-p and pure sampling. Sampling flags make one strategy more.
    """
    from cuaderno import lab
    from cuaderno.lab.strategies import name_of, named, shown
    from cuaderno.sampling.rng import chosen_seed

    started, seed = time.perf_counter(), chosen_seed(seed)
    strategies = {text: parse_strategy(text) for text in strategy} or named(None, whole_texts=generate)
    flagged = sampler_from(settings)
    if settings:
        strategies[name_of(flagged)] = flagged
    source = Source(**where)
    result: lab.Comparison | lab.TextComparison
    if not generate:
        result = lab.compare(strategies=strategies, samples=samples, rng=seed, top=top, **source.row())
        panels = [partial(result.plot, lang=lang)]
    elif source.model is None:
        raise InputError("--generate needs a model to write with, so it does not go with --logits")
    else:
        with progress() as report:
            request = {"n": n, "rng": seed, "max_tokens": max_tokens, "chat": source.chat, "progress": report}
            result = lab.compare_texts(source.model, source.prompt, strategies, **request)  # type: ignore[arg-type]
        panels = [partial(result.plot, lang=lang, strategy=index) for index in range(len(strategies))]
    if as_json:
        show_json(source.about | {"seed": seed} | result.to_dict())
    else:
        source.announce(seed, lang)
        show_table(result.table(lang))
        for texts in result.strategies if isinstance(result, lab.TextComparison) else ():
            show(
                f"\n[{shown(texts.name, lang)}]\n"
                + "\n".join(f"{i}: {text.text.strip()}" for i, text in enumerate(texts.generations, 1))
            )
    log_run(started, source.about["model"], flagged.to_dict(), seed, None)
    save_plot(plot, panels, (9, 3.2) if generate else (8, 4.2))


@click.command()
@click.argument("text", required=False)
@click.option("--model", metavar="NAME", help="A transformers model: local, a hub name or a folder.")
@click.option("--layer", type=int, metavar="N", help="From 0; -1 is the last. [default: their mean]")
@click.option("--head", type=int, metavar="N", help="From 0. [default: their mean]")
@options.chat_option
@options.plot_option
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
        result, about = lab.example_attention(), {}
    elif text is None or model is None:
        raise InputError("attention needs a TEXT and --model, such as --model local; the n-gram model has no attention")
    else:
        source = load_model(model)
        result = lab.attention(source, options.text_or_stdin(text), layer, head, chat)
        about = {"model": source.name, "chat": chat}
        remark(describe_source(source.name, chat, None, lang))
    show_json(about | result.to_dict()) if as_json else show_table(result.table(lang))
    save_plot(plot, [partial(result.plot, lang=lang)], (8, 7))
