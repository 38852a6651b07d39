"""Small .docx and PDF files, written from their parts."""

import zipfile
from typing import NamedTuple

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(content, properties=""):
    """`content` is runs, or plain text."""
    return f"<w:p><w:pPr>{properties}</w:pPr>{content if content.startswith('<') else run(content)}</w:p>"


def cell(content, properties=""):
    blocks = content if content.startswith(("<w:p>", "<w:tbl>")) else paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{blocks}</w:tc>"


def row(*cells, properties=""):
    content = "".join(one if one.startswith("<w:tc>") else cell(one) for one in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{content}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(rows)}</w:tbl>"


def write_docx(path, body, padding=0, **parts):
    """`parts` are such as styles="…"."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
        archive.writestr("word/document.xml", document + " " * padding)
        for name, content in parts.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{content}</w:{name}>")
    return path


class Text(NamedTuple):
    """A line in Helvetica on an A4 page, `y` points from its top. `text` may be a list of (text, size, rise)."""

    text: str | list
    y: float
    x: float = 72
    size: float = 11
    bold: bool = False


def lines(*texts, y=100, x=72, leading=14):
    return [Text(text, y + leading * index, x) for index, text in enumerate(texts)]


def symbol(code, y, x):
    """The character with this code in the Symbol font."""
    return f"BT /Symbol 11 Tf 0 Ts {x} {842 - y} Td <{code:02x}> Tj ET"


def rule(left, top, right, bottom):
    return f"0.4 w {left} {842 - top} m {right} {842 - bottom} l S"


FULL_PAGE_PICTURE = "q 595 0 0 800 0 42 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID f0> EI Q"


def _drawn(item):
    if isinstance(item, str):  # the page's own operators
        return item
    pieces = [(item.text, item.size, 0)] if isinstance(item.text, str) else item.text
    font = "/Bold" if item.bold else "/Plain"
    shown = (f"{font} {size} Tf {rise} Ts <{text.encode('cp1252').hex()}> Tj" for text, size, rise in pieces)
    return f"BT {item.x} {842 - item.y} Td {' '.join(shown)} ET"


def write_pdf(path, *pages):
    """Each page is a list of `Text`, in the order that they are drawn."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    symbol = "<< /Type /Font /Subtype /Type1 /BaseFont /Symbol >>"
    fonts = f"/Plain {font.format('Helvetica')} /Bold {font.format('Helvetica-Bold')} /Symbol {symbol}"
    resources = f"<< /Font << {fonts} >> >>"
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>"]
    for page in pages:
        content = "\n".join(map(_drawn, page))
        attributes = f"/MediaBox [0 0 595 842] /Resources {resources} /Contents {len(objects) + 2} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R {attributes} >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    source = "%PDF-1.4\n"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, start=1):
        index += f"{len(source):010} 00000 n \n"
        source += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(source)}\n%%EOF\n"
    path.write_bytes((source + index + trailer).encode("ascii"))
    return path
