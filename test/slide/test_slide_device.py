"""Tiles that are read, decoded and compressed on the device. On `emulated`, stand-ins play NVIDIA's libraries."""

import io
import json
import os

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tensorstore
import tifffile
from slides import assert_same, change_tag, files, level, noise, planar, set_flags, smooth

ON_HOST = {"way": "host", "reason": ""}
BY_NVJPEG = {"way": "nvjpeg", "reason": ""}


class Job:
    """Has a module on the device read the tiles, and pass them on."""

    def __init__(self, sluice, folder):
        self.sluice = sluice
        self.source = folder / "in.tif"
        self.store = folder / "out.zarr"
        self.config = folder / "job.toml"
        self.report = folder / "report.json"
        self.config.write_text("""
            source.type = 'SlideReader'
            modules.layout = {type = 'TileLayout', input = 'source', order = 'planar'}
            modules.output = {type = 'ZarrWriter', input = 'layout'}
        """)

    def run(self, backend, *flags, status=0, **settings):
        flags += ("--backend", backend, "--threads", 3, "--report", self.report, *set_flags(**settings))
        self.log = self.sluice("run", self.config, self.source, "-o", self.store, *flags, status=status).stderr
        return level(self.store) if status == 0 else None

    def route(self, step):
        modules = json.loads(self.report.read_text())["modules"]
        return next(module["routes"][step] for module in modules if step in module.get("routes", {}))

    def change_byte_count(self, tile, change):
        with tifffile.TiffFile(self.source) as file:
            counts = list(file.pages[0].databytecounts)
        counts[tile] = change(counts[tile])
        change_tag(self.source, "TileByteCounts", value=counts)


@pytest.fixture
def job(sluice, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CUFILE", "off")
    return Job(sluice, tmp_path)


@pytest.fixture(params=["emulated", "cuda"])
def device(request, has_gpu):
    if request.param == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    return request.param


def assert_close(found, expected):
    assert found.shape == expected.shape
    assert np.abs(found.astype(float) - expected).mean() < 1


@pytest.mark.parametrize("seed", range(16))
def test_raw_tiles_go_straight_to_the_device(job, device, seed):
    generator = np.random.default_rng(seed)

    def pick(*choices):
        return choices[generator.integers(len(choices))]

    height, width = map(int, generator.integers(20, 100, 2))
    image = noise((height, width, pick(2, 3, 5)), ["uint8", "int16", "float32", "uint64"][seed % 4], seed)
    layout = ["contig", "separate"][seed // 4 % 2]
    stored = image if layout == "contig" else planar(image)
    tifffile.imwrite(job.source, stored, photometric="minisblack", planarconfig=layout, tile=(pick(16, 32), 16))
    x, y = pick((0, 0), (width // 3, height // 2))
    settings = {
        "source__region": f"{x},{y},{width - x},{height - y}",
        "source__tile_size": pick("16,32", "13,21", "40,48"),
        "source__halo": pick(0, 3),
    }
    assert_same(job.run(device, "--batch", pick(1, 3, 64), **settings), planar(image)[:, y:, x:])
    assert job.route("read")["way"] == "pinned"
    from_device = files(job.store)
    job.run("cpu", **settings)
    assert job.route("read") == ON_HOST
    assert files(job.store) == from_device


def test_the_halo_of_raw_tiles_is_the_hosts(job, device):
    tifffile.imwrite(job.source, noise((45, 70, 3)), tile=(16, 16))
    job.config.write_text(
        job.config.read_text().replace("'TileLayout'", "'SobelFilter'").replace(", order = 'planar'", "")
    )
    found = job.run(device, source__tile_size=16, source__halo=1)
    assert job.route("read")["way"] == "pinned"
    assert_same(found, job.run("cpu", source__halo=1))


@pytest.mark.parametrize(
    "options",
    [{"tile": (16, 16), "byteorder": ">"}, {"rowsperstrip": 5}, {"tile": (16, 16), "compression": "lzw"}],
    ids=str,
)
def test_what_needs_work_is_read_on_the_host(job, device, options):
    image = noise((40, 50), "uint16")
    tifffile.imwrite(job.source, image, **options)
    assert_same(job.run(device), planar(image))
    assert job.route("read") == ON_HOST


def test_tiles_that_only_the_host_reads_stay_there(sluice, job, backend):
    tifffile.imwrite(job.source, noise((40, 50)), tile=(16, 16))
    sluice("convert", job.source, job.store, "--backend", backend, "--report", job.report)
    assert json.loads(job.report.read_text())["copies_issued"] == 0
    assert job.route("read") == ON_HOST


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize("compression", [None, "jpeg"])
def test_an_empty_tile_is_white_and_a_damaged_one_fails_alone(job, device, compression):
    tifffile.imwrite(job.source, smooth(64, 64), tile=(32, 32), compression=compression)
    expected = planar(tifffile.imread(job.source))
    expected[:, 32:, :32] = 0
    settings = {"source__tile_size": 32, "source__decoder": "gpu"}
    job.change_byte_count(2, lambda count: count - count // 4)
    job.run(device, status=1, **settings)
    assert "in.tif: the tile at x = 0, y = 32" in job.log
    assert not job.store.exists()
    assert_close(job.run(device, job__on_error="skip", **settings), expected)
    assert json.loads(job.report.read_text())["events_skipped"] == 1
    job.change_byte_count(2, lambda _: 0)
    expected[:, 32:, :32] = 255
    assert_close(job.run(device, **settings), expected)
    assert "some of the file's tiles are empty" in job.route("decode" if compression else "read")["reason"]


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize(
    ("behaviour", "way", "reason"),
    [
        ("is_direct", "direct", ""),
        ("works", "cufile", "its compatibility mode is allowed"),
        ("has_no_driver", "pinned", "cuFileDriverOpen failed with status 5001"),
        ("refuses_files", "pinned", "cuFileHandleRegister failed with status 5008"),
        ("fails_later", "pinned", "cuFileRead failed: status 5030"),
    ],
)
def test_the_report_claims_direct_storage_only_when_cufile_cannot_fall_back(job, monkeypatch, behaviour, way, reason):
    image = noise((40, 50, 3))
    tifffile.imwrite(job.source, image, tile=(16, 16))
    try:
        os.close(os.open(job.source, os.O_RDONLY | os.O_DIRECT))
    except OSError:
        way, reason = ("pinned", reason if behaviour == "has_no_driver" else "the file cannot be opened with O_DIRECT")
    monkeypatch.setenv("SLUICE_CUFILE", "on")
    monkeypatch.setenv("CUFILE_STAND_IN", behaviour)
    assert_same(job.run("emulated", "--batch", 2, source__tile_size=16), planar(image))
    assert job.route("read")["way"] == way
    assert job.route("read")["reason"].startswith(reason)
    assert f"sluice: source: read: {way}" in job.log


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize(
    ("image", "options"),
    [
        (smooth(70, 90), {"photometric": "rgb"}),
        (smooth(70, 90), {"photometric": "rgb", "subsampling": (1, 1)}),
        (smooth(70, 90), {"photometric": "rgb", "subsampling": (1, 1), "compressionargs": {"outcolorspace": "rgb"}}),
        (planar(smooth(70, 90)), {"photometric": "rgb", "planarconfig": "separate"}),
        (smooth(70, 90)[..., 0], {}),
    ],
    ids=["4:2:0", "4:4:4", "rgb", "planar", "grey"],
)
def test_nvjpeg_gives_nearly_the_hosts_pixels_whatever_the_batch(job, device, image, options):
    tifffile.imwrite(job.source, image, tile=(32, 48), compression="jpeg", **options)
    found = job.run(device, source__decoder="gpu")
    assert job.route("decode") == BY_NVJPEG
    assert_close(found, job.run("cpu"))
    assert_same(job.run(device, "--batch", 2, source__decoder="gpu", source__tile_size=25, source__halo=2), found)


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize(
    ("name", "decoding"),
    [
        ("CMU-1-Small-Region.svs", BY_NVJPEG),
        ("tiled-jpeg-ycbcr.tif", {"way": "host", "reason": "the file has no tiles in JPEG, grey or RGB"}),
    ],
    ids=["tiles", "strips"],
)
def test_nvjpeg_and_nvcomp_convert_real_files(sluice, job, device, data, name, decoding):
    flags = set_flags(source__decoder="gpu", modules__output__compressor="gpu")
    sluice("convert", data / "tiff" / name, job.store, "--backend", device, "--report", job.report, *flags)
    assert (job.route("decode"), job.route("compress")["way"]) == (decoding, "nvcomp")
    assert_close(level(job.store), planar(tifffile.imread(data / "tiff" / name)))


def write_row_of_jpegs(path, tiles):
    tifffile.imwrite(path, iter(tiles), shape=(32, 32 * len(tiles)), dtype="uint8", tile=(32, 32), compression="jpeg")


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize("marker", [b"\xff\xd0", b"\xff\xd9", b"\xff\x42"])
def test_a_stray_marker_in_a_scan_is_refused_in_a_large_batch_too(job, device, marker):
    whole = imagecodecs.jpeg8_encode(noise((32, 32)))
    write_row_of_jpegs(job.source, [whole] * 99 + [whole[:-400] + marker + whole[-398:]])
    job.run(device, source__decoder="gpu", status=1)
    assert "the tile at x = 3168, y = 0" in job.log


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize(
    ("options", "way"), [({"restart_marker_blocks": 1}, "nvjpeg"), ({"progressive": True}, "host")], ids=str
)
def test_restart_markers_are_sound_and_several_scans_are_the_hosts(job, device, options, way):
    tile = io.BytesIO()
    PIL.Image.fromarray(noise((32, 32))).save(tile, "jpeg", **options)
    write_row_of_jpegs(job.source, [tile.getvalue()] * 60)
    found = job.run(device, source__decoder="gpu")
    assert job.route("decode")["way"] == way
    assert_close(found, job.run("cpu"))


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
def test_a_scan_that_lacks_its_last_restart_is_refused(job, device, subsampling):
    file = io.BytesIO()
    PIL.Image.fromarray(noise((32, 32, 3))).save(file, "jpeg", restart_marker_rows=1, subsampling=subsampling)
    whole = file.getvalue()
    last = whole.rindex(b"\xff\xd0" if subsampling == "4:2:0" else b"\xff\xd2")
    factors = {"4:4:4": (1, 1), "4:2:2": (2, 1), "4:2:0": (2, 2)}[subsampling]
    options = {"shape": (32, 64, 3), "dtype": "uint8", "tile": (32, 32), "compression": "jpeg", "subsampling": factors}
    tifffile.imwrite(job.source, iter([whole, whole[:last] + whole[-2:]]), **options)
    job.run(device, source__decoder="gpu", source__tile_size=32, job__on_error="skip")
    assert "the tile at x = 32, y = 0" in job.log
    assert job.route("decode")["way"] == "nvjpeg"


@pytest.mark.usefixtures("nvidia_libraries")
def test_a_tile_that_nvjpeg_refuses_fails_alone(job):
    whole = imagecodecs.jpeg8_encode(noise((32, 32)))
    table_number = whole.index(b"\xff\xc0") + 12
    write_row_of_jpegs(job.source, [whole, whole[:table_number] + b"\3" + whole[table_number + 1 :]])
    found = job.run("emulated", source__decoder="gpu", source__tile_size=32, job__on_error="skip")
    assert "the tile at x = 32, y = 0" in job.log
    assert job.route("decode")["way"] == "nvjpeg"
    assert_close(found[0, :, :32], imagecodecs.jpeg8_decode(whole))


@pytest.mark.usefixtures("nvidia_libraries")
def test_nvjpeg_gets_larger_batches_unless_their_size_is_set(job, device):
    tile = imagecodecs.jpeg8_encode(np.zeros((512, 512), "uint8"))
    tifffile.imwrite(
        job.source, iter([tile] * 40), shape=(512, 512 * 40), dtype="uint8", tile=(512, 512), compression="jpeg"
    )

    def batches(**settings):
        job.run(device, source__decoder="gpu", **settings)
        return json.loads(job.report.read_text())["modules"][1]["launches_issued"]

    assert 2 * batches() == batches(job__batch_bytes="8MiB")


@pytest.mark.usefixtures("nvidia_libraries")
def test_batches_shrink_when_nvjpeg_runs_out_of_memory(job, monkeypatch):
    tifffile.imwrite(job.source, smooth(64, 96), tile=(16, 16), compression="jpeg")
    monkeypatch.setenv("NVJPEG_STAND_IN_IMAGES", "5")
    found = job.run("emulated", source__decoder="gpu", source__tile_size=16)
    assert json.loads(job.report.read_text())["restarts_for_memory"] > 0
    assert job.route("decode") == BY_NVJPEG
    assert_close(found, job.run("cpu"))


def test_a_batch_is_bounded_by_what_it_loads_and_not_by_what_it_keeps(job, device):
    stack = noise((64, 512, 512))
    tifffile.imwrite(job.source, stack, tile=(512, 512), photometric="minisblack")
    found = job.run(device, source__region="0,0,8,8", job__batch_bytes="1MiB", job__lanes=1)
    assert_same(found, stack[None, :, :8, :8])
    assert job.route("read")["way"] == "pinned"
    assert json.loads(job.report.read_text())["peak_device_bytes"] < stack.nbytes / 2


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize("seed", range(6))
def test_a_scan_that_stops_early_fails_as_on_the_host(job, device, seed):
    generator = np.random.default_rng(seed)
    options = {"level": int(generator.integers(30, 101)), "optimize": seed % 2 == 0}
    tiles = [imagecodecs.jpeg8_encode(noise((32, 32), seed=tile) >> seed, **options) for tile in range(64)]
    write_row_of_jpegs(job.source, tiles)
    job.run(device, source__decoder="gpu")
    assert job.route("decode") == BY_NVJPEG
    cuts = {3: 1, 20: 2, 41: len(tiles[41]) - tiles[41].index(b"\xff\xda") - 14}
    for tile, lost in cuts.items():
        tiles[tile] = tiles[tile][: -2 - lost] + b"\xff\xd9"
    write_row_of_jpegs(job.source, tiles)
    settings = {"source__tile_size": 32, "job__on_error": "skip"}
    expected = job.run(device, **settings)
    assert json.loads(job.report.read_text())["events_skipped"] >= 2
    found = job.run(device, source__decoder="gpu", **settings)
    assert np.abs(found.astype(int) - expected).max() <= 1


@pytest.mark.usefixtures("nvidia_libraries")
def test_a_jpeg_of_another_size_than_its_tile_is_left_to_the_host(job, device):
    tiles = [imagecodecs.jpeg8_encode(smooth(height, 32)[..., 0].copy()) for height in (32, 64)]
    write_row_of_jpegs(job.source, tiles)
    job.run(device, source__decoder="gpu", status=1)
    assert "the tile at x = 32, y = 0" in job.log


@pytest.mark.usefixtures("nvidia_libraries")
@pytest.mark.parametrize(
    ("shape", "dtype", "tile_size", "zarr_format"),
    [
        ((40, 40, 3), "uint8", 32, 3),
        ((9, 5, 2), "uint8", "3,1", 2),
        ((300, 280, 3), "uint16", "190,171", 3),
        ((150, 130, 5), "float32", 131, 2),
        ((100, 100, 2), "int64", 96, 3),
    ],
)
def test_nvcomp_writes_chunks_that_others_read(job, device, shape, dtype, tile_size, zarr_format):
    # Blocks that shrink, and blocks that do not.
    image = noise(shape, dtype)
    image[: shape[0] // 2, :, 1:] = 7
    tifffile.imwrite(job.source, image, photometric="minisblack", planarconfig="contig")
    settings = {"source__tile_size": tile_size, "source__halo": 1, "modules__output__zarr_format": zarr_format}
    job.run("cpu", **settings)
    smaller = level(job.store, 1)
    assert_same(job.run(device, modules__output__compressor="gpu", **settings), planar(image))
    assert job.route("compress") == {"way": "nvcomp", "reason": ""}
    assert_same(level(job.store, 1), smaller)
    other = tensorstore.open({"driver": f"zarr{zarr_format}", "kvstore": f"file://{job.store}/0"}).result()
    assert_same(other.read().result(), planar(image))


@pytest.mark.usefixtures("nvidia_libraries")
def test_nvcomp_shrinks_what_a_filter_has_left(sluice, job, device):
    image = np.full((128, 192, 3), 250, "uint8")
    image[:40, 70:] = 100
    tifffile.imwrite(job.source, image, tile=(64, 64))
    job.config = sluice.root / "config" / "slide.toml"
    found = job.run(device, "--batch", 2, source__tile_size=64, modules__output__compressor="gpu")
    sizes = [len(chunk) for chunk in files(job.store / "0" / "c").values()]
    assert len(sizes) == 2
    assert max(sizes) < 3 * 64 * 64
    assert_same(found, job.run("cpu", source__tile_size=64))


def test_without_a_gpu_the_host_does_the_work_and_says_so(job):
    tifffile.imwrite(job.source, smooth(70, 90), tile=(32, 32), compression="jpeg")
    job.run("cpu")
    expected = files(job.store)
    for backend in ("cpu", "emulated"):
        job.run(backend, source__decoder="gpu", modules__output__compressor="gpu")
        assert files(job.store) == expected
        assert "source: decode: host (nvJPEG needs a GPU)" in job.log
        assert job.route("compress") == {"way": "host", "reason": "nvCOMP needs a GPU"}


@pytest.mark.parametrize(
    ("setting", "library"), [("source__decoder", "libnvjpeg.so"), ("modules__output__compressor", "libnvcomp.so")]
)
def test_a_missing_library_is_named(job, device, monkeypatch, tmp_path, setting, library):
    for variable in ("SLUICE_STAND_INS", "SLUICE_CUDA_LIBRARIES"):
        monkeypatch.setenv(variable, str(tmp_path))
    tifffile.imwrite(job.source, smooth(32, 32), tile=(32, 32), compression="jpeg")
    job.run(device, status=2, **{setting: "gpu"})
    assert f"there is no {library}" in job.log
    assert not list(tmp_path.glob("out.zarr*"))


def test_unknown_choices_are_refused(job, monkeypatch):
    tifffile.imwrite(job.source, noise((32, 32)), tile=(32, 32))
    job.run("emulated", source__decoder="nvjpeg", status=2)
    assert "it must be cpu or gpu" in job.log
    monkeypatch.setenv("SLUICE_CUFILE", "yes")
    job.run("emulated", status=2)
    assert "SLUICE_CUFILE is 'yes'; it must be auto, on or off" in job.log
