"""The eight ADL queries from Python, beside loops by hand, Awkward and RDataFrame."""

import json
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import ROOT, BenchmarkError, Report, import_package_from, python_of, run_driver, run_program

_PROGRAMS = ROOT / "benchmarks" / "adl_programs"
_EVENTS = 20_000_000
_QUERIES = [f"q{number}" for number in range(1, 9)]
_LOOPS, _AWKWARD, _DATA_FRAME = "loops by hand", "Awkward", "RDataFrame"
# A peer that rounds in other places puts a few entries into the next bin.
_MOST_MOVED = 1e-4


def jobs(context: Context) -> list[Job]:
    """Return the rows. Those of RDataFrame need ROOT's `root-config` on the PATH."""
    import_package_from(context.build)
    rows = [_compiling(context, backend) for backend in ("cpu", "cuda")]
    for query in [*_QUERIES, "all"]:
        for threads in dict.fromkeys([1, context.machine.threads]):
            rows.append(_from_parquet(context, query, threads))
        rows.append(_on_gpu(context, query))
    return rows + [_from_tree(context, query) for query in _QUERIES]


def _sample_file(context: Context) -> Path:
    path = context.data / "cms" / "Run2012B_SingleMu-1000.parquet"
    if not path.exists():
        raise BenchmarkError(f"there is no {path}; name the test data folder with --data or SLUICE_TEST_DATA")
    return path


def _input(context: Context, extension: str) -> Path:
    events = context.scaled(_EVENTS)
    path = context.inputs / f"adl-{events}.{extension}"
    if not path.exists():
        run_program([python_of(context.build), _PROGRAMS / "generate.py", _sample_file(context), path, str(events)])
    return path


def _drive(context: Context, way: str, query: str, extension: str, threads: int, backend: str = "cpu") -> Report:
    file = _input(context, extension)
    return run_driver(context.build, _PROGRAMS / "driver.py", way, query, file, str(threads), backend)


def _beside(context: Context, work: str, own: Callable[[], Report], peers: dict[str, Callable[[], Report]]) -> Job:
    def measure() -> list[Sample]:
        events, ours = context.scaled(_EVENTS), own()
        samples = [Sample(work, sluice_way("cpu", ""), events / ours["seconds"], "", ours, tuple(peers))]
        for name, run in peers.items():
            theirs = run()
            _require_same_counts(name, ours["counts"], theirs["counts"])
            samples.append(Sample(work, name, events / theirs["seconds"], "", theirs))
        return samples

    return Job(work, "cpu", measure)


def _require_same_counts(peer: str, ours: dict[str, list[int]], theirs: dict[str, list[int]]) -> None:
    for name, counts in ours.items():
        apart = sum(abs(one - other) for one, other in zip(counts, theirs[name], strict=True))
        if apart > 2 + _MOST_MOVED * sum(counts):
            raise BenchmarkError(f"{name} differs from that of {peer} by {apart} of {sum(counts)} entries")


def _from_parquet(context: Context, query: str, threads: int) -> Job:
    def timed(way: str) -> Callable[[], Report]:
        return lambda: _drive(context, way, query, "parquet", threads)

    peers = {_LOOPS: timed("loops")} | ({_AWKWARD: timed("awkward")} if threads == 1 and query != "all" else {})
    return _beside(context, f"ADL {query}, Parquet, threads {threads}", timed("sluice"), peers)


def _from_tree(context: Context, query: str) -> Job:
    def data_frame() -> Report:
        program = context.scratch / "data_frame"
        if not program.exists():
            flags = shlex.split(run_program(["root-config", "--cflags", "--libs"]))
            source, compiler = _PROGRAMS / "data_frame.cc", run_program(["root-config", "--cxx"]).strip()
            run_program([compiler, "-O3", "-march=native", source, "-o", program, *flags, "-lGenVector"])
        return dict(json.loads(run_program([program, query, _input(context, "root")])))

    peers: dict[str, Callable[[], Report]] = {_DATA_FRAME: data_frame} if shutil.which("root-config") else {}
    return _beside(
        context, f"ADL {query}, TTree, threads 1", lambda: _drive(context, "sluice", query, "root", 1), peers
    )


def _on_gpu(context: Context, query: str) -> Job:
    threads = context.machine.threads

    def measure() -> list[Sample]:
        from_file = _drive(context, "sluice", query, "parquet", threads, "cuda")
        pinned = _drive(context, "memory", query, "parquet", threads, "cuda")
        work, rate = f"ADL {query}, Parquet, threads {threads}", context.scaled(_EVENTS) / from_file["seconds"]
        return [
            Sample(work, sluice_way("cuda", ""), rate, "", from_file, (_LOOPS,)),
            Sample(f"ADL {query}, pinned memory", sluice_way("cuda", ""), pinned["warm_events_per_second"], "", pinned),
        ]

    return Job(f"ADL {query}, GPU", "cuda", measure)


def _compiling(context: Context, backend: str) -> Job:
    work = "ADL, compiling all eight"

    def measure() -> list[Sample]:
        arguments: list[str | Path] = [ROOT / "config" / "adl.toml", _sample_file(context), "--backend", backend]
        with (
            tempfile.TemporaryDirectory(dir=context.scratch) as folder,
            mock.patch.dict(os.environ, SLUICE_CACHE_DIR=folder),
        ):
            cold, warm = (context.sluice.run([*arguments, "-o", Path(folder) / name]) for name in ("cold", "warm"))
        seconds = cold["process_seconds"] - warm["process_seconds"]
        return [Sample(work, sluice_way(backend, ""), 1 / seconds, f"{seconds:.2f} s", cold)]

    return Job(f"{work}: {backend}", backend, measure)
