"""generate.py SAMPLE OUTPUT EVENTS: draws events from a Parquet file, and writes them as Parquet or as a TTree."""

import sys
from collections.abc import Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from benchmarks.adl_programs.definitions import MEMBERS, columns_of

_ROW_GROUP = 250_000
_BASKET = 25_000


def _groups(sample: Path, events: int) -> Iterator[pa.Table]:
    original = pq.read_table(sample, columns=columns_of(*MEMBERS))
    random = np.random.default_rng(19)

    def blurred(array: pa.Array) -> pa.Array:
        """A compressor would otherwise find the repeats."""
        if pa.types.is_list(array.type):
            return pa.ListArray.from_arrays(array.offsets, blurred(array.values))
        if not pa.types.is_floating(array.type):
            return array
        return pa.array(array.to_numpy() * random.normal(1, 0.01, len(array)).astype(np.float32))

    for first in range(0, events, _ROW_GROUP):
        drawn = original.take(random.integers(len(original), size=min(_ROW_GROUP, events - first)))
        yield pa.table({name: blurred(drawn[name].combine_chunks()) for name in drawn.column_names})


def _write_parquet(groups: Iterator[pa.Table], path: Path) -> None:
    first = next(groups)
    with pq.ParquetWriter(path, first.schema, use_dictionary=False) as writer:
        writer.write_table(first)
        for group in groups:
            writer.write_table(group)


def _write_tree(groups: Iterator[pa.Table], path: Path) -> None:
    with uproot.recreate(path, compression=uproot.ZSTD(5)) as file:
        tree = None
        for batch in (batch for group in groups for batch in group.to_batches(_BASKET)):
            branches = {name: batch[name].to_numpy() for name in batch.column_names if name.startswith("MET")}
            for owner in ("Jet", "Muon", "Electron"):
                own = {name.partition("_")[2]: batch[name] for name in batch.column_names if name.startswith(owner)}
                counts = own["pt"].value_lengths().to_numpy()
                flat = ak.zip({member: lists.flatten().to_numpy() for member, lists in own.items()})
                branches[owner] = ak.unflatten(flat, counts)
            if tree is None:
                tree = file.mktree("Events", {name: ak.type(values).content for name, values in branches.items()})
            tree.extend(branches)


if __name__ == "__main__":
    output = Path(sys.argv[2])
    unfinished = output.with_suffix(".unfinished")
    write = _write_tree if output.suffix == ".root" else _write_parquet
    write(_groups(Path(sys.argv[1]), int(sys.argv[3])), unfinished)
    unfinished.rename(output)
