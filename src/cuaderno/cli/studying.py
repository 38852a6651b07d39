"""The notebook's commands: `cuaderno summarize`, `titles`, `ask`, `check` and `budget`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.logbook import log_run
from cuaderno.cli.output import progress, remark, show, show_json, show_table
from cuaderno.cli.sampling_flags import Command
from cuaderno.cli.writing import Output, Writing, checker_option, read_one, report_options, writer_options
from cuaderno.errors import InputError

if TYPE_CHECKING:
    from cuaderno.notes import Note


@click.command(cls=Command)
@click.argument("notes", nargs=-1, required=True, type=options.PATH, metavar="NOTE...")
@click.option("--sentences", type=options.COUNT, metavar="N", help="How long. [default: by the note's length]")
@click.option("--drafts", type=options.COUNT, metavar="N", help="How many to compare. [default: 3; 1 if paid]")
@click.option("--fresh", is_flag=True, help="Draw anew instead of using the stored summary.")
@checker_option
@writer_options
def summarize(
    notes: tuple[Path, ...], sentences: int | None, drafts: int | None, fresh: bool, checker: str | None, **common: Any
) -> None:
    """Summarise notes, and check each sentence against its note.

    A NOTE is a file or a folder. With no --model, the summary is the note's own most central sentences.
    """
    from cuaderno.generation.results import mean
    from cuaderno.notebook.summarize.job import SummaryJob
    from cuaderno.notebook.writers import NoAnswerError

    started, writing, done, failures = time.perf_counter(), Writing(**common), [], list[int]()
    read = _each_note(notes, failures)
    jobs: Any = (SummaryJob(note, sentences, drafts, checker, fresh, **writing.shared) for note in read)
    jobs = list(jobs) if writing.paid else jobs  # a paid run is priced whole; any other goes a note at a time
    with writing.spending(jobs if writing.paid else []):
        try:
            for job in jobs:
                try:
                    with progress(job.writer is not None) as job.progress:
                        done.append(job.run())
                    writing.add(done[-1])
                except NoAnswerError as error:
                    failures.append(1)
                    remark(f"Error: {job.note.path or 'the note'}: {error}")
        finally:
            if done:
                writing.finish({"summaries": [s.to_dict() for s in done], "cost_usd": sum(s.cost_usd for s in done)})
    if done and writing.writer:
        entropy = mean(summary.mean_entropy for summary in done if summary.mean_entropy is not None)
        log_run(
            started, writing.writer.name, writing.settings, done[0].seed if len(done) == 1 else common["seed"], entropy
        )
    click.get_current_context().exit(max(failures, default=0))


def _each_note(paths: tuple[Path, ...], failures: list[int]) -> Iterator["Note"]:
    """One bad file among several, as from *.md, is named and does not stop the rest."""
    from cuaderno.notes import read_notes

    for path in paths:
        try:
            yield from [read_one(path)] if path == Path("-") else read_notes([path])
        except InputError as error:
            if len(paths) == 1:
                raise
            failures.append(2)
            remark(f"Error: {error}")


@click.command(cls=Command)
@click.argument("note", required=False, type=options.PATH)
@click.option("--about", metavar="TEXT", help="Name a drawing or an idea instead of a note.")
@click.option("-n", type=options.COUNT, default=10, show_default=True, metavar="N", help="How many.")
@writer_options
def titles(note: Path | None, about: str | None, n: int, **common: Any) -> None:
    """Find titles that really differ.

    With no --model, it draws among the note's key phrases.
    """
    from cuaderno.notebook.titles.job import TitlesJob, subject_of

    started, writing = time.perf_counter(), Writing(**common)
    job = TitlesJob(
        subject_of(read_one(note) if note else None, about and options.text_or_stdin(about)), n, **writing.shared
    )
    with writing.spending([job]):
        with progress(job.writer is not None) as job.progress:
            result = job.run()
        writing.add(result)
        writing.finish(result.to_dict())
    log_run(started, result.model, writing.settings, result.seed, result.mean_entropy)


@click.command(cls=Command)
@click.argument("question")
@click.option("--note", type=options.PATH, help="Answer from this note, and check the answers against it.")
@click.option("-n", type=options.COUNT, metavar="N", help="How many answers. [default: 5; 1 if paid]")
@checker_option
@writer_options
def ask(question: str, note: Path | None, n: int | None, checker: str | None, **common: Any) -> None:
    """Ask several times, and see how far the answers agree.

    With Claude, --effort low,high sets the answers at both efforts side by side.
    """
    from cuaderno.notebook.ask.job import AskJob

    started, writing = time.perf_counter(), Writing(**common)
    job = AskJob(options.text_or_stdin(question), read_one(note) if note else None, n, checker, **writing.shared)
    with writing.spending([job]):
        with progress() as job.progress:
            result = job.run()
        writing.add(result)
        writing.finish(result.to_dict())
    log_run(started, result.model, writing.settings, result.seed, result.mean_entropy)
    job.require_answer(result)


@click.command()
@click.argument("summary", type=options.PATH)
@click.argument("note", type=options.PATH)
@checker_option
@click.option("--strict", is_flag=True, help="Exit with 1 unless every sentence is quoted or supported.")
@report_options
def check(summary: Path, note: Path, checker: str | None, strict: bool, **common: Any) -> None:
    """Check each sentence of the file SUMMARY against NOTE."""
    from cuaderno.notebook import checking
    from cuaderno.reports.documents import read_summary

    if summary == note == Path("-"):
        raise InputError("only one of SUMMARY and NOTE can be standard input")
    claims = read_one(summary) if summary == Path("-") else read_summary(summary)
    with progress() as report:
        result = checking.check(claims, read_one(note), checker, progress=report)
    output = Output(**common)
    output.add(result)
    output.finish(result.to_dict())
    click.get_current_context().exit(1 if strict and not result.passed else 0)


@click.command()
@click.option("--set", "limit", type=float, metavar="USD", help="The limit for each month from now on.")
@options.output_options
def budget(limit: float | None, as_json: bool, lang: str | None) -> None:
    """Show this month's spending on Claude, and what is left."""
    from cuaderno.notebook.writers.claude import budget

    month = budget.budget(limit)
    if as_json:
        show_json(month.to_dict())
    else:
        show_table(month.table(lang)) if month.spending else show("\n".join(month.notes(lang)))
