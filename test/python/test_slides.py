"""Slides and their tiles from Python."""

import numpy as np
import pytest
import tifffile
import zarr
from scipy import ndimage
from slides import noise, planar, validate

import sluice

IMAGE = np.random.default_rng(3).integers(0, 200, (3, 45, 70), "uint8")


@pytest.fixture
def slide(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.moveaxis(IMAGE, 0, -1), tile=(16, 16), compression="zlib")
    return tmp_path / "in.tif"


def through(backend, slide, function, **options):
    pipeline = sluice.Pipeline(backend=backend, batch=4)
    pipeline.add("source", "SlideReader", files=[slide], tile_size=[21, 15], halo=2)
    pipeline.add_producer("f", function, inputs={"tiles": "source"}, returns=sluice.Tile, host=True, **options)
    pipeline.add("out", "ZarrWriter", input="f", path=slide.parent / "out.zarr")
    assert len(list(pipeline.run(outputs=[]))) == 12
    validate(slide.parent / "out.zarr")
    return zarr.open_group(slide.parent / "out.zarr")["0"][...]


def test_read_slide_takes_the_readers_keys(tmp_path):
    images = [noise((700, 600, 3)), noise((20, 30)) > 99]
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        for image in images:
            file.write(image, photometric="rgb" if image.ndim == 3 else "minisblack")
    with pytest.raises(sluice.ConfigError, match="holds 2 images"):
        sluice.read_slide(tmp_path / "in.tif")
    np.testing.assert_array_equal(sluice.read_slide(tmp_path / "in.tif", image=0), planar(images[0]))
    np.testing.assert_array_equal(sluice.read_slide(tmp_path / "in.tif", image=1, render=True)[0], 255 * images[1])
    zarr.create_array(tmp_path / "in.zarr", data=images[0])
    np.testing.assert_array_equal(sluice.read_slide(tmp_path / "in.zarr", axes="yxc"), planar(images[0]))


def test_a_region_or_a_level_arrives_on_the_device(backend, slide):
    found = sluice.read_slide(slide, region=(5, 17, 60, 20), device=backend)
    assert found.device == sluice.Device(backend)
    np.testing.assert_array_equal(np.asarray(found), IMAGE[:, 17:37, 5:65], strict=True)
    stack = np.random.default_rng(4).random((2, 3, 2, 530, 20), "float32")
    tifffile.imwrite(slide, stack, ome=True, photometric="minisblack", metadata={"axes": "TCZYX"})
    np.testing.assert_array_equal(np.asarray(sluice.read_slide(slide, device=backend)), stack, strict=True)
    with pytest.raises(sluice.ConfigError, match="has no level 1"):
        sluice.read_slide(slide, level=1)


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize("compression", [None, "jpeg"])
def test_tiles_that_the_device_loads_make_one_array(backend, slide, compression):
    tifffile.imwrite(slide, ndimage.gaussian_filter(IMAGE[0], 2), tile=(16, 16), compression=compression)
    found = np.asarray(sluice.read_slide(slide, region=(5, 17, 60, 20), device=backend, decoder="gpu"))
    np.testing.assert_allclose(found, tifffile.imread(slide)[None, 17:37, 5:65], atol=2 if compression else 0)
    with pytest.raises(sluice.ConfigError, match="it must be cpu or gpu"):
        sluice.read_slide(slide, decoder="fast")


def test_a_batch_is_one_padded_array_with_each_tiles_place(backend, slide):
    padded = np.pad(IMAGE, [(0, 0), (2, 20), (2, 20)])
    sizes = []

    def box_sums(tiles):
        assert tiles.is_contiguous()
        sizes.append(len(tiles))
        for pixels, at in zip(np.asarray(tiles), tiles.places, strict=True):
            np.testing.assert_array_equal(pixels, padded[:, at.y : at.y + 19, at.x : at.x + 25])
        windows = np.lib.stride_tricks.sliding_window_view(np.asarray(tiles), (3, 3), (2, 3))
        return windows.sum((-1, -2), dtype="int16")

    expected = ndimage.correlate(IMAGE.astype("int16"), np.ones((1, 3, 3)), mode="constant")
    np.testing.assert_array_equal(through(backend, slide, box_sums, batched=True), expected, strict=True)
    assert max(sizes) == 4


def test_a_function_of_one_tile_may_drop_it_and_change_its_channels(backend, slide):
    found = through(backend, slide, lambda tiles: np.asarray(tiles)[1] > 99 if tiles.place.x > 0 else None)
    np.testing.assert_array_equal(found, np.uint8((IMAGE[1:2] > 99) & (np.arange(70) >= 21)), strict=True)


def test_a_result_that_is_no_tile_is_refused(slide):
    with pytest.raises(sluice.Error, match=r"the shape \(3, 18, 25\), but a tile has"):
        through("cpu", slide, lambda tiles: tiles[:, 1:])
    assert not list(slide.parent.glob("out*"))


def test_a_model_on_tiles_equals_the_model_on_the_whole_image(python, examples, backend, slide):
    torch = pytest.importorskip("torch")
    if backend == "emulated":
        pytest.skip("PyTorch cannot use that device's memory")
    example = examples.folder / "slide_model.py"
    script = f"import runpy; runpy.run_path({str(example)!r}, run_name='__main__')"
    image = np.tile(IMAGE, (1, 7, 7))
    image[:, 256:, :256] = 255
    tifffile.imwrite(slide, np.moveaxis(image, 0, -1))
    python(script, slide, slide.parent / "out.zarr", backend)
    torch.manual_seed(0)
    expected = torch.nn.Conv2d(3, 2, 5, padding=2)(torch.from_numpy(image) / 255).detach().numpy()
    expected[:, 256:, :256] = 0
    np.testing.assert_allclose(np.asarray(sluice.read_slide(slide.parent / "out.zarr")), expected, atol=1e-5)
