"""`cuaderno generate`."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.inputs import open_model, text_or_stdin
from cuaderno.cli.interrupts import CatchInterrupt, interrupt_deferred, is_interrupt
from cuaderno.cli.json_stream import JsonStream
from cuaderno.cli.output import announce_run, remark, show, show_table
from cuaderno.cli.plot_file import TIMELINE_SIZE, plot_option, save_plot
from cuaderno.cli.run_log import RunLog, log_options
from cuaderno.cli.sampling_flags import SamplingCommand, sampler_from, sampling_flags
from cuaderno.language import say
from cuaderno.language.display import safe

if TYPE_CHECKING:
    from cuaderno.generation import Generation, Stream
    from cuaderno.models import LanguageModel

_MOST_TOKENS_WITH_BITS = 400  # past this, a figure under each token would flood the terminal
_MOST_PANELS = 4


@click.command(cls=SamplingCommand)
@click.argument("prompt", default="")
@options.model_options
@click.option("-n", type=options.COUNT, default=1, metavar="N", help="How many texts.")
@options.seed_option
@click.option("--max-tokens", type=options.COUNT, default=128, show_default=True, metavar="N", help="For each text.")
@click.option("--stop", multiple=True, metavar="TEXT", help="End just before this text. May be repeated.")
@click.option("--chat/--raw", default=None, help="Use the model's chat template. [default: if it has one]")
@click.option("--system", metavar="TEXT", help="A system message, for a chat template.")
@options.special_tokens_option
@click.option("--steps", is_flag=True, help="List every token with its probabilities and entropies.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the entropies after the text.")
@plot_option
@options.output_options
@log_options
@sampling_flags
def generate(
    prompt: str,
    notes: tuple[Path, ...],
    ngram: int | None,
    model: str | None,
    n: int,
    seed: int | None,
    max_tokens: int,
    stop: tuple[str, ...],
    chat: bool | None,
    system: str | None,
    special_tokens: bool,
    steps: bool,
    quiet: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
) -> None:
    """Write text from your notes or an open model, with each token's entropy.

    The text goes to standard output, and its entropies to standard error. A PROMPT of - is standard input.
    """
    from cuaderno import generation
    from cuaderno.generation.results import mean_entropy_of
    from cuaderno.sampling.rng import chosen_seed

    run_log = RunLog()
    sampler = sampler_from(settings)
    prompt = text_or_stdin(prompt)
    language_model = open_model(model, notes, ngram)
    seed = chosen_seed(seed)
    stream = generation.stream(
        language_model,
        prompt,
        sampler,
        n=n,
        rng=seed,
        max_tokens=max_tokens,
        stop=stop,
        chat=chat,
        system=system,
        special_tokens=special_tokens,
    )
    announce_run(language_model.name, stream.chat, seed, lang)

    if as_json:
        about = {"model": language_model.name, "seed": seed, "chat": stream.chat, "settings": sampler.described()}
        document = _JsonTexts(about)
        with CatchInterrupt() as interrupt:
            document.draw_and_write(stream)
        texts = document.first_texts
        mean_entropy = document.mean_entropy
    else:
        with CatchInterrupt() as interrupt:
            _draw_showing_first_text(stream, prompt)
        texts = _begun(stream.generations) or stream.generations[:1]
        # The n-gram model writes one line; an open model's text may have several.
        _show_other_texts(texts[1:], separator="\n\n" if model else "\n")
        _show_entropies(texts, language_model, steps, quiet, lang)
        mean_entropy = mean_entropy_of(texts)

    run_log.record(language_model.name, sampler.described(), seed, mean_entropy)
    if texts:
        save_plot(plot, [partial(text.plot, lang=lang) for text in texts[:_MOST_PANELS]], TIMELINE_SIZE)
    interrupt.raise_if_caught()


def _begun(texts: Sequence["Generation"]) -> list["Generation"]:
    """Without those that an interrupted run did not reach."""
    return [text for text in texts if text.steps or text.finish_reason]


class _JsonTexts:
    """Writes each text as soon as it is finished, and keeps only what the plot and the log need."""

    def __init__(self, about: dict[str, Any]) -> None:
        self.first_texts: list[Generation] = []
        self._json = JsonStream(about, "generations")
        self._total_entropy = 0.0
        self._step_count = 0

    @property
    def mean_entropy(self) -> float | None:
        return self._total_entropy / self._step_count if self._step_count else None

    def draw_and_write(self, stream: "Stream") -> None:
        """However it ends, what was written is one valid document, with the unfinished texts at its end."""
        try:
            for text in stream.completed():
                with interrupt_deferred():
                    self._write(text)
        except BaseException as error:
            unfinished = _begun(stream.generations)
            failed_at_once = not (unfinished or self.first_texts or is_interrupt(error))
            if not failed_at_once:
                self._close(unfinished, interrupted=True)
            raise
        self._close([], interrupted=False)

    def _write(self, text: "Generation") -> None:
        self._json.append(text.to_dict())
        self._total_entropy += sum(step.entropy for step in text.steps)
        self._step_count += len(text.steps)
        if len(self.first_texts) < _MOST_PANELS:
            self.first_texts.append(text)

    def _close(self, unfinished: Sequence["Generation"], interrupted: bool) -> None:
        with interrupt_deferred():
            for text in unfinished:
                self._write(text)
            self._json.close({"interrupted": interrupted})


def _draw_showing_first_text(stream: "Stream", prompt: str) -> None:
    """Draws all the texts. They grow side by side, so only the first can be shown token by token."""
    from cuaderno.reports.generations import shaded

    # In a terminal, a raw prompt is shown in front of the text that continues it.
    lead_in = safe(prompt) if sys.stdout.isatty() and not stream.chat else ""
    for index, step in stream:
        if index == 0:
            click.echo(lead_in + shaded(step), nl=False)
            lead_in = ""


def _show_other_texts(texts: Sequence["Generation"], separator: str) -> None:
    from cuaderno.reports.generations import shaded

    for text in texts:
        click.echo(separator + "".join(map(shaded, text.steps)), nl=False)
    click.echo()


def _show_entropies(
    texts: Sequence["Generation"], model: "LanguageModel", as_table: bool, quiet: bool, lang: str | None
) -> None:
    from cuaderno.reports import generations

    is_short = sum(len(text.steps) for text in texts) <= _MOST_TOKENS_WITH_BITS
    if not (quiet or as_table):
        remark("\n" + say("run.bits_below" if is_short else "run.use_steps", lang))

    for number, text in enumerate(texts, start=1):
        if as_table:
            show()
            show_table(generations.steps_table(text, model, lang))
        elif is_short and not quiet:
            remark(generations.with_bits_below(text, model))

        prefix = f"{number}: " if len(texts) > 1 else ""
        if text.steps and not quiet:
            remark(prefix + generations.totals(text, lang))
        elif text.finish_reason not in ("end", "stop"):  # even --quiet says that a text was cut off
            remark(prefix + generations.why_it_ended(text, lang))

    if generations.in_colour() and not quiet:
        click.echo(generations.key_to_shades(), err=True)
