"""Guessing a text's next tokens by finding its latest ones earlier on, in the prompt or in the text itself.

A guess is only a draft: the model reads it in the same pass as the last token, and each drafted token is kept only if
the seed's own draw gives it. So a wrong guess costs time and never changes the text.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuaderno.sampling.inputs import Integers

# The chance that a guess is right, before a text has shown its own: by how many tokens matched, up to the last entry.
_PRIOR_CHANCES = (0.1, 0.2, 0.4, 0.55, 0.7, 0.8, 0.85, 0.85, 0.9, 0.9, 0.9, 0.9, 0.95)
_PRIOR_WEIGHT = 3.0  # as if from so many guesses
_MEMORY = 0.98  # what each guess leaves of the earlier ones' weight


class Match(NamedTuple):
    """How a text's end lines up with what came before."""

    lengths: Integers  # for each position, how many tokens up to it match the text's last ones
    source: int  # the position of the token that is guessed next
    length: int  # how many tokens before that one match


class Lookup:
    def __init__(self, prompt: Sequence[int]) -> None:
        self._tokens = np.array(prompt, np.int64)
        self._match = Match(np.zeros(len(prompt), np.int64), source=0, length=0)
        self._hits = [chance * _PRIOR_WEIGHT for chance in _PRIOR_CHANCES]
        self._tries = [_PRIOR_WEIGHT for _ in _PRIOR_CHANCES]

    def __len__(self) -> int:
        return len(self._tokens)

    def append(self, token: int, is_forced: bool) -> None:
        """Every token shows whether the guess for it was right, drafted or not. So learning costs no pass."""
        if not is_forced and len(self._tokens):
            kind = _kind_of(self._match.length)
            self._tries[kind] = self._tries[kind] * _MEMORY + 1
            self._hits[kind] = self._hits[kind] * _MEMORY + (token == self._tokens[self._match.source])
        self._tokens, self._match = _advanced(self._tokens, self._match, token)

    def draft(self, forced: Sequence[int], most: int, cost: Callable[[int], float]) -> list[int]:
        """The tokens to try after `forced`: as many as should give the most tokens for the time.

        `cost` gives the time of a pass for the length of its draft.
        """
        tokens, match = self._tokens, self._match
        for token in forced:
            tokens, match = _advanced(tokens, match, token)

        expected_tokens = 1.0 + len(forced)
        best_rate, best_length = expected_tokens / cost(len(forced)), 0
        chance_of_all = 1.0
        for length in range(1, most + 1 if len(tokens) else 0):
            kind = _kind_of(match.length + length - 1)
            chance_of_all *= self._hits[kind] / self._tries[kind]
            expected_tokens += chance_of_all
            rate = expected_tokens / cost(len(forced) + length)
            if rate > best_rate:
                best_rate, best_length = rate, length
        # A copy that reaches the text's end goes on with itself, as a loop does.
        draft: list[int] = np.resize(tokens[match.source :], best_length).tolist()
        return draft


def _kind_of(match_length: int) -> int:
    return min(match_length, len(_PRIOR_CHANCES) - 1)


def _advanced(tokens: Integers, match: Match, token: int) -> tuple[Integers, Match]:
    """The text and its match, one token later."""
    lengths = np.zeros(len(tokens) + 1, np.int64)  # the new last position would only match itself
    lengths[1:-1] = match.lengths[:-1]
    lengths[:-1] = np.where(tokens == token, lengths[:-1] + 1, 0)

    longest = int(lengths.max())
    if longest == 0:  # the token may have replaced one of the copy's
        return np.append(tokens, token), Match(lengths, min(match.source + 1, len(tokens)), 0)
    # After a word was changed, a copy is likeliest to go on from just past it. So of equal matches, take the next.
    candidates = np.flatnonzero(lengths == longest)
    position = candidates[min(int(np.searchsorted(candidates, match.source)), len(candidates) - 1)]
    return np.append(tokens, token), Match(lengths, int(position) + 1, longest)
