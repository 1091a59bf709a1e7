"""Events on their way into a job, and out of it."""

import numbers
from typing import Any, NamedTuple

import numpy as np

from sluice import _core
from sluice._array import Array
from sluice._import import astable, wrap
from sluice._table import Links, Table

# As `_core` takes and gives them: the named columns of a table, or one array without a name.
Product = list[tuple[str, _core.Array]]


class Event(dict[str, Any]):
    """One event's products by name, each a `Table` or an `Array`. Those of a module that rejected it are absent."""

    def __init__(self, products: dict[str, Any], number: int, run: int | None) -> None:
        super().__init__(products)
        self.number = number
        self.run = run


class Fed(NamedTuple):
    """An event from Python."""

    products: dict[str, Product]
    number: int | None
    run: int | None


def read_event(data: Any) -> Fed:
    """Sort a mapping's entries: arrays with one axis make the product "table", and each other is a product itself."""
    entries = wrap(data)
    if entries is None:
        raise TypeError(f"an event is a mapping of arrays, a table or an array, not {type(data).__name__}")
    if isinstance(entries, Array):
        return Fed({"array": [("", entries)]}, None, None)
    ids = {key: int(entries.pop(key)) for key in ("event", "run") if isinstance(entries.get(key), numbers.Integral)}
    if min(ids.values(), default=0) < 0:
        raise ValueError(f"the numbers of an event and its run cannot be negative: {ids}")
    table: Product = []
    products = {"table": table}
    for name, value in entries.items():
        if not isinstance(name, str) or not name:
            raise TypeError(f"the name of a column is text, not {name!r}")
        product = to_product(value, name)
        if len(product) == 1 and not product[0][0] and len(product[0][1].shape) == 1:
            table.append((name, product[0][1]))
        else:
            products["table" if name == "table" and not table else name] = product
    if table and products["table"] is not table:
        raise ValueError("the event has columns, which make the product 'table', and an entry of that name")
    return Fed({name: product for name, product in products.items() if product}, ids.get("event"), ids.get("run"))


def to_product(value: Any, name: str) -> Product:
    """Wrap an array or a table. Lists of numbers become arrays."""
    try:
        wrapped = wrap(np.asarray(value) if isinstance(value, list | tuple | numbers.Number) else value)
        if wrapped is None:
            raise TypeError(f"an object of type {type(value).__name__} is neither an array nor a table")
        if isinstance(wrapped, Array):
            return [("", wrapped)]
        table = astable(
            {key: np.asarray(cells) if isinstance(cells, list) else cells for key, cells in wrapped.items()}
        )
        return [
            (key, column if column.shape else column.broadcast_to(table.rows))
            for key, column in table.items()
            if not isinstance(column, Links)
        ]
    except (TypeError, ValueError, BufferError) as error:
        error.add_note(f"in {name!r}")
        raise


def from_product(product: Product, on_host: bool) -> Array | Table:
    """Return what `_core` has read. Links come as two entries of one name."""
    if len(product) == 1 and not product[0][0]:
        array = Array(product[0][1])
        return array.to("cpu") if on_host else array
    columns: dict[str, Any] = {}
    for name, cells in product:
        columns[name] = Links(columns[name], Array(cells)) if name in columns else Array(cells)
    return Table(columns)
