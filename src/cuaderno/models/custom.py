"""A user's own model, which has only the four members of `Model`."""

from collections.abc import Sequence

from cuaderno.errors import InputError
from cuaderno.models.base import LanguageModel, Model
from cuaderno.models.kv_cache import Prediction
from cuaderno.sampling.inputs import as_array, as_logit_array


def as_language_model(model: Model) -> LanguageModel:
    if isinstance(model, LanguageModel):
        return model
    if not isinstance(model, Model):
        raise InputError(
            f"a model needs end_tokens, encode, decode and predict; got {type(model).__name__}. "
            "For a name, or a network of transformers, call load_model first"
        )
    return _CustomModel(model)


class _CustomModel(LanguageModel):
    def __init__(self, model: Model) -> None:
        self._model = model
        self.name = getattr(model, "name", type(model).__name__)
        self.end_tokens = model.end_tokens
        self.context_length = getattr(model, "context_length", None)
        self.vocabulary_size = getattr(model, "vocabulary_size", None)

    def encode(self, text: str) -> list[int]:
        return list(self._model.encode(text))

    def decode(self, tokens: Sequence[int]) -> str:
        return self._model.decode(tokens)

    def predict(self, tokens: Sequence[int]) -> Prediction:
        result = self._model.predict(list(tokens))
        # The arrays are copied, since a model may write every prediction into the same buffer.
        is_pair = isinstance(result, tuple) and len(result) == 2 and hasattr(result[0], "__len__")
        if not is_pair:
            return Prediction(as_logit_array(result).copy())
        logits, ids = result
        return Prediction(as_logit_array(logits).copy(), None if ids is None else as_array(ids, "ids").copy())
