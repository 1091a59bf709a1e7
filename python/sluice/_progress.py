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
        self._start = time.monotonic() + (0 if wanted else _QUIET_SECONDS)
        self._bar: Any = None

    def show(self, events: int, total: int | None) -> None:
        """Bring it up to date."""
        if self._bar is None:
            if not self._is_shown or time.monotonic() < self._start:
                return
            from tqdm import tqdm

            self._bar = tqdm(initial=events, total=total, unit=" events", unit_scale=True, miniters=1)
        self._bar.total = total
        self._bar.update(events - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
