"""`cuaderno generate` and `cuaderno score`."""

import sys
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.logbook import log_options, log_run
from cuaderno.cli.output import describe_source, is_interrupt, remark, save_plot, show, show_json, show_table
from cuaderno.cli.sampling_flags import Command, sampler_from, sampling_flags
from cuaderno.language import say
from cuaderno.language.display import safe, visible

if TYPE_CHECKING:
    from cuaderno.generation import Stream

_MOST_TOKENS_WITH_BITS = 400
_MOST_PANELS = 4


@click.command(cls=Command)
@click.argument("prompt", default="")
@options.model_options
@click.option("-n", type=options.COUNT, default=1, metavar="N", help="How many texts.")
@options.seed_option
@click.option("--max-tokens", type=options.COUNT, default=128, show_default=True, metavar="N", help="For each text.")
@click.option("--stop", multiple=True, metavar="TEXT", help="End just before this text. May be repeated.")
@click.option("--chat/--raw", default=None, help="Use the model's chat template. [default: if it has one]")
@click.option("--system", metavar="TEXT", help="A system message, for a chat template.")
@click.option("--steps", is_flag=True, help="List every token with its probabilities and entropies.")
@click.option("-q", "--quiet", is_flag=True, help="Leave out the entropies after the text.")
@options.plot_option
@options.output_options
@log_options
@sampling_flags
def generate(
    prompt: str,
    notes: tuple[Path, ...],
    ngram: int | None,
    model: str | None,
    seed: int | None,
    steps: bool,
    quiet: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
    **request: Any,
) -> None:
    """Write text from your notes or an open model, with each token's entropy.

    The text goes to standard output, and its entropies to standard error. A PROMPT of - is standard input.
    """
    from cuaderno.generation import stream
    from cuaderno.generation.results import mean
    from cuaderno.sampling.rng import chosen_seed

    started, sampler, prompt = time.perf_counter(), sampler_from(settings), options.text_or_stdin(prompt)
    source, seed = options.open_model(model, notes, ngram), chosen_seed(seed)
    drawn = stream(source, prompt, sampler, rng=seed, **request)
    remark(describe_source(source.name, drawn.chat, seed, lang))
    interrupted = False
    try:
        for index, step in drawn:
            if index == 0 and not as_json:
                _write(step, prompt if step is drawn.generations[0].steps[0] and not drawn.chat else "")
    except (KeyboardInterrupt, SystemError) as error:
        if not (interrupted := is_interrupt(error)):
            raise
        drawn.generations[1:] = [text for text in drawn.generations[1:] if text.steps]

    if as_json:
        about = {"model": source.name, "seed": seed, "chat": drawn.chat, "settings": sampler.to_dict()}
        show_json(about | {"interrupted": interrupted, "generations": [text.to_dict() for text in drawn.generations]})
    else:
        _show_rest(drawn, gap="\n\n" if model else "\n")
        _show_entropies(drawn, steps, quiet, lang)
    entropy = mean(step.entropy for text in drawn.generations for step in text.steps)
    log_run(started, source.name, sampler.to_dict(), seed, entropy)
    save_plot(plot, [partial(text.plot, lang=lang) for text in drawn.generations[:_MOST_PANELS]], (9, 3.6))
    if interrupted:
        raise click.Abort


def _write(step: Any, prompt: str = "") -> None:
    from cuaderno.cli.tokens import shaded

    echoed = safe(prompt) if sys.stdout.isatty() else ""
    click.echo(echoed + shaded(step.text, step.entropy), nl=False)


def _show_rest(drawn: "Stream", gap: str) -> None:
    for text in drawn.generations[1:]:
        click.echo(gap, nl=False)
        for step in text.steps:
            _write(step)
    click.echo()


def _show_entropies(drawn: "Stream", as_table: bool, quiet: bool, lang: str | None) -> None:
    from cuaderno.cli import tokens

    short = sum(len(text.steps) for text in drawn.generations) <= _MOST_TOKENS_WITH_BITS
    if not (quiet or as_table):
        remark("\n" + say("run.bits_below" if short else "run.use_steps", lang))
    for number, text in enumerate(drawn.generations, start=1):
        labels = [step.text or drawn.model.piece(step.token) for step in text.steps]
        finish = say(f"run.{text.finish_reason or 'interrupted'}", lang)
        if as_table:
            show()
            show_table(tokens.steps_table(text.steps, labels, lang))
        elif short and not quiet:
            remark(tokens.with_bits_below(text.steps, labels))
        prefix = f"{number}: " if len(drawn.generations) > 1 else ""
        if text.steps and not quiet:
            figures = {
                "entropy": text.mean_entropy,
                "model_entropy": text.mean_model_entropy,
                "perplexity": text.perplexity,
            }
            remark(prefix + say("run.summary", lang, tokens=len(text.steps), finish=finish, **figures))
        elif text.finish_reason not in ("end", "stop"):
            remark(prefix + finish)
    if tokens.in_colour() and not quiet:
        click.echo(tokens.key_to_shades(), err=True)


@click.command()
@click.argument("text")
@options.model_options
@options.chat_option
@options.plot_option
@options.output_options
def score(
    text: str,
    notes: tuple[Path, ...],
    ngram: int | None,
    model: str | None,
    chat: bool,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
) -> None:
    """Show how surprising each token of TEXT is, and its perplexity."""
    from cuaderno import generation
    from cuaderno.language.tables import Table

    source = options.open_model(model, notes, ngram)
    result = generation.score(source, options.text_or_stdin(text), chat)
    if as_json:
        show_json({"model": source.name} | result.to_dict())
    else:
        remark(describe_source(source.name, chat, None, lang))
        totals = {"perplexity": result.perplexity, "log_probability": result.log_probability}
        remarks = [say("run.score", lang, tokens=len(result.steps), **totals)]
        if result.impossible:
            listed = ", ".join(map(visible, list(dict.fromkeys(result.impossible))[:20]))
            remarks.append(say("run.impossible", lang, tokens=listed, perplexity=result.perplexity_known))
        if result.windowed:
            remarks.append(say("run.windowed", lang))
        rows = [[visible(step.text), f"{step.probability:.4f}", f"{step.surprise:.2f}"] for step in result.steps]
        show_table(
            Table([say(f"lab.{name}", lang) for name in ("token", "probability", "surprise")], rows, notes=remarks)
        )
    save_plot(plot, [partial(result.plot, lang=lang)], (9, 3.6))
