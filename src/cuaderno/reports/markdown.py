"""An outline as Markdown, in which a note's text stays text and its formulas stay as they were written.

Prose is escaped. A formula cannot be, since a viewer that typesets maths would show the escapes. So it is copied as it
is, unless some viewer could find HTML or a link in it: then it goes in a code span, where nothing is markup.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from markdown_it import MarkdownIt

from cuaderno.language.display import safe
from cuaderno.notes.layout import Block, around_displayed_formulas, fenced, longest_run_of_backticks, margin_of
from cuaderno.notes.report_mark import OUR_CUT_MARK, sealed_report
from cuaderno.reports.lines import Line
from cuaderno.text.formulas import FORMULA

_PREFIXES = {"title": "# ", "topic": "## ", "item": "1. ", "detail": "    - ", "remark": "", "source": "— "}
_LIST_INDENT = " " * 4
_COMMON_LANGUAGES = frozenset("bash c cpp css go haskell html java js json python r rust sh sql ts xml yaml".split())
_PLAIN_WIKILINK = re.compile(r"\[\[(?:(?!%%|\{[{%]|://)[^\[\]<>`|\\\x00-\x1f])+\]\]")
_FORMULAS = re.compile(f"(?:{FORMULA})+")  # those that touch count as one, since two code spans cannot touch

# Not every viewer takes a backslash before these.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_NEEDS_A_BACKSLASH = re.compile(
    r"""[\\`*_\[\]#|~$]                 # markup wherever it stands
      | %(?=%) | =(?==) | \{(?=[{%])    # a comment, a highlight or a template, in Obsidian or a site generator
      | :(?=//) | (?<=www)\. | @        # a bare address, which a viewer would link
    """,
    re.VERBOSE | re.IGNORECASE,
)
_LIST_MARKER = re.compile(r"[-+]|\d+[.)](?= |$)")

_UNSAFE_IN_A_FORMULA = re.compile(
    r"""\]\( | ://                      # a link or an image
      | `                               # a code span, which could hide one of these from the parser below
      | \\(?:href|url|includegraphics|html[A-Z]|class|cssId|style|require)   # the same, in MathJax or KaTeX
    """,
    re.VERBOSE,
)
# Older viewers take anything like this for a tag, whether or not it is well formed.
_TAG_WITH_ATTRIBUTE = re.compile(r"<[a-zA-Z][^<>]*[\s/]\w+\s*=[^<>]*>")


def as_markdown(lines: Sequence[Line]) -> str:
    written = []
    labels = []
    previous_is_in_list = False
    for line in lines:
        is_in_list = line.role in ("item", "detail")
        if not (is_in_list and previous_is_in_list):
            written.append("")
        previous_is_in_list = is_in_list
        if line.role == "excerpt":
            written += _excerpt(line.blocks)
            labels += _lines_of_code(line.blocks)
            continue
        words = inert(line.text)
        if line.link:
            words = f"{_live_link(line.link)} {words}".rstrip()
        written.append(_PREFIXES.get(line.role, "#" * line.level + " ") + words)
        written += [f"{_LIST_INDENT}{inner}".rstrip() for inner in _excerpt(line.blocks)]
        if line.role != "item":
            labels.append(written[-1])
    return sealed_report(written, labels)


def _excerpt(blocks: Sequence[Block]) -> Iterator[str]:
    for position, block in enumerate(blocks):
        continues_a_list = block.marker and blocks[position - 1].depth
        if position and not continues_a_list:
            yield ""
        if block.code_language is None:
            yield from _paragraph(block)
        else:
            yield from _code_block(block.text, block.code_language)


def _paragraph(block: Block) -> Iterator[str]:
    first, *rest = _around_displayed_formulas(inert(block.text) + (OUR_CUT_MARK if block.is_cut else ""))
    yield margin_of(block, step=_LIST_INDENT) + first
    for line in rest:
        yield _LIST_INDENT * block.depth + line


def _around_displayed_formulas(line: str) -> list[str]:
    """Some viewers display a formula only if it has its own line. No other line may start with a sign."""
    first, *rest = [line] if "`" in line else around_displayed_formulas(line)
    lines = [first]
    for part in rest:
        if part.startswith("$$") or (part[0].isalpha() and part[0].islower()):
            lines.append(part)
        else:
            return [line]
    return lines


def _lines_of_code(blocks: Sequence[Block]) -> list[str]:
    """They are no sentences, so a check passes over them as it does over labels, unless somebody changes them."""
    code = [safe(block.text) for block in blocks if block.code_language is not None]
    return [line for text in code for line in text.split("\n") if line.strip()]


def _code_block(code: str, language: str) -> list[str]:
    """An editor may run a block that names one of its plugins, so only a common language is named."""
    name = language.lower() if language.lower() in _COMMON_LANGUAGES else ""
    return fenced(safe(code), name).split("\n")


def _live_link(link: str) -> str:
    """A file's name or a heading is anyone's text, so a link that holds markup is shown and not followed."""
    return safe(link) if _PLAIN_WIKILINK.fullmatch(link) else inert(link)


def inert(text: str) -> str:
    """One line of Markdown that shows `text` and does nothing else."""
    pieces = list(_prose_and_formulas(safe(" ".join(text.split()))))
    line = "".join(_escaped(prose) + formula for prose, formula in pieces)
    formulas = [formula for _, formula in pieces if formula]
    if formulas and (any(map(_UNSAFE_IN_A_FORMULA.search, formulas)) or _has_html_or_link(line)):
        # All of the line's formulas: a viewer could pair a bare "$" with one inside a code span, and so open the span.
        line = "".join(_escaped(prose) + _code_span(formula) for prose, formula in pieces)
    return _without_list_marker(line)


def _prose_and_formulas(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of prose, with the formula that follows it. None follows the last."""
    position = 0
    for formula in _FORMULAS.finditer(text):
        yield text[position : formula.start()], formula[0]
        position = formula.end()
    yield text[position:], ""


def _escaped(prose: str) -> str:
    return _NEEDS_A_BACKSLASH.sub(r"\\\g<0>", prose).translate(_ENTITIES)


def _without_list_marker(line: str) -> str:
    """A line that starts with "-" or "1809." would open a list. A backslash before that sign stops it."""
    marker = _LIST_MARKER.match(line)
    if marker is None:
        return line
    sign = marker.end() - 1
    return line[:sign] + "\\" + line[sign:]


def _code_span(formula: str) -> str:
    if not formula:
        return ""
    fence = "`" * (longest_run_of_backticks(formula) + 1)
    return fence + formula + fence


def _has_html_or_link(line: str) -> bool:
    """In a viewer that knows no maths. A tag can start in one formula and end in another."""
    if "<" not in line or ">" not in line:
        return False
    if _TAG_WITH_ATTRIBUTE.search(line):
        return True
    (parsed,) = _commonmark().parseInline(line)
    return any(token.type in ("html_inline", "link_open") for token in parsed.children or ())


@cache
def _commonmark() -> MarkdownIt:
    return MarkdownIt("commonmark")
