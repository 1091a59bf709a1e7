"""Columns of categories, which each row group and each file may code in its own way."""

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

READERS = {"parquet": pq.read_table, "arrow": pyarrow.feather.read_table}


def coded(words, rows, index_type="int32", under_nulls=0):
    """Every fifth is null."""
    is_null = (np.arange(rows) % 5 == 4) | (not words)
    indices = np.where(is_null, under_nulls, np.arange(rows) % max(len(words), 1)).astype(index_type)
    return pa.DictionaryArray.from_arrays(pa.array(indices, mask=is_null), pa.array(words, "string"))


def write_stream(path, tables):
    with pa.ipc.new_stream(path, tables[0].schema) as writer:
        for table in tables:
            writer.write_table(table)
    return pa.concat_tables(tables)


@pytest.mark.parametrize("first", [["a", "b"], [], ["a", "b", "a"]])
def test_those_of_all_groups_fit_one_arrow_file(sluice, tmp_path, first):
    parts = [coded(words, 1 << 20, under_nulls=2**30) for words in (first, ["c", "b"], ["d", "a", "c"])]
    words = write_stream(tmp_path / "in.arrows", [pa.table({"word": part}) for part in parts])["word"].cast("string")
    sluice("convert", tmp_path / "in.arrows", tmp_path / "out.arrow")
    assert pyarrow.feather.read_table(tmp_path / "out.arrow")["word"].cast("string").equals(words)
    if len(set(first)) == len(first):
        assert pl.read_ipc(tmp_path / "out.arrow")["word"].cast(pl.String).equals(pl.Series("word", words))


@pytest.mark.parametrize("extension", READERS)
def test_the_bytes_do_not_show_where_batches_have_ended(sluice, tmp_path, extension):
    rows = 170_000
    tables = [
        pa.table(
            {
                "event": (place * rows + np.arange(rows)) // 999,
                "word": coded(words, rows, under_nulls=-1),
                "x": pa.array(np.arange(rows) + 0.5, mask=np.arange(rows) % 7 == 0),
                "keep": np.arange(rows) % 100_000,
            }
        )
        for place, words in enumerate([["a", "b"], ["c", "a"], ["d"]])
    ]
    write_stream(tmp_path / "in.arrows", tables)
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.cut = {type = 'Select', input = 'source', where = 'keep > 0'}
        modules.out = {type = 'TableWriter', inputs = ['cut']}
    """)
    outputs = set()
    for batch in (1, 37, 500):
        output = tmp_path / f"out.{extension}"
        flags = ["--batch", batch, "--set", "job.batch_bytes=1GiB"]
        sluice("run", tmp_path / "job.toml", tmp_path / "in.arrows", "-o", output, *flags)
        outputs.add(hash(output.read_bytes()))
    assert len(outputs) == 1


def test_narrow_indices_are_widened_in_parquet_only_where_they_must_be(sluice, tmp_path):
    def convert(letters, target, status=0):
        parts = [coded([f"{letter}{number}" for number in range(99)], 500, "int8") for letter in letters]
        table = write_stream(tmp_path / "in.arrows", [pa.table({"word": part}) for part in parts])
        return table["word"], sluice("convert", tmp_path / "in.arrows", tmp_path / target, status=status).stderr

    for letters, index_type in (("aa", pa.int8()), ("ab", pa.int32())):
        words, _ = convert(letters, "out.parquet")
        found = pq.read_table(tmp_path / "out.parquet")["word"]
        assert (found.type.index_type, found.to_pylist()) == (index_type, words.to_pylist())
    assert "column 'word': its row groups have more categories" in convert("ab", "out.arrow", status=1)[1]


@pytest.mark.parametrize("extension", READERS)
def test_the_categories_of_polars_are_converted(sluice, tmp_path, extension):
    kinds = {"kind": pl.Categorical, "level": pl.Enum(["low", "high"]), "tags": pl.List(pl.Categorical)}
    cells = {"kind": ["b", None, "a"], "level": ["high", "low", None], "tags": [["a"], [], ["b", "a"]]}
    pl.DataFrame(cells, kinds).write_ipc(tmp_path / "in.arrow")
    sluice("convert", tmp_path / "in.arrow", tmp_path / f"out.{extension}")
    assert READERS[extension](tmp_path / f"out.{extension}").to_pydict() == cells


def test_ordered_categories_of_intervals_come_through_many_batches(sluice, tmp_path):
    intervals = pa.array([{"left": 0, "right": 1}, {"left": 1, "right": 2}])
    bins = pa.DictionaryArray.from_arrays(np.arange(300_000) % 2, intervals, ordered=True)
    pyarrow.feather.write_feather(pa.table({"bin": bins}), tmp_path / "in.arrow")
    sluice("convert", tmp_path / "in.arrow", tmp_path / "out.arrow")
    found, original = (pyarrow.feather.read_table(tmp_path / name) for name in ("out.arrow", "in.arrow"))
    assert found.equals(original)
