"""The edits made to a row before any filter: the bias, and the penalties that read the history."""

from collections.abc import Iterator

import numpy as np

from cuaderno.sampling.biases import Biases
from cuaderno.sampling.columns import columns_of
from cuaderno.sampling.inputs import Floats, Integers, refuse_id
from cuaderno.sampling.kernels.penalties import add_bias, penalise_repeats, penalise_seen, repeat_lengths
from cuaderno.sampling.settings import COUNTED_PENALTIES, Settings


class Penalties:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.biases = Biases(settings.logit_bias or {})
        self._dry_breakers = np.array(settings.dry_breakers or (), np.int64)
        self._counts_tokens = any(getattr(settings, name) is not None for name in COUNTED_PENALTIES)
        # The size of the vocabulary is known only when a row comes, so these ids are checked then.
        named_ids = {"logit_bias": settings.biased_ids, "dry_breakers": settings.dry_breakers}
        self._largest_ids = {name: max(ids) for name, ids in named_ids.items() if ids}

        # A ban only writes -inf. The other edits do arithmetic, which needs float64 to stay exact.
        self.change_values = self.biases.change_values or self._counts_tokens or bool(settings.dry_multiplier)
        self.are_on = self.change_values or bool(settings.no_repeat_ngram or self._largest_ids)
        self.are_only_biases = self.are_on and not (
            self._counts_tokens or settings.dry_multiplier is not None or settings.no_repeat_ngram
        )

    def apply(self, logits: Floats, history: Integers, ids: Integers | None) -> None:
        """Edits `logits` in place."""
        for _ in self.apply_in_steps(logits, history, ids):
            pass

    def apply_in_steps(self, logits: Floats, history: Integers, ids: Integers | None) -> Iterator[str]:
        """Edits `logits` in place, and yields the name of each edit as it is done, for a trace to look."""
        settings = self._settings
        if ids is None:
            self.check_ids(len(logits))
        if settings.logit_bias:
            tokens, biases = self.biases.after(history)
            add_bias(logits, columns_of(tokens, ids), biases)
            yield "logit_bias"
        if self._counts_tokens:
            self._penalise_seen(logits, history, ids)
            yield "penalties"
        if settings.no_repeat_ngram or settings.dry_multiplier:
            lengths = repeat_lengths(history)
            if settings.no_repeat_ngram:
                banned = columns_of(history[lengths >= settings.no_repeat_ngram - 1], ids)
                logits[banned[banned >= 0]] = -np.inf
                yield "no_repeat_ngram"
            if settings.dry_multiplier:
                self._apply_dry(logits, history, lengths, ids)
                yield "dry"

    def check_ids(self, vocabulary_size: int) -> None:
        for name, token in self._largest_ids.items():
            if token >= vocabulary_size:
                refuse_id(name, token, vocabulary_size)

    def _penalise_seen(self, logits: Floats, history: Integers, ids: Integers | None) -> None:
        settings = self._settings
        if settings.penalty_window and settings.penalty_window < len(history):
            history = history[-settings.penalty_window :]
        penalise_seen(
            logits,
            columns_of(history, ids),
            settings.repetition_penalty or 1.0,
            settings.frequency_penalty or 0.0,
            settings.presence_penalty or 0.0,
        )

    def _apply_dry(self, logits: Floats, history: Integers, lengths: Integers, ids: Integers | None) -> None:
        """`lengths[i]` is the length of the repeat that drawing `history[i]` again would extend."""
        settings = self._settings
        allowed_length = min(settings.value("dry_allowed_length"), len(history) + 1)  # so that it fits an int64
        too_long = np.flatnonzero(lengths >= allowed_length)
        tokens, lengths = history[too_long], lengths[too_long]
        if len(self._dry_breakers) and len(tokens):
            lengths = self._cut_at_breaker(history, lengths)
            penalised = (lengths >= allowed_length) & ~np.isin(tokens, self._dry_breakers)
            tokens, lengths = tokens[penalised], lengths[penalised]
        excess = lengths - allowed_length
        multiplier, base = settings.value("dry_multiplier"), settings.value("dry_base")
        penalise_repeats(logits, columns_of(tokens, ids), excess, multiplier, base)

    def _cut_at_breaker(self, history: Integers, lengths: Integers) -> Integers:
        """Every repeat is a copy of the history's end, so the last breaker there bounds them all."""
        latest_first = history[::-1][: lengths.max()]
        breakers = np.flatnonzero(np.isin(latest_first, self._dry_breakers))
        return np.minimum(lengths, breakers[0]) if len(breakers) else lengths
