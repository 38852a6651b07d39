"""Timing rivals in turn, so that a change in the machine's pace reaches them all alike."""

import platform
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass
class Contender:
    run: Callable[[Any], Any]
    prepare: Callable[[Any], Any] = lambda item: item  # untimed; its result goes to `run`


def microseconds(contenders: dict[str, Contender], items: Sequence[Any], rounds: int = 5) -> dict[str, float]:
    """Each contender's mean time per item, in its median round. A slow contender sits out later rounds."""
    means: dict[str, list[float]] = {name: [] for name in contenders}
    for contender in contenders.values():
        contender.run(contender.prepare(items[0]))
    for _ in range(rounds):
        for name, contender in contenders.items():
            if sum(means[name]) * len(items) > 400_000:
                continue
            elapsed = 0
            for item in items:
                argument = contender.prepare(item)
                start = time.perf_counter_ns()
                contender.run(argument)
                elapsed += time.perf_counter_ns() - start
            means[name].append(elapsed / len(items) / 1000)
    return {name: statistics.median(values) for name, values in means.items()}


def seconds(work: Callable[[], Any], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def line(*cells: Any) -> None:
    shown = (
        f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else str(cell)
        for cell in cells
    )
    print(f"| {' | '.join(shown)} |", flush=True)


def verdict(value: float, *, least: float | None = None, most: float | None = None) -> str:
    met = (least is None or value >= least) and (most is None or value <= most)
    return f"{'≥' if most is None else '≤'} {least or most:g}: {'met' if met else 'MISSED'}"


def machine() -> str:
    from llvmlite.binding import get_host_cpu_name

    return f"{get_host_cpu_name()}, {platform.system()}, Python {platform.python_version()}"
