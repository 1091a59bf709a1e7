"""Running a build on a back end."""

import dataclasses
import json
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks.programs import Report
from validation.findings import Check, Verdict

_TIMEOUT_SECONDS = 1800
_LOG_CHARACTERS = 6000


class RunError(Exception):
    """A program did not end as it should have."""

    def __init__(self, cause: str, log: str = "") -> None:
        super().__init__(cause)
        self.log = log if len(log) <= _LOG_CHARACTERS else log[:_LOG_CHARACTERS] + "\n…"

    def as_check(self, name: str) -> Check:
        """Return the failure of the check that met it."""
        return Check(name, Verdict.FAILED, str(self), self.log)


def run(command: Sequence[str | Path], status: int = 0) -> str:
    """Return its standard output. Raise a `RunError` if it ends with another status."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words, capture_output=True, text=True, errors="replace", timeout=_TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunError(str(error)) from error
    if result.returncode != status:
        log = f"$ {shlex.join(words)}\n{result.stdout}{result.stderr}"
        raise RunError(f"it ended with status {result.returncode}", log)
    return result.stdout


def check_command(name: str, command: Sequence[str | Path], obstacle: str | None) -> Check:
    """Return whether it succeeds, unless something keeps it from running."""
    if obstacle:
        return Check(name, Verdict.NOT_RUN, obstacle)
    try:
        run(command)
    except RunError as error:
        return error.as_check(name)
    return Check(name, Verdict.PASSED)


@dataclasses.dataclass(frozen=True)
class Side:
    """A build folder, and one of its back ends."""

    build: Path
    backend: str

    @property
    def program(self) -> Path:
        """Its command."""
        return self.build / "bin" / "sluice"

    def command(self, arguments: Sequence[str | Path]) -> list[str | Path]:
        """Return what runs a job."""
        return [self.program, "run", *arguments, "--backend", self.backend, "--quiet"]

    def run(self, arguments: Sequence[str | Path], report: Path) -> tuple[str, Report]:
        """Return what a job prints, and its report."""
        printed = run([*self.command(arguments), "--report", report])
        return printed, json.loads(report.read_text())


def has_gpu(build: Path) -> bool:
    """Return whether that build can use one."""
    lines = run([build / "bin" / "sluice", "devices"]).splitlines()
    return any(line.startswith("cuda ") and line.split()[1].isdigit() and "unusable" not in line for line in lines)
