"""CLUE in one call."""

from typing import Any

import numpy as np

from sluice._array import Array
from sluice._events import to_product
from sluice._pipeline import Pipeline


def clue(x: Any, y: Any, *, dc: float, rhoc: float, layer: Any = None, weight: Any = None, **parameters: float) -> Any:
    """Return each point's cluster, counted from 0, or -1 for noise.

    It takes the parameters of the module `Clue`, and works in float32 on the device that `x` is on. The result is on
    that device too: a NumPy array on the host, and otherwise a `sluice.Array`.
    """
    given = {"x": x, "y": y, "layer": layer, "weight": weight}
    columns = dict(to_product({name: column for name, column in given.items() if column is not None}, "the points"))
    device = Array(columns["x"]).device
    pipeline = Pipeline(backend=device.backend, devices=[device.index])
    pipeline.add("clue", "Clue", hits="source", dc=dc, rhoc=rhoc, **parameters)
    [event] = pipeline.run([{name: Array(column) for name, column in columns.items()}])
    clusters = event["clue"]["cluster"]
    return np.asarray(clusters) if device.backend == "cpu" else clusters
