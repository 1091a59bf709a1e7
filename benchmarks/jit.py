"""Run-time compilation: how long it takes, and how fast its code is."""

import json
import sys
import tempfile

from benchmarks.jobs import Context, Job, Sample, sluice_way, steady_job
from benchmarks.programs import ROOT, BenchmarkError, run_program, set_flags

_FOLDER = ROOT / "benchmarks" / "jit_programs"
_ROWS = 1000
_EVENTS = f"radius of {_ROWS:,} rows"
_AHEAD = "compiled ahead of time"
_CUPY = {"with_copies": "CuPy per event", "without_copies": "CuPy per event, without copies"}


def jobs(context: Context) -> list[Job]:
    """Return the times of the first use, the rates of one kernel, and those of a job."""

    def events(backend: str, variant: str, module: str, first_events: int, *peers: str) -> Job:
        plugin = context.build / "lib" / "JitBenchmark.so"
        settings = {"job.plugins": plugin, "source.rows": _ROWS, "modules.check.input": module}
        return steady_job(
            context,
            work=_EVENTS,
            backend=backend,
            variant=variant,
            arguments=lambda: [_FOLDER / "radius.toml", *set_flags(settings)],
            first_events=first_events,
            peers=peers,
        )

    def first_use(backend: str, hardware: str) -> Job:
        return Job(f"first use on {backend}", hardware, lambda: _measure_first_use(context, backend))

    return [
        first_use("cpu", "cpu"),
        first_use("emulated", "cpu"),
        first_use("cuda", "cuda"),
        Job("one kernel on cpu", "cpu", lambda: _measure_kernel(context, "cpu")),
        Job("one kernel on cuda", "cuda", lambda: _measure_kernel(context, "cuda")),
        events("cpu", _AHEAD, "ahead_of_time", 500_000),
        events("cpu", "Define", "at_run_time", 500_000, sluice_way("cpu", _AHEAD)),
        Job(f"{_EVENTS}: CuPy", "cuda", _measure_cupy),
        events("cuda", _AHEAD, "ahead_of_time", 2_000_000),
        events("cuda", "Define", "at_run_time", 2_000_000, sluice_way("cuda", _AHEAD), *_CUPY.values()),
    ]


def _measure_first_use(context: Context, backend: str) -> list[Sample]:
    with tempfile.TemporaryDirectory(dir=context.scratch) as cache:
        command = ["env", f"SLUICE_CACHE_DIR={cache}", str(context.build / "bin" / "jit_timing"), backend, "load"]
        cold, warm = (json.loads(run_program(command)) for _ in range(2))
    if (cold["compiled"], warm["compiled"]) != (1, 0):
        raise BenchmarkError(f"the first process must compile, and the second not: {cold}, {warm}")
    return [
        Sample(f"first use on {backend}", way, 1 / run["seconds"], f"{run['seconds'] * 1000:.3g} ms", run, peers)
        for way, run, peers in (("compiling", cold, ()), ("from disk", warm, ("compiling",)))
    ]


def _measure_kernel(context: Context, backend: str) -> list[Sample]:
    report = json.loads(run_program([context.build / "bin" / "jit_timing", backend, "kernel"]))
    work = f"one kernel on {backend}, {report['rows']:,} rows"
    return [
        Sample(work, _AHEAD, report["ahead_of_time"], "", report),
        Sample(work, "expression", report["at_run_time"], "", report, (_AHEAD,)),
        Sample(work, "function, with checked indices", report["function"], "", report, (_AHEAD,)),
    ]


def _measure_cupy() -> list[Sample]:
    report = json.loads(run_program([sys.executable, _FOLDER / "cupy_driver.py", str(_ROWS)]))
    return [Sample(_EVENTS, way, report[key], "", report) for key, way in _CUPY.items()]
