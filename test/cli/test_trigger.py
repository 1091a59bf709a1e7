"""config/trigger.toml, on every back end and against a calculation of its own."""

import csv
import json
import struct
from collections import Counter, defaultdict

import pytest

TRIGGER = ["run", "config/trigger.toml", "--events", 90, "--set", "source.events_per_run=13"]
TRIGGER += ["--set", "source.showers=3", "--set", "source.noise_hits=20"]


def float32(value):
    return struct.unpack("f", struct.pack("f", float(value)))[0]


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def writer(name, inputs):
    return ["--set", f"modules.{name}.type=TableWriter", "--set", f"modules.{name}.inputs={inputs}"]


@pytest.fixture(scope="module")
def reference(sluice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trigger")
    sluice(*TRIGGER, "--backend", "cpu", "--threads", 1, "--batch", 1, "-o", folder)
    return folder


@pytest.mark.parametrize(
    "flags", [[], ["--batch", 7, "--threads", 4], ["--batch", 5, "--devices", "0,0"], ["--debug", "--batch", 20]]
)
def test_every_back_end_gives_the_same_bytes(sluice, reference, backend, tmp_path, flags):
    sluice(*TRIGGER, "--backend", backend, *flags, "-o", tmp_path)
    assert files_in(tmp_path).keys() == {"clusters.csv", "spectrum.csv", "kept.csv"}
    assert files_in(tmp_path) == files_in(reference)


def test_three_devices_share_the_work_and_each_gets_the_gains_once(sluice, reference, tmp_path):
    flags = ["--backend", "emulated", "--devices", "0,1,2", "--batch", 4, "--threads", 3]
    sluice(*TRIGGER, *flags, "-o", tmp_path / "out", "--report", tmp_path / "report.json")
    assert files_in(tmp_path / "out") == files_in(reference)
    report = json.loads((tmp_path / "report.json").read_text())
    assert all(device["events"] > 0 for device in report["devices"])
    assert 3 < report["condition_uploads"] <= 3 * 3


def test_the_seed_changes_the_smearing(sluice, reference, tmp_path):
    sluice(*TRIGGER, "--backend", "cpu", "--seed", 1, "-o", tmp_path)
    assert files_in(tmp_path)["clusters.csv"] != files_in(reference)["clusters.csv"]


def test_the_gains_change_with_the_run(sluice, backend, tmp_path):
    flags = [*writer("raw", "source"), *writer("calibrated", "hits"), "--set", "modules.hits.smearing=0"]
    sluice(*TRIGGER, *flags, "--set", "modules.raw.columns=layer,weight", "--backend", backend, "-o", tmp_path)
    layers = [1.2, 1.1, 1, 1, 1, 1, 1, 1, 1.1, 1.2]
    scales = {1: 1, 2: 1, 3: 0.95, 4: 0.95, 5: 0.95, 6: 1.05, 7: 1.05}
    raw = rows_of(tmp_path / "raw.csv")
    assert {int(hit["run"]) for hit in raw} == scales.keys()
    for before, after in zip(raw, rows_of(tmp_path / "calibrated.csv"), strict=True):
        gain = float32(float32(scales[int(before["run"])]) * float32(layers[int(before["layer"])]))
        assert float32(after["weight"]) == float32(float32(before["weight"]) * gain)


def test_the_outputs_follow_from_the_clustered_hits(sluice, reference, tmp_path):
    sluice(*TRIGGER, *writer("all", "hits,clue"), "--backend", "cpu", "-o", tmp_path)
    events = defaultdict(list)
    for hit in rows_of(tmp_path / "all.csv"):
        events[hit["run"], hit["event"]].append(hit)
    energies, written, kept = [], [], Counter({run: 0 for run, _ in events})
    for (run, event), hits in events.items():
        count = 1 + max(int(hit["cluster"]) for hit in hits)
        members = [[i for i, hit in enumerate(hits) if int(hit["cluster"]) == number] for number in range(count)]
        own = [float32(sum(float32(hits[i]["weight"]) for i in indices)) for indices in members]
        energies += own
        if max(own) >= 90:
            kept[run] += 1
            written += [(event, energy, " ".join(map(str, hits))) for energy, hits in zip(own, members, strict=True)]

    assert 5 < kept.total() < 85
    assert {row["run"]: int(row["count"]) for row in rows_of(reference / "kept.csv")} == kept
    clusters = rows_of(reference / "clusters.csv")
    assert [(row["event"], float32(row["energy"]), row["hits"]) for row in clusters] == written
    spectrum = rows_of(reference / "spectrum.csv")
    assert len(spectrum) == 52
    for row in spectrum:
        assert int(row["count"]) == sum(float(row["low"]) <= energy < float(row["high"]) for energy in energies)


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ("gains.layers=1,1", 1, "module 'hits', run 1, event 0: layer 2 has no gain"),
        ("gains.first_runs=2,3,6", 1, "module 'gains', run 1, event 0: there are no gains before run 2"),
        ("gains.first_runs=3,1,6", 2, "they must rise"),
        ("histogram.column=energi", 2, "energi"),
        ("histogram.high=0", 2, "its edges must be finite and rise"),
        ("clusters.only_if=triger", 2, "did you mean 'trigger'?"),
        ("spectrum.only_if=trigger", 2, "put this on the module that fills them"),
        ("spectrum.input=energies", 2, "accumulator"),
    ],
)
def test_a_wrong_setting_gets_its_cause_and_leaves_no_file(sluice, backend, tmp_path, setting, status, cause):
    result = sluice(*TRIGGER, "--set", f"modules.{setting}", "--backend", backend, "-o", tmp_path, status=status)
    assert cause in result.stderr
    assert not files_in(tmp_path)
