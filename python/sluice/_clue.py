"""CLUE in one call."""

from typing import Any

import numpy as np

from sluice import _core, _lifetime
from sluice._array import Array
from sluice._events import to_columns
from sluice._pipeline import to_setting
from sluice._run import plan_of_source


def clue(x: Any, y: Any, *, dc: float, rhoc: float, layer: Any = None, weight: Any = None, **parameters: float) -> Any:
    """Return each point's cluster, counted from 0, or -1 for noise.

    It takes the parameters of the module `Clue`, and works in float32 on the device that `x` is on. The result is on
    that device too: a NumPy array on the host, and otherwise a `sluice.Array`.
    """
    given = {"x": x, "y": y, "layer": layer, "weight": weight}
    points, left_out = to_columns({name: column for name, column in given.items() if column is not None})
    if left_out:
        raise TypeError(next(iter(left_out.values())))
    device = points[0][1]._device
    configuration = _core.Configuration()
    configuration.set(None, "backend", device.backend)
    configuration.set(None, "devices", [device.index])
    for key, value in {"dc": dc, "rhoc": rhoc, **parameters, "type": "Clue", "hits": "source"}.items():
        configuration.set("clue", key, to_setting(key, value))

    # One event needs neither a thread nor the reading ahead of a `Pipeline`.
    job = _lifetime.new_job(configuration)
    job.set_source([plan_of_source("table", points, {})])
    job.set_results([("clue", False)], [])
    job.feed([points], None, None)
    job.end_input(False)
    with _lifetime.running(job):
        job.run_here()
    [(_, _, [columns])] = job.take(False)[0]
    clusters = Array(dict(columns)["cluster"])
    return np.asarray(clusters) if device.backend == "cpu" else clusters
