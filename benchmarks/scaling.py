"""CLUE from file to file: a Python loop over CLUEstering, Sluice's threads, and its ranks."""

import dataclasses
import json
import os
import time
from pathlib import Path

from benchmarks.clue import require_data
from benchmarks.clue_events import SMALL, write_events
from benchmarks.jobs import Context, Job, Sample
from benchmarks.programs import ROOT, BenchmarkError, Report, run_driver, run_program, set_flags

_EVENTS = dataclasses.replace(SMALL, copies=10_000)
_DRIVER = ROOT / "benchmarks" / "scaling_driver.py"
_FORMATS = {"CSV": ".csv", "Parquet": ".parquet"}
_LOOP = "a Python loop over CLUEstering"
_ONE_PROCESS = "one process of one thread"
# What the loop writes.
_COLUMNS = set_flags({"modules.output.columns": "x,y,layer,weight,cluster"})


def jobs(context: Context) -> list[Job]:
    """Return the peers' and Sluice's rows, in events of 1,000 hits."""
    require_data(context)
    threads = context.machine.threads
    rows = [_clustering(context, name) for name in _FORMATS]
    return [*rows, _over_ranks(context, sorted({threads, *(2**power for power in range(threads.bit_length()))}))]


def _events(context: Context, name: str) -> Path:
    text = context.scratch / "many.csv"
    if not text.exists():
        write_events(_EVENTS, context.data, text)
        run_driver(context.build, _DRIVER, "convert", text, text.with_suffix(".parquet"))
    return text.with_suffix(_FORMATS[name])


def _sample(work: str, way: str, seconds: float, note: str, report: Report, *peers: str) -> Sample:
    if report.get("events", _EVENTS.copies) != _EVENTS.copies:
        raise BenchmarkError(f"the job ran {report['events']} events, not {_EVENTS.copies}")
    return Sample(work, way, _EVENTS.copies / seconds, note, report, peers)


def _clustering(context: Context, name: str) -> Job:
    work = f"CLUE from {name} to {name}"

    def measure() -> list[Sample]:
        path = _events(context, name)
        output = path.with_stem("clusters")
        peer = run_driver(context.build, _DRIVER, "clue", path, output, context.build / "peers" / "python")
        if peer["clusters"] != _EVENTS.clusters * _EVENTS.copies:
            raise BenchmarkError(f"CLUEstering found {peer['clusters']} clusters")
        output.unlink()
        ours = context.sluice.run([ROOT / "config" / "clue.toml", path, "-o", output, *_COLUMNS])
        output.unlink()
        note = f"{ours['backend']}, threads {ours['threads']}, with its start"
        return [
            _sample(work, _LOOP, peer["seconds"], "", peer),
            _sample(work, "Sluice", ours["process_seconds"], note, ours, _LOOP),
        ]

    return Job(work, "cpu", measure)


def _over_ranks(context: Context, counts: list[int]) -> Job:
    work = "CLUE from CSV to CSV, over ranks"

    def run(ranks: int) -> Sample:
        output, report_file = context.scratch / "clusters.csv", context.scratch / "ranks.json"
        launcher = ["mpirun", "--use-hwthread-cpus", *["--allow-run-as-root"] * (os.getuid() == 0), "-n", str(ranks)]
        files: list[str | Path] = [ROOT / "config" / "clue.toml", _events(context, "CSV"), "-o", output]
        flags: list[str | Path] = [*_COLUMNS, "--backend", "cpu", "--threads", "1", "--report", report_file]
        start = time.perf_counter()
        run_program([*launcher, context.build / "bin" / "sluice", "run", *files, *flags])
        note = f"{time.perf_counter() - start:.2f} s with mpirun's start"
        output.unlink()
        report = json.loads(report_file.read_text())
        if ranks == 1:
            return _sample(work, _ONE_PROCESS, report["seconds"], note, report)
        return _sample(work, f"{ranks} ranks of one thread", report["seconds"], note, report, _ONE_PROCESS)

    return Job(work, "cpu", lambda: [run(ranks) for ranks in counts])
