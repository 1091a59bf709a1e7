"""What was compiled at run time, kept in memory and in a folder."""

from pathlib import Path
from typing import NamedTuple

from sluice import _core
from sluice._jit import formula_of

__all__ = ["Status", "clear", "status"]


class Status(NamedTuple):
    """The folder and what it holds; then how many programs this process has compiled, and how many it has found."""

    folder: Path | None
    programs: int
    bytes: int
    limit_bytes: int
    compiled: int
    cached: int


def status() -> Status:
    """Look into the folder."""
    return Status(*_core.jit_cache_status())


def clear() -> None:
    """Empty the cache. Kernels that are in use keep working, and other files in the folder stay."""
    formula_of.cache_clear()
    _core.clear_jit_cache()
