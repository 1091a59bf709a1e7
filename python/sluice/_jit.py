"""Expressions and functions that are compiled at run time, without a pipeline."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sluice import _core
from sluice._array import Array, ShapeLike, to_shape
from sluice._device import CPU, Device, DeviceLike
from sluice._functions import plan_of
from sluice._import import to_column, wrap
from sluice._table import Links
from sluice._unusable import Unusable

_NUMBER_TYPES = {bool: "bool", int: "int64", float: "float64"}


def evaluate(expression: str, table: Any = None, /, **values: Any) -> Any:
    """Return the expression's value for each element, with NumPy's types and broadcasting.

    Its names are the keywords, and then the columns of `table`. The result is on the arrays' device: a NumPy array on
    the host, and otherwise a `sluice.Array`.
    """
    columns = {} if table is None else wrap(table)
    if not isinstance(columns, dict):
        raise TypeError(f"an object of type {type(table).__name__} is no table; pass arrays by keyword")
    known = columns | values
    parsed = _core.Expression(expression, "the expression")
    used = {name: known[name] for name in parsed.names() if name in known}
    numbers = {name: _check_number(name, value) for name, value in used.items() if type(value) in _NUMBER_TYPES}
    arrays = {name: _to_array(name, value) for name, value in used.items() if name not in numbers}

    device = _common_device([array for array in arrays.values() if array.shape or array.device != CPU])
    shape = np.broadcast_shapes(*(array.shape for array in arrays.values()))
    inputs = [array.broadcast_to(shape) if array.shape else array.to(device) for array in arrays.values()]
    kernel = _core.JitKernel.of_expression(
        parsed,
        [(name, array._dtype, not array.shape) for name, array in arrays.items()],
        list(numbers.items()),
        [name for name in known if isinstance(name, str)],
    )
    [result] = kernel.run(device, shape, inputs, [value for value in numbers.values() if isinstance(value, float)])
    return _to_result(result)


class Kernel:
    """A function in C++, or for CUDA alone in PTX or LTO-IR. It is compiled for the types that it is called with.

    `code` is the text, the bytes, or the `Path` of a file. `returns` is the type of the one output, or maps the names
    of several to their types. In C++ the function takes an `Index`, a `View` for each array, the numbers, and a `View`
    for each output. Otherwise it takes one element of each array and the numbers, and returns the output.
    """

    def __init__(self, code: str | bytes | os.PathLike[str], function: str, *, returns: Any) -> None:
        if isinstance(code, str) and "(" not in code and "#" not in code:
            raise ValueError(f"{code[:60]!r} holds no function; pass a file's name as a pathlib.Path")
        self._file = Path(code).absolute() if isinstance(code, os.PathLike) else None
        self._code = code.encode() if isinstance(code, str) else b"" if isinstance(code, os.PathLike) else bytes(code)
        self._function = function
        self._names = list(returns) if isinstance(returns, Mapping) else None
        self._outputs = [(name or "result", dtype, False) for name, dtype in plan_of(returns)]
        self._compiled: dict[tuple[tuple[str, ...], tuple[str, ...]], _core.JitKernel] = {}

    def __call__(self, *arguments: Any, shape: ShapeLike | None = None, device: DeviceLike | None = None) -> Any:
        """Run it on arrays and then numbers, once for each element of `shape`, which by default is the first array's.

        Arrays are seen as flat, in C order. Python's numbers are bool, int64 and float64; NumPy's keep their type.
        """
        is_number = [isinstance(argument, bool | int | float | np.generic) for argument in arguments]
        if is_number != sorted(is_number):
            raise TypeError("a kernel takes its arrays first, and then its numbers")
        named = [(f"argument_{place}", argument) for place, argument in enumerate(arguments)]
        arrays = [_to_array(name, argument) for name, argument in named[: is_number.count(False)]]
        numbers = [_check_number(name, argument) for name, argument in named[len(arrays) :]]
        if shape is None and not arrays:
            raise TypeError("a kernel without arrays needs a shape")

        types = tuple(array._dtype for array in arrays), tuple(np.asarray(number).dtype.name for number in numbers)
        if types not in self._compiled:
            plan = [(name, dtype, False) for (name, _), dtype in zip(named, types[0] + types[1], strict=True)]
            self._compiled[types] = _core.JitKernel.of_function(
                self._code, self._file, self._function, plan[: len(arrays)], plan[len(arrays) :], self._outputs
            )
        place = _common_device(arrays) if device is None else Device(device)
        outputs = self._compiled[types].run(
            place,
            to_shape(arrays[0].shape if shape is None else shape),
            [array.to(place) for array in arrays],
            [np.asarray(number).item() for number in numbers],
        )
        results = [_to_result(output) for output in outputs]
        return results[0] if self._names is None else dict(zip(self._names, results, strict=True))


def _check_number(name: str, value: Any) -> Any:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise OverflowError(f"{name} is {value}, which does not fit into int64; give it a type, as with numpy.uint64")
    return value


def _to_array(name: str, value: Any) -> Array:
    column = to_column(name, value)
    if isinstance(column, Unusable):
        raise TypeError(column.cause)
    if isinstance(column, Links):
        raise TypeError(f"column {name!r} has links, not numbers")
    return column


def _common_device(arrays: Sequence[Array]) -> Device:
    devices = list(dict.fromkeys(array.device for array in arrays))
    if len(devices) > 1:
        raise ValueError(f"the arrays are on {devices[0]} and on {devices[1]}; bring them together with `to`")
    return devices[0] if devices else CPU


def _to_result(made: _core.Array) -> Any:
    array = Array(made)
    return np.asarray(array) if array.device == CPU else array
