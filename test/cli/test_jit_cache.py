"""The cache of compiled code, as processes share it."""

import ctypes
import json
import os
import shutil
import signal
import stat
import subprocess

import pytest

CONFIG = "config/expression.toml"
WITH_R = "event,x,y,r\n0,3,4,5\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    (tmp_path / "hits.csv").write_text("x,y\n3,4\n")
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "deep" / "cache"))
    return tmp_path / "deep" / "cache"


@pytest.fixture
def compiled(sluice, tmp_path):
    """Runs the job, checks its result, and returns how many programs it compiled."""

    def run(backend="cpu"):
        flags = ["--backend", backend, "--report", tmp_path / "report.json"]
        assert sluice("run", CONFIG, tmp_path / "hits.csv", *flags).stdout == WITH_R
        return json.loads((tmp_path / "report.json").read_text())["jit"]["compiled"]

    return run


def entries(cache):
    return sorted(cache.glob("*.sluice-jit"))


def wrap_compiler(tmp_path, monkeypatch, first):
    real = os.environ.get("CXX") or shutil.which("g++")
    (tmp_path / "compiler").write_text(f'#!/bin/sh\n{first}\nexec {real} "$@"\n')
    (tmp_path / "compiler").chmod(0o700)
    monkeypatch.setenv("CXX", str(tmp_path / "compiler"))


def test_eight_processes_on_an_empty_cache_compile_once(sluice, backend, tmp_path, cache):
    reports = [tmp_path / f"{number}.json" for number in range(8)]
    flags = ["run", CONFIG, tmp_path / "hits.csv", "--backend", backend, "--quiet", "--report"]
    processes = [sluice.start(*flags, report, stdout=subprocess.PIPE, text=True) for report in reports]
    assert [process.communicate(timeout=200)[0] for process in processes] == [WITH_R] * 8
    counts = [json.loads(report.read_text())["jit"] for report in reports]
    assert [sum(count[key] for count in counts) for key in ("compiled", "cached")] == [1, 7]
    assert len(entries(cache)) == 1


def test_a_damaged_entry_is_rebuilt(compiled, backend, cache):
    assert compiled(backend) == 1
    [entry] = entries(cache)
    whole = entry.read_bytes()
    flipped = whole[:-900] + bytes([whole[-900] ^ 1]) + whole[-899:]
    for damaged in (b"", whole[: len(whole) // 2], flipped):
        entry.write_bytes(damaged)
        assert compiled(backend) == 1
    assert compiled(backend) == 0


def test_the_cache_is_private_and_trusts_no_entry_that_others_can_write(compiled, cache):
    compiled()
    assert {stat.S_IMODE(path.stat().st_mode) for path in (cache, cache.parent)} == {0o700}
    assert {stat.S_IMODE(path.stat().st_mode) for path in cache.iterdir()} == {0o600}
    entries(cache)[0].chmod(0o666)
    assert [compiled(), compiled()] == [1, 0]


def test_another_option_or_version_of_the_compiler_compiles_anew(compiled, tmp_path, monkeypatch):
    wrap_compiler(tmp_path, monkeypatch, 'case "$*" in *--version) echo "$VERSION"; exit; esac')
    assert [compiled(), compiled()] == [1, 0]
    monkeypatch.setenv("VERSION", "2")
    assert compiled() == 1
    monkeypatch.setenv("CXX", f"{tmp_path / 'compiler'} -g0")
    assert [compiled(), compiled()] == [1, 0]


def test_a_process_killed_while_it_compiles_leaves_no_lock_and_no_entry(sluice, compiled, tmp_path, cache, monkeypatch):
    os.mkfifo(tmp_path / "started")
    wrap_compiler(
        tmp_path, monkeypatch, f'[ -z "$HANG" ] || [ $1 = --version ] || {{ echo >{tmp_path}/started; sleep 600; }}'
    )
    arguments = ["run", CONFIG, tmp_path / "hits.csv", "--backend", "cpu"]
    victim = sluice.start(*arguments, env=os.environ | {"HANG": "1", "TMPDIR": str(tmp_path)}, start_new_session=True)
    try:
        (tmp_path / "started").read_text()
        waiting = sluice.start(*arguments, stdout=subprocess.PIPE, text=True)
        victim.kill()
        # Its compiler lives on, and a lock that outlasted it would be waited for a whole minute.
        assert waiting.communicate(timeout=45)[0] == WITH_R
    finally:
        os.killpg(victim.pid, signal.SIGKILL)
        victim.wait()
    assert compiled() == 0
    assert len(list(cache.iterdir())) == 2


def without_roots_right_to_write_anywhere():
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


def test_a_read_only_folder_gives_one_warning_and_still_serves(sluice, compiled, tmp_path, cache):
    compiled()
    for path in (*cache.iterdir(), cache):
        path.chmod(0o500)
    options = {"preexec_fn": without_roots_right_to_write_anywhere}
    if subprocess.run(["touch", cache / "probe"], check=False, capture_output=True, **options).returncode == 0:
        pytest.skip("this user can write anywhere")
    result = sluice("run", CONFIG, tmp_path / "hits.csv", "--backend", "cpu", "--quiet", **options)
    assert (result.stdout, result.stderr) == (WITH_R, "")
    hits = "x,y,layer,weight\n3,4,0,1\n"
    result = sluice("run", "docs/examples/jit/cut.toml", "-", "--quiet", input=hits, **options)
    assert result.stdout == "event,r,weight,cluster\n0,5,1,-1\n"
    [warning] = result.stderr.splitlines()
    assert f"warning: cannot write to the cache folder '{cache}': Permission denied" in warning


def test_a_folder_that_cannot_exist_gives_a_warning(sluice, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "hits.csv" / "cache"))
    result = sluice("run", CONFIG, tmp_path / "hits.csv", "--quiet")
    assert result.stdout == WITH_R
    assert result.stderr.count("warning") == 1


def test_the_command_shows_the_cache_and_clears_only_its_own_files(sluice, compiled, cache):
    compiled()
    (cache / "notes.txt").write_text("mine")
    shown = dict(line.split(None, 1) for line in sluice("cache").stdout.splitlines())
    assert (shown["folder"], shown["programs"]) == (str(cache), "1")
    assert int(shown["bytes"]) == entries(cache)[0].stat().st_size
    assert "Removed 1 compiled program " in sluice("cache", "clear").stdout
    assert (cache / "notes.txt").read_text() == "mine"
    assert compiled() == 1


def test_the_folder_follows_the_xdg_rules(sluice, tmp_path, monkeypatch):
    monkeypatch.delenv("SLUICE_CACHE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    for caches, expected in (("/some/where", "/some/where/sluice"), ("relative", f"{tmp_path}/.cache/sluice")):
        monkeypatch.setenv("XDG_CACHE_HOME", caches)
        assert sluice("cache").stdout.split()[1] == expected
    monkeypatch.setenv("SLUICE_CACHE_BYTES", "much")
    assert "SLUICE_CACHE_BYTES is 'much'" in sluice("cache", status=2).stderr


def test_an_interrupt_does_not_wait_for_the_compiler(sluice, tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "started")
    wrap_compiler(tmp_path, monkeypatch, f"[ $1 = --version ] || {{ echo >{tmp_path}/started; exec sleep 600; }}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    job = sluice.start("run", CONFIG, tmp_path / "hits.csv", "--backend", "cpu")
    (tmp_path / "started").read_text()
    job.terminate()
    assert job.wait(timeout=60) == 130
    assert not list(tmp_path.glob("sluice-compile-*"))
