"""Signs that are drawn in pieces: an accent and its letter, a slash through "=", a bar or a root over a number.

Each is written into the text of the glyphs that it belongs to. Tolerances are shares of the font's size.
"""

import re
import unicodedata
from bisect import bisect_left

from cuaderno.notes.formats.pdf.drawings import Rule
from cuaderno.notes.formats.pdf.glyphs import LOOSE_ACCENTS, Glyph, Style, accented
from cuaderno.notes.passages import MISSING_WORDS

_FARTHEST_MARK = 150  # glyphs from its letter or sign
_NEGATION = "\u0338"
_SLASHES = (_NEGATION, "/", "6")  # the last is the code of TeX's, in a file that does not give its Unicode
_OVERLINE = "\u0305"
_ROOT = "√"
# TeX's font of large signs keeps its taller roots at these letters. Each hangs this far below its bar.
_TALL_ROOTS = {"p": 1.2, "q": 1.8, "r": 2.4, "s": 3.0}
_FONT_OF_LARGE_SIGNS = re.compile(rb"cmex|mathextension", re.IGNORECASE)
_ALIGNED = 0.2
_NARROWEST_SPACE = 0.15
_SCRIPT_SHIFT = 0.1
_BAR_HEIGHTS = (0.45, 1.25)  # above the baseline: a lower rule strikes the text out
_HIGHEST_OVERLINE = 1.0  # a table's rule is higher
_UNDERLINE_DEPTH = 0.36
_REACH = 40  # points from a bar, within which glyphs are looked at
_LONGEST_OVERLINE = 12  # glyphs
_NUMBER_OR_LETTER = re.compile(r"\d+(?:[.,]\d+)?|\w")


def join_marks(glyphs: list[Glyph], level_rules: list[Rule]) -> None:
    _put_accents_on_their_letters(glyphs)
    _put_slashes_through_their_signs(glyphs)
    downwards = sorted(glyphs, key=lambda glyph: glyph.style.baseline) if level_rules else []
    baselines = [glyph.style.baseline for glyph in downwards]
    for bar in level_rules:
        start, stop = bisect_left(baselines, bar.position - _REACH), bisect_left(baselines, bar.position + _REACH)
        _read_bar(bar, downwards[start:stop])


def _put_accents_on_their_letters(glyphs: list[Glyph]) -> None:
    """LaTeX draws an accent as a glyph of its own: before its letter, or, for a capital, after the whole line."""
    for index, accent in enumerate(glyphs):
        if accent.text not in LOOSE_ACCENTS:
            continue
        for letter in _possible_bases(glyphs, index):
            if _share_a_line(letter, accent) and letter.left < accent.centre < letter.right and letter.text.isalpha():
                letter.text = accented(letter.text, accent.text)
                if letter.index > accent.index:
                    letter.space_before = accent.space_before
                accent.text = ""
                break


def _put_slashes_through_their_signs(glyphs: list[Glyph]) -> None:
    """LaTeX draws "≠" and "∉" as a slash, and then the sign in the same place."""
    for index, slash in enumerate(glyphs):
        if slash.text not in _SLASHES:
            continue
        for sign in _possible_bases(glyphs, index):
            is_over_it = sign.left - _ALIGNED * sign.style.size < slash.left < sign.centre
            if is_over_it and _share_a_line(sign, slash) and _is_a_maths_sign(sign.text):
                sign.text += _NEGATION
                if sign.index > slash.index:
                    sign.space_before = slash.space_before
                slash.text = ""
                break


def _possible_bases(glyphs: list[Glyph], index: int) -> list[Glyph]:
    """For the mark at this index: the glyph after it, and those before it."""
    return glyphs[index + 1 : index + 2] + glyphs[max(0, index - _FARTHEST_MARK) : index]


def _is_a_maths_sign(text: str) -> bool:
    return len(text) == 1 and unicodedata.category(text) == "Sm"


def _share_a_line(glyph: Glyph, mark: Glyph) -> bool:
    return abs(glyph.style.baseline - mark.style.baseline) < glyph.style.size / 2


def _read_bar(bar: Rule, nearby: list[Glyph]) -> None:
    """It may be a root's or an overline. A fraction's, an underline and a table's rule change nothing."""
    along = sorted((glyph for glyph in nearby if bar.start < glyph.centre < bar.end), key=lambda glyph: glyph.left)
    root = next((glyph for glyph in nearby if _is_the_root_of(bar, glyph)), None)
    if root and _FONT_OF_LARGE_SIGNS.search(root.style.font):
        _write_tall_root(bar, root, along, nearby)
    elif covered := _covered(bar, along):
        if root:
            _write_root(root, covered, nearby)
        elif _is_an_overline(bar, covered, along):
            _write_overline(covered)


def _covered(bar: Rule, along: list[Glyph]) -> list[Glyph]:
    """The glyphs just under it, with their scripts."""
    lowest, highest = _BAR_HEIGHTS
    below = [glyph for glyph in along if glyph.text and _height(bar, glyph) > lowest]
    size = max((glyph.style.size for glyph in below if _height(bar, glyph) < highest), default=0)
    return [glyph for glyph in below if glyph.style.baseline - bar.position < highest * size]


def _height(bar: Rule, glyph: Glyph) -> float:
    """Of the bar above the glyph's baseline."""
    return (glyph.style.baseline - bar.position) / glyph.style.size


def _is_the_root_of(bar: Rule, glyph: Glyph) -> bool:
    """TeX's root sign hangs from its baseline, which is at the bar. Other fonts' stand on theirs."""
    is_a_root = glyph.text == _ROOT or (glyph.text in _TALL_ROOTS and _FONT_OF_LARGE_SIGNS.search(glyph.style.font))
    if not is_a_root or abs(glyph.right - bar.start) > _ALIGNED * glyph.style.size:
        return False
    return -_ALIGNED < _height(bar, glyph) < _BAR_HEIGHTS[1]


def _write_root(root: Glyph, covered: list[Glyph], nearby: list[Glyph]) -> None:
    """As "√2" or "√(x + 1)", on the baseline of what it covers."""
    main = max(covered, key=lambda glyph: glyph.style.size)
    degree = [glyph for glyph in nearby if _is_the_degree_of(root, glyph, main)]
    _move_to_line(root, main.style, nearby)
    if degree or _has_scripts(covered):  # "2³√8" could be read in two ways, and scripts may be a fraction
        _make_a_hole(root, degree + covered)
        return
    covered[0].space_before = ""
    is_simple = _NUMBER_OR_LETTER.fullmatch("".join(glyph.space_before + glyph.text for glyph in covered))
    has_a_factor = any(glyph.text.isalnum() and _touch(covered[-1], glyph) for glyph in nearby)
    if has_a_factor or not is_simple:
        root.text += "("
        covered[-1].text += ")"


def _write_tall_root(bar: Rule, root: Glyph, along: list[Glyph], nearby: list[Glyph]) -> None:
    """It covers fractions or scripts, so it is a hole, in the line of the nearest text at its side."""
    bottom = bar.position + _TALL_ROOTS.get(root.text, _TALL_ROOTS["q"]) * root.style.size
    level_with_it = [glyph for glyph in nearby if bar.position < glyph.style.baseline < bottom and glyph is not root]
    covered = [glyph for glyph in level_with_it if glyph in along]
    beside = [glyph for glyph in level_with_it if glyph not in along and glyph.style.size >= root.style.size]
    nearest = min(beside or covered, key=lambda glyph: abs(glyph.centre - root.centre), default=root)
    _move_to_line(root, nearest.style, nearby)
    _make_a_hole(root, covered)


def _write_overline(covered: list[Glyph]) -> None:
    """A bar on each character would turn the complement of "A ∪ B" into the union of two complements."""
    if _has_scripts(covered) or not all(glyph.text.isalnum() for glyph in covered):
        _make_a_hole(covered[0], covered[1:])
        return
    for glyph in covered:
        glyph.text += _OVERLINE


def _move_to_line(glyph: Glyph, style: Style, nearby: list[Glyph]) -> None:
    glyph.style = style
    glyph.space_before = "" if any(_touch(other, glyph) for other in nearby) else " "


def _make_a_hole(glyph: Glyph, others: list[Glyph]) -> None:
    glyph.text = MISSING_WORDS
    for other in others:
        other.text = ""
        glyph.right = max(glyph.right, other.right)


def _touch(glyph: Glyph, following: Glyph) -> bool:
    gap = (following.left - glyph.right) / glyph.style.size
    return following.centre > glyph.right and gap < _NARROWEST_SPACE and _share_a_line(glyph, following)


def _has_scripts(glyphs: list[Glyph]) -> bool:
    baselines = [glyph.style.baseline for glyph in glyphs]
    return max(baselines) - min(baselines) > _SCRIPT_SHIFT * glyphs[0].style.size


def _is_the_degree_of(root: Glyph, glyph: Glyph, main: Glyph) -> bool:
    """Such as the 3 of a cube root."""
    is_raised = 0 < main.style.baseline - glyph.style.baseline < main.style.size
    return is_raised and glyph.style.size < main.style.size and root.left < glyph.right < root.right


def _is_an_overline(bar: Rule, covered: list[Glyph], along: list[Glyph]) -> bool:
    if len(covered) > _LONGEST_OVERLINE or not _fits(bar, covered):
        return False
    if _height(bar, max(covered, key=lambda glyph: glyph.style.size)) > _HIGHEST_OVERLINE:
        return False
    above = [glyph for glyph in along if -1 < _height(bar, glyph) < 0]
    # A numerator is drawn just before its denominator, but for a space or a line break.
    is_a_fraction = any(0 < covered[0].index - glyph.index <= len("\r\n") + 1 for glyph in above)
    underlined = [glyph for glyph in above if _height(bar, glyph) > -_UNDERLINE_DEPTH]
    is_an_underline = bool(underlined) and _fits(bar, underlined)
    return not is_a_fraction and not is_an_underline


def _fits(bar: Rule, glyphs: list[Glyph]) -> bool:
    """Whether it starts and ends where they do."""
    tolerance = _ALIGNED * glyphs[0].style.size
    return abs(glyphs[0].left - bar.start) < tolerance and abs(glyphs[-1].right - bar.end) < tolerance
