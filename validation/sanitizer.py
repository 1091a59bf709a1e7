"""The pipelines and the tests under compute-sanitizer, and on `emulated`."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.programs import set_flags
from validation.findings import Check, Section, Verdict
from validation.pipelines import Pipeline
from validation.running import RunError, Side, check_command, run

_TOOLS = {
    "memcheck": ["--leak-check", "full", "--report-api-errors", "all"],
    "initcheck": [],
    "synccheck": [],
    "racecheck": [],
}
# No program here ends so by itself.
_FINDING = 86
_MOST_AT_ONCE = 8
_DIRECT = set_flags({"job.memory": "direct"})
# Tests in which a CUDA call fails on purpose, or an event skips its kernels and so is copied unwritten.
_LEFT_OUT = {"memcheck": ["~[failing-cuda-call]"], "initcheck": ["~[failing-check]"]}
_METHOD = (
    "Pipelines run with the direct allocator, so that cached blocks hide nothing. On emulated, memory is poisoned, "
    "work is shuffled and indices are checked. Each tool of compute-sanitizer must first find the fault in a kernel "
    "that is broken on purpose."
)


def _check_tool(name: str, command: Sequence[str | Path]) -> Check:
    try:
        run(command, _FINDING)
    except RunError as error:
        return Check(name, Verdict.FAILED, f"the tool did not report the fault: {error}", error.log)
    return Check(name, Verdict.PASSED)


def _check_pipeline(pipeline: Pipeline, side: Side, launcher: list[str], name: str) -> Check:
    with tempfile.TemporaryDirectory(prefix="sluice-validate-") as folder:
        flags = [*_DIRECT, "--debug"] if side.backend == "emulated" else _DIRECT
        command = [*launcher, *side.command([*pipeline.arguments(Path(folder)), *flags])]
        return check_command(f"{name}: {pipeline.name}", command, pipeline.obstacle)


def _under_tools(build: Path, pipelines: list[Pipeline], *, has_gpu: bool) -> Iterator[Callable[[], Check]]:
    program = shutil.which("compute-sanitizer", path=f"{os.environ.get('PATH', '')}:/usr/local/cuda/bin")
    obstacle = "there is no GPU" if not has_gpu else None if program else "there is no compute-sanitizer"
    for tool, flags in _TOOLS.items():
        if obstacle:
            yield partial(Check, f"{tool}: the pipelines and the GPU tests", Verdict.NOT_RUN, obstacle)
            continue
        launcher = [str(program), "--tool", tool, *flags, "--error-exitcode", str(_FINDING)]
        broken = build / "bin" / "broken_kernels"
        yield partial(_check_tool, f"{tool} finds a fault", [*launcher, broken, tool])
        for pipeline in pipelines:
            yield partial(_check_pipeline, pipeline, Side(build, "cuda"), launcher, tool)
        tests = build / "bin" / "sluice_tests"
        missing = None if tests.exists() else "the tests are not built"
        yield partial(check_command, f"{tool}: the GPU tests", [*launcher, tests, *_LEFT_OUT.get(tool, [])], missing)


def sanitize(build: Path, pipelines: list[Pipeline], *, has_gpu: bool) -> Section:
    """Look for faults of memory and of synchronisation."""
    checks = [_check_pipeline(pipeline, Side(build, "emulated"), [], "emulated") for pipeline in pipelines]
    # The tools slow a program down many times, and use about one core each.
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_AT_ONCE)) as threads:
        checks += threads.map(lambda check: check(), _under_tools(build, pipelines, has_gpu=has_gpu))
    return Section("Memory and synchronisation", _METHOD, checks)
