"""ZarrWriter and ZarrReader, against zarr-python and TensorStore."""

import resource

import numpy as np
import pytest
import tensorstore
import tifffile
import zarr
from slides import block_means, files, level, noise, ome, planar, scale, set_flags


@pytest.fixture
def source(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", noise((40, 40, 3)), resolution=(20_000, 20_000), resolutionunit="centimeter")
    return tmp_path / "in.tif"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "out.zarr"


@pytest.mark.parametrize("compressor", ["blosc", "zstd", "none"])
@pytest.mark.parametrize("version", [2, 3])
def test_others_and_sluice_read_each_format_and_codec(sluice, source, store, tmp_path, version, compressor):
    flags = set_flags(
        source__tile_size=32, modules__output__zarr_format=version, modules__output__compressor=compressor
    )
    sluice("convert", source, store, *flags)
    expected = planar(noise((40, 40, 3)))
    assert zarr.open_group(store).metadata.zarr_format == version
    np.testing.assert_array_equal(level(store), expected, strict=True)
    other = tensorstore.open({"driver": "zarr" if version == 2 else "zarr3", "kvstore": f"file://{store}/0"}).result()
    np.testing.assert_array_equal(other.read().result(), expected)
    assert [scale(store, number) for number in (0, 1)] == [[1, 0.5, 0.5], [1, 1, 1]]
    assert ome(store)["multiscales"][0]["axes"][2] == {"name": "x", "type": "space", "unit": "micrometer"}

    sluice("convert", store, tmp_path / "again.zarr", "--set", "source.level=1")
    np.testing.assert_array_equal(level(tmp_path / "again.zarr"), block_means(expected, 2))
    assert scale(tmp_path / "again.zarr") == [1, 1, 1]


@pytest.mark.parametrize(
    ("dtype", "channels", "tile_size"),
    [("uint8", 3, "16"), ("int8", 1, "7,5"), ("uint64", 6, "9"), ("float32", 2, "32")],
)
def test_the_pyramid_halves_until_one_chunk_holds_it(sluice, source, store, dtype, channels, tile_size):
    image = noise((channels, 45, 67), dtype)
    tifffile.imwrite(source, image, photometric="minisblack", planarconfig="separate" if channels > 1 else None)
    sluice("convert", source, store, *set_flags(source__tile_size=tile_size))
    datasets = ome(store)["multiscales"][0]["datasets"]
    for number in range(len(datasets)):
        np.testing.assert_array_equal(level(store, number), image, strict=True)
        array = zarr.open_group(store)[str(number)]
        assert (array.cdata_shape[1:] == (1, 1)) == (number == len(datasets) - 1)
        image = block_means(image, 2)


def test_labels_take_the_nearest_and_are_listed(sluice, source, store):
    sluice("convert", source, store)
    labels = noise((40, 40), "uint16")
    tifffile.imwrite(source, labels)
    flags = set_flags(source__tile_size=16, modules__output__labels="true")
    sluice("convert", source, store / "labels" / "cells.zarr", *flags)
    np.testing.assert_array_equal(level(store / "labels" / "cells.zarr", 2)[0], labels[::4, ::4])
    assert "image-label" in ome(store / "labels" / "cells.zarr")
    assert ome(store / "labels")["labels"] == ["cells.zarr"]
    assert "it also holds 'labels'" in sluice("convert", source, store, status=2).stderr
    other = ["convert", source, store / "labels" / "other.zarr", *flags]
    assert "format of their image" in sluice(*other, "--set", "modules.output.zarr_format=2", status=2).stderr
    tifffile.imwrite(source, labels.astype("float32"))
    assert "labels are whole numbers" in sluice(*other, status=1).stderr


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "int16", "fill_value": -7},
        {"dtype": "float32", "fill_value": np.nan, "compressors": zarr.codecs.GzipCodec()},
        {"dtype": ">u4", "fill_value": 9, "zarr_format": 2, "compressors": {"id": "zlib", "level": 1}},
    ],
    ids=["zstd", "gzip", "version 2"],
)
def test_an_array_of_zarr_python_is_read_with_its_missing_chunks(sluice, store, tmp_path, options):
    array = zarr.create_array(tmp_path / "in.zarr", shape=(3, 30, 50), chunks=(2, 8, 16), **options)
    array[:, :20, 10:] = noise((3, 20, 40))
    sluice("convert", tmp_path / "in.zarr", store)
    np.testing.assert_array_equal(level(store), array[...])


def test_a_store_that_cannot_be_read_is_named(sluice, source, store, tmp_path):
    def complaint(path):
        return sluice("convert", path, tmp_path / "again.zarr", status=1).stderr

    sluice("convert", source, store, "--set", "source.tile_size=32")
    chunk = store / "0" / "c" / "0" / "1" / "0"
    chunk.write_bytes(chunk.read_bytes()[:-9])
    assert "the chunk at x = 0, y = 32: it is damaged" in complaint(store)
    (store / "0" / "zarr.json").write_text("{")
    assert "not sound Zarr metadata" in complaint(store)
    zarr.create_array(tmp_path / "sharded.zarr", shape=(8, 8), chunks=(2, 2), shards=(4, 4), dtype="uint8")
    assert "the codec 'sharding_indexed' is not supported" in complaint(tmp_path / "sharded.zarr")


def test_a_store_is_replaced_only_by_a_whole_one(sluice, source, store, tmp_path):
    sluice("convert", source, store, "--set", "source.tile_size=8")
    before = files(store)

    def with_little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot write" in sluice("convert", source, store, preexec_fn=with_little_room, status=1).stderr
    assert files(store) == before
    assert "limit on its events" in sluice("convert", source, store, "--events", 1, status=2).stderr
    assert "would remove the input" in sluice("convert", store, store, status=2).stderr
    assert files(store) == before
    sluice("convert", source, f"{store}/", "--set", "source.tile_size=40")
    assert sorted(path.name for path in store.iterdir()) == ["0", "zarr.json"]
    np.testing.assert_array_equal(level(store), planar(noise((40, 40, 3))))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.tif", "out.zarr"]


def test_what_is_no_store_or_holds_the_input_is_never_replaced(sluice, source, store, tmp_path):
    store.mkdir()
    (store / "notes.txt").write_text("mine")
    assert "is not a Zarr store" in sluice("convert", source, store, status=2).stderr
    (tmp_path / "file.zarr").write_text("mine")
    assert "is not a Zarr store" in sluice("convert", source, tmp_path / "file.zarr", status=2).stderr
    (store / "zarr.json").write_text("{}")
    inside = source.rename(store / "in.tif")
    assert "would remove the input" in sluice("convert", inside, store, status=2).stderr
    assert sorted(path.name for path in store.iterdir()) == ["in.tif", "notes.txt", "zarr.json"]
    assert not list(tmp_path.glob("*partial*"))


def test_a_bare_arrays_own_names_of_axes_count(sluice, store, tmp_path):
    array = {"store": tmp_path / "in.zarr", "data": noise((4, 5, 6)), "chunks": (1, 5, 6), "overwrite": True}
    zarr.create_array(**array, dimension_names=list("zyx"))
    sluice("convert", tmp_path / "in.zarr", store)
    np.testing.assert_array_equal(level(store), noise((4, 5, 6))[None])
    zarr.create_array(**array, zarr_format=2, attributes={"_ARRAY_DIMENSIONS": list("yxc")})
    assert "its axes must be" in sluice("convert", tmp_path / "in.zarr", store, status=1).stderr
