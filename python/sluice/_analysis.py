"""The lazy front for analyses: chains of definitions and filters, which end in results."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from sluice import _core
from sluice._axes import axes_of
from sluice._notebook import Report
from sluice._passes import Booking, Passes, Product, Step
from sluice._pipeline import Pipeline
from sluice._results import BookedAccumulator, BookedHistogram, Cutflow, Snapshot
from sluice._settings import to_setting
from sluice._shards import Shards

_PathLike = str | os.PathLike[str]
_SOURCE_KEYS = ("columns", "encoding", "events_span_files", "nulls", "rename", "rows_are_events", "tree")


def open(
    files: _PathLike | Iterable[_PathLike],
    *,
    executor: Any = None,
    shards: int | None = None,
    progress: bool | None = None,
    **job: Any,
) -> "Analysis":
    """Start an analysis of files, folders or patterns. Nothing is read until a result is asked for.

    `job` has keys of the job, such as `backend` and `threads`, and of `TableReader`, such as `tree`. With an `executor`
    of `concurrent.futures`, or a Dask `Client`, each pass runs there in so many `shards`.
    """
    paths = [_absolute(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise ValueError("there are no files to open")
    if shards is not None and (executor is None or shards < 1):
        raise ValueError("shards must be at least 1, and needs an executor")
    source = {"files": paths} | {key: to_setting(key, job.pop(key)) for key in _SOURCE_KEYS if key in job}
    source.setdefault("rows_are_events", True)
    if executor is not None:
        if "shard" in job:
            raise ValueError("an executor runs all shards; leave out the key 'shard'")
        job.setdefault("threads", 1)  # An executor has a worker for each core.
    passes = Passes(job, None if executor is None else Shards(executor, shards), progress)
    start = Step("TableReader", source, "source")
    return Analysis(passes, (start,), start, job.get("plugins", ()))


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A place in a chain. It never changes: each step returns a new one, so chains can branch."""

    _passes: Passes
    _steps: tuple[Step, ...]
    _last: Step
    _plugins: Any
    _filters: tuple[tuple[str, Step], ...] = ()
    _variations: tuple[str, ...] = ()

    def define(self, columns: Mapping[str, Any] | None = None, /, **named: Any) -> Self:
        """Give names to expressions. Each sees those before it, and may replace a column or a collection."""
        if not isinstance(columns, Mapping | None) or not (columns or named):
            raise TypeError('define takes expressions by name, as in define(ht="sum(Jet.pt)")')
        both = {**(columns or {}), **named}
        return self._then("Define", columns={name: _expression(text, repr(name)) for name, text in both.items()})

    def filter(self, where: str, name: str | None = None) -> Self:
        """Keep the events for which the expression holds. In a cutflow it has that name, or else its text."""
        return self._then("Filter", where=_expression(where, "the filter"))._as_filter(name, where)

    def lumi_mask(
        self, file: _PathLike, name: str | None = None, *, run: str = "run", block: str = "luminosityBlock"
    ) -> Self:
        """Keep the events of the luminosity blocks that a JSON file certifies."""
        return self._then("LumiMask", file=_absolute(file), run=run, block=block)._as_filter(name, "lumi_mask")

    def corrections(self, file: _PathLike, **names: str) -> Self:
        """Make functions of the corrections in correctionlib's JSON. `names` gives some of them other names."""
        return self._then("Corrections", file=_absolute(file), **({"names": names} if names else {}))

    def vary(self, column: str, /, name: str | None = None, **values: str) -> Self:
        """Add a variation for each of the column's other `values`. That for `up=` is called "<name>_up".

        `name` is by default the column's. Columns that are varied under one name vary together.
        """
        if not values:
            raise TypeError('vary takes other values by name, as in vary("Jet.pt", up="1.02 * Jet.pt")')
        varied = self
        for tag, text in values.items():
            variation = f"{name or column.replace('.', '_')}_{tag}"
            earlier = [step.keys for step in varied._steps if step.type == "Vary"]
            if any(keys["variation"] == variation and column in keys["columns"] for keys in earlier):
                raise ValueError(f"{column} has the variation {variation!r} already; give this one another name=")
            varied = varied._then("Vary", columns={column: _expression(text, repr(tag))}, variation=variation)
            varied = dataclasses.replace(varied, _variations=tuple(dict.fromkeys([*varied._variations, variation])))
        return varied

    def add(self, name: str, type: str, /, **keys: Any) -> Self:
        """Add a C++ module, whose products later expressions know by its name. If it rejects events, it is a filter.

        Each input names a collection, or a module that was added before. One that is left out gets the chain's columns.
        """
        added = {step.name: step for step in self._steps[1:]}
        defined = [own for step in self._steps if step.type == "Define" for own in step.keys["columns"]]
        if name in [*added, *defined, "source"]:
            raise _core.ConfigError(f"the chain already has a module or a definition {name!r}")
        configuration = _core.Configuration()
        configuration.set(None, "plugins", to_setting("plugins", self._plugins))
        kind, _, _, inputs, may_reject = configuration.describe(name, type)

        def product(text: Any) -> Any:
            if isinstance(text, list):
                return [product(item) for item in text]
            module, _, part = str(text).partition(".")
            return Product(added[module], part) if module in added else Product(self._last, text)

        settings = {key: to_setting(key, value) for key, value in keys.items()}
        given = [key for key in inputs if key in settings]
        given += [] if set(given) - {"only_if"} else [key for key in inputs if key != "only_if"][:1]
        settings |= {key: product(settings.get(key, "")) for key in given}
        if self._filters:  # Its inputs may be from before those.
            gates = settings.get("only_if", [])
            settings["only_if"] = [*(gates if isinstance(gates, list) else [gates]), Product(self._last)]
        step = Step(type, settings, name)
        longer = dataclasses.replace(self, _steps=(*self._steps, step))
        if kind != "producer" or not may_reject:
            return longer
        return longer._then("Filter", where="true", only_if=Product(step))._as_filter(None, name)

    def histogram(
        self,
        x: str,
        y: str | None = None,
        z: str | None = None,
        *,
        bins: Any = None,
        range: Any = None,
        categories: Any = None,
        weight: str | None = None,
        label: str | Sequence[str | None] | None = None,
    ) -> BookedHistogram:
        """Book a histogram, which has an entry for each event, or for each item if an expression gives a list.

        An axis has a number of `bins` in a `range`, or their edges as `bins`, or whole numbers as `categories`. With
        several axes, each of those and `label` has an item for each axis.
        """
        if y is None and z is not None:
            raise TypeError("a histogram with z needs y too")
        values = [_expression(text, "the histogram") for text in (x, y, z) if text is not None]
        axes = axes_of(values, bins, range, categories, label)
        keys = {axis.name: value for axis, value in zip(axes, values, strict=True)}
        keys |= {f"{axis.name}_{key}": value for axis in axes for key, value in axis.keys.items()}
        ends = [self._sums("Histogram", keys, weight, variation) for variation in (None, *self._variations)]
        return BookedHistogram(Booking(self._passes, self._steps, ends, "histogram"), axes, self._variations)

    def cutflow(self, weight: str | None = None, *, variation: str | None = None) -> Cutflow:
        """Book the count of all events, and of those that are left after each filter of the chain."""
        end = self._sums("Cutflow", {"filters": [Product(step) for _, step in self._filters]}, weight, variation)
        names = ["all", *(name for name, _ in self._filters)]
        return Cutflow(Booking(self._passes, self._steps, [end], "cutflow"), names)

    def accumulator(self, name: str) -> BookedAccumulator:
        """Book an accumulator of a module that `add` has put into the chain, as "module" or "module.name"."""
        module, _, own = name.partition(".")
        step = next((step for step in self._steps[1:] if step.name == module), None)
        if step is None:
            raise _core.ConfigError(f"the chain has no module {module!r}; put it there with add")
        # A producer runs only if something reads it.
        reader = Step("AccumulatorWriter", {"input": Product(step, own), "path": os.devnull})
        return BookedAccumulator(Booking(self._passes, [*self._steps, reader], [step], own))

    def snapshot(
        self, path: _PathLike, columns: str | Iterable[str] | None = None, *, lazy: bool = False, **keys: Any
    ) -> Snapshot:
        """Write the events that get here, with those columns and collections or else all. `keys` are `TableWriter`'s.

        That runs a pass, with all that is booked. If it is `lazy`, it is only booked itself.
        """
        keys["path"] = _absolute(path)
        if columns is not None:
            keys["columns"] = [columns] if isinstance(columns, str) else list(columns)
        # Only behind a filter does a writer take whole events. Before one, it takes the rows of a table.
        last = self if self._filters else self.filter("true")
        end = Step("TableWriter", keys | {"inputs": [Product(last._last)]})
        snapshot = Snapshot(Booking(self._passes, last._steps, [end], None), Path(keys["path"]))
        if not lazy:
            snapshot.result()
        return snapshot

    def pipeline(self) -> Pipeline:
        """Return the pipeline that the next pass would run."""
        return self._passes.pipeline()

    @property
    def report(self) -> Report | None:
        """The counts of the last pass that ran in this process."""
        return self._passes.report

    def __repr__(self) -> str:
        return f"<sluice.Analysis: {', '.join(step.name or step.type for step in self._steps)}>"

    def _then(self, type: str, **keys: Any) -> Self:
        step = Step(type, {"input": Product(self._last), **keys})
        return dataclasses.replace(self, _steps=(*self._steps, step), _last=step)

    def _as_filter(self, name: str | None, default: str) -> Self:
        taken = {"all", *(known for known, _ in self._filters)}
        if name in taken:
            raise ValueError(f"the chain's cutflow already has a row {name!r}")
        if name is None:
            name = f"{default} ({len(taken)})" if default in taken else default
        return dataclasses.replace(self, _filters=(*self._filters, (name, self._last)))

    def _sums(self, type: str, keys: Mapping[str, Any], weight: str | None, variation: str | None) -> Step:
        optional = {"weight": None if weight is None else _expression(weight, "the weight"), "variation": variation}
        given = {key: value for key, value in optional.items() if value is not None}
        return Step(type, {"input": Product(self._last), **keys, **given})


def _absolute(path: _PathLike) -> str:
    """A pass may run later, or elsewhere."""
    return str(Path(path).expanduser().absolute())


def _expression(text: Any, origin: str) -> str:
    value = to_setting(origin, text) if isinstance(text, str | int | float) or hasattr(text, "dtype") else None
    if not isinstance(value, str | int | float):
        raise TypeError(f'{origin} must be an expression as text, such as "Jet.pt > 30", and is {text!r}')
    written = str(value).lower() if isinstance(value, bool) else str(value)
    _core.check_syntax(written, origin)
    return written
