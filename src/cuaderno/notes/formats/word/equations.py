"""Word's equations (Office Math Markup) as LaTeX."""

import re
import unicodedata
from collections.abc import Callable
from xml.etree.ElementTree import Element

from cuaderno.notes.formats.word.package import switch, value


def _commands(pairs: str) -> dict[str, str]:
    """From "≤leq ≥geq": each sign, and then the name of its command."""
    return {pair[0]: "\\" + pair[1:] for pair in pairs.split()}


_SIGNS = _commands(
    """
    αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi
    πpi ρrho σsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ∆Delta ΘTheta ΛLambda ΞXi ΠPi ΣSigma
    ΦPhi ΨPsi ΩOmega ±pm ∓mp ×times ÷div ·cdot ⋅cdot ∙cdot ∘circ ≤leq ≥geq ≠neq ≈approx ≡equiv ∼sim ≅cong ∝propto
    ≪ll ≫gg ∞infty ∂partial ∇nabla ℏhbar ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap ∅emptyset
    ∀forall ∃exists ¬neg ∧land ∨lor ⊕oplus ⊗otimes ⊥perp →to ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow
    ⇔Leftrightarrow ↦mapsto ⇌rightleftharpoons …ldots ⋯cdots ⋮vdots ⋱ddots ∑sum ∏prod ∫int ∬iint ∭iiint ∮oint
    ⋃bigcup ⋂bigcap ⟨langle ⟩rangle 〈langle 〉rangle ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil ‖Vert ∥Vert \\backslash
    {{ }} %% ## $$ __ && ℝmathbb{R} ℕmathbb{N} ℤmathbb{Z} ℚmathbb{Q} ℂmathbb{C}
    """
) | {"−": "-", "′": "'", "″": "''", "∗": "*", "°": "{}^{\\circ}", "^": "\\hat{}", "~": "\\sim"}
_ACCENTS = _commands(
    "\u0302hat ^hat \u0303tilde ~tilde \u0304bar \u0305bar ¯bar ‾bar \u0307dot ˙dot \u0308ddot ¨ddot \u20d7vec →vec "
    "\u0301acute ´acute \u0300grave \u030ccheck \u0306breve"
)
_BRACES = _commands("⏟underbrace ⏞overbrace")
_ALPHABETS = {"double-struck": "\\mathbb", "script": "\\mathcal", "fraktur": "\\mathfrak"}
_FUNCTIONS = frozenset(
    "sin cos tan cot sec csc arcsin arccos arctan sinh cosh tanh log ln exp lim max min sup inf det dim gcd".split()
)
_INVISIBLE = re.compile("[\u2061-\u2064\u200b]")
_ENDS_IN_A_COMMAND = re.compile(r"\\[A-Za-z]+$")
_ONE_TERM = re.compile(r"\\[A-Za-z]+|[^\\]|\d+|\\left.*\\right\S+")
_LONGEST_COMMAND = 30


def to_latex(element: Element) -> str:
    """An equation, or any part of one. An element with no rule of its own is the sum of its children."""
    if element.tag.endswith("Pr") or element.tag in ("del", "moveFrom"):
        return ""
    is_deleted = element.find(f"{element.tag}Pr/m_ctrlPr/del") is not None
    rule = _RULES.get(element.tag)
    if rule and not is_deleted:
        return rule(element)
    return _join([to_latex(child) for child in element])


def _join(pieces: list[str]) -> str:
    """A space keeps a letter from becoming part of the command before it."""
    joined: list[str] = []
    for piece in filter(None, pieces):
        if joined and piece[0].isalpha() and _ENDS_IN_A_COMMAND.search(joined[-1][-_LONGEST_COMMAND:]):
            joined.append(" ")
        joined.append(piece)
    return "".join(joined)


def _argument(element: Element, name: str) -> str:
    return _join([to_latex(child) for child in element.findall(f"m_{name}")]).strip()


def _run(run: Element) -> str:
    if any(switch(run, path) for path in ("del", "rPr/vanish", "rPr/strike", "rPr/dstrike")):
        return ""
    text = _INVISIBLE.sub("", "".join(part.text or "" for part in run.iter("m_t")))
    if text.strip() in _FUNCTIONS:
        return "\\" + text.strip()
    if switch(run, "m_rPr/m_nor") and any(map(str.isalpha, text)):
        return "\\text{" + re.sub(r"[{}%#$_&]", r"\\\g<0>", text.replace("\\", "")) + "}"
    latex = _join([_sign(character) for character in text])
    alphabet = _ALPHABETS.get(value(run, "m_rPr/m_scr"))
    return f"{alphabet}{{{latex}}}" if alphabet else latex


def _sign(character: str) -> str:
    if character not in _SIGNS and unicodedata.decomposition(character).startswith("<font>"):
        character = unicodedata.normalize("NFKC", character)  # "𝑥" is "x"
    return _SIGNS.get(character, character)


def _base(element: Element) -> str:
    """In braces if a script would otherwise take only its last sign."""
    base = _argument(element, "e")
    return base if _ONE_TERM.fullmatch(base) else f"{{{base}}}"


def _script(sign: str, script: str) -> str:
    return f"{sign}{{{script}}}" if script else ""


def _scripts(element: Element) -> str:
    return _script("_", _argument(element, "sub")) + _script("^", _argument(element, "sup"))


def _with_scripts(element: Element) -> str:
    return _base(element) + _scripts(element)


def _with_scripts_before(element: Element) -> str:
    return "{}" + _scripts(element) + _base(element)


def _fraction(element: Element) -> str:
    numerator, denominator = _argument(element, "num"), _argument(element, "den")
    if value(element, "m_fPr/m_type") == "noBar":
        return f"{{{numerator} \\atop {denominator}}}"
    return f"\\frac{{{numerator}}}{{{denominator}}}"


def _root(element: Element) -> str:
    degree = _argument(element, "deg")
    index = f"[{degree}]" if degree else ""
    return f"\\sqrt{index}{{{_argument(element, 'e')}}}"


def _large_operator(element: Element) -> str:
    operator = _sign(value(element, "m_naryPr/m_chr", "∫")[:1] or "∫")
    return _join([operator, _scripts(element), _argument(element, "e")])


def _delimited(element: Element) -> str:
    opening = _fence(value(element, "m_dPr/m_begChr", "("))
    closing = _fence(value(element, "m_dPr/m_endChr", ")"))
    separator = value(element, "m_dPr/m_sepChr", "|")
    inside = separator.join(to_latex(part) for part in element.findall("m_e"))
    return _join([f"\\left{opening}", inside, f"\\right{closing}"])


def _fence(character: str) -> str:
    return _sign(character[0]) if character else "."


def _function(element: Element) -> str:
    name = _argument(element, "fName")
    if name.isalpha() and len(name) > 1:  # such as the Spanish "sen"
        name = f"\\operatorname{{{name}}}"
    return _join([name, _argument(element, "e")])


def _limit_below(element: Element) -> str:
    base, limit = _argument(element, "e"), _argument(element, "lim")
    if base.removeprefix("\\") in _FUNCTIONS or base.startswith("\\underbrace"):
        return base + _script("_", limit)
    return f"\\underset{{{limit}}}{{{base}}}"


def _limit_above(element: Element) -> str:
    return f"\\overset{{{_argument(element, 'lim')}}}{{{_argument(element, 'e')}}}"


def _accent(element: Element) -> str:
    accent = value(element, "m_accPr/m_chr", "\u0302")
    command = _ACCENTS.get(accent, f"\\overset{{{accent}}}")
    return f"{command}{{{_argument(element, 'e')}}}"


def _bar(element: Element) -> str:
    command = "\\overline" if value(element, "m_barPr/m_pos") == "top" else "\\underline"
    return f"{command}{{{_argument(element, 'e')}}}"


def _grouping_sign(element: Element) -> str:
    """A brace, or an arrow, along the top or the bottom."""
    sign = value(element, "m_groupChrPr/m_chr", "⏟")[:1] or "⏟"
    side = "\\overset" if value(element, "m_groupChrPr/m_pos") == "top" else "\\underset"
    command = _BRACES.get(sign, f"{side}{{{_sign(sign)}}}")
    return f"{command}{{{_argument(element, 'e')}}}"


def _matrix(element: Element) -> str:
    rows = [" & ".join(to_latex(cell) for cell in row.findall("m_e")) for row in element.findall("m_mr")]
    return _environment("matrix", rows)


def _equation_array(element: Element) -> str:
    """Here "&" marks where the lines align."""
    return _environment("aligned", [to_latex(row).replace("\\&", "&") for row in element.findall("m_e")])


def _environment(name: str, rows: list[str]) -> str:
    body = " \\\\ ".join(rows)
    return f"\\begin{{{name}}} {body} \\end{{{name}}}"


def _phantom(element: Element) -> str:
    return "" if switch(element, "m_phantPr/m_show") is False else _argument(element, "e")


_RULES: dict[str, Callable[[Element], str]] = {
    "m_r": _run,
    "m_sSub": _with_scripts,
    "m_sSup": _with_scripts,
    "m_sSubSup": _with_scripts,
    "m_sPre": _with_scripts_before,
    "m_f": _fraction,
    "m_rad": _root,
    "m_nary": _large_operator,
    "m_d": _delimited,
    "m_func": _function,
    "m_limLow": _limit_below,
    "m_limUpp": _limit_above,
    "m_acc": _accent,
    "m_bar": _bar,
    "m_groupChr": _grouping_sign,
    "m_m": _matrix,
    "m_eqArr": _equation_array,
    "m_phant": _phantom,
}
