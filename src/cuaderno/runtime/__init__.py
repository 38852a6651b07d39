"""From weights to logits, in Numba, with the same bits on every processor.

Start with decoder.py, which is the forward pass. It is written down once as a `Graph` (graph.py) of kernels
(kernels/), which threads then run (tasks.py).

formats.py, weights.py, files/          quantised weights, and how they get here from a model's files
activations.py, batch.py, pages.py      a pass's rows, where each stands, and the KV cache's pages
encoder.py                              the forward pass of the notebook's encoders
rope.py, distances.py                   how each kind of network tells positions apart
self_check.py                           the known results that the compiled kernels must give
"""
