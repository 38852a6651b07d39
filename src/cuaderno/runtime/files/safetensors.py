"""The tensors of a folder's safetensors files.

A file is the length of a JSON header, the header, and the tensors' bytes. The `safetensors` package cannot give
bfloat16 to NumPy, so the header is read here.
"""

import math
from pathlib import Path
from typing import Annotated

import msgspec

from cuaderno.errors import InputError
from cuaderno.runtime.files.tensors import FLOAT_SIZES, StoredTensor, UnsupportedError, damaged

_Count = Annotated[int, msgspec.Meta(ge=0)]
_LONGEST_HEADER = 100_000_000  # bytes, by the format's own rule


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[_Count, ...]
    data_offsets: tuple[_Count, _Count]


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


def weight_files(folder: Path) -> list[Path]:
    """They may not all be there."""
    whole, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if whole.is_file():
        return [whole]
    if not index.is_file():
        raise UnsupportedError("its weights are not in safetensors")
    try:
        names = msgspec.json.decode(index.read_bytes(), type=_Index).weight_map.values()
    except (msgspec.DecodeError, UnicodeError) as error:
        raise damaged(index, str(error)) from error
    return [folder / name for name in sorted(set(names))]


def read_safetensors(folder: Path) -> dict[str, StoredTensor]:
    """Those of floats. Others are such things as a list of positions, or else show later as missing weights."""
    tensors = {}
    for path in weight_files(folder):
        if not path.is_file():
            raise InputError(f"{folder} cannot be loaded: it lacks {path.name}")
        size = path.stat().st_size
        start, entries = _header(path, size)
        for name, entry in entries.items():
            if entry.dtype not in FLOAT_SIZES or not entry.shape:
                continue
            first, end = entry.data_offsets
            if end - first != math.prod(entry.shape) * FLOAT_SIZES[entry.dtype]:
                raise damaged(path, f"the size of {name} does not fit its shape")
            row_bytes = entry.shape[-1] * FLOAT_SIZES[entry.dtype]
            tensors[name] = StoredTensor(name, path, start + first, entry.dtype, entry.shape, row_bytes)
            tensors[name].check_inside(size)
    return tensors


def _header(path: Path, size: int) -> tuple[int, dict[str, _Entry]]:
    """Where the tensors' bytes start, and their entries."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if length > min(size - 8, _LONGEST_HEADER):
            raise damaged(path, "it ends before its header does")
        try:
            header = msgspec.json.decode(file.read(length), type=dict)
            header.pop("__metadata__", None)
            return 8 + length, msgspec.convert(header, dict[str, _Entry])
        except (msgspec.DecodeError, UnicodeError) as error:
            raise damaged(path, "its header cannot be read") from error
