"""`generate --prompts FILE --server URL`: a line of JSON for each text, in order, from where the last run stopped."""

import time
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cuaderno.cli.interrupts import interrupt_deferred, termination_as_interrupt
from cuaderno.cli.json_stream import write_line
from cuaderno.cli.json_texts import line_of
from cuaderno.cli.lines_file import Line, LinesFile
from cuaderno.cli.output import announce_run, remark
from cuaderno.cli.prompts_file import PromptsFile
from cuaderno.errors import CuadernoError
from cuaderno.language import say
from cuaderno.language.progress import progress_bar

if TYPE_CHECKING:
    from cuaderno.notebook.writers.server.texts import ServerTexts

_ROUNDS_AHEAD = 8  # a long text holds back the lines after it, but not the requests, until this many rounds of them
_RUN_ID_LENGTH = 12


class ServerBatch:
    def __init__(
        self, texts: "ServerTexts", file: PromptsFile, n: int, seed: int | None, output: Path | None, lang: str | None
    ) -> None:
        from cuaderno.sampling.rng import chosen_seed
        from cuaderno.store.results import key_of

        file.check_each(texts.check_prompt)
        self._texts = texts
        self._records = file.records
        self._n = n
        self._total = len(file.records) * n
        self._lang = lang
        self._output = LinesFile(output) if output else None
        self.seed = chosen_seed(self._earlier_seed() if seed is None else seed)
        self._run = key_of(texts.described(), n, self.seed)[:_RUN_ID_LENGTH]
        self._written = self._cut_off = self._refused = self._tokens = 0

    def write_all(self, concurrency: int | None, quiet: bool) -> None:
        self._count_earlier_lines()
        announce_run(self._texts.model, self._texts.chat, self.seed, self._lang)
        remark(say("run.our_sampler" if self._texts.has_our_sampler else "run.own_sampler", self._lang))
        if self._written:
            remark(say("run.resumed", self._lang, done=self._written, total=self._total))
        started = time.perf_counter()
        try:
            with termination_as_interrupt():
                self._write_the_rest(concurrency or self._texts.usual_concurrency, quiet)
        finally:
            self._summarise(time.perf_counter() - started)
        if self._refused:
            raise CuadernoError(f'the server refused {self._refused} of the texts; their lines have an "error"')

    def _write_the_rest(self, in_flight: int, quiet: bool) -> None:
        from cuaderno.notebook.writers.concurrency import in_order

        label = say("run.texts", self._lang)
        lines = in_order(self._line, range(self._written, self._total), in_flight, _ROUNDS_AHEAD * in_flight)
        destination = self._output.appending() if self._output else nullcontext(write_line)
        with destination as write, closing(lines), progress_bar(not quiet) as report:
            report(label, self._written, self._total)
            for line in lines:
                if isinstance(line, Exception):
                    raise line
                with interrupt_deferred():
                    write(line)
                    self._count(line)
                self._tokens += line["tokens"] or 0
                report(label, self._written, self._total)

    def _line(self, index: int) -> Line:
        from cuaderno.notebook.writers.server.texts import PromptRefusedError
        from cuaderno.sampling.rng import descendant_seed, seed_of_sample

        prompt_index, sample = divmod(index, self._n)
        record = self._records[prompt_index]
        seed = seed_of_sample(descendant_seed(self.seed, prompt_index), sample)  # as `generate_many` has it
        fields: dict[str, Any]
        try:
            fields = self._texts.write(record.prompt, seed)
        except PromptRefusedError as error:  # it would be refused again, so it must not stop the run
            fields = {"text": None, "finish_reason": "error", "tokens": 0, "error": str(error)}
        return line_of(record, prompt_index, sample, fields | {"seed": self.seed, "run": self._run})

    def _earlier_seed(self) -> int | None:
        first = next(self._output.lines(), {}) if self._output else {}
        return first["seed"] if isinstance(first.get("seed"), int) and first["seed"] >= 0 else None

    def _count_earlier_lines(self) -> None:
        if self._output is None:
            return
        for index, line in enumerate(self._output.lines()):
            if line["run"] != self._run:
                raise self._output.refusal("it was written with another model, seed or settings")
            prompt_index, sample = divmod(index, self._n)
            is_in_place = index < self._total and (line.get("prompt_index"), line.get("sample")) == (
                prompt_index,
                sample,
            )
            if not is_in_place or line.get("prompt") != self._records[prompt_index].prompt:
                raise self._output.refusal(f"its line {index + 1} is for another prompt")
            self._count(line)

    def _count(self, line: Line) -> None:
        self._written += 1
        self._cut_off += line.get("finish_reason") == "length"
        self._refused += line.get("finish_reason") == "error"

    def _summarise(self, seconds: float) -> None:
        done = self._written - self._refused
        figures = {"done": done, "total": self._total, "cut": self._cut_off, "tokens": self._tokens}
        remark(say("run.written", self._lang, seconds=seconds, **figures))
        if self._written < self._total:
            remark(say("run.run_again" if self._output else "run.run_again_with_output", self._lang))
