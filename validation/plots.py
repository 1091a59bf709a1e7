"""The pictures, as SVG."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter

from validation.outputs import Columns

Values = npt.NDArray[Any]
Curves = Mapping[str, Mapping[int, float]]

_REFERENCE, _TEST, _THIRD = "#7aa6d2", "#c2410c", "#3f6212"
_BINS = 40
_ACROSS = 4
_PANEL_INCHES = 2.9

# A column's name is text, whatever signs it has.
mpl.rcParams.update({"text.parse_math": False, "svg.fonttype": "none", "font.size": 8, "svg.hashsalt": "sluice"})


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _panels(count: int, across: int) -> tuple[Figure, list[tuple[Axes, Axes]]]:
    """Each has a low one under it, for the ratio."""
    rows = math.ceil(count / across)
    figure = Figure((_PANEL_INCHES * _ACROSS, _PANEL_INCHES * rows))
    margins = {"left": 0.06, "right": 0.99, "bottom": 0.15 / rows, "top": 1 - 0.1 / rows}
    grid = figure.add_gridspec(rows, across, wspace=0.3, hspace=0.4, **margins)
    panels = []
    for place in range(count):
        pair = grid[place].subgridspec(2, 1, height_ratios=[3, 1], hspace=0.1)
        upper = figure.add_subplot(pair[0])
        lower = figure.add_subplot(pair[1], sharex=upper)
        upper.tick_params(which="both", labelbottom=False)
        lower.set_ylabel("test / ref.")
        panels.append((upper, lower))
    return figure, panels


def _overlay(panel: tuple[Axes, Axes], edges: Values, reference: Values, test: Values) -> None:
    upper, lower = panel
    centres = edges[:-1] / 2 + edges[1:] / 2
    upper.stairs(reference, edges, fill=True, color=_REFERENCE, label="reference")
    upper.plot(centres, test, ".", color=_TEST, markersize=4, label="test")
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = test / reference
    lower.axhline(1, color=_REFERENCE, linewidth=1)
    lower.plot(centres, ratio, ".", color=_TEST, markersize=4)
    reach = 1.3 * np.max(np.abs(ratio[np.isfinite(ratio)] - 1), initial=0.04)
    lower.set_ylim(max(1 - reach, -0.1 * reach), 1 + reach)


def _edges(values: Values) -> Values:
    if len(values) == 0:
        return np.array([0.0, 1.0])
    low, high = values.min(), values.max()
    # CLUE gives the largest float where there is no neighbour, which would leave one bin for all the rest.
    if high > 1e30 > low:
        high = values[values <= 1e30].max(initial=low)
    if high - low < _BINS and abs(low) < 2**32 and np.all(values == np.round(values)):
        return np.arange(low - 0.5, high + 1)
    margin = max(0.0, 1e-6 * max(abs(low), abs(high), 1e-30) - (high - low))
    return np.asarray(np.linspace(low - margin, high + margin, _BINS + 1))


def histograms(reference: Columns, test: Columns, titles: Mapping[str, str]) -> bytes:
    """Overlay the columns that have a title. NaN is left out, and what lies beyond the axis is in its last bin."""
    figure, panels = _panels(len(titles), _ACROSS)
    for panel, (name, title) in zip(panels, titles.items(), strict=True):
        sides = [side[name][~np.isnan(side[name])].astype(float).clip(-1e300, 1e300) for side in (reference, test)]
        both = np.concatenate(sides)
        edges = _edges(both[np.abs(both) < 1e300])
        counts = [np.histogram(values.clip(edges[0], edges[-1]), edges)[0] for values in sides]
        _overlay(panel, edges, *counts)
        panel[0].set_title(title)
        panel[0].yaxis.set_major_formatter(EngFormatter(sep=""))
    panels[0][0].legend()
    return _svg(figure)


def binned(reference: Columns, test: Columns, titles: Mapping[str, str], axis: str) -> bytes:
    """Overlay columns of two tables that have the same bins, in `low` and `high`."""
    inside = np.isfinite(reference["low"]) & np.isfinite(reference["high"])
    edges = np.append(reference["low"][inside], reference["high"][inside][-1])
    figure, panels = _panels(len(titles), max(len(titles), 3))
    for panel, (name, title) in zip(panels, titles.items(), strict=True):
        _overlay(panel, edges, reference[name][inside].astype(float), test[name][inside].astype(float))
        panel[0].set_title(title)
        panel[1].set_xlabel(axis)
        if edges[0] > 0 and edges[-1] > 10 * edges[0]:
            panel[1].set_xscale("log")
            panel[1].xaxis.set_major_formatter("{x:g}")
            panel[1].xaxis.set_minor_formatter(NullFormatter())
    panels[0][0].legend()
    return _svg(figure)


def scans(panels: Sequence[tuple[str, str, Curves]]) -> bytes:
    """Draw each y label, x label and set of curves on logarithmic axes."""
    figure = Figure((_PANEL_INCHES * _ACROSS, _PANEL_INCHES), layout="constrained")
    for axes, (quantity, setting, curves) in zip(figure.subplots(1, len(panels)), panels, strict=True):
        for (name, points), colour in zip(curves.items(), (_REFERENCE, _TEST, _THIRD), strict=False):
            axes.loglog(list(points), list(points.values()), "o-", color=colour, markersize=4, label=name)
        settings = sorted({value for points in curves.values() for value in points})
        axes.set_xticks(settings, map(str, settings))
        axes.set_xticks([], minor=True)
        low, high = axes.get_ylim()
        axes.set_ylim(10 ** math.floor(math.log10(low)), 10 ** math.ceil(math.log10(high)))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.set(title=quantity, xlabel=setting)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    return _svg(figure)
