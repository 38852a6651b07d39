"""Each token's bytes, from a tokenizer that can only decode tokens to text."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import cache

from cuaderno.errors import InputError
from cuaderno.models.tokenizer import Tokenizer

# A byte-level tokenizer (GPT-2, Llama 3) names a token by its bytes, each written as a printable character: itself if
# it is one, and otherwise the next after U+00FF.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF_CHARACTER = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(0x100 + index): byte for index, byte in enumerate(sorted(set(range(0x100)) - set(_PRINTABLE)))
}
# A byte-fallback tokenizer (Llama 2, Gemma) has a token for each single byte.
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_SAMPLE_TEXT = "Un año, antidisestablishmentarianism.\n  🦉𝔸 ¿x_1?"


class DecodingTokenizer(Tokenizer):
    def __init__(self, declared_bos: int | None) -> None:
        """A subclass calls it once it can tokenize and decode, and has its end tokens."""
        adds_bos = self.tokenize("a", parse_special=False, add_special=True)[:1] == [declared_bos]
        self.bos_token = declared_bos if adds_bos else None
        self.start_token = min(self.end_tokens, default=0) if declared_bos is None else declared_bos

        self._bytes_of = cache(self._find_bytes)
        self._anchor = self._as_text("a")
        sample = self._as_text(_SAMPLE_TEXT)
        from_bytes = b"".join(map(self._bytes_of, sample)).decode(errors="replace")
        from_backend = self._backend_decode(sample)
        self.drops_leading_space = from_bytes == " " + from_backend
        # A few old tokenizers mark the ends of words, so that a token's text depends on the one before it.
        self._has_bytes = self.drops_leading_space or from_bytes == from_backend

    @abstractmethod
    def _backend_decode(self, tokens: Sequence[int]) -> str: ...

    @abstractmethod
    def _name_of(self, token: int) -> str | None:
        """As the vocabulary writes it. None for a gap in the vocabulary."""

    def token_bytes(self, token: int) -> bytes | None:
        return self._bytes_of(token) if self._has_bytes else None

    def decode(self, tokens: Sequence[int]) -> str:
        return super().decode(tokens) if self._has_bytes else self._backend_decode(tokens)

    def _cannot_give_bytes(self) -> InputError:
        return InputError(f"a constraint needs each token's bytes, which the tokenizer of {self.name} cannot give")

    def _find_bytes(self, token: int) -> bytes:
        name = self._name_of(token)
        if name is None:
            return b""
        # Decoded after another token, since a text's first token may lose its space.
        text = self._backend_decode([*self._anchor, token]).removeprefix(self._backend_decode(self._anchor))
        if "\ufffd" not in text:
            return text.encode()
        # It is part of a character, so only its name tells its bytes.
        single_byte = _BYTE_TOKEN.fullmatch(name)
        if single_byte:
            return bytes.fromhex(single_byte[1])
        if all(character in _BYTE_OF_CHARACTER for character in name):
            return bytes(_BYTE_OF_CHARACTER[character] for character in name)
        return text.encode()
