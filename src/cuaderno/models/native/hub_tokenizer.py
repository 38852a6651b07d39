"""The tokenizer in a model's folder: tokenizer.json, and what the other files add to it."""

from pathlib import Path
from typing import Any

from tokenizers import AddedToken, Tokenizer, pre_tokenizers

from cuaderno.models.hub_files import read_json
from cuaderno.models.native.tokenizer import TokenizerParts
from cuaderno.runtime.files.tensors import damaged

_ROLES = ("bos_token", "eos_token", "unk_token", "pad_token", "sep_token", "cls_token", "mask_token")
_TOKEN_OPTIONS = ("single_word", "lstrip", "rstrip", "normalized", "special")


def read_tokenizer_file(path: Path) -> Tokenizer:
    try:
        backend = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises nothing narrower
        raise damaged(path, str(error)) from error
    backend.no_padding()
    backend.no_truncation()
    return backend


def read_hub_tokenizer(folder: Path, config: dict[str, Any]) -> TokenizerParts:
    """`config` is the model's."""
    backend = read_tokenizer_file(folder / "tokenizer.json")
    settings = read_json(folder / "special_tokens_map.json") | read_json(folder / "tokenizer_config.json")
    try:
        special_tokens = {role: _text_of(settings[role]) for role in _ROLES if settings.get(role)}
        _add_declared_tokens(backend, settings, list(special_tokens.values()))
        template = _chat_template(folder, settings)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(folder / "tokenizer_config.json", f"it is not as expected: {error}") from error
    if str(settings.get("tokenizer_class")).startswith("Llama") and not settings.get("legacy"):
        _add_a_space_only_at_the_start(backend)

    declared = [read_json(folder / "generation_config.json").get("eos_token_id"), config.get("eos_token_id")]
    declared.append(backend.token_to_id(special_tokens.get("eos_token", "")))
    ends = {token for each in declared for token in (each if isinstance(each, list) else [each])}
    return TokenizerParts(backend, special_tokens, {token for token in ends if isinstance(token, int)}, template)


def _text_of(token: Any) -> str:
    return str(token if isinstance(token, str) else token["content"])


def _add_declared_tokens(backend: Tokenizer, settings: dict[str, Any], with_a_role: list[str]) -> None:
    """tokenizer.json may lack some, or not mark them as special. A user's text could then spell them."""
    known = {token.content: token for token in backend.get_added_tokens_decoder().values()}
    for _, entry in sorted((int(number), entry) for number, entry in settings.get("added_tokens_decoder", {}).items()):
        if entry["content"] not in known or entry.get("special") != known[entry["content"]].special:
            options = {option: entry[option] for option in _TOKEN_OPTIONS if option in entry}
            known[entry["content"]] = AddedToken(entry["content"], **options)
            backend.add_tokens([known[entry["content"]]])
    others = settings.get("additional_special_tokens") or settings.get("extra_special_tokens") or []
    for text in [*with_a_role, *map(_text_of, others.values() if isinstance(others, dict) else others)]:
        if backend.token_to_id(text) is not None and not (text in known and known[text].special):
            backend.add_special_tokens([text])


def _add_a_space_only_at_the_start(backend: Tokenizer) -> None:
    """Llama 2's own file adds one after every special token too, which transformers takes for a fault and mends."""
    if backend.normalizer is not None and backend.normalizer.normalize_str("a b") == "▁a▁b":
        backend.normalizer = None
        backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)


def _chat_template(folder: Path, settings: dict[str, Any]) -> str:
    file = folder / "chat_template.jinja"
    if file.is_file():
        return file.read_text(encoding="utf-8")
    templates = settings.get("chat_template") or ""
    if isinstance(templates, str):
        return templates
    return next((str(each["template"]) for each in templates if each["name"] == "default"), "")
