"""Parts are joined only if they are of one job, and inputs must not change under a job."""

import os
import shutil
import signal
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zarr
from slides import noise, set_flags

JOB = """
source.type = "TableReader"
modules.out = {type = "TableWriter", inputs = ["scale"], columns = ["x", "y"]}
[modules.scale]
type = "Kernel"
input = "source"
file = "scale.cuh"
function = "scale"
inputs = ["x"]
outputs = {y = "float64"}
"""
KERNEL = """#include "factor.h"
SLUICE_KERNEL void scale(sluice::Index i, sluice::View<double const> x, sluice::View<double> y) {
  y[i] = 1 * factor * x[i];
}
"""
CHANGES = {
    "kernel": ("scale.cuh", "1 * factor", "4 * factor", "code of a kernel"),
    "header": ("factor.h", "2", "3", "code of a kernel"),
    "input": ("in.csv", "\n3,1.5", "\n3,2.5", "contents of their inputs"),
}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "job.toml").write_text(JOB)
    (folder / "scale.cuh").write_text(KERNEL)
    (folder / "factor.h").write_text("constexpr double factor = 2;\n")
    (folder / "in.csv").write_text("event,x\n" + "".join(f"{event},1.5\n" for event in range(10)))
    return folder


@pytest.fixture
def killer(sluice):
    return set_flags(job__plugins=f"['{sluice.build}/test/plugins/Killed.so']", modules__killed__type="Killed")


def job_in(folder):
    return ["run", folder / "job.toml", folder / "in.csv", "--backend", "cpu"]


def change(folder, kind):
    """Keeps the file's size and its times. Returns what the refusal says."""
    name, before, after, words = CHANGES[kind]
    status = (folder / name).stat()
    (folder / name).write_text((folder / name).read_text().replace(before, after))
    os.utime(folder / name, ns=(status.st_atime_ns, status.st_mtime_ns))
    return words


@pytest.mark.parametrize("kind", CHANGES)
def test_shards_between_which_anything_has_changed_are_not_merged(sluice, project, tmp_path, kind):
    sluice(*job_in(project), "--shard", "0/2", "-o", tmp_path / "0.csv")
    words = change(project, kind)
    sluice(*job_in(project), "--shard", "1/2", "-o", tmp_path / "1.csv")
    assert words in sluice("merge", tmp_path / "0.csv", tmp_path / "1.csv", "-o", "-", status=1).stderr


@pytest.mark.parametrize("kind", CHANGES)
def test_parts_after_which_anything_has_changed_are_not_resumed(sluice, project, killer, tmp_path, kind):
    job = [*job_in(project), *killer, "--resume", "-o", tmp_path / "out.csv"]
    sluice(*job, env=os.environ | {"KILL_AT_EVENT": "9"}, status=-signal.SIGKILL)
    words = change(project, kind)
    assert words in sluice(*job, status=2).stderr


def test_shards_that_ran_on_copies_are_merged(sluice, project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "elsewhere", copy_function=shutil.copyfile)
    for index, folder in enumerate([project, copy]):
        sluice(*job_in(folder), "--shard", f"{index}/2", "-o", tmp_path / f"{index}.csv")
    assert sluice("merge", tmp_path / "0.csv", tmp_path / "1.csv", "-o", "-").stdout == sluice(*job_in(project)).stdout


def test_shards_of_another_build_of_a_users_plugin_are_not_merged(sluice, project, tmp_path):
    plugin = shutil.copy(sluice.build / "test/plugins/Killed.so", tmp_path)
    job = [*job_in(project), *set_flags(job__plugins=f"['{plugin}']", modules__killed__type="Killed")]
    for index in range(2):
        sluice(*job, "--shard", f"{index}/2", "-o", tmp_path / f"{index}.csv")
        with (tmp_path / "Killed.so").open("ab") as file:
            file.write(b"another build")
    assert "of a plugin" in sluice("merge", tmp_path / "0.csv", tmp_path / "1.csv", "-o", "-", status=1).stderr


def test_a_large_input_is_known_by_a_sample_and_by_its_time_of_change(sluice, tmp_path):
    def shard(index, folder):
        # With this limit only the first event is read, and the rest of the file may be a hole.
        job = ["config/clue.toml", folder / "in.csv", "--events", 1, "--threads", 1, "--shard", f"{index}/2"]
        sluice("run", *job, "-o", tmp_path / f"{index}.csv")

    def overwrite(folder, offset, data):
        with (folder / "in.csv").open("r+b") as file:
            file.seek(offset)
            file.write(data)

    here, there = tmp_path / "here", tmp_path / "there"
    for folder in (here, there):
        folder.mkdir()
        (folder / "in.csv").write_text("event,x,y\n" + "".join(f"{event},0,0\n" for event in range(400_000)))
        os.truncate(folder / "in.csv", 300 << 20)
    merge = ["merge", tmp_path / "0.csv", tmp_path / "1.csv", "-o", "-"]
    shard(0, here)
    shard(1, there)
    sluice(*merge)
    overwrite(there, 100 << 20, b"1" * (1 << 20))
    shard(1, there)
    assert "contents of their inputs" in sluice(*merge, status=1).stderr
    overwrite(here, (300 << 20) - 1, b"1")
    shard(1, here)
    assert "last changed" in sluice(*merge, status=1).stderr


@pytest.mark.parametrize(
    ("name", "harm"),
    [("in.csv", "cut"), ("in.csv", "overwritten"), ("in.csv", "extended"), ("in.parquet", "rewritten")],
)
def test_an_input_that_changes_under_the_job_fails_it(sluice, killer, tmp_path, name, harm):
    path = tmp_path / name
    events = range(100_000, 400_000)
    if name == "in.csv":
        path.write_text("event,x,y\n" + "".join(f"{event},1,1\n" for event in events))
    else:
        pq.write_table(pa.table({"event": events[:9], "x": [1.0] * 9, "y": [1.0] * 9}), path)
    job = ["run", "config/clue.toml", path, "-o", tmp_path / "out.csv", "--threads", 1, *killer]
    variables = os.environ | {"KILL_AT_EVENT": "100000", "ONLY_STOP": "1"}
    with sluice.start(*job, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        before = path.read_bytes()
        path.write_bytes(
            {
                "cut": before[: before.find(b"\n200000,") + 1],
                "overwritten": before.replace(b",1\n", b",2\n"),
                "extended": before + b"400000,1,1\n",
                "rewritten": before,
            }[harm]
        )
        process.send_signal(signal.SIGCONT)
        assert f"{path}: the input has changed" in process.stderr.read()
    assert process.returncode == 1
    assert not (tmp_path / "out.csv").exists()


def test_a_store_that_is_emptied_under_the_job_fails_it(sluice, killer, tmp_path):
    zarr.create_array(tmp_path / "in.zarr", data=noise((32, 32)), chunks=(8, 8))
    job = ["convert", tmp_path / "in.zarr", tmp_path / "out.zarr", "--set", "source.tile_size=8", "--batch", 1, *killer]
    variables = os.environ | {"KILL_AT_EVENT": "0", "ONLY_STOP": "1"}
    with sluice.start(*job, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        shutil.rmtree(tmp_path / "in.zarr" / "c")
        (tmp_path / "in.zarr" / "zarr.json").unlink()
        process.send_signal(signal.SIGCONT)
        assert "the input has changed" in process.stderr.read()
    assert process.returncode == 1
    assert not (tmp_path / "out.zarr").exists()


STEP = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_STEP_ID": "0", "SLURM_PROCID": "0"}


@pytest.mark.parametrize(
    ("variables", "flags", "status"),
    [
        pytest.param({"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, [], 2, id="the_first_task"),
        pytest.param({"SLURM_NTASKS": "4", "SLURM_PROCID": "3"}, ["--resume"], 2, id="the_last_task"),
        pytest.param(STEP | {"SLURM_STEP_NUM_TASKS": "4"}, [], 2, id="a_step_of_four"),
        pytest.param(STEP | {"SLURM_STEP_NUM_TASKS": "1"}, [], 0, id="a_step_of_one"),
        pytest.param(STEP | {"SLURM_PTY_PORT": "4000"}, [], 0, id="an_interactive_shell"),
        pytest.param(STEP, ["--shard", "0/4"], 0, id="shards"),
        pytest.param(STEP | {"SLURM_PROCID": "1", "SLUICE_MPI": "0"}, [], 0, id="separate_jobs"),
        pytest.param({"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0"}, [], 0, id="a_batch_script"),
    ],
)
def test_tasks_of_srun_without_mpi_do_not_each_run_the_whole_job(sluice, tmp_path, variables, flags, status):
    job = ["run", "config/trigger.toml", "--events", 4, "-o", tmp_path / "out", *flags]
    said = sluice(*job, env=os.environ | variables, status=status).stderr
    assert ("--mpi=pmix" in said) == (status == 2) == (not (tmp_path / "out").exists())
