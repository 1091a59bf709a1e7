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
    image: int | str | None = None,
    level: int = 0,
    region: Sequence[int] | None = None,
    device: DeviceLike = "cpu",
    decoder: str = "cpu",
    render: bool = False,
    axes: str | None = None,
) -> Array:
    """Return a level of a slide or an OME-Zarr image, or its `region` (x, y, width, height), in that level's pixels.

    The axes are c, y and x, with t before c and z after it where the image has several. The other arguments are the
    keys of SlideReader and ZarrReader.
    """
    target = Device(device)
    pipeline = Pipeline(backend=target.backend, devices=[target.index])
    given = {
        "image": None if image is None else str(image),
        "region": None if region is None else list(region),
        "decoder": None if decoder == "cpu" else decoder,
        "render": render or None,
        "axes": axes,
    }
    keys: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    pipeline.add("source", "ZarrReader" if Path(path).is_dir() else "SlideReader", files=[path], level=level, **keys)
    whole = None
    for event in pipeline.run(outputs=["source"]):
        tile = event["source"]
        at = tile.place
        if whole is None:
            shape = (at.times, tile.shape[0], at.planes, at.image_height, at.image_width)
            whole = empty(shape, tile.dtype, device=target)
        tile.cropped()._copy_to(whole[at.t, :, at.z, at.y : at.y + at.height, at.x : at.x + at.width])
    assert whole is not None
    return whole[slice(None) if at.times > 1 else 0, :, slice(None) if at.planes > 1 else 0]
