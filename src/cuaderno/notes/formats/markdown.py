"""Markdown to passages."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.deflist import deflist_plugin

from cuaderno.notes.formats.dialects import CommonMark
from cuaderno.notes.formats.html import read_html
from cuaderno.notes.formats.plain import read_plain, unwrap
from cuaderno.notes.structure import HOLE, Passage, table_row
from cuaderno.text.words import FUNCTION_WORDS

_HAS_MARKUP = re.compile(r"[*_`\[<&\\~]")
_MARKS = re.compile(r"\A\[[ xX]\]\s+|\[\^[^\]\s]{1,50}\]:?")  # a task's box, a footnote's label
_ADDRESS = re.compile(r"https?://\S+")
_KNOWN_TAG = re.compile(
    r"(</?(?:[abipsuq]|br|em|strong|span|su[bp]|img|code|kbd|mark|small|big|font|del|ins|div|center|abbr|cite|"
    r"details|summary|li|ul|ol))(?:\s*/?>|\s[^>]*=)",
    re.IGNORECASE,
)
_CODE = re.compile(r"[{};=]|\w\(|^[ \t]*(?:\$|//|>>>|import |from \w+ import|SELECT )", re.MULTILINE)
_INTRODUCED = {"fence", "code_block", "table_open", "bullet_list_open", "ordered_list_open", "blockquote_open"}


@cache
def _parser() -> MarkdownIt:
    # Inline markup is parsed later, and only in the paragraphs that have any.
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(deflist_plugin).disable("inline")


def read_markdown(text: str) -> list[Passage]:
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        self._source = CommonMark(text)
        self._references: dict[str, object] = {}
        self._passages: list[Passage] = []

    def read(self) -> list[Passage]:
        passages, open_items, term = self._passages, 0, ""
        headings: list[str] = []
        cells: list[str] = []
        tokens = _parser().parse(self._source.text, self._references)
        for opener, token in zip([*tokens[:1], *tokens], tokens, strict=False):
            line = token.map[0] if token.map else 0
            if token.type == "code_block" and _reads_as_prose(token.content):
                lines = enumerate(token.content.split("\n"), start=line)
                passages += read_plain(self._passage(text, number).lines[0] for number, text in lines)
            elif token.type in _INTRODUCED and passages:
                passages[-1].leads_in |= not (open_items and token.type.endswith("list_open"))
            if token.type.startswith("list_item"):
                open_items += token.nesting
            elif token.type == "tr_open":
                cells, row_line = [], self._source.source_line(line)
            elif token.type == "tr_close" and opener.type == "th_close":
                headings = cells
            elif token.type == "tr_close":
                passages.append(table_row(headings, cells, row_line))
            elif token.type == "html_block":
                passages += self._html(token.content, line)
            elif token.type == "inline" and opener.type in ("th_open", "td_open"):
                cells.append(self._passage(token.content, line).text)
            elif token.type == "inline" and opener.type == "dt_open":
                term = self._passage(token.content, line).text + ": "
            elif token.type == "inline" and opener.tag == "h6" and opener.level:  # a callout's title
                passages.append(title := self._passage(token.content, line))
                title.leads_in = True
            elif token.type == "inline" and opener.type == "heading_open":
                passages.append(Passage(self._passage(token.content, line).lines, heading_level=int(opener.tag[1])))
            elif token.type == "inline":
                self._add_paragraph(token.content, line, term, open_items > 0)
                term = ""
        return passages

    def _add_paragraph(self, content: str, line: int, term: str, in_list: bool) -> None:
        passage = self._passage(content, line)
        if not passage.text.strip(HOLE + " "):
            if self._passages:
                self._passages[-1].leads_in = True
            return
        passage.lines[0] = (passage.lines[0][0], term + passage.lines[0][1])
        if in_list and passage.kind == "prose":
            passage.kind = "item"
        widths = [len(self._source.restore(raw)) for raw in content.split("\n")]
        # Where markup is much of a line, its width says nothing about why it ends there.
        plain = len(widths) == len(passage.lines) and "](" not in content
        self._passages += unwrap(passage, widths if plain else [1] * len(passage.lines))

    def _passage(self, content: str, line: int) -> Passage:
        linked = 0
        if _HAS_MARKUP.search(content):
            tokens: list[Token] = []
            _parser().inline.parse(_MARKS.sub("", content), _parser(), self._references, tokens)
            pieces = list(_text_pieces(tokens))
            content = "".join(text for text, _ in pieces)
            linked = sum(len(text) for text, in_link in pieces if in_link)
        linked += sum(map(len, _ADDRESS.findall(content)))
        lines = enumerate(self._source.restore(content).split("\n"), start=line)
        passage = Passage([(self._source.source_line(index), text) for index, text in lines])
        if linked and len(content) - linked < min(20, linked / 2):
            passage.kind = "fragment"
        return passage

    def _html(self, content: str, line: int) -> Iterator[Passage]:
        for passage in read_html(content):
            passage.lines = [
                (self._source.source_line(line + number - 1), self._passage(text, 0).text)
                for number, text in passage.lines
            ]
            yield passage


def _text_pieces(tokens: list[Token]) -> Iterator[tuple[str, bool]]:
    """Each piece of visible text, and whether it is a link's."""
    in_link = struck = False
    for token in tokens:
        if token.type in ("link_open", "link_close"):
            in_link = token.nesting > 0
        elif token.type in ("s_open", "s_close"):
            struck = token.nesting > 0  # the writer took it back
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n", False
        elif token.type == "image":
            yield HOLE, False
        elif token.type == "html_inline":
            yield _html_tag(token.content), False
        elif token.content and not struck:
            yield token.content, in_link


def _html_tag(tag: str) -> str:
    """What only looks like a tag, as in "a<b y c>d" or "List<String>", is text."""
    if not (known := _KNOWN_TAG.match(tag)):
        return tag
    return {"<br": " ", "<img": HOLE, "<sup": "^"}.get(known[1].lower(), "") + "\n" * tag.count("\n")


def _reads_as_prose(indented: str) -> bool:
    """People indent paragraphs and lists too, which Markdown takes for code."""
    words = indented.split()
    return not _CODE.search(indented) and sum(word in FUNCTION_WORDS or word == "-" for word in words) > len(words) / 6
