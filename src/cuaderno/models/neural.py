"""What transformers models and GGUF files share: subword tokens, chat templates and a cache."""

from abc import abstractmethod
from collections.abc import Sequence

from cuaderno.errors import InputError
from cuaderno.models.base import LanguageModel, Prediction

_SLOT = "\ue000slot\ue000"


class NeuralModel(LanguageModel):
    _opening_token: int  # what an empty prompt starts from

    @abstractmethod
    def _tokenize(self, text: str, *, specials: bool, bos: bool) -> list[int]:
        """With `specials`, text such as "<|end|>" becomes that token. With `bos`, the model's own opening is added."""

    @abstractmethod
    def _render(self, messages: list[dict[str, str]]) -> str: ...

    def encode(self, text: str) -> list[int]:
        return self._tokenize(_encodable(text), specials=False, bos=True) or [self._opening_token]

    def encode_chat(self, text: str, system: str | None) -> list[int]:
        if not self.has_chat_template:
            return super().encode_chat(text, system)
        said = {role: _encodable(words) for role, words in (("system", system), ("user", text)) if words is not None}
        as_text = [self._tokenize(words, specials=False, bos=False) for words in said.values()]
        if as_text == [self._tokenize(words, specials=True, bos=False) for words in said.values()]:
            return self._tokenize(self._conversation(said), specials=True, bos=False)
        # The user's words spell a special token, so they and the template's are tokenized apart.
        frames = self._conversation(dict.fromkeys(said, _SLOT)).split(_SLOT)
        if len(frames) != len(said) + 1:
            raise InputError(f"the text spells a special token, which the template of {self.name} cannot keep as text")
        parts = zip(frames, [*as_text, []], strict=True)
        return [token for frame, words in parts for token in self._tokenize(frame, specials=True, bos=False) + words]

    def predict(self, tokens: Sequence[int]) -> Prediction:
        return self.start(tokens, 1, 0).first

    def _conversation(self, said: dict[str, str]) -> str:
        from jinja2 import TemplateError

        try:
            return self._render([{"role": role, "content": words} for role, words in said.items()])
        except (TemplateError, ValueError) as error:
            raise InputError(f"the chat template of {self.name} refuses this conversation: {error}") from error


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"the text is not valid Unicode at character {error.start}") from None
    return text
