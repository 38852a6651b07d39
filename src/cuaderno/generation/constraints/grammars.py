"""Bringing a pattern or a grammar to llguidance's Lark, and saying in one line what is wrong with it, and where."""

import json
import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.generation.constraints.stack import on_a_large_stack
from cuaderno.generation.constraints.vocabulary import llguidance_tokenizer_of
from cuaderno.language.messages import Message
from cuaderno.sampling.masks import unpack

MOST_CHARACTERS = 200_000  # of a schema or a grammar
_MOST_PATTERN_CHARACTERS = 20_000
MOST_DEPTH = 1000  # llguidance follows rules by recursion, and a far longer chain of them overflows its stack
MOST_PARSES = 50_000  # that are open at one place; a union of many objects has one for each key of each
TOO_COMPLEX = Message("too_complex")
NO_TEXT = Message("matches_nothing")
_MOST_ALTERNATIVE_CHARACTERS = 1_000_000
_MOST_FORCED_BYTES = 20_000
_STATES_EXPLORED = 64
_BYTES = 256
_RULE = re.compile(r"^[ \t]*[?!]?[\w-]+[^\n:\"]*:", re.MULTILINE)
_QUOTED = re.compile(r'"(?:[^"\\\n]|\\.)*+"')
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_PLACE = re.compile(r"(?:at )?(\d+)\((\d+)\): ")
_REGEX_ERROR = re.compile(r"regex parse error:\n {4}.*\n {4}(?P<before> *)\^+\nerror: (?P<cause>.*)")
_USUAL_CAUSES = [
    TOO_COMPLEX,
    NO_TEXT,
    *map(Message, ["unclosed_group", "unopened_group", "unclosed_class", "nothing_to_repeat"]),
]
_INLINE_FLAGS = {re.IGNORECASE: "i", re.DOTALL: "s", re.VERBOSE: "x", re.MULTILINE: "m"}


def from_regex(pattern: "str | re.Pattern[str]") -> str:
    from llguidance import regex_to_lark

    flags = pattern.flags if isinstance(pattern, re.Pattern) else 0
    text = pattern.pattern if isinstance(pattern, re.Pattern) else pattern
    check_text("the pattern", text, _MOST_PATTERN_CHARACTERS)
    letters = "".join(letter for flag, letter in _INLINE_FLAGS.items() if flags & flag)
    text = re.sub(r"(?<!\\)\\Z$", "", text)  # Python's end of text, which is implied
    converted = regex_to_lark(text, "dws" if flags & re.ASCII else "")
    lark = f"start: /{converted}/{letters}"
    problem = problem_with(lark)
    if problem:
        cause = as_cause(in_one_line(problem))
        if found := _REGEX_ERROR.search(problem):
            raise InputError(Message("pattern_at", place=len(found["before"]) + 1, cause=cause))
        raise InputError(Message("pattern", cause=cause))
    return lark


def from_grammar(text: str) -> str:
    from cuaderno.generation.constraints.gbnf import gbnf_to_lark

    check_text("the grammar", text)
    text = text.replace("\r\n", "\n")
    if sum(map(_depth_of_rule, _RULE.split(text)[1:])) > MOST_DEPTH:
        raise InputError(
            f"the grammar is over the limit of {MOST_DEPTH:,} rules, each level of brackets counting as one"
        )
    is_gbnf = re.search(r"^\s*[\w-]+\s*::=", text, re.MULTILINE)
    lark = gbnf_to_lark(text) if is_gbnf else text
    problem = problem_with(lark)
    if problem:
        found = None if is_gbnf else _PLACE.match(problem)  # a converted grammar's lines are not the user's
        place = f" at line {found[1]}, column {found[2]}" if found else ""
        raise InputError(f"the grammar cannot be used{place}: {in_one_line(problem)}")
    return lark


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def any_of(texts: Iterable[str], source: str) -> str:
    """Lark for any one of these texts, as it is written."""
    alternatives = " | ".join(map(literal, texts))
    check_text(source, alternatives, _MOST_ALTERNATIVE_CHARACTERS)
    return alternatives


def check_text(name: str, text: Any, most: int = MOST_CHARACTERS) -> None:
    if not isinstance(text, str):
        raise InputError(f"{name} must be text; got {type(text).__name__}")
    if len(text) > most:
        raise InputError(f"{name} is over the limit of {most:,} characters")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} is not valid Unicode at character {error.start}") from None


def compile_error(lark: str) -> str | None:
    """llguidance's message. A warning counts, since it means that something would be ignored."""
    from llguidance import LLMatcher

    _, messages = on_a_large_stack(LLMatcher.validate_grammar_with_warnings, lark)
    return next((message for message in messages if not message.startswith("no tokenizer")), None)


def problem_with(lark: str) -> str | None:
    """Why no text can be written with this grammar, if that shows without a model."""
    return compile_error(lark) or _why_nothing_matches(lark)


def matches(lark: str, text: str) -> bool:
    from llguidance import LLMatcher

    matcher = on_a_large_stack(LLMatcher, _byte_tokenizer(), lark, log_level=0)
    data = list(text.encode())
    return matcher.try_consume_tokens(data) == len(data) and matcher.is_accepting()


def in_one_line(message: str) -> str:
    regex_error = _REGEX_ERROR.search(message)
    if regex_error:
        return regex_error["cause"]
    if "lookarounds not supported" in message:
        return r"\b, and ^ or $ anywhere but at the ends, are not supported"
    if "too many expressions" in message or "TooComplex" in message:
        return TOO_COMPLEX
    first_line = _PLACE.sub("", message.strip().partition("\n")[0])
    return f"{first_line:.200}"


def as_cause(line: str) -> Message:
    """llguidance speaks English, so only its usual causes can be said in another language."""
    return next((cause for cause in _USUAL_CAUSES if cause == line), Message("in_english", cause=line))


def is_dead_end(matcher: Any) -> bool:
    """llguidance reports it as an error when no token can follow."""
    return bool(matcher.get_error().startswith("NoExtension"))


def _depth_of_rule(body: str) -> int:
    brackets = (_BRACKETS.get(character, 0) for character in _QUOTED.sub("", body))
    return 1 + max(accumulate(brackets), default=0)


def _why_nothing_matches(lark: str) -> str | None:
    """Tries bytes in turn, for a little while. It finds a grammar whose every path is a dead end, or has no end."""
    from llguidance import LLMatcher, LLParserLimits

    limits = LLParserLimits(max_items_in_row=MOST_PARSES)
    start = on_a_large_stack(LLMatcher, _byte_tokenizer(), lark, log_level=0, limits=limits)
    if start.is_error():  # it names special tokens, which only a real tokenizer has
        return None
    paths: list[tuple[Any, bytes]] = [(start, b"")]
    for _ in range(_STATES_EXPLORED):
        if not paths:
            return NO_TEXT
        parent, next_byte = paths.pop()
        matcher = parent.deep_copy()
        matcher.consume_tokens(list(next_byte))
        forced = matcher.compute_ff_bytes()
        if len(forced) > _MOST_FORCED_BYTES:
            return f"it never ends, or forces over {_MOST_FORCED_BYTES:,} bytes in a row"
        matcher.consume_tokens(list(forced))
        if matcher.is_accepting():
            return None
        mask = np.frombuffer(matcher.compute_bitmask(), np.int32)
        if matcher.is_error() and not is_dead_end(matcher):
            return str(matcher.get_error()) if parent is start and not next_byte else None
        paths += [(matcher, bytes([byte])) for byte in np.flatnonzero(unpack(mask, _BYTES))]
    return None


@cache
def _byte_tokenizer() -> Any:
    return llguidance_tokenizer_of([bytes([byte]) for byte in range(_BYTES)])
