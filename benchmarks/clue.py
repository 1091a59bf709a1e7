"""CLUE on the toy detector: from memory, beside CLUEstering, and from file to file."""

import json
import tomllib
from collections.abc import Sequence
from pathlib import Path

from benchmarks.chain import measure_flat_chain
from benchmarks.clue_events import LARGE, MEDIUM, SMALL, WORKLOADS, Workload, source_path, write_events
from benchmarks.jobs import Context, Job, Sample, sluice_way, steady_job
from benchmarks.programs import ROOT, BenchmarkError, Report, run_program, set_flags

CONFIG = ROOT / "benchmarks" / "clue.toml"

_LINK = "the link alone"
_BYTES_PER_HIT = 16
_PEER_ONE_THREAD = "CLUEstering, one thread"
_PEER_ALL_THREADS = "CLUEstering, all threads"


def require_data(context: Context) -> None:
    """Raise unless the published inputs are there."""
    for workload in WORKLOADS:
        if not (source := source_path(workload, context.data)).is_file():
            raise BenchmarkError(f"{source} is missing; name the test data folder with --data or SLUICE_TEST_DATA")


def from_memory(
    context: Context,
    workload: Workload,
    backend: str,
    variant: str,
    first_events: int,
    flags: Sequence[str] = (),
    peer: str | None = None,
) -> Job:
    """Return a row of the command, on events that it repeats."""
    check = set_flags({"modules.check.clusters": workload.clusters})
    return steady_job(
        context,
        work=work(workload),
        backend=backend,
        variant=variant,
        arguments=lambda: [CONFIG, events_file(context, workload), *check, *flags],
        first_events=first_events,
        peers=(peer,) if peer else (),
    )


def jobs(context: Context) -> list[Job]:
    """Return the peer's and Sluice's rows."""
    require_data(context)
    threads = context.machine.threads
    file_backend = "cuda" if context.machine.gpu else "cpu"
    return [
        Job("CLUE: the link alone", "cuda", lambda: _measure_link(context)),
        from_memory(context, SMALL, "cuda", "", 300_000, peer=_LINK),
        from_memory(context, SMALL, "cpu", "all threads", 2_000 * threads),
        _file_to_file(context, SMALL, file_backend),
        from_memory(context, MEDIUM, "cuda", "", 4_000, peer=_LINK),
        Job(f"{work(MEDIUM)}: CLUEstering", "cpu", lambda: _measure_peer(context)),
        from_memory(context, MEDIUM, "cpu", "one thread", 32, ["--threads", "1"], _PEER_ONE_THREAD),
        from_memory(context, MEDIUM, "cpu", "all threads", 32 * threads, peer=_PEER_ALL_THREADS),
        _file_to_file(context, MEDIUM, file_backend),
        from_memory(context, LARGE, "cuda", "", 2_000, peer=_LINK),
        from_memory(context, LARGE, "cpu", "all threads", 8 * threads),
        _file_to_file(context, LARGE, file_backend),
    ]


def _measure_link(context: Context) -> list[Sample]:
    rate = measure_flat_chain(context, "cuda")["upload_bytes_per_second"]
    note = f"{rate / 1e9:.1f} GB/s"
    return [Sample(work(load), _LINK, rate / (_BYTES_PER_HIT * load.hits), note, {}) for load in WORKLOADS]


def work(workload: Workload) -> str:
    """Return the name of its rows."""
    return f"CLUE {workload.name}"


def events_file(context: Context, workload: Workload) -> Path:
    """Return its events as CSV, written on first use."""
    path = context.scratch / f"{workload.name}.csv"
    return path if path.exists() else write_events(workload, context.data, path)


def _file_to_file(context: Context, workload: Workload, backend: str) -> Job:
    way = sluice_way(backend, "CSV file to CSV file")

    def measure() -> list[Sample]:
        module = tomllib.loads(CONFIG.read_text())["modules"]["clue"]
        parameters = {f"modules.clue.{key}": value for key, value in module.items() if key not in {"type", "hits"}}
        output = context.scratch / "clusters.csv"
        files: list[str | Path] = [ROOT / "config" / "clue.toml", events_file(context, workload), "-o", output]
        report = context.sluice.run([*files, "--backend", backend, *set_flags(parameters)])
        output.unlink()
        note = f"{report['events']:,} events; the whole process takes {report['process_seconds']:.2f} s"
        return [Sample(work(workload), way, report["events_per_second"], note, report)]

    return Job(f"{work(workload)}: {way}", backend, measure)


def _measure_peer(context: Context) -> list[Sample]:
    def run(backend: str, *workers: str) -> Report:
        program = context.build / "peers" / f"cluestering_{backend}"
        return dict(json.loads(run_program([program, events_file(context, MEDIUM), str(MEDIUM.clusters), *workers])))

    def sample(way: str, report: Report, workers: str, manner: str) -> Sample:
        best = report["workers"][workers]
        note = f"{report['version']}, {manner}, {best['layout']}, {best['points_per_tile']} points per tile"
        return Sample(work(MEDIUM), way, best["events_per_second"], note, report)

    threads = str(context.machine.threads)
    serial = run("serial", "1", threads)
    on_all_threads = [
        sample(_PEER_ALL_THREADS, serial, threads, "a serial clusterer per thread"),
        sample(_PEER_ALL_THREADS, run("openmp", "1"), "1", "OpenMP"),
    ]
    return [
        sample(_PEER_ONE_THREAD, serial, "1", "serial"),
        max(on_all_threads, key=lambda candidate: candidate.rate),
    ]
