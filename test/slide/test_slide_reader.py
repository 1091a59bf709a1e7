"""What SlideReader makes of TIFF files, seen through `sluice convert`."""

import struct

import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest
import tensorstore
import tifffile
import zarr
from slides import assert_same, change_tag, noise, planar, scale, smooth

TYPES = [*(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)), "float32", "float64"]


@pytest.mark.parametrize(
    "name",
    [
        "BigTIFFMotorola.tif",
        "CMU-1-Small-Region.svs",
        "boxes.tiff",
        "int16_zstd.tif",
        "multi-channel-z-series.ome.tif",
        "planar-rgb-u8.tif",
        "predictor-3-rgb-f32.tif",
        "tiled-jpeg-ycbcr.tif",
        "tiled-rgb-u8.tif",
    ],
)
def test_real_files_read_back_as_tifffile_reads_them(convert, data, tmp_path, name):
    found = convert(data / "tiff" / name)
    with tifffile.TiffFile(data / "tiff" / name) as file:
        series, is_jpeg = file.series[0], file.pages[0].compression == 7
        axes = series.axes.replace("S", "C")
        expected = series.asarray().transpose([axes.index(axis) for axis in "TCZYX" if axis in axes])
    expected = expected if "C" in axes else expected[None]
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert np.abs(found.astype(float) - expected).mean() < 1 if is_jpeg else np.array_equal(found, expected)
    other = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{tmp_path}/out.zarr/0"}).result()
    assert_same(other.read().result(), found)


def test_an_aperio_slide_has_its_pixel_size_and_no_thumbnail_for_a_level(convert, data, tmp_path):
    path = data / "tiff" / "CMU-1-Small-Region.svs"
    assert "has no level 1" in convert(path, level=1, status=2)
    convert(path, region="0,0,9,9")
    assert scale(tmp_path / "out.zarr") == [1, 0.499, 0.499]


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_options_reads_back(convert, source, seed):
    generator = np.random.default_rng(seed)

    def pick(*choices):
        return choices[generator.integers(len(choices))]

    height, width = map(int, generator.integers(2, 100, 2))
    image = noise((height, width, pick(1, 2, 3, 4, 5)), TYPES[seed % len(TYPES)], seed)
    compression = [None, "lzw", "zlib", "packbits", "zstd"][seed // 8]
    options = pick({"tile": (pick(16, 48), pick(16, 32))}, {"rowsperstrip": pick(1, 7, 200)})
    if compression and (image.itemsize < 8 or image.dtype.kind == "f"):
        options["predictor"] = pick(True, False)
    stored = image[..., 0]
    if image.shape[2] > 1:
        options["planarconfig"] = pick("contig", "separate")
        stored = image if options["planarconfig"] == "contig" else planar(image)
    order = pick("<", ">")
    photometric = "rgb" if image.shape[2] in {3, 4} else "minisblack"
    tifffile.imwrite(
        source,
        stored,
        photometric=photometric,
        compression=compression,
        byteorder=order,
        bigtiff=pick(True, False),
        **options,
    )
    x, y = pick((0, 0), (width // 3, height // 2))
    settings = pick({}, {"tile_size": f"{pick(16, 13)},{pick(48, 9)}"}) | {"halo": pick(0, 0, 3)}
    assert_same(convert(region=f"{x},{y},{width - x},{height - y}", **settings), planar(image)[:, y:, x:])


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "jpeg", "tile": (32, 48)},
        {"compression": "jpeg", "rowsperstrip": 16},
        {"compression": "jpeg", "tile": (32, 32), "compressionargs": {"outcolorspace": "rgb"}, "subsampling": (1, 1)},
        {"compression": "jpeg2000", "tile": (32, 48)},
        {"compression": "jpeg2000", "rowsperstrip": 16},
        {"compression": 33005, "tile": (64, 64)},
    ],
    ids=str,
)
def test_lossy_codecs_read_as_tifffile_reads_them(convert, source, options):
    tifffile.imwrite(source, smooth(70, 90), photometric="rgb", **options)
    assert np.abs(convert() - planar(tifffile.imread(source)).astype(float)).mean() < 1


def test_jpeg_2000_has_16_bits_and_aperios_ycbcr(convert, source):
    lossless = {"compression": "jpeg2000", "compressionargs": {"reversible": True, "mct": False}, "tile": (32, 32)}
    tifffile.imwrite(source, noise((40, 50), "uint16"), **lossless)
    assert_same(convert(), planar(noise((40, 50), "uint16")))
    rgb = smooth(40, 50).astype(float)
    luma = rgb @ [0.299, 0.587, 0.114]
    ycbcr = np.stack([luma, 128 + (rgb[..., 2] - luma) / 1.772, 128 + (rgb[..., 0] - luma) / 1.402], -1)
    tifffile.imwrite(source, ycbcr.round().astype("uint8"), photometric="rgb", **lossless)
    change_tag(source, "Compression", value=33003)
    assert np.abs(convert() - planar(rgb)).max() <= 1


def test_values_are_those_that_are_stored_unless_the_image_is_rendered(convert, source):
    grey = noise((21, 35))
    colours = noise((3, 256), seed=1)
    for stored, options, rendered in [
        (grey > 99, {"photometric": "minisblack"}, np.uint8(255) * (grey > 99)),
        (grey > 99, {"photometric": "miniswhite", "tile": (16, 16)}, np.uint8(255) * (grey <= 99)),
        (grey, {"photometric": "miniswhite"}, 255 - grey),
        (grey >> 4, {"bitspersample": 4}, (grey >> 4) * np.uint8(17)),
        (grey * np.uint16(16), {"bitspersample": 12}, grey * np.uint16(16)),
        (grey.astype("float16") / -7, {}, (grey.astype("float16") / -7).astype("float32")),
        (grey, {"photometric": "palette", "colormap": colours * np.uint16(257)}, colours.T[grey]),
        (np.dstack([grey, grey]), {"photometric": "miniswhite", "extrasamples": [2]}, np.dstack([255 - grey, grey])),
    ]:
        tifffile.imwrite(source, stored, **options)
        assert_same(convert(), planar(stored).astype(rendered.dtype))
        assert_same(convert(render="true"), planar(rendered))


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "background"),
    [
        ((16, 16), "uint8", {}, [0]),
        ((16, 16, 3), "uint8", {}, [255] * 3),
        ((16, 16, 4), "uint16", {"photometric": "rgb"}, [65535] * 3 + [0]),
        ((16, 16, 3), "uint16", {"photometric": "rgb", "extratags": [(281, "H", 3, [4095] * 3, True)]}, [4095] * 3),
        ((16, 16, 3), "uint16", {"photometric": "minisblack", "planarconfig": "contig"}, [0] * 3),
        ((16, 16), "float32", {"extratags": [(42113, "s", 0, "-9999", True)]}, [-9999]),
    ],
)
def test_an_absent_tile_is_background(convert, source, shape, dtype, options, background):
    tile = noise(shape, dtype)
    tifffile.imwrite(source, iter([tile, None]), shape=(16, 32, *shape[2:]), dtype=dtype, tile=(16, 16), **options)
    found = convert()
    assert_same(found[..., :16], planar(tile))
    assert (found[..., 16:] == np.array(background)[:, None, None]).all()


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("layout", [{"tile": (16, 32)}, {"rowsperstrip": 7}], ids=["tiles", "strips"])
def test_an_image_is_upright(convert, source, store, orientation, layout):
    image = noise((45, 70, 3))
    tags = [(274, "H", 1, orientation, True)]
    tifffile.imwrite(source, image, extratags=tags, resolution=(4000, 2000), resolutionunit="centimeter", **layout)
    picture = PIL.Image.fromarray(image)
    picture.getexif()[274] = orientation
    expected = planar(np.asarray(PIL.ImageOps.exif_transpose(picture)))
    assert_same(convert(), expected)
    assert scale(store)[1:] == ([5, 2.5] if orientation < 5 else [2.5, 5])
    assert_same(convert(region="5,9,30,31", tile_size=16, halo=2), expected[:, 9:40, 5:35])


@pytest.mark.parametrize("text", ["0.2520", "0,2520", " 2.52e-1"])
def test_an_aperio_pixel_size_may_have_a_decimal_comma(convert, source, store, text):
    description = f"Aperio Image Library v1\n64x64 (32x32) RAW|AppMag = 40|MPP ={text}|Left = 1,5"
    tifffile.imwrite(source, noise((32, 32, 3)), tile=(32, 32), description=description, metadata=None)
    convert()
    assert scale(store) == [1, 0.252, 0.252]


def test_a_wide_image_in_strips_gets_lower_tiles(convert, source, store):
    image = np.broadcast_to(noise((8, 1, 9000), "uint16"), (8, 300, 9000))
    tifffile.imwrite(source, image, rowsperstrip=4, compression="zstd", metadata={"axes": "CYX"})
    assert_same(convert(), image)
    assert zarr.open_array(store / "0").chunks == (1, 256, 512)


@pytest.mark.parametrize("compression", ["zlib", "zstd", "lzw", "jpeg", "jpeg2000", None])
def test_a_damaged_tile_is_named(convert, source, compression):
    tifffile.imwrite(source, noise((64, 64, 3)), tile=(32, 32), compression=compression)
    with tifffile.TiffFile(source) as file:
        counts = list(file.pages[0].databytecounts)
    counts[2] -= counts[2] // 4
    change_tag(source, "TileByteCounts", value=counts)
    assert "in.tif: the tile at x = 0, y = 32" in convert(status=1)


@pytest.mark.parametrize(
    ("tag", "change", "complaint"),
    [
        ("Compression", {"value": 54321}, "the compression 54321 is not supported"),
        ("Compression", {"value": 6}, "not supported"),
        ("TileOffsets", {"count": 12}, "fewer tiles"),
        ("ImageWidth", {"value": 40}, "more tiles"),
        ("ImageWidth", {"value": 4_000_000_000}, "in.tif"),
        ("TileWidth", {"value": 2**30}, "limit of 1 GiB"),
        ("BitsPerSample", {"value": 24}, "samples of 24 bits are not supported"),
    ],
)
def test_an_unsound_header_is_refused(convert, source, tag, change, complaint):
    tifffile.imwrite(source, noise((64, 64)), tile=(16, 16), compression="zlib")
    change_tag(source, tag, **change)
    assert complaint in convert(status=1)


def test_a_file_that_is_cut_short_or_loops_is_refused(convert, source):
    tifffile.imwrite(source, noise((64, 64)), tile=(16, 16))
    whole = source.read_bytes()
    source.write_bytes(whole[:-100])
    assert "x = 48, y = 48: it lies past the end of the file" in convert(status=1)
    end = 10 + 12 * struct.unpack_from("<H", whole, 8)[0]
    source.write_bytes(whole[:end] + struct.pack("<I", 8) + whole[end + 4 :])
    assert "in.tif" in convert(status=1)


def test_what_is_no_slide_is_named(convert, tmp_path):
    for name, content, complaint in [
        ("a.ndpi", b"II*\0", "Cannot read TIFF header"),
        ("a.mrxs", b"\xff\xd8", "MIRAX"),
        ("a.dcm", bytes(128) + b"DICM", "DICOM"),
        ("a.svs", b"", "not a TIFF"),
    ]:
        (tmp_path / name).write_bytes(content)
        assert complaint in convert(tmp_path / name, status=1)
    assert "No such file" in convert(tmp_path / "none.svs", status=1)
    assert "must end in one of" in convert(tmp_path / "a.png", status=2)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"region": "4,4,5,1"}, "within the level's 8 x 8 pixels"),
        ({"region": "1,2"}, "a width and a height"),
        ({"tile_size": 0}, "from 1 to"),
        ({"tile_size": 100_000}, "limit of 1 GiB"),
        ({"halo": -1}, "from 0 to"),
    ],
)
def test_a_wrong_setting_is_refused(convert, source, settings, complaint):
    tifffile.imwrite(source, noise((8, 8)))
    assert complaint in convert(status=2, **settings)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_packbits_has_predictors_too(convert, source, dtype, order):
    image = noise((20, 21, 3), dtype)
    options = {"compression": "packbits", "predictor": True, "byteorder": order, "bigtiff": dtype == "int16"}
    tifffile.imwrite(source, image, photometric="rgb", **options)
    assert_same(convert(), planar(image))


def test_jpeg_2000_with_its_own_colour_transform_is_converted_once(convert, source):
    tifffile.imwrite(source, smooth(70, 90), compression=33003, tile=(64, 64))
    assert np.abs(convert() - planar(smooth(70, 90)).astype(float)).mean() < 1


def test_imagejs_micrometres_are_known_and_a_placeholder_is_not(convert, source, tmp_path):
    for options, size in [
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "\\u00B5m"}}, 0.25),
        ({"resolution": (25.4, 25.4), "resolutionunit": "inch"}, 1),
    ]:
        tifffile.imwrite(source, noise((8, 8)), **options)
        convert()
        assert scale(tmp_path / "out.zarr") == [1, size, size]
