"""`cuaderno generate`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.constraints import Limits, constraint_flags, require_a_model_for, thinking_option
from cuaderno.cli.flags.inputs import text_or_stdin
from cuaderno.cli.flags.model_source import ModelSource, model_options
from cuaderno.cli.flags.prompts import output_option, prompts_file_of, prompts_option
from cuaderno.cli.flags.run_log import RunLog, log_options
from cuaderno.cli.flags.sampling import sampler_from, sampling_flags
from cuaderno.cli.flags.server import Remote, server_options
from cuaderno.cli.help import Command
from cuaderno.cli.interrupts import CatchInterrupt
from cuaderno.cli.output.batch_lines import write_from_server, writing
from cuaderno.cli.output.json_texts import MOST_PANELS, JsonDocument, JsonLines
from cuaderno.cli.output.plot_file import TIMELINE_SIZE, plot_option, save_plot
from cuaderno.cli.output.server_texts import show_texts
from cuaderno.cli.output.terminal import announce_run
from cuaderno.cli.output.terminal_texts import TerminalTexts
from cuaderno.errors import InputError
from cuaderno.language import say

if TYPE_CHECKING:
    from cuaderno.generation import Generation


@click.command(
    cls=Command, main_flags="--model -n --seed --max-tokens --preset -T --top-p --min-p --schema --prompts -o --json"
)
@click.argument("prompt", default="")
@prompts_option
@output_option
@model_options
@server_options
@click.option("-n", type=options.COUNT, default=1, metavar="N", help="How many texts, for each prompt.")
@options.seed_option
@click.option("--max-tokens", type=options.COUNT, default=128, show_default=True, metavar="N", help="For each text.")
@click.option("--stop", multiple=True, metavar="TEXT", help="End just before this text. May be repeated.")
@options.prompt_options
@thinking_option
@constraint_flags
@click.option("--speculate/--no-speculate", default=None, help="Draft by lookup. [default: where it pays]")
@click.option("--steps", is_flag=True, help="List every token with its probabilities and entropies.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the entropies after the text.")
@plot_option
@options.output_options
@log_options
@sampling_flags
def generate(
    prompt: str,
    prompts: Path | None,
    column: str | None,
    encoding: str | None,
    output: Path | None,
    source: ModelSource,
    remote: Remote | None,
    limits: Limits,
    seed: int | None,
    steps: bool,
    quiet: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
    **keywords: Any,  # those of the library's `generate`, under the same names
) -> None:
    """Write text from your notes or an open model, with each token's entropy.

    The text goes to standard output, and its entropies to standard error. A PROMPT of - is standard input. With
    --prompts, each text is a line of JSON, in the file's order. A --server gives the texts with no entropies.
    """
    from cuaderno import generation
    from cuaderno.generation.results import mean_entropy_of
    from cuaderno.sampling.rng import chosen_seed

    run_log = RunLog()
    sampler = sampler_from(settings)
    if prompt and prompts:
        raise InputError("give a prompt or --prompts, not both; instructions for every prompt go in --system")
    if output and not prompts:
        raise InputError("--output is for the texts of --prompts")
    file = prompts_file_of(prompts, column, encoding, [prompt])
    prompt = text_or_stdin(prompt)
    if remote:
        on_server = remote.open(source.model, sampler, limits, keywords)
        in_flight = remote.concurrency or on_server.usual_concurrency
        if file:
            from cuaderno.batches.batch import Batch
            from cuaderno.batches.server import server_recipe

            file.check_each(on_server.check_prompt)
            batch = Batch(file, server_recipe(on_server), keywords["n"], seed, output)
            seed = batch.seed
            write_from_server(batch, on_server, in_flight, quiet, lang)
        else:
            seed = chosen_seed(seed)
            show_texts(on_server, prompt, keywords["n"], seed, in_flight, as_json, lang)
        run_log.record(on_server.model, sampler.described(), seed, mean_entropy=None)
        return

    require_a_model_for(limits, source)
    keywords |= {"sampler": sampler, **limits}
    if file:
        from cuaderno.batches.batch import Batch
        from cuaderno.batches.local import local_recipe, stream_the_rest

        model, fingerprint = source.open_with_fingerprint()
        batch = Batch(file, local_recipe(model, fingerprint, keywords, steps), keywords["n"], seed, output)
        stream, first = stream_the_rest(batch, model, keywords, steps)
        announce_run(model.label, stream.chat, batch.seed, lang)
        lines = JsonLines(batch, first, steps)
        with CatchInterrupt() as interrupt, writing(batch, quiet, lang) as report:
            lines.draw_and_write(stream, report, say("run.texts", lang))
        run_log.record(model.label, sampler.described(), batch.seed, lines.mean_entropy)
        _plot(lines.first_texts, plot, lang)
        interrupt.raise_if_caught()
        return

    model = source.open()
    seed = chosen_seed(seed)
    stream = generation.stream(model, prompt, rng=seed, **keywords)
    announce_run(model.label, stream.chat, seed, lang)
    if as_json:
        document = JsonDocument(
            model.described() | {"seed": seed, "chat": stream.chat, "settings": sampler.described()}
        )
        with CatchInterrupt() as interrupt:
            document.draw_and_write(stream)
        texts, mean_entropy = document.first_texts, document.mean_entropy
    else:
        terminal = TerminalTexts(model, sampler.is_greedy, lang)
        with CatchInterrupt() as interrupt:
            terminal.draw_showing_first(stream, prompt)
        texts = [text for text in stream.generations if text.has_begun] or stream.generations[:1]
        # The n-gram model writes one line; an open model's text may have several.
        terminal.show_others(texts[1:], separator="\n\n" if source.model else "\n")
        terminal.show_figures(texts, as_table=steps, quiet=quiet)
        mean_entropy = mean_entropy_of(texts)

    run_log.record(model.label, sampler.described(), seed, mean_entropy)
    _plot(texts, plot, lang)
    interrupt.raise_if_caught()


def _plot(texts: list["Generation"], path: Path | None, lang: str | None) -> None:
    if texts:
        save_plot(path, [partial(text.plot, lang=lang) for text in texts[:MOST_PANELS]], TIMELINE_SIZE)
