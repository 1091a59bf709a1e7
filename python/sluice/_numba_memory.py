"""Numba's plugin for external memory."""

import ctypes
from typing import Any

from cuda.bindings import driver
from numba import cuda

from sluice import _core
from sluice.memory import current_resource


class MemoryManager(cuda.GetIpcHandleMixin, cuda.HostOnlyCUDAMemoryManager):  # type: ignore[misc]
    """Takes device memory from Sluice, and leaves pinned memory to Numba."""

    interface_version = 1

    def initialize(self) -> None:
        """Do nothing: a resource starts when it is first used."""

    def memalloc(self, size: int) -> Any:
        """Return a block that any stream may use at once, since Numba names none."""
        block = current_resource(f"cuda:{self.context.device.id}").empty(size)
        block._wait()
        held = [block]
        return cuda.MemoryPointer(self.context, ctypes.c_uint64(block.device_address), size, finalizer=held.clear)

    def get_memory_info(self) -> Any:
        """Return the free and total bytes of the whole GPU."""
        status, free, total = driver.cuMemGetInfo()
        if status != driver.CUresult.CUDA_SUCCESS:
            raise _core.DeviceError(f"cuMemGetInfo failed with {status}")
        return cuda.MemoryInfo(free, total)
