"""The manual's ported detector: its source, conditions and kernels, and what bad data does to them."""

import json
import os
import subprocess

import pytest
from detector import charges, make_events, records

EVENTS = make_events(60)
BAD_WORD = [(0, 20), (9, 20), (7, 20)]


@pytest.fixture
def port(sluice, examples, backend, tmp_path):
    def run(raw, *flags, **options):
        (tmp_path / "data.raw").write_bytes(raw)
        plugin = f"job.plugins=['{examples.built('Detector.so')}']"
        job = ["run", examples.folder / "port/job.toml", tmp_path / "data.raw", "--backend", backend, "--set", plugin]
        return sluice(*job, *flags, **options)

    return run


def test_a_native_call_has_a_form_for_each_back_end(sluice, backend, tmp_path):
    (tmp_path / "in.csv").write_text("a\n1.5\n-2\n")
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ["{sluice.build}/examples/Native.so"]
        source = {{ type = "TableReader", columns = {{ a = "float32" }} }}
        modules.copy = {{ type = "NativeCopy", input = "source" }}
        modules.out = {{ type = "TableWriter", inputs = ["copy"] }}
    """)
    sluice("run", tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--backend", backend)
    assert [float(row.split(",")[-1]) for row in (tmp_path / "out.csv").read_text().split()[1:]] == [1.5, -2]


def with_bad_words(places):
    return [(run, number, BAD_WORD if place in places else words) for place, (run, number, words) in enumerate(EVENTS)]


@pytest.mark.parametrize(("form", "launches"), [("NativeCharge", 60), ("MergedCharge", 3)])
def test_both_forms_of_the_kernel_give_the_charges(port, tmp_path, form, launches):
    flags = ["--set", f"modules.charge.type={form}", "--batch", 20, "--report", tmp_path / "report.json"]
    assert port(records(EVENTS), *flags).stdout == charges(EVENTS)
    modules = {module["name"]: module for module in json.loads((tmp_path / "report.json").read_text())["modules"]}
    assert modules["charge"]["launches_issued"] == launches
    assert 2 <= modules["pedestals"]["events"] <= 3


@pytest.mark.parametrize("flags", [[], ["--debug"], ["--batch", 7]])
def test_a_kernels_check_names_the_earliest_event_and_the_least_value(port, tmp_path, flags):
    (tmp_path / "out.csv").write_text("earlier")
    message = port(records(with_bad_words({31, 33})), "-o", tmp_path / "out.csv", *flags, status=1).stderr
    assert f"module 'digis', run 102, event {2**40 + 31} ({tmp_path}/data.raw): there is no channel 7" in message
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_skipping_drops_only_the_failed_events_and_counts_them(port, tmp_path):
    bad = set(range(3, 60, 2))
    flags = ["--set", "job.on_error=skip", "--quiet", "--report", tmp_path / "report.json"]
    result = port(records(with_bad_words(bad)), *flags)
    assert result.stdout == charges([event for place, event in enumerate(EVENTS) if place not in bad])
    *named, total = result.stderr.splitlines()
    assert len(named) == 20
    assert all(f"event {2**40 + place} " in line for line, place in zip(named, sorted(bad), strict=False))
    assert total == "sluice: 29 of 60 events failed and were skipped; the first 20 are named above"
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["events"], report["events_skipped"]) == (60, 29)


def test_a_run_without_conditions_fails_its_own_events(port):
    raw = records([*EVENTS[:5], (7, 1, []), *EVENTS[5:]])
    assert "module 'pedestals', run 7, event 1" in port(raw, status=1).stderr
    assert port(raw, "--set", "job.on_error=skip").stdout == charges(EVENTS)


def test_a_cut_file_is_never_skipped_over(port):
    assert "the file ends inside a record" in port(records(EVENTS)[:-2], "--set", "job.on_error=skip", status=1).stderr


def test_the_unit_test_passes_only_with_its_plugin(examples):
    program, plugins = examples.built("unit_test"), examples.built("Detector.so").parent
    subprocess.run(program, env={**os.environ, "SLUICE_PLUGIN_PATH": str(plugins)}, check=True)
    assert "Unpack" in subprocess.run(program, capture_output=True, text=True, check=False).stderr
