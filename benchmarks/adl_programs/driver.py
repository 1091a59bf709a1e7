"""driver.py WAY QUERY FILE THREADS [BACKEND]: times one ADL query, or "all", and prints JSON.

WAY is sluice, memory, loops or awkward. The first pass compiles, and is timed apart.
"""

import importlib
import json
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.adl_programs.definitions import MEMBERS, columns_of, histograms_of

_EXAMPLE = Path(__file__).resolve().parents[2] / "docs" / "examples" / "adl.py"
_ENOUGH_SECONDS = 1
_REPEATED_EVENTS = 1_000_000_000

_Counts = dict[str, list[int]]


def _booked(queries: list[str], path: str, **job: Any) -> tuple[Any, dict[str, Any]]:
    import sluice

    example, events = runpy.run_path(str(_EXAMPLE)), sluice.open(path, **job)
    return events, {name: booked for query in queries for name, booked in example[query](events).items()}


def _with_sluice(queries: list[str], path: str, threads: int, backend: str) -> _Counts:
    _, booked = _booked(queries, path, threads=threads, backend=backend)
    return {name: each.result().values(flow=True).astype(int).tolist() for name, each in booked.items()}


def _from_pinned_memory(queries: list[str], path: str, threads: int, backend: str) -> dict[str, Any]:
    events, _booked_until_built = _booked(queries, path, threads=threads, backend=backend, events=_REPEATED_EVENTS)
    pipeline = events.pipeline().set("source", type="RepeatReader")
    pipeline.accumulate()
    return dict(pipeline.report)


def _with_peer(module: str, queries: list[str], path: str, threads: int) -> _Counts:
    import pyarrow.parquet as pq

    fill, metadata = importlib.import_module(f"benchmarks.adl_programs.{module}").fill, pq.read_metadata(path)

    def fill_group(query: str, group: int) -> Any:
        file = pq.ParquetFile(path, metadata=metadata)
        return fill(query, file.read_row_group(group, columns_of(query), use_threads=False))

    groups = range(metadata.num_row_groups)
    counts: _Counts = {}
    with ThreadPoolExecutor(threads) as pool:
        for query in queries:
            total: Any = sum(pool.map(fill_group, [query] * len(groups), groups))
            counts.update(zip(histograms_of(query), total.tolist(), strict=True))
    return counts


def _timed(run: Callable[[], _Counts]) -> dict[str, Any]:
    seconds: list[float] = []
    while len(seconds) < 2 or sum(seconds[1:]) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        counts = run()
        seconds.append(time.perf_counter() - start)
    return {"seconds": statistics.median(seconds[1:]), "first_seconds": seconds[0], "counts": counts}


def _measure(way: str, query: str, path: str, threads: str, backend: str = "cpu") -> dict[str, Any]:
    queries = list(MEMBERS) if query == "all" else [query]
    if way == "memory":
        return _from_pinned_memory(queries, path, int(threads), backend)
    if way == "sluice":
        return _timed(lambda: _with_sluice(queries, path, int(threads), backend))
    return _timed(lambda: _with_peer("loops" if way == "loops" else "columnar", queries, path, int(threads)))


if __name__ == "__main__":
    print(json.dumps(_measure(*sys.argv[1:])))
