"""Numba's plugin for external memory."""

import ctypes
from typing import Any

from cuda.bindings import driver
from numba import cuda
from numba.cuda.cudadrv.driver import AutoFreePointer

from sluice import _core
from sluice.memory import current_resource

_live: dict[int, tuple[object, object]] = {}


class MemoryManager(cuda.GetIpcHandleMixin, cuda.HostOnlyCUDAMemoryManager):  # type: ignore[misc]
    """Takes device memory from Sluice, and leaves pinned memory to Numba."""

    interface_version = 1

    def initialize(self) -> None:
        """Do nothing: a resource starts when it is first used."""

    def memalloc(self, size: int) -> Any:
        """Return a block that any stream may use at once, since Numba names none."""
        block = current_resource(f"cuda:{self.context.device.id}").empty(max(size, 1))
        block._wait()
        address = block.device_address
        # Numba's views hold the pointer weakly, and count their uses of it.
        pointer = AutoFreePointer(
            self.context, ctypes.c_void_p(address), size, finalizer=lambda: _live.pop(address, None)
        )
        _live[address] = pointer, block
        return pointer.own()

    def get_memory_info(self) -> Any:
        """Return the free and total bytes of the whole GPU."""
        status, free, total = driver.cuMemGetInfo()
        if status != driver.CUresult.CUDA_SUCCESS:
            raise _core.DeviceError(f"cuMemGetInfo failed with {status}")
        return cuda.MemoryInfo(free, total)
