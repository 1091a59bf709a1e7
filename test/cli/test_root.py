"""ROOT's branches and fields, read and written."""

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

pytestmark = pytest.mark.usefixtures("with_uproot")

NTUPLE = ["--set", "modules.output.root_class=RNTuple"]
MUONS = [[{"pt": 1.5, "tight": True}], [], [{"pt": 2.5, "tight": False}, {"pt": 3.5, "tight": True}]]


def make_columns(entries=900):
    random = np.random.default_rng(17)
    counts = random.integers(0, 4, entries)
    return {
        "energy": random.integers(0, 50, entries).astype(np.float64),
        "trigger": random.random(entries) < 0.3,
        "vertex": random.integers(-9, 9, (entries, 3)).astype(np.int16),
        "pt": ak.unflatten(random.integers(0, 50, counts.sum()).astype(np.float32), counts),
        "tight": ak.unflatten(random.random(counts.sum()) < 0.5, counts),
        "label": ak.Array(["é" * count for count in counts]),
    }


def write_in_parts(path, columns, make, compression):
    with uproot.recreate(path, compression=compression) as file:
        table = getattr(file, make)("Events", {name: ak.Array(values[:301]) for name, values in columns.items()})
        table.extend({name: ak.Array(values[301:]) for name, values in columns.items()})
    return path


def only_table(path):
    file = uproot.open(path)
    return next(file[name] for name, kind in file.classnames().items() if kind != "TObjString")


@pytest.mark.parametrize(
    ("make", "method"),
    [("mktree", "ZLIB"), ("mktree", "LZ4"), ("mktree", "LZMA"), ("mktree", "ZSTD"), ("mkrntuple", "ZSTD")],
)
def test_every_compression_gives_the_values_that_were_written(sluice, tmp_path, make, method):
    columns = make_columns()
    path = write_in_parts(tmp_path / "in.root", columns, make, getattr(uproot, method)(1))
    sluice("convert", path, tmp_path / "out.parquet")
    table = pq.read_table(tmp_path / "out.parquet")
    assert {name: table[name].to_pylist() for name in columns} == {name: columns[name].tolist() for name in columns}


@pytest.mark.parametrize("method", ["ZLIB", "LZ4"])
def test_a_damaged_basket_fails_the_job_and_names_its_column(sluice, tmp_path, method):
    path = write_in_parts(tmp_path / "in.root", make_columns(), "mktree", getattr(uproot, method)(1))
    branch = only_table(path)["energy"]
    damaged = bytearray(path.read_bytes())
    damaged[branch.member("fBasketSeek")[1] + branch.member("fBasketBytes")[1] - 2] ^= 1
    path.write_bytes(damaged)
    assert "column 'energy': it is damaged" in sluice("convert", path, tmp_path / "out.parquet", status=1).stderr


def test_a_split_map_keeps_its_keys_and_its_values(sluice, data, tmp_path):
    path = data / "root/uproot-issue243-new.root"
    choice = ["--set", "source.tree=triggerList"]
    sluice("convert", path, tmp_path / "lists.parquet", *choice)
    sluice("convert", path, tmp_path / "rows.parquet", *choice, "--set", "modules.output.shape=rows")
    lists, rows = (ak.from_parquet(tmp_path / name) for name in ("lists.parquet", "rows.parquet"))
    tree = uproot.open(path)["triggerList"]
    assert lists.eventNumber.tolist() == tree["eventNumber"].array().tolist()
    for member in ("first", "second"):
        expected = tree[f"triggerMap.{member}"].array()
        assert lists.triggerMap[member].tolist() == expected.tolist()
        assert rows[member].tolist() == ak.flatten(expected).tolist()


def test_a_tree_is_laid_out_as_nanoaod(sluice, tmp_path):
    columns = {"Muon": MUONS, "nMuon": [1, 0, 2], "MET": [{"pt": 7.0}] * 3, "hits": [[], [4], [5]]}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", tmp_path / "out.root")
    tree = only_table(tmp_path / "out.root")
    assert {name: tree[name].array().tolist() for name in tree.iterkeys() if name != "event"} == {
        "nMuon": [1, 0, 2],
        "Muon_pt": [[1.5], [], [2.5, 3.5]],
        "Muon_tight": [[True], [], [False, True]],
        "MET_pt": [7.0] * 3,
        "nhits": [0, 1, 1],
        "hits": [[], [4], [5]],
    }
    assert tree["Muon_tight"].count_branch.name == "nMuon"


def test_an_rntuple_keeps_nesting(sluice, tmp_path):
    columns = {"Muon": MUONS, "words": [[["a"], []], [], [["b", "c"]]]}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", tmp_path / "out.root", *NTUPLE)
    sluice("convert", tmp_path / "out.root", tmp_path / "back.parquet")
    assert {name: only_table(tmp_path / "out.root")[name].array().tolist() for name in columns} == columns
    assert pq.read_table(tmp_path / "back.parquet", columns=list(columns)).to_pydict() == columns


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [[1, None]]}, "column 'x' has a null"),
        ({"x": [[[1]]]}, "column 'x' has lists of lists"),
        ({"a": [{"b": 1}], "a_b": [2]}, "would both be the branch 'a_b'"),
        ({"x": [[1]], "nx": [2]}, "column 'nx' gives 2"),
    ],
)
def test_what_a_tree_cannot_hold_is_refused(sluice, tmp_path, columns, message):
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    assert message in sluice("convert", tmp_path / "in.parquet", tmp_path / "out.root", status=1).stderr
