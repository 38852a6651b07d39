"""`cuaderno generate`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cuaderno.cli import options
from cuaderno.cli.constraint_flags import Limits, constraint_flags
from cuaderno.cli.inputs import text_or_stdin
from cuaderno.cli.interrupts import CatchInterrupt, termination_as_interrupt
from cuaderno.cli.json_texts import MOST_PANELS, JsonDocument, JsonLines
from cuaderno.cli.model_source import ModelSource, model_options
from cuaderno.cli.output import announce_run, remark
from cuaderno.cli.plot_file import TIMELINE_SIZE, plot_option, save_plot
from cuaderno.cli.prompts_file import PromptsFile, prompts_option
from cuaderno.cli.run_log import RunLog, log_options
from cuaderno.cli.sampling_flags import SamplingCommand, sampler_from, sampling_flags
from cuaderno.cli.server_batch import ServerBatch
from cuaderno.cli.server_generation import Remote, server_options, show_texts
from cuaderno.cli.terminal_texts import TerminalTexts
from cuaderno.errors import InputError
from cuaderno.language import say
from cuaderno.language.progress import progress_bar


@click.command(cls=SamplingCommand)
@click.argument("prompt", default="")
@prompts_option
@model_options
@server_options
@click.option("-n", type=options.COUNT, default=1, metavar="N", help="How many texts, for each prompt.")
@options.seed_option
@click.option("--max-tokens", type=options.COUNT, default=128, show_default=True, metavar="N", help="For each text.")
@click.option("--stop", multiple=True, metavar="TEXT", help="End just before this text. May be repeated.")
@options.prompt_options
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
    file = PromptsFile(prompts) if prompts else None
    prompt = text_or_stdin(prompt)
    if remote:
        from cuaderno.notebook.writers.server.texts import TextSettings

        shared = {name: keywords[name] for name in ("max_tokens", "stop", "chat", "system")}
        text_settings = TextSettings(
            sampler, constraint=limits["constraint"], min_tokens=limits["min_tokens"], **shared
        )
        on_server = remote.open(source.model, text_settings)
        if file:
            batch = ServerBatch(on_server, file, keywords["n"], seed, remote.output, lang)
            seed = batch.seed
            batch.write_all(remote.concurrency, quiet)
        else:
            seed = chosen_seed(seed)
            show_texts(on_server, prompt, keywords["n"], seed, remote.concurrency, as_json, lang)
        run_log.record(on_server.model, sampler.described(), seed, mean_entropy=None)
        return

    model = source.open()
    seed = chosen_seed(seed)
    keywords |= {"sampler": sampler, "rng": seed, **limits}
    if file:
        with file.errors_by_line():
            stream = generation.stream_many(model, file.prompts, alternatives=5 if steps else 0, **keywords)
    else:
        stream = generation.stream(model, prompt, **keywords)
    announce_run(model.name, stream.chat, seed, lang)

    if file:
        lines = JsonLines(file.records, keywords["n"], with_steps=steps)
        with CatchInterrupt() as interrupt, termination_as_interrupt(), progress_bar(not quiet) as report:
            lines.draw_and_write(stream, report, say("run.texts", lang))
        remark(lines.summary(lang))
        texts, mean_entropy = lines.first_texts, lines.mean_entropy
    elif as_json:
        document = JsonDocument(
            {"model": model.name, "seed": seed, "chat": stream.chat, "settings": sampler.described()}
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

    run_log.record(model.name, sampler.described(), seed, mean_entropy)
    if texts:
        save_plot(plot, [partial(text.plot, lang=lang) for text in texts[:MOST_PANELS]], TIMELINE_SIZE)
    interrupt.raise_if_caught()
