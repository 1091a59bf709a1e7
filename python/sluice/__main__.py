"""The command `sluice`, which is the program inside the package."""

import os
import signal
import sys
from typing import NoReturn

from sluice._environment import PROGRAM


def main() -> NoReturn:
    """Become the program."""
    # Python ignores these, and a new program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, ["sluice", *sys.argv[1:]])


if __name__ == "__main__":
    main()
