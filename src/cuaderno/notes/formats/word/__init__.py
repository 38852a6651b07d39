"""A .docx to passages, numbered by paragraph: what Word shows as standing text, with tracked changes accepted."""

import zipfile
import zlib
from xml.etree.ElementTree import ParseError

from cuaderno.errors import InputError
from cuaderno.notes.formats.word.package import open_package
from cuaderno.notes.formats.word.reader import Reader
from cuaderno.notes.passages import Document

# Each layer of a damaged file fails in its own way. An encrypted .docx is no zip file at all.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, ValueError, ParseError)


def read_docx(data: bytes, max_bytes: int) -> Document:
    try:
        package = open_package(data, max_bytes)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError("it is not a readable .docx: it is damaged, or protected by a password") from error
    try:
        return Reader(package).read()
    except RecursionError:
        raise InputError("its tables, boxes or equations are nested too deeply to read") from None
