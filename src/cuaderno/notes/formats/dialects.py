"""Markdown beyond CommonMark: Obsidian's links, embeds, callouts and comments, site templates, and formulas."""

import re
from bisect import bisect_right

from cuaderno.notes.structure import HOLE
from cuaderno.text.words import FUNCTION_WORDS

# Formulas wait outside the parser, which would read their underscores, bars and backslashes as markup.
_SHELVED = re.compile("\ue000\\d+\ue001")
_SYNTAX = re.compile(
    r"""(?=[\n`\\$%{!\[=^\#<*])(?:
    # What the parser reads rightly is matched only so that nothing inside it is.
      (?P<code>\n[ \t>]*+(?:[-*+][ ]+|\d+[.)][ ]+)?(?P<fence>`{3,}+|~{3,}+)[^`\n]*+
        (?:\n.*?)??(?:\n[ \t>]*+(?P=fence)|\Z)
        | (?P<ticks>(?<!`)`{1,2}+)(?:[^`\n]|\n(?![ \t>]*\n))++(?P=ticks))
    | (?P<formula>\$\$(?:(?!\n\#+[ ]).){1,5000}?\$\$
        | (?<![A-Z])\$(?![\s$])(?:[^$\n]|\n(?![ \t>]*[\n*-])){1,1000}+(?<!\s)\$(?!\d)
        | \$[ ][^$\n]{0,200}[\\^_=][^$\n]{0,200}\$(?![ ]?\d))
    | \\\((?P<latex>(?:(?!\\[()]).){1,1000}+)\\\)
    | (?<=\s)\\\[(?P<displayed>\s(?:(?!\\[\[\]]).){1,3000}+)\\\]
    | (?P<escape>\\[^\w\s])
    | (?P<hidden>%%.*?%% | <!--(?:(?!<!--).)*?--> | \{%(?:(?!\{%).){0,3000}?%\}
        | (?<=\s)\^[a-z0-9][\w-]{3,}(?=[ \t]*(?:\n|\Z)) | \{[a-z:]{2,20}\}(?=`))
    | (?<!=)==(?P<highlighted>[^\s=](?:(?!==|\n\n).){0,1000}+(?<!\s))==
    | (?P<embed>!\[\[[^\[\]]{1,500}\]\] | \{\{[^{}]{1,300}\}\})
    | \[\[(?P<link>[^\[\]]{1,500})\]\]
    | (?P<callout>\n[ \t]*+>[ \t>]*+)\[![\w-]+\][+-]?
    | (?P<label>\n(?::::+|!!![ ]|\([\w-]+\)=|[ \t]*+\#[^\W\d][\w/-]*+(?:[ \t,]++\#[\w/-]++)*+[ \t]*+(?=\n|\Z)))[^\n]*
    | (?<=\s)\#(?P<tag>[^\W\d][\w/-]*+)(?P<last>(?:[ \t]++\#[\w/-]++){0,20}+(?=[ \t]*(?:\n|\Z)))?
    # What only looks like markup: 2*3*4, a comment that never ends, a year that opens a line.
    | (?P<literal>(?<=[^\W_]|\))\*(?=[^\W_]|\() | <(?=[!?]))
    | (?P<year>\n[ \t>]*+\d{4})\.
    )""",
    re.VERBOSE | re.DOTALL,
)
_LINE_BREAK_ENTITY = re.compile("&(?:#0*10|#[xX]0*[aA]|NewLine);")
_YAML_LINE = r"""(?:[ \t#"'\]}-].*|[^\n:]{1,80}:(?:[ \t].*)?|)\n"""
_FRONT_MATTER = re.compile(
    rf"\A\s*(?:---[ \t]*\n(?:(?!---){_YAML_LINE})*+(?:---|\.\.\.)|\+\+\+[ \t]*\n(?s:.*?)^\+\+\+)[ \t]*$", re.MULTILINE
)


class CommonMark:
    """A note's text with those forms resolved, and the way back to its formulas and its line numbers."""

    def __init__(self, text: str) -> None:
        self._formulas: dict[str, str] = {}
        self._joins: list[int] = []  # one entry, the new line's index, for each line break taken out
        self._line = self._read = 0
        text = _LINE_BREAK_ENTITY.sub(" ", text)  # it would pass for a line of the file
        text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text.replace("\ue000", ""))
        # The extra line in front makes the parser's line indexes count from 1.
        self.text = _SYNTAX.sub(self._replace, "\n" + text)

    def source_line(self, index: int) -> int:
        return index + bisect_right(self._joins, index - 1)

    def restore(self, text: str) -> str:
        return _SHELVED.sub(lambda match: self._formulas.get(match[0], ""), text) if "\ue000" in text else text

    def _replace(self, match: re.Match[str]) -> str:
        replacement = self._resolve(match)
        self._line += match.string.count("\n", self._read, match.start()) + replacement.count("\n")
        self._joins += [self._line] * (match[0].count("\n") - replacement.count("\n"))
        self._read = match.end()
        return replacement

    def _resolve(self, match: re.Match[str]) -> str:
        if match["code"]:
            return match[0] if match["fence"] else match[0].replace("\n", " ")
        if written := match["formula"] or match["latex"] or match["displayed"]:
            formula = " ".join(re.sub(r"\n[ \t>]*", " ", written).split())
            fence = "" if match["formula"] else "$" if match["latex"] else "$$"
            ticket = f"\ue000{len(self._formulas)}\ue001"
            self._formulas[ticket] = fence + formula + fence
            return ticket
        if match["link"]:
            target, _, alias = " ".join(match["link"].split()).replace("\\|", "|").partition("|")
            page, _, section = target.partition("#")
            shown = self._inner(alias or page.rsplit("/", 1)[-1] or section.lstrip("^"))
            return f"[{shown.replace('|', ' ')}](link)"
        if match["highlighted"]:
            return self._inner(match["highlighted"])
        if match["tag"]:  # tags that end a line label it, unless the sentence needs them
            before = match.string[max(0, match.start() - 12) : match.start()].split()
            return match["tag"] if match["last"] is None or "".join(before[-1:]) in FUNCTION_WORDS else ""
        if match["callout"]:
            return match["callout"] + "###### "  # the reader takes a heading inside a quote for its title
        if match["literal"] or match["year"]:
            return f"{match[0][:-1]}&#{ord(match[0][-1])};"
        return match["escape"] or (HOLE if match["embed"] else "\n" if match["label"] else "")

    def _inner(self, text: str) -> str:
        return _SYNTAX.sub(self._resolve, text)
