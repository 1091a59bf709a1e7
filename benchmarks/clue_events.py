"""The CLUE workloads, and the files that hold them."""

import dataclasses
from pathlib import Path

# Each copy of an event lies at another point of a square grid. The step is exact in binary.
_SHIFT_STEP = 0.25
_SHIFTS_PER_ROW = 32


@dataclasses.dataclass(frozen=True)
class Workload:
    """An event made of one toy-detector file, repeated on several layers."""

    name: str
    source: str
    layers: int
    hits: int
    clusters: int
    copies: int


SMALL = Workload("small", "toyDetector_1000.csv", layers=1, hits=1_000, clusters=94, copies=1024)
MEDIUM = Workload("medium", "toyDetector_1000.csv", layers=100, hits=100_000, clusters=9_400, copies=16)
LARGE = Workload("large", "toyDetector_10000.csv", layers=100, hits=1_000_000, clusters=59_400, copies=16)
WORKLOADS = (SMALL, MEDIUM, LARGE)


def source_path(workload: Workload, data: Path) -> Path:
    """Return the file in the test data folder from which the workload is made."""
    return data / "clue" / "input" / workload.source


def write_events(workload: Workload, data: Path, path: Path) -> Path:
    """Write the workload's shifted copies to `path` as CSV, one event each, and return `path`."""
    rows = [line.split(",") for line in source_path(workload, data).read_text().split()]
    xs, ys, _, weights = zip(*rows, strict=True)
    if len(set(weights)) != 1:
        raise ValueError(f"the hits of {workload.source} must all have the same weight")

    shifts = [_SHIFT_STEP * step for step in range(min(workload.copies, _SHIFTS_PER_ROW))]
    shifted_xs = [[f"{float(x) + shift:.2f}," for x in xs] for shift in shifts]
    shifted_ys = [[f"{float(y) + shift:.2f}" for y in ys] for shift in shifts]
    with path.open("w") as file:
        file.write("event,x,y,layer,weight\n")
        for event in range(workload.copies):
            row, column = divmod(event % _SHIFTS_PER_ROW**2, _SHIFTS_PER_ROW)
            positions = list(map(str.__add__, shifted_xs[column], shifted_ys[row]))
            for layer in range(workload.layers):
                before, after = f"{event},", f",{layer},{weights[0]}\n"
                file.write(before + (after + before).join(positions) + after)
    return path
