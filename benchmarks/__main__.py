"""The command line of scripts/benchmark."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import chain, clue, files, jit, memory, pixel, python_package, rerun_jobs, slide, triad
from benchmarks.jobs import Context, Job
from benchmarks.machine import describe_machine
from benchmarks.programs import ROOT, BenchmarkError, Sluice
from benchmarks.results import Results, format_number

_SUITES = {
    "chain": chain.jobs,
    "clue": clue.jobs,
    "io": files.jobs,
    "jit": jit.jobs,
    "memory": memory.jobs,
    "pixel": pixel.jobs,
    "python": python_package.jobs,
    "rerun": rerun_jobs.jobs,
    "slide": slide.jobs,
    "triad": triad.jobs,
}


def _parse_options(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Time Sluice beside its baselines and peers, and print a Markdown table.",
        epilog="Flags after `--` go to `sluice run`.",
    )
    data = os.environ.get("SLUICE_TEST_DATA") or ROOT.parent / "shared" / "data"
    parser.add_argument("suites", nargs="*", metavar="|".join(_SUITES), help="what to measure (default: all)")
    parser.add_argument("--backend", choices=["cpu", "cuda"], help="measure only the rows of this back end")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="report the median of N measurements")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save all measurements and reports")
    parser.add_argument("--log", type=Path, metavar="FILE", help="the memory log to replay (default: a trigger job's)")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are; install nothing")
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build", metavar="DIR", help="(default: %(default)s)")
    parser.add_argument("--data", type=Path, default=data, metavar="DIR", help="test data (default: %(default)s)")

    end = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:end])
    options.sluice_flags = words[end + 1 :]
    options.suites = list(dict.fromkeys(options.suites or _SUITES))
    for suite in options.suites:
        if suite not in _SUITES:
            parser.error(f"there is no benchmark '{suite}'; choose from {', '.join(_SUITES)}")
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")
    return options


def _make_context(options: argparse.Namespace, scratch: Path) -> Context:
    build = options.build_dir.resolve()
    program = build / "bin" / "sluice"
    chosen_backend = Sluice(program, scratch).run([chain.CONFIG, "--backend", "auto", "--events", "1"])["backend"]
    machine = describe_machine(has_gpu=chosen_backend == "cuda")
    return Context(Sluice(program, scratch, options.sluice_flags), machine, build, options.data, scratch, options.log)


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
    jobs = [job for job in jobs if options.backend in {None, job.backend}]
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
        with tempfile.TemporaryDirectory(prefix="sluice-benchmark-") as scratch:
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
