"""What a suite of benchmarks is made of."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.machine import Machine
from benchmarks.programs import Report, Sluice


@dataclasses.dataclass(frozen=True)
class Context:
    """Where the suites find their programs and data. `inputs` may outlast the run, and `scratch` does not."""

    sluice: Sluice
    machine: Machine
    build: Path
    data: Path
    scratch: Path
    inputs: Path
    scale: float
    memory_log: Path | None

    def scaled(self, events: int) -> int:
        """Return the size of an input under --scale."""
        return max(1, round(events * self.scale))


@dataclasses.dataclass(frozen=True)
class Sample:
    """One row's events, or allocations, per second. `peers` names the rows of the same work to compare it with."""

    work: str
    way: str
    rate: float
    note: str
    report: Report
    peers: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Job:
    """Measures one or several rows. One without a back end belongs with the rows of both."""

    name: str
    backend: str | None
    measure: Callable[[], list[Sample]]


def sluice_way(backend: str, variant: str) -> str:
    """Return the name of one of Sluice's rows."""
    return f"Sluice, {backend}, {variant}" if variant else f"Sluice, {backend}"


def steady_job(
    context: Context,
    *,
    work: str,
    backend: str,
    variant: str,
    arguments: Callable[[], Sequence[str | Path]],
    first_events: int,
    peers: tuple[str, ...] = (),
) -> Job:
    """Return a job that times Sluice after its warm-up. `arguments` is called late, since it may write a file."""
    way = sluice_way(backend, variant)

    def measure() -> list[Sample]:
        report = context.sluice.run_steadily([*arguments(), "--backend", backend], first_events)
        note = f"threads {report['threads']}, batch {report['batch']}"
        return [Sample(work, way, report["warm_events_per_second"], note, report, peers)]

    return Job(f"{work}: {way}", backend, measure)
