"""What passes the items of a Python iterable to a job."""

import abc
import contextlib
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from sluice import _chunk_import, _core
from sluice._array import Array
from sluice._events import Fed, Product, is_one_table, key_column_of, read_event, repeated_numbers

_END = object()


@contextlib.contextmanager
def _blaming(item: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        error.add_note(f"module 'source', {item}")
        raise


class Items:
    """An iterable, of which the first item has been read."""

    def __init__(self, items: Iterable[Any], noun: str) -> None:
        # All items of a list exist at once. Any other iterable may write the next into the arrays of the last.
        self.may_change = type(items) not in {list, tuple}
        self.total = operator.length_hint(items) or None
        self.rest = iter(items)
        with _blaming(f"{noun} 0"):
            self.first = next(self.rest, _END)

    def take_first(self) -> Any:
        """Return it, and keep it no longer."""
        first, self.first = self.first, None
        return first


class Feed(abc.ABC):
    """The source of one run."""

    def __init__(self, items: Items) -> None:
        self.items = items
        self.is_empty = items.first is _END
        self.is_on_host = True
        self.is_open = True
        self.causes: dict[str, str] = {}
        """Why columns were left out."""
        self.failure: Exception | None = None

    @abc.abstractmethod
    def attach(self, job: _core.Run, offers_all: bool) -> None:
        """Become the job's source, and give it the first item."""

    @abc.abstractmethod
    def _feed_more(self, job: _core.Run) -> bool:
        """Return False at the end."""

    @abc.abstractmethod
    def _next_item(self) -> str:
        """Return what messages call it."""

    def explain(self, failure: BaseException) -> None:
        """Add why a column that it names was left out."""
        for name, cause in self.causes.items():
            if f"'{name}'" in str(failure):
                failure.add_note(cause)

    def step(self, job: _core.Run) -> None:
        """Pass on some items, or the end. A failure waits until the events before it have come out."""
        try:
            if not self.is_empty and self._feed_more(job):
                return
        except Exception as error:
            error.add_note(f"module 'source', {self._next_item()}")
            self.failure = error
        self.is_open = False
        job.end_input(self.failure is not None)


class EventFeed(Feed):
    """Each item is one event. The first tells what products they have."""

    def attach(self, job: _core.Run, offers_all: bool) -> None:
        # Without an event, the source is taken to have whatever table the modules ask for.
        with _blaming("event 0"):
            first = Fed({"table": []}, {}) if self.is_empty else read_event(self.items.take_first())
        self._names = list(first.products)
        plan = [_plan_of(name, cells, first.left_out.get(name, {})) for name, cells in first.products.items()]
        self._feeder = job.feed_events(plan, self.items.may_change)
        if not self.is_empty:
            self._feeder.feed(*self._in_order(first))

    def _feed_more(self, job: _core.Run) -> bool:
        return self._feeder.feed_from(self.items.rest, lambda data: self._in_order(read_event(data)))

    def _next_item(self) -> str:
        return f"event {self._feeder.fed}"

    def explain(self, failure: BaseException) -> None:
        super().explain(failure)
        if re.search(r"event [1-9].*does not fit", str(failure)):
            failure.add_note("The first event settles the types that no module declares; give all events the same.")

    def _in_order(self, event: Fed) -> tuple[list[Product], int | None, int | None]:
        for causes in event.left_out.values():
            self.causes |= causes
        if missing := [name for name in self._names if name not in event.products]:
            raise ValueError(f"{self._next_item()} lacks {missing[0]!r}, which the first event has")
        return [event.products[name] for name in self._names], event.number, event.run


class ChunkFeed(Feed):
    """Each item is a table that is read as a file is. If `has_whole_events`, none goes on in the next."""

    def __init__(self, items: Items, has_whole_events: bool) -> None:
        super().__init__(items)
        self.has_whole_events = has_whole_events
        self.is_on_host = _chunk_import.is_on_host(items.first)
        self.fed = 0

    @staticmethod
    def require_iterable(chunks: Any) -> None:
        """Refuse a single table, whose items would be its names or its rows."""
        if _chunk_import.is_table(chunks):
            raise TypeError("`chunks` is an iterable of tables; put a single table in a list")

    @classmethod
    def of(cls, chunks: Iterable[Any]) -> Feed:
        """Return their feed."""
        items = Items(chunks, "chunk")
        return EventFeed(items) if items.first is _END else cls(items, False)

    def attach(self, job: _core.Run, offers_all: bool) -> None:
        job.feed_chunks(offers_all)
        with _blaming(self._next_item()):
            self._feed(job, self.items.take_first())

    def _feed_more(self, job: _core.Run) -> bool:
        chunk = next(self.items.rest, _END)
        if chunk is not _END:
            self._feed(job, chunk)
        return chunk is not _END

    def _next_item(self) -> str:
        return f"chunk {self.fed}"

    def explain(self, failure: BaseException) -> None:
        if re.search(r"chunk [1-9].*column .*(not a whole number|rounded)", str(failure)):
            failure.add_note(
                "The first chunk settles the types. To choose another, set the source's columns, "
                "as in pipeline.set('source', columns={'x': 'float64'})."
            )

    def _feed(self, job: _core.Run, chunk: Any) -> None:
        job.feed_chunk(_chunk_import.to_stream(chunk), self.items.may_change, repeated_numbers(chunk))
        self.fed += 1


def feed_of(events: Iterable[Any], configuration: _core.Configuration) -> Feed:
    """Return the feed of `run`. Tables are read as files are if a column tells events apart, or the source says how."""
    items = Items(events, "event")
    first = items.first
    if not _chunk_import.is_table(first):
        return EventFeed(items)
    if isinstance(first, Mapping):
        has_keys = key_column_of(first) is not None
    else:
        has_keys = any(_core.find_name(_chunk_import.names_of(first), key) is not None for key in ("event", "run"))
    has_rules = any(configuration.has("source", key) for key in ("rename", "nulls")) and is_one_table(first)
    return (
        ChunkFeed(items, True) if has_keys or has_rules or _chunk_import.is_awkward_table(first) else EventFeed(items)
    )


def _plan_of(
    name: str, product: Product, left_out: Mapping[str, str]
) -> tuple[str, list[tuple[str, str]], bool, list[str]]:
    """Return a product's name, its columns with their types, whether it is on the host, and its long numbers."""
    return (
        name,
        [(column, cells._dtype) for column, cells in product] + [(column, "unusable") for column in left_out],
        all(cells._device._is_host for _, cells in product),
        [column for column, cells in product if column and _has_long_numbers(cells)],
    )


def _has_long_numbers(cells: _core.Array) -> bool:
    """Return whether it starts with a whole number that float64 might round, such as a time in nanoseconds."""
    is_long = cells._dtype in {"int64", "uint64"}
    return is_long and any(abs(int(number)) >= 2**52 for number in np.asarray(Array(cells)[:1]).flat)
