"""The command `sluice`, which is the program inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def main() -> NoReturn:
    """Become the program."""
    # Python ignores these, and a new program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "_native" / "bin" / "sluice", ["sluice", *sys.argv[1:]])


if __name__ == "__main__":
    main()
