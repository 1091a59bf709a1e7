"""The progress bar of a long run."""

import sys
import time
from typing import Any, Self

_QUIET_SECONDS = 2


class ProgressBar:
    """Unless it is `wanted` or not, it appears once the run has proved long, if someone is there to see it."""

    def __init__(self, wanted: bool | None) -> None:
        is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._is_shown = is_watched if wanted is None else wanted
        self._delay = 0 if wanted else _QUIET_SECONDS
        self._start = time.time()
        self._bar: Any = None

    def show(self, events: int, total: int | None) -> None:
        """Bring it up to date."""
        if self._bar is None:
            if not self._is_shown or time.time() < self._start + self._delay:
                return
            from tqdm import tqdm

            self._bar = tqdm(total=total, unit=" events", miniters=1, mininterval=0)
            self._bar.start_t = self._bar.last_print_t = self._start
            self._bar.update(events)
            self._bar.mininterval = 0.1
        self._bar.total = total
        self._bar.update(events - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
