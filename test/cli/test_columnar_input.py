"""Reading Parquet, Arrow and ROOT."""

import os
import random

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import tables
import uproot
from tables import CLUE, write_parquet

pytestmark = pytest.mark.usefixtures("with_uproot")

EVENTS = tables.make_events()
NUMBER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture(scope="module")
def from_csv(sluice, tmp_path_factory):
    clusters = sluice("run", CLUE, tables.write(EVENTS, tmp_path_factory.mktemp("csv") / "pyarrow.csv")).stdout
    assert len({line.rpartition(",")[2] for line in clusters.splitlines()}) > 5
    return clusters


@pytest.fixture
def as_csv(sluice, tmp_path):
    def convert(path, *flags):
        sluice("convert", path, tmp_path / "out.csv", *flags)
        return (tmp_path / "out.csv").read_text()

    return convert


def in_float32(clusters):
    """A file that holds the same points as float64 has them written with more digits."""
    rows = [line.split(",") for line in clusters.splitlines()[1:]]
    return [[event, np.float32(x), np.float32(y), *rest] for event, x, y, *rest in rows]


@pytest.mark.parametrize("name", tables.WRITERS)
def test_other_libraries_files_give_the_clusters_of_the_csv(sluice, from_csv, backend, tmp_path, name):
    found = sluice("run", CLUE, tables.write(EVENTS, tmp_path / name), "--backend", backend).stdout
    assert in_float32(found) == in_float32(from_csv)


def test_an_empty_list_is_an_event_and_rows_are_numbered_without_the_column(sluice, tmp_path):
    path = write_parquet(tmp_path / "in.parquet", x=[[], [1.0, 2.0], [], [3.0]], y=[9, 8, 7, 6])
    result = sluice("run", CLUE, path, "--set", "modules.output.columns=x,y")
    assert result.stdout == "event,x,y\n1,1,8\n1,2,8\n3,3,6\n"
    assert "4 events" in result.stderr


def test_runs_and_events_are_found_across_row_groups(as_csv, tmp_path):
    path = write_parquet(tmp_path / "in.parquet", x=[1, 2, 3, 4, 5], Event=[7, 7, 7, 7, 8], run=[1, 1, 1, 2, 2])
    assert as_csv(path) == "run,event,x\n1,7,1\n1,7,2\n1,7,3\n2,7,4\n2,8,5\n"


def test_columns_that_are_not_needed_are_not_read(sluice, tmp_path):
    path = tmp_path / "in.parquet"
    unread = {"holes": [None, 1], "deep": [[[1]], []], "broken": ["a" * 100, "b" * 100]}
    pq.write_table(pa.table({"x": [1.0, 2.0], "y": [0, 0], **unread}), path)
    damaged = bytearray(path.read_bytes())
    start = pq.read_metadata(path).row_group(0).column(4).dictionary_page_offset
    damaged[start : start + 20] = b"\xff" * 20
    path.write_bytes(damaged)
    assert sluice("run", CLUE, path, "--set", "modules.output.columns=x").stdout == "event,x\n0,1\n0,2\n"
    assert "cannot read" in sluice("run", CLUE, path, "--set", "modules.output.columns=broken", status=1).stderr
    assert "lists of lists" in sluice("run", CLUE, path, "--set", "modules.output.columns=deep", status=1).stderr


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1.0, 2.0, 3.0, None]}, "row 3 (from 0): column 'x': the value is null"),
        ({"x": [[1.0], [], [2.0, None], []]}, "row 2 (from 0): column 'x': the value is null"),
        ({"x": [[1.0], [], [], None]}, "row 3 (from 0): column 'x': the value is null"),
        ({"event": [1, 1, None, 2]}, "row 2 (from 0): column 'event': the value is null"),
        ({"event": [1, 1, 2, -2]}, "row 3 (from 0): column 'event': -2 is beyond the range of uint64"),
        ({"event": [1, 2, 2, 1]}, "row 3 (from 0): event 1 comes back"),
        ({"layer": [0, 0, 2**31, 0]}, "row 2 (from 0): column 'layer': 2147483648 is beyond the range of int32"),
        ({"layer": [0, 1, 2, 2.5]}, "row 3 (from 0): column 'layer': 2.5 is not a whole number"),
        ({"layer": [0, 1e39, 0, 0]}, "row 1 (from 0): column 'layer': 1e+39 is beyond the range of int32"),
        ({"y": ["a", "b", "c", "d"]}, "row 0 (from 0): column 'y': 'a' is text, not a number"),
        ({"x": [[1], [], [1], []], "y": [[1], [], [1, 2], []]}, "row 2 (from 0): column 'y': its list has 2 values"),
    ],
)
def test_a_value_that_would_be_lost_is_named_with_its_column_and_row(sluice, tmp_path, columns, message):
    path = write_parquet(tmp_path / "in.parquet", **{"x": [0] * 4, "y": [0] * 4, **columns})
    assert f"{path}: {message}" in sluice("run", CLUE, path, status=1).stderr


@pytest.mark.parametrize("seed", range(24))
def test_a_whole_number_converts_exactly_or_not_at_all(sluice, tmp_path, seed):
    dice = random.Random(seed)
    stored, wanted = (np.iinfo(dice.choice(NUMBER_TYPES)) for _ in range(2))
    edges = {stored.min, stored.max, 0, wanted.min - 1, wanted.min, wanted.max, wanted.max + 1}
    values = sorted(
        (v for v in edges if stored.min <= v <= stored.max), key=lambda v: not wanted.min <= v <= wanted.max
    )
    good = [value for value in values if wanted.min <= value <= wanted.max]
    flags = ["--set", f"source.columns.n={wanted.dtype}"]
    for written in (good, values):
        path = write_parquet(tmp_path / "in.parquet", n=np.array(written, stored.dtype))
        result = sluice("convert", path, tmp_path / "out.parquet", *flags, status=int(written != good))
        assert written == good or f"row {len(good)} (from 0): column 'n': {values[len(good)]} is" in result.stderr
        assert pq.read_table(tmp_path / "out.parquet")["n"].equals(pa.chunked_array([np.array(good, wanted.dtype)]))


@pytest.mark.parametrize("name", ["in.parquet", "in.csv"])
def test_columns_can_be_renamed(sluice, tmp_path, name):
    write_parquet(tmp_path / "in.parquet", id=[5, 6], u=[1, 2], x=[3, 4])
    (tmp_path / "in.csv").write_text("id,u,x\n5,1,3\n6,2,4\n")
    job = ["run", CLUE, tmp_path / name, "--set", "modules.output.columns=x,y", "--set"]
    assert sluice(*job, "source.rename={id='event', u='x', x='y'}").stdout == "event,x,y\n5,1,3\n6,2,4\n"
    assert "'nope'" in sluice(*job, "source.rename={nope='y'}", status=1).stderr


@pytest.mark.parametrize("given", ["", "*[0-9].*"])
def test_a_folder_or_a_pattern_gives_its_tables_in_natural_order(sluice, tmp_path, given):
    write_parquet(tmp_path / "part10.parquet", x=[10], y=[0])
    write_parquet(tmp_path / "part9.parquet", x=[9], y=[0])
    (tmp_path / "part2.csv").write_text("x,y\n2,0\n")
    for other in ("_SUCCESS", "notes.txt", "._part2.csv", "old.partial.csv"):
        (tmp_path / other).write_text("other")
    result = sluice("run", CLUE, tmp_path / given, "--set", "modules.output.columns=x")
    assert result.stdout == "event,x,file\n0,2,0\n1,9,1\n2,10,2\n"
    assert "no file matches" in sluice("run", CLUE, tmp_path / "*.root", status=1).stderr


def test_the_keys_of_partitions_are_columns(as_csv, tmp_path):
    frame = pd.DataFrame({"run": [10, 9, 9], "kind": ["a/b", "c", "c"], "event": [1, 1, 2], "x": [0.5, 1.5, 2.5]})
    frame.to_parquet(tmp_path / "hits", partition_cols=["run", "kind"])
    assert as_csv(tmp_path / "hits") == "run,event,x,kind,file\n9,1,1.5,c,0\n9,2,2.5,c,0\n10,1,0.5,a/b,1\n"


@pytest.mark.parametrize("events", [range(100, 105), range(9, -1, -2)])
@pytest.mark.parametrize("name", ["in.parquet", "in.feather"])
def test_an_index_that_pandas_stores_as_a_range_is_a_column(as_csv, tmp_path, events, name):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [7] * 5}, pd.RangeIndex.from_range(events, name="event")))
    assert table.column_names == ["x"]
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=2)
    pyarrow.feather.write_feather(table, tmp_path / "in.feather", chunksize=2)
    assert as_csv(tmp_path / name) == "event,x\n" + "".join(f"{event},7\n" for event in events)


def test_a_range_that_no_longer_fits_the_rows_is_ignored(as_csv, tmp_path):
    table = pa.Table.from_pandas(pd.DataFrame({"x": [7, 8]}, pd.RangeIndex(5, 7, name="id")))
    pq.write_table(table.slice(1), tmp_path / "in.parquet")
    assert as_csv(tmp_path / "in.parquet") == "event,x\n0,8\n"


@pytest.mark.parametrize("name", ["groups.parquet", "lz4.feather", "stream.arrows", "tree.root", "ntuple.root"])
@pytest.mark.parametrize("share", [0, 0.6, 0.99])
def test_a_truncated_input_fails_and_harms_no_earlier_output(sluice, tmp_path, name, share):
    path = tables.write(EVENTS, tmp_path / name)
    os.truncate(path, int(path.stat().st_size * share))
    (tmp_path / "out.parquet").write_text("earlier")
    before = tables.contents(tmp_path)
    assert f"{path}: cannot read" in sluice("run", CLUE, path, "-o", tmp_path / "out.parquet", status=1).stderr
    assert tables.contents(tmp_path) == before


def test_an_arrow_stream_that_was_cut_between_two_batches_is_refused(sluice, tmp_path):
    path = tables.write(EVENTS, tmp_path / "stream.arrows")
    os.truncate(path, path.stat().st_size - 8)
    assert "may have been cut short" in sluice("run", CLUE, path, status=1).stderr


def test_text_dates_and_flags_pass_through_and_cannot_run_as_formulas(as_csv, tmp_path):
    days = pa.array([0, 1], pa.date32())
    halves = np.array([0.5, np.nan], np.float16)
    path = write_parquet(tmp_path / "in.parquet", **{"=a": ["=1+1", "é,"], "day": days, "ok": [True, False]}, h=halves)
    assert as_csv(path) == "event,'=a,day,ok,h\n0,'=1+1,1970-01-01,1,0.5\n0,\"é,\",1970-01-02,0,nan\n"


def test_expressions_see_the_stored_types(sluice, tmp_path):
    path = write_parquet(tmp_path / "in.parquet", id=[2**60 + 1])
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.next = {type = 'Define', input = 'source', columns = {after = 'id + 1'}}
        modules.out = {type = 'TableWriter', inputs = ['next'], columns = ['after']}
    """)
    assert sluice("run", tmp_path / "job.toml", path).stdout == f"event,after\n0,{2**60 + 2}\n"


def test_a_root_file_with_several_trees_needs_the_name_of_one(sluice, as_csv, tmp_path):
    path = tmp_path / "a:b.root"
    with uproot.recreate(path.open("w+b")) as file:
        file.mktree("hits", {"Hit": ak.Array([[{"x": 1.5, "q": 2}], []])})
        file.mkrntuple("folder/more", {"name": ak.Array(["one", "two"])})
    assert "set source.tree to one of" in sluice("convert", path, tmp_path / "out.csv", status=1).stderr
    assert as_csv(path, "--set", "source.tree=hits") == "event,Hit_x,Hit_q\n0,1.5,2\n"
    assert as_csv(path, "--set", "source.tree=folder/more") == "event,name\n0,one\n0,two\n"


def test_the_manuals_example_clusters_renamed_branches(sluice, tmp_path):
    with uproot.recreate(tmp_path / "in.root") as file:
        hits = ak.zip({"u": [[0.0, 1.0, 50.0], []], "v": 0.0, "energy": 4.0})
        file.mktree("Events", {"Hit": hits})
    sluice("run", "docs/examples/root_hits.toml", tmp_path / "in.root", "-o", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["cluster"].to_pylist() == [[0, 0, -1], []]


def test_the_plain_program_says_what_root_files_need(sluice, monkeypatch, tmp_path):
    monkeypatch.delenv("SLUICE_PYTHON")
    path = tables.write(EVENTS, tmp_path / "tree.root")
    assert "pip install" in sluice("run", CLUE, path, status=2).stderr
    assert "pip install" in sluice("run", CLUE, "-", "-o", path, input="x,y\n0,0\n", status=2).stderr


@pytest.mark.parametrize(("name", "is_loaded"), [("pyarrow.csv", False), ("groups.parquet", True)])
def test_arrow_is_loaded_only_for_its_formats_and_mpi_not_at_all(sluice, tmp_path, name, is_loaded):
    loaded = sluice("run", CLUE, tables.write(EVENTS, tmp_path / name), env=os.environ | {"LD_DEBUG": "files"}).stderr
    assert ("libarrow" in loaded) == is_loaded
    assert "libmpi" not in loaded
