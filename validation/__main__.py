"""The command line of scripts/validate."""

import argparse
import datetime
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.machine import Machine, describe_machine
from benchmarks.programs import ROOT
from validation import comparison, page, pipelines, sanitizer, speed, verification
from validation.findings import Section, Verdict, overall, summary
from validation.running import RunError, Side, has_gpu, run

_STAGES = ["verify", "sanitizer", "comparison", "speed"]
_BACKENDS = ["cpu", "cuda", "hip", "sycl", "emulated"]


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/validate",
        description="Check the shipped pipelines or your own, and write what was found as one HTML page.",
        epilog="The status is 0 if checks ran and none failed, 1 otherwise, and 2 for wrong usage.",
    )
    add = parser.add_argument
    data = os.environ.get("SLUICE_TEST_DATA") or ROOT.parent / "shared" / "data"
    add("pipelines", nargs="*", metavar="PIPELINE", help=f"{', '.join(pipelines.NAMES)} (default: all), or FILE.toml")
    add("--input", action="append", type=Path, default=[], metavar="FILE", help="for FILE.toml; may be repeated")
    add("--events", type=int, metavar="N", help="the most events for FILE.toml")
    add("-o", dest="page", type=Path, default=Path("validation.html"), metavar="FILE", help="(default: %(default)s)")
    add("--only", action="append", choices=_STAGES, help="run this stage; may be repeated (default: all)")
    add("--test", choices=_BACKENDS, help="the back end to test (default: cuda, or without a GPU emulated)")
    add("--reference", choices=_BACKENDS, help="(default: cpu, or with --reference-build that of the test)")
    add("--reference-build", type=Path, metavar="DIR", help="the reference's build folder or prefix")
    add("--outputs", nargs=2, type=Path, metavar=("REFERENCE", "TEST"), help="only compare these files or folders")
    add("--seconds", type=float, default=1, metavar="S", help="the least time of a timed job (default: 1)")
    add("--data", type=Path, default=data, metavar="DIR", help="the test data, for pixel and slide")
    add("--no-build", action="store_true", help="use the build and the Python packages as they are")
    options = parser.parse_intermixed_args()

    own = [Path(name) for name in options.pipelines if name.endswith(".toml")]
    if not own and (options.input or options.events):
        parser.error("--input and --events are for a configuration of your own, whose name ends in .toml")
    if unknown := {name for name in options.pipelines if not name.endswith(".toml")} - set(pipelines.NAMES):
        parser.error(f"there is no pipeline '{min(unknown)}'; choose from {', '.join(pipelines.NAMES)}")
    if options.outputs and any(
        (options.pipelines, options.only, options.test, options.reference, options.reference_build)
    ):
        parser.error("--outputs runs no pipeline, so it takes no choice of them, of stages or of sides")
    if not 0 < options.seconds <= 600:
        parser.error("--seconds must be above 0, and at most 600")
    if options.page.suffix.lower() not in {".html", ".htm"}:
        parser.error(f"the page's name must end in .html, and {options.page} does not")
    other_program = [options.reference_build / "bin" / "sluice"] if options.reference_build else []
    for path in [options.page.parent, *(options.outputs or []), *other_program, *own, *options.input]:
        if not path.exists():
            parser.error(f"there is no {path}")
    return options


def _stages(options: argparse.Namespace, build: Path, machine: Machine, scratch: Path) -> Iterator[Section]:
    test = Side(build, options.test or ("cuda" if machine.gpu else "emulated"))
    if options.outputs:
        yield comparison.compare_saved(options.outputs[0], options.outputs[1], test.program)
        return
    usual_reference = test.backend if options.reference_build else "cpu"
    reference = Side(options.reference_build or build, options.reference or usual_reference)
    shipped = pipelines.shipped(options.data, scratch)
    chosen = [
        shipped.get(name) or pipelines.of_user(test.program, Path(name), options.input, options.events, scratch)
        for name in dict.fromkeys(options.pipelines or pipelines.NAMES)
    ]
    stages = options.only or _STAGES
    if "verify" in stages:
        yield verification.verify(build, chosen)
    if "sanitizer" in stages:
        yield sanitizer.sanitize(build, chosen, has_gpu=machine.gpu is not None)
    if "comparison" in stages:
        yield comparison.compare_runs(reference, test, chosen, scratch)
    if "speed" in stages:
        sides = {f"{reference.backend} (reference)": reference, f"{test.backend} (test)": test}
        yield speed.measure(sides, chosen, machine.threads, options.seconds, scratch)


def _validate(options: argparse.Namespace, build: Path) -> Verdict:
    machine = describe_machine(has_gpu=has_gpu(build))
    version = run([build / "bin" / "sluice", "--version"]).strip()
    sections = []
    with tempfile.TemporaryDirectory(prefix="sluice-validate-") as scratch:
        for section in _stages(options, build, machine, Path(scratch)):
            sections.append(section)
            print(f"{section.title}: {summary([section])}", file=sys.stderr)
            for check in (check for check in section.checks if check.verdict is Verdict.FAILED):
                print(f"  {check.name}: {check.detail}", file=sys.stderr)
    now = datetime.datetime.now(datetime.UTC)
    circumstances = f"{version} on {machine.cpu}, {machine.threads} threads, {machine.gpu or 'no GPU'}; {now:%F %R} UTC"
    options.page.write_text(page.render(sections, circumstances), encoding="utf-8", errors="replace")
    print(f"{overall(sections).value}: {summary(sections)}; see {options.page}")
    return overall(sections)


def main() -> int:
    """Validate, and return the exit status."""
    options = _parse_options()
    try:
        verdict = _validate(options, Path(os.environ.get("SLUICE_BUILD_DIR", ROOT / "build")).resolve())
    except (RunError, OSError) as error:
        print(f"scripts/validate: {error}", getattr(error, "log", ""), sep="\n", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if verdict is Verdict.PASSED else 1


if __name__ == "__main__":
    sys.exit(main())
