"""Images for the tests of slides, and what other libraries read from Sluice's stores."""

import json
import struct

import numpy as np
import tifffile
import zarr


def noise(shape, dtype="uint8", seed=0):
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return generator.normal(0, 100, shape).astype(dtype)
    return generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def smooth(height, width):
    """Colours that lossy codecs keep well."""
    y, x = np.mgrid[:height, :width]
    return np.stack([128 + 90 * np.sin(x / 19 + c) * np.cos(y / 23 - c) for c in range(3)], -1).astype("uint8")


def planar(image):
    return image[None] if image.ndim == 2 else np.moveaxis(image, -1, 0)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def level(store, number=0):
    return zarr.open_group(store, mode="r")[str(number)][...]


def ome(store):
    if (store / "zarr.json").exists():
        return json.loads((store / "zarr.json").read_text())["attributes"]["ome"]
    return json.loads((store / ".zattrs").read_text())


def scale(store, number=0):
    return ome(store)["multiscales"][0]["datasets"][number]["coordinateTransformations"][0]["scale"]


def translation(store, number=0):
    steps = ome(store)["multiscales"][0]["datasets"][number]["coordinateTransformations"]
    return steps[1]["translation"] if len(steps) > 1 else [0] * len(steps[0]["scale"])


def channels(store):
    """Their names and colours, as ome-zarr-py reads them."""
    from ome_zarr.io import parse_url
    from ome_zarr.reader import Reader

    found = next(iter(Reader(parse_url(store))())).metadata
    colours = ["".join(f"{round(255 * part):02X}" for part in ramp[1]) for ramp in found["colormap"]]
    return list(zip(found["channel_names"], colours, strict=True))


def validate(store):
    from ome_zarr_models.v04 import Image as ImageInZarr2
    from ome_zarr_models.v05 import Image as ImageInZarr3

    group = zarr.open_group(store, mode="r")
    image = (ImageInZarr3 if group.metadata.zarr_format == 3 else ImageInZarr2).from_zarr(group)
    if (store / "labels").is_dir():
        assert image.labels is not None
    if omero := ome(store).get("omero"):
        assert channels(store) == [(entry["label"], entry["color"]) for entry in omero["channels"]]


def files(store):
    return {path.relative_to(store): path.read_bytes() for path in store.rglob("*") if path.is_file()}


def set_flags(**settings):
    """`source__halo=1` stands for --set source.halo=1."""
    return [word for key, value in settings.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


def block_means(image, factor):
    """Over the pixels that a block has. For integers the nearest; of two, the higher."""
    exact = image.astype(float if image.dtype.kind == "f" else object)
    counts = np.ones(image.shape[-2:], int)
    for axis in (-1, -2):
        starts = np.arange(0, image.shape[axis], factor)
        exact, counts = np.add.reduceat(exact, starts, axis), np.add.reduceat(counts, starts, axis)
    return (exact / counts if image.dtype.kind == "f" else (exact + counts // 2) // counts).astype(image.dtype)


def change_tag(path, name, *, value=None, count=None):
    """In the first page of a little-endian classic TIFF."""
    with tifffile.TiffFile(path, mode="r+") as file:
        tag = file.pages[0].tags[name]
        if value is not None:
            tag.overwrite(value)
        if count is not None:
            file.filehandle.seek(tag.offset + 4)
            file.filehandle.write(struct.pack("<I", count))
