"""Reading an image in one call."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sluice._array import Array
from sluice._device import Device, DeviceLike
from sluice._pipeline import Pipeline
from sluice.memory import empty


def read_slide(
    path: str | os.PathLike[str],
    *,
    level: int = 0,
    region: Sequence[int] | None = None,
    device: DeviceLike = "cpu",
    decoder: str = "cpu",
) -> Array:
    """Return a level of a TIFF or an OME-Zarr image, or its `region` (x, y, width, height), in that level's pixels.

    The axes are c, y and x, with t before c and z after it where the image has several.
    """
    target = Device(device)
    pipeline = Pipeline(backend=target.backend, devices=[target.index])
    keys: dict[str, Any] = {} if region is None else {"region": list(region)}
    if decoder != "cpu":
        keys["decoder"] = decoder
    pipeline.add("source", "ZarrReader" if Path(path).is_dir() else "SlideReader", files=[path], level=level, **keys)
    image = None
    for event in pipeline.run(outputs=["source"]):
        tile = event["source"]
        at = tile.place
        if image is None:
            shape = (at.times, tile.shape[0], at.planes, at.image_height, at.image_width)
            image = empty(shape, tile.dtype, device=target)
        tile.cropped()._copy_to(image[at.t, :, at.z, at.y : at.y + at.height, at.x : at.x + at.width])
    assert image is not None
    return image[slice(None) if at.times > 1 else 0, :, slice(None) if at.planes > 1 else 0]
