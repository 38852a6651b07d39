"""What `summarize`, `titles` and `ask` share: their options, asking before spending, and their output."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.logbook import log_options
from cuaderno.cli.output import remark, show, show_json, show_table
from cuaderno.cli.sampling_flags import sampler_from, sampling_flags
from cuaderno.errors import InputError
from cuaderno.language import say

if TYPE_CHECKING:
    from cuaderno.notebook.jobs import Job
    from cuaderno.notes import Note
    from cuaderno.reports.outline import Result


def _report_target(context: Any, option: Any, path: Path | None) -> Path | None:
    if path := options.writable(context, option, path):
        from cuaderno.reports.documents import check_target

        check_target(path)
    return path


checker_option = click.option(
    "--checker", type=click.Choice(["entailment", "overlap"]), help="[default: entailment, if [local] is installed]"
)
report_options = options.together(
    click.option(
        "-o",
        "--output",
        type=options.PATH,
        metavar="FILE",
        callback=_report_target,
        help="Also write Markdown. Never over a note.",
    ),
    options.output_options,
)
writer_options = options.together(
    click.option("--model", metavar="NAME", help="local, a hub name, a folder, a .gguf, claude, or a server's model."),
    click.option("--server", metavar="URL", help="An OpenAI-compatible server, such as http://localhost:11434."),
    click.option("--key-env", metavar="VARIABLE", help="The environment variable that holds that server's key."),
    click.option(
        "--timeout",
        type=click.FloatRange(0.01, 86400),
        default=300.0,
        show_default=True,
        metavar="SECONDS",
        help="For a server or Claude.",
    ),
    click.option("--effort", metavar="LEVEL", help="Claude's control: low, medium, high, xhigh or max."),
    click.option("--dry-run", is_flag=True, help="Only estimate the cost."),
    click.option("-y", "--yes", is_flag=True, help="Do not ask before a run that could cost over 0.50 USD."),
    options.seed_option,
    report_options,
    log_options,
    sampling_flags,
)


def read_one(path: Path) -> "Note":
    from cuaderno.notes import note_from_text, read_note

    return note_from_text(options.text_or_stdin("-")) if path == Path("-") else read_note(path)


class Output:
    def __init__(self, output: Path | None, as_json: bool, lang: str | None) -> None:
        self.as_json, self.lang, self._file = as_json, lang, output
        self._lines: list[Any] = []

    def add(self, result: "Result") -> None:
        from cuaderno.reports.documents import as_text
        from cuaderno.reports.outline import efforts_side_by_side, outline

        lines = shown = outline(result, self.lang)
        if not self.as_json:
            if table := efforts_side_by_side(result, self.lang):
                show_table(table)
                show()
                checked = any(answer.sentences for answer in getattr(result, "answers", ()))
                shown = [line for line in lines if checked or line.role == "remark"]
            show("\n" * bool(self._lines) + as_text(shown, wrap=sys.stdout.isatty()))
        self._lines += lines

    def finish(self, data: dict[str, Any]) -> None:
        from cuaderno.reports.documents import write_report

        if self.as_json:
            show_json(data)
        if self._file and self._lines:
            write_report(self._file, self._lines)


class Writing(Output):
    """Takes the values of `writer_options`. `shared` holds the arguments that every job takes."""

    def __init__(
        self,
        model: str | None,
        server: str | None,
        key_env: str | None,
        timeout: float,
        effort: str | None,
        dry_run: bool,
        yes: bool,
        seed: int | None,
        settings: dict[str, Any],
        **output: Any,
    ) -> None:
        from cuaderno.notebook.writers import open_writer

        super().__init__(**output)
        self.writer, self._dry_run, self._yes = open_writer(model, server, key_env, timeout), dry_run, yes
        sampler = sampler_from(settings) if settings else None
        self.settings = sampler.to_dict() if sampler else {"effort": effort} if effort else {}
        self.shared: dict[str, Any] = {"writer": self.writer, "sampler": sampler, "effort": effort, "seed": seed}

    @property
    def paid(self) -> bool:
        return bool(self.writer and self.writer.paid)

    @contextmanager
    def spending(self, jobs: Sequence["Job"]) -> Iterator[None]:
        """Asks first if the jobs could cost much, and says what they cost however they end."""
        from cuaderno.notebook.writers.claude.budget import ASK_FIRST_OVER_USD, budget
        from cuaderno.store.database import StoreError

        likely, worst = map(sum, zip((0.0, 0.0), *(job.estimate() for job in jobs), strict=True))
        estimate = say("notebook.estimate", self.lang, likely=likely, worst=worst)
        if self._dry_run:
            show_json({"dry_run": True, "estimate_usd": likely, "worst_case_usd": worst}) if self.as_json else show(
                estimate
            )
            click.get_current_context().exit()
        if worst > ASK_FIRST_OVER_USD and not self._yes:
            if not sys.stdin.isatty():
                raise InputError(f"{estimate} Nothing was sent: add --yes to go on")
            click.confirm(f"{estimate} {say('notebook.go_on', self.lang)}", abort=True, err=True)
        try:
            yield
        finally:
            if self.writer and self.paid:
                line = say("notebook.cost", self.lang, usd=abs(self.writer.spent_usd))
                with suppress(StoreError):
                    line += " " + budget().headline(self.lang)
                remark(line)
