"""Conversion of slides to OME-Zarr with a pyramid, in megapixels of the slide."""

import json
import shutil
import time
from pathlib import Path

from benchmarks.jobs import Context, Job, Sample
from benchmarks.programs import ROOT, BenchmarkError, run_driver, run_program

_DRIVER = ROOT / "benchmarks" / "slide_driver.py"
_PEERS = {"zarr": "tifffile with zarr-python", "vips": "libvips, to a TIFF pyramid"}
_SIDE = 56 * 256
_LARGE_SIDE = 176 * 256


def jobs(context: Context) -> list[Job]:
    """Return the rows of a raw and a JPEG slide, and of one that is ten times as large."""
    rows = []
    for compression in ("raw", "jpeg"):
        rows += [_job(context, compression, _SIDE, way) for way in (*_PEERS, "Sluice")]
    return [*rows, _job(context, "jpeg", _LARGE_SIDE, "Sluice")]


def _drive(context: Context, *arguments: str | Path) -> float:
    return float(run_driver(context.build, _DRIVER, *arguments)["seconds"])


def _slide(context: Context, compression: str, side: int) -> Path:
    path = context.scratch / f"{compression}-{side}.tif"
    sample = context.data / "tiff" / "CMU-1-Small-Region.svs"
    if not sample.exists():
        raise BenchmarkError(f"there is no {sample}; name the test data with --data")
    if not path.exists():
        _drive(context, "make", sample, path, str(side), compression)
    return path


def _job(context: Context, compression: str, side: int, way: str) -> Job:
    megapixels = side**2 / 1e6
    work = f"megapixels of a {compression} slide of {megapixels:,.0f}"

    def measure() -> list[Sample]:
        slide = _slide(context, compression, side)
        folder = context.scratch / "converted"
        folder.mkdir()
        try:
            if way in _PEERS:
                seconds = _drive(context, way, slide, folder / "out")
                return [Sample(work, _PEERS[way], megapixels / seconds, "", {"seconds": seconds})]
            report_file = folder / "report.json"
            start = time.perf_counter()
            run_program(
                [context.build / "bin" / "sluice", "convert", slide, folder / "a.zarr", "--report", report_file]
            )
            seconds = time.perf_counter() - start
            report = json.loads(report_file.read_text())
            note = f"{seconds:.3g} s, {report['peak_host_bytes'] / 2**20:.0f} MiB"
            return [Sample(work, way, megapixels / seconds, note, report, tuple(_PEERS.values()))]
        finally:
            shutil.rmtree(folder)

    return Job(f"{work}: {way}", "cpu", measure)
