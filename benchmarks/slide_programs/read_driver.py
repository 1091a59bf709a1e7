"""Times other ways to read a slide: read_driver.py pread|disk|kvikio|cucim|evict SLIDE."""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_THREADS = len(os.sched_getaffinity(0))
_REGION = 8192


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def evict(path: Path) -> float:
    """Take the file out of the page cache."""
    with path.open("rb") as file:
        os.fsync(file.fileno())
        return _seconds(lambda: os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED))


def with_pread(path: Path, *, from_disk: bool = False) -> float:
    """Read the whole file on all threads, each into one small buffer, at the best of several sizes."""
    size = path.stat().st_size

    def read_share(thread: int, block: int) -> None:
        buffer = bytearray(block)
        with path.open("rb") as file:
            for offset in range(thread * block, size, _THREADS * block):
                os.preadv(file.fileno(), [buffer], offset)

    def read_all(block: int) -> float:
        if from_disk:
            evict(path)
        with ThreadPoolExecutor(_THREADS) as threads:
            return _seconds(lambda: list(threads.map(read_share, range(_THREADS), [block] * _THREADS)))

    return min(read_all(1 << bits) for bits in (18, 20, 22))


def with_kvikio(path: Path) -> float:
    """Read the file's bytes into one array on the GPU, without sorting them into tiles."""
    os.environ["KVIKIO_NTHREADS"] = str(_THREADS)
    import cupy
    import kvikio

    memory = cupy.empty(path.stat().st_size, "uint8")
    with kvikio.CuFile(path, "r") as file:
        return min(_seconds(lambda: file.read(memory)) for _ in range(2))


def with_cucim(path: Path) -> float:
    """Read one row of regions to the GPU, and scale its time to the whole image."""
    import cucim
    import cupy
    import tifffile

    with tifffile.TiffFile(path) as file:
        # On the GPU it takes only JPEG.
        decoder = "cuda" if file.pages.first.compression == tifffile.COMPRESSION.JPEG else "cpu"
    image = cucim.CuImage(str(path))
    height, width = image.shape[:2]

    def read(end_x: int, end_y: int) -> None:
        for y in range(0, end_y, _REGION):
            for x in range(0, end_x, _REGION):
                size = min(_REGION, width - x), min(_REGION, height - y)
                cupy.asarray(image.read_region((x, y), size, num_workers=_THREADS, device=decoder))
        cupy.cuda.Device().synchronize()

    read(1, 1)
    return _seconds(lambda: read(width, 1)) * float(height / min(_REGION, height))


if __name__ == "__main__":
    ways: dict[str, Callable[[Path], float]] = {
        "pread": with_pread,
        "disk": lambda path: with_pread(path, from_disk=True),
        "kvikio": with_kvikio,
        "cucim": with_cucim,
        "evict": evict,
    }
    print(json.dumps({"seconds": ways[sys.argv[1]](Path(sys.argv[2]))}))
