"""The model's predictions along given continuations of one prompt, which is read once."""

from collections.abc import Iterator, Sequence

from cuaderno.errors import InputError
from cuaderno.generation.scheduler import MAX_RUNNING
from cuaderno.models import Extension, LanguageModel, Prediction

_LOGITS_AT_ONCE = 128  # rows held in memory


def predict_along(
    model: LanguageModel, prompt: Sequence[int], continuations: Sequence[Sequence[int]]
) -> Iterator[tuple[int, Prediction]]:
    """Yields (a continuation's index, a prediction): for each, the one after the prompt, then after each token."""
    longest = len(prompt) + max(map(len, continuations))
    if model.context_length and longest > model.context_length:
        raise InputError(
            f"the prompt and the text have {longest} tokens, and the context of {model.name} holds "
            f"{model.context_length}"
        )
    cache = model.new_cache(min(len(continuations), MAX_RUNNING) + 1)
    try:
        prompt_id = cache.new_sequence()
        ((first,),) = cache.extend([Extension(prompt_id, prompt)])
        for start in range(0, len(continuations), MAX_RUNNING):
            indexes = range(start, min(start + MAX_RUNNING, len(continuations)))
            yield from ((index, first) for index in indexes)
            cache_ids = {index: cache.fork(prompt_id) for index in indexes if continuations[index]}
            width = _LOGITS_AT_ONCE // len(indexes)
            for position in range(0, max(len(continuations[index]) for index in indexes), width):
                chunks = {index: continuations[index][position : position + width] for index in cache_ids}
                extensions = {
                    index: Extension(cache_ids[index], chunk, len(chunk)) for index, chunk in chunks.items() if chunk
                }
                for index, predictions in zip(extensions, cache.extend(list(extensions.values())), strict=True):
                    yield from ((index, prediction) for prediction in predictions)
            for cache_id in cache_ids.values():
                cache.drop(cache_id)
    finally:
        cache.drop_all()
