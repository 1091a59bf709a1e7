"""What the C++ side needs to know about this package."""

import os
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "_native" / "bin" / "sluice"


def announce_root_script() -> None:
    """Tell the plugin IO, in this process and in those that it starts, how to reach uproot."""
    os.environ["SLUICE_PYTHON"] = sys.executable
    os.environ["SLUICE_ROOT_SCRIPT"] = str(Path(__file__).with_name("_root.py"))
