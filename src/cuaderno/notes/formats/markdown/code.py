"""Fenced code that a person wrote to be read, as against the queries and drawings that an editor runs."""

import textwrap
from collections.abc import Iterable, Iterator

from cuaderno.notes.structure import Code

_RUN_BY_THE_EDITOR = frozenset(
    """
    base button chart compressed-json dataview dataviewjs desmos-graph dot excalidraw functionplot graphviz
    handwritten-ink leaflet mermaid meta-bind plantuml query smiles tasks tikz toc
    """.split()
)


def code_blocks(fenced: Iterable[tuple[int, str]]) -> Iterator[Code]:
    """From each block's first line number and its source, fences included."""
    for line, source in fenced:
        opening, *body = source.split("\n")
        language = next(iter(opening.lstrip("`~").split()), "")
        end_line = line + len(body)
        if body and body[-1].lstrip().startswith(opening[:3]):  # a block can also end with its quote or its note
            body.pop()
        text = textwrap.dedent("\n".join(body)).strip("\n").rstrip()
        is_directive = language.startswith(("{", "ad-"))  # MyST's or Obsidian's, such as a figure or a callout
        if text and not is_directive and language.lower() not in _RUN_BY_THE_EDITOR:
            yield Code(text, language, line, end_line)
