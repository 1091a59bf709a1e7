"""Pipelines of independent events on CPUs and NVIDIA GPUs, with memory shared without copies."""

from typing import TYPE_CHECKING, Any

from sluice import _core, allocators, jit_cache, memory
from sluice._accumulators import Histogram
from sluice._analysis import Analysis
from sluice._analysis import open as open  # Not in `__all__`, where it would hide the built-in one.
from sluice._array import Array
from sluice._clue import clue
from sluice._columns import Chunk
from sluice._core import ConfigError, DeviceError, Error, OutOfMemory
from sluice._core import version as __version__
from sluice._device import Device, current_stream, devices
from sluice._environment import announce_root_script as _announce_root_script
from sluice._events import Event
from sluice._import import asarray, astable, from_address
from sluice._ipc import export_ipc, open_ipc
from sluice._jit import Kernel, evaluate
from sluice._pipeline import Pipeline, config_path
from sluice._results import BookedAccumulator, BookedHistogram, Cutflow, Passed, Snapshot
from sluice._slide import read_slide
from sluice._table import EventColumn, Links, Table
from sluice._tiles import Tile, TilePlace, Tiles
from sluice.memory import empty

if TYPE_CHECKING:
    # It is not in `__all__`, so that `import *` works without scikit-learn.
    from sluice._estimator import CLUE as CLUE

__all__ = [
    "Analysis",
    "Array",
    "BookedAccumulator",
    "BookedHistogram",
    "Chunk",
    "ConfigError",
    "Cutflow",
    "Device",
    "DeviceError",
    "Error",
    "Event",
    "EventColumn",
    "Histogram",
    "Kernel",
    "Links",
    "OutOfMemory",
    "Passed",
    "Pipeline",
    "Snapshot",
    "Table",
    "Tile",
    "TilePlace",
    "Tiles",
    "__version__",
    "allocators",
    "asarray",
    "astable",
    "clue",
    "config_path",
    "current_stream",
    "devices",
    "empty",
    "evaluate",
    "export_ipc",
    "from_address",
    "jit_cache",
    "memory",
    "open_ipc",
    "read_slide",
]

_announce_root_script()
_core.set_classes(Array, Table, Event)


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes many times as long as importing all the rest.
    if name != "CLUE":
        raise AttributeError(f"module 'sluice' has no attribute {name!r}")
    from sluice._estimator import CLUE

    return CLUE
