"""Jobs of one tiny event from C++: a prepared pipeline that runs again, beside a job that is set up each time."""

import json

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import run_program

_WORK = "jobs of one event of 4 rows"
_VARIANTS = {"job_run": "Job::run", "pipeline_with_new_modules": "Pipeline, new modules", "pipeline": "Pipeline"}


def jobs(context: Context) -> list[Job]:
    """Return a job for each back end."""

    def job(backend: str) -> Job:
        def measure() -> list[Sample]:
            report = json.loads(run_program([context.build / "bin" / "rerun", backend]))
            return [
                Sample(_WORK, sluice_way(backend, variant), 1e6 / report[key], f"{report[key]} µs a job", report)
                for key, variant in _VARIANTS.items()
            ]

        return Job(f"{_WORK}: {backend}", backend, measure)

    return [job(backend) for backend in ("cpu", "cuda")]
