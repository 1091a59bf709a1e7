"""All that 0.1 stored opens whole: Sluice finds in it what pandas, pyarrow, uproot, tifffile and zarr do."""

import itertools
import re

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow.feather
import pyarrow.parquet
import pytest
import tifffile
import uproot
import zarr
from frozen import FOLDER
from slides import block_means, level, planar, scale

CLUSTERS = [
    "clusters.csv",
    "clusters.csv.gz",
    "clusters.parquet",
    "clusters-lists.parquet",
    "clusters.arrow",
    "clusters.root",
    "clusters-rntuple.root",
]
SHARDS = ["shards/0.parquet", "shards/1.parquet"]
TRIGGER = ["clusters.csv", "kept.csv", "spectrum.csv"]
TRIGGER_SHARDS = [f"trigger-shards/{shard}/{name}" for shard in (0, 1) for name in TRIGGER]
TABLES = ["hits.csv", *CLUSTERS, *SHARDS, *(f"trigger/{name}" for name in TRIGGER), *TRIGGER_SHARDS]
STORES = ["image-v2.zarr", "image-v3.zarr"]
LEVELS = [0, 1]

pytestmark = pytest.mark.usefixtures("with_uproot")


@pytest.fixture(scope="module")
def released(data):
    return data / "released" / "0.1"


def read(path):
    """Without Sluice. Lists become their rows, and a TTree's branch of their lengths is left out."""
    if ".csv" in path.suffixes:
        return pd.read_csv(path)
    if path.suffix == ".root":
        with uproot.open(path) as file:
            events = file["events"].arrays()
    else:
        table = (pyarrow.parquet if path.suffix == ".parquet" else pyarrow.feather).read_table(path)
        events = ak.from_arrow(table)
    names = [name for name in events.fields if name != "n_rows"]
    columns = ak.broadcast_arrays(*(events[name] for name in names))
    return pd.DataFrame({name: np.asarray(ak.ravel(column)) for name, column in zip(names, columns, strict=True)})


def cells(table):
    """Each column's values, whatever format held them. A float32 counts as its shortest text, as it does in CSV."""

    def value(text):
        try:
            return float({"True": 1, "False": 0}.get(text, text))
        except ValueError:
            return text

    return {name: [value(str(cell)) for cell in table[name].to_numpy()] for name in table}


def check_whole(found, stored):
    """A writer adds `event` to a table without one."""
    assert [name for name in found if name in stored or name != "event"] == list(stored)
    assert cells(found[list(stored)]) == cells(stored)


def test_each_file_has_a_test(released):
    opened = {*TABLES, *(f"{name}.shard" for name in TRIGGER_SHARDS), "image.tif"}
    for store in STORES:
        is_v2 = store == "image-v2.zarr"
        opened |= {f"{store}/{name}" for name in ([".zgroup", ".zattrs"] if is_v2 else ["zarr.json"])}
        for number in LEVELS:
            array = zarr.open_array(released / store / str(number), mode="r")
            chunks = map(array.metadata.encode_chunk_key, itertools.product(*map(range, array.cdata_shape)))
            opened |= {f"{store}/{number}/{name}" for name in [".zarray" if is_v2 else "zarr.json", *chunks]}
    assert {str(path.relative_to(released)) for path in released.rglob("*") if path.is_file()} == opened


@pytest.mark.parametrize("name", TABLES)
def test_inspect_shows_each_column_and_the_counts(sluice, released, name):
    stored, text = read(released / name), sluice("inspect", released / name).stdout
    assert set(stored) <= set(re.findall(r"^ +(\w+)  ", text, re.MULTILINE))
    counts = {key: int(count) for key, count in re.findall(r"^(rows|events) +(\d+)$", text, re.MULTILINE)}
    has_lists = name.endswith(".root") or "lists" in name
    assert counts["rows"] == (stored.event.nunique() if has_lists else len(stored))
    if "event" in stored:
        assert counts["events"] == stored.event.nunique()
    if ".csv" not in name:
        assert "0.1.0" in text
        assert "rhoc = 4.5" in text


@pytest.mark.parametrize("name", TABLES)
def test_convert_keeps_each_value(sluice, released, name, tmp_path):
    sluice("convert", released / name, tmp_path / "out.arrow")
    found, stored = read(tmp_path / "out.arrow"), read(released / name)
    check_whole(found, stored)
    if ".csv" not in name:
        assert found.dtypes.to_dict() == stored.dtypes.to_dict()


@pytest.mark.parametrize(("name", "column"), [("clusters.csv", "delta"), ("trigger/spectrum.csv", "low")])
def test_infinity_in_csv_is_a_number(sluice, released, name, column, tmp_path):
    sluice("convert", released / name, tmp_path / "out.arrow")
    assert pd.read_feather(tmp_path / "out.arrow")[column].dtype.kind == "f"


@pytest.mark.parametrize("name", TABLES)
def test_compare_sees_each_row_and_column(sluice, released, name, tmp_path):
    copy = pd.DataFrame(cells(read(released / name)))
    copy.to_csv(tmp_path / "same.csv", index=False)
    sluice("compare", released / name, tmp_path / "same.csv")
    changed = [column for column in copy if column not in {"run", "event"}]
    copy = copy.astype(object)
    copy.loc[len(copy) - 1, changed] = 123456
    copy.to_csv(tmp_path / "changed.csv", index=False)
    said = sluice("compare", released / name, tmp_path / "changed.csv", status=1).stdout
    assert re.findall(r"column '(\w+)'", said) == changed


@pytest.mark.parametrize("name", ["hits.csv", *CLUSTERS, "shards"])
def test_clue_on_stored_hits_gives_the_stored_clusters(sluice, released, backend, name, tmp_path):
    if name.endswith(".root") and backend != "cpu":
        pytest.skip("uproot is slow to start, and reads the same for each back end")
    sluice("run", FOLDER / "config" / "clue.toml", released / name, "-o", tmp_path / "out.csv", "--backend", backend)
    found = read(tmp_path / "out.csv")
    check_whole(found.drop(columns="file") if name == "shards" else found, read(released / "clusters.parquet"))


def test_a_job_on_the_triggers_clusters_gets_each_column(sluice, released, backend, tmp_path):
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.all = {type = 'Select', input = 'source', where = 'energy > 0'}
        modules.output = {type = 'TableWriter', inputs = ['all']}
    """)
    stored = released / "trigger" / "clusters.csv"
    sluice("run", tmp_path / "job.toml", stored, "-o", tmp_path / "out.csv", "--backend", backend)
    check_whole(read(tmp_path / "out.csv"), read(stored))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_shards_merge_into_the_whole_table(sluice, released, suffix, tmp_path):
    sluice("merge", *(released / name for name in reversed(SHARDS)), "-o", tmp_path / f"all{suffix}")
    pd.testing.assert_frame_equal(
        read(tmp_path / f"all{suffix}"), read(released / f"clusters{suffix}"), check_exact=True
    )
    sluice("merge", released / SHARDS[0], "-o", tmp_path / f"half{suffix}", status=1)


def test_the_triggers_shards_merge_into_its_tables_and_sums(sluice, released, tmp_path):
    sluice("merge", released / "trigger-shards" / "1", released / "trigger-shards" / "0", "-o", tmp_path / "all")
    for name in TRIGGER:
        assert (tmp_path / "all" / name).read_text() == (released / "trigger" / name).read_text(), name
    sluice("compare", released / "trigger", tmp_path / "all")


@pytest.mark.parametrize("number", LEVELS)
@pytest.mark.parametrize("store", STORES)
def test_each_level_of_a_store_has_the_images_pixels_and_scale(sluice, released, backend, store, number, tmp_path):
    (tmp_path / "job.toml").write_text(f"""
        source = {{type = 'ZarrReader', level = {number}}}
        modules.on_device = {{type = 'TileLayout', input = 'source', order = 'planar'}}
        modules.output = {{type = 'ZarrWriter', input = 'on_device'}}
    """)
    sluice("run", tmp_path / "job.toml", released / store, "-o", tmp_path / "out.zarr", "--backend", backend)
    expected = block_means(planar(tifffile.imread(released / "image.tif")), 2**number)
    np.testing.assert_array_equal(level(released / store, number), expected, strict=True)
    np.testing.assert_array_equal(level(tmp_path / "out.zarr"), expected, strict=True)
    assert scale(tmp_path / "out.zarr") == scale(released / store, number)


@pytest.mark.parametrize("name", ["image.tif", *STORES])
def test_a_converted_image_has_all_the_stored_levels(sluice, released, name, tmp_path):
    sluice("convert", released / name, tmp_path / "out.zarr", "--set", "source.tile_size=64")
    for number in LEVELS:
        stored = released / STORES[1]
        np.testing.assert_array_equal(level(tmp_path / "out.zarr", number), level(stored, number), strict=True)
        assert scale(tmp_path / "out.zarr", number) == scale(stored, number)
