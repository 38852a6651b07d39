"""How fast notes are read, and whether time and memory stay linear. Takes files and folders, if given.

Times are one core's CPU time, the best of a few rounds, through `read_note`: opening, decoding and splitting included.
"""

import random
import sys
import tempfile
import textwrap
import time
import tracemalloc
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmarks.timing import heading, line
from cuaderno import InputError, Notice, read_note
from cuaderno.notes import find_notes

MEGABYTE = 10**6
SIZES = (1, 10)  # megabytes
VAULT_NOTES = 1000
NOTE_BYTES = 8000
WORDS = (
    "la el de que en una los se por con célula energía membrana proceso agua función sistema también reacción".split()
)

# Each is repeated to fill a note, and is meant to make a parser look far ahead, go back, or nest.
AWKWARD = {
    "one paragraph": "La célula respira y crece. ",
    "one word": "a",
    "dollar signs": "$a $ b",
    "backticks": "` a ``b ",
    "open brackets": "[[a [b ^[c ![",
    "open comments and templates": "a <!-- <% {% {{ \\( ",
    "emphasis": "*a _b **c ==d ",
    "quotation marks": '"a. (B «c. ',
    "short items": "- a\n",
    "lists 90 deep": "".join("  " * depth + "- Un nivel más.\n" for depth in range(90)),
    "one table": "| a | b |\n|---|---|\n",
    "formulas": "$$a$$\n\n",
    "HTML": "<div><sup><table><tr><td>a",
}


def sentence(rng: random.Random) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randrange(8, 30))).capitalize() + "."


def paragraph(rng: random.Random) -> str:
    return " ".join(sentence(rng) for _ in range(rng.randrange(1, 6)))


def wrapped_paragraph(rng: random.Random) -> str:
    return textwrap.fill(paragraph(rng), 75) + "\n\n"


def section(rng: random.Random) -> str:
    marked = paragraph(rng).replace("célula", "[[Célula|célula]]").replace("agua", "**agua**")
    items = "".join(f"- {sentence(rng)}\n" for _ in range(3))
    return f"## {rng.choice(WORDS)}\n\n{marked}\n\nSe cumple $$E = mc^2$$ donde $m$ es la masa:\n\n{items}\n"


def filled(size: int, piece: Callable[[random.Random], str], seed: int = 0) -> str:
    rng = random.Random(seed)
    pieces = []
    while size > 0:
        pieces.append(piece(rng))
        size -= len(pieces[-1].encode())
    return "".join(pieces)


def written(path: Path, text: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def read(path: Path) -> None:
    with suppress(InputError):  # some awkward notes have no prose
        read_note(path)


def cpu_seconds(path: Path, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.process_time()
        read(path)
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(path: Path) -> float:
    """Of Python's own memory."""
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / MEGABYTE


def speed(name: str, path: Path) -> None:
    files = find_notes(path) if path.is_dir() else [path]
    megabytes = sum(file.stat().st_size for file in files) / MEGABYTE
    line(name, len(files), megabytes, megabytes / cpu_seconds(path, rounds=5))


def own_samples(folder: Path) -> dict[str, Path]:
    for number in range(VAULT_NOTES):
        front_matter = f"---\naliases: [N{number}]\ntags: [apuntes]\n---\n"
        written(folder / "vault" / f"{number}.md", front_matter + filled(NOTE_BYTES, section, number))
    prose = filled(2 * MEGABYTE, wrapped_paragraph)
    return {"a generated vault": folder / "vault", "generated prose": written(folder / "prose.md", prose)}


def growth(folder: Path) -> None:
    heading("Seconds as a note grows", "Note", *(f"{size} MB" for size in SIZES))
    for name, piece in {"sections": section(random.Random(0)), **AWKWARD}.items():
        paths = [written(folder / f"{size}.md", piece * (size * MEGABYTE // len(piece.encode()))) for size in SIZES]
        line(name, *(cpu_seconds(path, rounds=1) for path in paths))
    heading("Peak memory in MB", "Note", *(f"{size} MB" for size in SIZES))
    paths = [written(folder / f"{size}.md", filled(size * MEGABYTE, section)) for size in SIZES]
    line("sections", *map(peak_megabytes, paths))


def main() -> None:
    warnings.simplefilter("ignore", Notice)
    with tempfile.TemporaryDirectory() as scratch:
        given = {Path(argument).name: Path(argument) for argument in sys.argv[1:]}
        heading("Reading notes", "Notes", "Files", "MB", "MB/s")
        for name, path in (given or own_samples(Path(scratch))).items():
            speed(name, path)
        if not given:
            growth(Path(scratch))


if __name__ == "__main__":
    main()
