"""The tokenizer that a GGUF file's metadata describes, built with the `tokenizers` library."""

from pathlib import Path
from typing import Any

import msgspec
from gguf import TokenType
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from cuaderno.models.native.tokenizer import TokenizerParts
from cuaderno.runtime.files.configs import as_settings
from cuaderno.runtime.files.tensors import UnsupportedError, damaged

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_GPT2_WORDS = rf"{_CONTRACTIONS}| ?\p{{L}}+| ?\p{{N}}+| ?[^\s\p{{L}}\p{{N}}]+|\s+(?!\S)|\s+"
_LETTERS = rf"(?i:{_CONTRACTIONS})|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+"
_SIGNS_AND_SPACES = r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CASED_LETTERS = rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*"
# How a byte-level tokenizer cuts a text into words. A file gives only the name of its way.
_WORD_PATTERNS = {
    "gpt-2": [_GPT2_WORDS],
    **dict.fromkeys(["smollm", "refact", "starcoder"], (r"\p{N}", _GPT2_WORDS)),
    **dict.fromkeys(["llama3", "llama-v3", "llama-bpe", "dbrx"], (rf"{_LETTERS}|\p{{N}}{{1,3}}|{_SIGNS_AND_SPACES}",)),
    **dict.fromkeys(["qwen2", "deepseek-r1-qwen"], (rf"{_LETTERS}|\p{{N}}|{_SIGNS_AND_SPACES}",)),
    "tekken": [rf"{_CASED_LETTERS}|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"],
}
# These take a word that is a token as it is, without merging, and start every text with BOS.
_LIKE_LLAMA3 = ("llama3", "llama-v3", "llama-bpe", "tekken")
# Many files name only one of their end tokens, so llama.cpp also knows these by their text.
_END_TEXTS = ("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<|endoftext|>", "<|end_of_text|>", "</s>")


class _Settings(msgspec.Struct):
    """The keys under tokenizer.ggml."""

    model: str
    tokens: list[str]
    token_type: list[int]
    pre: str = "default"
    merges: list[str] = []
    scores: list[float] = []
    bos_token_id: int | None = None
    eos_token_id: int | None = None
    eot_token_id: int | None = None
    eom_token_id: int | None = None
    add_bos_token: bool | None = None
    add_eos_token: bool = False
    add_space_prefix: bool = True


class GgufVocabulary:
    def __init__(self, path: Path, metadata: dict[str, Any]) -> None:
        """Raises if the tokenizer is of a kind that is not built here. Nothing slow is done yet."""
        prefix = "tokenizer.ggml."
        values = {key.removeprefix(prefix): value for key, value in metadata.items() if key.startswith(prefix)}
        self._path = path
        self._template = str(metadata.get("tokenizer.chat_template", ""))
        self._settings = settings = as_settings(values, _Settings)
        self._is_sentencepiece = settings.model == "llama"
        is_byte_level = settings.model == "gpt2" and settings.pre in _WORD_PATTERNS
        if settings.add_eos_token or not (self._is_sentencepiece or is_byte_level):
            raise UnsupportedError(f"its tokenizer is of the kind {settings.model}, {settings.pre}")

    def build(self) -> TokenizerParts:
        try:
            return self._parts()
        except Exception as error:  # the library raises nothing narrower
            raise damaged(self._path, f"its tokenizer cannot be built: {error}") from error

    def _parts(self) -> TokenizerParts:
        settings = self._settings
        tokens = settings.tokens.copy()
        while tokens[-1] == f"[PAD{len(tokens) - 1}]":  # the converter's filler for ids beyond the tokenizer
            tokens.pop()
        vocabulary = {token: number for number, token in enumerate(tokens)}
        backend = self._sentencepiece(vocabulary) if self._is_sentencepiece else self._byte_level(vocabulary)

        ends = {settings.eos_token_id, settings.eot_token_id, settings.eom_token_id, *map(vocabulary.get, _END_TEXTS)}
        added = []
        for number, (token, kind) in enumerate(zip(tokens, settings.token_type, strict=False)):
            is_special = kind in (TokenType.CONTROL, TokenType.UNKNOWN) or number in ends
            if is_special or kind == TokenType.USER_DEFINED:
                added.append(AddedToken(token, special=is_special, normalized=False))
        backend.add_tokens(added)

        roles = {"bos_token": settings.bos_token_id, "eos_token": settings.eos_token_id}
        special_tokens = {role: tokens[number] for role, number in roles.items() if number is not None}
        adds_bos = settings.add_bos_token
        if adds_bos is None:
            adds_bos = self._is_sentencepiece or settings.pre in _LIKE_LLAMA3
        if adds_bos and settings.bos_token_id is not None:
            backend.post_processor = processors.TemplateProcessing(
                "BOS $A", special_tokens=[("BOS", settings.bos_token_id)]
            )
        return TokenizerParts(backend, special_tokens, {end for end in ends if end is not None}, self._template, True)

    def _byte_level(self, vocabulary: dict[str, int]) -> Tokenizer:
        settings = self._settings
        merges = [(left, right) for left, _, right in (merge.partition(" ") for merge in settings.merges)]
        backend = Tokenizer(models.BPE(vocabulary, merges, ignore_merges=settings.pre in _LIKE_LLAMA3))
        cuts = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in _WORD_PATTERNS[settings.pre]]
        as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        backend.pre_tokenizer = pre_tokenizers.Sequence([*cuts, as_bytes])
        backend.decoder = decoders.ByteLevel()
        return backend

    def _sentencepiece(self, vocabulary: dict[str, int]) -> Tokenizer:
        """It joins the two neighbours that make the token with the highest score, which a list of merges can say."""
        settings = self._settings
        best_first = sorted(vocabulary, key=lambda token: -settings.scores[vocabulary[token]])
        halves = ((token[:cut], token[cut:]) for token in best_first for cut in range(1, len(token)))
        merges = [(left, right) for left, right in halves if left in vocabulary and right in vocabulary]
        backend = Tokenizer(models.BPE(vocabulary, merges, byte_fallback=True))
        first_space = [normalizers.Prepend("▁")] if settings.add_space_prefix else []
        backend.normalizer = normalizers.Sequence([*first_space, normalizers.Replace(" ", "▁")])
        steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        backend.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=len(first_space))])
        return backend
