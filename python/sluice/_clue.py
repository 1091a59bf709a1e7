"""CLUE in one call."""

from collections.abc import Hashable, Mapping
from typing import Any

from sluice import _core, _lifetime
from sluice._import import to_array
from sluice._settings import to_setting

_MOST_CALLS_KEPT = 16
# A large call gives its memory back, since taking that again costs little beside its work.
_MOST_ROWS_KEPT = 1 << 20

_workspace = _lifetime.Workspace()


def clue(x: Any, y: Any, *, dc: float, rhoc: float, layer: Any = None, weight: Any = None, **parameters: Any) -> Any:
    """Return each point's cluster, counted from 0, or -1 for noise.

    It takes the parameters of the module `Clue`, and works on the device that `x` is on. The result is on that device
    too: a NumPy array on the host, and otherwise a `sluice.Array`.
    """
    points = {"x": x, "y": y, "layer": layer, "weight": weight}
    return run_clue(points, {"dc": dc, "rhoc": rhoc, **parameters}, ("cluster",))[0]


def run_clue(
    points: dict[str, Any], keys: Mapping[str, Any], columns: tuple[str, ...], threads: int | None = None
) -> list[Any]:
    """Return those columns of the module's product. Calls with the same keys share a job that stays ready."""
    values = tuple(keys.values())
    # With the types, since 1 == True, but only one of them is a number.
    key: Hashable = (*keys, values, *map(type, values), columns, threads)
    try:
        call = _workspace.calls.get(key)
    except TypeError:  # A list has no hash.
        key = repr(({name: to_setting(name, value) for name, value in keys.items()}, columns, threads))
        call = _workspace.calls.get(key)
    results = (call or _prepare(key, keys, columns, threads)).run(points)
    if results[0].size > _MOST_ROWS_KEPT:
        _workspace.trim()
    return results


def _prepare(key: Hashable, keys: Mapping[str, Any], columns: tuple[str, ...], threads: int | None) -> _core.Call:
    configuration = _core.Configuration()
    if threads is not None:
        configuration.set(None, "threads", threads)
    for name, value in {**keys, "type": "Clue", "hits": "source"}.items():
        configuration.set("clue", name, to_setting(name, value))
    call = _core.Call(configuration, _workspace.for_job(configuration), "clue", columns, to_array)
    calls = _workspace.calls
    calls[key] = call
    for oldest in list(calls)[:-_MOST_CALLS_KEPT]:
        calls.pop(oldest, None)
    return call
