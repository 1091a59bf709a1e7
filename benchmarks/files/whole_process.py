"""The time from the start of the process to its end, with `--backend auto` beside both back ends."""

from collections.abc import Callable

from benchmarks.files.inputs import LONG_JOB_FILES, one_event, showers
from benchmarks.files.rows import BACKENDS, describe
from benchmarks.files.showers import run_to_file, run_to_totals
from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import Report


def jobs(context: Context) -> list[Job]:
    """Return Sluice's rows."""
    works: dict[str, Callable[[str], Report]] = {
        "one event, CSV to CSV": lambda on: run_to_file(context, one_event(context), on),
        "short job, Parquet to totals": lambda on: run_to_totals(context, showers(context, "parquet"), on),
        "short job, Parquet to Parquet": lambda on: run_to_file(context, showers(context, "parquet"), on),
        "long job, Parquet to totals": lambda on: run_to_totals(
            context, showers(context, "parquet", LONG_JOB_FILES), on
        ),
    }
    return [_row(f"whole process, {work}", on, run) for work, run in works.items() for on in (*BACKENDS, "auto")]


def _row(work: str, backend: str, run: Callable[[str], Report]) -> Job:
    way = sluice_way(backend, "")
    is_auto = backend == "auto"
    peers = tuple(sluice_way(other, "") for other in BACKENDS) if is_auto else ()

    def measure() -> list[Sample]:
        report = run(backend)
        note = describe(report) + (f"; chose {report['backend']}" if is_auto else "")
        return [Sample(work, way, report["events"] / report["process_seconds"], note, report, peers)]

    return Job(f"{work}: {way}", None if is_auto else backend, measure)
