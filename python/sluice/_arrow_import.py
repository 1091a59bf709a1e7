"""Wraps the arrays and tables of Arrow's C interfaces."""

from typing import Any, NamedTuple

import numpy as np

from sluice import _core
from sluice._array import Array
from sluice._arrow_export import FORMATS, STRUCT
from sluice._unusable import Unusable

_TYPES = {letter: name for name, letter in FORMATS.items()}


class _Node(NamedTuple):
    format: str
    name: str
    length: int
    offset: int
    null_count: int  # -1 if they were not counted.
    buffers: list[int]
    children: list[Any]


class _Chunk(NamedTuple):
    node: _Node
    device: _core.Device
    owner: object


def is_arrow(data: object) -> bool:
    """Return whether it has one of the interfaces."""
    return any(hasattr(data, f"__arrow_c_{name}__") for name in ("device_array", "array", "stream"))


def read(data: Any) -> Array | dict[str, Array | Unusable]:
    """Return an array, or a table's columns of numbers. Only bools and data in several chunks are copied."""
    if hasattr(data, "__arrow_c_device_array__"):
        taken = [_core.from_arrow(*data.__arrow_c_device_array__())]
    elif hasattr(data, "__arrow_c_array__"):
        taken = [_core.from_arrow(*data.__arrow_c_array__())]
    else:
        taken = _core.from_arrow_stream(data.__arrow_c_stream__())
    chunks = [_Chunk(_Node(*node), device, owner) for node, device, owner in taken]
    first = chunks[0].node
    if first.format != STRUCT:
        if first.format not in _TYPES:
            raise TypeError(f"the Arrow array has the format '{first.format}', which is no bool or number")
        return _joined([_column(chunk, chunk.node, 0) for chunk in chunks])

    for chunk in chunks:
        _refuse_nulls(chunk, chunk.node, chunk.node.offset)
    columns: dict[str, Array | Unusable] = {}
    for place, child in enumerate(_Node(*child) for child in first.children):
        if child.name in columns:
            raise ValueError(f"the table has two columns named {child.name!r}")
        if child.format not in _TYPES:
            columns[child.name] = Unusable(
                f"column {child.name!r} has the Arrow format '{child.format}'; cast it to numbers"
            )
            continue
        try:
            parts = [_column(chunk, _Node(*chunk.node.children[place]), chunk.node.offset) for chunk in chunks]
            columns[child.name] = _joined(parts)
        except ValueError as error:
            columns[child.name] = Unusable(str(error), has_nulls=True)
    return columns


def _joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else Array(_core.from_buffer(np.concatenate(parts)))


def _column(chunk: _Chunk, node: _Node, parent_offset: int) -> Array:
    first, rows = parent_offset + node.offset, chunk.node.length
    _refuse_nulls(chunk, node, first)
    if node.format == FORMATS["bool"]:
        return _bits(chunk, node.buffers[1], first)
    address = node.buffers[1] + first * np.dtype(_TYPES[node.format]).itemsize
    return Array(_core.from_address(address, _TYPES[node.format], [rows], None, chunk.device, chunk.owner, True))


def _bits(chunk: _Chunk, address: int, first: int) -> Array:
    rows = chunk.node.length
    size = (first + rows + 7) // 8 if rows else 0
    return Array(
        _core.from_address(address, "uint8", [size], None, chunk.device, chunk.owner, True)._unpack_bits(first, rows)
    )


def _refuse_nulls(chunk: _Chunk, node: _Node, first: int) -> None:
    if node.null_count == 0 or not node.buffers[0]:
        return
    nulls = np.flatnonzero(~np.asarray(_bits(chunk, node.buffers[0], first)))
    if nulls.size:
        whose = f"column {node.name!r}" if node.name else "the Arrow array"
        raise ValueError(f"{whose} has a null in row {nulls[0]} of its chunk; fill or drop the nulls first")
