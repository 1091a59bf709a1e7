"""The command line of scripts/benchmark."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import (
    adl,
    algorithms,
    chain,
    clue,
    files,
    jit,
    memory,
    pixel,
    python_package,
    rerun_jobs,
    scaling,
    scanners,
    slide,
    small_kernels,
    sycl,
    triad,
)
from benchmarks.jobs import Context, Job
from benchmarks.machine import describe_machine
from benchmarks.programs import ROOT, BenchmarkError, Sluice, python_of
from benchmarks.results import Results, format_number

_SUITES = {
    "adl": adl.jobs,
    "algorithms": algorithms.jobs,
    "kernels": small_kernels.jobs,
    "chain": chain.jobs,
    "clue": clue.jobs,
    "files": files.jobs,
    "jit": jit.jobs,
    "memory": memory.jobs,
    "pixel": pixel.jobs,
    "python": python_package.jobs,
    "rerun": rerun_jobs.jobs,
    "scaling": scaling.jobs,
    "slide": slide.jobs,
    "scanners": scanners.jobs,
    "triad": triad.jobs,
    "sycl": sycl.jobs,
}
# It would install a toolchain of several gigabytes.
_ONLY_IF_NAMED = {"sycl"}


def _parse_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Time Sluice beside its baselines and peers, and print a Markdown table.",
        epilog="Flags after `--` go to `sluice run`.",
    )
    data = os.environ.get("SLUICE_TEST_DATA") or ROOT.parent / "shared" / "data"
    parser.add_argument("suites", nargs="*", metavar="|".join(_SUITES), help="what to measure (default: all but sycl)")
    parser.add_argument("--backend", choices=["cpu", "cuda"], help="measure only the rows of this back end")
    parser.add_argument(
        "--only", action="append", metavar="TEXT", help="measure only rows with TEXT in their name; may be repeated"
    )
    parser.add_argument("--scale", type=float, default=1.0, metavar="F", help="multiply the events of files by F")
    parser.add_argument("--scratch", type=Path, metavar="DIR", help="work in DIR, and keep generated inputs there")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="report the median of N measurements")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save all measurements and reports")
    parser.add_argument("--log", type=Path, metavar="FILE", help="the memory log to replay (default: a trigger job's)")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are; install nothing")
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build", metavar="DIR", help="(default: %(default)s)")
    parser.add_argument("--data", type=Path, default=data, metavar="DIR", help="test data (default: %(default)s)")

    end = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:end])
    options.sluice_flags = words[end + 1 :]
    options.suites = list(dict.fromkeys(options.suites or [name for name in _SUITES if name not in _ONLY_IF_NAMED]))
    for suite in options.suites:
        if suite not in _SUITES:
            parser.error(f"there is no benchmark '{suite}'; choose from {', '.join(_SUITES)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if not 0 < options.scale < math.inf:
        parser.error("--scale must be a positive number")
    if options.scratch:
        try:
            options.scratch.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            parser.error(f"--scratch: cannot make the folder {options.scratch}: {error.strerror}")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")
    return options


def _make_context(options: argparse.Namespace, scratch: Path) -> Context:
    build = options.build_dir.resolve()
    sluice = Sluice(build / "bin" / "sluice", scratch, options.sluice_flags)
    # The bare command reads ROOT files once it is told where uproot is, as the Python package would tell it.
    os.environ.setdefault("SLUICE_PYTHON", str(python_of(build)))
    os.environ.setdefault("SLUICE_ROOT_SCRIPT", str(ROOT / "python" / "sluice" / "_root.py"))
    return Context(
        sluice=sluice,
        machine=describe_machine(has_gpu=sluice.has_gpu()),
        build=build,
        data=options.data,
        scratch=scratch,
        inputs=options.scratch or scratch,
        scale=options.scale,
        memory_log=options.log,
    )


def _run_job(job: Job, results: Results) -> None:
    try:
        for sample in job.measure():
            results.add(sample)
            print(f"{sample.work}: {sample.way}: {format_number(sample.rate)} a second", file=sys.stderr)
    except BenchmarkError as error:
        results.failures.append(f"{job.name}: {error}")
        print(results.failures[-1], file=sys.stderr)


def _measure(options: argparse.Namespace, context: Context) -> Results:
    results = Results(context.machine)
    jobs = [job for suite in options.suites for job in _SUITES[suite](context)]
    if options.backend:
        jobs = [job for job in jobs if job.backend in {None, options.backend}]
    if options.only:
        names = [job.name for job in jobs]
        jobs = [job for job in jobs if any(text in job.name for text in options.only)]
        if not jobs:
            raise BenchmarkError("\n  ".join(["--only matches none of these names:", *names]))
    if not context.machine.gpu:
        results.left_out = [job.name for job in jobs if job.backend == "cuda"]
        jobs = [job for job in jobs if job.backend != "cuda"]
    # Whole rounds, so that a drift of the machine's speed touches Sluice and its peers alike.
    for job in jobs * options.repeat:
        _run_job(job, results)
    return results


def main() -> int:
    """Build, measure and print. Return the exit status."""
    options = _parse_options(sys.argv[1:])
    if not options.no_build:
        status = subprocess.call([ROOT / "scripts" / "lib" / "build-benchmarks", options.build_dir, *options.suites])
        if status != 0:
            return status
    try:
        with tempfile.TemporaryDirectory(prefix="sluice-benchmark-", dir=options.scratch) as scratch:
            results = _measure(options, _make_context(options, Path(scratch)))
    except BenchmarkError as error:
        print(f"scripts/benchmark: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    print(results.to_markdown())
    if options.json:
        options.json.write_text(results.to_json() + "\n")
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
