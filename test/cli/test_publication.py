"""A job's outputs appear together or not at all, and replace only what Sluice wrote."""

import json
import os
import random
import resource
import shutil
import signal
import stat
import struct
import subprocess

import pytest
import tifffile
import uproot
import zarr
from slides import level, noise, planar, set_flags

TRIGGER = ["run", "config/trigger.toml", "--threads", 1, "--backend", "cpu"]


def tree(folder):
    """Every entry under the folder, hidden ones too, with the bytes of each file."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path.resolve() / "results"


@pytest.fixture
def image(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", noise((24, 40, 3)))
    return tmp_path / "in.tif"


class FaultyDisk:
    """Runs the command with test/support/preload/FileFaults.cc watching the folder."""

    def __init__(self, sluice, folder):
        self.sluice, self.folder = sluice, folder

    def run(self, job, **faults):
        variables = {f"FAULT_{key.upper()}": str(value) for key, value in faults.items() if value}
        variables |= {"FAULT_FOLDER": str(self.folder), "LD_PRELOAD": str(self.sluice.build / "test/libfile_faults.so")}
        variables["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + " verify_asan_link_order=0"
        command = [self.sluice.program, *map(str, job)]
        return subprocess.run(
            command, cwd=self.sluice.root, env=os.environ | variables, capture_output=True, text=True, check=False
        )

    def calls(self, job, **faults):
        """The names and paths of the calls that the job makes when none fails."""
        log = self.folder.parent / "calls.log"
        log.write_text("")
        result = self.run(job, log=log, **faults)
        assert result.returncode == 0, result.stderr
        return [tuple(line.split(" ", 1)) for line in log.read_text().splitlines()]

    def save(self):
        shutil.copytree(self.folder, self.folder.parent / "saved")
        return tree(self.folder)

    def restore(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.folder.parent / "saved", self.folder)


@pytest.fixture
def disk(sluice, folder):
    return FaultyDisk(sluice, folder)


def some_of(sluice, calls):
    """All, unless sanitizers make each run slow."""
    return random.Random(1).sample(calls, 6) if sluice.sanitized else calls


def tables_jobs(folder, _, draw):
    """The earlier job is a shard, whose records the later one removes, and lacks one of its outputs."""
    common = [*TRIGGER, "-o", folder, "--events", draw.randrange(4, 9)]
    later = [*common, "--seed", draw.randrange(1, 1000), "--set", "modules.spectrum.path=spectrum.csv.gz"]
    return [*common, "--shard", "0/2"], later


def stores_jobs(folder, image, draw):
    (folder.parent / "stores.toml").write_text("""
        source.type = "SlideReader"
        modules.first = {type = "ZarrWriter", input = "source"}
        modules.second = {type = "ZarrWriter", input = "source", zarr_format = 2}
    """)
    common = ["run", folder.parent / "stores.toml", image, "-o", folder, "--threads", 1, "--backend", "cpu"]
    return [*common, "--set", "source.tile_size=16"], [*common, "--set", f"source.tile_size={draw.randrange(40, 64)}"]


@pytest.mark.parametrize("like_nfs", [False, True], ids=["local", "like_nfs"])
@pytest.mark.parametrize("make_jobs", [tables_jobs, stores_jobs])
def test_whichever_call_fails_the_outputs_are_all_old_or_all_new(sluice, disk, folder, image, make_jobs, like_nfs):
    draw = random.Random(os.environ.get("SLUICE_FAULT_SEED", "1"))
    earlier, later = make_jobs(folder, image, draw)
    later += ["--report", folder / "report.json"]
    sluice(*earlier)
    (folder / "report.json").write_text("earlier")
    (folder / "notes.txt").write_bytes(draw.randbytes(100))
    old = disk.save()
    calls = [name for name, _ in disk.calls(later, like_nfs=like_nfs) if name != "remove"]
    new = tree(folder) | {"report.json": None}
    assert {"write", "sync", "close", "rename"} <= set(calls)

    for number, call in some_of(sluice, list(enumerate(calls, 1))):
        disk.restore()
        result = disk.run(later, at=number, like_nfs=like_nfs)
        if result.returncode == 0:
            assert call in {"close", "link"}, (
                "only a call that carries no data, or has a substitute, may fail unnoticed"
            )
            assert json.loads((folder / "report.json").read_text())["events"] > 0
            assert tree(folder) | {"report.json": None} == new, (number, call)
        else:
            assert (result.returncode, "Input/output error" in result.stderr) == (1, True), result.stderr
            assert tree(folder) == old, (number, call)


def test_a_disk_that_dies_between_two_renames_loses_no_earlier_output(sluice, disk, folder, image):
    earlier, later = tables_jobs(folder, image, random.Random(1))
    sluice(*earlier)
    old = disk.save()
    calls = [name for name, _ in disk.calls(later) if name != "remove"]
    disk.restore()
    result = disk.run(later, at=calls.index("rename") + 2, lasts=True)
    assert result.returncode == 1
    assert "it is now '" in result.stderr
    sluice(*later)
    assert old["clusters.csv"] in tree(folder).values()


@pytest.mark.parametrize("like_nfs", [False, True], ids=["local", "like_nfs"])
def test_the_next_job_clears_up_after_a_kill(sluice, disk, folder, image, like_nfs):
    job = ["convert", image, folder / "out.zarr", "--threads", 1]
    sluice(*job, "--set", "source.tile_size=16")
    (folder / "out.zarr.partial-stuffs").mkdir()
    (folder / "out.zarr.partial-stuffs" / "owner").write_text("me")
    old = disk.save()
    calls = [name for name, _ in disk.calls(job, like_nfs=like_nfs) if name != "remove"]
    new = tree(folder)
    for number in some_of(sluice, range(1, len(calls) + 1)):
        disk.restore()
        assert disk.run(job, at=number, kills=True, like_nfs=like_nfs).returncode == -signal.SIGKILL
        assert "limit on its events" in sluice(*job, "--events", 1, status=2).stderr
        assert tree(folder) in (old, new), (number, calls[number - 1])


def test_the_unfinished_store_of_a_living_job_is_left_alone(sluice, folder, image):
    job = ["convert", image, folder / "out.zarr", "--set", "source.tile_size=16"]
    stopper = set_flags(job__plugins=f"['{sluice.build}/test/plugins/Killed.so']", modules__stop__type="Killed")
    with sluice.start(*job, *stopper, env=os.environ | {"KILL_AT_EVENT": "4", "ONLY_STOP": "1"}) as first:
        assert os.WIFSTOPPED(os.waitpid(first.pid, os.WUNTRACED)[1])
        try:
            sluice(*job)
        finally:
            first.send_signal(signal.SIGCONT)
    assert first.returncode == 0
    assert (level(folder / "out.zarr") == planar(noise((24, 40, 3)))).all()
    assert [path.name for path in folder.iterdir()] == ["out.zarr"]


@pytest.mark.parametrize("case", ["tables", "store", "large store", "resume"])
def test_new_outputs_and_their_folder_are_synced_before_anything_goes(sluice, disk, folder, image, case):
    job = [*TRIGGER, "--events", 8, "-o", folder]
    if case.endswith("store"):
        job = ["convert", image, folder / "out.zarr", "--set", f"source.tile_size={16 if case == 'store' else 2}"]
    if case == "resume":
        job.append("--resume")
    else:
        sluice(*job)
    calls = [call for call in disk.calls(job) if ".parts/." not in call[1]]
    renames = [place for place, (name, path) in enumerate(calls) if name == "rename" and ".parts" not in path]
    last_write = max(place for place, (name, _) in enumerate(calls) if name == "write")
    assert len(renames) == len(list(folder.iterdir())) > 0
    syncs = [name for name, _ in calls[last_write : renames[0]]]
    assert ("syncfs" in syncs) if case == "large store" else (syncs.count("sync") == len(tree(folder)))
    assert calls[renames[-1] + 1] == ("sync", str(folder))
    assert all(name != "remove" for name, _ in calls[: renames[-1]])


def test_a_size_limit_that_the_last_writer_hits_leaves_all_outputs_old(sluice, folder):
    job = [*TRIGGER, "-o", folder, "--set", "modules.trigger.threshold=1e9"]
    sluice(*job, "--events", 3)
    (folder / "clusters.csv").write_text("earlier")
    old = tree(folder)
    limit = (len(old["spectrum.csv"]) // 2,) * 2
    sluice(*job, "--events", 9, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert tree(folder) == old


def test_a_merge_of_folders_that_cannot_finish_replaces_nothing(sluice, disk, folder, tmp_path):
    for index in range(2):
        sluice(*TRIGGER, "--events", 4, "--shard", f"{index}/2", "-o", tmp_path / str(index))
    for name in ("clusters", "kept", "spectrum"):
        (folder / f"{name}.csv").write_text("earlier")
    old = disk.save()
    job = ["merge", tmp_path / "0", tmp_path / "1", "-o", folder]
    calls = [name for name, _ in disk.calls(job) if name != "remove"]
    disk.restore()
    assert disk.run(job, at=len(calls) - calls[::-1].index("rename")).returncode == 1
    assert tree(folder) == old


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("notes.txt", "notes.txt"),
        ("analysis/cells.csv", "analysis"),
        ("7/0", "7"),
        ("0/notes.txt", "0/notes.txt"),
        ("0/{c}0/0/2024", "0/{c}0/0/2024"),
        ("0/{c}0/0/00", "0/{c}0/0/00"),
    ],
)
def test_a_store_that_holds_anything_else_is_not_replaced(sluice, folder, image, version, path, named):
    job = ["convert", image, folder / "out.zarr", "--set", f"modules.output.zarr_format={version}"]
    sluice(*job)
    chunks = "c/" if version == 3 else ""
    mine = folder / "out.zarr" / path.format(c=chunks)
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("mine")
    old = tree(folder)
    assert f"it also holds '{named.format(c=chunks)}'" in sluice(*job, status=2).stderr
    assert tree(folder) == old


@pytest.mark.parametrize("version", [2, 3])
def test_the_arrays_and_attributes_of_others_are_not_replaced(sluice, folder, image, version):
    group = zarr.open_group(folder / "years.zarr", mode="w", zarr_format=version)
    for name in ("2023", "2024"):
        group.create_array(name, data=noise((4, 4)))
    zarr.create_array(folder / "bare.zarr", shape=(4, 4), dtype="uint8", zarr_format=version)
    for name, node in [("root.zarr", ""), ("level.zarr", "0")]:
        sluice("convert", image, folder / name, "--set", f"modules.output.zarr_format={version}")
        zarr.open(folder / name / node, mode="r+").attrs["stain"] = "H&E"
    lookalike = zarr.open_group(folder / "copy.zarr", mode="w", zarr_format=version)
    lookalike.create_array("0", data=noise((3, 24, 40)))
    lookalike.attrs.update(
        {key: value for key, value in zarr.open(folder / "root.zarr").attrs.items() if key != "stain"}
    )
    old = tree(folder)
    assert "it also holds '2023'" in sluice("convert", image, folder / "years.zarr", status=2).stderr
    assert "the attribute 'stain'" in sluice("convert", image, folder / "root.zarr", status=2).stderr
    for name in ("level.zarr", "bare.zarr", "copy.zarr"):
        assert "is not replaced" in sluice("convert", image, folder / name, status=2).stderr
    assert tree(folder) == old


@pytest.mark.parametrize("name", ["image-v2.zarr", "image-v3.zarr"])
def test_a_store_of_an_earlier_release_is_known_as_ours(sluice, data, folder, image, name):
    store = shutil.copytree(data / "released" / "0.1" / name, folder / name, copy_function=shutil.copyfile)
    for path in [store, *store.rglob("*")]:
        path.chmod(0o755)
    sluice("convert", image, store)
    assert (level(store) == planar(noise((24, 40, 3)))).all()


def test_listing_labels_keeps_the_attributes_of_their_group(sluice, folder, image):
    sluice("convert", image, folder / "out.zarr")
    labels = folder / "out.zarr" / "labels"
    flags = set_flags(modules__output__labels="true")
    sluice("convert", folder.parent / "absent.tif", labels / "a.zarr", *flags, status=1)
    assert not labels.exists()
    sluice("convert", image, labels / "a.zarr", *flags)
    zarr.open_group(labels).attrs["protocol"] = 7
    sluice("convert", image, labels / "b.zarr", *flags)
    assert zarr.open_group(labels).attrs.asdict() == {
        "protocol": 7,
        "ome": {"labels": ["a.zarr", "b.zarr"], "version": "0.5"},
    }


def test_all_labels_of_one_job_are_listed(sluice, folder, image):
    sluice("convert", image, folder / "out.zarr")
    (folder / "job.toml").write_text("""
        source.type = "SlideReader"
        modules.a = {type = "ZarrWriter", input = "source", labels = true, path = "out.zarr/labels/a.zarr"}
        modules.b = {type = "ZarrWriter", input = "source", labels = true, path = "out.zarr/labels/b.zarr"}
    """)
    sluice("run", folder / "job.toml", image)
    assert zarr.open_group(folder / "out.zarr" / "labels").attrs["ome"]["labels"] == ["a.zarr", "b.zarr"]


def test_a_report_within_the_store_is_refused_before_any_work(sluice, folder, image):
    sluice("convert", image, folder / "a.zarr")
    said = sluice("convert", image, folder / "a.zarr", "--report", folder / "a.zarr" / "r.json", status=2).stderr
    assert "is replaced whole" in said


def test_a_stream_that_an_interrupt_cuts_after_the_last_event_is_no_success(sluice, folder):
    if sluice.delays_signals:
        pytest.skip("TSan runs the handler too late for this")
    os.mkfifo(folder / "out.parquet")
    job = ["run", "config/clue.toml", "--set", "source.type=ShowerGenerator", "--events", 20]
    with sluice.start(*job, "-o", folder / "out.parquet") as process, (folder / "out.parquet").open("rb") as stream:
        # Rows are held back until the end, so these bytes come from the writer's last step.
        stream.read(1000)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) == 130


def test_a_file_that_is_named_like_a_shards_record_is_not_replaced(sluice, folder):
    (folder / "kept.csv.shard").write_text("mine")
    assert "kept.csv.shard" in sluice(*TRIGGER, "--events", 2, "--shard", "0/2", "-o", folder, status=2).stderr
    sluice(*TRIGGER, "--events", 2, "-o", folder)
    assert (folder / "kept.csv.shard").read_text() == "mine"


def test_a_file_that_any_module_reads_is_not_replaced(sluice, folder):
    source = shutil.copy(sluice.root / "docs/examples/jit/smooth.cuh", folder / "code.csv")
    (folder / "in.csv").write_text("x,y,weight\n1,2,3\n")
    (folder / "job.toml").write_text("""
        source.type = "TableReader"
        modules.k = {type = "Kernel", input = "source", file = "code.csv", function = "f", outputs = {z = "float32"}}
        modules.out = {type = "TableWriter", inputs = ["k"], columns = ["x", "z"]}
    """)
    assert "is also the input" in sluice("run", folder / "job.toml", folder / "in.csv", "-o", source, status=2).stderr


@pytest.mark.parametrize("name", ["out.csv", "out.zarr", "report.json"])
def test_what_is_replaced_hands_on_its_mode_and_group(sluice, folder, image, name):
    (folder / "in.csv").write_text("x\n1\n")
    table = ["convert", folder / "in.csv", folder / "out.csv", "--report", folder / "report.json"]
    job = ["convert", image, folder / name] if name == "out.zarr" else table
    sluice(*job)
    group = 12345 if os.geteuid() == 0 else max(os.getgroups(), default=os.getgid())
    paths = [folder / name, *(folder / name).rglob("*")]
    for path in paths:
        os.chown(path, -1, group)
        path.chmod(0o2750 if path.is_dir() else 0o640)
    sluice(*job)
    assert {(path.stat().st_gid, stat.S_IMODE(path.stat().st_mode), path.is_dir()) for path in paths} <= {
        (group, 0o2750, True),
        (group, 0o640, False),
    }


def test_what_is_replaced_hands_on_its_access_list(sluice, folder):
    (folder / "in.csv").write_text("x\n1\n")
    (folder / "out.csv").write_text("earlier")
    # The owner, user 12345, the group, the mask and the others. The group's bits of the mode are then the mask's.
    entries = [(1, 6, -1), (2, 6, 12345), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(folder / "out.csv", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no access control lists")
    sluice("convert", folder / "in.csv", folder / "out.csv")
    assert os.getxattr(folder / "out.csv", "system.posix_acl_access") == acl


@pytest.fixture
def skipping(sluice, tmp_path):
    """A job whose check on the device fails for the tile 1, after the writer has formatted it."""
    (tmp_path / "skip.toml").write_text(f"""
        job = {{on_error = "skip", plugins = ["{sluice.build}/test/plugins/Faulty.so"]}}
        source = {{type = "SlideReader", tile_size = [16]}}
        modules.output = {{type = "ZarrWriter", input = "source"}}
        modules.check = {{type = "FailsCheck", event = 1}}
    """)
    return tmp_path / "skip.toml"


def test_a_tile_that_is_skipped_late_leaves_no_trace(sluice, backend, skipping, folder, image):
    assert (
        "1 of 6 events failed" in sluice("run", skipping, image, "-o", folder / "a.zarr", "--backend", backend).stderr
    )
    expected = planar(noise((24, 40, 3)))
    expected[:, :16, 16:32] = 0
    assert (level(folder / "a.zarr") == expected).all()
    assert not level(folder / "a.zarr", 1)[:, :8, 8:16].any()


def test_a_full_disk_is_no_reason_to_skip_a_tile(sluice, disk, skipping, folder, image):
    job = ["run", skipping, image, "-o", folder / "a.zarr", "--backend", "cpu", "--threads", 1]
    assert disk.run(job, at=2).returncode == 1
    assert not tree(folder)


@pytest.mark.usefixtures("with_uproot")
def test_root_outputs_are_told_apart_by_one_array_cache(sluice, folder):
    for value in (1, 2):
        (folder / "in.csv").write_text(f"x\n{value}\n")
        sluice("convert", folder / "in.csv", folder / f"{value}.root")
    cache = uproot.LRUArrayCache("1 MB")
    files = [uproot.open(folder / f"{value}.root", array_cache=cache) for value in (1, 2)]
    assert [file["events"]["x"].array().tolist() for file in files] == [[1], [2]]


@pytest.mark.parametrize("has_files", [False, True])
def test_a_reader_that_leaves_ends_the_job_quietly_unless_a_file_is_lost(sluice, folder, has_files):
    job = ["run", "config/clue.toml", "--set", "source.type=ShowerGenerator", "--events", 1000, "--quiet"]
    if has_files:
        job += set_flags(modules__f__type="TableWriter", modules__f__inputs="clue", modules__f__path=folder / "a.csv")
    with sluice.start(*job, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith(("event,", "run,"))
        process.stdout.close()
        said = process.stderr.read()
    if has_files:
        assert (process.returncode, f"without writing '{folder}/a.csv'" in said) == (1, True)
    else:
        assert (process.returncode, said) == (-signal.SIGPIPE, "")
    assert not tree(folder)
