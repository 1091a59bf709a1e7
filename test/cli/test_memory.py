"""[job] memory, memory_limit and memory_log."""

import csv
import json
import re
import subprocess
from collections import Counter

import pytest

KINDS = ["caching", "direct", "async", "pool", "arena", "binning", "managed"]
ON_HOST = {"async": "pool", "managed": "caching"}
NEAREST = {"cpu": ON_HOST, "emulated": ON_HOST, "sycl": {"async": "pool"}}
CLUE = ["run", "config/clue.toml", "--set", "source.type=ShowerGenerator", "--events", 40, "--set", "source.showers=4"]


def job_flags(**keys):
    return [word for key, value in keys.items() for word in ("--set", f"job.{key}={value}")]


@pytest.fixture(scope="module")
def reference(sluice):
    return sluice(*CLUE, "--backend", "cpu").stdout


@pytest.fixture
def clue(sluice, backend, tmp_path):
    def run(*flags, **keys):
        result = sluice(*CLUE, "--backend", backend, "--report", tmp_path / "report.json", *flags, *job_flags(**keys))
        return result, json.loads((tmp_path / "report.json").read_text())

    return run


@pytest.mark.parametrize("kind", KINDS)
def test_clue_gives_the_same_bytes_under_each_kind(clue, reference, backend, kind):
    result, report = clue("--batch", 3, "--threads", 4, memory=kind)
    assert result.stdout == reference
    used = NEAREST.get(backend, {}).get(kind, kind)
    assert (report["memory"], report["memory_requested"]) == (used, kind)
    assert (f"the nearest kind was used: {used}" in result.stderr) == (used != kind)


@pytest.mark.parametrize("kind", KINDS)
def test_near_the_limit_batches_shrink_and_the_job_goes_on(clue, reference, kind):
    result, report = clue("--batch", 20, "--threads", 4, "--devices", "0,0", memory=kind, memory_limit="1MiB")
    assert result.stdout == reference
    assert report["restarts_for_memory"] > 0
    assert 0 < report["peak_device_bytes"] <= 1 << 20


@pytest.mark.parametrize("kind", KINDS)
def test_an_event_that_cannot_fit_fails_with_its_module_and_the_sizes(sluice, backend, kind, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    flags = [*job_flags(memory=kind, memory_limit="64KiB"), "--backend", backend, "-o", tmp_path / "out.csv"]
    message = sluice(*CLUE, *flags, status=1).stderr
    pattern = r"module 'clue', event 0: .* (\d+) bytes were asked for, (\d+) are in use, and the limit is 65536"
    asked, in_use = map(int, re.search(pattern, message).groups())
    assert in_use <= 65536 < asked + in_use
    assert (tmp_path / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize("kind", ["caching", "pool", "arena", "binning"])
def test_a_reserve_is_all_that_a_small_job_takes(clue, reference, backend, kind):
    result, report = clue("--threads", 1, memory=kind, reserve_device_bytes="96MiB", reserve_pinned_bytes="32MiB")
    assert result.stdout == reference
    assert (report["peak_device_bytes"], report["peak_pinned_bytes"]) == (96 << 20, 32 << 20)


def test_the_log_frees_each_block_that_it_allocates(clue, tmp_path):
    _, report = clue("--batch", 5, "--threads", 3, memory="direct", memory_log=tmp_path / "log.csv")
    with (tmp_path / "log.csv").open() as file:
        rows = list(csv.DictReader(file))
    live, peak = {}, 0
    for row in rows:
        if row["action"] == "allocate":
            assert live.setdefault(row["address"], row) is row
        else:
            assert live.pop(row["address"])["bytes"] == row["bytes"]
        peak = max(peak, sum(int(block["bytes"]) for block in live.values()))
    assert not live
    assert Counter(row["action"] for row in rows)["allocate"] >= 8
    assert 0 < peak <= report["peak_device_bytes"]


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"memory": "pooled"}, "it must be one of caching, direct, async, pool, arena, binning, managed"),
        ({"memory_limit": "2 GiBs"}, "a size like 64MiB"),
        ({"memory_limit": 0}, "memory_limit is 0"),
        ({"memory_limit": "1MiB", "reserve_device_bytes": "2MiB"}, "cannot be more than memory_limit"),
        ({"memory": "direct", "reserve_device_bytes": "2MiB"}, "has no reserve"),
        ({"memory_log": "nowhere/log.csv"}, "cannot write the memory log"),
        ({"memory_log": "hits.csv"}, "the memory log would replace"),
        ({"memory_log": "job.toml"}, "the memory log would replace"),
        ({"memory_log": "out.csv"}, "the memory log would replace"),
        ({"memory_log": "report.json"}, "the report would replace"),
    ],
)
def test_a_wrong_setting_is_refused_and_touches_nothing(sluice, tmp_path, command, keys, cause):
    files = {"hits.csv": "x,y\n1,2\n", "job.toml": (sluice.root / "config" / "clue.toml").read_text()}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    if "report" in cause:
        command = "run"
    flags = [*job_flags(**keys), *(["--report", "report.json"] if command == "run" else [])]
    assert cause in sluice(command, "job.toml", "hits.csv", "-o", "out.csv", *flags, cwd=tmp_path, status=2).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_a_log_that_cannot_be_written_fails_the_job(sluice, tmp_path):
    result = sluice(*CLUE, "--backend", "cpu", *job_flags(memory_log="/dev/full"), "-o", tmp_path / "out.csv", status=1)
    assert "cannot write the memory log '/dev/full'" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["1,2,free,0x100,256,1,0", "1,2,allocate,0x100,many,1,0", ""])
def test_the_benchmark_refuses_a_damaged_log(sluice, tmp_path, line):
    (tmp_path / "log.csv").write_text(f"thread,nanoseconds,action,address,bytes,stream,device\n{line}\n")
    command = [sluice.build / "bin" / "allocators", "cpu", "1", tmp_path / "log.csv"]
    assert "log.csv:2: " in subprocess.run(command, capture_output=True, text=True, check=False).stderr
