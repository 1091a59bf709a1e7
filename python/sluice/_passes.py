"""Turns the steps of an analysis into a pipeline, and runs all that is booked in one pass."""

import dataclasses
import itertools
import json
import threading
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sluice import _core, _lifetime
from sluice._notebook import Report
from sluice._pipeline import Pipeline
from sluice._shards import Shards, exact_sums

_MOST_BYTES_KEPT = 1 << 30

_workspace = _lifetime.Workspace()


@dataclasses.dataclass(frozen=True, eq=False)
class Step:
    """A module. Its keys may hold other steps, as `Product`. It gets a name in each pipeline, unless it has one."""

    type: str
    keys: Mapping[str, Any]
    name: str | None = None


class Product(NamedTuple):
    """Stands for a step's name, with a collection or a product of that behind it."""

    step: Step
    part: str = ""


class Booking:
    """Steps that end a chain. Each has an accumulator of that name, or else is a writer."""

    def __init__(self, passes: "Passes", chain: Sequence[Step], ends: Sequence[Step], accumulator: str | None) -> None:
        self.steps = [*chain, *ends]
        self.ends = ends
        self.accumulator = accumulator
        self.path: str | None = ends[0].keys["path"] if accumulator is None else None
        self.done: list[dict[str, list[Any]]] | None = None
        self._passes = passes
        passes.add(self)

    def tables(self) -> list[dict[str, list[Any]]]:
        """Return the columns of each accumulator."""
        self._passes.compute(self)
        return self.done or []


class Passes:
    """The passes over one input. A result that nothing refers to any more is not computed, unless it is a file."""

    def __init__(self, job: Mapping[str, Any], shards: Shards | None, progress: bool | None) -> None:
        self.report: Report | None = None
        self._job = job
        self._shards = shards
        self._progress = progress
        self._waiting: weakref.WeakKeyDictionary[Booking, None] = weakref.WeakKeyDictionary()
        self._written: list[Booking] = []
        self._lock = threading.RLock()

    def add(self, booking: Booking) -> None:
        """Have the next pass compute it."""
        with self._lock:
            if booking.path:
                if any(other.path == booking.path for other in self._waiting):
                    raise ValueError(f"another snapshot is waiting to be written to '{booking.path}'")
                self._written.append(booking)
            self._waiting[booking] = None

    def compute(self, wanted: Booking) -> None:
        """Run a pass unless it is done."""
        with self._lock:
            if wanted.done is not None:
                return
            together = self._fitting(wanted)
            # One that fails is tried again only when it is asked for.
            self._waiting.pop(wanted, None)
            failure = None
            if len(together) > 1:
                # A mistake in another result must not keep this one from its owner.
                try:
                    self._run(together)
                except _core.Error as error:
                    failure = str(error)
            if wanted.done is None:
                self._run([wanted])
            if failure:
                warnings.warn(f"this result took a pass of its own, since another has failed: {failure}", stacklevel=4)

    def pipeline(self) -> Pipeline:
        """Return what the next pass would run."""
        with self._lock:
            return self._pipeline(self._fitting(None))[0]

    def _fitting(self, wanted: Booking | None) -> list[Booking]:
        """Return the waiting ones, in their order, but for those with another module of a name that is taken."""
        named = {step.name: step for step in wanted.steps} if wanted else {}
        return [
            booking
            for booking in dict.fromkeys([*self._waiting, *([wanted] if wanted else [])])
            if all(named.setdefault(step.name, step) is step for step in booking.steps if step.name)
        ]

    def _pipeline(self, bookings: Sequence[Booking]) -> tuple[Pipeline, dict[Step, str]]:
        steps = dict.fromkeys(step for booking in bookings for step in booking.steps)
        taken = {step.name for step in steps}
        names = {step: step.name or next(_free_names(step, place, taken)) for place, step in enumerate(steps)}
        pipeline = Pipeline(**self._job)
        for step in steps:
            pipeline.add(names[step], step.type, **_keys_of(step, names))
        return pipeline, names

    def _run(self, bookings: Sequence[Booking]) -> None:
        pipeline, names = self._pipeline(bookings)
        if self._shards:
            paths = {names[booking.ends[0]]: booking.path for booking in bookings if booking.path}
            sums = self._shards.run(pipeline, paths, self._progress)
        else:
            try:
                sums, self.report = exact_sums(pipeline, _workspace, self._progress)
            finally:
                _workspace.trim(_MOST_BYTES_KEPT)
        for booking in bookings:
            own = booking.accumulator
            booking.done = [] if own is None else [_table(end, own, names, sums) for end in booking.ends]
            self._waiting.pop(booking, None)


def _free_names(step: Step, place: int, taken: set[str | None]) -> Iterator[str]:
    names = (f"{step.type.lower()}_{place}{'_' * count}" for count in itertools.count())
    return (name for name in names if name not in taken)


def _keys_of(step: Step, names: Mapping[Step, str]) -> dict[str, Any]:
    def setting(value: Any) -> Any:
        if isinstance(value, Product):
            return f"{names[value.step]}.{value.part}" if value.part else names[value.step]
        return [setting(item) for item in value] if isinstance(value, list) else value

    return {key: setting(value) for key, value in step.keys.items()}


def _table(step: Step, own: str, names: Mapping[Step, str], sums: Mapping[str, bytes]) -> dict[str, list[Any]]:
    prefix = f"{names[step]}."
    known = [name.removeprefix(prefix) for name in sums if name.startswith(prefix)]
    if own not in known and (own or len(known) != 1):
        raise _core.ConfigError(f"name an accumulator of module {names[step]!r}; it has {', '.join(known) or 'none'}")
    entry = json.dumps({"type": step.type, "parameters": _keys_of(step, names)})
    return _core.table_of_sums(entry, own or known[0], sums[prefix + (own or known[0])])
