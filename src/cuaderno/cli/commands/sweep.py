"""`cuaderno sweep`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.constraints import Limits, constraint_flags, require_a_model_for
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.flags.model_source import ModelSource, model_options
from cuaderno.cli.flags.prompts import prompts_file_of, prompts_option
from cuaderno.cli.flags.run_log import RunLog, log_options
from cuaderno.cli.flags.sampling import parse_strategy, sampler_from, sampling_flags, strategy_option
from cuaderno.cli.help import Command
from cuaderno.cli.output.plot_file import SCATTER_SIZE, plot_option, save_plot
from cuaderno.cli.output.terminal import announce_run, show_json, show_table
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.lab.strategies import Strategies


@click.command(cls=Command, main_flags="--model --prompts -s -T -n --plot --json")
@click.argument("prompt", metavar="[PROMPT]...", nargs=-1)
@prompts_option
@model_options
@strategy_option
@click.option(
    "-n",
    type=click.IntRange(min=2),
    default=4,
    show_default=True,
    metavar="N",
    help="Texts for each prompt and sampler.",
)
@click.option("--max-tokens", type=options.COUNT, default=64, show_default=True, metavar="N", help="For each text.")
@options.prompt_options
@constraint_flags
@options.seed_option
@plot_option
@options.output_options
@log_options
@sampling_flags
def sweep(
    prompt: tuple[str, ...],
    prompts: Path | None,
    column: str | None,
    encoding: str | None,
    source: ModelSource,
    limits: Limits,
    strategy: tuple[str, ...],
    seed: int | None,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
    **keywords: Any,  # those of `lab.sweep`, under the same names
) -> None:
    """Measure each sampler's variety against its likelihood, over some prompts.

    With -T 0.5,1,1.5 each strategy is tried at each temperature, unless it sets its own. By default, pure sampling
    is tried at five.
    """
    from cuaderno import lab
    from cuaderno.sampling.rng import chosen_seed

    run_log = RunLog()
    samplers = _samplers(strategy, settings)
    if prompt and prompts:
        raise InputError("give prompts or --prompts, not both")
    file = prompts_file_of(prompts, column, encoding, prompt)
    texts = file.prompts if file else [text_or_stdin(text) for text in prompt or [""]]
    require_a_model_for(limits, source)
    model = source.open()
    seed = chosen_seed(seed)
    with file.errors_by_line() if file else nullcontext():
        result = lab.sweep(model, texts, samplers, rng=seed, **limits, **keywords)

    if as_json:
        show_json(model.described() | {"seed": seed} | result.to_dict())
    else:
        announce_run(model.label, model.uses_chat(texts[0], keywords["chat"], keywords["special_tokens"]), seed, lang)
        show_table(result.table(lang))
    run_log.record(model.label, settings, seed, mean_entropy=None)
    save_plot(plot, [partial(result.plot, lang=lang)], SCATTER_SIZE)


def _samplers(strategies: tuple[str, ...], settings: dict[str, Any]) -> "Strategies":
    """Sampling flags fill in what a strategy does not set itself, so greedy stays greedy."""
    from cuaderno.lab.sweeps import TEMPERATURES

    if strategies and not settings:
        return {text: parse_strategy(text) for text in strategies}
    temperatures = settings.get("temperature", 1.0 if strategies else list(TEMPERATURES))
    samplers = [
        sampler_from(settings | {"temperature": temperature} | parse_strategy(text).to_dict())
        for text in strategies or ["pure"]
        for temperature in (temperatures if isinstance(temperatures, list) else [temperatures])
    ]
    return list(dict.fromkeys(samplers))
