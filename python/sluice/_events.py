"""Events on their way into a job, and out of it."""

import numbers
import operator
from collections.abc import Mapping
from typing import Any, NamedTuple

from sluice import _core
from sluice._array import Array
from sluice._chunk_import import with_index_as_columns
from sluice._import import to_column, wrap
from sluice._table import Links, Table
from sluice._tiles import Tile
from sluice._unusable import Unusable

# As `_core` takes and gives them: the named columns of a table, or one array without a name. A tile is
# two of those: its pixels and its place.
Product = list[tuple[str, _core.Array]]

_NOT_FOR_PRODUCTS = {"float16", "bfloat16", "complex64", "complex128"}


class Event(dict[str, Any]):
    """One event's products by name, a `Table`, `Array` or `Tile`. Those of a module that rejected it are absent."""

    __slots__ = ("__dict__", "number", "run")

    def __init__(self, products: dict[str, Any], number: int, run: int | None) -> None:
        super().__init__(products)
        self.number = number
        self.run = run


class Fed(NamedTuple):
    """An event from Python. `left_out` has, by product, the columns that cannot be used, and why."""

    products: dict[str, Product]
    left_out: dict[str, dict[str, str]]
    number: int | None = None
    run: int | None = None


def read_event(data: Any) -> Fed:
    """Sort a mapping's entries: columns and numbers make the product "table", and each other is a product itself."""
    entries = wrap(with_index_as_columns(data))
    if entries is None:
        raise TypeError(f"an event is a mapping of arrays, a table or an array, not {type(data).__name__}")
    if isinstance(entries, Array):
        return Fed({"array": [("", entries)]}, {})
    event = Fed({}, {}, *_pop_numbers(entries))
    columns = {}
    for name, value in entries.items():
        if not isinstance(name, str) or not name:
            raise TypeError(f"the name of a column is text, not {name!r}")
        entry = _table_or_column(name, value)
        if isinstance(entry, dict):
            event.products[name], event.left_out[name] = to_columns(entry)
        elif isinstance(entry, Array) and entry.ndim > 1:
            event.products[name] = [("", entry)]
        else:
            columns[name] = entry
    table, left_out = to_columns(columns)
    if table and "table" in event.products:
        raise ValueError("the event has columns, which make the product 'table', and an entry of that name")
    if table:
        event.products["table"], event.left_out["table"] = table, left_out
    return event


def _pop_numbers(entries: dict[str, Any]) -> tuple[int | None, int | None]:
    """Take out the numbers of the event and of its run."""
    ids = {key: operator.index(entries.pop(key)) for key in ("event", "run") if _is_number(entries.get(key))}
    if key := key_column_of(entries):
        raise ValueError(f"it has a column {key!r}, which the first event lacks; give that to all or to none")
    if min(ids.values(), default=0) < 0:
        raise ValueError(f"the numbers of an event and its run cannot be negative: {ids}")
    return ids.get("event"), ids.get("run")


def key_column_of(entries: Mapping[str, Any]) -> str | None:
    """Return the name of a column that tells events apart, as in a file, if there is one."""
    names = [name for name in entries if isinstance(name, str)]
    keys = [names[place] for key in ("event", "run") if (place := _core.find_name(names, key)) is not None]
    return next((key for key in keys if _is_column(entries[key])), None)


def repeated_numbers(table: Any) -> dict[str, int]:
    """Return the single values of a mapping that could number its event or its run."""
    entries = table.items() if isinstance(table, Mapping) else []
    whole = {name: value for name, value in entries if isinstance(value, numbers.Integral) or _is_whole_array(value)}
    return {name: number for name, value in whole.items() if 0 <= (number := operator.index(value)) < 2**64}


def _is_whole_array(value: Any) -> bool:
    return _is_number(value) and "int" in str(value.dtype)


def _is_column(value: Any) -> bool:
    is_single = isinstance(value, str | numbers.Number) or _is_number(value)
    return not is_single and not _is_table(value) and getattr(value, "ndim", 1) == 1


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Integral) or getattr(value, "shape", None) == ()


def is_one_table(event: Any) -> bool:
    """Return False for a mapping that has tables, or arrays with several axes."""
    entries = event.values() if isinstance(event, Mapping) else []
    return not any(_is_table(value) or getattr(value, "ndim", 1) > 1 for value in entries)


def _is_table(value: Any) -> bool:
    names = getattr(getattr(value, "dtype", None), "names", None)
    return isinstance(value, Mapping) or hasattr(value, "columns") or bool(names)


def _table_or_column(name: str, value: Any) -> Any:
    return wrap(with_index_as_columns(value)) if _is_table(value) else to_column(name, value)


def to_columns(entries: Mapping[str, Any]) -> tuple[Product, dict[str, str]]:
    """Return a table's columns, with single numbers repeated, and why each of the others was left out."""
    arrays, left_out = [], {}
    for name, value in entries.items():
        column = to_column(name, value)
        if isinstance(column, Unusable):
            left_out[name] = column.cause
        elif isinstance(column, Links) or column._dtype in _NOT_FOR_PRODUCTS:
            left_out[name] = f"column {name!r} has links, or numbers that are complex or of 16 bits"
        else:
            arrays.append((name, column))
    rows = next((column.shape[0] for _, column in arrays if column.shape), 1)
    return [(name, column if column.shape else column.broadcast_to(rows)) for name, column in arrays], left_out


def to_product(value: Any, name: str) -> Product:
    """Wrap what a producer has returned: a table or an array."""
    entry = None if value is None else _table_or_column(name, value)
    if isinstance(entry, dict):
        return to_columns(entry)[0]
    if not isinstance(entry, Array):
        raise TypeError(f"a producer returns a table or an array of numbers, not {type(value).__name__}")
    return [("", entry)]


def from_product(product: Product, on_host: bool) -> Array | Table:
    """Return what `_core` has read. Links come as two entries of one name."""
    if product and not product[0][0]:
        array = Array(product[0][1]).to("cpu") if on_host else Array(product[0][1])
        return Tile(array, product[1][1]) if len(product) == 2 else array
    columns: dict[str, Any] = {}
    for name, cells in product:
        columns[name] = Links(columns[name], Array(cells)) if name in columns else Array(cells)
    return Table(columns)
