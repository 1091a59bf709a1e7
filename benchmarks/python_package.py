"""The Python package: `sluice.clue` and a fed pipeline on the medium CLUE event, beside the command."""

from pathlib import Path

from benchmarks import clue
from benchmarks.clue_events import MEDIUM
from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import ROOT, run_driver

_DRIVER = ROOT / "benchmarks" / "python_driver.py"


def jobs(context: Context) -> list[Job]:
    """Return the command's rows, and Python's."""
    clue.require_data(context)
    one_at_a_time = ["--batch", "1", "--set", "job.lanes=1"]

    def from_python(backend: str, way: str, call: str, peer: str) -> Job:
        def measure() -> list[Sample]:
            package = context.build / "python" / "package"
            arguments: list[str | Path] = [
                package,
                clue.events_file(context, MEDIUM),
                clue.CONFIG,
                str(MEDIUM.clusters),
                backend,
                call,
            ]
            report = run_driver(context.build, _DRIVER, *arguments)
            return [
                Sample(clue.work(MEDIUM), way, report["events_per_second"], "", report, (sluice_way(backend, peer),))
            ]

        return Job(f"{clue.work(MEDIUM)}: {way}", backend, measure)

    return [
        clue.from_memory(context, MEDIUM, "cpu", "one event at a time", 32, one_at_a_time),
        from_python("cpu", "sluice.clue on NumPy arrays", "clue", "one event at a time"),
        clue.from_memory(context, MEDIUM, "cpu", "one thread", 32, ["--threads", "1"]),
        from_python("cpu", "sluice.clue on NumPy arrays, one core", "clue on one core", "one thread"),
        clue.from_memory(context, MEDIUM, "cuda", "one event at a time", 1_000, one_at_a_time),
        from_python("cuda", "sluice.clue on arrays on the GPU", "clue", "one event at a time"),
        clue.from_memory(context, MEDIUM, "cuda", "", 4_000),
        from_python("cuda", "Pipeline on the GPU, fed NumPy arrays", "pipeline", ""),
    ]
