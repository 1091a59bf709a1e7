"""Flags, exit statuses, the report and the progress bar."""

import json
import os
import pty
import signal
import subprocess

import pytest

CHAIN = ["run", "config/chain.toml"]


def report_of(sluice, tmp_path, *arguments, **options):
    result = sluice(*arguments, "--report", tmp_path / "report.json", "--quiet", **options)
    assert result.stderr == ""
    return json.loads((tmp_path / "report.json").read_text())


def test_the_report_counts_what_was_recorded_and_what_was_issued(sluice, backend, tmp_path):
    report = report_of(sluice, tmp_path, *CHAIN, "--backend", backend, "--events", 300, "--batch", 100, "--threads", 3)
    assert (report["events"], report["backend"], report["threads"], report["batch"]) == (300, backend, 3, 100)
    assert report["events_per_second"] == pytest.approx(300 / report["seconds"])
    assert 300 / report["seconds"] <= report["warm_events_per_second"]
    counts = [report[f"{what}_{when}"] for what in ("launches", "copies") for when in ("recorded", "issued")]
    assert counts == ([3000, 30, 0, 0] if backend == "cpu" else [3000, 30, 600, 12])
    assert report["peak_device_bytes"] >= 2 * 100 * 4096
    assert report["peak_host_bytes"] >= 4096 * 4096
    assert [module["name"] for module in report["modules"]] == ["source", *(f"step{i + 1}" for i in range(10)), "check"]


def test_the_chain_passes_uneven_events_and_its_check_can_fail(sluice, backend):
    uneven = [*CHAIN, "--backend", backend, "--events", 200]
    uneven += ["--set", "source.min_size=0", "--set", "source.max_size=2048"]
    assert "200 events" in sluice(*uneven).stderr
    assert "module 'check', event 0" in sluice(*uneven, "--set", "modules.check.steps=9", status=1).stderr


def test_auto_says_which_backend_it_chose(sluice, has_gpu):
    assert ("running on cuda (" if has_gpu else "running on cpu (no GPU: ") in sluice(*CHAIN, "--events", 1).stderr
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "running on cpu" in sluice(*CHAIN, "--events", 1, env=hidden).stderr
    assert "no cuda device" in sluice(*CHAIN, "--backend", "cuda", env=hidden, status=1).stderr


def test_flags_win_over_the_file(sluice):
    assert sluice("run", "config/showers.toml", "--events", 3).stdout.startswith("3 events, ")
    assert sluice("run", "config/showers.toml", "--events", 0).stdout.startswith("0 events, 0 hits")


def test_the_default_thread_count_follows_the_cpu_mask(sluice, tmp_path):
    one_cpu = {min(os.sched_getaffinity(0))}
    report = report_of(sluice, tmp_path, *CHAIN, "--events", 1, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert report["threads"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Usage"),
        (["run"], "CONFIG is required"),
        (["run", "nowhere.toml"], "cannot read the configuration 'nowhere.toml'"),
        (["run", "README.md"], "not valid TOML"),
        ([*CHAIN, "--thread", "2"], "--thread"),
        ([*CHAIN, "--threads", "0"], "threads is 0"),
        ([*CHAIN, "--batch", "many"], "batch must be a whole number"),
        ([*CHAIN, "--backend", "gpu"], "auto, cpu, cuda, hip, sycl or emulated"),
        ([*CHAIN, "--backend", "emulated", "--devices", "0,99"], "the last emulated device is 7"),
        ([*CHAIN, "--set", "oops"], "KEY=VALUE"),
        ([*CHAIN, "hits.csv"], "reads none"),
        ([*CHAIN, "-o", "out.csv"], "-o needs a writer"),
        ([*CHAIN, "--report", "nowhere/report.json"], "cannot write the report"),
        ([*CHAIN, "--report", "config/chain.toml"], "would replace"),
        (["check", "config/clue.toml", "--set", "modules.clue.dc=nan"], "dc is nan; it must be positive"),
        (["check", "config/clue.toml", "--set", "modules.clue.rho=1"], "did you mean 'rhoc'?"),
        (["check", "config/clue.toml", "--set", "modules.clue.period_x=1e10"], "at most a billion times dc"),
        (["modules", "clue"], "did you mean 'Clue'?"),
    ],
)
def test_wrong_usage_gets_status_2_and_its_cause(sluice, arguments, cause):
    assert cause in sluice(*arguments, status=2).stderr


def test_every_shipped_configuration_is_sound(sluice):
    configurations = [*(sluice.root / "config").iterdir(), sluice.root / "benchmarks" / "clue.toml"]
    for configuration in configurations:
        assert "is sound" in sluice("check", configuration).stdout


def test_modules_and_devices_are_listed(sluice):
    assert ["Clue", "producer"] in [line.split()[:2] for line in sluice("modules").stdout.splitlines()]
    assert "neighbour_weight: a number, default 0.5" in sluice("modules", "Clue").stdout
    devices = sluice("devices").stdout.splitlines()
    assert {line.split()[0] for line in devices if not line.startswith(" ")} == {
        "cpu",
        "cuda",
        "hip",
        "sycl",
        "emulated",
    }
    assert ["heap_bytes", "8", "MiB"] in [line.split() for line in devices]
    assert sluice("--version").stdout.startswith("sluice 0.")


@pytest.mark.parametrize("command", [["run", "--backend", "emulated"], ["verify"]])
def test_a_wrong_width_of_warps_is_refused(sluice, monkeypatch, command):
    monkeypatch.setenv("SLUICE_EMULATED_WARP", "48")
    message = sluice(*command, "config/chain.toml", "--events", 4, status=2).stderr
    assert "SLUICE_EMULATED_WARP: an emulated warp has 32 or 64 threads, not '48'" in message


def test_the_progress_bar_shows_on_a_terminal_and_an_interrupt_gives_130(sluice, backend):
    terminal, program_side = pty.openpty()
    with sluice.start(*CHAIN, "--backend", backend, "--events", 10**12, "--batch", 8, stderr=program_side) as job:
        os.close(program_side)
        shown = b""
        while b"%" not in shown:
            shown += os.read(terminal, 1000)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
    os.close(terminal)
    assert b"\r\033[K[" in shown


def test_a_failure_ends_the_job_while_its_pipe_stays_open(sluice, backend):
    check = ["--set", "modules.check.type=ClusterCheck", "--set", "modules.check.input=clue"]
    arguments = ["run", "config/clue.toml", "-", "--backend", backend, *check, "--set", "modules.check.clusters=1"]
    with sluice.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdin.write(b"event,x,y\n4,1,1\n5,2,2\n")
        job.stdin.flush()
        assert job.wait(timeout=60) == 1
        assert b"module 'check', event 4 (-:2): it has 0 clusters, not 1" in job.stderr.read()


def test_assertions_are_on_in_the_tests_and_off_for_users(sluice):
    job = ["run", "config/showers.toml", "--events", 2, "--set", "modules.broken.type=BreaksAssertion"]
    job += ["--set", f"job.plugins=['{sluice.build}/test/plugins/Faulty.so']"]
    assert "the assertion `ctx.event().number != 1` failed" in sluice(*job, status=-signal.SIGABRT).stderr
    as_for_users = {key: value for key, value in os.environ.items() if key != "SLUICE_ASSERTIONS"}
    sluice(*job, env=as_for_users, status=-signal.SIGABRT if sluice.sanitized else 0)
