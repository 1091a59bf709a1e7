"""Wraps the memory of other libraries."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from sluice import _arrow_import, _core
from sluice._array import Array, ShapeLike, dtype_name, to_shape
from sluice._device import CPU, Device, DeviceLike
from sluice._table import EventColumn, Links, Table, rows_of
from sluice._unusable import Unusable

_LEGACY_STREAM = 1


def asarray(data: Any) -> Array:
    """Wrap an array without a copy, and keep it alive. Sluice's later work on it waits for the work it has pending.

    It takes DLPack, `__cuda_array_interface__`, the buffer protocol, Arrow arrays, and the buffers of `pyarrow.cuda`.
    """
    wrapped = wrap(data)
    if wrapped is None:
        hint = "; make it a NumPy array first" if isinstance(data, list | tuple | int | float) else ""
        raise TypeError(f"an object of type {type(data).__name__} has no array's memory to share{hint}")
    if isinstance(wrapped, dict):
        raise TypeError("it is a table, which sluice.astable takes")
    return wrapped


def astable(data: Any, *, offsets: Any = None) -> Table:
    """Wrap a mapping of arrays, a data frame, a structured array, or an Arrow table. Text is left out.

    With `offsets`, the rows are those of several events, as a columnar function returns them.
    """
    wrapped = wrap(data)
    if not isinstance(wrapped, dict):
        raise TypeError(f"an object of type {type(data).__name__} is no table")
    columns = {
        name: value if isinstance(value, EventColumn) else to_column(name, value) for name, value in wrapped.items()
    }
    if cause := next((c.cause for c in columns.values() if isinstance(c, Unusable) and c.has_nulls), None):
        raise ValueError(cause)
    table = Table({name: column for name, column in columns.items() if not isinstance(column, Unusable)})
    if offsets is not None:
        table = Table(table, to_array("offsets", offsets).astype("int32"))
    rows = table.rows
    for name, column in table.items():
        if isinstance(column, Array) and column.ndim > 1:
            raise ValueError(f"column {name!r} has the shape {column.shape}, but needs one axis")
        if rows_of(column) not in {None, rows}:
            raise ValueError(f"column {name!r} has the shape ({rows_of(column)},), in a table of {rows} rows")
    return table


def from_address(
    address: int,
    shape: ShapeLike,
    dtype: Any = "uint8",
    *,
    owner: object,
    device: DeviceLike | None = None,
    strides: ShapeLike | None = None,
    readonly: bool = False,
) -> Array:
    """Wrap memory that stays valid as long as `owner` lives. Without `device`, CUDA is asked whose it is."""
    place = Device(device) if device is not None else _core.gpu_of(address) or CPU
    steps = None if strides is None else to_shape(strides)
    return Array(_core.from_address(address, dtype_name(dtype), to_shape(shape), steps, place, owner, readonly))


def library_of(data: Any) -> str:
    """Return the name of the package that defines its type, without importing any."""
    return type(data).__module__.partition(".")[0]


def wrap(data: Any) -> Array | dict[str, Any] | None:
    """Return an array, the entries of a table, or None for what is neither."""
    if isinstance(data, Array):
        return data
    if isinstance(data, np.ndarray):
        return _from_numpy(data)
    if isinstance(data, Mapping):
        return dict(data)
    if hasattr(data, "iloc") and hasattr(data, "to_numpy") and not hasattr(data, "to_cupy"):
        return _from_pandas(data)
    if _arrow_import.is_arrow(data):
        return _arrow_import.read(data)
    return _from_array_protocols(data)


def _from_array_protocols(data: Any) -> Array | None:
    # DLPack names the stream, which the interface of PyTorch does not.
    if hasattr(data, "__dlpack__") and hasattr(data, "__dlpack_device__"):
        imported: Array = _core.import_dlpack(data)
        return imported
    if (interface := getattr(data, "__cuda_array_interface__", None)) is not None:
        return _from_cuda_interface(interface, data)
    if getattr(data, "is_cpu", True) is False and hasattr(data, "address"):
        return from_address(data.address, data.size, owner=data, readonly=not data.is_mutable)
    return Array(_core.from_buffer(data)) if _core.has_buffer(data) else None


def to_column(name: str, value: Any) -> Array | Links | Unusable:
    """Wrap one entry of a table. Numbers and lists of them become arrays."""
    if isinstance(value, Links | Unusable):
        return value
    if isinstance(value, EventColumn):
        return Unusable(f"column {name!r} has a row for each event; take the table's flat() columns")
    if hasattr(value, "iloc") and not hasattr(value, "to_cupy"):
        value = _from_series(name, value)
    elif isinstance(value, str | list | tuple | numbers.Number | np.generic):
        value = np.asarray(value)
    elif library_of(value) == "awkward" and not value.fields and value.ndim == 1:
        value = value.to_numpy(allow_missing=False)  # Awkward's arrays offer no protocol that shares memory.
    if isinstance(value, np.ndarray) and value.dtype.kind not in "biufc":
        return Unusable(f"column {name!r} holds {value.dtype}; convert it to numbers")
    try:
        return value if isinstance(value, Unusable) else asarray(value)
    except (TypeError, ValueError, BufferError) as error:
        error.add_note(f"in column {name!r}")
        raise


def to_array(name: str, value: Any) -> Array:
    """Wrap an argument of a call, which must hold real numbers."""
    column = to_column(name, value)
    if isinstance(column, Unusable):
        raise TypeError(column.cause)
    if isinstance(column, Links):
        raise TypeError(f"column {name!r} has links, not numbers")
    return column


def _is_masked(data: Any) -> bool:
    return any(_is_masked(data[name]) for name in data.dtype.names) if data.dtype.names else bool(np.any(data.mask))


def _from_numpy(data: "np.ndarray[Any, Any]") -> Array | dict[str, Any]:
    if isinstance(data, np.ma.MaskedArray) and _is_masked(data):
        raise ValueError("the array has masked values; fill or drop them first")
    if data.dtype.names:
        fields = {name: np.asarray(data[name]) for name in data.dtype.names}
        # The fields of a packed record are not aligned.
        return {name: np.require(field, field.dtype.newbyteorder("="), "A") for name, field in fields.items()}
    if data.dtype.kind not in "biufc" or not data.dtype.isnative:
        raise TypeError(f"an array holds bools or numbers in the machine's byte order, not {data.dtype}")
    return Array(_core.from_buffer(data))


def _from_pandas(data: Any) -> Array | dict[str, Any]:
    if not hasattr(data, "columns"):
        cells = _from_series(str(data.name), data)
        if isinstance(cells, Unusable):
            raise ValueError(cells.cause)
        return _from_numpy(cells)
    if not data.columns.is_unique:
        raise ValueError(f"the table has two columns named {data.columns[data.columns.duplicated()][0]!r}")
    return {str(name): _from_series(str(name), column) for name, column in data.items()}


def _from_series(name: str, series: Any) -> "np.ndarray[Any, Any] | Unusable":
    # pandas would turn the missing values of its own types into NaN, and so their integers into floats.
    if not isinstance(series.dtype, np.dtype) and series.hasnans and series.dropna().to_numpy().dtype.kind in "biuf":
        return Unusable(f"column {name!r} has missing values; fill or drop them first", has_nulls=True)
    return np.asarray(series.to_numpy())


def _from_cuda_interface(interface: Mapping[str, Any], owner: object) -> Array:
    if interface.get("mask") is not None:
        raise BufferError("an array with a mask is not supported")
    if interface.get("stream") == 0:
        raise ValueError("__cuda_array_interface__ forbids the stream 0")
    address, readonly = interface["data"]
    is_empty = 0 in interface["shape"]
    device = Device("cuda") if is_empty else _core.gpu_of(address)
    if device is None:
        raise ValueError(f"CUDA knows no memory at the address {address:#x} of __cuda_array_interface__")
    if "stream" not in interface:
        _core.wait_for_gpu(device)  # An older producer does not say where it works.
    else:
        # Numba names no stream for its default one.
        _core.follow_stream(device, interface["stream"] or _LEGACY_STREAM)
    shape, dtype, strides = interface["shape"], interface["typestr"], interface.get("strides")
    return from_address(address or 0, shape, dtype, owner=owner, device=device, strides=strides, readonly=readonly)
