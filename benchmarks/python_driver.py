"""Times the package in a process of its own: python_driver.py PACKAGE EVENTS CONFIG CLUSTERS BACKEND CALL."""

import itertools
import json
import os
import sys
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_WARM_UP_SECONDS = 1
_SECONDS = 2


def _read_events(path: str) -> list[dict[str, Any]]:
    with Path(path).open() as file:
        names = file.readline().strip().split(",")
    table = dict(zip(names, np.loadtxt(path, delimiter=",", skiprows=1, unpack=True), strict=True))
    types = {"x": "float32", "y": "float32", "layer": "int32", "weight": "float32"}
    return [
        {name: table[name][table["event"] == event].astype(dtype) for name, dtype in types.items()}
        for event in np.unique(table["event"])
    ]


def _rate(results: Iterator[Any], clusters: int, seconds: float) -> float:
    start = time.perf_counter()
    for count, result in enumerate(results, 1):
        if (found := np.asarray(result).max() + 1) != clusters:
            sys.exit(f"an event has {found} clusters, not {clusters}")
        if (elapsed := time.perf_counter() - start) > seconds:
            return count / elapsed
    return 0


def main(package: str, events_file: str, config: str, clusters: str, backend: str, call: str) -> None:
    """Print the rate."""
    if call == "clue on one core":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    sys.path.insert(0, package)
    import sluice

    events = _read_events(events_file)
    results: Iterator[Any]
    if call != "pipeline":
        module = tomllib.loads(Path(config).read_text())["modules"]["clue"]
        cuts = {key: value for key, value in module.items() if key not in {"type", "hits"}}
        given = events if backend == "cpu" else [sluice.astable(event).to(backend) for event in events]
        results = (sluice.clue(**event, **cuts) for event in itertools.cycle(given))
    else:
        pipeline = sluice.Pipeline.from_toml(config, backend=backend).remove("check")
        results = (event["clue"]["cluster"] for event in pipeline.run(itertools.cycle(events), host=True))
    _rate(results, int(clusters), _WARM_UP_SECONDS)
    print(json.dumps({"events_per_second": _rate(results, int(clusters), _SECONDS)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
