"""Jobs in parts: over MPI ranks, and with `--resume`."""

import json
import os
import resource
import shutil
import signal
import subprocess

import pytest
import tables
import trackml
from tables import CLUE, contents

EVENTS = tables.make_events(120)
LAST_EVENT = tables.flat(EVENTS)["event"][-1].as_py()
TRIGGER = ["config/trigger.toml", "--events", 96, "--set", "source.events_per_run=15", "--seed", 5]


@pytest.fixture
def mpirun(sluice):
    if not (shutil.which("mpirun") and (sluice.build / "lib/sluice/bridges/MPI.so").exists()):
        assert not os.environ.get("CI"), "CI must have Open MPI"
        pytest.skip("no MPI")

    def run(*job, ranks=3, status=0, binding="none", **variables):
        flags = ["--allow-run-as-root", "--oversubscribe", "--bind-to", binding, "-n", ranks]
        # Open MPI leaks, and its threads are not instrumented.
        unchecked = {"ASAN_OPTIONS": "detect_leaks=0", "TSAN_OPTIONS": "report_bugs=0"}
        result = subprocess.run(
            ["mpirun", *map(str, [*flags, sluice.program, "run", *job])],
            cwd=sluice.root,
            env=os.environ | unchecked | variables,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def hits(tmp_path):
    return tables.write(EVENTS, tmp_path / "pyarrow.csv")


@pytest.fixture
def killer(sluice, tmp_path):
    """The flags that add a module which kills its process at KILL_AT_EVENT."""
    plugin = shutil.copy(sluice.build / "test/plugins/Killed.so", tmp_path)
    return ["--set", f"job.plugins=['{plugin}']", "--set", "modules.killed.type=Killed"]


@pytest.fixture
def mortal(killer):
    return [*TRIGGER, *killer]


def report_in(folder):
    return json.loads((folder / "report.json").read_text())


def kill(sluice, *job, at):
    sluice("run", *job, "--resume", env=os.environ | {"KILL_AT_EVENT": str(at)}, status=-signal.SIGKILL)


@pytest.mark.parametrize(("name", "output"), [("pyarrow.csv", "out.csv"), ("lists.parquet", "out.parquet")])
def test_three_ranks_give_the_bytes_of_one_process(sluice, mpirun, backend, tmp_path, name, output):
    job = [CLUE, tables.write(EVENTS, tmp_path / name), "--backend", backend, "-o", tmp_path / output]
    sluice("run", *job)
    expected = contents(tmp_path)
    (tmp_path / output).unlink()
    mpirun(*job)
    assert contents(tmp_path) == expected


def test_ranks_write_to_standard_output_once(sluice, mpirun, hits):
    assert mpirun(CLUE, hits).stdout == sluice("run", CLUE, hits).stdout


def test_ranks_reduce_accumulators_and_give_one_report(sluice, mpirun, backend, tmp_path):
    job = [*TRIGGER, "--backend", backend, "--report", tmp_path / "report.json"]
    sluice("run", *job, "-o", tmp_path / "whole")
    alone = report_in(tmp_path)
    messages = mpirun(*job, "-o", tmp_path / "ranks").stderr
    assert contents(tmp_path / "ranks") == contents(tmp_path / "whole")
    report = report_in(tmp_path)
    assert [rank["events"] for rank in report["ranks"]] == [32, 32, 32]
    assert report["events"] == 96
    assert [module["rejected"] for module in report["modules"]] == [module["rejected"] for module in alone["modules"]]
    assert messages.count("96 events") == 1


def test_a_summary_is_printed_once_for_all_ranks(sluice, mpirun):
    job = ["config/showers.toml", "--events", 30]
    assert mpirun(*job).stdout == sluice("run", *job).stdout


def test_each_rank_has_its_own_cores_and_devices(mpirun, tmp_path):
    flags = ["--backend", "emulated", "--devices", "0,1,2,3", "--report", tmp_path / "report.json"]
    mpirun("config/showers.toml", "--events", 30, *flags, ranks=2)
    first, second = report_in(tmp_path)["ranks"]
    assert (first["devices"], second["devices"]) == ([0, 1], [2, 3])
    if len(cpus := os.sched_getaffinity(0)) > 1:
        assert first["cpus"] != second["cpus"]
        assert first["threads"] + second["threads"] <= len(cpus)


def test_a_rank_that_fails_ends_the_job_with_its_message(mpirun, hits, tmp_path):
    lines = hits.read_text().splitlines(keepends=True)
    hits.write_text("".join(lines[:-1]) + lines[-1].partition(",")[0] + ",1")
    (tmp_path / "out.csv").write_text("earlier")
    assert f"{hits}:{len(lines)}: " in mpirun(CLUE, hits, "-o", tmp_path / "out.csv", status=1).stderr
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_mistake_in_the_configuration_is_reported_once(mpirun, hits):
    assert mpirun(CLUE, hits, "--set", "modules.clue.dcc=1", status=2).stderr.count("sluice: error") == 1


def test_a_killed_job_redoes_only_the_parts_that_it_had_not_finished(sluice, backend, mortal, tmp_path):
    job = [*mortal, "--backend", backend, "-o", tmp_path / "out"]
    kill(sluice, *job, at=65)
    assert not list((tmp_path / "out").glob("*.csv"))
    # An event that ran again would kill it.
    sluice("run", *job, "--resume", "--report", tmp_path / "report.json", env=os.environ | {"KILL_AT_EVENT": "59"})
    assert [report_in(tmp_path)[key] for key in ("parts", "parts_resumed", "events_resumed")] == [8, 5, 60]
    sluice("run", *TRIGGER, "-o", tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


def test_a_job_of_three_ranks_is_killed_and_resumed_by_two(sluice, mpirun, mortal, tmp_path):
    job = [*mortal, "-o", tmp_path / "out"]
    mpirun(*job, KILL_AT_EVENT="94", status=128 + signal.SIGKILL)
    mpirun(*job, "--resume", "--report", tmp_path / "report.json", ranks=2, KILL_AT_EVENT="91")
    assert report_in(tmp_path)["parts_resumed"] >= 7
    sluice("run", *TRIGGER, "-o", tmp_path / "whole")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


@pytest.mark.parametrize("change", ["input", "setting", "plugin"])
def test_the_parts_of_another_job_are_not_resumed(sluice, hits, killer, tmp_path, change):
    job = [CLUE, hits, "-o", tmp_path / "out.csv", *killer]
    kill(sluice, *job, at=LAST_EVENT)
    before = contents(tmp_path / "out.csv.parts")
    if change == "input":
        tables.write(tables.make_events(120, seed=2), hits)
    elif change == "plugin":
        os.utime(tmp_path / "Killed.so", (0, 0))
    else:
        job += ["--set", "modules.clue.dc=6"]
    assert "run without --resume" in sluice("run", *job, "--resume", status=2).stderr
    assert contents(tmp_path / "out.csv.parts") == before


def test_an_output_and_a_log_among_the_inputs_do_not_hinder_resuming(sluice, killer, tmp_path):
    folder = tmp_path / "events"
    trackml.write_detector(folder)
    for number in range(4):
        trackml.write_event(folder, number, trackml.collide([0.0], seed=number))
    job = ["config/pixel.toml", folder, "-o", folder / "out", *killer]
    kill(sluice, *job, at=3)
    (folder / "slurm-1.out").write_text("killed")
    sluice("run", *job, "--resume", "--report", tmp_path / "report.json")
    assert report_in(tmp_path)["events_resumed"] == 3


def test_an_input_that_grows_under_a_job_in_parts_fails_it(sluice, hits, killer, tmp_path):
    first_event = tables.flat(EVENTS)["event"][0].as_py()
    variables = os.environ | {"KILL_AT_EVENT": str(first_event), "ONLY_STOP": "1"}
    command = [sluice.program, "run", sluice.root / CLUE, hits, "-o", tmp_path / "out.csv", "--resume", *killer]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as job:
        assert os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1])
        with hits.open("a") as file:
            file.write("7,0,0,0,1\n")
        job.send_signal(signal.SIGCONT)
        assert "input has changed" in job.communicate()[1]
    assert job.returncode == 1
    assert not (tmp_path / "out.csv").exists()


def test_ranks_that_are_given_different_jobs_are_refused(sluice, mpirun, hits, tmp_path):
    second = ["-n", 1, sluice.program, "run", CLUE, hits, "-o", tmp_path / "1.csv"]
    assert "SLUICE_MPI=0" in mpirun(CLUE, hits, "-o", tmp_path / "0.csv", ":", *second, ranks=1, status=1).stderr
    assert not (tmp_path / "0.csv").exists()


def test_a_job_in_parts_opens_a_named_pipe_once(sluice, hits, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "read").open("w") as read, subprocess.Popen(["cat", tmp_path / "pipe"], stdout=read):
        sluice("run", sluice.root / CLUE, hits, "-o", "pipe", "--resume", cwd=tmp_path)
    assert (tmp_path / "read").read_text() == sluice("run", CLUE, hits).stdout


def test_a_damaged_part_is_named(sluice, mortal, tmp_path):
    job = [*mortal, "-o", tmp_path / "out"]
    kill(sluice, *job, at=65)
    [part] = tmp_path.glob("out/*.parts/sluice-part-2")
    os.truncate(part, part.stat().st_size // 2)
    assert f"{part}: the part is damaged" in sluice("run", *job, "--resume", status=1).stderr


def test_a_full_disk_keeps_the_parts_and_the_earlier_output(sluice, hits, tmp_path):
    whole = sluice("run", CLUE, hits).stdout
    (tmp_path / "out.csv").write_text("earlier")
    job = ["run", CLUE, hits, "-o", tmp_path / "out.csv", "--resume", "--report", tmp_path / "report.json"]
    for room in (len(whole) // 50, len(whole) // 2):
        full = sluice(
            *job, status=1, preexec_fn=lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room,) * 2)
        )
        assert "cannot write" in full.stderr
        assert (tmp_path / "out.csv").read_text() == "earlier"
    sluice(*job)
    assert (tmp_path / "out.csv").read_text() == whole
    assert report_in(tmp_path)["parts_resumed"] == 8


def test_without_mpi_a_launcher_is_told_what_to_do(sluice, tmp_path):
    shutil.copytree(sluice.build / "bin", tmp_path / "bin", ignore=lambda _, names: set(names) - {"sluice"})
    shutil.copytree(sluice.build / "lib", tmp_path / "lib", symlinks=True, ignore=shutil.ignore_patterns("bridges"))
    command = [tmp_path / "bin/sluice", "run", sluice.root / "config/showers.toml", "--events", "1"]
    for variables, status in [({}, 0), ({"PMI_SIZE": "2", "SLUICE_MPI": "0"}, 0), ({"PMI_SIZE": "2"}, 2)]:
        result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
    assert "libopenmpi-dev" in result.stderr
