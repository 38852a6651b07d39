"""What `summarize`, `titles` and `ask` share: the options that choose a writer, and asking before spending."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cuaderno.cli import options
from cuaderno.cli.output import remark, show, show_json
from cuaderno.cli.report_output import ReportOutput, report_options
from cuaderno.cli.run_log import log_options
from cuaderno.cli.sampling_flags import sampler_from, sampling_flags
from cuaderno.errors import InputError
from cuaderno.language import say

if TYPE_CHECKING:
    from cuaderno.notebook.jobs import Job

_ONE_DAY = 24 * 60 * 60

writer_options = options.together(
    click.option("--model", metavar="NAME", help="local, a hub name, a folder, a .gguf, claude, or a server's model."),
    click.option("--server", metavar="URL", help="An OpenAI-compatible server, such as http://localhost:11434."),
    click.option("--key-env", metavar="VARIABLE", help="The environment variable that holds that server's key."),
    click.option(
        "--timeout",
        type=click.FloatRange(0.01, _ONE_DAY),
        metavar="SECONDS",
        help="For one whole call to a server or Claude. [default: 300; more at Claude's high efforts]",
    ),
    click.option("--effort", metavar="LEVEL", help="Claude's control: low, medium, high, xhigh or max."),
    click.option("--dry-run", is_flag=True, help="Only estimate the cost."),
    click.option("-y", "--yes", is_flag=True, help="Do not ask before a run that could cost over 0.50 USD."),
    options.seed_option,
    report_options,
    log_options,
    sampling_flags,
)


class WriterSession:
    """Takes the values of `writer_options`."""

    def __init__(
        self,
        model: str | None,
        server: str | None,
        key_env: str | None,
        timeout: float | None,
        effort: str | None,
        dry_run: bool,
        yes: bool,
        seed: int | None,
        output: Path | None,
        as_json: bool,
        lang: str | None,
        settings: dict[str, Any],
    ) -> None:
        from cuaderno.notebook.writers import open_writer

        self.writer = open_writer(model, server, key_env, timeout)
        self.seed = seed
        self.report = ReportOutput(output, as_json, lang)
        self._sampler = sampler_from(settings) if settings else None
        self._effort = effort
        self._dry_run = dry_run
        self._agreed_to_spend = yes

    @property
    def paid(self) -> bool:
        return self.writer is not None and self.writer.paid

    @property
    def job_arguments(self) -> dict[str, Any]:
        """The keywords that every job takes."""
        return {"writer": self.writer, "sampler": self._sampler, "effort": self._effort, "seed": self.seed}

    @property
    def settings(self) -> dict[str, Any]:
        """What the log shows as the run's settings."""
        if self._sampler:
            return self._sampler.described()
        if self._effort:
            return {"effort": self._effort}
        return {}

    @contextmanager
    def spending(self, jobs: Sequence["Job"]) -> Iterator[None]:
        """Asks first if the jobs could cost much, and says what they cost however they end."""
        self._estimate_and_confirm(jobs)
        try:
            yield
        finally:
            self._show_cost()

    def _estimate_and_confirm(self, jobs: Sequence["Job"]) -> None:
        from cuaderno.notebook.writers.claude.budget import ASK_FIRST_OVER_USD

        likely_usd = worst_usd = 0.0
        for job in jobs:
            likely, worst = job.estimate()
            likely_usd += likely
            worst_usd += worst
        estimate = say("notebook.estimate", self.report.lang, likely=likely_usd, worst=worst_usd)

        if self._dry_run:
            if self.report.as_json:
                show_json({"dry_run": True, "estimate_usd": likely_usd, "worst_case_usd": worst_usd})
            else:
                show(estimate)
            click.get_current_context().exit()
        if worst_usd > ASK_FIRST_OVER_USD and not self._agreed_to_spend:
            self._confirm(estimate)

    def _confirm(self, estimate: str) -> None:
        if not sys.stdin.isatty():
            raise InputError(f"{estimate} Nothing was sent: add --yes to go on")
        question = say("notebook.go_on", self.report.lang)
        click.confirm(f"{estimate} {question}", abort=True, err=True)

    def _show_cost(self) -> None:
        from cuaderno.notebook.writers.claude.budget import budget
        from cuaderno.store.database import StoreError

        if self.writer is None or not self.writer.paid:
            return
        spent_usd = abs(self.writer.spent_usd)  # rounding can leave it a hair below zero, shown as "-0.000000"
        line = say("notebook.cost", self.report.lang, usd=spent_usd)
        with suppress(StoreError):
            line += " " + budget().headline(self.report.lang)
        remark(line)
