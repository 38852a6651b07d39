"""`cuaderno ask`."""

from pathlib import Path
from typing import Any

import click

from cuaderno.cli import options
from cuaderno.cli.inputs import note_or_stdin, text_or_stdin
from cuaderno.cli.run_log import RunLog
from cuaderno.cli.sampling_flags import SamplingCommand
from cuaderno.cli.writer_session import WriterSession, writer_options
from cuaderno.language.progress import progress_bar


@click.command(cls=SamplingCommand)
@click.argument("question")
@click.option("--note", type=options.PATH, help="Answer from this note, and check the answers against it.")
@click.option("-n", type=options.COUNT, metavar="N", help="How many answers. [default: 5; 1 if paid]")
@options.checker_option
@writer_options
def ask(question: str, note: Path | None, n: int | None, checker: str | None, **writer_flags: Any) -> None:
    """Ask several times, and see how far the answers agree.

    With Claude, --effort low,high sets the answers at both efforts side by side.
    """
    from cuaderno.notebook.ask import AskJob

    run_log = RunLog()
    session = WriterSession(**writer_flags)
    question = text_or_stdin(question)
    source = note_or_stdin(note) if note else None
    job = AskJob(question, source, n, checker, **session.job_arguments)

    with session.spending([job]):
        with progress_bar() as report_progress:
            job.progress = report_progress
            result = job.run()
        session.report.add(result)
        if any(answer.finished for answer in result.answers):
            session.report.finish(result.to_dict())
        else:
            session.report.finish_partial(result.to_dict(), "failed")
    run_log.record(result.model, session.settings, result.seed, result.mean_entropy)
    job.require_answer(result)  # last, so that refusals and their cost are shown and logged too
