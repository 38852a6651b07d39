"""From logits to a token. This layer knows arrays only: no text, no files, no model.

Start at `formulas.py`, which has softmax, entropy, top-k and top-p as their definitions read. A fast draw goes
from `sampler.py` through `chain.py` to `kernels/drawing.py`, which runs the functions of `filters.py`.
"""

from typing import TYPE_CHECKING

import lazy_loader

if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
