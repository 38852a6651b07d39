"""From a model's files to packed weights.

safetensors.py, gguf.py              the two kinds of file, each read as `StoredTensor`s (tensors.py, ggml_types.py)
hub_decoders.py, gguf_decoders.py    whether they hold a decoder that the runtime computes (decoders.py), and its config
encoders.py                          the same for an encoder
configs.py                           the checks that those share
packed.py, packed_folder.py          quantising and packing the weights once, and mapping the result
"""
