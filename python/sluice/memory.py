"""Where memory comes from. Each class is the C++ resource of its name."""

import os
from typing import Any, NamedTuple

from sluice import _core, _lifetime
from sluice._array import Array, Order, ShapeLike, dtype_name, is_fortran, to_shape
from sluice._device import Device, DeviceLike

__all__ = [
    "ArenaResource",
    "AsyncResource",
    "BinningResource",
    "CachingResource",
    "Count",
    "DirectResource",
    "LimitingAdaptor",
    "LoggingAdaptor",
    "ManagedResource",
    "PinnedResource",
    "PoolResource",
    "Resource",
    "StatisticsAdaptor",
    "current_resource",
    "empty",
    "set_current_resource",
]

_UNLIMITED = 2**64 - 1


class Resource:
    """Gives out the memory of one device. Any thread may use it, and its arrays keep it alive."""

    def __init__(self, core: _core.Resource) -> None:
        self._core = core

    @property
    def device(self) -> Device:
        """Whose memory it gives."""
        return Device(self._core.device)

    def empty(self, shape: ShapeLike, dtype: Any = "uint8", order: Order = "C") -> Array:
        """Return an uninitialised array."""
        return Array(self._core.empty(to_shape(shape), dtype_name(dtype), is_fortran(order)))


class DirectResource(Resource):
    """Asks the back end for each block."""

    def __init__(self, device: DeviceLike) -> None:
        super().__init__(_core.Resource.direct(Device(device)))


class PinnedResource(Resource):
    """Gives host memory that the device can reach."""

    def __init__(self, device: DeviceLike) -> None:
        super().__init__(_core.Resource.pinned(Device(device)))


class ManagedResource(Resource):
    """Gives memory that CUDA moves between host and GPU."""

    def __init__(self, device: DeviceLike) -> None:
        super().__init__(_core.Resource.managed(Device(device)))


class AsyncResource(Resource):
    """Uses the driver's own pool."""

    def __init__(self, device: DeviceLike) -> None:
        super().__init__(_core.Resource.driver_pool(Device(device)))


class _Pool(Resource):
    @property
    def held_bytes(self) -> int:
        """Live and free blocks together."""
        return self._core.held_bytes()

    def release(self) -> None:
        """Return upstream what is wholly free."""
        self._core.release()


class PoolResource(_Pool):
    """Cuts blocks from large chunks by best fit."""

    def __init__(self, upstream: Resource, initial_bytes: int = 0, maximum_bytes: int = _UNLIMITED) -> None:
        super().__init__(_core.Resource.pool(upstream._core, initial_bytes, maximum_bytes))


class ArenaResource(_Pool):
    """A pool in which threads seldom meet."""

    def __init__(self, upstream: Resource, initial_bytes: int = 0, maximum_bytes: int = _UNLIMITED) -> None:
        super().__init__(_core.Resource.arena(upstream._core, initial_bytes, maximum_bytes))


class BinningResource(Resource):
    """Serves small blocks from lists of fixed sizes."""

    def __init__(self, upstream: Resource) -> None:
        super().__init__(_core.Resource.binning(upstream._core))


class CachingResource(Resource):
    """Keeps freed blocks in bins by size. Unlike that of C++, it takes a lock."""

    def __init__(self, upstream: Resource) -> None:
        super().__init__(_core.Resource.caching(upstream._core))


class LimitingAdaptor(Resource):
    """Raises `OutOfMemory` past a number of live bytes."""

    def __init__(self, upstream: Resource, limit_bytes: int) -> None:
        super().__init__(_core.Resource.limiting(upstream._core, limit_bytes))


class Count(NamedTuple):
    """Now, at the most, and in all."""

    live: int
    peak: int
    total: int


class StatisticsAdaptor(Resource):
    """Counts what passes through it."""

    def __init__(self, upstream: Resource) -> None:
        super().__init__(_core.Resource.statistics(upstream._core))

    @property
    def bytes(self) -> Count:
        """By the sizes that were asked for."""
        return Count(*self._core.counts())


class LoggingAdaptor(Resource):
    """Writes each allocation and free to a CSV file."""

    def __init__(self, upstream: Resource, path: str | os.PathLike[str]) -> None:
        super().__init__(_core.Resource.logging(upstream._core, os.fspath(path)))

    def flush(self) -> None:
        """Write out what is buffered."""
        self._core.flush_log()


_chosen: dict[Device, Resource] = {}


def current_resource(device: DeviceLike) -> Resource:
    """Return what arrays, jobs and `sluice.allocators` take a device's memory from; a `PoolResource` unless set."""
    place = Device(device)
    if place not in _chosen:
        pool = _chosen[place] = PoolResource.__new__(PoolResource)
        Resource.__init__(pool, _core.Resource.current(place))
    return _chosen[place]


def set_current_resource(resource: Resource) -> Resource:
    """Make it current for its device, in the whole process, and return the one that was."""
    previous = current_resource(resource.device)
    _core.Resource.set_current(resource.device, resource._core)
    _chosen[resource.device] = resource
    _lifetime.forget_workspaces()
    return previous


def empty(
    shape: ShapeLike, dtype: Any = "float32", *, device: DeviceLike = "cpu", order: Order = "C", pinned: bool = False
) -> Array:
    """Return an uninitialised array on a device, or with `pinned` in host memory that the device can reach."""
    resource = Resource(_core.Resource.shared_pinned(Device(device))) if pinned else current_resource(device)
    return resource.empty(shape, dtype, order)
