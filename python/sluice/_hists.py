"""The tables of histograms and cutflows as `hist.Hist`. The process that writes ROOT files uses this too."""

from collections.abc import Mapping, Sequence
from typing import Any

import hist
import numpy as np

_Table = Mapping[str, Sequence[Any]]
_Numbers = np.ndarray[Any, Any]


def to_hist(table: _Table, axes: Sequence[Any] | None = None) -> Any:
    """Return a histogram with the table's sums. Without `axes`, those follow from its edges."""
    if "name" in table:
        axes, places = [hist.axis.StrCategory(list(table["name"]), name="filter")], [np.arange(len(table["name"]))]
    else:
        prefixes = [name.removesuffix("low") for name in table if name.endswith("low")]
        edges = [[np.asarray(table[prefix + side], np.float64) for side in ("low", "high")] for prefix in prefixes]
        axes = axes or [_axis(name, *both) for name, both in zip("xyz", edges, strict=False)]
        places = [_places(low, axis) for (low, _), axis in zip(edges, axes, strict=True)]
    is_weighted = "weight" in table
    result = hist.Hist(*axes, storage=hist.storage.Weight() if is_weighted else hist.storage.Double())
    view: Any = result.view(flow=True)
    sums = {"weight": view["value"], "weight_squared": view["variance"]} if is_weighted else {"count": view}
    for name, bins in sums.items():
        np.add.at(bins, tuple(places), np.asarray(table[name], np.float64))
    return result


def to_root(table: _Table, axes: Sequence[Any] | None = None, title: str = "") -> Any:
    """Return the same as a TH1D, TH2D or TH3D that uproot can write."""
    import uproot

    given = to_hist(table, axes)
    # uproot drops all underflows and overflows if one axis lacks either, as categories do.
    padded = [a if a.traits.underflow else hist.axis.Regular(a.size, 0, a.size, label=a.label) for a in given.axes]
    plain = hist.Hist(*padded, storage=given.storage_type(), label=title)
    plain.view(flow=True)[tuple(slice(0 if a.traits.underflow else 1, None) for a in given.axes)] = given.view(True)
    written = uproot.to_writable(plain)
    for place, axis in enumerate(given.axes):
        written.axis(place)._members["fLabels"] = uproot.to_writable(hist.Hist(axis)).axis().member("fLabels")
    # uproot would take the sum of the weights for both.
    (common,) = written.base(uproot.models.TH.Model_TH1_v8)
    common._members["fEntries"] = float(table["count"][0] if "name" in table else sum(table["count"]))
    common._members["fTsumw2"] = float(np.sum(given.view()["variance"] if "weight" in table else given.view()))
    return written


def _axis(name: str, low: _Numbers, high: _Numbers) -> Any:
    if low[0] == high[0]:
        return hist.axis.IntCategory([int(value) for value in dict.fromkeys(low[~np.isnan(low)])], name=name)
    edges = np.unique(low[np.isfinite(low)])
    regular = hist.axis.Regular(len(edges) - 1, edges[0], edges[-1], name=name)
    is_regular = np.allclose(edges, regular.edges, rtol=0, atol=1e-9 * (edges[1] - edges[0]))
    return regular if is_regular else hist.axis.Variable(edges, name=name)


def _places(low: _Numbers, axis: Any) -> _Numbers:
    """Return each row's place along the axis. NaN goes into the overflow, as it does in hist and in ROOT."""
    _, first_rows, ranks = np.unique(low, return_index=True, return_inverse=True)
    places = np.argsort(np.argsort(np.where(np.isnan(low[first_rows]), len(low), first_rows)))
    return np.asarray(np.minimum(places[ranks], axis.extent - 1))
