"""Markdown beyond CommonMark: Obsidian's links, embeds, callouts and comments, site templates, and formulas."""

import re
from bisect import bisect_right

from cuaderno.notes.structure import HOLE

# Formulas wait outside the parser, which would read their underscores, bars and backslashes as markup.
_SHELVED = re.compile("\ue000\\d+\ue001")
_SYNTAX = re.compile(
    r"""
    (?=[\n`\\$%{!\[=^\#<])(?:
      (?P<code>\n[ \t>]*+(?:[-*+][ ]+|\d+[.)][ ]+)?(?P<fence>`{3,}+|~{3,}+)[^`\n]*+
        (?:\n.*?)??(?:\n[ \t>]*+(?P=fence)|\Z)
        | (?P<ticks>(?<!`)`{1,2}+)(?:[^`\n]|\n(?![ \t>]*\n))++(?P=ticks) | \\[$%{\[=\#])
    | (?P<formula>\$\$(?:(?!\n\#+[ ]).){1,5000}?\$\$
        | \$(?![\s$])(?:[^$\n]|\n(?![ \t>]*[\n*-])){1,1000}+(?<!\s)\$(?!\d)
        | \$[ ][^$\n]{0,200}[\\^_=][^$\n]{0,200}\$(?![ ]?\d))
    | (?P<hidden>%%.*?%% | <!--(?:(?!<!--).)*?--> | \{%(?:(?!\{%).){0,3000}?%\} | (?<=\s)\^[\w-]+(?=[ \t]*(?:\n|\Z))
        | (?<![=\w])==(?=[^\s=]) | (?<=[^\s=])==(?![=\w]))
    | (?P<embed>!\[\[[^\[\]]{1,500}\]\] | \{\{[^{}]{1,300}\}\})
    | \[\[(?P<link>[^\[\]]{1,500})\]\]
    | (?P<callout>\n[ \t]*+>[ \t>]*+)\[![\w-]+\][^\n]*
    | (?P<label>\n(?::::+|!!![ ]|\([\w-]+\)=|[ \t]*+\#[^\W\d][\w/-]*+(?:[ \t,]++\#[\w/-]++)*+[ \t]*+(?=\n|\Z)))[^\n]*
    | (?<=\s)(?P<tags>\#[^\W\d][\w/-]*+(?:[ \t]++\#[\w/-]++){0,20}+)(?=[ \t]*(?:\n|\Z))
    | (?<=\s)\#(?P<tag>[^\W\d][\w-]*)
    | (?P<role>\{[a-z:]{2,20}\}(?=`))
    )""",
    re.VERBOSE | re.DOTALL,
)
_FRONT_MATTER = re.compile(
    r"\A\s*(?:---[ \t]*\n(?=[^\n:]{0,80}:|#|---|\s*\n[\w-]+:).*?^(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?^\+\+\+)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)


class CommonMark:
    """A note's text with those forms resolved, and the way back to its formulas and its line numbers."""

    def __init__(self, text: str) -> None:
        self._formulas: dict[str, str] = {}
        self._joins: list[int] = []  # one entry, the new line's index, for each line break taken out
        self._line = self._read = 0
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
        if match["formula"]:
            ticket = f"\ue000{len(self._formulas)}\ue001"
            self._formulas[ticket] = " ".join(re.sub(r"\n[ \t>]*", " ", match[0]).split())
            return ticket
        if match["link"]:
            target, _, alias = " ".join(match["link"].split()).replace("\\|", "|").partition("|")
            page, _, section = target.partition("#")
            shown = self._inner(alias or page.rsplit("/", 1)[-1] or section.lstrip("^"))
            return f"[{shown.replace('|', ' ')}](link)"
        if match["embed"]:
            return HOLE
        return match["callout"] or match["tag"] or ("\n" if match["label"] else "")

    def _inner(self, text: str) -> str:
        return _SYNTAX.sub(self._resolve, text) if "$" in text else text
