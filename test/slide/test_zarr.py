"""ZarrWriter and ZarrReader, against zarr-python and TensorStore."""

import resource

import numpy as np
import pytest
import tensorstore
import tifffile
import zarr
from numcodecs import Delta
from slides import assert_same, block_means, change_tag, files, level, noise, ome, planar, scale, set_flags


@pytest.fixture
def source(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", noise((40, 40, 3)), resolution=(20_000, 20_000), resolutionunit="centimeter")
    return tmp_path / "in.tif"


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
    zarr.create_array(tmp_path / "filtered.zarr", shape=(8, 8), dtype="u1", zarr_format=2, filters=[Delta("u1")])
    assert "the filter 'delta' is not supported" in complaint(tmp_path / "filtered.zarr")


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
    sluice("convert", tmp_path / "in.zarr", store)
    np.testing.assert_array_equal(level(store), planar(noise((4, 5, 6))))
    zarr.create_array(**array, dimension_names=["row", "column", "wave"])
    assert "its axes must be" in sluice("convert", tmp_path / "in.zarr", store, status=1).stderr


@pytest.mark.parametrize("version", [2, 3])
def test_booleans_become_bytes(convert, tmp_path, version):
    zarr.create_array(tmp_path / "in.zarr", data=np.eye(20, dtype=bool), chunks=(8, 8), zarr_format=version)
    assert_same(convert(tmp_path / "in.zarr")[0], np.eye(20, dtype="uint8"))


def test_unnamed_axes_that_may_end_in_the_colours_are_asked_for(convert, tmp_path):
    zarr.create_array(tmp_path / "in.zarr", data=noise((40, 50, 3)), chunks=(16, 16, 3))
    assert "the last may be x or the colours" in convert(tmp_path / "in.zarr", status=1)
    assert_same(convert(tmp_path / "in.zarr", axes="yxc"), planar(noise((40, 50, 3))))
    assert_same(convert(tmp_path / "in.zarr", axes="cyx"), noise((40, 50, 3)))


@pytest.mark.parametrize("seed", range(24))
def test_any_layout_of_zarr_python_is_read(convert, tmp_path, seed):
    generator = np.random.default_rng(seed)
    axes = "".join(generator.permutation(list("tczyx"))) if seed % 2 else "tczyx"
    image = noise((2, 3, 3, 20, 25), ["uint8", "int16", "float32"][seed % 3], seed)
    stored = image.transpose(["tczyx".index(axis) for axis in axes])
    chunks = tuple(
        int(generator.integers(1, 4) if length < 9 else generator.integers(5, 14)) for length in stored.shape
    )
    options = {"compressors": [[], [zarr.codecs.BloscCodec()], [zarr.codecs.ZstdCodec()]][generator.integers(3)]}
    if generator.integers(2):
        options["compressors"].append(zarr.codecs.Crc32cCodec())
    if generator.integers(2):
        options["filters"] = [zarr.codecs.TransposeCodec(order=generator.permutation(5).tolist())]
    if generator.integers(3):
        shape = tuple(side * int(generator.integers(1, 4)) for side in chunks)
        options["shards"] = {"shape": shape, "index_location": ["start", "end"][generator.integers(2)]}
    path = tmp_path / "in.zarr"
    array = zarr.create_array(
        path, shape=stored.shape, dtype=stored.dtype, chunks=chunks, dimension_names=list(axes), fill_value=7, **options
    )
    image[..., :14, :14] = 7
    array[...] = stored
    assert_same(convert(path), image)


@pytest.mark.parametrize("seed", range(8))
def test_shards_hold_the_same_image_in_the_same_bytes_on_any_threads(sluice, source, store, tmp_path, seed):
    generator = np.random.default_rng(seed)
    channels, size = [1, 3, 6][seed % 3], int(generator.integers(1, 6))
    image = noise((2, channels, *generator.integers(60, 130, 2)), "uint16", seed) >> generator.integers(16)
    tifffile.imwrite(source, image.astype("uint16"), ome=True, photometric="minisblack", metadata={"axes": "ZCYX"})
    flags = set_flags(source__tile_size="9,14", modules__output__compressor=["blosc", "zstd", "none"][seed // 3])
    sluice("convert", source, tmp_path / "plain.zarr", *flags, *set_flags(modules__output__shard_size=0))
    flags += set_flags(modules__output__shard_size=size)
    sluice("convert", source, store, *flags, "--threads", 1)
    expected = files(store)
    sluice("convert", source, store, *flags, "--threads", 5, "--batch", 3)
    assert files(store) == expected
    assert zarr.open_array(store / "0").shards[-2:] == (14 * size, 9 * size)
    for number in range(len(ome(store)["multiscales"][0]["datasets"])):
        other = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{store}/{number}"}).result()
        assert_same(other.read().result(), level(tmp_path / "plain.zarr", number))
    sluice("convert", store, tmp_path / "again.zarr")
    assert_same(level(tmp_path / "again.zarr"), level(store))


def test_a_store_of_many_chunks_has_few_files(sluice, source, store):
    tifffile.imwrite(source, noise((400, 400)))
    sluice("convert", source, store, "--set", "source.tile_size=4")
    assert len(files(store / "0")) < 700
    other = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{store}/0"}).result()
    assert_same(other.read().result()[0], noise((400, 400)))
    refused = set_flags(modules__output__shard_size=2, modules__output__zarr_format=2)
    assert "Zarr 2 has no shards" in sluice("convert", source, store, *refused, status=2).stderr


def test_a_skipped_tile_leaves_no_trace_in_its_shard(sluice, source, store):
    image = noise((32, 64))
    tifffile.imwrite(source, image, tile=(16, 16))
    change_tag(source, "TileByteCounts", value=[256, 9, *[256] * 6])
    flags = set_flags(source__tile_size=16, job__on_error="skip", modules__output__shard_size=2)
    sluice("convert", source, store, *flags, *set_flags(modules__output__compressor="none"))
    image[:16, 16:32] = 0
    assert_same(level(store)[0], image)
    assert (store / "0" / "c" / "0" / "0" / "0").stat().st_size == 3 * (256 + 4) + 4 * 16 + 4


@pytest.mark.parametrize("compressor", ["blosc", "zstd", "none"])
@pytest.mark.parametrize(("shard_size", "place"), [(0, 999), (2, 999), (2, -9)])
def test_one_wrong_bit_is_noticed(sluice, convert, source, tmp_path, compressor, shard_size, place):
    flags = set_flags(
        source__tile_size=32, modules__output__shard_size=shard_size, modules__output__compressor=compressor
    )
    sluice("convert", source, tmp_path / "in.zarr", *flags)
    chunk = tmp_path / "in.zarr" / "0" / "c" / "0" / "0" / "0"
    content = bytearray(chunk.read_bytes())
    content[place] ^= 1
    chunk.write_bytes(content)
    assert "the checksum is wrong" in convert(tmp_path / "in.zarr", status=1)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize("version", [2, 3])
def test_noise_is_stored_as_it_is_and_glass_is_compressed(sluice, source, store, dtype, version):
    image = noise((512, 1024, 3), dtype)
    image[256:, 512:] = 240
    tifffile.imwrite(source, image, photometric="rgb")
    sluice("convert", source, store, *set_flags(modules__output__zarr_format=version))
    assert_same(level(store), planar(image))
    other = tensorstore.open({"driver": "zarr" if version == 2 else "zarr3", "kvstore": f"file://{store}/0"}).result()
    assert_same(other.read().result(), planar(image))
    assert_same(level(store, 1), block_means(planar(image), 2))
    row = store / "0" / ("0/0" if version == 2 else "c/0/0")
    assert (row / "1").stat().st_size < 0.6 * (row / "0").stat().st_size
