"""The graph, the trace, NVTX ranges, and the figures of each module."""

import json
import os
import re
import shutil
import subprocess
from collections import defaultdict
from itertools import pairwise

import pytest

MODULES = {"source", "gains", "hits", "clue", "energies", "trigger", "histogram", "clusters", "spectrum", "kept"}
SPARE = ["--set", "modules.spare.type=ApplyGains", "--set", "modules.spare.hits=source"]
SPARE += ["--set", "modules.spare.gains=gains"]


@pytest.fixture
def trigger(sluice, backend, tmp_path):
    job = ["run", "config/trigger.toml", "--set", "source.showers=3", "--events", 24, "--batch", 8]
    return lambda *flags, **options: sluice(*job, "--backend", backend, "-o", tmp_path / "out", *flags, **options)


def test_the_graph_shows_modules_copies_and_filters(sluice):
    text = sluice("graph", "config/trigger.toml", *SPARE).stdout
    labels = dict(re.findall(r'^  (\w+) \[label="([^"]*)"', text, re.MULTILINE))
    names = {node: label.split("\\n")[0] if node[0] == "m" else label for node, label in labels.items()}
    edges = {(names[tail], names[head]) for tail, head in re.findall(r"(\w+) -> (\w+)", text)}
    hits, gains = "copy to device\\nx, y, layer, weight", "copy to device, once per range\\ngain"
    clusters = "copy to host\\nenergy, x, y, layer, hits, total_energy"
    assert set(names.values()) == {*MODULES, "spare", hits, gains, clusters}
    assert {("source", hits), (hits, "hits"), (gains, "hits"), ("energies", clusters), (clusters, "clusters")} < edges
    assert {("hits", "clue"), ("trigger", "clusters"), ("histogram", "spectrum")} < edges
    assert "spare\\nApplyGains\\nnot needed" in labels.values()


@pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz")
def test_graphviz_shows_a_users_column_name_as_it_is(sluice, tmp_path):
    (tmp_path / "job.toml").write_text(
        "source.type = 'TableReader'\n"
        "modules.counts = {type = 'ColumnHistogram', input = 'source', column = 'a\"]\\N&lt;', low = 0, high = 1}\n"
    )
    text = sluice("graph", tmp_path / "job.toml").stdout
    drawn = subprocess.run(["dot", "-Tjson"], input=text, capture_output=True, text=True, check=True).stdout
    assert 'a"]\\N&lt;' in [step.get("text") for node in json.loads(drawn)["objects"] for step in node["_ldraw_"]]


def test_the_report_and_the_table_give_each_modules_share(trigger, backend, tmp_path):
    table = [line.split() for line in trigger(*SPARE, "--report", tmp_path / "report.json").stderr.splitlines()]
    report = json.loads((tmp_path / "report.json").read_text())
    modules = {module["name"]: module for module in report["modules"]}
    assert modules.keys() == MODULES
    kept = int((tmp_path / "out" / "kept.csv").read_text().split(",")[-1])
    assert 0 < kept < 24
    assert (modules["trigger"]["events"], modules["trigger"]["rejected"]) == (24, 24 - kept)
    assert (modules["gains"]["events"], modules["clusters"]["events"]) == (1, kept)
    assert sum(module["launches_recorded"] for module in modules.values()) == report["launches_recorded"]
    clue = modules["clue"]
    assert clue["host_seconds"] > 0
    assert (clue["device_seconds"] > modules["trigger"]["device_seconds"] > 0) == (backend != "cpu")
    assert clue["launches_issued"] * 4 < clue["launches_recorded"]
    assert clue["peak_device_bytes"] > modules["hits"]["peak_device_bytes"] > 8 * 400 * 16
    rows = {row[0]: row for row in table}
    for name, module in modules.items():
        assert rows[name][1:3] == [str(module["events"]), str(module["rejected"])]
        assert rows[name][5:7] == [str(module["launches_recorded"]), str(module["launches_issued"])]
    assert " ".join(rows["spare"]) == "spare did not run: nothing needs it"


def test_the_trace_has_each_batch_on_the_host_and_on_the_device(trigger, backend, tmp_path):
    trigger("--trace", tmp_path / "trace.json", "--threads", 2)
    entries = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = [entry for entry in entries if entry["ph"] == "X"]
    on_host = [span for span in spans if span["pid"] == 1]
    assert {span["name"] for span in on_host} - {"issue"} == MODULES
    assert {span["args"]["first_place"] for span in on_host if span["name"] == "clue"} == {0, 8, 16}
    sums = [span for span in spans if span["cat"] == "kernel" and re.match("energies: .*sum_cluster", span["name"])]
    assert len(sums) == (0 if backend == "cpu" else 3)
    tracks = defaultdict(list)
    for span in spans:
        tracks[span["tid"]].append((span["ts"], span["ts"] + span["dur"]))
    assert tracks.keys() == {entry["tid"] for entry in entries if entry["name"] == "thread_name"}
    for track in tracks.values():
        assert all(0 <= one[0] <= one[1] <= later[0] + 0.001 for one, later in pairwise(sorted(track)))


def test_a_failed_job_leaves_a_trace_that_opens(trigger, tmp_path):
    trigger("--trace", tmp_path / "trace.json", "--set", "modules.gains.layers=1", status=1)
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


@pytest.mark.parametrize("name", ["out/kept.csv", "report.json"])
def test_the_trace_replaces_no_file_of_the_job(trigger, tmp_path, name):
    (tmp_path / "out").mkdir()
    result = trigger("--report", tmp_path / "report.json", "--trace", tmp_path / name, status=2)
    assert "the trace would replace" in result.stderr


def test_a_profiler_sees_a_range_for_each_module(sluice, trigger):
    profiler = sluice.build / "test" / "plugins" / "libNvtxLog.so"
    if not profiler.exists():
        pytest.skip("the build has no CUDA, and so no NVTX")
    said = trigger("--quiet", "--threads", 1, env={**os.environ, "NVTX_INJECTION64_PATH": str(profiler)}).stderr
    pushed = re.findall(r"^push (.*)$", said, re.MULTILINE)
    assert set(pushed) >= MODULES - {"gains"}
    assert said.splitlines().count("pop") == len(pushed)
