"""Labels for tokens in their place. An emoji takes several tokens, and none of them is a character by itself."""

import codecs
from collections.abc import Sequence

from cuaderno.models import LanguageModel

MOST_TOKENS_TO_END_A_CHARACTER = 3  # UTF-8's longest has four bytes
PART_OF_A_CHARACTER = "⋯"


class TokenLabels:
    """Follows one text. A character is shown on the token that ends it."""

    def __init__(self, model: LanguageModel, tokens: Sequence[int] = ()) -> None:
        self._model = model
        self._begun = b""  # the bytes of a character that has not ended
        for token in tokens[-MOST_TOKENS_TO_END_A_CHARACTER:]:
            _, self._begun = self._read(token, "ignore")

    @property
    def is_inside_character(self) -> bool:
        return bool(self._begun)

    def add(self, token: int, text: str | None = None) -> str:
        """The label of the text's next token. `text` is what a step says that it adds."""
        is_whole = self._is_whole(token)
        ended, self._begun = self._read(token, "replace")
        if is_whole:
            return text or self._model.piece(token)
        return ended + PART_OF_A_CHARACTER * bool(self._begun) or self._model.piece(token)

    def of_alternative(self, token: int) -> str:
        """For a token that could come next. Several may begin a character, and only their bytes tell them apart."""
        if self._is_whole(token):
            return self._model.piece(token)
        if self.is_broken_by(token):
            own = self._bytes(token)
            return own.decode(errors="ignore") or _in_hexadecimal(own) or self._model.piece(token)
        ended, begun = self._read(token, "strict")
        return ended + _in_hexadecimal(begun) or self._model.piece(token)

    def is_broken_by(self, token: int) -> bool:
        """Whether the token would leave bytes that are no character."""
        if self._begun and token in self._model.end_tokens:
            return True
        try:
            self._read(token, "strict")
        except UnicodeDecodeError:
            return True
        return False

    def _is_whole(self, token: int) -> bool:
        return not self._begun and not self.is_broken_by(token) and not self._read(token, "strict")[1]

    def _read(self, token: int, errors: str) -> tuple[str, bytes]:
        """The characters that the token ends, and the bytes that it leaves of the next."""
        data = self._begun + self._bytes(token)
        text, used = codecs.utf_8_decode(data, errors, False)
        return text, data[used:]

    def _bytes(self, token: int) -> bytes:
        return self._model.token_bytes(token) or b""


def labels_along(model: LanguageModel, tokens: Sequence[int]) -> list[str]:
    labels = TokenLabels(model)
    return [labels.add(token) for token in tokens]


def _in_hexadecimal(data: bytes) -> str:
    return PART_OF_A_CHARACTER + data.hex().upper() if data else ""
