"""The products of many events, as columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sluice._array import Array
from sluice._device import DeviceLike
from sluice._import import asarray
from sluice._table import EventColumn, Links, Table

# As `_core` gives them: the offsets, which events are present, and each column with whether it has one cell an event.
Columns = tuple[Array, Array | None, list[tuple[str, Any, bool]]]


class Chunk(dict[str, Any]):
    """The products of a chunk's events by name: a `Table` with a row for each event, or for an array an `EventColumn`.

    `numbers` and `runs` are NumPy arrays that tell which events those are; `runs` is None if they have none.
    """

    def __init__(self, products: dict[str, Any], numbers: Any, runs: Any) -> None:
        super().__init__(products)
        self.numbers = numbers
        self.runs = runs


def flat_product(product: Columns) -> Table | Array:
    """Return what a columnar function gets."""
    offsets, _, columns = product
    if columns and not columns[0][0]:
        return Array(columns[0][1])
    return Table({name: cells for name, cells, _ in columns}, offsets)


def listed_product(product: Columns, device: DeviceLike) -> Table | EventColumn:
    """Return it with a row for each event. Offsets and columns that are on the host go to the device."""
    offsets, present, columns = product
    offsets, present = offsets.to(device), None if present is None else present.to(device)
    listed = {
        name: EventColumn(cells.to(device), None if single else offsets, present) for name, cells, single in columns
    }
    return listed[""] if "" in listed else Table(listed)


def join_events(name: str, products: Sequence[Any], schema: Sequence[tuple[str, str, str]]) -> Columns:
    """Join on the host what only comes event by event: links, and arrays of any shape. An absent one is None."""
    tables = [{"": product} if isinstance(product, Array) else product for product in products if product is not None]
    present = np.array([product is not None for product in products], bool)
    sizes = np.zeros(len(products), "int64")
    sizes[present] = [
        product.size if isinstance(product, Array) else product.rows for product in products if product is not None
    ]
    columns: list[tuple[str, Any, bool]] = []
    for column, dtype, shape in schema:
        parts: list[Any] = [table[column] for table in tables]
        if shape == "links":
            columns.append((column, _join_links([part.to("cpu") for part in parts]), False))
            continue
        if other := next((part.shape for part in parts if part.ndim > 1), None):
            raise ValueError(f"{name!r} has the shape {other}, which is no list; take it event by event, with `run`")
        cells = np.concatenate([np.empty(0, dtype), *(np.asarray(part).ravel() for part in parts)])
        if shape == "scalar":
            cells, given = np.zeros(len(products), dtype), cells
            cells[present] = given
        columns.append((column, asarray(cells), shape == "scalar"))
    return _offsets_of(sizes), None if present.all() else asarray(present), columns


def _join_links(parts: Sequence[Links]) -> Links:
    none = np.empty(0, "int32")
    sizes = np.concatenate([none, *(np.diff(part.offsets) for part in parts)])
    return Links(_offsets_of(sizes), asarray(np.concatenate([none, *(np.asarray(part.targets) for part in parts)])))


def _offsets_of(sizes: "np.ndarray[Any, Any]") -> Array:
    return asarray(np.concatenate([[0], np.cumsum(sizes, dtype="int64")])).astype("int32")
