"""The edits made to a row before any filter: the mask, the bias, and the penalties that read the history."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cuaderno.errors import InputError
from cuaderno.sampling.inputs import Floats, Integers, NoTokenLeftError, as_array, as_ids, refuse_id
from cuaderno.sampling.kernels.repeats import add_bias, penalise_repeats, penalise_seen, repeat_lengths
from cuaderno.sampling.settings import Settings


class Penalties:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        bias = settings.logit_bias or {}
        self._bias_ids, self._bias = np.array(list(bias), np.int64), np.array(list(bias.values()))
        self._breakers = np.array(settings.dry_breakers or (), np.int64)
        self._largest_ids = [
            (name, max(ids)) for name, ids in (("logit_bias", bias), ("dry_breakers", settings.dry_breakers)) if ids
        ]
        counted = settings.repetition_penalty, settings.frequency_penalty, settings.presence_penalty
        self._counts = counted != (None, None, None)
        self._counted = counted[0] or 1.0, counted[1] or 0.0, counted[2] or 0.0
        self.change_values = bool(np.isfinite(self._bias).any() or self._counts or settings.dry_multiplier)
        self.any = self.change_values or bool(settings.no_repeat_ngram or self._largest_ids)

    def apply(self, logits: Floats, history: Integers, allowed: Any, ids: Integers | None) -> Iterator[str]:
        """Edits `logits` in place, and yields the name of each edit as it is done."""
        settings = self._settings
        for name, token in self._largest_ids if ids is None else ():
            if token >= len(logits):
                refuse_id(name, token, len(logits))
        if allowed is not None:
            _mask(logits, allowed, ids)
            yield "allowed"
        if len(self._bias):
            columns = _columns(self._bias_ids, ids)
            add_bias(logits, columns, self._bias)
            yield "logit_bias"
        if self._counts:
            window = history[-min(settings.penalty_window or len(history), len(history)) :]
            penalise_seen(logits, _columns(window, ids), *self._counted)
            yield "penalties"
        if settings.no_repeat_ngram or settings.dry_multiplier:
            lengths = repeat_lengths(history)
        if settings.no_repeat_ngram:
            banned = _columns(history[lengths >= settings.no_repeat_ngram - 1], ids)
            logits[banned[banned >= 0]] = -np.inf
            yield "no_repeat_ngram"
        if settings.dry_multiplier:
            self._dry(logits, history, lengths, ids)
            yield "dry"

    def _dry(self, logits: Floats, history: Integers, lengths: Integers, ids: Integers | None) -> None:
        settings = self._settings
        allowed_length = min(settings.value("dry_allowed_length"), len(history) + 1)
        repeats = np.flatnonzero(lengths >= allowed_length)
        tokens, lengths = history[repeats], lengths[repeats]
        if len(self._breakers) and len(repeats):
            # A repeat equals the end of the history, so the last breaker there bounds them all.
            breaks = np.flatnonzero(np.isin(history[: -lengths.max() - 1 : -1], self._breakers))
            lengths = np.minimum(lengths, breaks[0]) if len(breaks) else lengths
            penalised = (lengths >= allowed_length) & ~np.isin(tokens, self._breakers)
            tokens, lengths = tokens[penalised], lengths[penalised]
        multiplier, base = settings.value("dry_multiplier"), settings.value("dry_base")
        penalise_repeats(logits, _columns(tokens, ids), lengths - allowed_length, multiplier, base)


def _columns(tokens: Integers, ids: Integers | None) -> Integers:
    """Each token's column, or -1 if the row lacks it."""
    if ids is None:
        return tokens
    order = np.argsort(ids)
    columns = order[np.minimum(np.searchsorted(ids, tokens, sorter=order), len(ids) - 1)]
    return np.where(ids[columns] == tokens, columns, -1)


def _mask(logits: Floats, allowed: Any, ids: Integers | None) -> None:
    allowed = as_array(list(allowed) if isinstance(allowed, set | frozenset) else allowed, "allowed")
    if allowed.dtype != bool:
        columns = _columns(as_ids(allowed, "allowed", len(logits) if ids is None else None), ids)
        columns = columns[columns >= 0]
    elif ids is None and allowed.shape == logits.shape:
        columns = np.flatnonzero(allowed)
    elif ids is not None and allowed.ndim == 1 and len(allowed) > ids.max():
        columns = np.flatnonzero(allowed[ids])
    elif allowed.shape == logits.shape:  # too short to be indexed by id, so it has an entry per column
        columns = np.flatnonzero(allowed)
    else:
        raise InputError(f"allowed, as a mask, needs one entry per token ({len(logits)}); got {allowed.shape}")
    if not len(columns):
        raise NoTokenLeftError("no token is left: allowed permits none of this row's tokens")
    kept = logits[columns]
    logits.fill(-np.inf)
    logits[columns] = kept
