"""`cuaderno check`."""

from pathlib import Path

import click

from cuaderno.cli import options
from cuaderno.cli.exit_status import FAILURE
from cuaderno.cli.inputs import STDIN, note_or_stdin, read_stdin
from cuaderno.cli.report_output import ReportOutput, report_options
from cuaderno.errors import InputError
from cuaderno.language.progress import progress_bar


@click.command()
@click.argument("summary", type=options.PATH)
@click.argument("note", type=options.PATH)
@options.checker_option
@click.option("--strict", is_flag=True, help="Exit with 1 unless every sentence is quoted or supported.")
@report_options
def check(
    summary: Path, note: Path, checker: str | None, strict: bool, output: Path | None, as_json: bool, lang: str | None
) -> None:
    """Check each sentence of the file SUMMARY against NOTE."""
    from cuaderno.notebook import checking

    if summary == STDIN and note == STDIN:
        raise InputError("only one of SUMMARY and NOTE can be standard input")
    text_or_file = read_stdin() if summary == STDIN else summary
    with progress_bar() as report_progress:
        result = checking.check(text_or_file, note_or_stdin(note), checker, progress=report_progress)

    report = ReportOutput(output, as_json, lang)
    report.add(result)
    report.finish(result.to_dict())
    if strict and not result.passed:
        click.get_current_context().exit(FAILURE)
