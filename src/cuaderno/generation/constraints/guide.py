"""Which tokens may come next in one text, under its constraint, its bans and its least length."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from numbers import Integral
from typing import Any, Self

import numpy as np

from cuaderno.errors import CuadernoError, InputError
from cuaderno.generation.constraints.bans import Bans, BanState, as_bans
from cuaderno.generation.constraints.constraint import Constraint, JsonConstraint
from cuaderno.generation.constraints.grammars import in_one_line, is_dead_end
from cuaderno.generation.constraints.quotes import QuoteConstraint
from cuaderno.generation.constraints.vocabulary import Vocabulary, vocabulary_of
from cuaderno.models import LanguageModel, NGramModel
from cuaderno.models.tokenizer import Tokenizer
from cuaderno.sampling.inputs import Bitmask, NoTokenLeftError
from cuaderno.sampling.masks import pack, unpack, word_count
from cuaderno.sampling.sampler import Run
from cuaderno.sampling.steps import Step

_EVERY_SPELLING = '\n%llguidance {"no_forcing": true}'
_PARSER_ITEMS = 20_000_000  # for one mask; parsing a character at a time takes more than llguidance's default
_MOST_WORDS_TRIED = 200  # a mask that allows more is a loose one, under which a word seldom leads nowhere
_LEXER_FUEL = 50_000_000  # a long note's sentences need more than llguidance allows by default


def guide_for(
    model: LanguageModel | Tokenizer, constraint: Constraint | None, ban: Sequence[str] | str, min_tokens: int
) -> "Guide | None":
    """A guide at the start of a text; None if nothing is asked of it."""
    if not isinstance(constraint, Constraint | None):
        raise InputError(f"constraint must be a Constraint, such as Constraint.json(schema); got {constraint!r:.60}")
    if not isinstance(min_tokens, Integral) or min_tokens < 0:
        raise InputError(f"min_tokens must be a whole number, 0 or more; got {min_tokens!r}")
    phrases = as_bans(ban)
    if constraint is None and not phrases and not min_tokens:
        return None
    return Guide(model, constraint, phrases, min_tokens)


class Guide:
    """Pass `bitmask()` to the sampler, and then give `accept` the token that it drew. `step` does both."""

    def __init__(
        self,
        model: LanguageModel | Tokenizer,
        constraint: Constraint | None,
        phrases: tuple[str, ...],
        min_tokens: int,
    ) -> None:
        self.constraint = constraint
        self._model = model  # llguidance calls into its tokenizer, which must outlive the matcher
        self._vocabulary = vocabulary = vocabulary_of(model)
        self._end_tokens = end_tokens = model.end_tokens
        self._min_tokens = min_tokens
        self._bans = _bans_of(phrases, vocabulary, isinstance(constraint, JsonConstraint)) if phrases else None
        if constraint and self._bans:
            constraint = constraint.without(self._bans.occur_in)
        self._is_canonical = constraint is not None and vocabulary.spells_faithfully(constraint.lark)
        self._matcher = None if constraint is None else _new_matcher(vocabulary, constraint, self._is_canonical)
        self._quote = constraint if isinstance(constraint, QuoteConstraint) else None
        self._quoted = b""  # what has been written under `_quote`
        self._ban_state = BanState()
        self._length = 0
        self._has_ended = False

        is_end = np.zeros(vocabulary.size, bool)
        is_end[[token for token in end_tokens if token < vocabulary.size]] = True
        self._ends = pack(is_end)
        is_text = ~is_end
        if self._matcher is not None:  # llguidance has an end token of its own, even if the model has none
            is_text[[token for token in vocabulary.for_llguidance.eos_tokens if token < vocabulary.size]] = False
        self._text_tokens = pack(is_text)

    @property
    def is_finished(self) -> bool:
        """Whether the text is whole and nothing but an end token can follow."""
        return self._has_ended or (self._matcher is not None and self._matcher.is_stopped() and self._can_end())

    def copy(self) -> Self:
        twin = copy.copy(self)
        if self._matcher is not None:
            twin._matcher = self._matcher.deep_copy()
        return twin

    def bitmask(self, is_last: bool = False) -> Bitmask:
        """The tokens that may come next. `is_last` says that the text will be cut off after this one."""
        return self._bitmask("final" if is_last else "usual")

    def step(self, run: Run, logits: Any, *, ids: Any = None, alternatives: int = 5, is_last: bool = False) -> Step:
        """Draws the next token, and accepts it."""
        checkpoint = run.checkpoint() if self._bans else None
        try:
            step = run.step(logits, bitmask=self.bitmask(is_last), ids=ids, alternatives=alternatives)
        except NoTokenLeftError:
            if checkpoint is None or is_last:
                raise
            # The only way on may be through a banned word, as to "catalyst" through "cat".
            run.rewind(checkpoint)
            step = run.step(logits, bitmask=self._bitmask("permissive"), ids=ids, alternatives=alternatives)
        if self._bans and self._is_trapped_by(step.token):
            raise NoTokenLeftError("no token is left: the constraint forces a banned word")
        self.accept(step.token)
        return step

    def accept(self, token: int) -> None:
        if not self.try_to_accept(token):
            raise InputError(f"the constraint does not allow token {token} here; draw with bitmask=guide.bitmask()")

    def try_to_accept(self, token: int) -> bool:
        """False, and nothing changes, if the constraint does not allow it."""
        if token in self._end_tokens:
            self._has_ended = self._matcher is None or self._matcher.is_accepting()
            return self._has_ended
        if not 0 <= token < self._vocabulary.size:
            return False
        if self._matcher is not None and not self._matcher.try_consume_tokens([token]):
            return False
        if self._quote:
            self._leave_out_what_is_quoted(token)
        if self._bans:
            self._ban_state = self._bans.after(self._ban_state, token)
        self._length += 1
        return True

    def forced_tokens(self, most: int) -> list[int]:
        """Up to `most` tokens that the constraint leaves no choice about, from here on."""
        if self._matcher is None:
            return []
        if self._is_canonical:
            return list(self._matcher.compute_ff_tokens()[:most])
        ahead = self.copy()
        forced: list[int] = []
        while len(forced) < most:
            allowed = np.flatnonzero(unpack(ahead.bitmask(), self._vocabulary.size)).tolist()
            if len(allowed) != 1 or allowed[0] in self._end_tokens:
                break
            ahead.accept(allowed[0])
            forced += allowed
        return forced

    def _leave_out_what_is_quoted(self, token: int) -> None:
        """If the token finished a sentence, goes on under a grammar without it. Or else a model loops on it."""
        assert self._quote is not None
        tokenizer = self._vocabulary.for_llguidance
        self._quoted += tokenizer.decode_bytes([token])
        rest = self._quote.rest_after(self._quoted)
        if rest is None:
            return
        quote, begun = rest
        matcher = _new_matcher(self._vocabulary, quote, self._is_canonical)
        tokens = tokenizer.tokenize_bytes(begun)
        if tokenizer.decode_bytes(tokens) == begun and matcher.try_consume_tokens(tokens) == len(tokens):
            self._matcher, self._quote, self._quoted = matcher, quote, begun
        else:  # one token ended the sentence and began it again, so only the present grammar can finish the text
            self._quote = None

    def _is_trapped_by(self, token: int) -> bool:
        """Whether the token would end the text on a banned word, with no way to make a longer one of it."""
        assert self._bans is not None
        if token in self._end_tokens or self._bans.masks(self._bans.after(self._ban_state, token)).can_end:
            return False
        ahead = self.copy()
        ahead.accept(token)
        return not ahead._bitmask("permissive").any()

    def _bitmask(self, strictness: str) -> Bitmask:
        if self._has_ended:
            return self._ends.copy()
        mask = self._text_tokens.copy() if self._matcher is None else self._text_tokens & self._grammar_mask()
        if self._bans:
            mask &= getattr(self._bans.masks(self._ban_state), strictness)
        if self._can_end():
            mask |= self._ends
        return mask

    def _grammar_mask(self) -> Bitmask:
        assert self._matcher is not None
        mask = np.frombuffer(self._matcher.compute_bitmask(), np.int32, word_count(self._vocabulary.size))
        if self._matcher.is_error() and not is_dead_end(self._matcher):
            raise CuadernoError(f"the constraint cannot be followed: {in_one_line(self._matcher.get_error())}")
        return self._without_half_words(mask) if isinstance(self._model, NGramModel) else mask

    def _without_half_words(self, mask: Bitmask) -> Bitmask:
        """An n-gram model's tokens are whole words. "de" fits the start of "del", but nothing could add the "l"."""
        assert self._matcher is not None
        is_allowed = unpack(mask & self._text_tokens, self._vocabulary.size)
        words = np.flatnonzero(is_allowed).tolist()
        if len(words) > _MOST_WORDS_TRIED:
            return mask
        for word in words:
            ahead = self._matcher.deep_copy()
            ahead.consume_token(word)
            is_allowed[word] = ahead.is_accepting() or (any(ahead.compute_bitmask()) and not ahead.is_error())
        return pack(is_allowed)

    def _can_end(self) -> bool:
        if self._length < self._min_tokens:
            return False
        if self._bans and not self._bans.masks(self._ban_state).can_end:
            return False
        return self._matcher is None or bool(self._matcher.is_accepting())


def _new_matcher(vocabulary: Vocabulary, constraint: Constraint, is_canonical: bool) -> Any:
    from llguidance import LLMatcher, LLParserLimits

    lark = constraint.lark if is_canonical else constraint.lark + _EVERY_SPELLING
    limits = LLParserLimits(step_max_items=_PARSER_ITEMS)
    if constraint.kind in ("quote", "choice"):  # their size is bounded, and their cost follows it
        limits = LLParserLimits(initial_lexer_fuel=_LEXER_FUEL, step_lexer_fuel=_LEXER_FUEL)
    matcher = LLMatcher(vocabulary.for_llguidance, lark, log_level=0, limits=limits)
    if matcher.is_error():
        raise InputError(f"the constraint cannot be used with this model: {in_one_line(matcher.get_error())}")
    return matcher


@lru_cache(maxsize=4)
def _bans_of(phrases: tuple[str, ...], vocabulary: Vocabulary, in_json: bool) -> Bans:
    return Bans(phrases, vocabulary, in_json)
