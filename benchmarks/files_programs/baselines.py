"""baselines.py NAME THREADS PATH...: times a baseline of the benchmark `files`, and prints its report as JSON."""

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

_Report = dict[str, Any]

_PYARROW = f"pyarrow {pa.__version__}"
_HIT_TYPES = {"event": pa.int64(), "x": pa.float32(), "y": pa.float32(), "layer": pa.int32(), "weight": pa.float32()}
_BINS = 128  # As in histogram.toml.
_EVENTS_PER_ROOT_TASK = 250_000  # A whole number of baskets.


def _faster_of_two(action: Callable[[], _Report]) -> _Report:
    """The first pass also starts the threads and fills the memory pool."""

    def timed() -> _Report:
        start = time.perf_counter()
        return {**action(), "seconds": time.perf_counter() - start}

    return min(timed(), timed(), key=lambda report: report["seconds"])


def _map_row_groups(
    pool: Executor, paths: list[str], use: Callable[[Any], Any], columns: list[str] | None
) -> list[Any]:
    def read(path: str, metadata: Any, group: int) -> Any:
        with pyarrow.parquet.ParquetFile(path, metadata=metadata) as file:
            return use(file.read_row_group(group, columns, use_threads=False))

    tasks = []
    for path in paths:
        metadata = pyarrow.parquet.read_metadata(path)
        tasks += [pool.submit(read, path, metadata, group) for group in range(metadata.num_row_groups)]
    return [task.result() for task in tasks]


def _read_parquet(pool: Executor, *paths: str) -> _Report:
    return _faster_of_two(lambda: {"rows": sum(_map_row_groups(pool, list(paths), len, None)), "note": _PYARROW})


def _read_csv(_: Executor, path: str) -> _Report:
    options = pyarrow.csv.ConvertOptions(column_types=_HIT_TYPES)
    note = f"{_PYARROW}, on one file"
    return _faster_of_two(lambda: {"rows": len(pyarrow.csv.read_csv(path, convert_options=options)), "note": note})


def _encode_parquet(pool: Executor, output: str, *paths: str) -> _Report:
    """Each row group becomes a Parquet file in memory, so the output is the right size but has several footers."""
    groups_of = {path: _map_row_groups(pool, [path], lambda group: group, None) for path in set(paths)}
    groups = [group for path in paths for group in groups_of[path]]
    names = (Path(f"{output}-{attempt}") for attempt in range(2))

    def encode(group: Any) -> Any:
        encoded = pa.BufferOutputStream()
        pyarrow.parquet.write_table(group, encoded, row_group_size=len(group))
        return encoded.getvalue()

    def write() -> _Report:
        with next(names).open("wb") as file:
            file.writelines(pool.map(encode, groups))
            return {"note": f"{_PYARROW}, output {file.tell() / 2**20:,.0f} MiB"}

    return _faster_of_two(write)


def _count_central(pt: Any, eta: Any) -> Any:
    counts = np.zeros(_BINS, np.int64)
    for row in range(len(pt)):
        if abs(eta[row]) < 1 and 0 <= pt[row] < _BINS:
            counts[int(pt[row])] += 1
    return counts


def _compile_loop() -> Any:
    import numba

    column = numba.types.Array(numba.float32, 1, "C", readonly=True)
    return numba.njit((column, column), nogil=True)(_count_central)


def _histogram_parquet(pool: Executor, path: str) -> _Report:
    loop = _compile_loop()

    def count(group: Any) -> Any:
        return sum(loop(*(lists.flatten().to_numpy() for lists in batch.columns)) for batch in group.to_batches())

    def run() -> _Report:
        return {
            "counts": np.sum(_map_row_groups(pool, [path], count, ["pt", "eta"]), axis=0).tolist(),
            "note": _PYARROW,
        }

    return _faster_of_two(run)


def _histogram_root(pool: Executor, path: str) -> _Report:
    import awkward as ak
    import uproot

    loop = _compile_loop()

    def run() -> _Report:
        with uproot.open(path, handler=uproot.MemmapSource, array_cache=None) as file:
            tree = file["Events"]

            def count(first: int) -> Any:
                entries = {"entry_start": first, "entry_stop": first + _EVENTS_PER_ROOT_TASK}
                return loop(*(ak.flatten(tree[name].array(**entries)).to_numpy() for name in ("pt", "eta")))

            counts = list(pool.map(count, range(0, tree.num_entries, _EVENTS_PER_ROOT_TASK)))
        return {"counts": np.sum(counts, axis=0).tolist(), "note": f"uproot {uproot.__version__}"}

    return _faster_of_two(run)


if __name__ == "__main__":
    baselines: dict[str, Callable[..., _Report]] = {
        "read-parquet": _read_parquet,
        "read-csv": _read_csv,
        "encode-parquet": _encode_parquet,
        "histogram-parquet": _histogram_parquet,
        "histogram-root": _histogram_root,
    }
    pa.set_cpu_count(int(sys.argv[2]))
    with ThreadPoolExecutor(int(sys.argv[2])) as threads:
        print(json.dumps(baselines[sys.argv[1]](threads, *sys.argv[3:])))
