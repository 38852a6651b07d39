"""Rewrites the parts of the manual that come from the code: `make docs`. A test fails when they are stale.

Such a part lies between `<!-- generated: NAME -->` and `<!-- end -->`, where NAME is a key of `GENERATORS`.
"""

import re
from pathlib import Path

import click

from cuaderno.cli.app import app
from cuaderno.sampling.settings import CONTROLS, DEFAULTS, PRESETS

DOCS = Path(__file__).parent
_GENERATED_PART = re.compile(r"<!-- generated: (?P<name>\w+) -->.*?<!-- end -->", re.DOTALL)
_LIST_KINDS = {"ids": "token ids", "bias": "`{id: value}`", "stages": "stage names"}
_SAMPLING_SECTION = "Sampling ("  # how that section of a command's help starts


def settings_table() -> str:
    rows = ["| Keyword | Takes | Default | Effect |", "|---|---|---|---|"]
    for name, control in CONTROLS.items():
        takes = _LIST_KINDS.get(control.kind) or control.range
        default = control.fallback if DEFAULTS[name] is None else DEFAULTS[name]
        shown_default = "off" if default is None else f"{default:g}"
        rows.append(f"| `{name}` | {takes} | {shown_default} | {control.en} |")
    return "\n".join(rows)


def presets_table() -> str:
    rows = ["| Preset | Settings |", "|---|---|"]
    for preset, settings in PRESETS.items():
        keywords = ", ".join(f"{name}={value:g}" for name, value in settings.items())
        rows.append(f"| `{preset}` | `{keywords}` |")
    return "\n".join(rows)


def commands() -> str:
    """Each command's help. The sampling flags, which many of them share, are listed once at the end."""
    parent = click.Context(app, info_name="cuaderno", terminal_width=110, **app.context_settings)
    sections = []
    sampling_flags = ""
    for name, command in app.commands.items():
        whole_help = command.get_help(click.Context(command, parent, name))
        own_help, has_sampling_flags, rest = whole_help.partition("\n\n" + _SAMPLING_SECTION)
        sections.append(_section(name, own_help))
        if has_sampling_flags:
            sections.append("It also takes the [sampling flags](#sampling-flags).")
            sampling_flags = _SAMPLING_SECTION + rest
    sections.append(_section("Sampling flags", sampling_flags))
    return "\n\n".join(sections)


def _section(title: str, help_text: str) -> str:
    return f"## {title}\n\n```text\n{help_text}\n```"


GENERATORS = {"settings_table": settings_table, "presets_table": presets_table, "commands": commands}


def refreshed(page: Path) -> str:
    """The page's text, with its generated parts made anew."""

    def generate(part: re.Match[str]) -> str:
        name = part["name"]
        return f"<!-- generated: {name} -->\n{GENERATORS[name]()}\n<!-- end -->"

    return _GENERATED_PART.sub(generate, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path), encoding="utf-8", newline="\n")
