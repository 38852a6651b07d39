"""What the notebook asks of a writer, and what it gets back."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from cuaderno.errors import CuadernoError, InputError, notify
from cuaderno.language import say
from cuaderno.sampling.sampler import Sampler

Task = Literal["summarize", "titles", "ask"]
Mood = Literal["stable", "creative", "natural"]
LOST = ("timeout", "broken_stream", "server_error", "not_sent")  # asking again may well work
AT_ONCE = 8  # requests in flight to one service


class NoAnswerError(CuadernoError):
    """Every reply was refused, cut off or lost."""


@dataclass(frozen=True)
class Request:
    """One reply to one prompt."""

    task: Task
    prompt: str
    max_tokens: int  # of visible text; a model that thinks is given more
    sampler: Sampler | None = None
    effort: str | None = None
    seed: int = 0
    number: int = 0  # tells the replies to one prompt apart
    one_line: bool = False
    reusable: bool = False  # a stored reply will do
    keep: bool = True  # False: nothing of the request or its reply may be stored


@dataclass
class Reply:
    """`text` is empty unless the reply is `finished`: what was cut off or refused is never passed on."""

    text: str
    stop_reason: str
    finished: bool
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float = 0.0
    effort: str | None = None
    mean_entropy: float | None = None

    def __post_init__(self) -> None:
        self.text = self.text.strip() if self.finished else ""
        if self.finished and not self.text:
            self.finished, self.stop_reason = False, "empty"


class Writer(ABC):
    name: str
    identity: str | None  # tells stored results apart; None if they must not be stored
    paid = False
    spent_usd = 0.0
    part_size = 8000  # characters of a note that go into one prompt

    def controls(self, mood: Mood, sampler: Sampler | None, effort: str | None) -> tuple[Sampler | None, str | None]:
        """The sampler and effort of a request: those given, or the mood's. What it cannot honour is an error."""
        if effort is not None:
            raise InputError(f"effort is Claude's control; {self.name} takes sampling settings such as temperature")
        return sampler or (Sampler() if mood == "natural" else Sampler.preset(mood)), None

    @abstractmethod
    def write(self, requests: Sequence[Request]) -> list[Reply]: ...

    def estimate(self, requests: Sequence[Request]) -> tuple[float, float]:
        """What the requests are likely to cost, and the most that they can, in USD."""
        return 0.0, 0.0


def concurrently(write: Callable[[Request], Reply], requests: Sequence[Request], at_once: int = AT_ONCE) -> list[Reply]:
    """After an error no request starts, and those in flight finish. It is raised only if no answer remains."""
    waiting, replies, errors = iter(enumerate(requests)), dict[int, Reply](), list[BaseException]()
    turn = threading.Lock()

    def work() -> None:
        while not errors:
            with turn:
                index, request = next(waiting, (0, None))
            if request is None:
                return
            try:
                replies[index] = write(request)
            except Exception as error:
                errors.append(error)

    # Daemons, unlike an executor's threads, let Ctrl-C end the program without waiting for the network.
    threads = [threading.Thread(target=work, daemon=True) for _ in requests[:at_once]]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(0.5)  # on Windows, Ctrl-C does not interrupt an endless wait
    except KeyboardInterrupt as interrupt:
        errors.append(interrupt)
        raise
    if errors and not (isinstance(errors[0], CuadernoError) and any(reply.finished for reply in replies.values())):
        raise errors[0]
    if errors:
        notify(str(errors[0]))
    return [replies.get(index) or Reply("", "not_sent", False) for index in range(len(requests))]


def require_answer(writer: Writer, replies: Sequence[Reply]) -> None:
    if not any(reply.finished for reply in replies):
        reasons = "; ".join(dict.fromkeys(explained(reply.stop_reason, "en") for reply in replies))
        raise NoAnswerError(f"{writer.name} gave no finished answer: {reasons}")


def explained(stop_reason: str, lang: str | None) -> str:
    cut_off = stop_reason in ("length", "max_tokens", "model_context_window_exceeded")
    known = stop_reason in ("refusal", "empty", *LOST)
    key = "cut_off" if cut_off else stop_reason if known else "unknown_stop"
    return f"{say(f'writers.{key}', lang)} ({stop_reason})"
