"""White, windows and ICC profiles."""

import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from slides import channels, files, level, noise, ome, planar, set_flags, smooth


@pytest.fixture
def stains(sluice, backend, source, store):
    def run(path=source, status=0, **settings):
        flags = set_flags(source__tile_size=32, **settings)
        result = sluice("run", "config/slide.toml", path, "-o", store, "--backend", backend, *flags, status=status)
        return level(store) if status == 0 else result.stderr

    return run


def tissue_beside_glass(white):
    image = smooth(32, 128) / 255
    image[:, 64:] = 0.9
    return (image * white).round().astype("uint16")


@pytest.mark.parametrize(
    "options",
    [
        {"ome": True, "metadata": {"SignificantBits": 12}},
        {"extratags": [(281, "H", 3, [4095] * 3, True)]},
        {"bitspersample": 12},
    ],
    ids=["OME", "MaxSampleValue", "packed"],
)
def test_twelve_bits_are_white_at_4095_also_behind_a_store(sluice, stains, source, tmp_path, options):
    tifffile.imwrite(source, tissue_beside_glass(65535), photometric="rgb")
    expected = stains()
    assert expected[..., :64].any()
    assert not expected[..., 64:].any()
    tifffile.imwrite(source, tissue_beside_glass(4095), photometric="rgb", **options)
    np.testing.assert_allclose(stains(), expected, atol=0.01)
    np.testing.assert_allclose(stains(modules__tissue__glass=0.05), expected, atol=0.01)
    assert "set white = 4095" in stains(modules__tissue__glass=0.8, status=1)
    sluice("convert", source, tmp_path / "a.zarr")
    np.testing.assert_allclose(stains(tmp_path / "a.zarr"), expected, atol=0.01)


@pytest.mark.parametrize(("white", "dtype"), [(4095, "uint16"), (255, "float32")])
def test_a_white_that_is_in_doubt_is_asked_for(stains, source, white, dtype):
    tifffile.imwrite(source, tissue_beside_glass(white).astype(dtype), photometric="rgb")
    assert "is in doubt" in stains(status=1)
    found = stains(modules__tissue__white=white, modules__stains__white=white)
    assert found[..., :64].any()
    assert not found[..., 64:].any()


def test_white_stays_the_same_behind_a_filter(sluice, backend, stains, source, store, tmp_path):
    tifffile.imwrite(source, smooth(32, 32))
    expected = stains()
    (tmp_path / "job.toml").write_text("""
        source = {type = 'SlideReader', halo = 4}
        modules.smooth = {type = 'GaussianFilter', input = 'source', sigma = 1}
        modules.stains = {type = 'StainSeparator', input = 'smooth'}
        modules.output = {type = 'ZarrWriter', input = 'stains'}
    """)
    sluice("run", tmp_path / "job.toml", source, "-o", store, "--backend", backend)
    assert np.abs(level(store) - expected).mean() < 0.01 < expected.mean()


def test_stains_have_names(stains, source, store):
    tifffile.imwrite(source, smooth(32, 32))
    stains()
    assert [name for name, _ in channels(store)] == ["Haematoxylin", "Eosin", "DAB"]


def test_a_window_spans_what_a_channel_holds(convert, source, store):
    image = np.stack([np.linspace(-5, 700, 400), np.full(400, np.nan), np.full(400, 3)]).reshape(3, 20, 20)
    image[0, 1, :2] = np.nan, np.inf
    tifffile.imwrite(source, image, photometric="minisblack", metadata={"axes": "CYX"})
    convert()
    windows = [entry["window"] for entry in ome(store)["omero"]["channels"]]
    assert [(window["start"], window["end"]) for window in windows] == [(-5, 700), (0, 1), (0, 3)]


@pytest.mark.parametrize("version", [2, 3])
def test_a_profile_is_kept_and_the_manual_applies_it(sluice, source, tmp_path, monkeypatch, version):
    profile = imagecodecs.cms_profile("adobergb")
    pixels = noise((20, 30, 3))
    tifffile.imwrite(source, pixels, iccprofile=profile)
    flags = set_flags(modules__output__zarr_format=version)
    for _ in range(2):
        sluice("convert", source, tmp_path / "first.zarr", *flags)
    sluice("convert", tmp_path / "first.zarr", tmp_path / "slide.zarr", *flags)
    assert files(tmp_path / "slide.zarr") == files(tmp_path / "first.zarr")
    np.testing.assert_array_equal(level(tmp_path / "slide.zarr"), planar(pixels))
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (sluice.root / "docs" / "zarr.md").read_text(), re.DOTALL)[1], names)
    srgb = imagecodecs.cms_profile("srgb")
    expected = imagecodecs.cms_transform(pixels, profile, srgb, colorspace="rgb", outcolorspace="rgb")
    np.testing.assert_allclose(np.asarray(names["in_srgb"]), expected, atol=1)


def test_the_end_of_a_viewers_slider_is_not_white(sluice, stains, source, tmp_path):
    tifffile.imwrite(source, tissue_beside_glass(65535), photometric="rgb")
    expected = stains()
    sluice("convert", source, tmp_path / "a.zarr", "--set", "modules.output.zarr_format=2")
    attributes = tmp_path / "a.zarr" / ".zattrs"
    attributes.write_text(attributes.read_text().replace("65535", "255"))
    np.testing.assert_array_equal(stains(tmp_path / "a.zarr"), expected)
