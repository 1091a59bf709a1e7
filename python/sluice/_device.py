"""Devices, their contexts and their streams."""

import contextlib
from collections.abc import Iterator

from sluice import _core


class Device(_core.Device):
    """A device of one back end, named like "cpu", "cuda", "cuda:1", "hip", "sycl" or "emulated"."""

    def __init__(self, name: "DeviceLike" = "cpu") -> None:
        if isinstance(name, _core.Device):
            super().__init__(name.backend, name.index)
            return
        backend, colon, index = str(name).partition(":")
        if colon and not index.isdecimal():
            raise ValueError(f"{name!r} names no device; write it like 'cuda:0'")
        super().__init__(backend, int(index or 0))

    @property
    def context(self) -> int:
        """The handle of a GPU's primary context, which Sluice shares with other libraries; otherwise 0."""
        return _core.primary_context(self)

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Make that context current for this thread, and afterwards restore the caller's."""
        scope = _core.ContextScope(self)
        try:
            yield
        finally:
            scope.close()

    def __str__(self) -> str:
        return self.backend if self._is_host else f"{self.backend}:{self.index}"

    def __repr__(self) -> str:
        return f"sluice.Device('{self}')"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _core.Device) and (self.backend, self.index) == (other.backend, other.index)

    def __hash__(self) -> int:
        return hash((self.backend, self.index))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Device, (str(self),)


DeviceLike = _core.Device | str
CPU = Device("cpu")


def devices() -> list[Device]:
    """Return the GPUs, and then the CPU."""
    backend = _core.gpu_backend()
    return [*(Device(f"{backend}:{index}") for index in range(_core.device_count(backend))), CPU]


def current_stream(device: DeviceLike = "cuda") -> int:
    """Return the `cudaStream_t` in which Sluice works for this thread.

    Inside a producer that is its batch's stream, and otherwise 1, the legacy default stream. Other back ends give 0.
    """
    return _core.current_stream(Device(device))
