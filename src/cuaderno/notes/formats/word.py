"""A .docx to passages, numbered by paragraph."""

import io
import re
import unicodedata
import zipfile

import mammoth

from cuaderno.errors import InputError
from cuaderno.notes.formats.html import read_html
from cuaderno.notes.structure import HOLE, Passage

# mammoth drops equations without a trace, which would leave a sentence that only looks whole.
_EQUATION = re.compile(rb"<m:(oMathPara|oMath)[ >].*?(?:</m:\1>|\Z)", re.DOTALL)
_PLACEHOLDER = f"<w:r><w:t>{HOLE}</w:t></w:r>".encode()
_FOOTNOTE_MARK = re.compile(r'<sup><a href="#(?:foot|end)note-\d+"[^>]*>[^<]*</a></sup>| ?<a href="#\w+-ref-\d+">↑</a>')


def read_docx(data: bytes, max_bytes: int) -> list[Passage]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
            if sum(part.file_size for part in archive.infolist()) > max_bytes:
                raise InputError(f"it unpacks to more than the limit of {max_bytes // 10**6} MB")
            with zipfile.ZipFile(text_only := io.BytesIO(), "w") as copy:
                for part in parts:
                    with archive.open(part) as member:  # reading by size holds even if the size is a lie
                        copy.writestr(part.filename, _EQUATION.sub(_PLACEHOLDER, member.read(part.file_size)))
        no_pictures = mammoth.images.img_element(lambda _: {})
        html = mammoth.convert_to_html(text_only, convert_image=no_pictures, style_map="p.Title => h1:fresh").value
    except InputError:
        raise
    except Exception as error:  # each layer of a damaged file fails in its own way
        raise InputError("it is not a readable .docx: it is damaged, or protected by a password") from error
    passages = read_html(unicodedata.normalize("NFC", _FOOTNOTE_MARK.sub("", html)))
    for number, passage in enumerate(passages, start=1):
        passage.lines = [(number, passage.text)]
    return passages
