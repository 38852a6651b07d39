"""Finding a model's files, and whether the runtime can run what they hold. No weights are read yet."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cuaderno.models.gguf.hub import all_shards
from cuaderno.models.hub_files import model_folder, read_json
from cuaderno.models.native.hub_tokenizer import read_hub_tokenizer
from cuaderno.models.native.tokenizer import TokenizerParts
from cuaderno.models.revisions import revision_of
from cuaderno.runtime.files.decoders import DecoderFiles
from cuaderno.runtime.files.ggml_types import EXACT_TYPES
from cuaderno.runtime.files.hub_decoders import decoder_config, read_decoder


class NativeFiles(NamedTuple):
    decoder: DecoderFiles
    read_tokenizer: Callable[[], TokenizerParts]
    revision: str | None

    @property
    def kinds(self) -> set[str]:
        """The types that its matrices are stored in."""
        return {tensor.kind for tensor in self.decoder.tensors.values() if len(tensor.shape) == 2}

    @property
    def keeps_its_codes(self) -> bool:
        return self.kinds <= EXACT_TYPES.keys()


def hub_files(name: str, revision: str | None) -> NativeFiles:
    folder = model_folder(name, revision, check=decoder_config)
    config = read_json(folder / "config.json")
    return NativeFiles(
        read_decoder(folder, config), partial(read_hub_tokenizer, folder, config), revision_of(name, revision)
    )


def gguf_files(path: Path) -> NativeFiles:
    # These import the `gguf` package, which other models can do without.
    from cuaderno.models.native.gguf_tokenizer import GgufVocabulary
    from cuaderno.runtime.files.gguf import read_gguf
    from cuaderno.runtime.files.gguf_decoders import read_gguf_decoder

    file = read_gguf([Path(shard) for shard in all_shards(str(path))])
    return NativeFiles(read_gguf_decoder(path, file), GgufVocabulary(path, file.metadata).build, revision_of(str(path)))
