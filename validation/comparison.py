"""A test against a reference: two back ends, two builds or two saved outputs."""

import difflib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.programs import Report
from validation import outputs, plots
from validation.findings import Check, Picture, Section, Table, Verdict
from validation.outputs import Columns
from validation.pipelines import Pipeline
from validation.running import RunError, Side, run

_TITLE = "The test against the reference"
_RULE = "There is no tolerance: one value that differs fails the check."
_QUALITY = {"efficiency": "efficiency", "fake_rate": "fake rate", "pt_resolution": "pT resolution"}
_AXES = {"_pt": "pT / GeV", "_eta": "η"}
_KEYS = {"run", "event", "file"}
_MOST_HISTOGRAMS = 48
_PEAKS = {"peak_device_bytes": "device", "peak_pinned_bytes": "pinned", "peak_host_bytes": "process"}


def _share_bins(reference: Columns, test: Columns, numbers: list[str]) -> bool:
    if not {"low", "high"} <= set(numbers) or not np.any(np.isfinite(reference["high"] - reference["low"])):
        return False
    low, high = reference["low"], reference["high"]
    return np.array_equal(low[1:], high[:-1]) and np.array_equal(low, test["low"])


def _picture(name: str, reference: Columns, test: Columns, differences: dict[str, int]) -> Picture | None:
    shared = [column for column in reference if column in test and column not in _KEYS]
    numbers = [column for column in shared if all(outputs.is_numeric(side[column]) for side in (reference, test))]
    differs = any(differences.values())
    if _share_bins(reference, test, numbers):
        quality = {column: title for column, title in _QUALITY.items() if column in numbers}
        titles = quality or {column: column for column in numbers if column not in {"low", "high"}}
        axis = next((label for ending, label in _AXES.items() if name.endswith(ending)), "")
        return Picture(name, plots.binned(reference, test, titles, axis)) if titles else None
    if not numbers or max(len(side[numbers[0]]) for side in (reference, test)) < 2:
        return None
    chosen = sorted(numbers, key=lambda column: not differences[column])[:_MOST_HISTOGRAMS]
    titles = {column: f"{column}: {differences[column]:,} differ" if differs else column for column in chosen}
    return Picture(name, plots.histograms(reference, test, titles), is_open=differs)


def _compare_members(section: Section, name: str, reference: Path, test: Path, program: Path) -> None:
    """`sluice compare` has the last word, since it also sees the files that are no tables."""
    values = differing = 0
    references, tests = outputs.members(reference), outputs.members(test)
    for member in sorted(references.keys() | tests.keys()):
        left, right = (outputs.read(side[member], program) if member in side else {} for side in (references, tests))
        pairs = {column: [side.get(column, np.empty(0)) for side in (left, right)] for column in left | right}
        differences = {column: outputs.count_differences(*pair) for column, pair in pairs.items()}
        values += sum(max(map(len, pair)) for pair in pairs.values())
        differing += sum(differences.values())
        if picture := _picture(f"{name}: {member}", left, right, differences):
            section.exhibits.append(picture)
    detail = f"{differing:,} of {values:,} values differ"
    try:
        run([program, "compare", reference, test])
    except RunError as error:
        section.checks.append(Check(name, Verdict.FAILED, detail, error.log))
    else:
        verdict = Verdict.FAILED if differing else Verdict.PASSED if values else Verdict.NOT_RUN
        section.checks.append(Check(name, verdict, detail))


def _compare_outputs(section: Section, name: str, reference: Path, test: Path, program: Path) -> None:
    try:
        _compare_members(section, name, reference, test, program)
    except RunError as error:
        section.checks.append(error.as_check(name))
    except (OSError, ValueError) as error:
        section.checks.append(Check(name, Verdict.FAILED, f"it cannot be read: {error}"))


def _compare_printed(name: str, reference: str, test: str) -> Check:
    if reference == test:
        return Check(name, Verdict.PASSED, "both print the same" if test else "it checks its own values")
    lines = difflib.unified_diff(reference.splitlines(), test.splitlines(), "reference", "test", lineterm="")
    return Check(name, Verdict.FAILED, "they print different results", "\n".join(lines))


def _peaks(reports: list[Report]) -> Iterator[str]:
    for key in _PEAKS:
        for report in reports:
            yield f"{report[key] / 2**20:,.1f}"


def compare_saved(reference: Path, test: Path, program: Path) -> Section:
    """Compare two files, or two folders."""
    section = Section(_TITLE, f"The reference is {reference}, and the test {test}. {_RULE}")
    _compare_outputs(section, test.name, reference, test, program)
    return section


def compare_runs(reference: Side, test: Side, pipelines: list[Pipeline], scratch: Path) -> Section:
    """Run each pipeline on both sides, and compare what they write and print."""
    sides = {"reference": reference, "test": test}
    names = [side.backend + (f" of {side.build}" if reference.build != test.build else "") for side in sides.values()]
    section = Section(_TITLE, f"The reference is {names[0]}, and the test {names[1]}. {_RULE}")
    peaks = [["pipeline", *(f"{kind}, {side}" for kind in _PEAKS.values() for side in sides)]]
    for pipeline in pipelines:
        if pipeline.obstacle:
            section.checks.append(Check(pipeline.name, Verdict.NOT_RUN, pipeline.obstacle))
            continue
        folders = [scratch / role / pipeline.name for role in sides]
        results = []
        try:
            for side, folder in zip(sides.values(), folders, strict=True):
                folder.mkdir(parents=True)
                results.append(side.run(pipeline.arguments(folder), scratch / "report.json"))
        except RunError as error:
            section.checks.append(error.as_check(pipeline.name))
            continue
        peaks.append([pipeline.name, *_peaks([report for _, report in results])])
        if pipeline.output is None:
            section.checks.append(_compare_printed(pipeline.name, results[0][0], results[1][0]))
        else:
            _compare_outputs(section, pipeline.name, folders[0], folders[1], test.program)
    section.exhibits.insert(0, Table("Peak memory in MiB", peaks))
    return section
