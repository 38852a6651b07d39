"""Read, measure and bound how a language model chooses each token."""

from typing import TYPE_CHECKING

import lazy_loader

# The names come from __init__.pyi and load on first use, so `import cuaderno` stays instant.
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
