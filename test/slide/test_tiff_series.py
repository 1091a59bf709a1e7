"""Which images a TIFF has, and their channels, planes, levels and units."""

import numpy as np
import PIL.Image
import pytest
import tifffile
from slides import assert_same, channels, noise, ome, planar, scale, smooth

SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"


def units(store):
    return {axis["name"]: axis.get("unit") for axis in ome(store)["multiscales"][0]["axes"]}


@pytest.mark.parametrize("axes", ["TCZYX", "ZTCYX", "CZTYX"])
@pytest.mark.parametrize("is_ome", [True, False])
def test_planes_and_levels_find_their_places(convert, source, store, axes, is_ome):
    image = noise((2, 3, 4, 40, 60), "uint16")
    stored = image.transpose(["TCZYX".index(axis) for axis in axes])
    sizes = {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2}
    times = {"TimeIncrement": 250, "TimeIncrementUnit": "ms"}
    with tifffile.TiffWriter(source, ome=is_ome) as file:
        options = {"tile": (16, 16), "photometric": "minisblack"}
        file.write(stored, subifds=1, metadata={"axes": axes, **sizes, **times}, **options)
        file.write(stored[..., ::2, ::2], subfiletype=1, **options)
        file.write(smooth(10, 15), metadata={"Name": "thumbnail"})
    assert_same(convert(), image)
    assert list(units(store)) == list("tczyx")
    assert_same(convert(level=1), image[..., ::2, ::2])
    assert scale(store) == ([0.25, 1, 2, 1, 0.5] if is_ome else [1, 1, 1, 2, 2])


@pytest.mark.parametrize(
    ("size", "unit", "micrometres"),
    [(2, "mm", 2000), (3, "Å", 3e-4), (5000, "pm", 0.005), (1, "thou", 25.4), ("0,5", "µm", 0.5), (2, "pixel", None)],
)
def test_ome_units_become_micrometres(convert, source, store, size, unit, micrometres):
    sizes = "".join(f' PhysicalSize{axis}="{size}" PhysicalSize{axis}Unit="{unit}"' for axis in "XY")
    xml = f'<OME xmlns="{SCHEMA}"><Image><Pixels{sizes}><TiffData/></Pixels></Image></OME>'
    tifffile.imwrite(source, noise((8, 8)), description=xml.encode(), metadata=None)
    convert()
    assert scale(store)[2] == pytest.approx(micrometres or 1)
    assert units(store)["x"] == (micrometres and "micrometer")


@pytest.mark.parametrize("version", [2, 3])
def test_ome_channels_keep_their_names_and_colours_through_two_stores(sluice, source, store, tmp_path, version):
    names = ["DAPI", 'CD8 <α> & "β"', "=PanCK"]  # noqa: RUF001
    metadata = {"axes": "CYX", "Channel": {"Name": names, "Color": [65535, -16776961, 0xFF8000FF]}}
    tifffile.imwrite(source, noise((3, 20, 20), "uint16"), ome=True, photometric="minisblack", metadata=metadata)
    expected = list(zip(names, ["0000FF", "FF0000", "FF8000"], strict=True))
    sluice("convert", source, store, "--set", f"modules.output.zarr_format={version}")
    assert channels(store) == expected
    sluice("convert", store, tmp_path / "again.zarr")
    assert channels(tmp_path / "again.zarr") == expected
    assert "channel 0    'DAPI', #0000FF" in sluice("inspect", source).stdout


@pytest.mark.parametrize("has_companion", [False, True])
def test_an_ome_tiff_in_several_files_is_one_image(convert, tmp_path, has_companion):
    image = noise((3, 20, 30))
    blocks = "".join(
        f'<TiffData FirstC="{c}"><UUID FileName="{c}.tif">urn:uuid:{c}</UUID></TiffData>' for c in range(3)
    )
    whole = f'<Image><Pixels DimensionOrder="XYCZT" SizeC="3">{blocks}</Pixels></Image>'
    (tmp_path / "set.companion.ome").write_text(f'<OME xmlns="{SCHEMA}">{whole}</OME>')
    for c in range(3):
        content = '<BinaryOnly MetadataFile="set.companion.ome"/>' if has_companion else whole
        xml = f'<OME xmlns="{SCHEMA}" UUID="urn:uuid:{c}">{content}</OME>'
        tifffile.imwrite(tmp_path / f"{c}.tif", image[c], description=xml, metadata=None, tile=(16, 16))
    assert_same(convert(tmp_path / "1.tif"), image)
    tifffile.imwrite(tmp_path / "2.tif", image[2], ome=True, tile=(16, 16))
    assert "belongs to another image" in convert(tmp_path / "1.tif", status=1)
    (tmp_path / "2.tif").unlink()
    assert "of which '2.tif' is missing" in convert(tmp_path / "1.tif", status=1)
    xml = f'<OME xmlns="{SCHEMA}" UUID="urn:uuid:1">{whole.replace("0.tif", "../0.tif")}</OME>'
    tifffile.imwrite(tmp_path / "1.tif", image[1], description=xml, metadata=None)
    assert "lies outside its folder" in convert(tmp_path / "1.tif", status=1)


@pytest.mark.parametrize("kind", ["ome", "shaped", "bare"])
def test_several_images_are_listed_and_one_is_chosen(sluice, convert, source, kind):
    images = [noise((20, 40, 3)), noise((50, 60, 3), seed=1)]
    with tifffile.TiffWriter(source, ome=kind == "ome") as file:
        for image, name in zip(images, ["left", "right"], strict=True):
            file.write(image, metadata=None if kind == "bare" else {"Name": name})
    complaint = convert(status=2)
    assert all(words in complaint for words in ["holds 2 images", "source.image=0", "40 x 20", "60 x 50"])
    assert "60 x 50 pixels" in sluice("inspect", source).stdout
    assert "has no image '2'" in convert(image=2, status=2)
    assert_same(convert(image=0), planar(images[0]))
    assert_same(convert(image=1 if kind == "bare" else "Right"), planar(images[1]))


@pytest.mark.parametrize(
    "label", [{"metadata": {"Name": "label image"}}, {"description": "Label", "metadata": None}, {"subfiletype": 1}]
)
def test_a_label_that_comes_first_and_is_larger_is_not_the_image(convert, source, label):
    with tifffile.TiffWriter(source, ome="Name" in (label.get("metadata") or {})) as file:
        file.write(noise((70, 90, 3)), **label)
        file.write(noise((50, 60, 3)), tile=(16, 16))
    assert_same(convert(), planar(noise((50, 60, 3))))


def test_levels_of_a_plain_file_leave_out_its_thumbnail_and_label(convert, source):
    image = noise((128, 192, 3))
    with tifffile.TiffWriter(source) as file:
        file.write(image, tile=(32, 32), metadata=None)
        file.write(image[::2, ::2], metadata=None)
        file.write(image[::4, ::4], tile=(16, 16), metadata=None)
        file.write(image[:40, :20], tile=(16, 16), subfiletype=1, metadata=None)
    assert "its last is 1" in convert(level=2, status=2)
    assert_same(convert(level=1), planar(image[::4, ::4]))
    assert_same(convert(image="thumbnail"), planar(image[::2, ::2]))


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize("order", "<>")
def test_stacks_keep_their_planes(convert, source, truncate, order):
    image = noise((2, 3, 2, 20, 30), "uint16")
    options = {"truncate": truncate, "byteorder": order}
    tifffile.imwrite(source, image, imagej=True, metadata={"axes": "TZCYX"}, **options)
    assert_same(convert(), image.transpose(0, 2, 1, 3, 4))
    tifffile.imwrite(source, image[0, :, 0], photometric="minisblack", **options)
    assert_same(convert(), image[None, 0, :, 0])
    source.write_bytes(source.read_bytes()[:-700])
    assert "in.tif" in convert(status=1)


def test_a_metamorph_stack_keeps_its_planes(convert, source):
    image = noise((4, 20, 30), "uint16")
    tifffile.imwrite(source, image[0], metadata=None, extratags=[(33629, "2I", 4, [1] * 8, True)])
    source.write_bytes(source.read_bytes() + image[1:].tobytes())
    assert_same(convert(), image[None])


def test_a_description_that_no_longer_fits_is_ignored(convert, source):
    PIL.Image.fromarray(noise((20, 30))).save(source, description='{"shape": [5, 40, 70]}')
    assert_same(convert(), planar(noise((20, 30))))


@pytest.mark.parametrize("order", "<>")
def test_imagej_gives_its_units_labels_tables_and_ranges(convert, source, store, order):
    ramp, dark = np.arange(256, dtype="uint8"), np.zeros(256, "uint8")
    metadata = {
        "axes": "TZCYX",
        "unit": "nm",
        "spacing": 3,
        "zunit": "um",
        "finterval": 2,
        "tunit": "min",
        "Labels": ["Kern\nmore", "Aktin µ"] * 6,
        "LUTs": [np.stack([dark, ramp, ramp]), np.stack([ramp, dark, ramp])],
        "Ranges": (10.0, 900.0, 0.0, 40.0),
    }
    options = {"imagej": True, "byteorder": order, "resolution": (0.01, 0.02)}
    tifffile.imwrite(source, noise((2, 3, 2, 8, 8), "uint16"), metadata=metadata, **options)
    convert()
    assert scale(store) == pytest.approx([120, 1, 3, 0.05, 0.1])
    assert units(store) == {"t": "second", "c": None, **dict.fromkeys("zyx", "micrometer")}
    assert channels(store) == [("Kern", "00FFFF"), ("Aktin µ", "FF00FF")]
    assert [entry["window"]["end"] for entry in ome(store)["omero"]["channels"]] == [900, 40]


def test_imagejs_tables_change_no_value(convert, source, store):
    image = np.full((8, 8), 100, "uint16")
    tifffile.imwrite(
        source, image, photometric="miniswhite", description="ImageJ=1.54f\nmin=0\nmax=200\n", metadata=None
    )
    assert_same(convert()[0], image)
    assert ome(store)["omero"]["channels"][0]["inverted"]
    bands = np.tile(np.arange(256, dtype="uint16") // 32 * 9000, (3, 1))
    for table, are_labels in [(bands, False), (noise((3, 256), "uint16"), True)]:
        tifffile.imwrite(source, noise((8, 8)), imagej=True, colormap=table)
        assert_same(convert()[0], noise((8, 8)))
        assert ("image-label" in ome(store)) == are_labels


def test_a_qptiff_has_channels_levels_and_no_label(sluice, convert, source, store):
    image = noise((3, 64, 96), "uint16")
    marks = [
        "<Name>DAPI</Name>",
        "<Name>Cy5</Name><Biomarker>CD8</Biomarker>",
        "<Biomarker><Name>CD4</Name></Biomarker>",
    ]

    def write(file, pixels, kind, more="", **options):
        xml = f"<ImageType>{kind}</ImageType>{more}"
        root = "PerkinElmer-QPI-ImageDescription"
        description = f'<?xml version="1.0" encoding="utf-16"?>\r\n<{root}>{xml}</{root}>'
        file.write(pixels, description=description, software="PerkinElmer-QPI", metadata=None, **options)

    with tifffile.TiffWriter(source) as file:
        size = {"resolution": (20_000, 20_000), "resolutionunit": "centimeter"}
        for c, colour in enumerate(["0,0,255", "255,128,0", "0,255,0"]):
            write(file, image[c], "FullResolution", f"{marks[c]}<Color>{colour}</Color>", tile=(32, 32), **size)
        write(file, smooth(16, 24), "Thumbnail")
        for factor, layout in [(2, {"tile": (32, 32)}), (4, {})]:
            for plane in image:
                write(file, plane[::factor, ::factor], "ReducedResolution", subfiletype=1, **layout)
        write(file, smooth(30, 20), "Overview")
        write(file, smooth(20, 20), "Label")
    with tifffile.TiffFile(source) as file:
        assert file.series[0].axes == "CYX"
        for number, stored in enumerate(file.series[0].levels):
            assert_same(convert(level=number), stored.asarray())
    assert number == 2
    assert scale(store) == [1, 2, 2]
    assert channels(store) == [("DAPI", "0000FF"), ("CD8", "FF8000"), ("CD4", "00FF00")]
    assert "image 3, 'Label', read only if" in sluice("inspect", source).stdout


def test_named_axes_count_within_a_page_too(convert, source):
    image = noise((2, 3, 20, 30))
    tifffile.imwrite(source, image, photometric="rgb", planarconfig="separate", metadata={"axes": "CZYX"})
    assert_same(convert(), image)
    for shape, axes in [((20, 30, 8), "YXC"), ((20, 30), "XY")]:
        tifffile.imwrite(source, noise(shape), metadata={"axes": axes})
        assert "the pages are not the Y and X" in convert(status=1)


def test_a_smaller_page_with_a_description_of_its_own_is_no_level(convert, source):
    with tifffile.TiffWriter(source) as file:
        for side, name in [(64, "sample A"), (32, "sample B")]:
            file.write(noise((side, side)), description=name, metadata=None)
    assert "holds 2 images" in convert(status=2)


def test_a_file_without_a_uuid_does_not_stand_for_the_one_that_it_names(convert, source, tmp_path):
    image = noise((2, 8, 8))
    blocks = '<TiffData IFD="0"/><TiffData FirstC="1"><UUID FileName="b.tif">urn:uuid:b</UUID></TiffData>'
    xml = f'<OME xmlns="{SCHEMA}"><Image><Pixels SizeC="2">{blocks}</Pixels></Image></OME>'
    tifffile.imwrite(source, image[0], description=xml, metadata=None)
    tifffile.imwrite(tmp_path / "b.tif", image[1])
    assert_same(convert(), image)


@pytest.mark.parametrize("tag", ['<a b="/>">', "<a>/>", "<a><!-- </a> -->", "<a><![CDATA[</a>]]>", '<a=">'])
def test_xml_that_is_too_deep_or_cut_is_refused(convert, source, tag):
    start = f'<OME xmlns="{SCHEMA}">'
    tifffile.imwrite(source, noise((8, 8)), description=start + tag * 200_000 + "</OME>", metadata=None)
    assert "nests more than 200 deep" in convert(status=1)
    tifffile.imwrite(source, noise((8, 8)), description=start + "<Image><Pix", metadata=None)
    assert "its OME-XML is damaged" in convert(status=1)
