"""One run of a pipeline, driven by the thread that takes its results."""

import warnings
import weakref
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from sluice import _core, _lifetime
from sluice._events import Event, Fed, Product, from_product, read_event
from sluice._functions import Failures, Function, Producer

_END = object()


class Feed:
    """Passes the events of an iterator to a job. The first tells what products they have."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._place = 0
        self.causes: dict[str, str] = {}
        """Why columns were left out."""
        self.failure: Exception | None = None
        self.is_open = True
        first = self._next = self._read()
        self.is_empty = first is None
        # Without an event, the source is taken to have whatever table the modules ask for.
        products = first.products if first else {"table": []}
        self.plan = [
            plan_of_source(name, cells, first.left_out.get(name, {}) if first else {})
            for name, cells in products.items()
        ]

    def step(self, job: _core.Run) -> None:
        """Pass on one event, or the end. A failure waits until the events before it have come out."""
        try:
            event, self._next = self._next or self._read(), None
            if event is not None:
                if missing := [name for name, *_ in self.plan if name not in event.products]:
                    raise ValueError(f"event {self._place - 1} lacks {missing[0]!r}, which the first event has")
                job.feed([event.products[name] for name, *_ in self.plan], event.number, event.run)
                return
        except Exception as error:
            self.failure = error
        self.is_open = False
        job.end_input(self.failure is not None)

    def _read(self) -> Fed | None:
        try:
            data = next(self._events, _END)
            event = None if data is _END else read_event(data)
        except Exception as error:
            error.add_note(f"module 'source', event {self._place}")
            raise
        self._place += 1
        for causes in event.left_out.values() if event else ():
            self.causes |= causes
        return event


def plan_of_source(name: str, product: Product, left_out: Mapping[str, str]) -> tuple[str, list[tuple[str, str]], bool]:
    """Return a product's name, its columns with their types, and whether it is on the host."""
    on_host = all(cells._device.backend == "cpu" for _, cells in product)
    return (
        name,
        [(column, cells._dtype) for column, cells in product] + [(column, "unusable") for column in left_out],
        on_host,
    )


def explain(failure: BaseException, causes: Mapping[str, str]) -> None:
    """Add why a column that it names was left out."""
    for name, cause in causes.items():
        if f"'{name}'" in str(failure):
            failure.add_note(cause)


class Run:
    """`outputs` maps the names of the products to yield to whether each is wanted on the host."""

    def __init__(
        self,
        configuration: _core.Configuration,
        functions: Sequence[Function],
        outputs: Mapping[str, bool],
        feed: Feed | None,
        columns: Sequence[tuple[str, str]],
    ) -> None:
        self._job = _lifetime.new_job(configuration)
        self._feed = feed
        self._failures = Failures()
        self._consumers = [function for function in functions if function.returns is None]
        self._outputs = outputs
        read = [(name, consumer.on_host) for consumer in self._consumers for name in consumer.inputs.values()]
        self._taken = list(dict.fromkeys([*outputs.items(), *read]))
        if feed:
            self._job.set_source(feed.plan)
        skips = configuration.text(None, "on_error") == "skip"
        self._producers = []
        for function in functions:
            if function.returns is not None:
                self._producers.append(Producer(function, self._failures, skips))
                # Weakly, so that a run which its own functions refer to can be collected.
                producer = weakref.proxy(self._producers[-1])
                self._job.set_producer(
                    function.name, producer, list(function.inputs), function.returns, function.on_host
                )
        self._job.set_results(self._taken, columns)

    def events(self) -> Generator[Event, None, dict[str, Any]]:
        """Yield the events, and return a summary. Closing it stops the job."""
        job, feed = self._job, self._feed
        with _lifetime.running(job, self._failures.stop):
            job.start()
            while True:
                batch, skipped, is_over, has_room = self._take()
                if self._failures.fatal and skipped:
                    raise self._failures.fatal
                for failure in skipped:
                    warnings.warn(f"skipped: {failure}", stacklevel=3)
                if is_over:
                    return job.summary()
                if batch:
                    yield from self._deliver(batch)
                elif feed and feed.is_open and has_room:
                    feed.step(job)

    def _take(self) -> tuple[list[Any], list[str], bool, bool]:
        try:
            return self._job.take(self._feed is not None and self._feed.is_open)
        except _core.Error as error:
            _lifetime.end_daemon_thread()
            failure: BaseException = self._failures.behind(str(error)) or error
            if self._feed and self._feed.failure and str(error).endswith(_core.cancelled):
                failure = self._feed.failure
        explain(failure, self._feed.causes if self._feed else {})
        raise failure

    def _deliver(self, batch: list[Any]) -> Iterator[Event]:
        taken = []
        for number, run, products in batch:
            made = zip(self._taken, products, strict=True)
            taken.append(({key: from_product(cells, key[1]) for key, cells in made if cells is not None}, number, run))
        for consumer in self._consumers:
            keys = {argument: (name, consumer.on_host) for argument, name in consumer.inputs.items()}
            events = [
                Event({argument: products[key] for argument, key in keys.items()}, number, run)
                for products, number, run in taken
                if all(key in products for key in keys.values())
            ]
            for group in consumer.groups(events):
                consumer.apply(group)
        for products, number, run in taken:
            yield Event({key[0]: products[key] for key in self._outputs.items() if key in products}, number, run)
