"""Strided arrays on any device."""

import operator
from collections.abc import Iterable, Iterator
from typing import Any, Literal, SupportsIndex

import numpy as np

from sluice import _arrow_export, _core
from sluice._device import CPU, Device, DeviceLike

Order = Literal["C", "F"]
ShapeLike = SupportsIndex | Iterable[SupportsIndex]

_LEGACY_STREAM = 1
_NO_SYNCHRONIZATION = -1


def to_shape(shape: ShapeLike) -> list[int]:
    """Return the lengths as a list."""
    lengths = [operator.index(n) for n in shape] if isinstance(shape, Iterable) else [operator.index(shape)]
    if any(abs(length) >= 2**63 for length in lengths):
        raise ValueError(f"the shape {tuple(lengths)} is too large")
    return lengths


def is_fortran(order: Order) -> bool:
    """Return whether the first axis runs fastest."""
    if order not in {"C", "F"}:
        raise ValueError(f"the order is 'C' or 'F', not {order!r}; a shape is one argument, like (2, 3)")
    return order == "F"


def dtype_name(dtype: Any) -> str:
    """Return Sluice's name for what NumPy takes as a type, or for "bfloat16"."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return dtype
    exact = np.dtype(dtype)
    return str(exact.name if exact.isnative else exact.str)


class Array(_core.Array):
    """A strided array on some device. `sluice.asarray` and `sluice.empty` make one.

    Other libraries take it without a copy. What makes a new array has finished when it returns.
    """

    @property
    def device(self) -> Device:
        """Where its memory is. Pinned memory is on `cpu`."""
        return Device(self._device)

    @property
    def dtype(self) -> Any:
        """A NumPy type, or the text "bfloat16"."""
        return self._dtype if self._dtype == "bfloat16" else np.dtype(self._dtype)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        """The bytes of its elements."""
        return self.size * self.itemsize

    @property
    def device_address(self) -> int:
        """Where a device finds its first element. On `cpu` only pinned memory has one."""
        if self.device == CPU and not self._is_pinned:
            raise ValueError("only pinned memory on the host has an address on the device")
        self._hand_out(None)
        return self.address

    @property
    def T(self) -> "Array":  # noqa: N802 - as in NumPy
        """A view with the axes in reverse."""
        return self.transpose()

    def is_contiguous(self, order: Order = "C") -> bool:
        """Return whether the elements lie without gaps, in that order."""
        return self._is_contiguous(is_fortran(order))

    def transpose(self, axes: Iterable[SupportsIndex] | None = None) -> "Array":
        """Return a view whose axis `i` is `axes[i]`; by default they are reversed."""
        order = range(self.ndim)[::-1] if axes is None else to_shape(axes)
        return Array(self._transpose([axis + self.ndim if axis < 0 else axis for axis in order]))

    def broadcast_to(self, shape: ShapeLike) -> "Array":
        """Return a read-only view that repeats axes of length 1, and adds axes in front."""
        return Array(self._broadcast_to(to_shape(shape)))

    def reshape(self, shape: ShapeLike, order: Order = "C", copy: bool | None = None) -> "Array":
        """Return a view whenever NumPy would, and otherwise a copy; with `copy=False`, raise `ValueError` then."""
        return Array(self._reshape(to_shape(shape), is_fortran(order), copy))

    def ravel(self, order: Order = "C", copy: bool | None = None) -> "Array":
        """Return it with one axis: as in NumPy, a view only if it is contiguous in that order."""
        return Array(self._ravel(is_fortran(order), copy))

    def copy(self, order: Order = "C") -> "Array":
        """Return a contiguous copy on the same device."""
        return Array(self._copy(self._dtype, is_fortran(order)))

    def astype(self, dtype: Any) -> "Array":
        """Return it with that type. Raise `ValueError` if a value would change by more than a float's rounding."""
        name = dtype_name(dtype)
        return self if name == self._dtype else Array(self._copy(name, False))

    def to(self, device: DeviceLike) -> "Array":
        """Return it on that device, as a copy unless it is there."""
        target = Device(device)
        return self if target == self._device else Array(self._to(target))

    def tolist(self) -> Any:
        """Return the values as nested lists."""
        return np.asarray(self).tolist()

    def to_numba(self) -> Any:
        """Return a Numba device array of the same memory."""
        from numba import cuda

        with cuda.gpus[self.device.index]:
            return cuda.as_cuda_array(self)

    def to_arrow_buffer(self) -> Any:
        """Return a `pyarrow.Buffer`, or on a GPU a `pyarrow.cuda.CudaBuffer`, of the same memory."""
        import pyarrow as pa

        if not self.is_contiguous():
            raise BufferError("a buffer is contiguous; copy the array first")
        if _core.device_code(self._device) == _core.device_code(CPU):
            return pa.foreign_buffer(self.address, self.nbytes, self)
        from pyarrow import cuda

        self._wait()  # A buffer carries no event.
        return cuda.Context(self.device.index).foreign_buffer(self.device_address, self.nbytes, self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, key: Any) -> "Array":
        """Return a view, by integers, slices, `None` and `...`."""
        items = list(key) if isinstance(key, tuple) else [key]
        ellipses = [place for place, item in enumerate(items) if item is Ellipsis]
        spare = self.ndim - sum(item is not None for item in items) + len(ellipses)
        if spare < 0 or len(ellipses) > 1:
            raise IndexError(f"{key!r} has too many indices for an array of shape {self.shape}")
        for place in ellipses:
            items[place : place + 1] = [slice(None)] * spare
        view: _core.Array = self
        axis = 0
        for item in items:
            view = _index_axis(view, axis, item)
            axis += item is None or isinstance(item, slice)
        return Array(view)

    def __repr__(self) -> str:
        return f"sluice.Array(shape={self.shape}, dtype={self._dtype}, device='{self.device}')"

    def __eq__(self, other: object) -> bool:
        raise TypeError("a sluice.Array does no arithmetic; hand it to NumPy, CuPy or PyTorch first")

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __reduce__(self) -> Any:
        raise TypeError("a sluice.Array does not pickle; use numpy.asarray, or on a GPU sluice.export_ipc")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> "np.ndarray[Any, Any]":
        if copy is False and self.device != CPU:
            raise ValueError(f"the array is on {self.device}, so NumPy can only have a copy")
        return np.array(memoryview(self.to(CPU)), dtype=dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _core.device_code(self._device), self._device.index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        is_versioned = max_version is not None and max_version[0] >= 1
        given = self if dl_device is None else self.to(_core.device_of_code(*dl_device))
        # Negative strides have aborted consumers, and only a versioned tensor can be read-only.
        steps_back = any(stride < 0 < length - 1 for length, stride in zip(given.shape, given.strides, strict=True))
        if given is self and (copy or steps_back or (self.readonly and not is_versioned)):
            given = self.copy()
        if given is not self and copy is False:
            raise BufferError("the array must be copied: it is read-only, has a negative stride, or is elsewhere")
        if not given._device._has_cuda_streams:
            if stream not in {None, _NO_SYNCHRONIZATION}:
                raise BufferError("an array that is on no GPU takes no stream")
        elif stream == 0:
            raise ValueError("the stream 0 is ambiguous; 1 is the legacy default stream, and 2 that of the thread")
        else:
            given._hand_out(None if stream == _NO_SYNCHRONIZATION else stream or _LEGACY_STREAM)
        return _core.to_dlpack(given, is_versioned, given is not self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self._device._has_cuda_streams or self._dtype == "bfloat16":
            raise AttributeError("only an array of a NumPy type on a GPU has __cuda_array_interface__")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address, self.readonly),
            "strides": None if self.is_contiguous() else self.strides,
            # A consumer in a producer is taken to work in the current stream, as CuPy does.
            "stream": self._hand_out(_core.current_stream(self._device)),
        }

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return _arrow_export.to_host_capsules(_arrow_export.column_node("", self._column()))

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[Any, Any]:
        return _arrow_export.to_device_capsules(_arrow_export.column_node("", self._column()), options)

    def _column(self) -> "Array":
        return self


def _index_axis(view: _core.Array, axis: int, item: object) -> _core.Array:
    shape = view.shape
    if item is None:
        return view._reshape([*shape[:axis], 1, *shape[axis:]], False, False)
    if isinstance(item, slice):
        taken = range(*item.indices(shape[axis]))
        return view._slice(axis, taken.start, len(taken), taken.step if len(taken) > 1 else 1)
    if isinstance(item, bool) or not isinstance(item, SupportsIndex):
        raise IndexError(f"an index is an integer, a slice, None or ..., not {type(item).__name__}")
    index = operator.index(item)
    if not -shape[axis] <= index < shape[axis]:
        raise IndexError(f"index {index} is outside an axis of length {shape[axis]}")
    return view._select(axis, index % shape[axis])
