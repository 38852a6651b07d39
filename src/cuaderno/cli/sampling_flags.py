"""A flag for each of the sampler's fields, made from the fields themselves."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from cuaderno.errors import InputError
from cuaderno.sampling.notation import FORMS, flag_of, parse_setting
from cuaderno.sampling.settings import CONTROLS, PRESETS

if TYPE_CHECKING:
    from cuaderno.sampling.sampler import Sampler


class SamplingOption(click.Option):
    def __init__(self, *arguments: Any, common: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.section = (
            'Sampling (a setting is off unless given; "off" undoes a preset\'s)' if common else "More sampling"
        )


class Command(click.Command):
    """Its help lists the sampling flags apart, the common ones first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def sampling_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the flags, and passes the command `settings`: the preset's, with those that were typed on top."""

    @functools.wraps(command)
    def with_settings(preset: str | None, **options: Any) -> Any:
        typed = {name: ",".join(words) for name in CONTROLS if (words := _words(name, options.pop(name)))}
        settings = PRESETS.get(preset or "", {}) | {name: _parse(name, text) for name, text in typed.items()}
        return command(settings=settings, **options)

    for name, control in sorted(CONTROLS.items(), key=lambda item: not item[1].common)[::-1]:
        flags = [flag_of(name), *(["-T"] if name == "temperature" else [])]
        default = f" [default: {control.fallback:g}]" if control.fallback is not None else ""
        option = {"metavar": FORMS[control.kind], "help": control.en + default, "multiple": True}
        with_settings = click.option(*flags, name, cls=SamplingOption, common=control.common, **option)(with_settings)
    presets = {"type": click.Choice(list(PRESETS)), "help": "Settings to start from; flags override them."}
    return click.option("--preset", cls=SamplingOption, common=True, **presets)(with_settings)


def sampler_from(settings: Mapping[str, Any]) -> "Sampler":
    from cuaderno.sampling.sampler import Sampler

    if isinstance(settings.get("temperature"), list):
        raise InputError("--temperature takes one value here; `cuaderno inspect` takes several")
    try:
        return Sampler(**settings)
    except InputError as error:
        raise InputError(_with_flags(str(error))) from None


def parse_strategy(text: str) -> "Sampler":
    """ "greedy", "pure", a preset, or settings such as "temperature=0.8,top-k=40"."""
    known: dict[str, dict[str, Any]] = {"greedy": {"temperature": 0}, "pure": {}, **PRESETS}
    if text in known:
        return sampler_from(known[text])
    before, *parts = re.split(r"(?:^|[,\s]+)([a-zA-Z][\w-]*)=", text.strip())
    names = ["temperature" if name == "T" else name.replace("-", "_") for name in parts[::2]]
    if before or not names or not set(names) <= CONTROLS.keys():
        raise InputError(
            f"--strategy takes {', '.join(known)}, or settings such as temperature=0.8,top-k=40; got {text!r}"
        )
    return sampler_from({name: _parse(name, value) for name, value in zip(names, parts[1::2], strict=True)})


def _words(name: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """A list flag adds up when it is repeated. Of any other, the last one counts."""
    return words[-1:] if CONTROLS[name].kind in ("number", "integer") and name != "temperature" else words


def _parse(name: str, text: str) -> Any:
    if name == "temperature" and "," in text:
        return [parse_setting(name, item, flag_of(name)) for item in text.split(",")]
    return parse_setting(name, text, flag_of(name))


def _with_flags(message: str) -> str:
    head, separator, tail = message.partition(";")
    return re.sub(rf"(?<!')\b({'|'.join(CONTROLS)})\b", lambda match: flag_of(match[0]), head) + separator + tail
