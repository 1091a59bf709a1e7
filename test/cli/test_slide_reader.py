"""What SlideReader makes of TIFF files, seen through `sluice convert`."""

import struct

import numpy as np
import pytest
import tensorstore
import tifffile
from slides import change_tag, level, noise, ome, planar, scale, set_flags, smooth

TYPES = [*(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)), "float32", "float64"]


@pytest.fixture
def source(tmp_path):
    return tmp_path / "in.tif"


@pytest.fixture
def convert(sluice, source, tmp_path):
    def run(path=source, status=0, **settings):
        flags = set_flags(**{f"source__{key}": value for key, value in settings.items()})
        result = sluice("convert", path, tmp_path / "out.zarr", "--threads", 4, *flags, status=status)
        if status == 0:
            return level(tmp_path / "out.zarr")
        assert not list(tmp_path.glob("out.zarr*"))
        return result.stderr

    return run


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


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


def test_images_come_as_they_look(convert, source):
    grey = noise((21, 35))
    colours = noise((3, 256), seed=1)
    for stored, options, expected in [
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
        assert_same(convert(), planar(expected))


def test_an_absent_tile_is_zero(convert, source):
    tile = noise((16, 16))
    tifffile.imwrite(source, iter([tile, None, None, tile]), shape=(32, 32), dtype="uint8", tile=(16, 16))
    assert_same(convert()[0], np.block([[tile, 0 * tile], [0 * tile, tile]]))


@pytest.mark.parametrize("axes", ["TCZYX", "ZTCYX", "CZTYX"])
def test_ome_planes_and_levels_find_their_places(convert, source, tmp_path, axes):
    image = noise((2, 3, 4, 40, 60), "uint16")
    stored = image.transpose(["TCZYX".index(axis) for axis in axes])
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    with tifffile.TiffWriter(source, ome=True) as file:
        options = {"tile": (16, 16), "photometric": "minisblack"}
        file.write(stored, subifds=1, metadata={"axes": axes, **sizes}, **options)
        file.write(stored[..., ::2, ::2], subfiletype=1, **options)
        file.write(smooth(10, 15), metadata={"Name": "thumbnail"})
    assert_same(convert(), image)
    assert [axis["name"] for axis in ome(tmp_path / "out.zarr")["multiscales"][0]["axes"]] == list("tczyx")
    assert_same(convert(level=1), image[..., ::2, ::2])
    assert scale(tmp_path / "out.zarr") == [1, 1, 2, 1, 0.5]


def test_levels_of_a_plain_file_leave_out_its_thumbnail_and_label(convert, source):
    image = noise((128, 192, 3))
    with tifffile.TiffWriter(source) as file:
        file.write(image, tile=(32, 32))
        file.write(image[::2, ::2])
        file.write(image[::4, ::4], tile=(16, 16))
        file.write(image[:40, :20], tile=(16, 16), subfiletype=1)
    assert "its last is 1" in convert(level=2, status=2)
    assert_same(convert(level=1), planar(image[::4, ::4]))


def test_stacks_keep_their_planes(convert, source):
    image = noise((2, 3, 2, 20, 30), "uint16")
    tifffile.imwrite(source, image, imagej=True, metadata={"axes": "TZCYX"})
    assert_same(convert(), image.transpose(0, 2, 1, 3, 4))
    tifffile.imwrite(source, image[0, :, 0], photometric="minisblack")
    assert_same(convert(), image[None, 0, :, 0])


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


def test_other_formats_are_named(convert, source, tmp_path):
    for name, content, complaint in [
        ("a.ndpi", b"II*\0", "NDPI"),
        ("a.mrxs", b"\xff\xd8", "MRXS"),
        ("a.dcm", bytes(128) + b"DICM", "DICOM"),
        ("a.svs", b"", "not a TIFF"),
    ]:
        (tmp_path / name).write_bytes(content)
        assert complaint in convert(tmp_path / name, status=1)
    assert "No such file" in convert(tmp_path / "none.svs", status=1)
    assert "must end in one of" in convert(tmp_path / "a.png", status=2)
    tifffile.imwrite(source, noise((8, 8)), extratags=[(65420, 4, 1, 1, True)])
    assert "NDPI" in convert(status=1)
    blocks = "".join(f'<TiffData FirstZ="{z}"><UUID FileName="{z}.tif">urn:uuid:{z}</UUID></TiffData>' for z in (0, 1))
    schema = "http://www.openmicroscopy.org/Schemas/OME/2016-06"
    xml = f'<OME xmlns="{schema}"><Image><Pixels SizeZ="2">{blocks}</Pixels></Image></OME>'
    tifffile.imwrite(source, noise((8, 8)), description=xml, metadata=None)
    assert "several files" in convert(status=1)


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


def test_a_label_in_the_first_page_is_not_the_image(convert, source):
    with tifffile.TiffWriter(source) as file:
        file.write(noise((20, 40, 3)))
        file.write(noise((50, 60, 3)), tile=(16, 16))
    assert_same(convert(), planar(noise((50, 60, 3))))


def test_imagejs_micrometres_are_known_and_a_placeholder_is_not(convert, source, tmp_path):
    for options, size in [
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "\\u00B5m"}}, 0.25),
        ({"resolution": (25.4, 25.4), "resolutionunit": "inch"}, 1),
    ]:
        tifffile.imwrite(source, noise((8, 8)), **options)
        convert()
        assert scale(tmp_path / "out.zarr") == [1, size, size]
