"""The chain of ten small kernels, which shows what the framework itself costs."""

import json
from collections.abc import Sequence

from benchmarks.jobs import Context, Job, Sample, steady_job
from benchmarks.programs import ROOT, Report, run_program, set_flags

CONFIG = ROOT / "config" / "chain.toml"

_WORK = "chain"
_TINY_WORK = "chain, 1 to 8 rows"
_FLAT = "flat columns by hand"
_BASELINES = {"streams": "plain streams", "graph": "a graph per event", "batched": "batched by hand"}


def jobs(context: Context) -> list[Job]:
    """Return the baselines and Sluice's rows."""

    def sluice(backend: str, variant: str, flags: Sequence[str], first_events: int, *peers: str) -> Job:
        return steady_job(
            context,
            work=_WORK,
            backend=backend,
            variant=variant,
            arguments=lambda: [CONFIG, *flags],
            first_events=first_events,
            peers=peers,
        )

    uneven = set_flags({"source.min_size": 1, "source.max_size": 2048})
    return [
        Job(f"{_WORK}: the baselines by hand", "cuda", lambda: _measure_baselines(context)),
        sluice("cuda", "", [], 1_000_000, *_BASELINES.values()),
        sluice("cuda", "sizes from 1 to 2,048", uneven, 1_000_000),
        sluice("cuda", "one thread", ["--threads", "1"], 200_000),
        sluice("cuda", "batch 1", ["--batch", "1"], 10_000, _BASELINES["streams"]),
        sluice("cpu", "one thread", ["--threads", "1"], 50_000),
        sluice("cpu", "all threads", [], 50_000 * context.machine.threads),
        *_tiny_jobs(context, "cuda"),
        *_tiny_jobs(context, "cpu"),
    ]


def measure_flat_chain(context: Context, backend: str) -> Report:
    """Return the best run of the chain by hand over flat columns; on cuda, with the rate of the link."""
    program = context.build / "bin" / "flat_chain"
    report: Report = json.loads(run_program([program, backend, str(context.machine.threads)]))
    return report


def _tiny_jobs(context: Context, backend: str) -> list[Job]:
    peer = f"{_FLAT}, {backend}"

    def by_hand() -> list[Sample]:
        report = measure_flat_chain(context, backend)
        note = "threads {threads}, batch {batch}".format_map(report)
        return [Sample(_TINY_WORK, peer, report["events_per_second"], note, report)]

    flags = set_flags({"source.min_size": 1, "source.max_size": 8})
    return [
        Job(f"{_TINY_WORK}: {peer}", backend, by_hand),
        steady_job(
            context,
            work=_TINY_WORK,
            backend=backend,
            variant="",
            arguments=lambda: [CONFIG, *flags],
            first_events=200_000_000,
            peers=(peer,),
        ),
    ]


def _measure_baselines(context: Context) -> list[Sample]:
    reports = json.loads(run_program([context.build / "bin" / "chain_baselines"]))
    note = "threads {threads}, streams per thread {streams_per_thread}, batch {batch}"
    return [
        Sample(_WORK, way, reports[key]["events_per_second"], note.format_map(reports[key]), reports[key])
        for key, way in _BASELINES.items()
    ]
