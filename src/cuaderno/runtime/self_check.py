"""Running a tiny network of made-up weights, whose results are known bit for bit.

The kernels are compiled on the user's machine, for a processor and by an LLVM that may never have been tried. So before
a model is first used in a process, the very code that will run it must give these digests. It takes milliseconds.
"""

import hashlib
from collections.abc import Mapping
from functools import cache

import numpy as np

from cuaderno.errors import CuadernoError
from cuaderno.runtime import rope
from cuaderno.runtime.batch import Chunk
from cuaderno.runtime.decoder import Decoder, DecoderConfig
from cuaderno.runtime.files.decoders import weight_shapes
from cuaderno.runtime.formats import BLOCK, Floats, QuantizedWeights, WeightFormat, pack
from cuaderno.runtime.pages import Pages
from cuaderno.runtime.weights import Weights
from cuaderno.simd.dot_products import dot_products

DECODER_DIGESTS = {
    WeightFormat(8): "bd20cdf6bcf61606",
    WeightFormat(4): "fee635aa49710e5b",
    WeightFormat(4, has_offsets=True): "cf753172d5631535",
    WeightFormat(5): "8add735cc9a8c9c7",
    WeightFormat(5, has_offsets=True): "bfd4b1251e48dd59",
    WeightFormat(6, groups=2): "cdcbadeabf341a4e",
}
# Heads of 96 take both the wide and the narrow products, and the chunks take every height of tile.
_DECODER = DecoderConfig(
    vocabulary_size=40,
    context_length=128,
    hidden_size=64,
    mlp_size=64,
    heads=2,
    kv_heads=1,
    head_size=96,
    windows=(50,),
    rope_frequencies=tuple(rope.frequencies(10_000.0, 96)),
    norm_epsilon=1e-5,
    attention_scale=0.1,
    residual_scale=0.7,
)
_CHUNKS = (66, 4, 2, 1)


def check_decoder_kernels(weights: Weights) -> None:
    """Those that these weights need."""
    for weight_format in {matrix.format for matrix in weights.matrices.values()}:
        require_digest(decoder_digest(weight_format), DECODER_DIGESTS[weight_format])


def require_digest(found: str, expected: str) -> None:
    if found != expected:
        raise CuadernoError(
            f"the runtime's kernels ({dot_products().name}) fail their check on this processor, so nothing is run "
            "with them. Please report it. NUMBA_CPU_NAME=generic compiles plain ones"
        )


@cache
def decoder_digest(weight_format: WeightFormat) -> str:
    required, optional = weight_shapes(_DECODER)
    decoder = Decoder(
        _DECODER, made_up_weights(required | optional, weight_format), threads=1, pass_tokens=max(_CHUNKS)
    )
    pages, logits = Pages(), []
    for size in _CHUNKS:
        tokens = _made_up_bytes(f"tokens {size}", (size,)) % _DECODER.vocabulary_size
        pages = pages.grown_to(pages.length + size, _DECODER.page_shape)
        logits.append(decoder.forward([Chunk(tokens.tolist(), pages, wanted=range(size))]))
    return digest_of(np.concatenate(logits))


def digest_of(results: Floats) -> str:
    return hashlib.sha256(results.astype("<f4").tobytes()).hexdigest()[:16]


def made_up_weights(shapes: Mapping[str, tuple[int, ...]], weight_format: WeightFormat) -> Weights:
    matrices, vectors = {}, {}
    for name, shape in shapes.items():
        if len(shape) == 1:
            vectors[name] = (_made_up_bytes(name, shape) / 256 - 0.25).astype(np.float32)
            continue
        groups = shape[0], shape[1] // BLOCK * weight_format.groups
        codes = _made_up_bytes(name, shape) >> (8 - weight_format.bits)
        scales = (_made_up_bytes(f"{name} scales", groups) / 256 / 2**weight_format.bits).astype(np.float16)
        offsets = -scales * np.float16(2 ** (weight_format.bits - 1)) if weight_format.has_offsets else None
        matrices[name] = pack(QuantizedWeights(weight_format, codes, scales, offsets))
    return Weights(matrices, vectors)


def _made_up_bytes(seed: str, shape: tuple[int, ...]) -> np.ndarray:
    """From a hash, since NumPy does not promise that its generators stay the same."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(int(np.prod(shape))), np.uint8).reshape(shape)
