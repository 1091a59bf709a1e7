"""Describes columns in the terms of Arrow's C interfaces."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from sluice import _core
from sluice._device import CPU, Device

FORMATS = {
    **dict(zip(["int8", "int16", "int32", "int64"], "csil", strict=True)),
    **dict(zip(["uint8", "uint16", "uint32", "uint64"], "CSIL", strict=True)),
    "bool": "b",
    "float16": "e",
    "float32": "f",
    "float64": "g",
}
STRUCT = "+s"
LIST = "+l"


class Node(NamedTuple):
    """One Arrow array. Its first buffer, that of the nulls, may be absent."""

    format: str
    name: str
    length: int
    buffers: list[_core.Array | None]
    children: list["Node"]

    def arrays(self) -> Iterator[_core.Array]:
        """Yield its buffers and those of its children."""
        yield from (buffer for buffer in self.buffers if buffer is not None)
        for child in self.children:
            yield from child.arrays()


def column_node(name: str, column: _core.Array) -> Node:
    """Share the column's memory, unless it has gaps, or bools, which Arrow packs."""
    if len(column.shape) != 1 or column._dtype not in FORMATS:
        raise BufferError(f"Arrow takes real numbers along one axis, not {column._dtype} of shape {column.shape}")
    cells = column._pack_bits() if column._dtype == "bool" else column._ravel(False, None)
    return Node(FORMATS[column._dtype], name, column.size, [None, cells], [])


def list_node(name: str, offsets: _core.Array, items: Node) -> Node:
    """Share the memory of the offsets, which are int32."""
    if offsets._dtype != "int32":
        raise BufferError(f"the offsets of lists are int32, not {offsets._dtype}")
    return Node(LIST, name, offsets.size - 1, [None, offsets._ravel(False, None)], [items])


def with_nulls(node: Node, present: _core.Array) -> Node:
    """Make a null of each row that is not present."""
    return node._replace(buffers=[present._pack_bits(), *node.buffers[1:]])


def to_host_capsules(node: Node) -> tuple[Any, Any]:
    """Return what `__arrow_c_array__` does."""
    if _device_of(node) != CPU:
        raise BufferError(f"the data are on {_device_of(node)}; bring them here with .to('cpu')")
    return _core.to_arrow(node, CPU, False)


def to_device_capsules(node: Node, options: Mapping[str, object]) -> tuple[Any, Any]:
    """Return what `__arrow_c_device_array__` does."""
    if unknown := [key for key, value in options.items() if value is not None]:
        raise NotImplementedError(f"the option {unknown[0]} is not supported")
    device = _device_of(node)
    if device._has_cuda_streams:
        for array in node.arrays():
            array._hand_out(_core.current_stream(device))  # There its event is recorded.
            array._hand_out(None)
    return _core.to_arrow(node, device, True)


def _device_of(node: Node) -> Device:
    places = {Device(array._device) for array in node.arrays()} or {CPU}
    if len(places) > 1:
        raise BufferError("the columns are on several devices; bring them to one with .to()")
    return places.pop()
