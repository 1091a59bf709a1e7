"""Where a store lies over its source, and labels in an image."""

import numpy as np
import pytest
import tifffile
import zarr
from ome_zarr.writer import write_multiscale
from slides import assert_same, level, noise, ome, scale, set_flags, translation

MASK = noise((48, 80), "uint16")


def datasets(store):
    return ome(store)["multiscales"][0]["datasets"]


@pytest.fixture
def image(sluice, tmp_path):
    def make(version=3):
        tifffile.imwrite(tmp_path / "image.tif", noise((48, 80, 3)), resolution=(2e4, 2e4), resolutionunit="centimeter")
        flags = set_flags(source__tile_size=16, modules__output__zarr_format=version)
        sluice("convert", tmp_path / "image.tif", tmp_path / "image.zarr", *flags)
        return tmp_path / "image.zarr"

    return make


@pytest.mark.parametrize("has_size", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_each_pixel_lies_where_it_came_from(sluice, backend, source, store, tmp_path, has_size, seed):
    """Each pixel holds its own place, which a region of a level of a shrunk region must keep."""
    size = 0.25 if has_size else 1
    places = np.mgrid[:256, :256].astype("float32") * size
    sizes = {"PhysicalSizeX": size, "PhysicalSizeY": size} if has_size else {}
    with tifffile.TiffWriter(source, ome=True) as file:
        file.write(places, subifds=1, metadata={"axes": "CYX", **sizes})
        file.write(places.reshape(2, 128, 2, 128, 2).mean((2, 4)), subfiletype=1)
    x, y = np.random.default_rng(seed).integers(0, 60, 2)
    (tmp_path / "job.toml").write_text(f"""
        source = {{type = 'SlideReader', level = {seed % 2}, region = [{x}, {y}, 64, 64], tile_size = 16}}
        modules.small = {{type = 'Downsample', input = 'source'}}
        modules.output = {{type = 'ZarrWriter', input = 'small'}}
    """)
    sluice("run", tmp_path / "job.toml", source, "-o", tmp_path / "a.zarr", "--backend", backend)
    sluice(
        "convert",
        tmp_path / "a.zarr",
        store,
        *set_flags(source__level=1, source__region="3,5,8,8", source__tile_size=4),
    )
    for path, number in [(tmp_path / "a.zarr", 0), (tmp_path / "a.zarr", 2), (store, 0), (store, 1)]:
        predicted = np.array(translation(path, number)[1:]) + np.array(scale(path, number)[1:]) * [1, 2]
        np.testing.assert_allclose(level(path, number)[:, 1, 2], predicted)


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("tile_size", [7, 512])
def test_labels_have_the_levels_and_the_scale_of_their_image(sluice, image, source, version, tile_size):
    store = image(version)
    tifffile.imwrite(source, MASK, resolution=(300, 300))
    labels = store / "labels" / "cells.zarr"
    sluice("convert", source, f"{labels}/", *set_flags(source__tile_size=tile_size))
    assert datasets(labels) == datasets(store)
    for number in range(4):
        assert_same(level(labels, number)[0], MASK[:: 2**number, :: 2**number])
    assert ome(labels)["image-label"]["source"] == {"image": "../../"}
    assert ome(store / "labels")["labels"] == ["cells.zarr"]
    assert "'labels/cells.zarr', read only if" in sluice("inspect", store).stdout


@pytest.mark.parametrize(
    ("mask", "options", "settings", "step", "origin"),
    [
        (MASK[::4, ::4], {}, {}, 2, [0.75, 0.75]),
        (noise((16, 27)), {}, {}, 1.5, [0.5, 0.49]),
        (MASK[::2, ::2], {"resolution": (1e4, 1e4), "resolutionunit": "centimeter"}, {}, 1, [0.25, 0.25]),
        (MASK, {}, {"source__region": "0,0,40,24"}, 0.5, [0, 0]),
        (MASK, {}, {"source__region": "10,20,30,9"}, 0.5, [10, 5]),
        (MASK[:9], {"resolution": (2e4, 2e4), "resolutionunit": "centimeter"}, {}, 0.5, [0, 0]),
    ],
)
def test_a_mask_of_another_size_lies_over_its_image(sluice, image, source, mask, options, settings, step, origin):
    labels = image() / "labels" / "cells.zarr"
    tifffile.imwrite(source, mask, **options)
    sluice("convert", source, labels, *set_flags(**settings))
    assert [scale(labels, number)[1] for number in range(4)] == [step, 2 * step, 4 * step, 8 * step]
    assert translation(labels)[1:] == pytest.approx(origin, abs=0.01)
    assert_same(level(labels, 2), level(labels)[:, ::4, ::4])


def test_labels_follow_another_programs_pyramid_and_unit(sluice, source, store):
    pixels = noise((1, 48, 80))
    steps = [[{"type": "scale", "scale": [1, 250.0 * factor, 250.0 * factor]}] for factor in (1, 3)]
    axes = [{"name": "c", "type": "channel"}, *({"name": name, "type": "space", "unit": "nanometer"} for name in "yx")]
    group = zarr.open_group(store, mode="w")
    write_multiscale([pixels, pixels[:, ::3, :-2:3]], group, axes=axes, coordinate_transformations=steps)
    tifffile.imwrite(source, MASK)
    labels = store / "labels" / "cells.zarr"
    sluice("convert", source, labels, "--set", "source.tile_size=16")
    assert ome(labels)["multiscales"][0]["axes"] == axes
    assert [scale(labels, number) for number in (0, 1)] == [[1, 250, 250], [1, 750, 750]]
    assert_same(level(labels, 1)[0], MASK[::3, :-2:3])


def test_labels_that_cannot_join_their_image_are_refused(sluice, image, source):
    store = image()
    command = ["convert", source, store / "labels" / "cells.zarr"]
    tifffile.imwrite(source, MASK[:9])
    assert "nothing tells where they lie" in sluice(*command, status=1).stderr
    tifffile.imwrite(source, np.stack([MASK] * 5))
    assert "the labels have 5 planes" in sluice(*command, status=1).stderr
    tifffile.imwrite(source, MASK.astype("float32"))
    assert "labels are whole numbers" in sluice(*command, status=1).stderr
    assert not (store / "labels").exists()
    tifffile.imwrite(source, MASK)
    assert "format of their image" in sluice(*command, "--set", "modules.output.zarr_format=2", status=2).stderr
    sluice(*command)
    assert "it also holds 'labels'" in sluice("convert", source, store, status=2).stderr


def test_a_palette_makes_labels_with_its_colours_which_stay_labels(sluice, backend, source, store, tmp_path):
    mask = noise((40, 40)) % 3
    colours = np.zeros((3, 256), "uint16")
    colours[:, :3] = 257 * np.array([[255, 255, 255], [200, 0, 0], [0, 150, 0]]).T
    tifffile.imwrite(source, mask, photometric="palette", colormap=colours)
    sluice("convert", source, store, "--set", "source.tile_size=16")
    assert_same(level(store, 2)[0], mask[::4, ::4])
    (tmp_path / "job.toml").write_text("""
        source.type = 'ZarrReader'
        modules.small = {type = 'Downsample', input = 'source'}
        modules.output = {type = 'ZarrWriter', input = 'small'}
    """)
    sluice("run", tmp_path / "job.toml", store, "-o", tmp_path / "small.zarr", "--backend", backend)
    assert_same(level(tmp_path / "small.zarr")[0], mask[::2, ::2])
    found = [entry["rgba"] for entry in ome(tmp_path / "small.zarr")["image-label"]["colors"]]
    assert found == [[255, 255, 255, 255], [200, 0, 0, 255], [0, 150, 0, 255]]


@pytest.mark.parametrize("has_size", [True, False])
def test_a_mask_on_a_region_keeps_its_own_place_or_is_refused(sluice, source, store, tmp_path, has_size):
    size = {"resolution": (2e4, 2e4), "resolutionunit": "centimeter"}
    tifffile.imwrite(tmp_path / "image.tif", MASK, **size)
    sluice("convert", tmp_path / "image.tif", store, "--set", "source.region=8,4,32,32")
    tifffile.imwrite(source, MASK, **(size if has_size else {}))
    labels = store / "labels" / "cells"
    sluice("convert", source, labels, "--set", "source.region=8,4,32,32")
    assert datasets(labels) == datasets(store)
    sluice("convert", source, labels, "--set", "source.region=40,4,32,32", status=0 if has_size else 1)
    assert translation(labels) == [0, 2, 20 if has_size else 4]
    assert "nothing tells where" in sluice("convert", source, labels, status=1).stderr


def test_a_plain_mask_that_the_reader_calls_labels_is_not_averaged(sluice, backend, source, store, tmp_path):
    tifffile.imwrite(source, MASK)
    (tmp_path / "job.toml").write_text("""
        source = {type = 'SlideReader', labels = true}
        modules.small = {type = 'Downsample', input = 'source'}
        modules.output = {type = 'ZarrWriter', input = 'small'}
    """)
    sluice("run", tmp_path / "job.toml", source, "-o", store, "--backend", backend)
    assert_same(level(store)[0], MASK[::2, ::2])
    assert "image-label" in ome(store)


def test_levels_without_a_scale_go_by_their_shapes(convert, store, tmp_path):
    group = zarr.open_group(tmp_path / "old.zarr", mode="w", zarr_format=2)
    group.create_array("0", data=MASK)
    group.create_array("1", data=MASK[::4, ::4])
    group.attrs["multiscales"] = [{"version": "0.3", "axes": ["y", "x"], "datasets": [{"path": "0"}, {"path": "1"}]}]
    convert(tmp_path / "old.zarr", level=1)
    assert (scale(store), translation(store)) == ([1, 4, 4], [0, 1.5, 1.5])
