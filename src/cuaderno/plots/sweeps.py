"""The figure of a sweep."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from cuaderno.language import say
from cuaderno.language.display import visible
from cuaderno.plots.style import ACCENT, CONTRAST, INK, add_legend, prepare_axes

_COLOURS = (ACCENT, CONTRAST, INK, "#7b4ea3", "#3f8f29")
_MARKERS = "osD^vP"  # one more than the colours, so that thirty curves all differ
_LABEL_OFFSETS = ((-24, -13), (5, 5))  # in points: below and above, since curves often run close together
_LONGEST_NAME = 50


def trade_off(
    curves: Mapping[str, Sequence[tuple[float, float, str]]], ax: Axes | None = None, lang: str | None = None
) -> Axes:
    """Each curve is a list of (variety, log-probability for each token, label). Up and to the right is better."""
    ax = prepare_axes(ax, say("lab.sweep_title", lang), say("lab.variety_axis", lang), say("lab.likelihood_axis", lang))
    labelled: list[tuple[float, float]] = []
    heights = [likelihood for points in curves.values() for _, likelihood, _ in points]
    near = 0.045 * (max(heights) - min(heights))
    styles = zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_LABEL_OFFSETS))
    for (name, points), (colour, marker, offset) in zip(curves.items(), styles, strict=False):
        varieties, likelihoods, _ = zip(*points, strict=True)
        line = "-" if len(points) > 1 else ""
        ax.plot(varieties, likelihoods, marker + line, color=colour, label=visible(name, _LONGEST_NAME))
        for x, y, label in points:
            is_crowded = any(abs(x - other_x) < 0.05 and abs(y - other_y) < near for other_x, other_y in labelled)
            if label and not is_crowded:
                labelled.append((x, y))
                ax.annotate(label, (x, y), xytext=offset, textcoords="offset points", fontsize=8, color=colour)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.margins(x=0.1, y=0.1)
    add_legend(ax, "lower left")
    return ax
