"""Plain numbers go from an uncompressed Arrow file straight into a batch. They must equal those that are decoded."""

import json
import resource

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

JOB = """
source.type = 'TableReader'
modules.sum = {type = 'Define', input = 'source', columns = {total = 'x + small + wide'}}
modules.out = {type = 'TableWriter', inputs = ['sum'], columns = ['total', 'x', 'word'], shape = 'rows'}
"""
HISTOGRAM = """
source.type = 'TableReader'
modules.count = {type = 'ColumnHistogram', input = 'source', column = 'x', low = 0, high = 1}
"""


def make_table(dice, rows, as_lists):
    lengths = dice.geometric(1 / dice.choice([3, 300]), rows) - 1
    offsets = np.append(np.minimum(np.cumsum(np.append(0, lengths)), rows), rows)
    offsets = offsets[: np.searchsorted(offsets, rows) + 1].astype("int32")
    columns = {
        "x": pa.array(dice.integers(0, 999, rows).astype("float32") / 4),
        "small": pa.array(dice.integers(0, 99, rows).astype(dice.choice(["int8", "uint16", "int32"]))),
        "wide": pa.array(dice.integers(-999, 999, rows)),
        "word": pa.array(dice.integers(0, 99, rows)).cast("string"),
    }
    events = np.arange(len(offsets) - 1)
    if as_lists:
        kinds = dict.fromkeys(columns, pa.ListArray) | {"wide": pa.LargeListArray}
        return pa.table({"event": events} | {k: kinds[k].from_arrays(offsets, v) for k, v in columns.items()})
    return pa.table({"event": np.repeat(events, np.diff(offsets))} | columns)


def write_plain(table, path, batch_rows):
    pyarrow.feather.write_feather(table, path, compression="uncompressed", chunksize=batch_rows)


def require_right(found, table):
    def cells(name):
        column = table[name].combine_chunks()
        return column.flatten() if column.type.num_fields else column

    x, small, wide = (cells(name).to_numpy() for name in ("x", "small", "wide"))
    lists = table["x"].combine_chunks()
    lengths = lists.value_lengths().to_numpy() if pa.types.is_list(lists.type) else 1
    assert np.array_equal(found["event"], np.repeat(table["event"].to_numpy(), lengths))
    assert np.array_equal(found["x"], x)
    assert np.array_equal(found["total"], x.astype("float64") + small + wide)
    assert found["word"].combine_chunks().equals(cells("word"))


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    return tmp_path / "job.toml"


@pytest.mark.parametrize("as_lists", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_any_batches_and_shards_give_the_values_of_the_file(sluice, job, backend, tmp_path, seed, as_lists):
    dice = np.random.default_rng(seed)
    table = make_table(dice, 20_000, as_lists)
    write_plain(table, tmp_path / "in.arrow", int(dice.integers(1, len(table))))
    shards = int(dice.integers(1, 4))
    for shard in range(shards):
        flags = ["--shard", f"{shard}/{shards}", "--backend", backend, "--batch", dice.integers(1, 99)]
        sluice("run", job, tmp_path / "in.arrow", "-o", f"{tmp_path}/out.parquet/", *flags)
    require_right(pq.read_table(tmp_path / "out.parquet"), table)


@pytest.mark.parametrize("as_lists", [False, True])
def test_a_table_in_one_long_batch_is_read_whole(sluice, job, tmp_path, as_lists):
    table = make_table(np.random.default_rng(2), 1_000_000, as_lists)
    write_plain(table, tmp_path / "in.arrow", len(table))
    sluice("run", job, tmp_path / "in.arrow", "-o", tmp_path / "out.arrow")
    require_right(pyarrow.feather.read_table(tmp_path / "out.arrow"), table)
    sluice("convert", tmp_path / "in.arrow", tmp_path / "copy.arrow")
    assert pyarrow.feather.read_table(tmp_path / "copy.arrow").equals(table)


@pytest.mark.parametrize("lists", [None, pa.ListArray, pa.LargeListArray])
def test_a_long_batch_is_never_in_memory_whole(sluice, tmp_path, lists):
    if sluice.sanitized:
        pytest.skip("a sanitizer takes memory of its own")
    rows = np.arange(16_000_000)
    columns = (
        {"x": lists.from_arrays(np.arange(0, len(rows) + 1, 4), rows)} if lists else {"event": rows // 4, "x": rows}
    )
    batch = pa.record_batch(columns)
    with pa.ipc.new_file(tmp_path / "in.arrow", batch.schema) as writer:
        writer.write_batch(batch)
        writer.write_batch(batch.slice(0, 0))
    (tmp_path / "job.toml").write_text(HISTOGRAM)
    flags = ["--backend", "cpu", "--threads", 2, "--report", tmp_path / "report.json"]
    sluice("run", tmp_path / "job.toml", tmp_path / "in.arrow", *flags)
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["events"] == len(rows) // 4
    assert report["peak_host_bytes"] < rows.nbytes


def test_a_null_in_a_later_batch_is_found(sluice, job, tmp_path):
    table = make_table(np.random.default_rng(1), 20_000, False)
    x = pa.array(table["x"].to_numpy(), mask=np.arange(len(table)) == 15_000)
    write_plain(table.set_column(1, "x", x), tmp_path / "in.arrow", 4000)
    result = sluice("run", job, tmp_path / "in.arrow", "-o", tmp_path / "out.csv", status=1)
    assert "row 15000 (from 0): column 'x': the value is null" in result.stderr


@pytest.mark.parametrize("wrong", [-1, 2**30])
def test_damaged_offsets_are_refused(sluice, tmp_path, wrong):
    offsets = np.arange(0, 70_001, 7, dtype="int32")
    write_plain(pa.table({"x": pa.ListArray.from_arrays(offsets, np.ones(70_000))}), tmp_path / "in.arrow", 10_000)
    damaged = np.append(offsets[:-1], np.int32(wrong))
    (tmp_path / "in.arrow").write_bytes((tmp_path / "in.arrow").read_bytes().replace(offsets.data, damaged.data))
    (tmp_path / "job.toml").write_text(HISTOGRAM)
    assert "in.arrow: " in sluice("run", tmp_path / "job.toml", tmp_path / "in.arrow", status=1).stderr


def test_batches_that_span_many_files_do_not_keep_them_all_open(sluice, tmp_path):
    (tmp_path / "in").mkdir()
    table = pa.table({"event": [0], "x": [1.0], "y": [2.0], "padding": ["p" * 70_000]})
    write_plain(table, tmp_path / "in" / "0.arrow", 1)
    for number in range(1, 600):
        (tmp_path / "in" / f"{number}.arrow").hardlink_to(tmp_path / "in" / "0.arrow")
    (tmp_path / "job.toml").write_text(HISTOGRAM)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    flags = ["--backend", "cpu", "--threads", 2, "--batch", 1000]
    assert "600 events" in sluice("run", tmp_path / "job.toml", tmp_path / "in", *flags, preexec_fn=limit_files).stderr


@pytest.mark.parametrize("padding", [0, 70_000])
def test_a_file_without_columns_is_inspected(sluice, tmp_path, padding):
    batch = pa.record_batch({"x": [1, 2, 3]}).select([]).replace_schema_metadata({"padding": "p" * padding})
    with pa.ipc.new_file(tmp_path / "in.arrow", batch.schema) as writer:
        writer.write_batch(batch)
    assert "rows 3" in " ".join(sluice("inspect", tmp_path / "in.arrow").stdout.split())
