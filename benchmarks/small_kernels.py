"""The manual's six small kernels on one core, beside the same loops written for OpenMP."""

import json
import os

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import run_program

_SIZES = (70_001, 1_000_003, 30_000_001)


def jobs(context: Context) -> list[Job]:
    """Return one job, which measures all kernels at all sizes."""

    def measure() -> list[Sample]:
        core = str(min(os.sched_getaffinity(0)))
        command = ["taskset", "--cpu-list", core, str(context.build / "bin" / "small_kernels"), *map(str, _SIZES)]
        samples = []
        for report in map(json.loads, run_program(command).splitlines()):
            work, millions = f"{report['kernel']}: millions of {report['size']:,} floats", report["size"] / 1e6
            samples += [
                Sample(work, "OpenMP", millions / report["peer"], "", report),
                Sample(work, sluice_way("cpu", ""), millions / report["sluice"], "", report, ("OpenMP",)),
            ]
        return samples

    return [Job("small kernels: cpu", "cpu", measure)]
