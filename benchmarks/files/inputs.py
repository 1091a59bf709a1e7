"""The generated inputs, each made on first use and then kept."""

import dataclasses
import json
import shutil
from pathlib import Path

from benchmarks.jobs import Context
from benchmarks.programs import ROOT, Report, run_driver

PROGRAMS = ROOT / "benchmarks" / "files_programs"
LONG_JOB_FILES = 10

_SHOWER_EVENTS = 30_000
_SMALL_EVENTS = 20_000_000


@dataclasses.dataclass(frozen=True)
class Input:
    """The files of a job. `facts` is what their generator knows about one of them."""

    files: list[Path]
    facts: Report

    @property
    def events(self) -> int:
        """The events of all files."""
        return len(self.files) * int(self.facts["events"])


def showers(context: Context, extension: str, files: int = 1) -> Input:
    """Return uneven showers: the short job's file under that many names."""
    folder, facts = _generate(context, "showers", context.scaled(_SHOWER_EVENTS))
    return Input(hard_links(folder / f"events.{extension}", files), facts)


def one_event(context: Context) -> Input:
    """Return one event of 10,000 hits, as CSV."""
    folder, facts = _generate(context, "one-event", 10_000)
    return Input([folder / "events.csv"], facts)


def small_events(context: Context, extension: str) -> Input:
    """Return events of four rows on average, as lists."""
    folder, facts = _generate(context, "small-events", context.scaled(_SMALL_EVENTS))
    return Input([folder / f"events.{extension}"], facts)


def hard_links(path: Path, count: int) -> list[Path]:
    """Return that many names of a file, which share its pages in the page cache."""
    links = [path.with_stem(f"{path.stem}-{number}") for number in range(count)]
    for link in links:
        if not link.exists():
            link.hardlink_to(path)
    return links


def _generate(context: Context, kind: str, size: int) -> tuple[Path, Report]:
    folder = context.inputs / f"{kind}-{size}"
    facts = folder / "facts.json"
    # The facts are written last, so a folder without them is what an interrupted run left.
    if not facts.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        facts.write_text(json.dumps(run_driver(context.build, PROGRAMS / "generate.py", kind, str(size), folder)))
    return folder, json.loads(facts.read_text())
