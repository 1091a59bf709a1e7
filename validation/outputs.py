"""Reading the tables and images of an output, as columns."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.csv
import tensorstore

from validation.running import run

Columns = dict[str, npt.NDArray[Any]]

_CSV = (".csv", ".csv.gz")
_KINDS = (*_CSV, ".parquet", ".pq", ".arrow", ".feather", ".ipc", ".root", ".zarr")


def _stem(name: str) -> str | None:
    return next((name[: -len(kind)] for kind in _KINDS if name.lower().endswith(kind)), None)


def members(output: Path) -> dict[str, Path]:
    """Return its tables and images, by their paths without the extension."""
    if _stem(output.name) is not None:
        return {"output": output}
    found = {}
    for folder, folders, files in os.walk(output):
        for name in [*folders, *files]:
            if stem := _stem(name):
                found[str(Path(folder, stem).relative_to(output))] = Path(folder, name)
        folders[:] = [name for name in folders if _stem(name) is None]
    return dict(sorted(found.items()))


def _read_csv(path: Path) -> Columns:
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    table = pyarrow.csv.read_csv(
        path, parse_options=parsing, convert_options=pyarrow.csv.ConvertOptions(null_values=[])
    )
    columns = dict(zip(table.column_names, table.columns, strict=True))
    # pyarrow reads whole numbers past 2^63 as floats, which could hide a difference between two of them.
    wide = [
        name for name, cells in columns.items() if cells.type == pa.float64() and _may_be_unsigned(cells.to_numpy())
    ]
    if wide:
        as_text = pyarrow.csv.ConvertOptions(include_columns=wide, column_types=dict.fromkeys(wide, pa.string()))
        text = pyarrow.csv.read_csv(path, parse_options=parsing, convert_options=as_text)
        for name in wide:
            with contextlib.suppress(pa.ArrowInvalid):
                columns[name] = text[name].cast(pa.uint64())
    return {name: cells.to_numpy() for name, cells in columns.items()}


def _may_be_unsigned(values: npt.NDArray[np.float64]) -> bool:
    return bool(np.any(values >= 2.0**63))


def _read_image(path: Path) -> Columns:
    driver = "zarr3" if (path / "zarr.json").exists() else "zarr"
    store = tensorstore.open({"driver": driver, "kvstore": {"driver": "file", "path": str(path / "0")}}).result()
    pixels = store.read().result()
    if pixels.ndim != len("cyx"):
        return {"pixels": pixels.ravel()}
    return {f"channel {number}": channel.ravel() for number, channel in enumerate(pixels)}


def read(path: Path, program: Path) -> Columns:
    """Return a table's columns, or the channels of an image's largest level. `program` converts what is not CSV."""
    if path.is_dir():
        return _read_image(path)
    if path.name.lower().endswith(_CSV):
        return _read_csv(path)
    with tempfile.TemporaryDirectory(prefix="sluice-validate-") as folder:
        run([program, "convert", path, Path(folder, "table.csv")])
        return _read_csv(Path(folder, "table.csv"))


def is_numeric(cells: npt.NDArray[Any]) -> bool:
    """Return whether it can have a histogram."""
    return cells.dtype.kind in "iuf"


def count_differences(reference: npt.NDArray[Any], test: npt.NDArray[Any]) -> int:
    """Return how many values differ, or are on one side only. NaN equals NaN."""
    shared = min(len(reference), len(test))
    left, right = reference[:shared], test[:shared]
    if is_numeric(left) and is_numeric(right):
        differs = (left != right) & ~(np.isnan(left) & np.isnan(right))
    else:
        differs = left.astype(str) != right.astype(str)
    return int(np.count_nonzero(differs)) + abs(len(reference) - len(test))
