"""From a model's files to packed weights.

safetensors.py, gguf.py    the two kinds of file, each read as `StoredTensor`s (tensors.py, ggml_types.py)
decoders.py                which of them hold a decoder that the runtime computes, and its config
packed.py                  quantising and packing them once, and mapping the result
"""
