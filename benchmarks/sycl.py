"""The sycl back end beside plain SYCL, from the build in the folder sycl."""

import dataclasses
import json

from benchmarks import chain, triad
from benchmarks.jobs import Context, Job, Sample, steady_job
from benchmarks.programs import Sluice, run_program

_WORK = "chain, on the SYCL device"
_PLAIN = "a SYCL launch for each module and event"


def jobs(usual: Context) -> list[Job]:
    """Return the triad and the chain."""
    build = usual.build / "sycl"
    context = dataclasses.replace(usual, build=build, sluice=Sluice(build / "bin" / "sluice", usual.scratch, []))

    def plain_chain() -> list[Sample]:
        report = json.loads(run_program([build / "bin" / "sycl_chain", "10000"]))
        return [Sample(_WORK, _PLAIN, report["events_per_second"], "", report)]

    merged_chain = steady_job(
        context,
        work=_WORK,
        backend="sycl",
        variant="",
        arguments=lambda: [chain.CONFIG],
        first_events=100_000,
        peers=(_PLAIN,),
    )
    return [triad.job(context, "sycl", "plain SYCL"), Job(f"{_WORK}: {_PLAIN}", "sycl", plain_chain), merged_chain]
