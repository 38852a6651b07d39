"""From logits to a token. This layer knows arrays only: no text, no files, no model.

Start at `formulas.py` for the definitions and at `filters.py` for each decoding strategy.
"""

from typing import TYPE_CHECKING

import lazy_loader

if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
