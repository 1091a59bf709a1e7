"""Makes the slides of the benchmark, and runs its peers: convert_driver.py make|make_vendor|zarr|vips ARGUMENTS..."""

import itertools
import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import vendor_slides  # type: ignore[import-not-found]  # It lies beside this script.
import zarr
from zarr.codecs import BloscCodec

_TILE = 256
_CHUNK = 512
_BLOCK = 2048
# The side of a tile, and its overlap, of the order that each maker has.
_VENDOR_TILES = {
    "philips": (512,),
    "ventana": (1024, 96),
    "trestle": (512, 64),
    "leica": (512,),
    "hamamatsu": (512,),
    "mirax": (336, 16),
    "dicom": (256,),
}


def make(sample: str, path: str, side: str, compression: str) -> None:
    """Repeat the tiles of a real slide's tissue. Each is encoded once."""
    image = tifffile.imread(sample)
    corners = itertools.product(*(range(0, length - _TILE, _TILE) for length in image.shape[:2]))
    tissue = [tile for y, x in corners if (tile := image[y : y + _TILE, x : x + _TILE]).mean() < 200]
    codec = None if compression == "raw" else compression
    options: dict[str, Any] = {"tile": (_TILE, _TILE), "photometric": "rgb", "compression": codec}
    tifffile.imwrite(path, np.concatenate(tissue), **options)
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        coded = [data for data, _ in file.filehandle.read_segments(page.dataoffsets, page.databytecounts)]
    tiles: Any = itertools.islice(itertools.cycle(coded), (int(side) // _TILE) ** 2)
    tifffile.imwrite(path, tiles, shape=(int(side), int(side), 3), dtype="uint8", bigtiff=True, **options)


def make_vendor(sample: str, folder: str, side: str, vendor: str) -> None:
    """Repeat the middle third of a real slide, as the file slide.* in a new folder."""
    image = tifffile.imread(sample)
    height, width = (length // 3 for length in image.shape[:2])
    middle = image[height : 2 * height, width : 2 * width]
    scene = np.pad(middle, [(0, int(side)), (0, int(side)), (0, 0)], "wrap")[: int(side), : int(side)]
    write, extension = vendor_slides.WRITERS[vendor]
    Path(folder).mkdir()
    write(Path(folder, f"slide{extension}"), scene, *_VENDOR_TILES[vendor])


def _halve(block: Any) -> Any:
    block = np.pad(block, [(0, 0), (0, block.shape[1] % 2), (0, block.shape[2] % 2)], "edge")
    rows = np.add(block[:, ::2], block[:, 1::2], dtype="uint16")
    return ((rows[..., ::2] + rows[..., 1::2] + 2) >> 2).astype("uint8")


def _write_level(group: Any, number: int, side: int, read: Any) -> Any:
    codec = BloscCodec(cname="lz4", clevel=5, shuffle="shuffle")
    chunks = (3, _CHUNK, _CHUNK)
    level = group.create_array(str(number), shape=(3, side, side), chunks=chunks, dtype="uint8", compressors=codec)

    def write(corner: tuple[int, ...]) -> None:
        y, x = corner
        level[:, y : y + _BLOCK, x : x + _BLOCK] = read(y, x)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(write, itertools.product(range(0, side, _BLOCK), repeat=2)))
    return level


def with_zarr(path: str, output: str) -> None:
    """Write the same levels, chunks and codec as Sluice does."""
    source: Any = zarr.open(tifffile.imread(path, aszarr=True), mode="r")
    group = zarr.open_group(output, mode="w")
    side = source.shape[0]
    level = _write_level(group, 0, side, lambda y, x: source[y : y + _BLOCK, x : x + _BLOCK].transpose(2, 0, 1))
    for number in itertools.count(1):
        if side <= _CHUNK:
            return
        side = (side + 1) // 2

        def read(y: int, x: int, larger: Any = level) -> Any:
            return _halve(larger[:, 2 * y : 2 * (y + _BLOCK), 2 * x : 2 * (x + _BLOCK)])

        level = _write_level(group, number, side, read)


def with_vips(path: str, output: str) -> None:
    """It has neither Zarr nor LZ4, so it writes a pyramid in TIFF, without compression."""
    import pyvips

    image = pyvips.Image.tiffload(path)
    image.tiffsave(output, tile=True, tile_width=_CHUNK, tile_height=_CHUNK, pyramid=True, bigtiff=True)


if __name__ == "__main__":
    commands: dict[str, Any] = {"make": make, "make_vendor": make_vendor, "zarr": with_zarr, "vips": with_vips}
    start = time.perf_counter()
    commands[sys.argv[1]](*sys.argv[2:])
    print(json.dumps({"seconds": time.perf_counter() - start}))
