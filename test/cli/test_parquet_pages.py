"""Numbers and lists are decoded from Parquet's pages as pyarrow decodes them."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TYPES = ["bool", "int8", "uint16", "int32", "int64", "float32", "float64"]


def copy_members(sluice, tmp_path, names, **options):
    columns = ", ".join(f"of_{name} = 'float64({name})'" for name in names)
    (tmp_path / "job.toml").write_text(f"""
        source.type = 'TableReader'
        modules.copy = {{type = 'Define', input = 'source.Hit', columns = {{{columns}}}}}
        modules.out = {{type = 'TableWriter', inputs = ['copy'], columns = ['Hit_of_*']}}
    """)
    return sluice("run", tmp_path / "job.toml", tmp_path / "in.parquet", **options)


@pytest.mark.parametrize("seed", range(8))
def test_lists_of_each_type_survive_any_layout_of_pages(sluice, tmp_path, seed):
    dice = np.random.default_rng(seed)
    sizes = dice.poisson(dice.choice([0, 0.3, 2, 40], 30).repeat(dice.integers(1, 60, 30)))
    values = {
        f"v{name}": dice.integers(0 if name[0] in "bu" else -99, 2 if name == "bool" else 99, sizes.sum()).astype(name)
        for name in TYPES
    }
    fields = [pa.field(name, pa.from_numpy_dtype(own.dtype), bool(dice.integers(2))) for name, own in values.items()]
    records = pa.StructArray.from_arrays(list(values.values()), fields=fields)
    kind = pa.list_(pa.field("item", records.type, seed % 3 > 0))
    lists = pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), records, kind)
    pq.write_table(
        pa.table([lists], pa.schema([pa.field("Hit", kind, seed % 4 > 0)])),
        tmp_path / "in.parquet",
        row_group_size=500,
        data_page_size=int(dice.choice([50, 2000])),
        write_batch_size=int(dice.choice([7, 1000])),
        data_page_version=f"{1 + seed % 2}.0",
        use_dictionary=seed < 4,
        dictionary_pagesize_limit=300,
    )
    written = pd.read_csv(io.StringIO(copy_members(sluice, tmp_path, values).stdout)).dropna()
    assert written.event.tolist() == np.arange(len(sizes)).repeat(sizes).tolist()
    assert written.iloc[:, 1:].to_numpy().T.tolist() == [own.astype(float).tolist() for own in values.values()]


def test_levels_that_go_on_with_an_empty_list_are_refused(sluice, tmp_path):
    pq.write_table(
        pa.table({"Hit_x": [[1.0, 2.0], [], [3.0], [], [4.0, 5.0], [6.0], [7.0]]}),
        tmp_path / "in.parquet",
        compression="none",
        data_page_version="1.0",
    )
    # The nine repetition levels, as packed bits. The second row's start is moved into the first row.
    whole, damaged = (bytes([3, 0, 0, 0, 5, levels, 0]) for levels in (0b0100_0010, 0b0100_0100))
    content = (tmp_path / "in.parquet").read_bytes()
    assert content.count(whole) == 1
    (tmp_path / "in.parquet").write_bytes(content.replace(whole, damaged))
    assert "in.parquet" in copy_members(sluice, tmp_path, ["x"], status=1).stderr
