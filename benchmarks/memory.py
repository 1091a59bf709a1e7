"""One allocation and its free, by Sluice's resources, CUDA's own calls and RMM's pool."""

import json
import statistics
from pathlib import Path

from benchmarks.jobs import Context, Job, Sample
from benchmarks.programs import ROOT, BenchmarkError, run_program, set_flags

_THREADS = 16
_PEER = "RMM's pool"


def jobs(context: Context) -> list[Job]:
    """Return the job for the GPU, or without one that for host memory, which has no peers."""
    backend = "cuda" if context.machine.gpu else "cpu"
    return [Job("memory", backend, lambda: _measure(context, backend))]


def _record_log(context: Context, backend: str) -> Path:
    log = context.scratch / "memory.csv"
    settings = set_flags({"job.memory_log": log, "job.lanes": 2})
    job: list[str | Path] = [ROOT / "config" / "trigger.toml", "-o", context.scratch / "trigger"]
    context.sluice.run([*job, "--backend", backend, "--batch", "16", *settings])
    return log


def _measure(context: Context, backend: str) -> list[Sample]:
    log = context.memory_log or _record_log(context, backend)
    results = json.loads(run_program([context.build / "bin" / "allocators", backend, str(_THREADS), log]))
    if backend == "cuda" and _PEER not in results["held_over_live"]:
        raise BenchmarkError("the program was built without RMM; run this without --no-build")
    samples = []
    for row in results["rates"]:
        name, threads, rate = row["allocator"], row["threads"], row["pairs_per_second"]
        note = f"{1e9 / rate:,.1f} ns" if threads == 1 else ""
        if threads == 1 and row["workload"] == "random":
            held = row["held_over_live"] = results["held_over_live"][name]
            note += f"; holds {statistics.mean(held):.2f} x the peak of live bytes ({min(held):.2f} to {max(held):.2f})"
        work = f"allocate and free, {row['workload']}, {threads} thread{'s' if threads > 1 else ''}"
        samples.append(Sample(work, name, rate, note, row, (_PEER,) if name.startswith("Sluice") else ()))
    return samples
