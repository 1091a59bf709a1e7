"""Seeded hits, written as other libraries write them."""

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import uproot

CLUE = "config/clue.toml"
COLUMNS = ["x", "y", "layer", "weight"]


def make_events(count=40, seed=1):
    """One record of lists for each event. Some events are empty, and the numbers need 64 bits."""
    dice = np.random.default_rng(seed)
    sizes = dice.choice([0, 1, 7, 60, 150], count)
    sizes[[0, -1]] = 0
    rows = sizes.sum()
    flat = {
        "x": dice.normal(0, 12, rows).astype(np.float32),
        "y": dice.normal(0, 12, rows).astype(np.float32),
        "layer": dice.integers(0, 3, rows, dtype=np.int32),
        "weight": dice.integers(1, 9, rows).astype(np.float32) / 2,
    }
    lists = {name: ak.unflatten(values, sizes) for name, values in flat.items()}
    return ak.Array({"event": 2**60 + 3 * np.arange(count), **lists})


def flat(events):
    numbers = np.repeat(events.event.to_numpy(), ak.num(events.x))
    return pa.table({"event": numbers, **{name: ak.flatten(events[name]).to_numpy() for name in COLUMNS}})


def jagged(events):
    return ak.to_arrow_table(events, extensionarray=False)


def widened(table):
    return table.cast(pa.schema([("event", "u8"), ("x", "f8"), ("y", "f8"), ("layer", "i8"), ("weight", "f8")]))


def with_dictionaries(table):
    return pa.table({name: table[name].dictionary_encode() for name in table.column_names})


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=100)


def write_pandas(table, path):
    frame = table.to_pandas().assign(note="a", when=pd.Timestamp("2020-01-01"))
    frame.set_index(np.arange(len(frame))[::-1] ** 2).astype({"layer": "category"}).to_parquet(path)


def write_root(columns, path, make):
    with uproot.recreate(path) as file:
        step = len(columns["event"]) // 3
        tree = getattr(file, make)("Events", {name: values[:step] for name, values in columns.items()})
        tree.extend({name: values[step:] for name, values in columns.items()})


def fields(events):
    return {name: events[name] for name in events.fields}


def records(events):
    return {"event": events.event, "hits": ak.zip({name: events[name] for name in COLUMNS})}


def arrays(table):
    return {name: table[name].to_numpy() for name in table.column_names}


WRITERS = {
    "pyarrow.csv": lambda events, path: pyarrow.csv.write_csv(flat(events), path),
    "groups.parquet": lambda events, path: pq.write_table(flat(events), path, row_group_size=97),
    "wide.PARQUET": lambda events, path: pq.write_table(widened(flat(events)), path, compression="zstd"),
    "coded.parquet": lambda events, path: pq.write_table(with_dictionaries(flat(events)), path, compression="gzip"),
    "lists.parquet": lambda events, path: pq.write_table(jagged(events), path, row_group_size=7),
    "lz4.feather": lambda events, path: pyarrow.feather.write_feather(flat(events), path, "lz4", chunksize=64),
    "coded.arrow": lambda events, path: pyarrow.feather.write_feather(with_dictionaries(flat(events)), path, "zstd"),
    "lists.arrow": lambda events, path: pyarrow.feather.write_feather(jagged(events), path, chunksize=9),
    "stream.arrows": lambda events, path: write_stream(flat(events), path),
    "pandas.parquet": lambda events, path: write_pandas(flat(events), path),
    "polars.parquet": lambda events, path: pl.from_arrow(flat(events)).write_parquet(path, row_group_size=200),
    "polars-lists.parquet": lambda events, path: pl.from_arrow(jagged(events)).write_parquet(path),
    "polars-lists.ipc": lambda events, path: pl.from_arrow(jagged(events)).write_ipc(path, compression="zstd"),
    "awkward.parquet": lambda events, path: ak.to_parquet(events, path, row_group_size=11),
    "awkward-records.parquet": lambda events, path: ak.to_parquet(ak.Array(records(events)), path),
    "awkward.feather": lambda events, path: ak.to_feather(ak.Array(records(events)), path),
    "tree.root": lambda events, path: write_root(fields(events), path, "mktree"),
    "flat-tree.root": lambda events, path: write_root(arrays(widened(flat(events))), path, "mktree"),
    "ntuple.root": lambda events, path: write_root(fields(events), path, "mkrntuple"),
    "ntuple-records.root": lambda events, path: write_root(records(events), path, "mkrntuple"),
}


def write(events, path):
    """In the way that the file's name stands for."""
    WRITERS[path.name](events, path)
    return path


def write_parquet(path, **columns):
    pq.write_table(pa.table(columns), path, row_group_size=2)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
