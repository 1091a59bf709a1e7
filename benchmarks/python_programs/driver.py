"""Times the package in a process of its own, and prints each way's rate: driver.py WORK BACKEND [FILE]."""

import itertools
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa

import sluice

Rates = dict[str, float]

_EVENTS_PER_CHUNK = 3_000
_CUTS = {"dc": 5.0, "rhoc": 4.5}
_STEPS = {"cpu": (1 << 17, 1 << 14, 1 << 12, 1 << 11), "cuda": (1 << 14, 1 << 17, 1 << 21)}


def _rate(work: Callable[[], object], count: int, seconds: float = 1.5) -> float:
    """Return the median rate of some calls that each do `count` things, after one to warm up."""
    work()
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return count / statistics.median(times)


def _call_rate(call: Callable[[], object]) -> float:
    def repeat() -> None:
        for _ in range(2_000):
            call()

    return _rate(repeat, 2_000, 0.5)


def _require(holds: object, what: str) -> None:
    if not holds:
        sys.exit(f"a result is wrong: {what}")


def showers(backend: str, path: str) -> Rates:
    """Cluster the events of an Arrow file from the host's memory, and bring all five columns back to it."""
    hits = pa.ipc.open_file(path).read_all().combine_chunks()
    starts = np.append(np.flatnonzero(np.diff(hits["event"].to_numpy(), prepend=-1)), len(hits))
    events = len(starts) - 1
    borders = [*range(0, events, _EVENTS_PER_CHUNK), events]
    tables = [hits.slice(starts[first], starts[end] - starts[first]) for first, end in itertools.pairwise(borders)]
    columns = {name: hits[name].to_numpy() for name in ("x", "y", "layer", "weight")}
    lists = ak.zip({name: ak.unflatten(cells, np.diff(starts)) for name, cells in columns.items()}, depth_limit=1)
    arrays = [lists[first:end] for first, end in itertools.pairwise(borders)]
    singles = [{name: cells[first:end] for name, cells in columns.items()} for first, end in itertools.pairwise(starts)]
    pipeline = sluice.Pipeline(backend=backend).add("clue", "Clue", hits="source", **_CUTS)
    rounds = 20 if backend == "cuda" else 4

    def by_chunks(chunks: list[Any], given: Callable[[list[Any]], Iterable[Any]]) -> float:
        def work() -> None:
            results = pipeline.run_chunks(given(chunks * rounds))
            found = sum(len(pa.table(result["clue"])["cluster"].chunk(0).values) for result in results)
            _require(found == rounds * len(hits), "the number of hits")

        return _rate(work, rounds * events)

    def by_events() -> None:
        found = sum(len(np.asarray(event["clue"]["cluster"])) for event in pipeline.run(iter(singles), host=True))
        _require(found == len(hits), "the number of hits")

    return {
        "run_chunks, a list of Arrow tables": by_chunks(tables, list),
        "run_chunks, an iterator of Arrow tables": by_chunks(tables, iter),
        "run_chunks, a list of Awkward arrays": by_chunks(arrays, list),
        "run_chunks, a list of pandas frames": by_chunks([table.to_pandas() for table in tables], list),
        "run, an iterator of NumPy events": _rate(by_events, events),
    }


def evaluate(backend: str) -> Rates:
    """Work out a radius, for 100 floats on the host or 1,000 on a GPU. Each call ends with its result ready."""
    x, y = np.random.default_rng(0).random((2, 1_000 if backend == "cuda" else 100), "float32")
    if backend == "cuda":
        import cupy

        x, y = cupy.asarray(x), cupy.asarray(y)
        kernel = cupy.ElementwiseKernel("float32 x, float32 y", "float32 r", "r = sqrtf(x*x + y*y)")
        stream = cupy.cuda.get_current_stream()
        peer = {
            "ElementwiseKernel": _call_rate(lambda: (kernel(x, y), stream.synchronize())),
            "ElementwiseKernel without a wait": _call_rate(lambda: kernel(x, y)),
        }
    else:
        peer = {"NumPy": _call_rate(lambda: np.sqrt(x * x + y * y))}
    code = "void r(Index i, auto x, auto y, auto out) { out[i] = sluice::sqrt(x[i] * x[i] + y[i] * y[i]); }"
    radius = sluice.Kernel(code, "r", returns="float32")
    _require(sluice.evaluate("sqrt(x*x + y*y)", x=x, y=y).tolist() == radius(x, y).tolist(), "the radius")
    return peer | {
        "evaluate": _call_rate(lambda: sluice.evaluate("sqrt(x*x + y*y)", x=x, y=y)),
        "Kernel": _call_rate(lambda: radius(x, y)),
    }


def clue(backend: str) -> Rates:
    """Cluster ten points."""
    points = np.random.default_rng(0).normal(0, 4, (2, 10))

    def of_type(dtype: str) -> float:
        x, y = (cells if backend == "cpu" else sluice.asarray(cells).to(backend) for cells in points.astype(dtype))
        return _call_rate(lambda: sluice.clue(x, y, dc=5.0, rhoc=2.0))

    return {dtype: of_type(dtype) for dtype in ("float32", "float64")}


def network(backend: str) -> Rates:
    """Score each jet of small events with three layers of 128, from the host's memory to the host's memory."""
    import torch

    dice = np.random.default_rng(0)
    events, rounds = (500_000, 20) if backend == "cuda" else (100_000, 5)
    offsets = np.concatenate([[0], np.cumsum(dice.poisson(4, events))]).astype("int32")
    flat = {name: dice.normal(0, 1, offsets[-1]).astype("float32") for name in ("pt", "eta", "phi", "mass")}
    chunk = pa.table({f"Jet_{name}": pa.ListArray.from_arrays(offsets, cells) for name, cells in flat.items()})
    layers = [part for width in (len(flat), 128, 128) for part in (torch.nn.Linear(width, 128), torch.nn.ReLU())]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(128, 1)).to(backend).requires_grad_(False)

    def alone(columns: list[Any], step: int) -> list[Any]:
        pieces = zip(*(column.split(step) for column in columns), strict=True)
        return [model(torch.stack([column.to(backend) for column in piece], 1))[:, 0] for piece in pieces]

    def best_rate(work: Callable[[int], object]) -> float:
        return max(_rate(lambda step=step: work(step), events, 0.5) for step in _STEPS[backend])  # type: ignore[misc]

    def score(jets: sluice.Table) -> Any:
        return model(torch.stack([torch.from_dlpack(jets[name]) for name in flat], 1))[:, 0]

    on_host = [torch.from_numpy(cells) for cells in flat.values()]
    pipeline = sluice.Pipeline(backend=backend)
    pipeline.add_producer("score", score, inputs={"jets": "source.Jet"}, returns="float32", columnar=True)
    [result] = pipeline.run_chunks([chunk])
    expected = torch.cat(alone(on_host, 1 << 17)).cpu().numpy()
    _require(np.allclose(result["score"].values, expected, atol=1e-4), "the scores")
    rates = {
        "PyTorch on flat arrays": _rate(lambda: alone(on_host, offsets[-1].item())[0].cpu(), events),
        "PyTorch on flat arrays, in the best steps": best_rate(lambda step: torch.cat(alone(on_host, step)).cpu()),
        "a columnar function": _rate(lambda: sum(1 for _ in pipeline.run_chunks([chunk] * rounds)), rounds * events),
    }
    if backend == "cuda":
        there = [column.cuda() for column in on_host]
        rates["PyTorch on flat arrays that are on the GPU"] = best_rate(lambda step: alone(there, step)[-1][-1].item())
    return rates


def estimator(backend: str) -> Rates:
    """Cluster a million points in three dimensions: clumps of 50, and a tenth of noise."""
    dice = np.random.default_rng(0)
    clumps = np.repeat(dice.uniform(0, 500, (18_000, 3)), 50, axis=0) + dice.normal(0, 1, (900_000, 3))
    points = dice.permutation(np.concatenate([clumps, dice.uniform(0, 500, (100_000, 3))])).astype("float32")
    dc, rhoc = 1.5, 5.0
    if backend == "cuda":
        there = sluice.asarray(points).to(backend)
        return {"on the GPU": _rate(lambda: sluice.CLUE(dc, rhoc).fit_predict(there), 1)}
    import CLUEstering

    clusters = sluice.CLUE(dc, rhoc, outlier_distance=dc).fit(points).n_clusters_
    whole, core = [], []
    for points_per_tile in 1, 4, 16, 128:
        peer = CLUEstering.clusterer(dc, rhoc, dc, dc, ppbin=points_per_tile)
        start = time.perf_counter()
        peer.fit_predict([*points.T, np.ones(len(points), "float32")])
        whole.append(1 / (time.perf_counter() - start))
        core.append(1e3 / peer._elapsed_time)
        _require(abs(peer.n_clusters - clusters) < 0.01 * clusters, f"{peer.n_clusters} clusters, and not {clusters}")

    def ours(given: Any, threads: int) -> float:
        return _rate(lambda: sluice.CLUE(dc, rhoc, outlier_distance=dc, n_jobs=threads).fit_predict(given), 1)

    return {
        "CLUEstering's fit_predict": max(whole),
        "CLUEstering's C++ alone": max(core),
        "one thread": ours(points, 1),
        "one thread, float64 far from the origin": ours(points + np.float64(1e9), 1),
        "all threads": ours(points, -1),
    }


if __name__ == "__main__":
    works: dict[str, Callable[..., Rates]] = {
        work.__name__: work for work in (showers, evaluate, clue, network, estimator)
    }
    print(json.dumps(works[sys.argv[1]](*sys.argv[2:])))
