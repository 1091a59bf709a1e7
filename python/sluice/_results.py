"""What an analysis books, and computes when it is first asked for."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sluice._accumulators import to_result
from sluice._axes import Axis
from sluice._passes import Booking


class BookedHistogram:
    """A histogram that is filled when the first result of its analysis is asked for."""

    def __init__(self, booking: Booking, axes: Sequence[Axis], variations: Sequence[str]) -> None:
        self._booking = booking
        self._axes = axes
        self._names = ["nominal", *variations]

    def result(self) -> Any:
        """Return it as a `hist.Hist`."""
        return self._hist(self._booking.tables()[0])

    def variations(self) -> dict[str, Any]:
        """Return a `hist.Hist` for "nominal", and for each variation of its chain."""
        return {name: self._hist(table) for name, table in zip(self._names, self._booking.tables(), strict=True)}

    def to_root(self, variation: str = "nominal") -> Any:
        """Return it as a TH1D, TH2D or TH3D, to assign to a file of uproot."""
        from sluice._hists import to_root

        if variation not in self._names:
            raise ValueError(f"there is no variation {variation!r}; choose from {', '.join(self._names)}")
        table = self._booking.tables()[self._names.index(variation)]
        return to_root(table, [axis.for_hist() for axis in self._axes])

    def __repr__(self) -> str:
        return f"<sluice.BookedHistogram of {', '.join(axis.label for axis in self._axes)}; call result()>"

    def _hist(self, table: Mapping[str, Sequence[Any]]) -> Any:
        # Importing hist takes longer than many an analysis.
        from sluice._hists import to_hist

        return to_hist(table, [axis.for_hist() for axis in self._axes])


class Passed(NamedTuple):
    """The events that have passed a filter. Without a weight, each has the weight 1."""

    events: int
    weight: float
    weight_squared: float


class Cutflow(Mapping[str, Passed]):
    """What is left of "all" events after each filter, by its name. Looking at it runs the analysis."""

    def __init__(self, booking: Booking, names: Sequence[str]) -> None:
        self._booking = booking
        self._names = names

    def result(self) -> dict[str, Passed]:
        """Return it as a dict."""
        (table,) = self._booking.tables()
        sums = [map(float, table.get(name, table["count"])) for name in ("weight", "weight_squared")]
        return {name: Passed(*row) for name, *row in zip(self._names, table["count"], *sums, strict=True)}

    def __getitem__(self, name: str) -> Passed:
        return self.result()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        rows = self.result()
        width = max(map(len, ["filter", *rows]))
        lines = [f"{'filter':<{width}} {'events':>15} {'weight':>15} {'kept':>8}"]
        before = rows["all"].weight
        for name, (events, weight, _) in rows.items():
            kept = f"{weight / before:.2%}" if before else ""
            lines.append(f"{name:<{width}} {events:>15,} {weight:>15,.9g} {kept:>8}")
            before = weight
        return "\n".join(lines)


class BookedAccumulator:
    """An accumulator of a C++ module, which is filled when the first result of its analysis is asked for."""

    def __init__(self, booking: Booking) -> None:
        self._booking = booking

    def result(self) -> Any:
        """Return it as `Pipeline.accumulators` would have it."""
        return to_result(self._booking.tables()[0])


class Snapshot:
    """A file of the events that get to a place in an analysis."""

    def __init__(self, booking: Booking, path: Path) -> None:
        self._booking = booking
        self._path = path

    def result(self) -> Path:
        """Return its path, once it is written."""
        self._booking.tables()
        return self._path

    def __fspath__(self) -> str:
        return str(self.result())
