"""Where the notebook's results go: to the terminal or to JSON, and with `-o` to a Markdown file too."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.output import show, show_json, show_table

if TYPE_CHECKING:
    from cuaderno.reports.outline import Line, Result


def _check_before_the_work(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path := options.writable(context, option, path):
        from cuaderno.reports.documents import check_target

        check_target(path)
    return path


report_options = options.together(
    click.option(
        "-o",
        "--output",
        type=options.PATH,
        metavar="FILE",
        callback=_check_before_the_work,
        help="Also write Markdown. Never over a note.",
    ),
    options.output_options,
)


class ReportOutput:
    """Takes the values of `report_options`. The terminal shows each result at once; JSON and the file come last."""

    def __init__(self, path: Path | None, as_json: bool, lang: str | None) -> None:
        self.as_json = as_json
        self.lang = lang
        self._path = path
        self._lines: list[Line] = []

    def add(self, result: "Result") -> None:
        from cuaderno.reports.outline import outline

        follows_another = bool(self._lines)
        self._lines += outline(result, self.lang)
        if not self.as_json:
            if follows_another:
                show()
            self._show(result)

    def finish(self, data: dict[str, Any]) -> None:
        """`data` is what `--json` writes."""
        from cuaderno.reports.documents import write_report

        if self.as_json:
            show_json(data)
        if self._path:
            write_report(self._path, self._lines)

    def _show(self, result: "Result") -> None:
        from cuaderno.reports.terminal import as_text, terminal_layout

        table, lines = terminal_layout(result, self.lang)
        if table:
            show_table(table)
            show()
        show(as_text(lines, wrap=sys.stdout.isatty()))
