"""Pipelines of C++ modules and Python functions."""

import numbers
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from sluice import _core
from sluice._events import Event
from sluice._functions import Function, plan_of
from sluice._run import Feed, Run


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
        self._source: Callable[[], Iterable[Any]] | None = None
        self.report: dict[str, Any] | None = None
        """The counts of the last run that came to its end."""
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
        self._source = (lambda: (event for batch in function() for event in batch)) if batched else function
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
        host: bool = False,
    ) -> Self:
        """Add a function that makes one product, or returns None to reject the event.

        `inputs` maps its arguments to products. `returns` is the type of an array, or `Tile`, or maps the columns of a
        table to their types. If `batched`, each argument and the result are lists, but tiles come as one array. With
        `host`, it works on the host's memory.
        """
        self._add_function(Function(name, function, dict(inputs), plan_of(returns), batched, host))
        return self.set(name, **inputs)

    def add_consumer(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        inputs: Mapping[str, str],
        batched: bool = False,
        host: bool = False,
    ) -> Self:
        """Add a function that sees each event that has all its inputs once, in order, on the thread that iterates."""
        self._add_function(Function(name, function, dict(inputs), None, batched, host))
        return self

    def remove(self, module: str) -> Self:
        """Take a module out."""
        self._require(module)
        self._configuration.remove(module)
        self._functions.pop(module, None)
        return self

    def run(
        self, events: Iterable[Any] | None = None, *, outputs: Iterable[str] | None = None, host: bool = False
    ) -> Generator[Event, None, None]:
        """Yield each event's products, in order. Nothing happens before the first is asked for.

        `events` takes the place of the source. They are read ahead and used where they lie, so an event's arrays must
        not change until it has come out. `outputs` names the products; by default, all of the producers' that Python
        can read. They stay where they were made, unless `host` is set.
        """
        if isinstance(events, Mapping) or (hasattr(events, "__arrow_c_stream__") and not hasattr(events, "__next__")):
            raise TypeError("`events` is an iterable of events; put a single event in a list")
        configuration = self._configuration.copy()
        functions = list(self._functions.values())
        readable = self._settle(configuration)
        wanted = readable if outputs is None else [outputs] if isinstance(outputs, str) else list(outputs)
        return self._run(configuration, functions, dict.fromkeys(wanted, host), events)

    def _run(
        self,
        configuration: _core.Configuration,
        functions: list[Function],
        outputs: dict[str, bool],
        events: Iterable[Any] | None,
    ) -> Generator[Event, None, None]:
        self.report = None
        if events is None and self._source:
            events = self._source()
        feed = None if events is None else Feed(iter(events))
        try:
            self.report = yield from Run(configuration, functions, outputs, feed, self._columns).events()
        except _core.ConfigError as error:
            # Only an event could have told which other products the source has.
            if not (feed and feed.is_empty and "'source" in str(error)):
                raise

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
                kind, products, prints = configuration.describe(name, type_name)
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


def to_setting(key: str, value: Any) -> Any:
    """Return a flag, a number, text, or a list or a dict of those."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bool | str | int):
        return value
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, list | tuple | range):
        return [to_setting(key, item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(name, str) for name in value):
        return {name: to_setting(f"{key}.{name}", item) for name, item in value.items()}
    raise _core.ConfigError(f"{key} is a flag, a number, text, a path, or a list or a dict of those, not {value!r}")
