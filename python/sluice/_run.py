"""One run of a pipeline, driven by the thread that takes its results."""

import contextlib
import warnings
import weakref
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sluice import _core, _lifetime
from sluice._array import Array
from sluice._columns import Chunk, Columns, flat_product, join_events, listed_product
from sluice._device import CPU
from sluice._events import Event, from_product
from sluice._feeds import ChunkFeed, Feed
from sluice._functions import ColumnarProducer, Failures, Function, Producer
from sluice._progress import ProgressBar

_EVENTS_MADE_TOGETHER = 16


class Plan(NamedTuple):
    """What a pipeline was when its run was asked for. Without `host`, results are where the input is."""

    configuration: _core.Configuration
    functions: Sequence[Function]
    outputs: Sequence[str]
    host: bool | None
    columns: Sequence[tuple[str, str]]
    progress: bool | None


class Run:
    """One of `events`, `chunks` and `nothing` runs it. Closing that generator stops the job."""

    def __init__(self, plan: Plan, feed: Feed | None, workspace: _lifetime.Workspace) -> None:
        configuration = plan.configuration
        if isinstance(feed, ChunkFeed) and feed.has_whole_events:
            configuration.set("source", "events_span_files", False)
        self.job = _core.Run(configuration, workspace.for_job(configuration))
        self._plan = plan
        self._feed = feed
        self._on_host = (not feed or feed.is_on_host) if plan.host is None else plan.host
        self._failures = Failures()
        self._consumers = [function for function in plan.functions if function.returns is None]
        self._taken: list[tuple[str, bool, bool]] = []
        self._producers: list[Producer | ColumnarProducer] = []
        skips = configuration.text(None, "on_error") == "skip"
        for function in plan.functions:
            if function.returns is not None:
                made = (
                    ColumnarProducer(function, self._failures)
                    if function.columnar
                    else Producer(function, self._failures, skips)
                )
                self._producers.append(made)
                # Weakly, so that a run which its own functions refer to can be collected.
                self.job.set_producer(
                    function.name,
                    weakref.proxy(made),
                    list(function.inputs),
                    function.returns,
                    function.on_host,
                    function.columnar,
                )

    def events(self) -> Generator[Event, None, None]:
        """Yield each event."""
        wanted = [(name, self._take(name, self._on_host, False), self._on_host) for name in self._plan.outputs]
        with contextlib.closing(self._results(by_chunk=False, by_batch=True)) as deliveries:
            for results in deliveries:
                # Few objects at a time stay in the cache, and never set off the garbage collector.
                while (some := results.pop(_EVENTS_MADE_TOGETHER)) is not None:
                    yield from some.events(wanted, from_product)
                results.clear()

    def chunks(self) -> Generator[Chunk, None, None]:
        """Yield the events of each chunk together, or without chunks those of each batch."""
        places = {name: self._take(name, self._on_host, True) for name in self._plan.outputs}
        feed = self._feed if isinstance(self._feed, ChunkFeed) else None
        done = 0
        with contextlib.closing(self._results(by_chunk=feed is not None, by_batch=feed is None)) as deliveries:
            for results in deliveries:
                # A chunk in which no event starts has its result too.
                yield from (self._chunk(_core.Results(), places) for _ in range(done, results.input() if feed else 0))
                done = results.input() + 1
                yield self._chunk(results, places)
        if feed and not self._plan.configuration.has(None, "events"):
            yield from (self._chunk(_core.Results(), places) for _ in range(done, feed.fed))

    def nothing(self) -> Generator[None, None, None]:
        """Yield now and then, and take only what consumers read."""
        with contextlib.closing(self._results(by_chunk=False, by_batch=False)) as deliveries:
            for _ in deliveries:
                yield None

    def _take(self, name: str, on_host: bool, as_columns: bool) -> int:
        """Return the product's place among those that the job hands over."""
        if (name, on_host, as_columns) not in self._taken:
            self._taken.append((name, on_host, as_columns))
        return self._taken.index((name, on_host, as_columns))

    def _results(self, *, by_chunk: bool, by_batch: bool) -> Generator[_core.Results, None, None]:
        job, feed = self.job, self._feed
        reads = [
            [(key, self._take(name, each.on_host, each.columnar), each.on_host) for key, name in each.inputs.items()]
            for each in self._consumers
        ]
        if by_chunk or by_batch or reads or self._plan.columns:
            # What Python does for each batch is worth its while only for a large one.
            is_columnar = any(as_columns for *_, as_columns in self._taken) and not by_chunk
            job.set_results(self._taken, self._plan.columns, by_chunk, is_columnar)
        if feed:
            feed.attach(job, not self._plan.columns)
        with _lifetime.running(job, self._failures.stop), ProgressBar(self._plan.progress) as bar:
            job.start()
            while True:
                results, skipped, is_over, has_room, events, fraction = self._wait()
                if self._failures.fatal and skipped:
                    raise self._failures.fatal
                for failure in skipped:
                    warnings.warn(f"skipped: {failure}", stacklevel=4)
                bar.show(events, self._total(events, fraction))
                if is_over:
                    return
                # The job gets more to do before the caller gets its turn.
                if feed and feed.is_open and has_room:
                    feed.step(job)
                if results is not None:
                    for consumer, wanted in zip(self._consumers, reads, strict=True):
                        self._consume(consumer, wanted, results)
                    yield results

    def _wait(self) -> tuple[_core.Results | None, list[str], bool, bool, int, float | None]:
        try:
            return self.job.take(self._feed is not None and self._feed.is_open)
        except _core.Error as error:
            _lifetime.end_daemon_thread()
            failure: BaseException = self._failures.behind(str(error)) or error
            if self._feed and self._feed.failure and str(error).endswith(_core.cancelled):
                failure = self._feed.failure
        if self._feed:
            self._feed.explain(failure)
        raise failure

    def _total(self, events: int, fraction: float | None) -> int | None:
        """Return about how many events the run has, if that can be told."""
        if self._feed and not isinstance(self._feed, ChunkFeed):
            return self._feed.items.total
        return round(events / fraction) if fraction else None

    def _consume(self, consumer: Function, wanted: list[tuple[str, int, bool]], results: _core.Results) -> None:
        if not consumer.columnar:
            events = [event for event in results.events(wanted, from_product) if len(event) == len(wanted)]
            for group in consumer.groups(events):
                consumer.apply(group)
            return
        complete = results.with_all([place for _, place, _ in wanted])
        if complete is None:
            return
        numbers, runs = self._identities(complete)
        ends = [Event({}, int(numbers[end]), None if runs is None else int(runs[end])) for end in (0, -1)]
        consumer.apply_to_columns([flat_product(self._join(complete, place)) for _, place, _ in wanted], ends)

    def _chunk(self, results: _core.Results, places: Mapping[str, int]) -> Chunk:
        device = CPU if self._on_host else self.job.device()
        products = {name: listed_product(self._join(results, place), device) for name, place in places.items()}
        chunk = Chunk(products, *self._identities(results))
        results.clear()  # The job's memory need not wait for the caller.
        return chunk

    def _join(self, results: _core.Results, place: int) -> Columns:
        joined: Columns | None = results.join(place)
        if joined is not None:
            return joined
        schema = self.job.schema_of(place)
        products = [event.get("") for event in results.events([("", place, False)], from_product)]
        return join_events(self._taken[place][0], products, schema)

    @staticmethod
    def _identities(results: _core.Results) -> Iterator[Any]:
        return (None if column is None else np.asarray(Array(column)) for column in results.identities())
