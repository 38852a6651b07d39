"""Drawing for the texts of a vLLM batch, whichever interface vLLM calls.

vLLM asks for one position several times (a prompt read in chunks, a draft that it rejects), and it drops a text and
takes it up again later. So a draw follows from the tokens that vLLM has committed, never from the calls so far.
"""

import logging
import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from cuaderno.errors import CuadernoError
from cuaderno.integrations.vllm.arguments import Arguments
from cuaderno.sampling.inputs import Floats, as_logit_array
from cuaderno.sampling.rng import descendant_seed, seed_of_sample
from cuaderno.sampling.sampler import Sampler
from cuaderno.sampling.settings import CONTROLS

TokenReader = Callable[[int, int], Sequence[int]]  # a request's tokens from one index to another, the prompt's first
_logger = logging.getLogger("vllm.cuaderno")  # under vLLM's logger, so that it shows in the engine's log
_REMEMBERED_BATCHES = 4


class _Draw(NamedTuple):
    token: int
    probability: float | None  # None if Mirostat has nothing to learn from it


class Text:
    """One request. Between steps its run holds committed tokens only."""

    def __init__(
        self, sampler: Sampler, seed: np.random.SeedSequence, prompt_length: int, read: TokenReader, end: int | None
    ) -> None:
        self.sampler = sampler
        self.prompt_length = prompt_length
        self.draws: dict[int, _Draw] = {}  # for Mirostat: the latest draw at each position
        self._seed = seed
        self._read = read
        self._end_token = end
        self._run = sampler.start(seed)
        self._length = 0

    def draw(self, position: int, draft: Sequence[int], rows: Floats) -> list[int | None]:
        """The token at `position` of the text, and then the one after each token of the draft."""
        self._catch_up(position)
        committed = self._run.checkpoint()
        drawn = [self._peek(position, rows[0])]
        for offset, token in enumerate(draft):
            if token < 0:  # padding, which vLLM rejects along with all that follows
                break
            self._replay(position + offset, token)
            drawn.append(self._peek(position + offset + 1, rows[offset + 1]))
        if draft:
            self._run.rewind(committed)
        return drawn

    def _catch_up(self, position: int) -> None:
        if position < self._length:  # vLLM took tokens back, as it does when loading a KV cache fails
            self._run = self.sampler.start(self._seed)
            self._length = 0
        for token in self._read(self.prompt_length + self._length, self.prompt_length + position):
            self._replay(self._length, token)
            self._length += 1

    def _replay(self, position: int, token: int) -> None:
        draw = self.draws.get(position)
        self._run.replay(token, draw.probability if draw and draw.token == token else None)

    def _peek(self, position: int, logits: Floats) -> int | None:
        """The next token, with the run left as it was. None leaves the row to vLLM."""
        before = self._run.checkpoint()
        try:
            if self.sampler.mirostat_tau is None:
                return self._run.sample(logits)
            # vLLM's masks arrive as -inf, and a token that they force must not move Mirostat.
            step = self._run.step(logits, allowed=logits != -np.inf, alternatives=0)
            self.draws[position] = _Draw(step.token, None if step.forced else step.probability)
            return step.token
        except CuadernoError as error:  # raised from here, it would end every request
            _logger.warning("a text ends at token %d: %s", position, error)
            return self._end_token
        finally:
            self._run.rewind(before)


class Rows(NamedTuple):
    """A text's rows in one step: the row for its next token, and then one after each token of its draft."""

    text: Text
    first: int
    position: int
    draft: Sequence[int] = ()


class Texts:
    """Makes each request's `Text`. Every tensor-parallel rank has one of these, and all are told the same things."""

    def __init__(self, config: Any) -> None:
        # A request with no seed gets one that every rank agrees on: from the engine's, as in vLLM's own sampling.
        self._engine_seed = descendant_seed(config.model_config.seed or 0, config.parallel_config.data_parallel_index)
        self._unseeded = count()
        most = _REMEMBERED_BATCHES * config.scheduler_config.max_num_seqs
        self._mirostat_texts: deque[tuple[tuple[Arguments, int, int], Text]] = deque(maxlen=most)
        _compile_kernels()

    def start(self, params: Any, prompt_length: int, length: int, read: TokenReader) -> Text | None:
        """None if the request is not for us. `length` is over the prompt's if vLLM had preempted it."""
        arguments = Arguments.read(params.extra_args)
        if arguments is None:
            return None
        sample = params.seed or 0  # which of the request's n texts this is
        text = Text(arguments.sampler, self._seed(arguments, sample), prompt_length, read, params.eos_token_id)
        if arguments.sampler.mirostat_tau is not None:
            request = arguments, sample, hash(tuple(read(0, prompt_length)))
            if length > prompt_length:
                text.draws = self._draws_before_preemption(request, list(read(prompt_length, length)))
            self._mirostat_texts.append((request, text))
        return text

    def _seed(self, arguments: Arguments, sample: int) -> np.random.SeedSequence:
        if arguments.seed is None:
            return descendant_seed(self._engine_seed, next(self._unseeded))
        return seed_of_sample(descendant_seed(arguments.seed, *arguments.spawn_key), sample)

    def _draws_before_preemption(self, request: tuple[Arguments, int, int], tokens: list[int]) -> dict[int, _Draw]:
        """The logits of a text's earlier tokens do not come again, so Mirostat needs what they gave the first time."""

        def agreement(text: Text) -> int:
            return sum(draw.token == tokens[place] for place, draw in text.draws.items() if place < len(tokens))

        earlier = [text for its_request, text in self._mirostat_texts if its_request == request]
        return dict(max(earlier, key=agreement).draws) if earlier else {}


def force_draws(logits: Any, batch: Sequence[Rows]) -> Any:
    """Leaves only the drawn token possible in each of those rows, so that nothing that vLLM does next can change it."""
    if not batch:
        return logits
    ours = [row for rows in batch for row in range(rows.first, rows.first + 1 + len(rows.draft))]
    is_whole_batch = ours == list(range(len(logits)))
    on_host = as_logit_array(logits if is_whole_batch else logits[ours])  # one copy from a GPU, for all the rows

    forced_rows, tokens = [], []
    start = 0
    for text, first, position, draft in batch:
        stop = start + 1 + len(draft)
        for row, token in enumerate(text.draw(position, draft, on_host[start:stop]), start=first):
            if token is not None:
                forced_rows.append(row)
                tokens.append(token)
        start = stop
    logits[slice(None) if len(forced_rows) == len(logits) else forced_rows] = -math.inf
    logits[forced_rows, tokens] = 0.0
    return logits


def _compile_kernels() -> None:
    """While the engine starts. A filter that compiled for its first request would hold up all the others."""
    logits = np.zeros(8, np.float32)
    stages: dict[str, Any] = {name: control.slider[1] for name, control in CONTROLS.items() if control.stage}
    in_float32 = Sampler(**stages).replace(typical_p=None)
    penalised = Sampler(**stages, repetition_penalty=1.1, dry_multiplier=1, no_repeat_ngram=2)
    for sampler in (Sampler(), Sampler(top_k=2, logit_bias={0: 1}), in_float32, penalised):
        run = sampler.start(0)
        run.sample(logits)
        run.step(logits, allowed=logits == 0, alternatives=0)
