"""The peer of the benchmark `scaling`. It prints its seconds as JSON; importing is not timed."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset  # read_table would import it while timed
import pyarrow.parquet

_TYPES = {"event": pa.uint64(), "x": pa.float32(), "y": pa.float32(), "layer": pa.int32(), "weight": pa.float32()}
_POINTS_PER_TILE = 8


def _read(path: str) -> Any:
    if path.endswith(".parquet"):
        return pyarrow.parquet.read_table(path)
    return pyarrow.csv.read_csv(path, convert_options=pyarrow.csv.ConvertOptions(column_types=_TYPES))


def _to_parquet(path: str, output: str) -> dict[str, Any]:
    pyarrow.parquet.write_table(_read(path), output)
    return {}


def _cluster(path: str, output: str, package: str) -> dict[str, Any]:
    """Call CLUEstering for each event, with pyarrow for the files. The events have one layer."""
    sys.path.insert(0, package)
    import CLUEstering

    start = time.perf_counter()
    hits = _read(path)
    columns = np.stack([hits[name].to_numpy() for name in ("x", "y", "weight")])
    borders = [0, *(np.flatnonzero(np.diff(hits["event"].to_numpy())) + 1), len(hits)]
    clusterer = CLUEstering.clusterer(5.0, 4.5, 10.0, 5.0, _POINTS_PER_TILE)
    found = [clusterer.fit_predict(columns[:, begin:end]) for begin, end in itertools.pairwise(borders)]
    hits = hits.append_column("cluster", pa.array(np.concatenate(found)))
    (pyarrow.parquet.write_table if output.endswith(".parquet") else pyarrow.csv.write_csv)(hits, output)
    return {"seconds": time.perf_counter() - start, "clusters": sum(int(ids.max()) + 1 for ids in found)}


if __name__ == "__main__":
    ways: dict[str, Callable[..., dict[str, Any]]] = {"convert": _to_parquet, "clue": _cluster}
    print(json.dumps(ways[sys.argv[1]](*sys.argv[2:])))
