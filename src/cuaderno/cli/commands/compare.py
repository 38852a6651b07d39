"""`cuaderno compare`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.logits_source import LogitsSource, logits_options, top_option
from cuaderno.cli.flags.run_log import RunLog, log_options
from cuaderno.cli.flags.sampling import parse_strategy, sampler_from, sampling_flags, strategy_option
from cuaderno.cli.help import Command
from cuaderno.cli.output.plot_file import DISTRIBUTION_SIZE, LOW_TIMELINE_SIZE, plot_option, save_plot
from cuaderno.cli.output.terminal import announce_run, show, show_json, show_table
from cuaderno.errors import InputError
from cuaderno.language.progress import progress_bar

if TYPE_CHECKING:
    from cuaderno.lab import Comparison, TextComparison
    from cuaderno.sampling.sampler import Sampler


@click.command(cls=Command, main_flags="--model --notes -s --generate --plot --json")
@logits_options
@top_option
@strategy_option
@click.option("--samples", type=options.COUNT, default=1000, show_default=True, metavar="N", help="Draws with each.")
@click.option("--generate", is_flag=True, help="Compare whole texts instead of one token.")
@click.option(
    "-n", type=options.COUNT, default=3, show_default=True, metavar="N", help="With --generate: texts with each."
)
@click.option("--max-tokens", type=options.COUNT, default=64, show_default=True, metavar="N", help="With --generate.")
@options.seed_option
@plot_option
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
    **logits_flags: Any,
) -> None:
    """Set strategies side by side: their draws, or whole texts.

    By default they are greedy, top-k, top-p and pure sampling. Sampling flags make one strategy more.
    """
    from cuaderno.lab import TextComparison
    from cuaderno.lab.strategies import name_of, named
    from cuaderno.reports.generations import texts_by_strategy
    from cuaderno.sampling.rng import chosen_seed

    run_log = RunLog()
    seed = chosen_seed(seed)
    strategies = {text: parse_strategy(text) for text in strategy} or named(None, whole_texts=generate)
    sampler_of_flags = sampler_from(settings)
    if settings:
        strategies[name_of(sampler_of_flags)] = sampler_of_flags
    source = LogitsSource(**logits_flags)

    result: Comparison | TextComparison
    if generate:
        result = _compare_texts(source, strategies, n, max_tokens, seed)
        panels = [partial(result.plot, lang=lang, strategy=index) for index in range(len(strategies))]
    else:
        result = _compare_draws(source, strategies, samples, top, seed)
        panels = [partial(result.plot, lang=lang)]

    if as_json:
        show_json(source.to_dict() | {"seed": seed} | result.to_dict())
    else:
        announce_run(source.model_label, source.chat, seed, lang)
        show_table(result.table(lang))
        if isinstance(result, TextComparison):
            show("\n" + texts_by_strategy(result, lang))
    run_log.record(source.model_label, sampler_of_flags.described(), seed, mean_entropy=None)
    save_plot(plot, panels, LOW_TIMELINE_SIZE if generate else DISTRIBUTION_SIZE)


def _compare_draws(
    source: LogitsSource, strategies: dict[str, "Sampler"], samples: int, top: int, seed: int
) -> "Comparison":
    from cuaderno import lab

    logits, ids, labels, history = source.next_token()
    return lab.compare(
        logits, strategies=strategies, labels=labels, history=history, ids=ids, samples=samples, rng=seed, top=top
    )


def _compare_texts(
    source: LogitsSource, strategies: dict[str, "Sampler"], n: int, max_tokens: int, seed: int
) -> "TextComparison":
    from cuaderno import lab

    if source.model is None:
        raise InputError("--generate needs a model to write with, so it does not go with --logits")
    if source.special_tokens:
        raise InputError("--special-tokens is for comparing one token, so it does not go with --generate")
    with progress_bar() as report_progress:
        return lab.compare_texts(
            source.model,
            source.prompt,
            strategies,
            n=n,
            rng=seed,
            max_tokens=max_tokens,
            chat=source.chat,
            progress=report_progress,
        )
