"""The modules that work on tiles give what others give on the whole image, and the same bytes on each back end."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from slides import block_means, files, level, noise, planar, set_flags, smooth

STAINS = np.array([[0.65, 0.70, 0.29], [0.07, 0.99, 0.11], [0.27, 0.57, 0.78]])


@pytest.fixture
def process(sluice, backend, tmp_path):
    """Runs modules one after another."""

    def run(image, *modules, status=0, **source):
        tifffile.imwrite(tmp_path / "in.tif", image, photometric="rgb" if image.ndim == 3 else "minisblack")
        lines = ["source.type = 'SlideReader'", "[modules]"]
        for place, module in enumerate([*modules, "type = 'ZarrWriter'"]):
            lines.append(f"m{place} = {{{module}, input = '{f'm{place - 1}' if place else 'source'}'}}")
        (tmp_path / "job.toml").write_text("\n".join(lines))
        flags = set_flags(**{f"source__{key}": value for key, value in source.items()})
        for name in (backend, "cpu"):
            arguments = [tmp_path / "job.toml", tmp_path / "in.tif", "-o", tmp_path / f"{name}.zarr", *flags]
            result = sluice("run", *arguments, "--backend", name, status=status)
        assert files(tmp_path / f"{backend}.zarr") == files(tmp_path / "cpu.zarr")
        return result.stderr if status else level(tmp_path / "cpu.zarr")

    return run


def blurred(image, sigma):
    return ndimage.gaussian_filter(image.astype(float), (0, sigma, sigma), mode="nearest")


def separated(image, stains=STAINS):
    densities = -np.log(np.maximum(image, 1) / 255)
    return planar(np.maximum(densities @ np.linalg.inv(stains / np.linalg.norm(stains, axis=1)[:, None]), 0))


def test_filters_leave_no_seams(process):
    image = noise((45, 70, 3))
    modules = "type = 'GaussianFilter', sigma = 1.3", "type = 'SobelFilter'"
    found = process(image, *modules, tile_size="16,11", halo=7)
    gradients = [
        [ndimage.sobel(plane, axis, mode="nearest") for axis in (0, 1)] for plane in blurred(planar(image), 1.3)
    ]
    np.testing.assert_allclose(found, [np.hypot(*pair) for pair in gradients], atol=1e-3)
    np.testing.assert_array_equal(process(image, *modules, halo=6), found)
    assert "needs a halo of 1 pixels, and its tiles have 0" in process(image, *modules, halo=5, status=1)


@pytest.mark.parametrize(("dtype", "factor"), [("uint8", 2), ("int16", 3), ("int64", 4), ("float32", 6)])
def test_downsampling_gives_the_means_of_blocks(process, dtype, factor):
    image = noise((41, 50, 3), dtype)
    for source in ({"tile_size": "12,24", "halo": 5}, {}):
        found = process(image, f"type = 'Downsample', factor = {factor}", **source)
        np.testing.assert_array_equal(found, block_means(planar(image), factor), strict=True)
    assert "does not divide" in process(image, f"type = 'Downsample', factor = {factor}", tile_size=13, status=1)


def test_a_change_of_layout_keeps_the_pixels(process):
    image = noise((21, 33, 3), "uint16")
    modules = [f"type = 'TileLayout', order = '{order}'" for order in ("planar", "interleaved")]
    for chain in (modules[:1], modules):
        np.testing.assert_array_equal(process(image, *chain, tile_size=15, halo=1), planar(image))


def test_stains_are_separated(process):
    image = noise((30, 40, 3))
    np.testing.assert_allclose(process(image, "type = 'StainSeparator'"), separated(image), atol=2e-5)
    found = process(image, f"type = 'StainSeparator', stains = {STAINS[:2].ravel().tolist()}")
    np.testing.assert_allclose(found, separated(image, np.vstack([STAINS[:2], np.cross(*STAINS[:2])])), atol=2e-5)
    assert "mixture" in process(image, "type = 'StainSeparator', stains = [1, 0, 0, 2, 0, 0]", status=2)
    assert "red, green and blue" in process(image[..., 0], "type = 'StainSeparator'", status=1)


def test_the_ready_pipeline_drops_glass_and_fills_it(sluice, backend, tmp_path):
    image = np.full((64, 100, 3), 240, "uint8")
    image[:32, 32:64] = smooth(32, 32)
    image[32:, :32] = 0
    image[40, 70] = 50  # A speck of dust.
    image[63, 97:99] = 50  # Enough for a tile that has only four columns in the image.
    tifffile.imwrite(tmp_path / "in.tif", image, tile=(16, 16))
    flags = ["--backend", backend, "--set", "source.tile_size=32"]
    sluice("run", "config/slide.toml", tmp_path / "in.tif", "-o", tmp_path / "out.zarr", *flags)
    is_kept = np.zeros((64, 100), bool)
    is_kept[:32, 32:64] = is_kept[32:, 96:] = True
    expected = blurred(separated(image), 1) * is_kept
    np.testing.assert_allclose(level(tmp_path / "out.zarr"), expected, atol=2e-5)
    np.testing.assert_allclose(level(tmp_path / "out.zarr", 2), block_means(expected, 4), atol=2e-5)


def test_several_writers_get_stores_in_the_folder(sluice, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", smooth(20, 20))
    flags = set_flags(modules__plain__type="ZarrWriter", modules__plain__input="source")
    for _ in range(2):
        sluice("run", "config/slide.toml", tmp_path / "in.tif", "-o", tmp_path / "out", *flags)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["output.zarr", "plain.zarr"]
    np.testing.assert_array_equal(level(tmp_path / "out" / "plain.zarr"), planar(smooth(20, 20)))
