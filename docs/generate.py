"""Rewrites the parts of the manual that come from the code: `make docs`. A test fails when they are stale."""

import re
from pathlib import Path

import click

from cuaderno.cli.app import app
from cuaderno.sampling.settings import CONTROLS, DEFAULTS, PRESETS

DOCS = Path(__file__).parent
_KINDS = {"ids": "token ids", "bias": "`{id: value}`", "stages": "stage names"}


def settings_table():
    rows = ["| Keyword | Takes | Default | Effect |", "|---|---|---|---|"]
    for name, control in CONTROLS.items():
        usual = control.fallback if DEFAULTS[name] is None else DEFAULTS[name]
        takes = _KINDS.get(control.kind) or control.range
        rows.append(f"| `{name}` | {takes} | {'off' if usual is None else f'{usual:g}'} | {control.en} |")
    return "\n".join(rows)


def presets_table():
    rows = (
        f"| `{name}` | `{', '.join(f'{k}={v:g}' for k, v in values.items())}` |" for name, values in PRESETS.items()
    )
    return "\n".join(["| Preset | Settings |", "|---|---|", *rows])


def commands():
    parent, sections, sampling = (
        click.Context(app, info_name="cuaderno", terminal_width=110, **app.context_settings),
        [],
        "",
    )
    for name, command in app.commands.items():
        own, found, rest = command.get_help(click.Context(command, parent, name)).partition("\n\nSampling (")
        sampling = found.lstrip() + rest or sampling
        also = "\n\nIt also takes the [sampling flags](#sampling-flags)." if found else ""
        sections.append(f"## {name}\n\n```text\n{own}\n```{also}")
    return "\n\n".join([*sections, f"## Sampling flags\n\n```text\n{sampling}\n```"])


def refreshed(page):
    def fill(match):
        return f"{match[1]}\n{globals()[match[2]]()}\n<!-- end -->"

    return re.sub(
        r"(<!-- generated: (\w+) -->).*?<!-- end -->", fill, page.read_text(encoding="utf-8"), flags=re.DOTALL
    )


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(refreshed(path), encoding="utf-8", newline="\n")
