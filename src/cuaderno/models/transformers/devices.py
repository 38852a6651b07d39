"""Choosing where PyTorch runs, and saying so plainly when memory there runs out."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cuaderno.errors import OutOfMemoryError

# On a CPU or Apple's GPU, PyTorch raises a plain RuntimeError, so only its text tells.
_SIGNS = ("can't allocate memory", "cannot allocate memory", "out of memory", "not enough memory", "bad_alloc")


def best_device() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


@contextmanager
def memory_errors(model_name: str) -> Iterator[None]:
    """Turns PyTorch's ways of running out of memory into one line."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise out_of_memory(model_name) from error


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return True
    return any(sign in str(error).lower() for sign in _SIGNS)


def out_of_memory(model_name: str) -> OutOfMemoryError:
    return OutOfMemoryError(
        f"there is not enough memory for {model_name}; try fewer texts at once, a shorter text or a smaller model"
    )
