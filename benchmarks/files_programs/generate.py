"""generate.py KIND SIZE FOLDER: writes inputs of the benchmark `files`, and prints what they hold as JSON."""

import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

_THREADS = len(os.sched_getaffinity(0))
_MEAN_HITS = 1_000
_SIZE_SIGMA = 0.8
_HITS_PER_CLUMP = 12
_CLUMP_SIGMA = 2.0
_LAYERS = 4
_HALF_WIDTH = 250.0
_ROWS_PER_ARROW_BATCH = 1 << 16  # As in Feather files.
_MEAN_ROWS = 4
_MEAN_PT = 20.0
_ETA_SIGMA = 1.5
_BINS = 128  # As in histogram.toml.
_EVENTS_PER_BASKET = 50_000


def _draw_in_pieces(draw: Callable[[np.random.Generator, range], Any], events: int, events_per_piece: int) -> list[Any]:
    """Seed each piece with its place, so that the values do not depend on the threads."""

    def piece(first: int) -> Any:
        return draw(np.random.default_rng(first), range(first, min(first + events_per_piece, events)))

    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(piece, range(0, events, events_per_piece)))


def _draw_hits(random: np.random.Generator, events: range, sizes: Any) -> Any:
    clumps = -(-sizes // _HITS_PER_CLUMP)
    place_in_event = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    clump = np.repeat(np.cumsum(clumps) - clumps, sizes) + place_in_event // _HITS_PER_CLUMP

    def coordinate() -> Any:
        centres = random.uniform(-_HALF_WIDTH, _HALF_WIDTH, clumps.sum())
        return random.normal(centres[clump], _CLUMP_SIGMA).round(2).astype(np.float32)

    return pa.table(
        {
            "event": np.repeat(np.arange(events.start, events.stop), sizes),
            "x": coordinate(),
            "y": coordinate(),
            "layer": random.integers(_LAYERS, size=clumps.sum(), dtype=np.int32)[clump],
            "weight": (0.1 + random.exponential(1.0, len(clump))).round(3).astype(np.float32),
        }
    )


def _draw_showers(random: np.random.Generator, events: range) -> Any:
    sizes = random.lognormal(np.log(_MEAN_HITS) - _SIZE_SIGMA**2 / 2, _SIZE_SIGMA, len(events))
    return _draw_hits(random, events, np.ceil(sizes).astype(np.int64))


def _draw_small_events(random: np.random.Generator, events: range) -> Any:
    offsets = np.concatenate([[0], np.cumsum(random.poisson(_MEAN_ROWS, len(events)))]).astype(np.int32)
    pt = _MEAN_PT * random.standard_exponential(offsets[-1], np.float32)
    eta = _ETA_SIGMA * random.standard_normal(offsets[-1], np.float32)
    lists = {"pt": pa.ListArray.from_arrays(offsets, pt), "eta": pa.ListArray.from_arrays(offsets, eta)}
    return pa.table({"event": np.arange(events.start, events.stop), **lists})


def _write_parquet(pieces: list[Any], folder: Path) -> None:
    pyarrow.parquet.write_table(pa.concat_tables(pieces), folder / "events.parquet")


def _write_arrow(pieces: list[Any], folder: Path) -> None:
    table = pa.concat_tables(pieces)
    with pa.ipc.new_file(folder / "events.arrow", table.schema) as writer:
        for first in range(0, len(table), _ROWS_PER_ARROW_BATCH):
            writer.write_table(table.slice(first, _ROWS_PER_ARROW_BATCH).combine_chunks())


def _write_csv(pieces: list[Any], folder: Path) -> None:
    def to_text(piece: Any) -> Any:
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(piece, text, pyarrow.csv.WriteOptions(include_header=piece is pieces[0]))
        return text.getvalue()

    with ThreadPoolExecutor(_THREADS) as pool, (folder / "events.csv").open("wb") as file:
        file.writelines(pool.map(to_text, pieces))


def _write_root(pieces: list[Any], folder: Path) -> None:
    # They are slow to import, and no other input needs them.
    import awkward as ak
    import uproot

    def branches(piece: Any) -> dict[str, Any]:
        offsets = ak.index.Index64(piece["pt"].chunk(0).offsets.to_numpy().astype(np.int64))
        rows = ak.zip({name: piece[name].chunk(0).values.to_numpy() for name in ("pt", "eta")})
        return {"event": piece["event"].to_numpy(), "rows": ak.Array(ak.contents.ListOffsetArray(offsets, rows.layout))}

    types = {"event": np.int64, "rows": branches(pieces[0])["rows"].type.content}
    with uproot.recreate(folder / "events.root", compression=uproot.ZSTD(1)) as file:
        tree = file.mktree(
            "Events", types, field_name=lambda _, member: member, initial_basket_capacity=len(pieces) + 1
        )
        for piece in pieces:
            tree.extend(branches(piece))


def _count_central(piece: Any) -> Any:
    pt, eta = (piece[name].chunk(0).values.to_numpy() for name in ("pt", "eta"))
    return np.bincount(pt[np.abs(eta) < 1].astype(np.int64), minlength=_BINS)[:_BINS]


def _write_all(pieces: list[Any], folder: Path, *writers: Callable[[list[Any], Path], None]) -> None:
    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(lambda write: write(pieces, folder), writers))


def _showers(events: int, folder: Path) -> dict[str, Any]:
    pieces = _draw_in_pieces(_draw_showers, events, events_per_piece=250)
    _write_all(pieces, folder, _write_parquet, _write_arrow, _write_csv)
    return {"events": events, "hits": sum(map(len, pieces))}


def _one_event(hits: int, folder: Path) -> dict[str, Any]:
    _write_csv([_draw_hits(np.random.default_rng(0), range(1), np.array([hits]))], folder)
    return {"events": 1, "hits": hits}


def _small_events(events: int, folder: Path) -> dict[str, Any]:
    pieces = _draw_in_pieces(_draw_small_events, events, _EVENTS_PER_BASKET)
    with ThreadPoolExecutor(_THREADS) as pool:
        counts = pool.map(_count_central, pieces)
        _write_all(pieces, folder, _write_parquet, _write_root)
        return {"events": events, "counts": np.sum(list(counts), axis=0).tolist()}


if __name__ == "__main__":
    kinds = {"showers": _showers, "one-event": _one_event, "small-events": _small_events}
    print(json.dumps(kinds[sys.argv[1]](int(sys.argv[2]), Path(sys.argv[3]))))
