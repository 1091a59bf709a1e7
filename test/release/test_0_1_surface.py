"""The commands, flags, keys, products and columns of 0.1 are all still there."""

import hashlib
import json
import re

import pytest
import tifffile
from frozen import FOLDER, SURFACE, describe_module
from slides import noise

SHOWERS = FOLDER / "config" / "showers.toml"
DIGEST = "3f99384815c812113c5584377727e42fd36b7d49f127180debf874dae9f871af"


def missing(names, found):
    return set(names.split()) - set(found)


def test_the_frozen_manual_is_unchanged():
    """A rename across the whole tree must not reach it. docs/public.md says when it may change."""
    digest = hashlib.sha256()
    for path in sorted(path for path in FOLDER.rglob("*") if path.is_file()):
        digest.update(f"{path.relative_to(FOLDER)}\0".encode() + path.read_bytes())
    assert digest.hexdigest() == DIGEST


@pytest.mark.parametrize("command", SURFACE["commands"])
def test_a_command_keeps_its_flags(sluice, command):
    text = sluice(command, "--help").stdout
    assert f"sluice {command}" in text
    assert not missing(SURFACE["commands"][command], re.findall(r"(?<![\w-])--?[a-z][\w-]*", text))


@pytest.mark.parametrize("name", SURFACE["modules"])
def test_a_module_keeps_its_keys_products_and_columns_and_requires_no_new_key(sluice, name):
    then = dict.fromkeys(["required", "optional", "reads", "makes"], "") | SURFACE["modules"][name]
    now = describe_module(sluice, name)
    assert not missing(f"{then['required']} {then['optional']}", now["required"] + now["optional"])
    assert set(now["required"]) <= set(then["required"].split())
    for ports in ("reads", "makes"):
        assert not missing(then[ports], now[ports] + [column.partition(".")[0] for column in now[ports]])


def test_each_key_of_the_job_is_taken(sluice, tmp_path):
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in SURFACE["job"].items())
    (tmp_path / "job.toml").write_text(f"include = '{SHOWERS}'\n[job]\n{keys}")
    sluice("run", "job.toml", "--report", "report.json", cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    for key in ("backend", "threads", "batch", "events", "lanes", "memory"):
        assert report[key] == SURFACE["job"][key], key
    assert [device["index"] for device in report["devices"]] == SURFACE["job"]["devices"]
    header = (tmp_path / "memory.csv").read_text().partition("\n")[0]
    assert not missing("thread nanoseconds action address bytes stream device", header.split(","))


@pytest.mark.parametrize("kind", ["caching", "pool", "arena", "binning", "async", "managed", "direct"])
def test_each_kind_of_memory_is_taken(sluice, backend, kind):
    result = sluice("run", SHOWERS, "--events", 1, "--backend", backend, "--set", f"job.memory={kind}")
    assert result.stdout == sluice("run", SHOWERS, "--events", 1, "--backend", "cpu").stdout


def test_the_report_and_the_trace_keep_their_keys(sluice, backend, tmp_path):
    job = ["run", FOLDER / "config" / "chain.toml", "--events", 64, "--batch", 2, "--threads", 1, "--backend", backend]
    sluice(*job, "--report", "whole.json", "--trace", "trace.json", cwd=tmp_path)
    report, keys = json.loads((tmp_path / "whole.json").read_text()), SURFACE["report"]
    assert not missing(keys["job"], report)
    assert not missing(keys["jit"], report["jit"])
    assert not missing(keys["devices"], report["devices"][0])
    assert not missing(keys["modules"], report["modules"][0])
    spans = [span for span in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if span["ph"] == "X"]
    assert {(span["args"]["first_place"], span["args"]["events"]) for span in spans} >= {(0, 2), (62, 2)}


def test_the_report_of_a_job_in_parts_keeps_its_keys(sluice, tmp_path):
    job = ["run", FOLDER / "config" / "trigger.toml", "--events", 2, "-o", "results"]
    sluice(*job, "--resume", "--report", "report.json", cwd=tmp_path)
    report = json.loads((tmp_path / "report.json").read_text())
    assert not missing(SURFACE["report"]["in_parts"], report)
    assert not missing(SURFACE["report"]["ranks"], report["ranks"][0])


def test_the_report_of_a_slide_keeps_its_routes(sluice, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", noise((16, 16, 3)), tile=(16, 16))
    sluice("convert", "in.tif", "out.zarr", "--report", "report.json", cwd=tmp_path)
    modules = json.loads((tmp_path / "report.json").read_text())["modules"]
    ways = {step: route["way"] for module in modules for step, route in module.get("routes", {}).items()}
    assert ways.items() >= {"read": "host", "decode": "host", "compress": "host"}.items()


def test_the_commands_that_run_no_job_answer(sluice, tmp_path, monkeypatch):
    assert re.search(r"\d+\.\d+\.\d+", sluice("--version").stdout)
    assert not missing("cpu cuda emulated", sluice("devices").stdout.split())
    assert not missing(" ".join(SURFACE["modules"]), sluice("modules").stdout.split())
    assert re.search(r"source.*clue.*summary", sluice("check", SHOWERS).stdout, re.DOTALL)
    assert sluice("graph", SHOWERS).stdout.startswith("digraph")
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path))
    assert str(tmp_path) in sluice("cache").stdout
    sluice("cache", "clear")


def test_exit_statuses_tell_a_failed_job_from_wrong_usage(sluice):
    clue = ["run", FOLDER / "config" / "clue.toml", "-", "--quiet"]
    assert sluice(*clue, input="x,y\n1,2\n").stderr == ""
    sluice(*clue, input="x,y\n1,2\n3,text\n", status=1)
    sluice(*clue, "--set", "modules.clue.hits=sorce", input="", status=2)
    sluice(*clue, "--no-such-flag", input="", status=2)
