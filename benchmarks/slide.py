"""Conversion of slides to OME-Zarr with a pyramid, and reading them to a GPU, in megapixels of the slide."""

import json
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.jobs import Context, Job, Sample, sluice_way
from benchmarks.programs import ROOT, BenchmarkError, Report, run_driver, run_program, set_flags

_FOLDER = ROOT / "benchmarks" / "slide_programs"
_PEERS = {"zarr": "tifffile with zarr-python", "vips": "libvips, to a TIFF pyramid"}
_READERS = {"pread": "the file alone, to the host", "kvikio": "KvikIO, the file alone", "cucim": "cuCIM"}
_ON_GPU = {
    "nvJPEG": {"source.decoder": "gpu"},
    "nvCOMP": {"modules.output.compressor": "gpu"},
}
_SIDE = 56 * 256
_LARGE_SIDE = 176 * 256


def jobs(context: Context) -> list[Job]:
    """Return the rows of a raw and a JPEG slide, and of ones that are ten times as large."""
    rows = []
    for compression in ("raw", "jpeg"):
        rows += [_conversion_by_peer(context, compression, way) for way in _PEERS]
        rows.append(_conversion(context, compression, _SIDE))
    rows.append(_conversion(context, "jpeg", _LARGE_SIDE))
    rows += [_conversion(context, "jpeg", _LARGE_SIDE, *used) for used in (["nvJPEG"], ["nvCOMP"], list(_ON_GPU))]
    rows += [_reading_by_peer(context, "raw", way) for way in _READERS]
    rows += [_reading(context, "raw"), _reading_by_peer(context, "jpeg", "cucim")]
    return [*rows, _reading(context, "jpeg"), _reading(context, "jpeg", "nvJPEG"), _reading_from_disk(context)]


def drive(context: Context, driver: str, *arguments: str | Path) -> float:
    """Run a command of a driver, and return its seconds."""
    return float(run_driver(context.build, _FOLDER / f"{driver}_driver.py", *arguments)["seconds"])


def _work(compression: str, side: int, end: str = "") -> str:
    return f"megapixels of a {compression} slide of {side**2 / 1e6:,.0f}{end}"


def _flags(libraries: Sequence[str]) -> list[str]:
    return [word for library in libraries for word in set_flags(_ON_GPU[library])]


def real_slide(context: Context) -> Path:
    """Return the slide whose tissue the made ones repeat."""
    sample = context.data / "tiff" / "CMU-1-Small-Region.svs"
    if not sample.exists():
        raise BenchmarkError(f"there is no {sample}; name the test data with --data")
    return sample


def _slide(context: Context, compression: str, side: int) -> Path:
    path = context.scratch / f"{compression}-{side}.tif"
    if not path.exists():
        drive(context, "convert", "make", real_slide(context), path, str(side), compression)
    return path


def time_conversion(context: Context, slide: Path, backend: str, *flags: str) -> tuple[float, str, Report]:
    """Return the seconds of the whole process, a note of them and of its memory, and its report."""
    command: list[str | Path] = [context.build / "bin" / "sluice", "convert", slide]
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
        report_file = Path(folder) / "report.json"
        start = time.perf_counter()
        run_program([*command, f"{folder}/a.zarr", "--backend", backend, "--report", report_file, *flags])
        seconds = time.perf_counter() - start
        report = json.loads(report_file.read_text())
    return seconds, f"{seconds:.3g} s, {report['peak_host_bytes'] / 2**20:.0f} MiB", report


def _conversion_by_peer(context: Context, compression: str, way: str) -> Job:
    work = _work(compression, _SIDE)

    def measure() -> list[Sample]:
        with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
            seconds = drive(context, "convert", way, _slide(context, compression, _SIDE), Path(folder) / "out")
        return [Sample(work, _PEERS[way], _SIDE**2 / 1e6 / seconds, "", {"seconds": seconds})]

    return Job(f"{work}: {_PEERS[way]}", "cpu", measure)


def _conversion(context: Context, compression: str, side: int, *libraries: str) -> Job:
    work = _work(compression, side)
    backend = "cuda" if libraries else "cpu"
    way = sluice_way(backend, " and ".join(libraries))

    def measure() -> list[Sample]:
        slide = _slide(context, compression, side)
        seconds, note, report = time_conversion(context, slide, backend, *_flags(libraries))
        peers = (sluice_way("cpu", ""),) if libraries else tuple(_PEERS.values())
        return [Sample(work, way, side**2 / 1e6 / seconds, note, report, peers)]

    return Job(f"{work}: {way}", backend, measure)


def _reading_by_peer(context: Context, compression: str, way: str) -> Job:
    work = _work(compression, _LARGE_SIDE, ", to the GPU")

    def measure() -> list[Sample]:
        seconds = drive(context, "read", way, _slide(context, compression, _LARGE_SIDE))
        return [Sample(work, _READERS[way], _LARGE_SIDE**2 / 1e6 / seconds, "", {"seconds": seconds})]

    return Job(f"{work}: {_READERS[way]}", "cuda", measure)


def _to_device(context: Context, slide: Path, libraries: Sequence[str] = ()) -> tuple[float, str, Report]:
    flags = [*set_flags({"job.plugins": context.build / "lib" / "SlideBenchmark.so"}), *_flags(libraries)]
    report = context.sluice.run([_FOLDER / "to_device.toml", slide, "--backend", "cuda", *flags])
    rate = report["warm_events_per_second"] * _LARGE_SIDE**2 / 1e6 / report["events"]
    routes = ", ".join(f"{step}: {route['way']}" for step, route in report["modules"][0]["routes"].items())
    return rate, f"{routes}; the whole job takes {report['seconds']:.3g} s", report


def _reading(context: Context, compression: str, *libraries: str) -> Job:
    work = _work(compression, _LARGE_SIDE, ", to the GPU")
    way = sluice_way("cuda", " and ".join(libraries))

    def measure() -> list[Sample]:
        slide = _slide(context, compression, _LARGE_SIDE)
        return [Sample(work, way, *_to_device(context, slide, libraries), tuple(_READERS.values()))]

    return Job(f"{work}: {way}", "cuda", measure)


def _reading_from_disk(context: Context) -> Job:
    work = _work("raw", _LARGE_SIDE, ", from the disk to the GPU")
    peer = _READERS["pread"]

    def measure() -> list[Sample]:
        slide = _slide(context, "raw", _LARGE_SIDE)
        seconds = drive(context, "read", "disk", slide)
        drive(context, "read", "evict", slide)
        return [
            Sample(work, peer, _LARGE_SIDE**2 / 1e6 / seconds, "", {"seconds": seconds}),
            Sample(work, sluice_way("cuda", ""), *_to_device(context, slide), (peer,)),
        ]

    return Job(work, "cuda", measure)
