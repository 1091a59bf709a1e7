"""Pipelines of C++ modules and Python functions."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from sluice import _core, _lifetime
from sluice._accumulators import to_result
from sluice._columns import Chunk
from sluice._events import Event
from sluice._feeds import ChunkFeed, Feed, feed_of
from sluice._functions import Function, plan_of
from sluice._notebook import Report, pipeline_html
from sluice._run import Plan, Run
from sluice._settings import to_setting

_Result = TypeVar("_Result")


def config_path(name: str) -> Path:
    """Return the path of one of the ready pipelines, such as "clue"."""
    folder = Path(__file__).parent / "_native" / "share" / "sluice" / "config"
    known = sorted(path.stem for path in folder.glob("*.toml"))
    if name not in known:
        raise ValueError(f"there is no ready pipeline {name!r}; choose from {', '.join(known)}")
    return folder / f"{name}.toml"


class Pipeline:
    """Modules, and the keys of the table `[job]`, such as `backend`, `threads` and `batch`. It can run many times."""

    def __init__(self, **job: Any) -> None:
        self._configuration = _core.Configuration()
        self._functions: dict[str, Function] = {}
        self._columns: list[tuple[str, str]] = []
        self._source: tuple[Callable[[], Iterable[Any]], bool] | None = None
        self._workspace = _lifetime.Workspace()
        self.report: Report | None = None
        """The counts of the last run that came to its end."""
        self.accumulators: dict[str, Any] = {}
        """The results of that run's accumulators, by "module.name"."""
        self.set_job(**job)

    @classmethod
    def from_toml(cls, path: str | os.PathLike[str], **job: Any) -> Self:
        """Start from a configuration file."""
        pipeline = cls()
        pipeline._configuration = _core.Configuration.from_file(os.fspath(path))
        return pipeline.set_job(**job)

    def set_job(self, **keys: Any) -> Self:
        """Set keys of the job."""
        for key, value in keys.items():
            self._configuration.set(None, key, to_setting(key, value))
        return self

    def set(self, module: str, /, **keys: Any) -> Self:
        """Set keys of a module that it has."""
        self._require(module)
        for key, value in keys.items():
            self._configuration.set(module, key, to_setting(key, value))
        return self

    def add(self, name: str, type: str, /, **keys: Any) -> Self:
        """Add a C++ module; under the name "source", the source."""
        self._claim(name, type)
        return self.set(name, **keys)

    def add_source(self, function: Callable[[], Iterable[Any]], *, batched: bool = False) -> Self:
        """Take the events from what a function, such as a generator, returns; if `batched`, in lists of them."""
        self._source = (function, batched)
        return self

    def read_columns(self, columns: Mapping[str, Any]) -> Self:
        """Have a source of files parse these columns, as these types, beyond those that C++ modules ask for."""
        self._columns = plan_of(columns)
        return self

    def add_producer(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        inputs: Mapping[str, str],
        returns: Any,
        batched: bool = False,
        columnar: bool = False,
        host: bool = False,
    ) -> Self:
        """Add a function that makes one product, or returns None to reject the event.

        `inputs` maps its arguments to products. `returns` is the type of an array, or `Tile`, or maps the columns of a
        table to their types. If `batched`, each argument and the result are lists, but tiles come as one array. If
        `columnar`, they are flat columns over all events of a batch. With `host`, it works on the host's memory.
        """
        self._add_function(Function(name, function, dict(inputs), plan_of(returns), batched, host, columnar))
        return self.set(name, **inputs)

    def add_consumer(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        inputs: Mapping[str, str],
        batched: bool = False,
        columnar: bool = False,
        host: bool = False,
    ) -> Self:
        """Add a function that sees each event that has all its inputs once, in order, on the thread that iterates."""
        self._add_function(Function(name, function, dict(inputs), None, batched, host, columnar))
        return self

    def remove(self, module: str) -> Self:
        """Take a module out."""
        self._require(module)
        self._configuration.remove(module)
        self._functions.pop(module, None)
        return self

    def run(
        self,
        events: Iterable[Any] | None = None,
        *,
        outputs: Iterable[str] | None = None,
        host: bool = False,
        progress: bool | None = None,
    ) -> Generator[Event, None, None]:
        """Yield each event's products, in order. Nothing happens before the first is asked for.

        `events` takes the place of the source. `outputs` names the products; by default, all of the producers' that
        Python can read. They stay where they were made, unless `host` is set. A long run shows its `progress` in a
        terminal or a notebook, unless that is set.
        """
        if isinstance(events, Mapping) or (hasattr(events, "__arrow_c_stream__") and not hasattr(events, "__next__")):
            raise TypeError("`events` is an iterable of events; put a single event in a list")
        return self._run(self._plan(outputs, host, progress), lambda: self._feed(events), Run.events)

    def run_chunks(
        self,
        chunks: Iterable[Any] | None = None,
        *,
        outputs: Iterable[str] | None = None,
        host: bool | None = None,
        progress: bool | None = None,
    ) -> Generator[Chunk, None, None]:
        """Yield for each chunk its products, as tables with a row for each event.

        A chunk is an Arrow table, an Awkward array or a data frame with many events, which is read as a file would be.
        Without `chunks`, the source runs, and each batch gives one result. Results are on the host if `host` is set, or
        by default unless the chunks are on a device. The other arguments are those of `run`.
        """
        return self._run(self._plan(outputs, host, progress), self._chunk_feed(chunks), Run.chunks)

    def accumulate(self, chunks: Iterable[Any] | None = None, *, progress: bool | None = None) -> dict[str, Any]:
        """Run to the end without fetching any product, and return `accumulators`. It takes what `run_chunks` does."""
        own: dict[str, Any] = {}  # Another thread may be running it too.
        for _ in self._run(self._plan([], True, progress), self._chunk_feed(chunks), Run.nothing, own):
            pass
        return own

    def release_memory(self) -> None:
        """Give the memory that it keeps for its next run back to the current resource."""
        self._workspace.trim()

    def __getstate__(self) -> dict[str, Any]:
        sections = [None, *self._configuration.modules()]
        return vars(self) | {"_configuration": {name: self._configuration.settings(name) for name in sections}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _configuration=_core.Configuration(), _functions=dict(state["_functions"]))
        for name, settings in state["_configuration"].items():
            self._configuration.settings(name)  # Adds the module, even if it has no key.
            for key, setting in settings.items():
                self._configuration.restore(name, key, *setting)

    def __repr__(self) -> str:
        return f"sluice.Pipeline(modules={self._configuration.modules()})"

    def _repr_html_(self) -> str:
        return pipeline_html(self._configuration, self._functions, self.report)

    def _plan(self, outputs: Iterable[str] | None, host: bool | None, progress: bool | None) -> Plan:
        configuration = self._configuration.copy()
        readable = self._settle(configuration)
        wanted = readable if outputs is None else [outputs] if isinstance(outputs, str) else list(outputs)
        return Plan(configuration, list(self._functions.values()), wanted, host, self._columns, progress)

    def _feed(self, events: Iterable[Any] | None) -> Feed | None:
        if events is None and self._source:
            function, batched = self._source
            events = (event for batch in function() for event in batch) if batched else function()
        return None if events is None else feed_of(events, self._configuration)

    def _chunk_feed(self, chunks: Iterable[Any] | None) -> Callable[[], Feed | None]:
        ChunkFeed.require_iterable(chunks)
        return lambda: self._feed(None) if chunks is None else ChunkFeed.of(chunks)

    def _run(
        self,
        plan: Plan,
        make_feed: Callable[[], Feed | None],
        results_of: Callable[[Run], Generator[_Result, None, None]],
        accumulators: dict[str, Any] | None = None,
    ) -> Generator[_Result, None, None]:
        self.report, self.accumulators = None, {}
        feed = make_feed()
        try:
            run = Run(plan, feed, self._workspace)
            yield from results_of(run)
        except _core.ConfigError as error:
            # Only an event could have told which other products the source has.
            if not (feed and feed.is_empty and "'source" in str(error)):
                raise
        else:
            self.report = Report(run.job.summary())
            accumulators = {} if accumulators is None else accumulators
            accumulators.update({name: to_result(columns) for name, columns in run.job.accumulated().items()})
            self.accumulators = accumulators

    def _settle(self, configuration: _core.Configuration) -> list[str]:
        """Take out what is no module of the job, and return the products that are yielded by default."""
        readable = []
        for name in configuration.modules()[1:]:
            if function := self._functions.get(name):
                readable += [name] if function.returns else []
                if not function.returns:
                    if configuration.has(name, "only_if"):
                        raise _core.ConfigError(
                            f"module {name!r} is a consumer in Python, which has no only_if; "
                            "put it on a producer that the consumer reads"
                        )
                    configuration.remove(name)
            elif (type_name := configuration.text(name, "type")) is not None:
                kind, products, prints, *_ = configuration.describe(name, type_name)
                if kind == "producer":
                    readable += [f"{name}.{own}" if len(products) > 1 else name for own, can in products if can]
                # The results come to Python in place of standard output.
                if kind == "writer" and prints and not configuration.has(name, "path"):
                    configuration.remove(name)
        return readable

    def _claim(self, name: str, type_name: str) -> None:
        if self._configuration.has_module(name) and self._configuration.has(name, "type"):
            raise _core.ConfigError(f"the pipeline already has a module {name!r}")
        self._configuration.set(name, "type", type_name)

    def _add_function(self, function: Function) -> None:
        if function.name == "source" or {"type", "only_if"} & function.inputs.keys():
            raise _core.ConfigError("a function cannot be named 'source', nor its arguments 'type' or 'only_if'")
        self._claim(function.name, "Python")
        self._functions[function.name] = function

    def _require(self, module: str) -> None:
        if not self._configuration.has_module(module):
            known = self._configuration.modules()
            raise _core.ConfigError(f"the pipeline has no module {module!r}, only {', '.join(known)}")
