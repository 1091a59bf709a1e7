"""Has other libraries take their GPU memory from `sluice.memory.current_resource`, so that all share one pool."""

from typing import Any

from sluice import _core

__all__ = ["use_in_cupy", "use_in_numba", "use_in_torch"]


def use_in_cupy() -> None:
    """Serve CuPy's later allocations, each in the order of the stream that is current for it."""
    import cupy

    def allocate(size: int) -> Any:
        stream, gpu = cupy.cuda.get_current_stream(), cupy.cuda.runtime.getDevice()
        block = _core.allocate_block(gpu, size, stream.ptr)
        # A tuple lets go of its last item first, and the block is freed on that stream.
        return cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(block.address, size, (stream, block), gpu), 0)

    cupy.cuda.set_allocator(allocate)


def use_in_numba() -> None:
    """Serve Numba's device arrays. Call it before Numba first uses the GPU."""
    from numba import cuda

    from sluice._numba_memory import MemoryManager

    cuda.set_memory_manager(MemoryManager)


def use_in_torch() -> None:
    """Serve PyTorch's tensors. Call it before PyTorch first uses the GPU.

    A tensor is freed in the order of the stream that it was made on; `record_stream` has no effect.
    """
    import torch

    allocator = torch.cuda.memory.CUDAPluggableAllocator(_core.__file__, "sluice_torch_allocate", "sluice_torch_free")
    torch.cuda.memory.change_current_allocator(allocator)
