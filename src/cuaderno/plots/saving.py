"""Saving figures to a file."""

import io
import os
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuaderno.errors import InputError
from cuaderno.outputs.files import OutputKind
from cuaderno.outputs.plot_seal import PLOT_FORMATS, is_unedited_plot, sealed_plot

Panel = Callable[[Axes], object]  # draws one plot on the axes that it is given
_PLOT = OutputKind("plot", is_unedited_plot)
_DOTS_PER_INCH = 130


def check_target(path: Path) -> None:
    """Refuses a path that `save` would refuse."""
    if _format_of(path) not in PLOT_FORMATS:
        endings = ", ".join(f".{name}" for name in PLOT_FORMATS)
        raise InputError(f"{path}: a plot's name must end in {endings}")
    _PLOT.check_target(path)


def save(path: str | os.PathLike[str], panels: Sequence[Panel], size: tuple[float, float] = (8, 4.2)) -> None:
    """Writes the panels, one under another, as PNG, SVG or PDF. `size` is each panel's, in inches.

    The only file that it replaces is a plot that it wrote and that nobody has edited.
    """
    path = Path(path)
    check_target(path)
    image_format = _format_of(path)
    image = _render(panels, size, image_format)
    _PLOT.write(path, sealed_plot(image, image_format))


def _format_of(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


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
