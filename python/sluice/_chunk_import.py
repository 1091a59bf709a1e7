"""The tables of other libraries as Arrow streams on the host, which a reader takes as it takes files."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sluice._array import Array
from sluice._device import CPU
from sluice._import import library_of, to_array, wrap
from sluice._table import EventColumn, Links


def is_awkward_table(data: Any) -> bool:
    """Return whether it is an Awkward array of records."""
    return library_of(data) == "awkward" and bool(data.fields)


def is_table(data: Any) -> bool:
    """Return whether it is one table, and not an iterable of them."""
    if (
        isinstance(data, Mapping)
        or library_of(data) == "awkward"
        or getattr(getattr(data, "dtype", None), "names", None)
    ):
        return True
    is_arrow = any(hasattr(data, f"__arrow_c_{name}__") for name in ("stream", "array", "device_array"))
    return (is_arrow or hasattr(type(data), "columns")) and not hasattr(data, "__next__")


def names_of(table: Any) -> list[str]:
    """Return the names of the columns of a table that is no mapping, with those of an index."""
    if library_of(table) == "awkward":
        return list(table.fields)
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    names = getattr(table, "column_names", None) or [*getattr(table, "columns", ()), *_index_names(table)]
    return [name for name in names if isinstance(name, str)]


def is_on_host(chunk: Any) -> bool:
    """Return False if any of its columns is on a device."""
    if isinstance(chunk, Mapping):
        return all(map(is_on_host, chunk.values()))
    if isinstance(chunk, EventColumn | Links):
        return is_on_host(chunk.values if isinstance(chunk, EventColumn) else chunk.targets)
    if isinstance(chunk, Array):
        return chunk.device == CPU
    if library_of(chunk) == "awkward":
        import awkward as ak

        return bool(ak.backend(chunk) == "cpu")
    if library_of(chunk) == "cudf" or not getattr(chunk, "is_cpu", True):
        return False
    if hasattr(chunk, "__arrow_c_device_array__") and not hasattr(chunk, "__arrow_c_array__"):
        return False
    if hasattr(chunk, "__dlpack_device__") and library_of(chunk) != "pyarrow":
        return int(chunk.__dlpack_device__()[0]) == 1
    return not hasattr(chunk, "__cuda_array_interface__")


def to_stream(chunk: Any) -> object:
    """Return the capsule of an `ArrowArrayStream`. Numbers that are on the host stay where they are."""
    if not is_table(chunk):
        raise TypeError(f"a chunk is an Arrow table, an Awkward array or a data frame, not {type(chunk).__name__}")
    return _to_arrow(chunk).__arrow_c_stream__()


def _to_arrow(chunk: Any) -> Any:
    import pyarrow as pa

    library = library_of(chunk)
    if library == "awkward":
        return _from_awkward(chunk)
    if library == "polars" and hasattr(type(chunk), "columns"):
        return _from_polars(chunk)
    if library == "cudf":
        return chunk.to_arrow()
    if library == "pyarrow" and not chunk.is_cpu:
        batches = chunk.to_batches() if isinstance(chunk, pa.Table) else [chunk]
        return pa.Table.from_batches(
            [batch.copy_to(pa.default_cpu_memory_manager()) for batch in batches], chunk.schema
        )
    if hasattr(chunk, "iloc"):
        frame = with_index_as_columns(chunk)
        return pa.table([_from_series(column) for _, column in frame.items()], [str(name) for name in frame.columns])
    if isinstance(chunk, pa.Array | pa.ChunkedArray) and pa.types.is_struct(chunk.type):
        return pa.Table.from_struct_array(chunk)
    if not isinstance(chunk, Mapping) and is_on_host(chunk) and not isinstance(chunk, np.ndarray):
        return chunk if hasattr(chunk, "__arrow_c_stream__") else pa.table(chunk)
    entries = wrap(chunk)
    assert isinstance(entries, dict)
    columns = {name: _to_column(name, value) for name, value in entries.items()}
    rows = next((len(column) for column in columns.values() if not isinstance(column, pa.Scalar)), 1)
    return pa.table({name: pa.repeat(c, rows) if isinstance(c, pa.Scalar) else c for name, c in columns.items()})


def _from_awkward(chunk: Any) -> Any:
    import awkward as ak

    if isinstance(chunk, ak.Record):
        raise TypeError("an Awkward record is one row of an array; put the whole array in a list")
    if not chunk.fields:
        raise TypeError(f"an Awkward array needs records with named fields, and this one is {chunk.type}")
    return ak.to_arrow_table(ak.to_backend(chunk, "cpu"), extensionarray=False)


def _from_polars(frame: Any) -> Any:
    if hasattr(frame, "collect"):
        raise TypeError("a LazyFrame has no data yet; pass [frame.collect()], or frame.collect_batches()")
    # Arrow has no integers of 128 bits. As text, they fail only a module that needs them as numbers.
    long = {name: str for name, kind in frame.schema.items() if str(kind).endswith("Int128")}
    return frame.cast(long) if long else frame


def with_index_as_columns(table: Any) -> Any:
    """Return it with a column for each named level of a data frame's index."""
    names = _index_names(table)
    return table.reset_index(names) if names else table


def _index_names(frame: Any) -> list[Any]:
    names = frame.index.names if hasattr(frame, "iloc") and hasattr(frame, "columns") else []
    return [name for name in names if name is not None and name not in frame.columns]


def _from_series(series: Any) -> Any:
    import pyarrow as pa

    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    # pyarrow would look through all floats, to make a null of each NaN.
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf":
        return _from_numpy(series.to_numpy())
    try:
        return pa.array(series)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError, OverflowError):
        return pa.array(series.astype(str))  # It then fails only a module that needs it as numbers.


def _from_numpy(cells: "np.ndarray[Any, Any]") -> Any:
    import pyarrow as pa

    return pa.array(cells if cells.dtype.isnative else cells.astype(cells.dtype.newbyteorder("=")))


def _to_column(name: str, value: Any) -> Any:
    import pyarrow as pa

    if library_of(value) == "awkward":
        import awkward as ak

        return ak.to_arrow(ak.to_backend(value, "cpu"), extensionarray=False)
    if isinstance(value, EventColumn | Links):
        return pa.array(value.to("cpu"))
    is_tensor = hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray | pa.Array | pa.ChunkedArray)
    if is_tensor or not is_on_host(value):
        value = np.asarray(to_array(name, value))
    if isinstance(value, np.ndarray | np.generic):
        if value.ndim > 1:
            raise ValueError(f"column {name!r} has the shape {value.shape}, but needs one axis")
        return _from_numpy(np.asanyarray(value)) if value.ndim else pa.scalar(np.asarray(value)[()])
    if isinstance(value, str | int | float):
        return pa.scalar(value)
    if hasattr(value, "iloc"):
        return _from_series(value)
    return value if isinstance(value, pa.ChunkedArray) else pa.array(value)
