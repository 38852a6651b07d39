"""The XML parts of a .docx, with names short enough to read: "p" for Word's <w:p>, and "m_f" for maths' <m:f>."""

import io
import posixpath
import zipfile
from dataclasses import dataclass
from xml.etree.ElementTree import Element, fromstring

from cuaderno.errors import InputError

_MOST_DIGITS = 9


@dataclass(frozen=True)
class Package:
    """A part that the file lacks is an empty element."""

    body: Element
    styles: Element
    numbering: Element
    footnotes: Element
    endnotes: Element


def open_package(data: bytes, max_bytes: int) -> Package:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > max_bytes:
            raise InputError(f"it unpacks to more than the limit of {max_bytes // 10**6} MB")
        main = _main_part(archive)
        body = _part(archive, main).find("body")
        if body is None:
            raise zipfile.BadZipFile("there is no document in it")
        folder = posixpath.dirname(main)
        return Package(
            body,
            styles=_part(archive, f"{folder}/styles.xml"),
            numbering=_part(archive, f"{folder}/numbering.xml"),
            footnotes=_part(archive, f"{folder}/footnotes.xml"),
            endnotes=_part(archive, f"{folder}/endnotes.xml"),
        )


def value(parent: Element, path: str, default: str = "") -> str:
    """Most of Word's properties are an element with one attribute, `val`."""
    element = parent.find(path)
    return default if element is None else element.get("val", default)


def number(parent: Element, path: str) -> int | None:
    text = value(parent, path)
    return int(text) if text.isdecimal() and len(text) <= _MOST_DIGITS else None


def switch(parent: Element, path: str) -> bool | None:
    """An element that turns something on, unless its value says off. None if it is not there."""
    element = parent.find(path)
    return None if element is None else element.get("val") not in ("0", "false", "off")


def _main_part(archive: zipfile.ZipFile) -> str:
    """Word on the web calls it document2.xml."""
    for relationship in _part(archive, "_rels/.rels"):
        if relationship.get("Type", "").endswith("/officeDocument"):
            return relationship.get("Target", "").lstrip("/")
    return "word/document.xml"


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    if name not in archive.namelist():
        return Element("missing")
    with archive.open(name) as member:
        root = fromstring(member.read(archive.getinfo(name).file_size))  # by size, which holds even if it is a lie
    for element in root.iter():
        namespace, _, tag = element.tag.rpartition("}")
        element.tag = f"m_{tag}" if namespace.endswith("/math") else tag
        element.attrib = {key.rpartition("}")[2]: text for key, text in element.attrib.items()}
    return root
