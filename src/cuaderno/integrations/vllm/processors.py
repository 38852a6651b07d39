"""vLLM's two interfaces for a logits processor. Each only says which rows of a step belong to which text."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

from cuaderno.integrations.vllm.admission import check_request
from cuaderno.integrations.vllm.arguments import Arguments
from cuaderno.integrations.vllm.texts import Rows, Text, Texts, force_draws


class Processor:
    """The class to name to vLLM. One release may have both interfaces, and its arguments tell which one it runs."""

    def __new__(cls, vllm_config: Any, *others: Any) -> Any:
        if len(others) == 1:
            return SlotProcessor(vllm_config, *others)
        return BatchProcessor(vllm_config)

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        check_request(sampling_params)


class SlotProcessor:
    """The current interface, of vLLM's V2 model runner. A request keeps one slot, and its rows change at each step."""

    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        self._states = req_states
        self._maker = Texts(vllm_config)
        self._texts: dict[int, Text] = {}
        self._arriving: dict[int, Any] = {}

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        self._texts.pop(req_idx, None)
        self._arriving[req_idx] = sampling_params
        return Arguments.are_in(sampling_params.extra_args)

    def apply_staged_writes(self) -> None:
        """Only now can the new requests' tokens be read."""
        for slot, params in self._arriving.items():
            prompt_length, length = int(self._states.prompt_len.np[slot]), int(self._states.prefill_len.np[slot])
            if text := self._maker.start(params, prompt_length, length, partial(self._tokens, slot)):
                self._texts[slot] = text
        self._arriving.clear()

    def apply(self, logits: Any, ctx: Any) -> Any:
        if self._texts.keys().isdisjoint(ctx.idx_mapping_np.tolist()):
            return logits  # without waiting for the device
        slots, positions, inputs = ctx.expanded_idx_mapping.tolist(), ctx.pos.tolist(), ctx.input_ids.tolist()
        batch = []
        for slot, group in groupby(range(len(slots)), slots.__getitem__):
            first, *after_draft = group
            length = positions[first] + 1
            # Before the last chunk of a prefill, vLLM throws the token away.
            if slot in self._texts and length >= self._states.prefill_len.np[slot]:
                text = self._texts[slot]
                batch.append(Rows(text, first, length - text.prompt_length, [inputs[row] for row in after_draft]))
        return force_draws(logits, batch)

    def _tokens(self, slot: int, start: int, stop: int) -> Sequence[int]:
        tokens: list[int] = self._states.all_token_ids.gpu[slot, start:stop].tolist()
        return tokens


class BatchProcessor:
    """The earlier interface. A request is one row of a batch that vLLM reorders, and there is no speculation."""

    def __init__(self, vllm_config: Any) -> None:
        self._maker = Texts(vllm_config)
        self._rows: dict[int, tuple[Text, list[int]]] = {}  # each text with vLLM's own growing list of its tokens

    def is_argmax_invariant(self) -> bool:
        return False

    def update_state(self, batch_update: Any) -> None:
        from vllm.v1.sample.logits_processor import process_dict_updates

        process_dict_updates(self._rows, batch_update, self._start)

    def apply(self, logits: Any) -> Any:
        batch = [Rows(text, row, len(output)) for row, (text, output) in sorted(self._rows.items())]
        return force_draws(logits, batch)

    def _start(self, params: Any, prompt_ids: list[int] | None, output: list[int]) -> tuple[Text, list[int]] | None:
        prompt = prompt_ids or []  # a prompt of embeddings has no tokens

        def read(start: int, stop: int) -> Sequence[int]:
            return prompt[start:stop] + output[max(0, start - len(prompt)) : max(0, stop - len(prompt))]

        text = self._maker.start(params, len(prompt), len(prompt) + len(output), read)
        return (text, output) if text else None
