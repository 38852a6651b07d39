"""`cuaderno summarize`."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli.exit_status import BAD_INPUT, FAILURE, INTERRUPTED, SUCCESS
from cuaderno.cli.flags import options
from cuaderno.cli.flags.inputs import STDIN, note_or_stdin
from cuaderno.cli.flags.run_log import RunLog
from cuaderno.cli.flags.writer_session import WriterSession, writer_options
from cuaderno.cli.help import Command
from cuaderno.cli.interrupts import is_interrupt
from cuaderno.cli.output.terminal import show_error
from cuaderno.errors import InputError, notify
from cuaderno.language.progress import progress_bar

if TYPE_CHECKING:
    from cuaderno.cli.output.reports import ReportOutput
    from cuaderno.notebook.summarize import Summary, SummaryJob
    from cuaderno.notes import Note


@click.command(cls=Command, main_flags="--sentences --model -o --json")
@click.argument("paths", nargs=-1, **options.MANY_PATHS, metavar="NOTE...")
@options.notes_alias_option
@options.exclude_option
@click.option("--sentences", type=options.COUNT, metavar="N", help="How long. [default: by the note's length]")
@click.option("--drafts", type=options.COUNT, metavar="N", help="How many to compare. [default: 3; 1 if paid]")
@click.option("--fresh", is_flag=True, help="Draw anew instead of using the stored summary.")
@options.checker_option
@writer_options
def summarize(
    paths: tuple[Path, ...],
    notes: Path | None,
    exclude: tuple[str, ...],
    sentences: int | None,
    drafts: int | None,
    fresh: bool,
    checker: str | None,
    **writer_flags: Any,
) -> None:
    """Summarise notes, and check each sentence against its note.

    With no --model, the summary quotes the note's key points. A folder gives one study sheet.
    """
    from cuaderno.notebook.summarize import SummaryJob

    paths += (notes,) if notes else ()
    if not paths:
        raise InputError("name the notes or the folder to summarise: cuaderno summarize NOTE...")
    with_spaces = " ".join(map(str, paths))
    if len(paths) > 1 and os.path.lexists(with_spaces) and not all(map(os.path.lexists, paths)):
        raise InputError(f'a name with spaces needs quotation marks: "{with_spaces}"')
    run_log = RunLog()
    session = WriterSession(**writer_flags)
    store = session.writer is not None and run_log.is_on()
    batch = _Batch(session.report, folders=[path for path in paths if os.path.isdir(os.path.expanduser(path))])
    jobs: Iterable[SummaryJob] = (
        SummaryJob(
            note, sentences=sentences, drafts=drafts, checker=checker, fresh=fresh, store=store, **session.job_arguments
        )
        for note in batch.read(paths, exclude)
    )
    # A paid run reads every note first, to be priced whole. Any other holds one note at a time.
    priced_jobs = []
    if session.paid:
        jobs = priced_jobs = list(jobs)

    with session.spending(priced_jobs):
        batch.run(jobs)
    _log(run_log, session, batch.summaries)
    click.get_current_context().exit(batch.exit_status)


class _Batch:
    """The notes of one command. A note that fails is named and the others go on, unless the writer is what failed."""

    def __init__(self, report: "ReportOutput", folders: list[Path]) -> None:
        from cuaderno.notebook.summarize.sheet import SheetBuilder

        self.summaries: list[Summary] = []
        self.exit_status = SUCCESS
        self._report = report
        self._folders = folders
        self._sheet = SheetBuilder()  # with no folder, each note has a report of its own instead

    def read(self, paths: tuple[Path, ...], exclude: tuple[str, ...]) -> Iterator["Note"]:
        from cuaderno.notes import read_notes

        for path in paths:
            try:
                if path == STDIN:
                    yield note_or_stdin(path)
                else:
                    yield from read_notes([path], exclude=exclude)
            except InputError as error:
                if len(paths) == 1:
                    raise
                if _is_report_or_drawing(path):  # *.md also names the report of the last run
                    notify(f"skipped {error}")
                else:
                    self._fail(str(error), BAD_INPUT)

    def run(self, jobs: Iterable["SummaryJob"]) -> None:
        """However it ends, the summaries that were made are reported."""
        try:
            self._summarize_each(jobs)
        except BaseException as error:
            self.exit_status = INTERRUPTED if is_interrupt(error) else FAILURE
            raise
        finally:
            if self.summaries:
                self._finish_report()

    def _summarize_each(self, jobs: Iterable["SummaryJob"]) -> None:
        from cuaderno.writers import NoAnswerError

        for job in jobs:
            try:
                with progress_bar(wanted=job.writer is not None) as report_progress:
                    job.progress = report_progress
                    summary = job.run()
            except NoAnswerError as error:
                self._fail(f"{job.note.path or 'the note'}: {error}", FAILURE)
                continue
            self.summaries.append(summary)
            if self._folders:
                self._sheet.add(job.note, summary)
            else:
                self._report.add(summary)
            if summary.failure:  # the job has said why, and the writer would fail on the next note too
                self.exit_status = FAILURE
                return

    def _fail(self, message: str, status: int) -> None:
        show_error(message)
        self.exit_status = max(self.exit_status, status)

    def _finish_report(self) -> None:
        if self._folders:
            self._report.add(self._sheet.build(self._folders))
        data = {
            "partial": False,
            "summaries": [summary.to_dict() for summary in self.summaries],
            "cost_usd": sum(summary.cost_usd for summary in self.summaries),
        }
        if self.exit_status == SUCCESS:
            self._report.finish(data)
        else:
            self._report.finish_partial(data, "interrupted" if self.exit_status == INTERRUPTED else "failed")


def _is_report_or_drawing(path: Path) -> bool:
    from cuaderno.notes import Skipped, survey_notes

    if not os.path.isfile(path):
        return False
    (outcome,) = survey_notes(path)
    return isinstance(outcome, Skipped) and outcome.reason == "not a note"


def _log(run_log: RunLog, session: WriterSession, summaries: list["Summary"]) -> None:
    from cuaderno.generation.results import mean

    if session.writer is None or not summaries:
        return
    # Unless a seed was given, each note drew its own, and no single one repeats the run.
    seed = summaries[0].seed if len(summaries) == 1 else session.seed
    mean_entropy = mean(summary.mean_entropy for summary in summaries if summary.mean_entropy is not None)
    run_log.record(session.writer.name, session.settings, seed, mean_entropy)
