"""The Python package beside the command, and beside NumPy, CuPy, PyTorch and CLUEstering."""

from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.files.inputs import PROGRAMS, showers
from benchmarks.jobs import Context, Job, Sample, sluice_way, steady_job
from benchmarks.programs import ROOT, import_package_from, run_driver, set_flags

_DRIVER = ROOT / "benchmarks" / "python_programs" / "driver.py"
_SHOWERS = "Uneven showers, events"
_PEERS = ("NumPy", "ElementwiseKernel", "PyTorch", "CLUEstering")


def jobs(context: Context) -> list[Job]:
    """Return the rows of both back ends. The network needs PyTorch in the build's environment, and a GPU CuPy."""
    import_package_from(context.build)
    return [job for backend in ("cpu", "cuda") for job in _jobs_on(context, backend)]


def _jobs_on(context: Context, backend: str) -> list[Job]:
    def driven(work: str, name: str, files: Callable[[], Sequence[Path]] = list, *peers: str) -> Job:
        def measure() -> list[Sample]:
            rates = run_driver(context.build, _DRIVER, name, backend, *files())
            theirs = {way: f"{way}, {backend}" for way in rates if way.startswith(_PEERS)}
            return [
                Sample(
                    work,
                    theirs.get(way, sluice_way(backend, way)),
                    rate,
                    "",
                    rates,
                    () if way in theirs else (*peers, *theirs.values()),
                )
                for way, rate in rates.items()
            ]

        return Job(f"{work}: Python, {backend}", backend, measure)

    repeating = set_flags({"source.type": "RepeatReader"})
    return [
        steady_job(
            context,
            work=_SHOWERS,
            backend=backend,
            variant="from memory",
            arguments=lambda: [PROGRAMS / "totals.toml", *showers(context, "arrow").files, *repeating],
            first_events=300_000 if backend == "cuda" else 2_000 * context.machine.threads,
        ),
        driven(_SHOWERS, "showers", lambda: showers(context, "arrow").files, sluice_way(backend, "from memory")),
        driven(f"A radius for {'1,000' if backend == 'cuda' else '100'} floats, calls", "evaluate"),
        driven("sluice.clue on 10 points, calls", "clue"),
        driven("A network on each jet, events", "network"),
        driven("CLUE on a million points in 3 dimensions, fits", "estimator"),
    ]
