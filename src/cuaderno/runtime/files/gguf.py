"""A GGUF file's metadata and tensors.

The `gguf` package's reader takes several seconds over a vocabulary, and trusts the counts that a file states. So the
header is read here, and the package lends its tables.
"""

import mmap
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gguf import GGML_QUANT_SIZES, GGUF_DEFAULT_ALIGNMENT, GGMLQuantizationType, GGUFValueType

from cuaderno.errors import InputError
from cuaderno.runtime.files.tensors import StoredTensor, UnsupportedError, damaged

_NUMBERS = dict(
    zip(
        map(
            GGUFValueType.__getitem__, "UINT8 INT8 UINT16 INT16 UINT32 INT32 UINT64 INT64 FLOAT32 FLOAT64 BOOL".split()
        ),
        "BbHhIiQqfd?",
        strict=True,
    )
)
_LENGTH = struct.Struct("<Q")
_MOST_DIMENSIONS = 4


class GgufFile(NamedTuple):
    metadata: dict[str, Any]
    tensors: dict[str, StoredTensor]


def read_gguf(shards: Sequence[Path]) -> GgufFile:
    """The first shard has the metadata."""
    files = [_read_shard(path) for path in shards]
    return GgufFile(files[0].metadata, {name: tensor for file in files for name, tensor in file.tensors.items()})


def _read_shard(path: Path) -> GgufFile:
    if not path.is_file():
        raise InputError(f"{path} is missing; a model that is split needs all its files in one folder")
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path} is not a GGUF file; a model is a hub name, a folder or a .gguf file")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _Reader(path, data).read()


class _Reader:
    def __init__(self, path: Path, data: mmap.mmap) -> None:
        self._path = path
        self._data = data
        self._position = len(b"GGUF")

    def read(self) -> GgufFile:
        version, tensor_count, key_count = self._unpack("IQQ")
        if version not in (2, 3):
            raise UnsupportedError(f"it is in version {version} of GGUF")
        metadata = {self._strings(1)[0]: self._value() for _ in range(self._fitting(key_count))}
        entries = [self._tensor_entry() for _ in range(self._fitting(tensor_count))]

        alignment = metadata.get("general.alignment", GGUF_DEFAULT_ALIGNMENT)
        if not isinstance(alignment, int) or alignment < 1:
            raise damaged(self._path, f"its alignment is {alignment!r:.20}")
        start = self._position + -self._position % alignment
        return GgufFile(metadata, {entry[0]: self._tensor(start, *entry) for entry in entries})

    def _tensor_entry(self) -> tuple[str, tuple[int, ...], int, int]:
        (name,) = self._strings(1)
        (dimensions,) = self._unpack("I")
        if not 1 <= dimensions <= _MOST_DIMENSIONS:
            raise damaged(self._path, f"a tensor has {dimensions} dimensions")
        shape = self._unpack(f"{dimensions}Q")[::-1]  # GGUF lists the fastest dimension first
        kind, offset = self._unpack("IQ")
        return name, shape, kind, offset

    def _tensor(self, start: int, name: str, shape: tuple[int, ...], kind_number: int, offset: int) -> StoredTensor:
        if kind_number not in GGML_QUANT_SIZES:
            raise UnsupportedError(f"its weights are of an unknown type, number {kind_number}")
        kind = GGMLQuantizationType(kind_number)
        block_weights, block_bytes = GGML_QUANT_SIZES[kind]
        if shape[-1] % block_weights:
            raise damaged(self._path, f"the rows of {name} are not whole blocks of {kind.name}")
        tensor = StoredTensor(
            name, self._path, start + offset, kind.name, shape, shape[-1] // block_weights * block_bytes
        )
        tensor.check_inside(len(self._data))
        return tensor

    def _value(self) -> Any:
        (kind,) = self._unpack("I")
        if kind != GGUFValueType.ARRAY:
            return self._values(kind, 1)[0]
        kind, count = self._unpack("IQ")
        return self._values(kind, self._fitting(count))

    def _values(self, kind: Any, count: int) -> list[Any]:
        if kind == GGUFValueType.STRING:
            return self._strings(count)
        if kind not in _NUMBERS:
            raise damaged(self._path, f"a value is of an unknown type, number {kind}")
        return list(self._unpack(f"{count}{_NUMBERS[kind]}"))

    def _strings(self, count: int) -> list[str]:
        """A vocabulary has hundreds of thousands, so this loop is kept bare."""
        data, position, size = self._data, self._position, len(self._data)
        strings = []
        for _ in range(count):
            start = position + _LENGTH.size
            if start > size or (position := start + _LENGTH.unpack_from(data, position)[0]) > size:
                raise self._cut_off()
            strings.append(data[start:position].decode(errors="replace"))
        self._position = position
        return strings

    def _unpack(self, layout: str) -> tuple[Any, ...]:
        start, size = self._position, struct.calcsize(f"<{layout}")
        self._position += self._fitting(size)
        return struct.unpack_from(f"<{layout}", self._data, start)

    def _fitting(self, count: int) -> int:
        """Each thing that is counted takes a byte at least."""
        if count > len(self._data) - self._position:
            raise self._cut_off()
        return count

    def _cut_off(self) -> InputError:
        return damaged(self._path, "it ends before its header does")
