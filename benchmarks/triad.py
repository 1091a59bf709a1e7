"""One large kernel, beside the same loop written for OpenMP and for CUDA."""

import json

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import run_program

_WORK = "gigabytes of a triad over 2^28 floats"
_PEERS = {"cpu": "OpenMP", "cuda": "native CUDA"}


def job(context: Context, backend: str, peer: str) -> Job:
    """Return the job of one back end."""

    def measure() -> list[Sample]:
        report = json.loads(run_program([context.build / "bin" / "triad", backend]))
        return [
            Sample(_WORK, peer, report["peer"] / 1e9, "", report),
            Sample(_WORK, sluice_way(backend, ""), report["sluice"] / 1e9, "", report, (peer,)),
        ]

    return Job(f"{_WORK}: {backend}", backend, measure)


def jobs(context: Context) -> list[Job]:
    """Return a job for each back end of the usual build."""
    return [job(context, backend, peer) for backend, peer in _PEERS.items()]
