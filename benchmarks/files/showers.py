"""CLUE on uneven showers, from each format to totals and from Parquet to Parquet."""

import functools
import json

from benchmarks.files.inputs import LONG_JOB_FILES, PROGRAMS, Input, showers
from benchmarks.files.rows import BACKENDS, baseline_row, new_path, run_baseline, run_sluice, sluice_row
from benchmarks.jobs import Context, Job
from benchmarks.programs import ROOT, BenchmarkError, Report, run_program

_WRITING_CONFIG = ROOT / "config" / "clue.toml"
_WRITING_JOB_FILES = 5
_READ_BLOCKS = {"cuda": "pread and upload", "cpu": "pread"}


def jobs(context: Context) -> list[Job]:
    """Return the rows of the long job."""
    return [*_from_arrow(context), *_from_parquet(context), *_from_csv(context), *_parquet_to_parquet(context)]


def run_to_totals(context: Context, source: Input, backend: str) -> Report:
    """Cluster the hits, and check that all of them were counted."""
    report = run_sluice(context, [PROGRAMS / "totals.toml", *source.files], backend, source.events)
    expected = f"{source.events} events, {len(source.files) * source.facts['hits']} hits"
    if not report["printed"].startswith(expected):
        raise BenchmarkError(f"the totals are '{report['printed'].strip()}', but the files have {expected}")
    return report


def run_to_file(context: Context, source: Input, backend: str) -> Report:
    """Cluster the hits, and write them in the format of the input."""
    with new_path(context, f"clusters{source.files[0].suffix}") as output:
        report = run_sluice(context, [_WRITING_CONFIG, *source.files, "-o", output], backend, source.events)
        return {**report, "output_bytes": output.stat().st_size}


def _totals_row(context: Context, work: str, extension: str, backend: str, peer: str) -> Job:
    return sluice_row(
        work, backend, lambda on: run_to_totals(context, showers(context, extension, LONG_JOB_FILES), on), peer
    )


def _from_arrow(context: Context) -> list[Job]:
    work = "CLUE, Arrow to totals"

    def read_blocks(backend: str) -> Report:
        source = showers(context, "arrow", LONG_JOB_FILES)
        program = context.build / "bin" / "read_blocks"
        report = json.loads(run_program([program, backend, str(context.machine.threads), *source.files]))
        return {**report, "events": source.events, "note": f"{report['bytes'] / report['seconds'] / 1e9:.1f} GB/s"}

    rows = []
    for backend, peer in _READ_BLOCKS.items():
        rows.append(baseline_row(work, peer, functools.partial(read_blocks, backend), backend))
        rows.append(_totals_row(context, work, "arrow", backend, peer))
    return rows


def _from_parquet(context: Context) -> list[Job]:
    work, peer = "CLUE, Parquet to totals", "pyarrow reading alone"

    def read() -> Report:
        source = showers(context, "parquet", LONG_JOB_FILES)
        return {**run_baseline(context, "read-parquet", *source.files), "events": source.events}

    return [baseline_row(work, peer, read), *(_totals_row(context, work, "parquet", on, peer) for on in BACKENDS)]


def _from_csv(context: Context) -> list[Job]:
    work, peer = "CLUE, CSV to totals", "pyarrow.csv reading alone"

    def read() -> Report:
        # It takes one file at a time, so more files would only repeat the measurement.
        source = showers(context, "csv")
        return {**run_baseline(context, "read-csv", *source.files), "events": source.events}

    return [baseline_row(work, peer, read), *(_totals_row(context, work, "csv", on, peer) for on in BACKENDS)]


def _parquet_to_parquet(context: Context) -> list[Job]:
    work, peer = "CLUE, Parquet to Parquet", "pyarrow encoding alone"

    def encode() -> Report:
        short = showers(context, "parquet")
        with new_path(context, "clusters.parquet") as clusters, new_path(context, "encoded") as output:
            run_sluice(context, [_WRITING_CONFIG, *short.files, "-o", clusters], "cpu", short.events)
            report = run_baseline(context, "encode-parquet", output, *[clusters] * _WRITING_JOB_FILES)
        return {**report, "events": _WRITING_JOB_FILES * short.events}

    def run(backend: str) -> Report:
        return run_to_file(context, showers(context, "parquet", _WRITING_JOB_FILES), backend)

    return [baseline_row(work, peer, encode), *(sluice_row(work, backend, run, peer) for backend in BACKENDS)]
