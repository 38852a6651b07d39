"""Running a tiny network of made-up weights, whose results are known bit for bit.

The kernels are compiled on the user's machine, for a processor and by an LLVM that may never have been tried. So before
a model is first used in a process, the very code that will run it must give these digests. It takes milliseconds.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from cuaderno.errors import CuadernoError
from cuaderno.runtime import rope
from cuaderno.runtime.batch import Chunk
from cuaderno.runtime.decoder import Decoder, DecoderConfig
from cuaderno.runtime.encoder import Encoder, EncoderConfig
from cuaderno.runtime.files import decoders, encoders
from cuaderno.runtime.formats import BLOCK, INT8, Floats, QuantizedWeights, WeightFormat, pack
from cuaderno.runtime.pages import Pages
from cuaderno.runtime.weights import Weights
from cuaderno.simd.dot_products import dot_products

DECODER_DIGESTS = {
    WeightFormat(8): "025d27aacd359798",
    WeightFormat(4): "ccb658590b2e13a0",
    WeightFormat(4, has_offsets=True): "96eab7e255fa217c",
    WeightFormat(5): "6e109e8495c6298d",
    WeightFormat(5, has_offsets=True): "25a180b633b80310",
    WeightFormat(6, groups=2): "dbb040ff96bffbad",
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
_ENCODER = EncoderConfig(
    vocabulary_size=40, context_length=128, hidden_size=64, mlp_size=64, heads=2, layers=2, norm_epsilon=1e-5, labels=3
)
_CHUNKS = (66, 5, 4, 2, 1)

# By the number of distance buckets: RoBERTa, and DeBERTa.
ENCODER_DIGESTS = {
    0: "04e65f622b4eab65",
    16: "b5fe10f5b14d7ed5",
}


def check_decoder_kernels(weights: Weights) -> None:
    """Those that these weights need."""
    for weight_format in {matrix.format for matrix in weights.matrices.values()}:
        require_digest(decoder_digest(weight_format), DECODER_DIGESTS[weight_format])


def check_encoder_kernels(config: EncoderConfig) -> None:
    buckets = 16 if config.distance_buckets else 0
    require_digest(encoder_digest(buckets), ENCODER_DIGESTS[buckets])


def require_digest(found: str, expected: str) -> None:
    if found != expected:
        raise CuadernoError(
            f"the runtime's kernels ({dot_products().name}) fail their check on this processor, so nothing is run "
            "with them. Please report it. NUMBA_CPU_NAME=generic compiles plain ones"
        )


@cache
def decoder_digest(weight_format: WeightFormat) -> str:
    required, optional = decoders.weight_shapes(_DECODER)
    decoder = Decoder(
        _DECODER, made_up_weights(required | optional, weight_format), threads=1, pass_tokens=max(_CHUNKS)
    )
    pages, logits = Pages(), []
    for size in _CHUNKS:
        pages = pages.grown_to(pages.length + size, _DECODER.page_shape)
        logits.append(decoder.forward([Chunk(_made_up_tokens(size), pages, wanted=range(size))]))
    return digest_of(np.concatenate(logits))


@cache
def encoder_digest(distance_buckets: int) -> str:
    config = replace(_ENCODER, distance_buckets=distance_buckets)
    encoder = Encoder(config, made_up_weights(encoders.weight_shapes(config), INT8), 1, most_tokens=max(_CHUNKS))
    return digest_of(np.concatenate([encoder.forward([_made_up_tokens(size)]) for size in _CHUNKS]))


def _made_up_tokens(count: int) -> list[int]:
    return [int(byte) % _DECODER.vocabulary_size for byte in _made_up_bytes("tokens", (count,))]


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
