"""Packed weights on disk: written once for a model's files and a format, and mapped from then on.

The file starts with a line of JSON that names its sources. Where each matrix lies follows from their shapes. It is
only a cache: one that is not as it was written is made again.
"""

import hashlib
import json
import logging
import math
import mmap
import os
import secrets
import shutil
import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cuaderno.errors import CuadernoError, OutOfMemoryError
from cuaderno.language.progress import progress_bar
from cuaderno.machine import usable_cores, usable_memory
from cuaderno.runtime.files.packed_folder import VERSION, Label, packed_folder, remove_stale, stamp_of
from cuaderno.runtime.files.tensors import StoredTensor
from cuaderno.runtime.formats import INT8, PANEL, Bytes, Matrix, WeightFormat, pack
from cuaderno.runtime.weights import Weights

_SYSTEM_PAGE = 4096
_WEIGHTS_AT_ONCE = 2**18  # so that they stay in the processor's cache from one NumPy call to the next
# An even number of seconds, which every file system keeps. A file that was written to since has another time.
_SEAL = 1_600_000_000
_ALWAYS_8_BITS = ("token_embd.weight", "output.weight")  # they lose the most from rounding


class _Part(NamedTuple):
    tensor: StoredTensor
    format: WeightFormat

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.format.packed_shape(*self.tensor.shape)


def load_weights(name: str, tensors: Mapping[str, StoredTensor], asked: WeightFormat = INT8) -> Weights:
    """`asked` is the format for the weights that are stored as floats."""
    parts = {
        key: _Part(tensor, tensor.format_when(INT8 if key in _ALWAYS_8_BITS else asked))
        for key, tensor in sorted(tensors.items(), key=lambda item: _place_in_a_pass(item[0]))
        if len(tensor.shape) == 2
    }
    header = _header(parts, asked)
    size = len(header) + sum(math.prod(part.shape) for part in parts.values())
    if size > usable_memory():
        raise OutOfMemoryError(
            f"{name} needs {size / 1e9:.1f} GB of memory, and this machine has {usable_memory() / 1e9:.1f}; "
            "try a smaller model, or 4-bit weights"
        )
    path = packed_folder() / f"{hashlib.sha256(header).hexdigest()[:24]}.packed"
    if not _is_as_written(path, header, size):
        _write(name, path, header, list(parts.values()), size)

    data, offset = _mapped(path), len(header)
    matrices = {}
    for key, part in parts.items():
        end = offset + math.prod(part.shape)
        matrices[key] = Matrix(part.format, data[offset:end].reshape(part.shape))
        offset = end
    return Weights(matrices, {key: tensor.vector() for key, tensor in tensors.items() if len(tensor.shape) == 1})


def _place_in_a_pass(key: str) -> tuple[int, int, str]:
    """Prefetching runs on past a matrix's end, so the next in the file had better be the next to be read."""
    order = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]
    match key.split("."):
        case ["blk", layer, part, _] if part in order:
            return 0, int(layer) * len(order) + order.index(part), key
    return 1, 0, key


def _header(parts: Mapping[str, _Part], asked: WeightFormat) -> bytes:
    sources = sorted(path.resolve() for path in {part.tensor.path for part in parts.values()})
    layout = hashlib.sha256(repr([(key, part.format, part.shape) for key, part in parts.items()]).encode()).hexdigest()
    label = Label(VERSION, asked.bits, {str(path): stamp_of(path) for path in sources}, layout)
    line = json.dumps(label._asdict()).encode() + b"\n"
    return line + bytes(-len(line) % _SYSTEM_PAGE)


def _is_as_written(path: Path, header: bytes, size: int) -> bool:
    try:
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            return (status.st_size, status.st_mtime) == (size, _SEAL) and file.read(len(header)) == header
    except OSError:
        return False


def _write(name: str, path: Path, header: bytes, parts: list[_Part], size: int) -> None:
    """Whole or not at all: it takes its name only once it is on the disk."""
    temporary = path.with_suffix(f".{secrets.token_hex(4)}.partial")
    mend = "CUADERNO_PACKED can name another folder"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_stale()
        free = shutil.disk_usage(path.parent).free
        if free < size:
            raise CuadernoError(
                f"{name} needs {size / 1e6:,.0f} MB in {path.parent}, which has {free / 1e6:,.0f} MB free; {mend}"
            )
        logging.getLogger("cuaderno").info(f"Packing {name} ({size / 1e6:,.0f} MB). It is kept for next time.")
        with temporary.open("xb") as file, progress_bar() as progress:
            file.write(header)
            for panels in _packed_in_order(parts):
                file.write(panels.data)
                progress("Packing, MB", file.tell() // 10**6, size // 10**6)
            file.flush()
            os.fsync(file.fileno())
        os.utime(temporary, (time.time(), _SEAL))
        temporary.replace(path)
    except OSError as error:
        if not _is_as_written(path, header, size):  # on Windows, another process may have written and mapped it
            raise CuadernoError(f"{name} cannot be packed into {path.parent}: {error.strerror}; {mend}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _packed_in_order(parts: list[_Part]) -> Iterator[Bytes]:
    def packed(part: _Part, rows: slice) -> Bytes:
        return pack(part.tensor.quantized(rows, part.format)).panels

    threads = min(usable_cores(), 8)
    under_way: deque[Future[Bytes]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for part in parts:
            outputs, inputs = part.tensor.shape
            step = max(1, _WEIGHTS_AT_ONCE // (inputs * PANEL)) * PANEL
            for start in range(0, outputs, step):
                under_way.append(pool.submit(packed, part, slice(start, start + step)))
                if len(under_way) > 4 * threads:  # so that a slow disk does not fill the memory
                    yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def _mapped(path: Path) -> Bytes:
    with path.open("rb") as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
