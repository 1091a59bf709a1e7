"""Lambdas, teams and reductions give the same bytes when a module is recorded once, for events of any size."""

import json

import numpy as np
import pytest


@pytest.fixture(params=[(8, 6000), (150, 600), (700, 300), (9000, 6)], ids=["tiny", "small", "medium", "large"])
def job(sluice, tmp_path, request):
    longest, count = request.param
    dice = np.random.default_rng(longest)
    sizes = np.minimum(dice.geometric(3 / longest, count), longest)
    events = [dice.normal(0, 1, size).astype(np.float32) for size in sizes]
    rows = [f"{number},{x!s}" for number, event in enumerate(events) for x in event]
    (tmp_path / "in.csv").write_text("\n".join(["event,x", *rows, ""]))
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ['{sluice.build}/test/plugins/Vocabulary.so']
        source.type = "TableReader"
        modules.all = {{ type = "Vocabulary", samples = "source" }}
        modules.ranked = {{ type = "TableWriter", inputs = ["all.ranked"] }}
        modules.summary = {{ type = "TableWriter", inputs = ["all.summary"] }}
    """)
    return events, [tmp_path / "job.toml", tmp_path / "in.csv"]


def test_the_results_are_right_and_those_of_one_event_at_a_time(sluice, job, backend, tmp_path):
    events, arguments = job
    once = ["--backend", backend, "--batch", 8192, "--report", tmp_path / "report.json"]
    sluice("run", *arguments, "-o", tmp_path / "once", *once)
    sluice("run", *arguments, "-o", tmp_path / "each", "--backend", "cpu", "--set", "job.recording=per_event")
    modules = json.loads((tmp_path / "report.json").read_text())["modules"]
    assert next(module for module in modules if module["name"] == "all")["recording"] == "once per batch"
    sluice("compare", tmp_path / "once", tmp_path / "each")

    ranked = np.genfromtxt(tmp_path / "once" / "ranked.csv", delimiter=",", names=True)
    assert np.array_equal(ranked["sorted"].astype(np.float32), np.concatenate(list(map(np.sort, events))))
    assert np.array_equal(ranked["positives_before"], np.concatenate([np.cumsum(x > 0) - (x > 0) for x in events]))
    summary = np.genfromtxt(tmp_path / "once" / "summary.csv", delimiter=",", names=True)
    wide = [x.astype(float) for x in events]
    assert summary["binned"] == pytest.approx([x[first::3].sum() for x in wide for first in range(3)], rel=2e-7)
    expected = {
        "square": lambda x: x @ x,
        "most": np.max,
        "team_sum": lambda x: x.sum() / 3,
        "place": np.argmin,
        "has_large": lambda x: float(x.max() > 2),
        "from_shared": lambda x: np.resize(x, 3).sum(),
    }
    for name, value in expected.items():
        assert summary[name][::3] == pytest.approx(list(map(value, wide)), rel=1e-5, abs=1e-5), name


def test_verify_finds_nothing_in_them(sluice, job):
    if sluice.sanitized:
        pytest.skip("a build with sanitizers has no watched plugins")
    assert "no findings" in sluice("verify", *job[1]).stderr
