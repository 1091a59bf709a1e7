"""A cut and a histogram on events of four rows, from Parquet and from a ROOT TTree."""

import csv
import math
from pathlib import Path

from benchmarks.files.inputs import PROGRAMS, Input, small_events
from benchmarks.files.rows import BACKENDS, baseline_row, new_path, run_baseline, run_sluice, sluice_row
from benchmarks.jobs import Context, Job
from benchmarks.programs import BenchmarkError, Report

_CONFIG = PROGRAMS / "histogram.toml"


def jobs(context: Context) -> list[Job]:
    """Return the rows of both formats."""
    return [*_rows(context, "Parquet", "pyarrow"), *_rows(context, "ROOT", "uproot")]


def _rows(context: Context, file_format: str, library: str) -> list[Job]:
    work, peer = f"cut and histogram, {file_format}", f"{library} and a Numba loop"
    extension = file_format.lower()

    def loop() -> Report:
        source = small_events(context, extension)
        report = run_baseline(context, f"histogram-{extension}", *source.files)
        _check_counts(report.pop("counts"), source)
        return {**report, "events": source.events}

    def run(backend: str) -> Report:
        source = small_events(context, extension)
        with new_path(context, "histogram.csv") as output:
            # The first job on a machine compiles the cut, which the baseline is not timed for either.
            run_sluice(context, [_CONFIG, *source.files, "-o", output.with_stem("first"), "--events", "1"], backend, 1)
            report = run_sluice(context, [_CONFIG, *source.files, "-o", output], backend, source.events)
            _check_counts(_read_counts(output), source)
        return report

    return [baseline_row(work, peer, loop), *(sluice_row(work, backend, run, peer) for backend in BACKENDS)]


def _read_counts(path: Path) -> list[int]:
    """Return the counts of the bins, without those outside the range."""
    with path.open(newline="") as file:
        return [
            int(row["count"]) for row in csv.DictReader(file) if math.isfinite(float(row["high"]) - float(row["low"]))
        ]


def _check_counts(counts: list[int], source: Input) -> None:
    if counts != source.facts["counts"]:
        raise BenchmarkError(f"the histogram is {counts}, but NumPy's is {source.facts['counts']}")
