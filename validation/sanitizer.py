"""The pipelines and the tests under compute-sanitizer, and on `emulated`."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.programs import set_flags
from validation.findings import Check, Section, Verdict
from validation.pipelines import Pipeline
from validation.running import RunError, Side, run

_TOOLS = {
    "memcheck": ["--leak-check", "full", "--report-api-errors", "all"],
    "initcheck": [],
    "synccheck": [],
    "racecheck": [],
}
# No program here ends so by itself.
_FINDING = 86
_DIRECT = set_flags({"job.memory": "direct"})
# The first makes a CUDA call fail on purpose. In the second, an event skips its kernels, so it is copied unwritten.
_SOUND_TESTS = "~[failing-cuda-call]~[failing-check]"
_METHOD = (
    "Pipelines run with the direct allocator, so that cached blocks hide nothing. On emulated, memory is poisoned, "
    "work is shuffled and indices are checked. Each tool of compute-sanitizer must first find the fault in a kernel "
    "that is broken on purpose."
)


def _check(name: str, command: Sequence[str | Path], obstacle: str | None, status: int = 0) -> Check:
    if obstacle:
        return Check(name, Verdict.NOT_RUN, obstacle)
    try:
        run(command, status)
    except RunError as error:
        if status == _FINDING:
            return Check(name, Verdict.FAILED, f"the tool did not report the fault: {error}", error.log)
        return error.as_check(name)
    return Check(name, Verdict.PASSED)


def _check_pipeline(pipeline: Pipeline, side: Side, launcher: list[str], name: str) -> Check:
    with tempfile.TemporaryDirectory(prefix="sluice-validate-") as folder:
        flags = [*_DIRECT, "--debug"] if side.backend == "emulated" else _DIRECT
        command = [*launcher, *side.command([*pipeline.arguments(Path(folder)), *flags])]
        return _check(f"{name}: {pipeline.name}", command, pipeline.obstacle)


def _under_tools(build: Path, pipelines: list[Pipeline], *, has_gpu: bool) -> Iterator[Check]:
    program = shutil.which("compute-sanitizer", path=f"{os.environ.get('PATH', '')}:/usr/local/cuda/bin")
    obstacle = "there is no GPU" if not has_gpu else None if program else "there is no compute-sanitizer"
    for tool, flags in _TOOLS.items():
        if obstacle:
            yield Check(f"{tool}: the pipelines and the GPU tests", Verdict.NOT_RUN, obstacle)
            continue
        launcher = [str(program), "--tool", tool, *flags, "--error-exitcode", str(_FINDING)]
        yield _check(f"{tool} finds a fault", [*launcher, build / "bin" / "broken_kernels", tool], None, _FINDING)
        for pipeline in pipelines:
            yield _check_pipeline(pipeline, Side(build, "cuda"), launcher, tool)
        tests = build / "bin" / "sluice_tests"
        missing = None if tests.exists() else "the tests are not built"
        yield _check(f"{tool}: the GPU tests", [*launcher, tests, _SOUND_TESTS], missing)


def sanitize(build: Path, pipelines: list[Pipeline], *, has_gpu: bool) -> Section:
    """Look for faults of memory and of synchronisation."""
    checks = [_check_pipeline(pipeline, Side(build, "emulated"), [], "emulated") for pipeline in pipelines]
    return Section("Memory and synchronisation", _METHOD, [*checks, *_under_tools(build, pipelines, has_gpu=has_gpu)])
