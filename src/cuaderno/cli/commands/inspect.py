"""`cuaderno inspect`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cuaderno.cli.flags import options
from cuaderno.cli.flags.constraints import Limits, constraint_flags
from cuaderno.cli.flags.logits_source import LogitsSource, logits_options, top_option
from cuaderno.cli.flags.sampling import sampler_from, sampling_flags
from cuaderno.cli.help import Command
from cuaderno.cli.output.plot_file import DISTRIBUTION_SIZE, plot_option, save_plot
from cuaderno.cli.output.terminal import announce_run, show_json, show_table
from cuaderno.errors import InputError


@click.command(
    cls=Command, main_flags="--model --notes --logits --preset -T --top-k --top-p --min-p --max-entropy --plot --json"
)
@logits_options
@constraint_flags
@top_option
@plot_option
@options.output_options
@sampling_flags
def inspect(
    limits: Limits,
    top: int,
    plot: Path | None,
    as_json: bool,
    lang: str | None,
    settings: dict[str, Any],
    **logits_flags: Any,
) -> None:
    """Show the next token's distribution, stage by stage.

    Several temperatures, as in -T 0.2,0.5,1,2, give a column each. A constraint is the first stage, as it stands
    at the start of the reply.
    """
    from cuaderno import lab
    from cuaderno.lab.inspection import PLOTS

    temperatures = []
    if isinstance(settings.get("temperature"), list):
        temperatures = settings.pop("temperature")
    sampler = sampler_from(settings)
    source = LogitsSource(**logits_flags)
    logits, ids, labels, history = source.next_token()
    result = lab.inspect(
        logits,
        sampler=sampler,
        labels=labels,
        history=history,
        ids=ids,
        bitmask=_first_mask(source, limits),
        temperatures=temperatures,
        top=top,
    )

    if as_json:
        show_json(source.to_dict() | result.to_dict(lang))
    else:
        announce_run(source.model_label, source.chat, None, lang)
        show_table(result.table(lang))
    save_plot(plot, [partial(result.plot, kind=kind, lang=lang) for kind in PLOTS], DISTRIBUTION_SIZE)


def _first_mask(source: LogitsSource, limits: Limits) -> Any:
    if not any(limits.values()):
        return None
    if source.model is None:
        raise InputError("a constraint needs a model's tokens, so it does not go with --logits")
    from cuaderno.generation.constraints import guide_for

    guide = guide_for(source.model, **limits)
    return guide.bitmask() if guide else None
