"""Conversion of the formats that OpenSlide knows, in megapixels of the scene."""

import tempfile
import time
from pathlib import Path

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import run_program
from benchmarks.slide import drive, real_slide, time_conversion

_VENDORS = ("philips", "ventana", "trestle", "leica", "hamamatsu", "mirax", "dicom")
_PEER = "libvips, to a TIFF pyramid"
_SIDE = 14336


def jobs(context: Context) -> list[Job]:
    """Return the rows of a made slide in each format."""
    return [_conversions(context, vendor) for vendor in _VENDORS]


def _conversions(context: Context, vendor: str) -> Job:
    side = context.scaled(_SIDE)
    megapixels = side**2 / 1e6
    work = f"megapixels of a {vendor} slide of {megapixels:,.0f}"

    def measure() -> list[Sample]:
        folder = context.scratch / vendor
        if not folder.exists():
            drive(context, "convert", "make_vendor", real_slide(context), folder, str(side), vendor)
        [slide] = folder.glob("slide.*")
        with tempfile.TemporaryDirectory(dir=context.scratch) as scratch:
            output = f"{Path(scratch, 'a.tif')}[tile,tile-width=512,tile-height=512,pyramid,bigtiff]"
            start = time.perf_counter()
            run_program(["vips", "openslideload", slide, output, "--rgb"])
            seconds = time.perf_counter() - start
        own_seconds, note, report = time_conversion(context, slide, "cpu")
        return [
            Sample(work, _PEER, megapixels / seconds, f"{seconds:.3g} s", {"seconds": seconds}),
            Sample(work, sluice_way("cpu", ""), megapixels / own_seconds, note, report, (_PEER,)),
        ]

    return Job(work, "cpu", measure)
