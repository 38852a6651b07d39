"""`owner/repo:Q4_K_M`: a GGUF file from the hub, named by its quantisation as llama.cpp names it."""

import re
from contextlib import suppress
from pathlib import Path

from cuaderno.errors import InputError
from cuaderno.models.downloads import download_files, files_on_the_hub

_NAME = re.compile(r"(?P<repository>[\w.-]+/[\w.-]+):(?P<quantisation>[\w.-]+)")
_SHARD = re.compile(r"-(?P<number>\d{5})-of-(?P<count>\d{5})(?=\.gguf$)")
_QUANTISATION = re.compile(r"(?<![a-z\d])(?:I?Q\d\w*|TQ\d_\d|B?F(?:P)?\d\d|MXFP4)", re.IGNORECASE)


def is_hub_gguf(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def downloaded_file(name: str, revision: str | None) -> Path | None:
    """The file, if the hub's cache on this machine has all of it. Nothing is asked of the hub."""
    from huggingface_hub import scan_cache_dir
    from huggingface_hub.errors import CacheNotFound

    repository, quantisation = name.split(":")
    with suppress(CacheNotFound):
        snapshots = [one for held in scan_cache_dir().repos if held.repo_id == repository for one in held.revisions]
        for snapshot in snapshots:
            if (revision or "main") in {*snapshot.refs, snapshot.commit_hash}:
                files = [file.file_path.relative_to(snapshot.snapshot_path).as_posix() for file in snapshot.files]
                shards = _shards_of(quantisation, files)
                if shards and set(shards) <= set(files):
                    return snapshot.snapshot_path / shards[0]
    return None


def download(name: str, revision: str | None) -> Path:
    """The file's path, or the first shard's, from which llama.cpp finds the others."""
    path = downloaded_file(name, revision)
    if path:
        return path
    repository, quantisation = name.split(":")
    files = files_on_the_hub(repository, revision)
    if shards := _shards_of(quantisation, files):
        return download_files(repository, shards, revision)[0]
    offered = sorted({kind.upper() for file in _models(files) for kind in _QUANTISATION.findall(Path(file).name)})
    if not offered:
        raise InputError(f"{repository} has no GGUF file; leave out :{quantisation} to run its safetensors")
    raise InputError(f"{repository} has no {quantisation} file; it has {', '.join(offered)}")


def _shards_of(quantisation: str, files: list[str]) -> list[str]:
    """Q4_K must not take Q4_K_M's file, nor F16 BF16's."""
    pattern = re.compile(rf"(?<![a-z\d]){re.escape(quantisation)}(?![\w])", re.IGNORECASE)
    matching = sorted(
        (file for file in _models(files) if pattern.search(Path(file).name)), key=lambda file: (len(file), file)
    )
    return all_shards(matching[0]) if matching else []


def all_shards(file: str) -> list[str]:
    """The files of a model that is split into several, from one of them; or else that file alone."""
    shard = _SHARD.search(file)
    if not shard:
        return [file]
    count = shard["count"]
    return [_SHARD.sub(f"-{number:05}-of-{count}", file) for number in range(1, int(count) + 1)]


def _models(files: list[str]) -> list[str]:
    """An "mmproj" file is a model's image encoder."""
    return [file for file in files if file.lower().endswith(".gguf") and "mmproj" not in file.lower()]
