"""What the rows of the suite share."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchmarks.files.inputs import PROGRAMS
from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import BenchmarkError, Report, run_driver
from benchmarks.results import format_number

BACKENDS = ("cuda", "cpu")


@contextlib.contextmanager
def new_path(context: Context, name: str) -> Iterator[Path]:
    """Give an unused path, since replacing a large file takes time, and delete it afterwards."""
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
        yield Path(folder) / name


def run_sluice(context: Context, arguments: Sequence[str | Path], backend: str, events: int) -> Report:
    """Run a job that must have that many events."""
    report = context.sluice.run([*arguments, "--backend", backend])
    if report["events"] != events:
        raise BenchmarkError(f"the job ran {report['events']} events, not {events}")
    return report


def run_baseline(context: Context, name: str, *paths: Path) -> Report:
    """Run one of the baselines in Python, on all threads."""
    return run_driver(context.build, PROGRAMS / "baselines.py", name, str(context.machine.threads), *paths)


def describe(report: Report) -> str:
    """Return the note of one of Sluice's rows."""
    written = f", output {format_number(report['output_bytes'] / 2**20)} MiB" if "output_bytes" in report else ""
    return (
        f"events {report['events']:,}, whole process {report['process_seconds']:.3f} s, "
        f"peak host memory {report['peak_host_bytes'] / 2**20:,.0f} MiB{written}"
    )


def sluice_row(work: str, backend: str, run: Callable[[str], Report], *peers: str) -> Job:
    """Return a row that times `run(backend)` without the start of its process."""
    way = sluice_way(backend, "")

    def measure() -> list[Sample]:
        report = run(backend)
        return [Sample(work, way, report["events"] / report["seconds"], describe(report), report, peers)]

    return Job(f"{work}: {way}", backend, measure)


def baseline_row(work: str, way: str, run: Callable[[], Report], backend: str | None = None) -> Job:
    """Return the row of a baseline, whose report has `events`, `seconds` and `note`."""

    def measure() -> list[Sample]:
        report = run()
        return [Sample(work, way, report["events"] / report["seconds"], report["note"], report)]

    return Job(f"{work}: {way}", backend, measure)
