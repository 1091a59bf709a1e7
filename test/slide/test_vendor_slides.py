"""The formats of scanners, on files that are made here and that OpenSlide takes for their makers'."""

import ctypes.util
import json
import os
import shutil

import numpy as np
import openslide
import pytest
import tifffile
import vendor_slides
import zarr
from slides import channels, files, level, planar, scale, set_flags, smooth, translation
from vendor_slides import LABEL, WRITERS

TILE = 64
SCENE = smooth(640, 1168)


def make(vendor, folder, scene=SCENE, **options):
    write, extension = WRITERS[vendor]
    write(folder / f"in{extension}", scene, TILE, **options)
    return folder / f"in{extension}"


def drawn(slide, number=0):
    """What OpenSlide shows of a whole level."""
    rgba = np.asarray(slide.read_region((0, 0), number, slide.level_dimensions[number])).astype(float)
    background = list(bytes.fromhex(slide.properties.get("openslide.background-color", "FFFFFF")))
    alpha = rgba[..., 3:] / 255
    return planar((rgba[..., :3] * alpha + background * (1 - alpha)).round())


@pytest.mark.parametrize(
    ("vendor", "options"),
    [*((vendor, {}) for vendor in WRITERS), ("ventana", {"overlap": 0}), ("trestle", {"overlap": 0})],
)
def test_each_level_has_openslides_pixels_and_pixel_size(sluice, tmp_path, store, vendor, options):
    path = make(vendor, tmp_path, **options)
    slide = openslide.OpenSlide(path)
    assert slide.properties["openslide.vendor"] == vendor
    size = np.array([float(slide.properties[f"openslide.mpp-{axis}"]) for axis in "yx"])
    assert size[1] == 0.25
    for number, factor in enumerate(slide.level_downsamples):
        sluice("convert", path, store, "--set", f"source.level={number}", "--threads", 3)
        found, expected = level(store), drawn(slide, number)
        assert found.shape == expected.shape
        # OpenSlide takes a tile's corner in whole pixels of level 0, and interpolates by what that is off.
        assert np.abs(found - expected).max() <= (0 if factor.is_integer() else 2)
        np.testing.assert_allclose(scale(store)[1:], size * factor)
        np.testing.assert_allclose(translation(store)[1:], size * (factor - 1) / 2)
    assert (
        f"its last is {number}"
        in sluice("convert", path, store, "--set", f"source.level={number + 1}", status=2).stderr
    )
    assert channels(store) == [("Red", "FF0000"), ("Green", "00FF00"), ("Blue", "0000FF")]
    shown = sluice("inspect", path).stdout
    assert vendor in shown
    assert all(f"{width} x {height} pixels" in shown for width, height in slide.level_dimensions)
    has_own_pixels = vendor == "philips" or bool(options)
    assert ("its geometry from OpenSlide" in shown) == has_own_pixels


@pytest.mark.parametrize("vendor", ["trestle", "ventana"])
def test_what_lies_in_an_overlap_is_there_once(sluice, tmp_path, store, vendor):
    sluice("convert", make(vendor, tmp_path), store)
    assert np.abs(level(store).astype(float) - planar(SCENE)).mean() < 1.5


@pytest.mark.parametrize(
    ("vendor", "place", "background"),
    [("philips", (30, 100), [255] * 3), ("mirax", (20, 80), [255, 248, 240]), ("leica", (100, 100), [255] * 3)],
)
def test_what_was_not_scanned_is_background_and_has_no_stain(
    sluice, backend, tmp_path, store, vendor, place, background
):
    path = make(vendor, tmp_path)
    sluice("convert", path, store)
    assert level(store)[:, *place].tolist() == background
    sluice("run", "config/slide.toml", path, "-o", store, "--backend", backend)
    assert level(store)[:, *place].max() < 0.1 < level(store)[:, 300:600, 300:600].max()


def test_a_leica_area_does_not_move_between_the_tiles_of_a_small_level(sluice, tmp_path, store):
    scene = np.zeros((2301, 2503, 3), "uint8")
    scene[:, 2000:] = scene[1900:] = 200
    path = make("leica", tmp_path, scene, margin=2190)
    slide = openslide.OpenSlide(path)
    assert not slide.level_downsamples[1].is_integer()
    sluice("convert", path, store, "--set", "source.level=1")
    assert np.abs(level(store) - drawn(slide, 1)).max() < 64


def test_a_region_with_a_halo_is_cut_from_the_scene(sluice, tmp_path, store):
    path = make("trestle", tmp_path)
    sluice("convert", path, store, *set_flags(source__region="500,90,300,500", source__tile_size=70, source__halo=3))
    np.testing.assert_array_equal(level(store), drawn(openslide.OpenSlide(path))[:, 90:590, 500:800])
    assert translation(store) == [0, 45, 125]


@pytest.mark.parametrize(("vendor", "name"), [("ventana", "macro"), ("philips", "label")])
def test_a_label_is_written_only_when_it_is_asked_for(sluice, tmp_path, store, vendor, name):
    path = make(vendor, tmp_path)
    assert f"image 1, '{name}', read only if" in sluice("inspect", path).stdout
    sluice("convert", path, store, "--set", f"source.image={name}")
    np.testing.assert_array_equal(level(store), planar(LABEL))


@pytest.mark.parametrize("vendor", [vendor for vendor in WRITERS if vendor != "mirax"])
@pytest.mark.parametrize("name", ["slide", "slide.csv", "SLIDE.SVS"])
def test_a_file_is_known_by_its_content(sluice, tmp_path, store, vendor, name):
    path = make(vendor, tmp_path, SCENE[:256, :256])
    sluice("convert", path, store)
    expected = files(store)
    sluice("convert", path.rename(tmp_path / name), store)
    assert files(store) == expected
    assert vendor in sluice("inspect", tmp_path / name).stdout


@pytest.mark.parametrize("vendor", WRITERS)
def test_without_openslide_a_slide_is_refused_and_never_misread(sluice, tmp_path, store, vendor):
    path = make(vendor, tmp_path, SCENE[:256, :256])
    if vendor != "mirax":
        path = path.rename(tmp_path / "plain.tif")
    result = sluice("convert", path, store, status=1, env=os.environ | {"SLUICE_OPENSLIDE": "off"})
    assert vendor in result.stderr.lower().partition("error")[2].partition(": it is")[2]
    assert "needs OpenSlide; install openslide-bin" in result.stderr
    assert not store.exists()


def test_aperio_and_plain_files_need_no_openslide(sluice, data, store):
    path = data / "tiff" / "CMU-1-Small-Region.svs"
    sluice("convert", path, store, env=os.environ | {"SLUICE_OPENSLIDE": "off"})
    slide = openslide.OpenSlide(path)
    np.testing.assert_array_equal(level(store), drawn(slide))
    assert scale(store)[2] == float(slide.properties["openslide.mpp-x"])
    complaint = sluice("convert", path, store, status=2, env=os.environ | {"SLUICE_OPENSLIDE": "/no/such.so"}).stderr
    assert "cannot load the OpenSlide that SLUICE_OPENSLIDE names" in complaint


@pytest.mark.parametrize("vendor", [vendor for vendor in WRITERS if vendor != "dicom"])
def test_the_systems_openslide_gives_the_same_scene(sluice, tmp_path, store, vendor):
    library = ctypes.util.find_library("openslide")
    assert library or not os.environ.get("CI")
    if not library:
        pytest.skip("the system has no OpenSlide")
    path = make(vendor, tmp_path)
    sluice("convert", path, store, env=os.environ | {"SLUICE_OPENSLIDE": library})
    assert np.abs(level(store) - drawn(openslide.OpenSlide(path))).max() <= 1


def test_a_makers_file_that_openslide_does_not_take_is_no_plain_tiff(sluice, tmp_path, store):
    path = make("philips", tmp_path)
    path.write_bytes(path.read_bytes().replace(b"</Array>", b"</Wrong>"))
    assert "seems to be a slide of Philips, but OpenSlide" in sluice("convert", path, store, status=1).stderr
    path = make("mirax", tmp_path)
    shutil.rmtree(tmp_path / "in")
    assert "lack files that belong beside it" in sluice("convert", path, store, status=1).stderr


def test_focal_planes_that_openslide_leaves_out_are_not_lost_silently(sluice, tmp_path, store):
    path = make("hamamatsu", tmp_path, planes=3)
    assert "has further focal planes" in sluice("convert", path, store, status=2).stderr
    sluice("convert", path, store, "--set", "source.image=0")
    np.testing.assert_array_equal(level(store), drawn(openslide.OpenSlide(path)))


def test_a_leica_area_in_fluorescence_is_not_lost_silently(sluice, tmp_path, store):
    path = make("leica", tmp_path)
    text = tifffile.tiffcomment(path)
    area = text[text.rindex("<image>") : text.index("</collection>")]
    tifffile.tiffcomment(path, text.replace(area, area + area.replace("brightfield", "fluorescence")))
    assert "has areas in fluorescence" in sluice("convert", path, store, status=2).stderr


def test_a_damaged_tile_fails_alone(sluice, tmp_path, store):
    path = make("trestle", tmp_path)
    expected = drawn(openslide.OpenSlide(path))
    with tifffile.TiffFile(path) as file:
        start = file.pages[0].dataoffsets[0]
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(100))
    assert "in.tif: the tile at x = 0, y = 0" in sluice("convert", path, store, status=1).stderr
    report = tmp_path / "report.json"
    sluice("convert", path, store, "--set", "job.on_error=skip", "--threads", 4, "--report", report)
    assert json.loads(report.read_text())["events_skipped"] == 1
    expected[:, :1024, :1024] = 0
    np.testing.assert_array_equal(level(store), expected)


def test_the_profile_that_openslide_gives_is_kept(sluice, tmp_path, store):
    vendor_slides.dicom(tmp_path / "in.dcm", SCENE, TILE, profile=b"some profile")
    sluice("convert", tmp_path / "in.dcm", store)
    assert zarr.open_group(store)["icc_profile"][:].tobytes() == b"some profile"
