"""The seal that shows a plot to be ours and unedited: a comment in the file, with the SHA-256 of all the rest."""

import hashlib
import zlib
from collections.abc import Callable
from typing import NamedTuple

_KEYWORD = b"Cuaderno Vivo seal"


def _png_comment(digest: bytes) -> bytes:
    """A PNG chunk is its data's length, its type, its data, and a checksum of those last two."""
    data = _KEYWORD + b"\0" + digest
    checksum = zlib.crc32(b"tEXt" + data)
    return len(data).to_bytes(4) + b"tEXt" + data + checksum.to_bytes(4)


def _svg_comment(digest: bytes) -> bytes:
    return b"<!-- " + _KEYWORD + b": " + digest + b" -->\n"


def _pdf_comment(digest: bytes) -> bytes:
    return b"% " + _KEYWORD + b": " + digest + b"\n"


class _Format(NamedTuple):
    comment: Callable[[bytes], bytes]
    ending: bytes  # the comment goes just before the last of these, where it moves nothing that the file points to


_FORMATS = {
    "png": _Format(_png_comment, ending=b"\0\0\0\0IEND"),
    "svg": _Format(_svg_comment, ending=b"</svg>"),
    "pdf": _Format(_pdf_comment, ending=b"startxref"),
}
PLOT_FORMATS = tuple(_FORMATS)


def sealed_plot(image: bytes, image_format: str) -> bytes:
    comment, ending = _FORMATS[image_format]
    body, _, after_ending = image.rpartition(ending)
    return body + comment(_digest(image)) + ending + after_ending


def is_unedited_plot(content: bytes) -> bool:
    """Takes the seal out, seals what is left, and sees whether that gives the same file."""
    if _KEYWORD not in content:
        return False
    for image_format, (comment, ending) in _FORMATS.items():
        body_and_seal, _, after_ending = content.rpartition(ending)
        seal_length = len(comment(_digest(b"")))
        image = body_and_seal[:-seal_length] + ending + after_ending
        if sealed_plot(image, image_format) == content:
            return True
    return False


def _digest(image: bytes) -> bytes:
    return hashlib.sha256(image).hexdigest().encode()
