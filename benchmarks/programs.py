"""Running the programs under test."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

Report = dict[str, Any]

_TIMEOUT_SECONDS = 120
_TARGET_SECONDS = 1.5
_SHORTEST_SECONDS = 1.0


class BenchmarkError(Exception):
    """A measurement could not be made."""


def run_program(command: Sequence[str | Path]) -> str:
    """Run a command to its end and return its standard output."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, capture_output=True, text=True, timeout=_TIMEOUT_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    if result.returncode != 0:
        raise BenchmarkError(f"`{shlex.join(words)}` ended with status {result.returncode}: {result.stderr.strip()}")
    return result.stdout


def python_of(build: Path) -> Path:
    """Return the interpreter that has the peers' packages."""
    interpreter = build / "venv" / "bin" / "python"
    return interpreter if interpreter.exists() else Path(sys.executable)


def import_package_from(build: Path) -> None:
    """Have drivers find the Python package of that build, and the peers that were built for Python."""
    folders = [build / "python" / "package", build / "peers" / "python"]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*map(str, folders), os.environ.get("PYTHONPATH")]))


def run_driver(build: Path, script: Path, *arguments: str | Path) -> Report:
    """Run a script where the peers' packages are installed, and return the JSON that it prints."""
    return dict(json.loads(run_program([python_of(build), script, *arguments])))


def set_flags(settings: Mapping[str, object]) -> list[str]:
    """Return the flags that set the given configuration keys."""
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


class Sluice:
    """Runs `sluice run` and reads its report."""

    def __init__(self, program: Path, scratch: Path, extra_flags: Sequence[str] = ()) -> None:
        self._program = program
        self._report = scratch / "report.json"
        self._extra_flags = extra_flags
        self._calibrated_events: dict[tuple[str | Path, ...], int] = {}

    def has_gpu(self) -> bool:
        """Say whether the back end `cuda` has a device that works."""
        devices = run_program([self._program, "devices"])
        return re.search(r"^cuda \d(?!.*unusable)", devices, re.MULTILINE) is not None

    def run(self, arguments: Sequence[str | Path]) -> Report:
        """Run one job. The report gains `process_seconds`, from start to exit, and what it `printed`."""
        flags = _without_repeats(self._extra_flags, arguments)
        start = time.perf_counter()
        printed = run_program([self._program, "run", *arguments, *flags, "--report", self._report, "--quiet"])
        process_seconds = time.perf_counter() - start
        return {**json.loads(self._report.read_text()), "process_seconds": process_seconds, "printed": printed}

    def run_steadily(self, arguments: Sequence[str | Path], first_events: int) -> Report:
        """Run a job on more and more events, starting from `first_events`, until it lasts long enough to time."""
        events = self._calibrated_events.get(tuple(arguments), first_events)
        while True:
            report = self.run([*arguments, "--events", str(events)])
            if report["events"] != events:
                raise BenchmarkError(f"asked for {events} events, but the job ran {report['events']}")
            rate = report["warm_events_per_second"]
            if rate > 0 and events / rate >= _SHORTEST_SECONDS:
                self._calibrated_events[tuple(arguments)] = events
                return report
            if report["seconds"] > 10 * _TARGET_SECONDS:
                raise BenchmarkError(f"the job never left its warm-up: {report}")
            # A short job's rate is rough, so it must not be trusted too far.
            events = min(round(rate * _TARGET_SECONDS), 100 * events) if rate > 0 else 10 * events


def _without_repeats(extra_flags: Sequence[str], arguments: Sequence[str | Path]) -> list[str]:
    """Drop the user's flags that a row sets itself, such as --batch in the row for batch 1."""
    kept = []
    words = iter(extra_flags)
    for word in words:
        flag = word.partition("=")[0]
        if flag == "--set" or not flag.startswith("--") or flag not in arguments:
            kept.append(word)
        elif flag == word:
            next(words, None)
    return kept
