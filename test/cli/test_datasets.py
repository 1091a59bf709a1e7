"""Folders of tables, as inputs and as outputs."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import tables
from tables import CLUE


def hits(events, rows):
    dice = np.random.default_rng(3)
    x, y = dice.integers(0, 40, (2, events * rows)) / 4
    return pa.table({"event": np.repeat(np.arange(events), rows), "x": x, "y": y})


def rho(path):
    return pd.read_csv(path)[["event", "rho"]]


@pytest.mark.parametrize("form", ["parquet", "csv", "ipc"])
@pytest.mark.parametrize(("events", "rows", "file_rows"), [(3, 10, 16), (9, 7, 8), (4, 10, 25)])
def test_an_event_that_a_library_has_cut_between_files_is_one(sluice, tmp_path, form, events, rows, file_rows):
    table = hits(events, rows)
    pq.write_table(table, tmp_path / "whole.parquet")
    sluice("run", CLUE, tmp_path / "whole.parquet", "-o", tmp_path / "whole.csv")
    limits = {"max_rows_per_file": file_rows, "max_rows_per_group": 5}
    ds.write_dataset(table, tmp_path / "in", format=form, preserve_order=True, **limits)
    for flags in ([], ["--resume"]):
        assert f"{events} events" in sluice("run", CLUE, tmp_path / "in", "-o", tmp_path / "out.csv", *flags).stderr
        pd.testing.assert_frame_equal(rho(tmp_path / "out.csv"), rho(tmp_path / "whole.csv"))


@pytest.mark.parametrize("form", ["parquet", "csv"])
@pytest.mark.parametrize("shards", [5, 23, 61])
def test_shards_of_any_size_take_an_event_that_spans_files_once(sluice, tmp_path, form, shards):
    table = hits(5, 6)
    ds.write_dataset(
        table, tmp_path / "in", format=form, preserve_order=True, max_rows_per_file=8, max_rows_per_group=4
    )
    lines = [
        line
        for index in range(shards)
        for line in sluice("run", CLUE, tmp_path / "in", "--shard", f"{index}/{shards}").stdout.splitlines()[1:]
    ]
    assert lines == sluice("run", CLUE, tmp_path / "in").stdout.splitlines()[1:]


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_number_that_may_go_on_or_start_anew_needs_a_choice(sluice, tmp_path, flags):
    ds.write_dataset(hits(1, 30), tmp_path / "in", format="parquet", max_rows_per_file=10, max_rows_per_group=10)
    job = ["run", CLUE, tmp_path / "in", "-o", tmp_path / "out.csv", *flags]
    assert "set source.events_span_files" in sluice(*job, status=1).stderr
    assert "1 event " in sluice(*job, "--set", "source.events_span_files=true").stderr
    assert "3 events" in sluice(*job, "--set", "source.events_span_files=false").stderr


@pytest.mark.parametrize("extension", ["csv", "parquet"])
@pytest.mark.parametrize("text", ["event,x,y\n0,5,5\n", "x,y\n5,5\n", "event,x,y\n0,5,5\n1,5,5\n"])
def test_events_of_different_files_stay_apart_in_a_joined_table(sluice, tmp_path, extension, text):
    (tmp_path / "in").mkdir()
    for name in ("a.csv", "b.csv"):
        (tmp_path / "in" / name).write_text(text)
    sluice("convert", tmp_path / "in", tmp_path / f"joined.{extension}")
    assert sluice("run", CLUE, tmp_path / f"joined.{extension}").stdout == sluice("run", CLUE, tmp_path / "in").stdout


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_one_number_in_two_luminosity_blocks_is_two_events(sluice, tmp_path, name):
    frame = pd.DataFrame({"luminosityBlock": [1, 2, 2, 3], "event": [7, 7, 8, 7], "x": 0, "y": 0})
    frame.to_csv(tmp_path / "in.csv", index=False)
    frame.to_parquet(tmp_path / "in.parquet")
    assert "4 events" in sluice("run", CLUE, tmp_path / name).stderr


def test_tables_in_any_folder_below_are_read_and_csv_has_its_partitions_keys(sluice, tmp_path):
    for run, folder in enumerate(("day1/run=1", "run=2"), 1):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "a.csv").write_text(f"event,x\n5,{run}\n")
    sluice("convert", tmp_path / "in", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "run,event,x,file\n1,5,1,0\n2,5,2,1\n"


@pytest.mark.parametrize("keys", [["007", "07", "7"], ["12", "A3"], [None, "a"]])
def test_the_keys_of_partitions_keep_their_text(sluice, tmp_path, keys):
    pd.DataFrame({"sensor": keys, "x": range(len(keys))}).to_parquet(tmp_path / "in", partition_cols=["sensor"])
    sluice("convert", tmp_path / "in", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").sort_by("x")["sensor"].to_pylist() == keys


@pytest.mark.parametrize(
    ("later", "job", "name"),
    [
        ({"x": [0.1], "weight": [1]}, "convert", "x"),
        ({"x": [0.1], "weight": [1]}, "define", "x"),
        ({"x": np.ones(1, "f4"), "weight": [1], "note": ["a"]}, "convert", "note"),
        ({"x": np.ones(1, "f4")}, "clue", "weight"),
    ],
)
def test_a_later_file_that_would_lose_something_is_refused_by_name(sluice, tmp_path, later, job, name):
    (tmp_path / "in").mkdir()
    tables.write_parquet(tmp_path / "in/a.parquet", x=np.ones(1, "f4"), y=[0], weight=[1])
    tables.write_parquet(tmp_path / "in/b.parquet", y=[0], **later)
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.more = {type = 'Define', input = 'source', columns = {z = 'x + 1'}}
        modules.out = {type = 'TableWriter', inputs = ['more'], columns = ['z']}
    """)
    words = {
        "convert": ["convert", tmp_path / "in", tmp_path / "out.parquet"],
        "define": ["run", tmp_path / "job.toml", tmp_path / "in"],
        "clue": ["run", CLUE, tmp_path / "in"],
    }
    message = sluice(*words[job], status=1).stderr
    assert "b.parquet" in message
    assert f"'{name}'" in message


def test_a_later_file_with_a_narrower_type_is_widened(sluice, tmp_path):
    tables.write_parquet(tmp_path / "a.parquet", n=[2**40])
    tables.write_parquet(tmp_path / "b.parquet", n=np.ones(1, "i1"))
    sluice("convert", tmp_path / "*.parquet", tmp_path / "out.pq")
    assert pq.read_table(tmp_path / "out.pq")["n"].to_pylist() == [2**40, 1]


@pytest.mark.parametrize("extension", ["parquet", "arrow", "csv"])
@pytest.mark.parametrize("ways", [[[]], [["--resume"]], [["--shard", f"{index}/3"] for index in range(3)]])
def test_each_part_of_a_job_writes_its_own_file_of_a_dataset(sluice, tmp_path, extension, ways):
    pq.write_table(hits(20, 10), tmp_path / "in.parquet", row_group_size=30)
    sluice("run", CLUE, tmp_path / "in.parquet", "-o", tmp_path / f"whole.{extension}")
    folder = tmp_path / f"out.{extension}"
    for flags in ways:
        sluice("run", CLUE, tmp_path / "in.parquet", "-o", f"{folder}/", *flags)
    parts = sorted(folder.glob(f"*.{extension}"))
    assert len(parts) == (8 if ways == [["--resume"]] else len(ways))
    form = extension.replace("arrow", "ipc")
    found, whole = (ds.dataset(paths, format=form).to_table() for paths in (parts, tmp_path / f"whole.{extension}"))
    assert found.equals(whole)


def test_an_unfinished_dataset_has_its_working_files_beside_it(sluice, tmp_path):
    (tmp_path / "in.csv").write_text("event,x,y\n" + "".join(f"{event},0,0\n" for event in range(80)) + "80,bad,0\n")
    sluice("run", CLUE, tmp_path / "in.csv", "-o", f"{tmp_path}/out.csv/", "--resume", status=1)
    assert (tmp_path / "out.csv.parts").is_dir()


def test_a_dataset_takes_no_parts_of_another_count_and_is_read_only_when_whole(sluice, tmp_path):
    pq.write_table(hits(4, 10), tmp_path / "in.parquet")
    job = ["run", CLUE, tmp_path / "in.parquet", "-o", f"{tmp_path}/out.parquet/"]
    sluice(*job, "--shard", "1/2")
    assert "part 0 of 2 is missing" in sluice("run", CLUE, tmp_path / "out.parquet", status=1).stderr
    assert "no part of a job in one part" in sluice(*job, status=2).stderr
    sluice(*job, "--shard", "0/2")
    assert "4 events" in sluice("run", CLUE, tmp_path / "out.parquet").stderr


def convert_both(sluice, tmp_path, first, later, target="out.parquet", status=0):
    (tmp_path / "in").mkdir(exist_ok=True)
    for name, column in (("a", first), ("b", later)):
        pq.write_table(pa.table({"c": column}), tmp_path / "in" / f"{name}.parquet")
    result = sluice("convert", tmp_path / "in", tmp_path / target, status=status)
    return result.stderr if status else ds.dataset(tmp_path / target, format=target[4:]).to_table()["c"].to_pylist()


@pytest.mark.parametrize("wrap", [lambda record: record, lambda record: [record]])
def test_the_members_of_records_pair_up_by_name(sluice, tmp_path, wrap):
    first, later = wrap({"pt": 1, "eta": 2}), wrap({"eta": 4, "pt": 3})
    assert convert_both(sluice, tmp_path, [first], [later]) == [first, later]


@pytest.mark.parametrize("size", [2, 4])
def test_lists_of_another_fixed_size_are_refused(sluice, tmp_path, size):
    first, later = (pa.array([[1] * count] * 12, pa.list_(pa.int8(), count)) for count in (3, size))
    assert "column 'c' holds" in convert_both(sluice, tmp_path, first, later, status=1)


def categories(words, ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(range(len(words)), "int8"), words, ordered=ordered)


@pytest.mark.parametrize("target", ["out.parquet", "out.arrow", "out.csv"])
def test_each_file_may_have_its_own_categories(sluice, tmp_path, target):
    first, later = ([f"{letter}{number}" for number in range(100)] for letter in "ab")
    assert convert_both(sluice, tmp_path, categories(first), categories(later), target) == first + later


def test_categories_are_never_put_in_a_wrong_order(sluice, tmp_path):
    first, later = categories(["low", "high"], ordered=True), categories(["low", "mid", "high"], ordered=True)
    assert "order would be lost" in convert_both(sluice, tmp_path, first, later, status=1)
    assert convert_both(sluice, tmp_path, later, first) == ["low", "mid", "high", "low", "high"]


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_a_dataset_with_parts_of_two_jobs_is_not_read(sluice, tmp_path, extension):
    pq.write_table(hits(4, 10), tmp_path / "in.parquet")
    job = ["run", CLUE, tmp_path / "in.parquet", "-o", f"{tmp_path}/out.{extension}/"]
    sluice(*job, "--shard", "0/2")
    sluice(*job, "--shard", "1/2", "--set", "modules.clue.dc=7")
    assert "of different jobs" in sluice("run", CLUE, tmp_path / f"out.{extension}", status=1).stderr


@pytest.mark.parametrize("extension", ["parquet", "csv"])
def test_a_dataset_is_inspected_and_compared_as_one_table(sluice, tmp_path, extension):
    pq.write_table(hits(9, 10), tmp_path / "in.parquet")
    pq.write_table(hits(10, 10), tmp_path / "other.parquet")
    dataset = f"{tmp_path}/out.{extension}/"
    for shard in range(3):
        sluice("convert", tmp_path / "in.parquet", dataset, "--shard", f"{shard}/3")
    assert sluice("inspect", dataset).stdout.split()[:5] == ["files", "3", "all", "rows", "90"]
    sluice("compare", dataset, tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", f"{tmp_path}/whole.arrow/")
    sluice("compare", dataset, tmp_path / "whole.arrow")
    assert "10 missing rows" in sluice("compare", tmp_path / "other.parquet", dataset, status=1).stdout


def test_a_long_integer_is_not_rounded_for_a_later_file_of_floats(sluice, tmp_path):
    pq.write_table(pa.table({"event": [0], "id": [2**53 + 1]}), tmp_path / "first.parquet")
    (tmp_path / "later.csv").write_text("event,id\n0,0.5\n")
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.count = {type = 'ColumnHistogram', input = 'source', column = 'id', low = 0, high = 1}
        modules.out = {type = 'TableWriter', inputs = ['source'], columns = ['id']}
    """)
    result = sluice("run", tmp_path / "job.toml", tmp_path / "first.parquet", tmp_path / "later.csv", status=1)
    assert f"column 'id': {2**53 + 1}" in result.stderr
