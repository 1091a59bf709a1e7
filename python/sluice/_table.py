"""Named columns of one length."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from sluice import _arrow_export, _core
from sluice._array import Array
from sluice._arrow_export import Node
from sluice._device import DeviceLike


class Links(NamedTuple):
    """A list of indices for each row: those of row `i` are `targets[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    targets: Array

    @property
    def ndim(self) -> int:
        """It keeps pandas from taking the length of this tuple for that of a column."""
        return 2

    def to(self, device: DeviceLike) -> "Links":
        """Return them on that device, without the room that no row uses."""
        return Links(self.offsets.to(device), self.targets[: int(self.offsets[-1])].to(device))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> "np.ndarray[Any, Any]":
        return _to_numpy(self.to("cpu"), dtype)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return _arrow_export.to_host_capsules(self._node(""))

    def _node(self, name: str) -> Node:
        return _arrow_export.list_node(name, self.offsets, _arrow_export.column_node("item", self.targets))


class TableScalar(Array):
    """One value for a whole table. Arrow gets it for each row."""

    def __init__(self, value: _core.Array, rows: int) -> None:
        super().__init__(value)
        self._rows = rows

    def _column(self) -> Array:
        return self.broadcast_to(self._rows)


class EventColumn:
    """A column with a row for each event: the list `values[offsets[i]:offsets[i + 1]]`, or without `offsets` one value.

    `present` is None, or tells which events have the product. The others have empty lists here, and nulls in Arrow.
    """

    ndim = 1

    def __init__(self, values: Array | Links, offsets: Array | None, present: Array | None = None) -> None:
        self.values = values
        self.offsets = offsets
        self.present = present

    def to(self, device: DeviceLike) -> "EventColumn":
        """Return it on that device."""
        offsets, present = (None if part is None else part.to(device) for part in (self.offsets, self.present))
        return EventColumn(self.values.to(device), offsets, present)

    def tolist(self) -> list[Any]:
        """Return the values as nested lists."""
        import pyarrow as pa

        return list(pa.array(self.to("cpu")).to_pylist())

    def to_awkward(self) -> Any:
        """Return an Awkward array on the host, which shares the memory that is there already."""
        return Table({"values": self}).to_awkward()["values"]

    def __len__(self) -> int:
        return len(self.values) if self.offsets is None else self.offsets.size - 1

    def __getitem__(self, event: int) -> Array | Links | None:
        if self.present is not None and not self.present[event]:
            return None
        if self.offsets is None:
            return self.values[event]
        first, end = self.offsets[range(len(self))[event] :][:2].tolist()
        if isinstance(self.values, Links):
            return Links(self.values.offsets[first : end + 1], self.values.targets)
        return self.values[first:end]

    def __iter__(self) -> Iterator[Array | Links | None]:
        return (self[event] for event in range(len(self)))

    def __repr__(self) -> str:
        return f"sluice.EventColumn(events={len(self)}, values={self.values!r})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> "np.ndarray[Any, Any]":
        return _to_numpy(self.to("cpu"), dtype)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return _arrow_export.to_host_capsules(self._node(""))

    def _node(self, name: str) -> Node:
        node = _node_of(name if self.offsets is None else "item", self.values)
        node = node if self.offsets is None else _arrow_export.list_node(name, self.offsets, node)
        return node if self.present is None else _arrow_export.with_nulls(node, self.present)


Column = Array | Links | EventColumn


class Table(dict[str, Any]):
    """A dict from names to columns, which Arrow takes without a copy. `sluice.astable` makes one.

    A column is an `Array` with one axis, one without any for a value of the whole table, `Links`, or an `EventColumn`.
    """

    _offsets: Array | None = None

    def __init__(self, columns: Mapping[str, Column], offsets: Array | None = None) -> None:
        super().__init__(columns)
        self._offsets = offsets
        for name, column in columns.items():
            if isinstance(column, Array) and not column.shape:
                self[name] = TableScalar(column, self.rows)

    @property
    def rows(self) -> int:
        """The length of its columns."""
        if self._offsets is not None:
            return int(self._offsets[-1])
        return next((rows for rows in map(rows_of, self.values()) if rows is not None), 0)

    @property
    def offsets(self) -> Array | None:
        """Where the rows of each event start, and where the last ends, if it has the flat columns of several."""
        # They are made on the host, and many functions never ask for them.
        beside = next((column for column in self.values() if isinstance(column, Array)), self._offsets)
        return None if self._offsets is None or beside is None else self._offsets.to(beside.device)

    def flat(self) -> "Table":
        """Return a table of events as the flat columns of their lists, with `offsets`, and without a copy."""
        lists = {name: column for name, column in self.items() if getattr(column, "offsets", None) is not None}
        if not lists or not all(isinstance(column, EventColumn) for column in self.values()):
            raise TypeError("only a table of events with lists, as `run_chunks` gives it, can be made flat")
        return Table({name: column.values for name, column in lists.items()}, next(iter(lists.values())).offsets)

    def to(self, device: DeviceLike) -> "Table":
        """Return it on that device; only columns that are elsewhere are copied."""
        return Table({name: column.to(device) for name, column in self.items()}, self._offsets)

    def to_arrow(self) -> Any:
        """Return a `pyarrow.Table` on the host, which shares the memory that is there already."""
        import pyarrow as pa

        return pa.table(self.to("cpu"))

    def to_pandas(self) -> Any:
        """Return a `pandas.DataFrame`."""
        return self.to_arrow().to_pandas()

    def to_awkward(self) -> Any:
        """Return an Awkward array of records on the host, which shares the memory that is there already."""
        import awkward as ak

        return ak.from_arrow(self.to_arrow())

    def __repr__(self) -> str:
        return f"sluice.Table(rows={self.rows}, columns={list(self)})"

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return _arrow_export.to_host_capsules(self._node())

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[Any, Any]:
        return _arrow_export.to_device_capsules(self._node(), options)

    def _node(self) -> Node:
        children = [_node_of(name, column) for name, column in self.items()]
        if other := next((child for child in children if child.length != self.rows), None):
            raise BufferError(f"column {other.name!r} has {other.length} rows, in a table of {self.rows}")
        return Node(_arrow_export.STRUCT, "", self.rows, [None], children)


def rows_of(column: Any) -> int | None:
    """Return the length of a column, or None for a value of the whole table."""
    if isinstance(column, Links):
        return column.offsets.size - 1
    return len(column) if getattr(column, "ndim", 1) else None


def _node_of(name: str, column: Any) -> Node:
    if isinstance(column, Links | EventColumn):
        return column._node(name)
    if not isinstance(column, Array):
        raise BufferError(f"column {name!r} is no sluice.Array; make a new table of it with sluice.astable")
    return _arrow_export.column_node(name, column._column())


def _to_numpy(column: Links | EventColumn, dtype: Any) -> "np.ndarray[Any, Any]":
    import pyarrow as pa

    return np.asarray(pa.array(column).to_numpy(zero_copy_only=False), dtype)
