"""Writes an RGB image as the scanners of several makers would, so that OpenSlide takes the file for theirs.

Each function takes the path, the scene by y, x and colour, and the side of a tile. The pixels are 0.25 by 0.5
micrometres where the format allows two sizes, and otherwise 0.25. A file has the least that OpenSlide needs.
"""

import io
import itertools
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import tifffile
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

LABEL = np.full((24, 40, 3), (10, 200, 30), "uint8")
_TAG_XMP = 700


def _jpeg(pixels: Pixels, **options: Any) -> bytes:
    coded = io.BytesIO()
    PIL.Image.fromarray(pixels).save(coded, "JPEG", quality=90, **options)
    return coded.getvalue()


def _page(tile: int, **more: Any) -> dict[str, Any]:
    return {"tile": (tile, tile), "photometric": "rgb", "compression": "jpeg", "metadata": None, **more}


def _padded(scene: Pixels, multiple: int) -> Pixels:
    return np.pad(scene, [(0, -scene.shape[0] % multiple), (0, -scene.shape[1] % multiple), (0, 0)], "edge")


def _tiles(scene: Pixels, tile: int) -> list[Pixels]:
    corners = itertools.product(range(0, scene.shape[0], tile), range(0, scene.shape[1], tile))
    return [scene[y : y + tile, x : x + tile] for y, x in corners]


def _with_overlaps(scene: Pixels, tile: int, overlap: int) -> Pixels:
    """Lay whole tiles side by side, each of which repeats the end of the one before."""
    for axis in (0, 1):
        starts = range(0, scene.shape[axis] - tile + 1, tile - overlap)
        scene = scene.take(np.concatenate([np.arange(start, start + tile) for start in starts]), axis)
    return scene


def trestle(path: Path, scene: Pixels, tile: int, overlap: int = 16) -> None:
    """The resolution tags hold micrometres per pixel."""
    description = f"OverlapsXY= {overlap} {overlap} {overlap // 2} {overlap // 2};Background Color=E6E6E6"
    with tifffile.TiffWriter(path) as file:
        options = _page(tile, software="MedScan v3.4", description=description, resolution=(0.25, 0.5))
        file.write(_with_overlaps(scene, tile, overlap), **options)
        file.write(_with_overlaps(scene[::2, ::2], tile, overlap // 2), **_page(tile, subfiletype=1))


def _ventana_stitching(rows: int, columns: int, tile: int, overlap: int) -> str:
    def number(row: int, column: int) -> int:
        """Tiles count from the bottom, to and fro."""
        row = rows - 1 - row
        return 1 + row * columns + (columns - 1 - column if row % 2 else column)

    def joint(direction: str, first: int, second: int) -> str:
        x, y = (overlap, 0) if direction == "RIGHT" else (0, overlap)
        tiles = f'Direction="{direction}" Tile1="{first}" Tile2="{second}"'
        return f'<TileJointInfo {tiles} OverlapX="{x}" OverlapY="{y}" Confidence="100"/>'

    places = list(itertools.product(range(rows), range(columns)))
    joints = [joint("RIGHT", number(y, x - 1), number(y, x)) for y, x in places if x > 0]
    joints += [joint("UP", number(y, x), number(y - 1, x)) for y, x in places if y > 0]
    area = f'AOIScanned="1" Width="{tile}" Height="{tile}" NumRows="{rows}" NumCols="{columns}" Pos-X="0" Pos-Y="0"'
    return (
        f"<EncodeInfo><SlideStitchInfo><ImageInfo {area}>{''.join(joints)}</ImageInfo></SlideStitchInfo>"
        '<AoiOrigin><AOI0 OriginX="0" OriginY="0"/></AoiOrigin></EncodeInfo>'
    )


def ventana(path: Path, scene: Pixels, tile: int, overlap: int = 16) -> None:
    """A BIF, or without an overlap a Ventana TIFF. The label comes first."""
    stored = _with_overlaps(scene, tile, overlap)
    stitching = _ventana_stitching(stored.shape[0] // tile, stored.shape[1] // tile, tile, overlap)

    def xmp(text: str) -> list[tuple[int, str, int, bytes, bool]]:
        return [(_TAG_XMP, "B", len(text) + 1, text.encode() + b"\0", True)]

    with tifffile.TiffWriter(path, bigtiff=True) as file:
        scan = xmp('<iScan Magnification="40" ScanRes="0.25"/>')
        file.write(LABEL, description="Label Image", metadata=None, extratags=scan)
        file.write(stored, **_page(tile, description="level=0 mag=40", extratags=xmp(stitching) if overlap else []))
        file.write(stored[::2, ::2], **_page(tile, description="level=1 mag=20"))


def philips(path: Path, scene: Pixels, tile: int) -> None:
    """Each level is padded to whole tiles, and the second tile of the largest is left out."""

    def attribute(name: str, content: str) -> str:
        return f'<Attribute Name="{name}">{content}</Attribute>'

    def spacing(factor: int) -> str:
        return attribute("DICOM_PIXEL_SPACING", f'"{0.0005 * factor}" "{0.00025 * factor}"')

    factors = (1, 2, 4)
    levels = "".join(f'<DataObject ObjectType="PixelDataRepresentation">{spacing(f)}</DataObject>' for f in factors)
    image = attribute("PIM_DP_IMAGE_TYPE", "WSI") + spacing(1)
    image += attribute("PIIM_PIXEL_DATA_REPRESENTATION_SEQUENCE", f"<Array>{levels}</Array>")
    images = attribute("PIM_DP_SCANNED_IMAGES", f"<Array><DataObject>{image}</DataObject></Array>")
    full = _padded(scene, tile)
    with tifffile.TiffWriter(path) as file:
        description = f'<DataObject ObjectType="DPUfsImport">{images}</DataObject>'
        tiles: Any = (None if number == 1 else pixels for number, pixels in enumerate(_tiles(full, tile)))
        options = _page(tile, software="Philips DP v1.0", description=description)
        file.write(tiles, shape=full.shape, dtype="uint8", **options)
        for factor in factors[1:]:
            file.write(_padded(full[::factor, ::factor], tile), **_page(tile, subfiletype=1))
        file.write(LABEL, description="Label", metadata=None)


def leica(path: Path, scene: Pixels, tile: int, margin: int = 200) -> None:
    """The scene lies on a larger glass, of which there is a picture too."""
    height, width = scene.shape[:2]
    glass = (250 * (width + 2 * margin), 250 * (height + 2 * margin))
    levels = [scene, scene[::4, ::4]]

    def image(pages: dict[int, Pixels], size: tuple[int, int], offset: int) -> str:
        sizes = (f'<dimension sizeX="{p.shape[1]}" sizeY="{p.shape[0]}" ifd="{n}"/>' for n, p in pages.items())
        return (
            f'<image><pixels>{"".join(sizes)}</pixels><view sizeX="{size[0]}" sizeY="{size[1]}" offsetX="{offset}" '
            f'offsetY="{offset}"/><scanSettings><objectiveSettings><objective>40</objective></objectiveSettings>'
            "<illuminationSettings><illuminationSource>brightfield</illuminationSource></illuminationSettings>"
            "</scanSettings></image>"
        )

    description = (
        f'<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01"><collection sizeX="{glass[0]}" '
        f'sizeY="{glass[1]}">{image({0: LABEL}, glass, 0)}'
        f"{image(dict(enumerate(levels, 1)), (250 * width, 250 * height), 250 * margin)}</collection></scn>"
    )
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        file.write(LABEL, **_page(tile, description=description))
        for level in levels:
            file.write(level, **_page(tile, resolution=(40_000, 40_000), resolutionunit="centimeter"))


def _ndpi_directory(file: io.BufferedWriter, pixels: Pixels, interval: int, lens: float, plane: int) -> bytes:
    """Write a page's data, and return its directory without the offset of the next."""
    height, width = pixels.shape[:2]
    coded = _jpeg(pixels, subsampling=0, restart_marker_blocks=interval // 8)
    scan = coded.index(b"\xff\xda") + 14
    starts = [scan, *(found.end() for found in re.compile(b"\xff[\xd0-\xd7]").finditer(coded, scan))]
    short, long, rational, signed, real = 3, 4, 5, 9, 11
    tags: list[tuple[int, int, str, list[float]]] = [
        (256, long, "I", [width]),
        (257, long, "I", [height]),
        (258, short, "H", [8, 8, 8]),
        (259, short, "H", [7]),
        (262, short, "H", [6]),
        (273, long, "I", [file.tell()]),
        (277, short, "H", [3]),
        (278, long, "I", [height]),
        (279, long, "I", [len(coded)]),
        (282, rational, "I", [40_000, 1]),
        (283, rational, "I", [20_000, 1]),
        (296, short, "H", [3]),
        (65420, long, "I", [1]),
        (65421, real, "f", [lens]),
        (65424, signed, "i", [plane]),
        (65426, long, "I", [*starts]),
    ]
    file.write(coded)
    entries = struct.pack("<H", len(tags))
    for tag, kind, code, values in tags:
        data = struct.pack(f"<{len(values)}{code}", *values)
        place = struct.pack("<I", file.tell())
        file.write(data)
        entries += struct.pack("<HHI", tag, kind, 1 if kind == rational else len(values))
        entries += data.ljust(4, b"\0") if len(data) <= 4 else place
    return entries


def hamamatsu(path: Path, scene: Pixels, tile: int, planes: int = 1) -> None:
    """An NDPI, in which a level is one JPEG with a restart marker every `tile` pixels."""
    full = _padded(scene, 4 * tile)
    with path.open("wb") as file:
        file.write(b"II*\0" + bytes(8))
        link = 4
        for factor, plane in itertools.product((1, 4), range(planes)):
            entries = _ndpi_directory(file, full[::factor, ::factor], tile, 40 / factor, plane)
            start = file.tell()
            file.seek(link)
            file.write(struct.pack("<Q", start))
            file.seek(start)
            link = start + file.write(entries)
            # The link has 64 bits, and the high halves of the values follow it.
            file.write(bytes(8 + len(entries) // 3))


def mirax(path: Path, scene: Pixels, tile: int, overlap: int = 16) -> None:
    """A folder beside the file holds overlapping photographs, of which the second was not taken."""
    stored = _with_overlaps(scene, tile, overlap)
    folder = path.with_suffix("")
    folder.mkdir()
    path.write_bytes(_jpeg(LABEL))
    records = []
    with (folder / "Data0000.dat").open("wb") as data:
        for number, pixels in enumerate(_tiles(stored, tile)):
            if number != 1:
                records.append(struct.pack("<4i", number, data.tell(), data.write(_jpeg(pixels)), 0))
    start = b"01.02" + b"slide-id"
    # A chain of pointers leads to the one page of records.
    chain = struct.pack("<7i", len(start) + 8, 0, len(start) + 12, 0, len(start) + 20, len(records), 0)
    (folder / "Index.dat").write_bytes(start + chain + b"".join(records))
    (folder / "Slidedat.ini").write_text(
        f"[GENERAL]\nSLIDE_VERSION=01.03\nSLIDE_ID=slide-id\nIMAGENUMBER_X={stored.shape[1] // tile}\n"
        f"IMAGENUMBER_Y={stored.shape[0] // tile}\nOBJECTIVE_MAGNIFICATION=40\n"
        "[HIERARCHICAL]\nHIER_COUNT=1\nNONHIER_COUNT=1\nINDEXFILE=Index.dat\nHIER_0_NAME=Slide zoom level\n"
        "HIER_0_COUNT=1\nHIER_0_VAL_0_SECTION=LEVEL_0\nNONHIER_0_NAME=Unused\nNONHIER_0_COUNT=1\n"
        "[DATAFILE]\nFILE_COUNT=1\nFILE_0=Data0000.dat\n"
        f"[LEVEL_0]\nIMAGE_CONCAT_FACTOR=0\nOVERLAP_X={overlap}\nOVERLAP_Y={overlap}\nMICROMETER_PER_PIXEL_X=0.25\n"
        f"MICROMETER_PER_PIXEL_Y=0.5\nIMAGE_FILL_COLOR_BGR={0xF0F8FF}\nDIGITIZER_WIDTH={tile}\n"
        f"DIGITIZER_HEIGHT={tile}\nIMAGE_FORMAT=JPEG\n"
    )


def dicom(path: Path, scene: Pixels, tile: int, profile: bytes = b"a profile") -> None:
    """The smaller level is a file beside it."""
    import pydicom
    from pydicom.encaps import encapsulate

    def item(**fields: Any) -> list[pydicom.Dataset]:
        made = pydicom.Dataset()
        for keyword, value in fields.items():
            setattr(made, keyword, value)
        return [made]

    for factor, name in ((1, path), (2, path.with_name(f"half-{path.name}"))):
        level = scene[::factor, ::factor]
        frames = [_jpeg(pixels, subsampling=1) for pixels in _tiles(_padded(level, tile), tile)]
        spacing = item(PixelSpacing=[0.0005 * factor, 0.00025 * factor])
        [data] = item(
            SOPClassUID=pydicom.uid.VLWholeSlideMicroscopyImageStorage,
            SOPInstanceUID=f"2.25.{factor}",
            SeriesInstanceUID="2.25.100",
            ImageType=["DERIVED", "PRIMARY", "VOLUME", "NONE" if factor == 1 else "RESAMPLED"],
            DimensionOrganizationType="TILED_FULL",
            SamplesPerPixel=3,
            PhotometricInterpretation="YBR_FULL_422",
            PlanarConfiguration=0,
            NumberOfFrames=len(frames),
            Rows=tile,
            Columns=tile,
            BitsAllocated=8,
            BitsStored=8,
            HighBit=7,
            PixelRepresentation=0,
            TotalPixelMatrixColumns=level.shape[1],
            TotalPixelMatrixRows=level.shape[0],
            OpticalPathSequence=item(ICCProfile=profile + b" " * (len(profile) % 2)),
            SharedFunctionalGroupsSequence=item(PixelMeasuresSequence=spacing),
            PixelData=encapsulate(frames),
        )
        data.file_meta = pydicom.dataset.FileMetaDataset()
        data.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
        data.save_as(name, enforce_file_format=True)


#: By OpenSlide's name for the maker, with the usual extension.
WRITERS: dict[str, tuple[Callable[..., None], str]] = {
    "trestle": (trestle, ".tif"),
    "ventana": (ventana, ".bif"),
    "philips": (philips, ".tiff"),
    "leica": (leica, ".scn"),
    "hamamatsu": (hamamatsu, ".ndpi"),
    "mirax": (mirax, ".mrxs"),
    "dicom": (dicom, ".dcm"),
}
