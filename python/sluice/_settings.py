"""Python's values as those of a configuration."""

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from sluice import _core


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
