"""What a paragraph or a run is, from its own properties and the styles that it inherits."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from cuaderno.notes.formats.word.package import Package, number, switch, value
from cuaderno.notes.passages import CHECKBOXES

TITLE_LEVEL = 1  # the document's title is above "Heading 1", which is level 2
_BODY_TEXT = 9  # the outline level of a paragraph that is no heading
_LONGEST_CHAIN = 20  # of styles based on one another; it also ends a loop

# A Spanish Word gives "Título 1" the id "Ttulo1", and other programs keep the Spanish name.
_HEADING_STYLE = re.compile(r"(?:heading|t[íi]?tulo|encabezado) ?(?P<level>[1-9])", re.IGNORECASE)
_TITLE_STYLE = re.compile(r"title|t[íi]?tulo|puesto", re.IGNORECASE)
_CONTENTS_STYLE = re.compile(r"(?:toc|tdc|contents) ?[1-9]", re.IGNORECASE)
_NESTED_LIST_STYLE = re.compile(r"list (?:bullet|number) (?P<depth>[2-9])", re.IGNORECASE)
_LENGTH = re.compile(r"(?P<amount>-?\d{1,5}(?:\.\d+)?)(?P<in_points>pt)?")  # in half points, if it has no unit


@dataclass(frozen=True, slots=True)
class RunFormat:
    is_shown: bool  # neither hidden nor struck out
    is_bold: bool
    position: str  # "baseline", "superscript" or "subscript"
    rise: float  # in points: text can also be moved up or down without being made a script
    font: str


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = {style.get("styleId", ""): style for style in package.styles.findall("style")}

    def chain(self, style_id: str) -> list[Element]:
        """A style and those that it is based on, the nearest first."""
        chain: list[Element] = []
        while style_id in self._styles and len(chain) < _LONGEST_CHAIN:
            chain.append(self._styles[style_id])
            style_id = value(chain[-1], "basedOn")
        return chain

    def names(self, paragraph: Element) -> tuple[str, str]:
        """The id and the name of its style."""
        style_id = value(paragraph, "pPr/pStyle")
        return style_id, value(self._styles[style_id], "name") if style_id in self._styles else ""

    def heading_level(self, paragraph: Element) -> int:
        """0 if it is no heading."""
        names = self.names(paragraph)
        if any(map(_TITLE_STYLE.fullmatch, names)):
            return TITLE_LEVEL
        for name in names:
            if heading := _HEADING_STYLE.fullmatch(name):
                return TITLE_LEVEL + int(heading["level"])
        outline_level = self.inherited_number(paragraph, "pPr/outlineLvl")  # counts from 0
        if outline_level is None or outline_level >= _BODY_TEXT:
            return 0
        return TITLE_LEVEL + 1 + outline_level

    def is_table_of_contents(self, paragraph: Element) -> bool:
        return any(map(_CONTENTS_STYLE.fullmatch, self.names(paragraph)))

    def inherited_number(self, paragraph: Element, path: str) -> int | None:
        for source in (paragraph, *self.chain(value(paragraph, "pPr/pStyle"))):
            if (found := number(source, path)) is not None:
                return found
        return None

    def run_format(self, run: Element, paragraph_styles: list[Element]) -> RunFormat:
        sources = (run, *self.chain(value(run, "rPr/rStyle")), *paragraph_styles)
        properties = [found for source in sources if (found := source.find("rPr")) is not None]
        is_gone = any(_is_on(properties, name) for name in ("vanish", "strike", "dstrike", "del"))
        positions = filter(None, (value(found, "vertAlign") for found in properties))
        position = next(positions, "baseline")
        return RunFormat(not is_gone, _is_on(properties, "b"), position, _rise(properties), _font(properties))


class Lists:
    """Word stores no item's number: it counts them as it goes, and so does this."""

    def __init__(self, package: Package, styles: Styles) -> None:
        self._styles = styles
        definitions = {found.get("abstractNumId"): found for found in package.numbering.findall("abstractNum")}
        self._levels: dict[tuple[str, str], Element] = {}  # by the list's id and the level
        for instance in package.numbering.findall("num"):
            for level in definitions.get(value(instance, "abstractNumId"), instance).findall("lvl"):
                self._levels[instance.get("numId", ""), level.get("ilvl", "")] = level
        self._counts: dict[int, dict[int, int]] = {}  # for each list, its items so far at each level

    def has_checkbox(self, paragraph: Element) -> bool:
        """Whether it is an item whose bullet is a checkbox."""
        list_id = self._styles.inherited_number(paragraph, "pPr/numPr/numId")
        level = self._styles.inherited_number(paragraph, "pPr/numPr/ilvl") or 0
        definition = self._levels.get((str(list_id), str(level)))
        return definition is not None and value(definition, "lvlText") in CHECKBOXES

    def next_item(self, paragraph: Element) -> tuple[int, str]:
        """The paragraph's depth and marker, as in `Sentence`."""
        list_id = self._styles.inherited_number(paragraph, "pPr/numPr/numId")
        if not list_id:
            return 0, ""
        level = self._styles.inherited_number(paragraph, "pPr/numPr/ilvl") or 0
        nested_style = _NESTED_LIST_STYLE.fullmatch(self._styles.names(paragraph)[1])
        depth = int(nested_style["depth"]) if nested_style else level + 1
        counts = {outer: count for outer, count in self._counts.get(list_id, {}).items() if outer <= level}
        counts[level] = counts.get(level, 0) + 1
        self._counts[list_id] = counts
        definition = self._levels.get((str(list_id), str(level)))
        if definition is None or value(definition, "numFmt") == "bullet":
            return depth, "-"
        if not value(definition, "lvlText", "%1").strip():  # a further paragraph of the same item
            return depth, ""
        first = number(definition, "start") or 1
        return depth, f"{first + counts[level] - 1}."


def _rise(properties: list[Element]) -> float:
    for found in properties:
        if length := _LENGTH.fullmatch(value(found, "position")):
            amount = float(length["amount"])
            return amount if length["in_points"] else amount / 2
    return 0


def _font(properties: list[Element]) -> str:
    """That of the Latin letters. A theme's font is never one of symbols, so its name is not looked up."""
    for found in properties:
        fonts = found.find("rFonts")
        if fonts is not None and (font := fonts.get("asciiTheme") or fonts.get("ascii")):
            return font
    return ""


def _is_on(properties: list[Element], name: str) -> bool:
    """The nearest that says on or off decides."""
    for found in properties:
        if (state := switch(found, name)) is not None:
            return state
    return False
