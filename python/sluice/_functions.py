"""Python functions as modules."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sluice import _core
from sluice._array import Array, dtype_name
from sluice._columns import Columns, flat_product
from sluice._events import Event, Product, from_product, to_product
from sluice._import import asarray
from sluice._table import Table
from sluice._tiles import Tile, Tiles

TILE_PLAN = [("", "tile")]
_MOST_FAILURES_KEPT = 100


@dataclasses.dataclass(frozen=True)
class Function:
    """A producer if it `returns` something, and otherwise a consumer."""

    name: str
    call: Callable[..., Any]
    inputs: Mapping[str, str]
    returns: list[tuple[str, str]] | None
    batched: bool
    on_host: bool
    columnar: bool = False

    def __post_init__(self) -> None:
        if self.columnar and (self.batched or not self.inputs or self.returns == TILE_PLAN):
            raise _core.ConfigError("a columnar function has at least one input, and is not batched nor returns tiles")

    def apply_to_columns(self, inputs: Sequence[Any], ends: Sequence[Event]) -> tuple[Array | None, Product]:
        """Call it for a whole batch, and return the offsets of what it makes, if it gives any, and the columns."""
        try:
            answer = self.call(**dict(zip(self.inputs, inputs, strict=True)))
            if self.returns is None:
                return None, []
            return answer._offsets if isinstance(answer, Table) else None, to_product(answer, self.name)
        except BaseException as error:
            error.add_note(self.describe(ends))
            raise

    def apply(self, events: Sequence[Event]) -> list[Product | None]:
        """Call it for these events: for one, unless it is batched. An exception gains the module and the event."""
        try:
            if not self.batched:
                answers = [self.call(**events[0])]
            else:
                answers = self.call(**{key: _together([event[key] for event in events]) for key in self.inputs})
            if self.returns is None:
                return []
            if self.returns == TILE_PLAN and self.batched and not isinstance(answers, list | tuple | None):
                answers = asarray(answers)
            if answers is None or isinstance(answers, Mapping) or len(answers) != len(events):
                raise ValueError(
                    f"a batched producer returns a list with an entry for each of its {len(events)} events"
                )
            return [
                None if answer is None else self._to_product(answer, event)
                for answer, event in zip(answers, events, strict=True)
            ]
        except BaseException as error:
            error.add_note(self.describe(events))
            raise

    def _to_product(self, answer: Any, event: Event) -> Product:
        if self.returns != TILE_PLAN:
            return to_product(answer, self.name)
        given = next((product for product in event.values() if isinstance(product, Tile)), None)
        if given is None:
            raise TypeError("a producer that returns a tile needs a tile among its inputs, whose place it takes")
        pixels = asarray(answer)
        return [("", pixels[None] if pixels.ndim == 2 else pixels), ("", given._place)]

    def describe(self, events: Sequence[Event]) -> str:
        """Name the module and the events, as the messages of C++ do."""
        first, last = events[0], events[-1]
        run = "" if first.run is None else f"run {first.run}, "
        more = f", in a batch up to event {last.number}" if (last.number, last.run) != (first.number, first.run) else ""
        return f"module '{self.name}', {run}event {first.number}{more}"

    def groups(self, events: Sequence[Event]) -> list[Sequence[Event]]:
        """Return the events of each call."""
        return [events] if self.batched and events else [[event] for event in events]


def _together(products: list[Any]) -> Any:
    return Tiles(products) if isinstance(products[0], Tile) else products


def plan_of(returns: Any) -> list[tuple[str, str]]:
    """Return a table's columns with their types, or an array's type without a name."""
    if returns is Tile:
        return TILE_PLAN
    if returns is not None and not isinstance(returns, Mapping):
        return [("", dtype_name(returns))]
    if not returns or not all(isinstance(name, str) and name for name in returns):
        raise _core.ConfigError("`returns` is a type, or a mapping from the names of columns to their types")
    return [(name, dtype_name(dtype)) for name, dtype in returns.items()]


class Failures:
    """The exceptions of a job's producers, of which C++ knows only the text."""

    def __init__(self) -> None:
        self._by_text: dict[str, BaseException] = {}
        self.is_stopping = False
        self.fatal: BaseException | None = None
        """One that is never skipped, such as `SystemExit`."""

    def stop(self) -> None:
        """Have the producers leave out the rest of their batches."""
        self.is_stopping = True

    def note(self, where: str, error: BaseException) -> str:
        """Keep an exception, and return its text."""
        cause = f"{type(error).__name__}: {error}".encode(errors="replace").decode().replace("\0", " ")
        self._by_text[where] = error
        if not isinstance(error, Exception):
            self.fatal = error
        for stale in list(self._by_text)[:-_MOST_FAILURES_KEPT]:
            self._by_text.pop(stale, None)
        return cause

    def behind(self, message: str) -> BaseException | None:
        """Return the exception that a job's failure stands for, if there is one."""
        kept = list(self._by_text.items())
        return next((error for where, error in kept if message.startswith((f"{where}:", f"{where} ("))), None)


class Producer:
    """What C++ calls for each batch, on one of its threads."""

    def __init__(self, function: Function, failures: Failures, skips_failed_events: bool) -> None:
        self._function = function
        self._failures = failures
        self._skips = skips_failed_events

    def __call__(self, device: _core.Device, batch: list[tuple[int, int | None, list[Product]]]) -> list[Any]:
        function = self._function
        events = []
        for number, run, products in batch:
            inputs = (from_product(product, function.on_host) for product in products)
            events.append(Event(dict(zip(function.inputs, inputs, strict=True)), number, run))
        answers: list[Product | str | None] = []
        with _libraries_on_current_stream(device):
            for group in function.groups(events):
                try:
                    if self._failures.is_stopping:
                        raise _core.Error(_core.cancelled)
                    answers += function.apply(group)
                except BaseException as error:
                    cause = self._failures.note(function.describe(group[:1]), error)
                    # Unless failures are skipped, the later events would be dropped anyway.
                    goes_on = self._skips and not self._failures.is_stopping
                    answers += [cause] * (len(group) if goes_on else len(events) - len(answers))
                    if not goes_on:
                        break
        return answers


class ColumnarProducer:
    """The same for a function of whole columns."""

    def __init__(self, function: Function, failures: Failures) -> None:
        self._function = function
        self._failures = failures

    def __call__(self, device: _core.Device, ends: list[tuple[int, int | None, Any]], inputs: list[Columns]) -> Any:
        events = [Event({}, number, run) for number, run, _ in ends]
        try:
            if self._failures.is_stopping:
                raise _core.Error(_core.cancelled)
            with _libraries_on_current_stream(device):
                return self._function.apply_to_columns([flat_product(columns) for columns in inputs], events)
        except BaseException as error:
            return self._failures.note(self._function.describe(events[:1]), error)


@contextlib.contextmanager
def _libraries_on_current_stream(device: _core.Device) -> Iterator[None]:
    with contextlib.ExitStack() as scopes:
        if device._has_cuda_streams:
            stream = _core.current_stream(device)
            if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
                scopes.enter_context(torch.cuda.stream(torch.cuda.ExternalStream(stream, device.index)))
            if cupy := sys.modules.get("cupy"):
                scopes.enter_context(cupy.cuda.Device(device.index))
                scopes.enter_context(
                    cupy.cuda.Stream.from_external(_StreamHandle(stream))
                    if hasattr(cupy.cuda.Stream, "from_external")
                    else cupy.cuda.ExternalStream(stream)
                )
        yield


@dataclasses.dataclass(frozen=True)
class _StreamHandle:
    handle: int

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle
