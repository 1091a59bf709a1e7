"""One run of a pipeline, driven by the thread that takes its results."""

import atexit
import threading
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from typing import Any

from sluice import _core
from sluice._events import Event, Fed, Product, from_product, read_event
from sluice._functions import Failures, Function, Producer

_END = object()
_running: set[_core.Run] = set()
_is_ending = threading.Event()


@atexit.register
def _stop_all() -> None:
    """No worker may ask for the GIL once the interpreter has begun to end."""
    _is_ending.set()
    for job in list(_running):
        _stop(job)


def _end_daemon_thread() -> None:
    """Quietly, since its job was stopped for no fault of its own."""
    if _is_ending.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


def _stop(job: _core.Run) -> None:
    job.stop()
    _running.discard(job)


class Feed:
    """Passes the events of an iterator to a job. The first tells what products they have."""

    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        self._place = 0
        self._next = self._read()
        self.failure: Exception | None = None
        self.is_open = self._next is not None
        self.plan = [] if self._next is None else [plan_of_source(*entry) for entry in self._next.products.items()]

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
        return event


def plan_of_source(name: str, product: Product) -> tuple[str, list[tuple[str, str]], bool]:
    """Return a product's name, its columns with their types, and whether it is on the host."""
    on_host = all(cells._device.backend == "cpu" for _, cells in product)
    return name, [(column, cells._dtype) for column, cells in product], on_host


class Run:
    """`outputs` maps the names of the products to yield to whether each is wanted on the host."""

    def __init__(
        self,
        configuration: _core.Configuration,
        functions: Sequence[Function],
        outputs: Mapping[str, bool],
        feed: Feed | None,
    ) -> None:
        self._job = _core.Run(configuration)
        self._feed = feed
        self._failures = Failures()
        self._consumers = [function for function in functions if function.returns is None]
        self._outputs = outputs
        self._skips = configuration.text(None, "on_error") == "skip"
        read = [(name, consumer.on_host) for consumer in self._consumers for name in consumer.inputs.values()]
        self._taken = list(dict.fromkeys([*outputs.items(), *read]))
        if feed:
            self._job.set_source(feed.plan)
        for function in functions:
            if function.returns is not None:
                producer = Producer(function, self._failures, self._skips)
                self._job.set_producer(
                    function.name, producer, list(function.inputs), function.returns, function.on_host
                )

    def events(self) -> Generator[Event, None, dict[str, Any]]:
        """Yield the events, and return a summary. Closing it stops the job."""
        job, feed = self._job, self._feed
        driver = threading.get_ident()
        _running.add(job)
        try:
            _end_daemon_thread()
            job.set_results(self._taken)
            job.start()
            while True:
                driver = threading.get_ident()
                batch, skipped, is_over, has_room = self._take()
                for failure in skipped:
                    warnings.warn(f"skipped: {failure}", stacklevel=3)
                if is_over:
                    return job.summary()
                if batch:
                    yield from self._deliver(batch)
                elif feed and feed.is_open and has_room:
                    feed.step(job)
        finally:
            if threading.get_ident() == driver or _is_ending.is_set():
                _stop(job)
            else:
                # The collector may close an abandoned run on one of that job's own threads.
                threading.Thread(target=_stop, args=[job]).start()

    def _take(self) -> tuple[list[Any], list[str], bool, bool]:
        try:
            return self._job.take(self._feed is not None and self._feed.is_open)
        except _core.Error as error:
            _end_daemon_thread()
            failure: BaseException = self._failures.behind(str(error)) or error
            if self._feed and self._feed.failure and str(error).endswith(_core.cancelled):
                failure = self._feed.failure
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
