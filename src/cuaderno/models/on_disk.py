"""The models that take room on this machine: in the hub's cache, and as packed weights."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from huggingface_hub import constants, scan_cache_dir
from huggingface_hub.errors import CacheNotFound

from cuaderno.errors import CuadernoError, InputError
from cuaderno.runtime.files.packed_folder import packed_files


@dataclass
class StoredModel:
    name: str  # on the hub, or the path of the user's own folder or GGUF file
    download: Any = None  # the hub's `CachedRepoInfo`
    packed: list[Path] = field(default_factory=list)

    @property
    def downloaded_bytes(self) -> int:
        return int(self.download.size_on_disk) if self.download else 0

    @property
    def packed_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.packed)


def stored_models() -> dict[str, StoredModel]:
    """By name. The hub's cache is shared with other programs, so their models are among these."""
    downloads = _downloads()
    models = {download.repo_id: StoredModel(download.repo_id, download) for download in downloads}
    owners = {
        file.blob_path.resolve(): download.repo_id
        for download in downloads
        for revision in download.revisions
        for file in revision.files
    }
    for path, label in packed_files().items():
        source = Path(min(label.sources, default=""))
        name = owners.get(source) or str(source.parent if source.suffix == ".safetensors" else source)
        models.setdefault(name, StoredModel(name)).packed.append(path)
    return dict(sorted(models.items()))


def find_stored(name: str) -> StoredModel:
    models = stored_models()
    model = models.get(name) or models.get(os.path.realpath(os.path.expanduser(name)))
    if model is None:
        raise InputError(f"{name} takes no room here, so nothing was removed; `cuaderno models` lists what does")
    return model


def remove(model: StoredModel) -> None:
    """Its download and its packed weights. A folder or a file of the user's own is never touched."""
    try:
        for path in model.packed:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise CuadernoError(f"{model.name} cannot be removed: {error.strerror}; is it in use?") from error
    if model.download:
        # Two repositories can have the same commit, so the other ones are kept out of the choice.
        only_this = replace(scan_cache_dir(constants.HF_HUB_CACHE), repos=frozenset([model.download]))
        only_this.delete_revisions(*(revision.commit_hash for revision in model.download.revisions)).execute()
        if model.download.repo_path.exists() and model.download.revisions:
            raise CuadernoError(f"{model.download.repo_path} cannot be removed; is it in use, or read-only?")


def _downloads() -> list[Any]:
    with suppress(CacheNotFound):
        return [download for download in scan_cache_dir(constants.HF_HUB_CACHE).repos if download.repo_type == "model"]
    return []
