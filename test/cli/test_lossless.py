"""What no module computes on comes out as it went in."""

import datetime as dt
import decimal
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

ROWS = 60


def make_table(seed):
    dice = np.random.default_rng(seed)

    def column(kind, value):
        return pa.array([None if dice.random() < 0.2 else value() for _ in range(ROWS)], kind)

    def number():
        return int(dice.integers(0, 100))

    def some(value):
        return [None if dice.random() < 0.2 else value() for _ in range(number() % 4)]

    def record():
        return {"n": None if dice.random() < 0.2 else number(), "inner": {"tags": some(lambda: str(number()))}}

    records = pa.struct([("n", pa.int16()), ("inner", pa.struct([("tags", pa.list_(pa.string()))]))])
    columns = {
        "event": column(pa.int64(), lambda: number() - 50),
        "real": column(pa.float64(), lambda: number() / 7),
        "half": column(pa.float16(), lambda: np.float16(number())),
        "flag": column(pa.bool_(), lambda: number() < 50),
        "nothing": pa.nulls(ROWS),
        "when": column(pa.timestamp("ns", "Europe/Zurich"), lambda: number() * 10**15 + 1),
        "day": column(pa.date32(), lambda: dt.date(2020, 1, 1 + number() % 28)),
        "span": column(pa.duration("us"), number),
        "price": column(pa.decimal128(20, 4), lambda: decimal.Decimal(number()) / 8),
        "bytes": column(pa.binary(), lambda: bytes([255, number()])),
        "view": column(pa.string_view(), lambda: "é" * number()),
        "kind": column(pa.string(), lambda: "abc"[number() % 3]).dictionary_encode(),
        "uuid": pa.ExtensionArray.from_storage(pa.uuid(), column(pa.binary(16), lambda: bytes([number()] * 16))),
        "pairs": column(pa.map_(pa.string(), pa.int8()), lambda: [("k", number())]),
        "record": column(records, record),
        "deep": column(pa.list_(pa.large_list(pa.int8())), lambda: some(lambda: some(number))),
        "dotted.name": column(pa.uint8(), number),
    }
    if seed % 2:
        columns |= {
            "list": column(pa.large_list(pa.float32()), lambda: some(number)),
            "triple": pa.array([[number()] * 3 for _ in range(ROWS)], pa.list_(pa.int32(), 3)),
            "records": column(pa.list_(records), lambda: some(record)),
        }
    return pa.table(columns, metadata={"owner": "someone"})


def read(path):
    return pq.read_table(path) if path.suffix == ".parquet" else pyarrow.feather.read_table(path)


def write(table, path):
    if path.suffix == ".parquet":
        pq.write_table(table, path, row_group_size=25)
    else:
        pyarrow.feather.write_feather(table, path, "uncompressed" if path.suffix == ".arrow" else "zstd", chunksize=25)
    return path


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("source", ["in.parquet", "in.arrow", "in.feather"])
@pytest.mark.parametrize("target", ["out.parquet", "out.arrow"])
def test_convert_gives_an_equal_table(sluice, tmp_path, seed, source, target):
    original = read(write(make_table(seed), tmp_path / source))
    sluice("convert", tmp_path / source, tmp_path / target)
    found = read(tmp_path / target)
    assert found.schema == original.schema
    assert found.to_pylist() == original.to_pylist()
    assert found.schema.metadata[b"owner"] == b"someone"
    expected = (tmp_path / target).read_bytes()
    sluice("convert", tmp_path / source, tmp_path / target, "--batch", 7, "--threads", 3)
    assert (tmp_path / target).read_bytes() == expected
    sluice("compare", tmp_path / source, tmp_path / target)


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_the_rows_that_a_cut_keeps_have_their_other_columns_as_they_were(sluice, backend, tmp_path, name):
    table = make_table(0).drop_columns(["event", "record"]).append_column("x", pa.array(np.arange(ROWS) % 5))
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.cut = {type = 'Select', input = 'source', where = 'x > 2'}
        modules.out = {type = 'TableWriter', inputs = ['cut']}
    """)
    original = read(write(table, tmp_path / "in.parquet"))
    sluice("run", tmp_path / "job.toml", tmp_path / "in.parquet", "-o", tmp_path / name, "--backend", backend)
    found = read(tmp_path / name).drop_columns(["event"])
    assert found.schema == original.schema
    assert found.to_pylist() == [row for row in original.to_pylist() if row["x"] > 2]


def test_a_frame_of_pandas_comes_back_with_its_index(sluice, tmp_path):
    for index in (pd.RangeIndex(5, 8, name="id"), pd.Index(["a", "b", "c"])):
        frame = pd.DataFrame({"x": [1.5, None, 2], "kind": pd.Categorical(list("bab"), list("cba"), True)}, index)
        frame.to_parquet(tmp_path / "in.parquet")
        sluice("convert", tmp_path / "in.parquet", tmp_path / "out.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame)


def test_a_null_is_an_empty_cell_in_csv(sluice, tmp_path):
    write(pa.table({"n": [1, None], "text": [None, "a"]}), tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "event,n,text\n0,1,\n0,,a\n"


def test_the_statistics_of_row_groups_let_a_reader_skip_the_right_ones(sluice, tmp_path):
    rows = np.arange(2_200_000)
    pq.write_table(pa.table({"n": rows, "odd": rows % 2}), tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", tmp_path / "out.parquet")
    described = pq.read_metadata(tmp_path / "out.parquet")
    assert described.num_row_groups > 2
    assert described.row_group(1).column(0).statistics.min == described.row_group(0).num_rows
    found = pq.read_table(tmp_path / "out.parquet", filters=[("n", "==", 2_000_001)], page_checksum_verification=True)
    assert found.to_pylist() == [{"n": 2_000_001, "odd": 1}]


@pytest.mark.parametrize("name", ["in.arrow", "in.parquet"])
def test_one_long_batch_is_read_in_slices(sluice, tmp_path, name):
    rows = np.arange(700_000)
    table = pa.table({"event": rows // 1000, "x": rows.astype("f4"), "n": pa.array(rows, mask=rows % 9 == 0)})
    pyarrow.feather.write_feather(table, tmp_path / "in.arrow", "uncompressed", chunksize=len(rows))
    pq.write_table(table, tmp_path / "in.parquet")
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.more = {type = 'Define', input = 'source', columns = {y = 'x + 1'}}
        modules.out = {type = 'TableWriter', inputs = ['more']}
    """)
    assert "700 events" in sluice("run", tmp_path / "job.toml", tmp_path / name, "-o", tmp_path / "out.arrow").stderr
    found = read(tmp_path / "out.arrow")
    assert np.array_equal(found["y"], rows + 1)
    assert np.array_equal(found["event"], rows // 1000)
    assert found["n"].equals(table["n"])


@pytest.mark.parametrize("name", ["in.parquet", "in.arrow"])
def test_an_expression_gets_a_long_integer_exactly(sluice, backend, tmp_path, name):
    ids = [2**53 + 1, 2**63 - 1, -(2**53) - 1]
    (tmp_path / "job.toml").write_text(f"""
        source.type = 'TableReader'
        modules.more = {{type = 'Define', input = 'source', columns = {{less = 'id - 1', is_it = 'id == {ids[0]}'}}}}
        modules.out = {{type = 'TableWriter', inputs = ['more']}}
    """)
    path = write(pa.table({"id": [*ids, 2**53]}), tmp_path / name)
    sluice("run", tmp_path / "job.toml", path, "-o", tmp_path / "out.parquet", "--backend", backend)
    found = read(tmp_path / "out.parquet").to_pydict()
    assert (found["id"][:3], found["less"][:3]) == (ids, [value - 1 for value in ids])
    assert found["is_it"] == [True, False, False, False]


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_converting_ten_times_the_rows_without_events_takes_no_more_memory(sluice, tmp_path, name):
    if sluice.sanitized:
        pytest.skip("sanitizers hold on to freed memory")

    def peak_bytes(rows):
        (tmp_path / "in.csv").write_text("x,n,word\n" + "1.5,22,abc\n" * rows)
        sluice("convert", tmp_path / "in.csv", tmp_path / name, "--threads", 1, "--report", tmp_path / "report.json")
        return json.loads((tmp_path / "report.json").read_text())["peak_host_bytes"]

    assert peak_bytes(10_000_000) < 1.3 * peak_bytes(1_000_000)


def test_two_columns_of_one_name_are_kept_or_refused(sluice, tmp_path):
    table = pa.table([[1], [2]], names=["a", "a"])
    sluice("convert", write(table, tmp_path / "in.arrow"), tmp_path / "out.arrow")
    assert read(tmp_path / "out.arrow").equals(table)
    assert "two columns named 'a'" in sluice("convert", tmp_path / "in.arrow", tmp_path / "out.csv", status=2).stderr
