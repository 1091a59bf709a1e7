"""The tiles of an image, as products."""

from collections.abc import Sequence
from typing import NamedTuple

from sluice import _core
from sluice._array import Array
from sluice.memory import empty


class TilePlace(NamedTuple):
    """Where a tile's first pixel inside the halo lies, how many from there are in the image, and the image's size."""

    x: int
    y: int
    z: int
    t: int
    width: int
    height: int
    halo: int
    image_width: int
    image_height: int
    planes: int
    times: int


class Tile(Array):
    """Pixels by channel, y and x, with the halo. All tiles of an image have one shape; what lies outside it is 0."""

    def __init__(self, pixels: _core.Array, place: _core.Array) -> None:
        super().__init__(pixels)
        self._place = place

    @property
    def place(self) -> TilePlace:
        """Where it lies in its image."""
        return TilePlace(*_core.tile_place(self._place))

    def cropped(self) -> Array:
        """Return a view without the halo, and without what lies outside the image."""
        at = self.place
        return self[:, at.halo : at.halo + at.height, at.halo : at.halo + at.width]


class Tiles(Array):
    """The tiles of a batch, as one contiguous array by tile, channel, y and x."""

    def __init__(self, tiles: Sequence[Tile]) -> None:
        first = tiles[0]
        if any((tile.shape, tile._dtype) != (first.shape, first._dtype) for tile in tiles):
            raise ValueError("the tiles of a batch differ in their shape or their type")
        super().__init__(empty((len(tiles), *first.shape), first.dtype, device=first.device))
        for number, tile in enumerate(tiles):
            tile._copy_to(self[number])
        self.places = [tile.place for tile in tiles]
