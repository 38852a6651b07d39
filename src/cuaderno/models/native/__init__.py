"""Open models on our own runtime, with no PyTorch, transformers or llama.cpp."""
