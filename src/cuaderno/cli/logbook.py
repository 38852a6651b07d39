"""`cuaderno log`, and how the other commands write to it."""

import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cuaderno.cli.options import COUNT, output_options, together
from cuaderno.cli.output import remark, show, show_json, show_table
from cuaderno.language import say
from cuaderno.language.display import command_line
from cuaderno.sampling.notation import as_flags
from cuaderno.sampling.settings import CONTROLS

_PEOPLES_WORDS = {"prompt", "question", "about", "system", "stop", "labels"}
_NOT_PART_OF_A_RUN = {"as_json", "lang", "plot", "output", "steps", "quiet", "yes", "preset"}

log_options = together(
    click.option(
        "--no-log",
        is_flag=True,
        expose_value=False,
        callback=lambda c, _, v: c.meta.update(no_log=v),
        help="Leave this run out of the log.",
    ),
    click.option(
        "--log-text",
        is_flag=True,
        expose_value=False,
        callback=lambda c, _, v: c.meta.update(log_text=v),
        help="Log the prompt too; by default no text of yours is.",
    ),
)


def log_run(
    started: float, model: str | None, settings: Mapping[str, Any], seed: int | None, mean_entropy: float | None
) -> None:
    """Logs the command that is running, with the arguments that would repeat it."""
    from cuaderno.store import runs

    context = click.get_current_context()
    if context.meta["no_log"]:
        return
    flags, positional, left_out = [], [], False
    for parameter in context.command.params:
        name = parameter.name or ""
        value = seed if name == "seed" else context.params.get(name)
        typed = context.get_parameter_source(name) == click.core.ParameterSource.COMMANDLINE or name == "seed"
        if not typed or value in (None, ()) or name in CONTROLS or name in _NOT_PART_OF_A_RUN:
            continue
        if name in _PEOPLES_WORDS and not context.meta["log_text"]:
            left_out = True
            continue
        for item in value if isinstance(value, tuple) else [value]:
            word = str(item.absolute() if isinstance(item, Path) and item.name != "-" else item)
            if isinstance(parameter, click.Argument):
                positional.append(word)
            elif isinstance(item, bool):
                flags.append((parameter.opts if item else parameter.secondary_opts)[0])
            else:
                flags += [parameter.opts[0], word]
    guard = ["--"] if any(word.startswith("-") for word in positional) else []
    arguments = [
        *flags,
        *as_flags({name: value for name, value in settings.items() if name in CONTROLS}),
        *guard,
        *positional,
    ]
    seconds = time.perf_counter() - started
    name = context.command.name or ""
    runs.record(runs.LoggedRun(name, model, dict(settings), seed, mean_entropy, seconds, arguments, left_out))


@click.command()
@click.argument("run_id", metavar="[ID]", type=COUNT, required=False)
@click.option("-n", "--limit", type=COUNT, default=20, show_default=True, metavar="N", help="How many runs to list.")
@click.option("--clear", is_flag=True, help="Delete every run. Spending stays on record.")
@click.option("--forget-summaries", is_flag=True, help="Delete the stored summaries and drafts.")
@click.option("--on/--off", "turn", default=None, help="Turn logging on or off, from now on.")
@output_options
def log(
    run_id: int | None,
    limit: int,
    clear: bool,
    forget_summaries: bool,
    turn: bool | None,
    as_json: bool,
    lang: str | None,
) -> None:
    """List past runs, with their settings and entropy.

    With an ID, print the command that repeats that run.
    """
    from cuaderno.store import results, runs

    if clear:
        remark(say("run.cleared", lang, count=runs.clear()))
    if forget_summaries:
        remark(say("run.forgotten", lang, count=results.forget_all()))
    if turn is not None:
        runs.turn(turn)
        remark(say("run.log_on" if turn else "run.log_off", lang))
    found = [runs.find(run_id)] if run_id else runs.latest(limit)
    if as_json:
        show_json({"on": runs.is_on(), "runs": [asdict(run) | {"repeat": _command_line(run)} for run in found]})
    elif run_id:
        show(_command_line(found[0]))
        if found[0].text_left_out:
            remark(say("run.text_left_out", lang))
    elif not (clear or forget_summaries or turn is not None):
        _show_runs(found, lang)
        if not runs.is_on():
            remark(say("run.log_off", lang))


def _command_line(run: Any) -> str:
    return command_line([run.command, *run.arguments])


def _show_runs(found: list[Any], lang: str | None) -> None:
    if not found:
        return remark(say("run.no_runs", lang))
    from cuaderno.language.tables import Table

    keys = "run.when", "run.command", "lab.model", "run.settings", "run.seed_column", "lab.mean_entropy", "run.seconds"
    rows = [
        [
            str(run.id),
            run.time[:16].replace("T", " "),
            run.command,
            Path(run.model or "").name,
            " ".join(f"{name}={value}" for name, value in run.settings.items()),
            "" if run.seed is None else str(run.seed),
            "" if run.mean_entropy is None else f"{run.mean_entropy:.2f}",
            f"{run.seconds:.1f}",
        ]
        for run in found
    ]
    show_table(Table(["id", *(say(key, lang) for key in keys)], rows, text_columns=5))
    return remark(say("run.repeat_hint", lang))
