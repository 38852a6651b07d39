"""Search by meaning: a vector for each window, and a reranker for the best few. Both models run on this machine."""

import json
import re
import sqlite3
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cuaderno.language.progress import Progress
from cuaderno.notebook.retrieval import tables
from cuaderno.notebook.retrieval.candidates import Candidate

if TYPE_CHECKING:
    from cuaderno.models.native.encoders import Embedder, Reranker

EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

_EMBEDDED_AT_ONCE = 256  # in one transaction; Ctrl-C loses no more
_COMPARED_AT_ONCE = 4096  # so that memory does not grow with the vault
_STORED_AS = np.dtype("<f2")
# LaTeX's layout takes many tokens, and tells an encoder nothing.
_LATEX_LAYOUT = re.compile(r"\\(?:text|math[a-z]+|left|right|displaystyle|(?:begin|end)\{\w+\*?\})|[${}~&\\]")
_loading = threading.Lock()


def embedder() -> "Embedder":
    with _loading:
        return _load_embedder()


def reranker() -> "Reranker":
    with _loading:
        return _load_reranker()


def embed_new_windows(connection: sqlite3.Connection, progress: Progress) -> None:
    from cuaderno.models.revisions import on_the_runtime, revision_of  # the models package is slow to import

    model = embedder()
    identity = f"{EMBEDDER}@{on_the_runtime(revision_of(EMBEDDER))}".encode()
    if tables.fact(connection, "embedder") != identity:
        with tables.transaction(connection, write=True):
            connection.execute("DELETE FROM vectors")
            tables.set_fact(connection, "embedder", identity)

    rows = connection.execute("SELECT DISTINCT digest FROM windows WHERE digest NOT IN (SELECT digest FROM vectors)")
    missing = [digest for (digest,) in rows]
    for start in range(0, len(missing), _EMBEDDED_AT_ONCE):
        progress("embed", start, len(missing))
        # Another command may have done some of them meanwhile.
        windows = connection.execute(
            """SELECT digest, context, text FROM windows WHERE digest IN (SELECT value FROM json_each(?))
            AND digest NOT IN (SELECT digest FROM vectors) GROUP BY digest""",
            (json.dumps(missing[start : start + _EMBEDDED_AT_ONCE]),),
        ).fetchall()
        if not windows:
            continue
        vectors = model.embed([as_read(context, text) for _, context, text in windows]).astype(_STORED_AS)
        with tables.transaction(connection, write=True):
            pairs = [(window[0], vector.tobytes()) for window, vector in zip(windows, vectors, strict=True)]
            connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", pairs)


class Similarities:
    """The cosine between one question and every window."""

    def __init__(self, connection: sqlite3.Connection, question: str) -> None:
        (vector,) = embedder().embed([question])
        digests: list[int] = []
        cosines = [np.zeros(0, np.float32)]
        rows = connection.execute("SELECT digest, vector FROM vectors ORDER BY digest")
        while chunk := rows.fetchmany(_COMPARED_AT_ONCE):
            digests += [digest for digest, _ in chunk]
            cosines.append(_cosines([stored for _, stored in chunk], vector))
        self._connection = connection
        self._digests = np.array(digests, np.int64)
        self._cosines = np.concatenate(cosines)

    def nearest_windows(self, count: int) -> list[int]:
        nearest = self._digests[np.argsort(-self._cosines, kind="stable")[:count]]
        rows = self._connection.execute(
            "SELECT min(id) FROM windows WHERE digest IN (SELECT value FROM json_each(?)) GROUP BY digest",
            (json.dumps(nearest.tolist()),),
        )
        return [window_id for (window_id,) in rows]

    def of(self, candidate: Candidate) -> float:
        """0 for a window that another command has just added, and not yet embedded."""
        position = int(np.searchsorted(self._digests, candidate.digest))
        is_embedded = position < len(self._digests) and self._digests[position] == candidate.digest
        return float(self._cosines[position]) if is_embedded else 0.0


def reranked(questions: Sequence[str], candidates: Sequence[Candidate]) -> list[float]:
    """The reranker's log-odds for each pair."""
    texts = [as_read(candidate.context, candidate.text) for candidate in candidates]
    return reranker().score(questions, texts) if texts else []


def as_read(context: str, text: str) -> str:
    """A window as the encoders get it. Notes often name their subject only in a title."""
    text = f"{context}: {text}" if context else text
    return " ".join(_LATEX_LAYOUT.sub(" ", text).split()) if "$" in text else text


def _cosines(stored: list[bytes], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    from cuaderno.runtime.kernels.cosines import cosines  # imports Numba

    if set(map(type, stored)) != {bytes} or set(map(len, stored)) != {len(vector) * _STORED_AS.itemsize}:
        raise tables.DamagedIndexError("a vector is damaged")
    return cosines(b"".join(stored), vector)


@cache
def _load_embedder() -> "Embedder":
    from cuaderno.models.native.encoders import Embedder  # imports Numba

    return Embedder(EMBEDDER)


@cache
def _load_reranker() -> "Reranker":
    from cuaderno.models.native.encoders import Reranker

    return Reranker(RERANKER, _load_embedder().tokenizer)  # both have XLM-RoBERTa's vocabulary
