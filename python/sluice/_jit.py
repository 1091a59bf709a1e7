"""Expressions and functions that are compiled at run time, without a pipeline."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sluice import _core
from sluice._array import ShapeLike, to_shape
from sluice._device import Device, DeviceLike
from sluice._functions import plan_of
from sluice._import import to_array, wrap


@functools.lru_cache(maxsize=256)
def formula_of(expression: str) -> _core.Formula:
    """Return the parsed expression, which keeps its kernels."""
    return _core.Formula(expression, to_array)


def evaluate(expression: str, table: Any = None, /, **values: Any) -> Any:
    """Return the expression's value for each element, with NumPy's types and broadcasting.

    Its names are the keywords, and then the columns of `table`. The result is on the arrays' device: a NumPy array on
    the host, and otherwise a `sluice.Array`.
    """
    if table is not None:
        columns = wrap(table)
        if not isinstance(columns, dict):
            raise TypeError(f"an object of type {type(table).__name__} is no table; pass arrays by keyword")
        values = columns | values
    return formula_of(expression).evaluate(values)


class Kernel:
    """A function in C++, or for CUDA alone in PTX or LTO-IR. It is compiled for the types that it is called with.

    `code` is the text, the bytes, or the `Path` of a file. `returns` is the type of the one output, or maps the names
    of several to their types. In C++ the function takes an `Index`, a `View` for each array, the numbers, and a `View`
    for each output. Otherwise it takes one element of each array and the numbers, and returns the output.
    """

    def __init__(self, code: str | bytes | os.PathLike[str], function: str, *, returns: Any) -> None:
        if isinstance(code, str) and "(" not in code and "#" not in code:
            raise ValueError(f"{code[:60]!r} holds no function; pass a file's name as a pathlib.Path")
        file = Path(code).absolute() if isinstance(code, os.PathLike) else None
        text = code.encode() if isinstance(code, str) else b"" if isinstance(code, os.PathLike) else bytes(code)
        outputs = [(name or "result", dtype) for name, dtype in plan_of(returns)]
        self._function = _core.Function(text, file, function, outputs, to_array)
        self._names = list(returns) if isinstance(returns, Mapping) else None
        self._arguments = (file or text, function, returns)

    def __reduce__(self) -> tuple[Any, ...]:
        code, function, returns = self._arguments
        return functools.partial(Kernel, returns=returns), (code, function)

    def __call__(self, *arguments: Any, shape: ShapeLike | None = None, device: DeviceLike | None = None) -> Any:
        """Run it on arrays and then numbers, once for each element of `shape`, which by default is the first array's.

        Arrays are seen as flat, in C order. Python's numbers are bool, int64 and float64; NumPy's keep their type.
        """
        results = self._function.call(
            arguments, None if shape is None else to_shape(shape), None if device is None else Device(device)
        )
        return results[0] if self._names is None else dict(zip(self._names, results, strict=True))
