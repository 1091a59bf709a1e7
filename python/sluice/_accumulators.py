"""The results of accumulators."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Numbers = np.ndarray[Any, Any]


@dataclasses.dataclass(frozen=True, eq=False)
class Histogram:
    """Each bin has its lower edge, and not its upper one. `below`, `above` and `nan` count what lies in none.

    Only a weighted one has `weights` and `weights_squared`: the sums in each bin.
    """

    edges: Numbers
    counts: Numbers
    below: int
    above: int
    nan: int
    weights: Numbers | None = None
    weights_squared: Numbers | None = None

    def to_numpy(self) -> tuple[Numbers, Numbers]:
        """Return the bins' contents and their edges, in the form that `numpy.histogram` has."""
        return self.counts if self.weights is None else self.weights, self.edges


def to_result(columns: Mapping[str, Sequence[Any]]) -> Any:
    """Return a counter as an int, a total as a float, a `Histogram`, and any other kind as a dict of NumPy arrays."""
    if list(columns) in (["count"], ["sum"]) and len(only := next(iter(columns.values()))) == 1:
        return only[0]
    table = {name: np.array(values) for name, values in columns.items()}
    if list(table)[:3] != ["low", "high", "count"] or set(list(table)[3:]) - {"weight", "weight_squared"}:
        return table
    if table["low"][0] != -np.inf:  # Categories have no edges.
        return table
    # The rows are those of a written histogram: below, the bins, above, and NaN if there was any.
    above = len(table["low"]) - 1 - int(np.isnan(table["low"][-1]))
    counts = table["count"]
    weights = (table[name][1:above] if name in table else None for name in ("weight", "weight_squared"))
    flows = int(counts[0]), int(counts[above]), int(counts[above + 1 :].sum())
    return Histogram(table["low"][1 : above + 1], counts[1:above], *flows, *weights)
