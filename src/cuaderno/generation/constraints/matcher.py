"""Follows one text through its constraint: llguidance's matcher, with what a grammar cannot say."""

import copy
from typing import Any, Self

import numpy as np

from cuaderno.errors import CuadernoError, InputError
from cuaderno.generation.constraints.base import BaseConstraint
from cuaderno.generation.constraints.grammars import MOST_PARSES, in_one_line, is_dead_end
from cuaderno.generation.constraints.json_text import Place
from cuaderno.generation.constraints.sets import SetReader, without_repeats
from cuaderno.generation.constraints.stack import on_a_large_stack
from cuaderno.generation.constraints.vocabulary import Vocabulary
from cuaderno.sampling.inputs import Bitmask
from cuaderno.sampling.masks import pack, unpack

_EVERY_SPELLING = '\n%llguidance {"no_forcing": true}'
_PARSER_ITEMS = 20_000_000  # for one mask; parsing a character at a time takes more than llguidance's default
_MOST_WORDS_TRIED = 200  # a mask that allows more is a loose one, under which a word seldom leads nowhere
_LEXER_FUEL = 50_000_000  # a long note's sentences need more than llguidance allows by default


class Matcher:
    def __init__(self, vocabulary: Vocabulary, constraint: BaseConstraint, has_whole_words: bool) -> None:
        """`has_whole_words` says that no token can add letters to another, as in an n-gram model."""
        self._vocabulary = vocabulary
        self._kind = constraint.kind
        self._has_whole_words = has_whole_words
        is_pattern = constraint.kind in ("regex", "grammar")
        self._quoted_tokens = vocabulary.special_tokens_quoted_in(constraint.lark, in_parts=is_pattern)
        self.is_canonical = not self._quoted_tokens and vocabulary.spells_faithfully(constraint.lark)
        self._parser = self._new_parser(constraint.lark)

        schema = constraint.schema
        self.place = Place() if schema else None
        self._sets = SetReader(schema.root) if schema and schema.has_sets else None
        self._quotations = constraint.quotations
        self._quoted = b""  # what has been written under `_quotations`

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._parser = self._parser.deep_copy()
        return twin

    def is_accepting(self) -> bool:
        return bool(self._parser.is_accepting())

    def is_stopped(self) -> bool:
        return bool(self._parser.is_stopped())

    def forced_tokens(self) -> list[int]:
        """Only if `is_canonical`."""
        return list(self._parser.compute_ff_tokens())

    def bitmask(self) -> Bitmask:
        """A new array. It has no end token."""
        text_tokens = self._vocabulary.grammar_tokens
        mask = text_tokens & np.frombuffer(self._parser.compute_bitmask(), np.int32, len(text_tokens))
        if self._parser.is_error() and not is_dead_end(self._parser):
            raise CuadernoError(f"the constraint cannot be followed: {in_one_line(self._parser.get_error())}")
        for token in self._quoted_tokens:
            if self._allows_the_text_of(token):
                mask.view(np.uint8)[token // 8] |= 1 << token % 8
        if self._has_whole_words:
            mask = self._without_half_words(mask)
        if self._sets:
            mask = without_repeats(mask, self._sets, self._parser, self._vocabulary)
        if self.place and self.place.number and self.place.has_enough_digits:
            mask = self._without_more_digits(mask)
        return mask

    def try_to_accept(self, token: int) -> bool:
        """False, and nothing changes, if the constraint does not allow it."""
        tokens = self._quoted_tokens[token] if self._allows_the_text_of(token) else [token]
        if self._sets:
            is_allowed = self._parser.validate_tokens(tokens) == len(tokens)
            sets = self._sets.after(self._vocabulary.pieces[token]) if is_allowed else None
            if sets is None:
                return False
            self._sets = sets
        if not self._parser.try_consume_tokens(tokens):
            return False
        if self.place:
            self.place = self.place.after(self._vocabulary.pieces[token])
        if self._quotations:
            self._leave_out_what_is_quoted(token)
        return True

    def _allows_the_text_of(self, token: int) -> bool:
        """To llguidance a token such as <tool_call> is no text, so it is shown the same text in ordinary tokens."""
        spelling = self._quoted_tokens.get(token)
        return spelling is not None and self._parser.validate_tokens(spelling) == len(spelling)

    def _without_more_digits(self, mask: Bitmask) -> Bitmask:
        """A number that its bounds do not let end yet, as 0.000 above 0, must at least leave its zeros."""
        for digits in (rb"\A[0-9]", rb"\A0"):
            narrower = mask & ~self._vocabulary.mask_of(digits)
            if narrower.any() or self.is_accepting():
                return narrower
        return mask

    def _without_half_words(self, mask: Bitmask) -> Bitmask:
        """An n-gram model's tokens are whole words. "de" fits the start of "del", but nothing could add the "l"."""
        is_allowed = unpack(mask, self._vocabulary.size)
        words = np.flatnonzero(is_allowed).tolist()
        if len(words) > _MOST_WORDS_TRIED:
            return mask
        for word in words:
            ahead = self._parser.deep_copy()
            ahead.consume_token(word)
            is_allowed[word] = ahead.is_accepting() or (any(ahead.compute_bitmask()) and not ahead.is_error())
        return pack(is_allowed)

    def _leave_out_what_is_quoted(self, token: int) -> None:
        """If the token finished a sentence, goes on under a grammar without it. Or else a model loops on it."""
        assert self._quotations is not None
        tokenizer = self._vocabulary.for_llguidance
        self._quoted += tokenizer.decode_bytes([token])
        rest = self._quotations.rest_after(self._quoted)
        if rest is None:
            return
        quotations, begun = rest
        parser = self._new_parser(quotations.lark)
        tokens = tokenizer.tokenize_bytes(begun)
        if tokenizer.decode_bytes(tokens) == begun and parser.try_consume_tokens(tokens) == len(tokens):
            self._parser, self._quotations, self._quoted = parser, quotations, begun
        else:  # one token ended the sentence and began it again, so only the present grammar can finish the text
            self._quotations = None

    def _new_parser(self, lark: str) -> Any:
        from llguidance import LLMatcher, LLParserLimits

        limits = LLParserLimits(max_items_in_row=MOST_PARSES, step_max_items=_PARSER_ITEMS)
        if self._kind in ("quote", "choice"):  # their size is bounded, and their cost follows it
            limits = LLParserLimits(initial_lexer_fuel=_LEXER_FUEL, step_lexer_fuel=_LEXER_FUEL)
        lark += "" if self.is_canonical else _EVERY_SPELLING
        parser = on_a_large_stack(LLMatcher, self._vocabulary.for_llguidance, lark, log_level=0, limits=limits)
        if parser.is_error():
            raise InputError(f"the constraint cannot be used with this model: {in_one_line(parser.get_error())}")
        return parser
