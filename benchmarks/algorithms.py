"""The ready-made algorithms, beside CUB's."""

import json

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import run_program

_ALGORITHMS = ("sort", "exclusive_scan", "reduce", "select", "histogram")


def _samples(line: str) -> list[Sample]:
    report = json.loads(line)
    work = f"calls of {report['algorithm']}: {report['input']}"
    return [
        Sample(work, "CUB", 1 / report["cub"], "", report),
        Sample(work, sluice_way("cuda", ""), 1 / report["sluice"], "", report, ("CUB",)),
    ]


def jobs(context: Context) -> list[Job]:
    """Return a job for each algorithm."""

    def job(algorithm: str) -> Job:
        def measure() -> list[Sample]:
            lines = run_program([context.build / "bin" / "algorithms", algorithm]).splitlines()
            return [sample for line in lines for sample in _samples(line)]

        return Job(f"calls of {algorithm}", "cuda", measure)

    return [job(algorithm) for algorithm in _ALGORITHMS]
