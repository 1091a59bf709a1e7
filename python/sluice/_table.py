"""Named columns of one length."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sluice import _arrow_export
from sluice._array import Array
from sluice._arrow_export import Node
from sluice._device import DeviceLike


class Links(NamedTuple):
    """A list of indices for each row: those of row `i` are `targets[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    targets: Array

    def to(self, device: DeviceLike) -> "Links":
        """Return them on that device, without the room that no row uses."""
        return Links(self.offsets.to(device), self.targets[: int(self.offsets[-1])].to(device))


class Table(Mapping[str, Any]):
    """A mapping from names to columns, which Arrow takes without a copy. `sluice.astable` makes one.

    A column is an `Array` with one axis, one without any for a value of the whole table, or `Links`.
    """

    def __init__(self, columns: Mapping[str, Array | Links]) -> None:
        self._columns = dict(columns)

    @property
    def rows(self) -> int:
        """The length of its columns."""
        for column in self._columns.values():
            if isinstance(column, Links):
                return column.offsets.size - 1
            if column.shape:
                return column.size
        return 0

    def to(self, device: DeviceLike) -> "Table":
        """Return it on that device; only columns that are elsewhere are copied."""
        return Table({name: column.to(device) for name, column in self._columns.items()})

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return f"sluice.Table(rows={self.rows}, columns={list(self)})"

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[Any, Any]:
        return _arrow_export.to_host_capsules(self._node())

    def __arrow_c_device_array__(self, requested_schema: object = None, **options: object) -> tuple[Any, Any]:
        return _arrow_export.to_device_capsules(self._node(), options)

    def _node(self) -> Node:
        children = []
        for name, column in self._columns.items():
            if isinstance(column, Links):
                targets = _arrow_export.column_node("item", column.targets)
                children.append(Node(_arrow_export.LIST, name, self.rows, [None, column.offsets], [targets]))
            else:
                children.append(_arrow_export.column_node(name, column.broadcast_to(self.rows)))
        return Node(_arrow_export.STRUCT, "", self.rows, [None], children)
