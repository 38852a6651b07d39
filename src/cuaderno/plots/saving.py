"""Saving figures to a file."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuaderno.errors import CuadernoError

Panel = Callable[[Axes], object]  # draws one plot on the axes that it is given
_DOTS_PER_INCH = 130


def save(path: Path, panels: Sequence[Panel], size: tuple[float, float] = (8, 4.2)) -> None:
    """Writes the panels, one under another, in the format that the file's ending names."""
    image = _render(panels, size, path.suffix[1:].lower())
    try:
        path.write_bytes(image)
    except OSError as error:
        raise CuadernoError(f"{path} cannot be written: {error.strerror}") from error


def _render(panels: Sequence[Panel], size: tuple[float, float], image_format: str) -> bytes:
    width, height = size
    figure = Figure(figsize=(width, height * len(panels)), layout="constrained")
    for row, draw in enumerate(panels, start=1):
        draw(figure.add_subplot(len(panels), 1, row))
    image = io.BytesIO()
    with warnings.catch_warnings():
        # A token may be in any script. What the font lacks is drawn as a box, which says enough.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(image, format=image_format, dpi=_DOTS_PER_INCH)
    return image.getvalue()
