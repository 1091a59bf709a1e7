"""What a pipeline gives beside its products, and what it keeps between runs."""

import copy
import pickle
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sluice as sl

VALUES = np.array([-1, 0, 0.1, 0.5, 0.99, 1, 7, np.nan])
POINTS = {"x": np.array([0, 1, 50, 51, 99.0]), "y": np.zeros(5)}


def clustering(**job):
    return sl.Pipeline(**job).add("clue", "Clue", hits="source", dc=2, rhoc=1.5)


def halve(table):
    return {"x": np.asarray(table["x"]) / 2, "y": table["y"]}


@pytest.mark.parametrize("count", [len(VALUES), len(VALUES) - 1])
def test_a_histogram_comes_back(backend, count):
    pipeline = sl.Pipeline(backend=backend).add(
        "h", "ColumnHistogram", input="source", column="v", bins=4, low=0, high=1
    )
    found = pipeline.accumulate([pa.table({"v": VALUES[:count]})] * 3)["h.histogram"]
    assert (found.below, found.counts.tolist(), found.above, found.nan) == (3, [6, 0, 3, 3], 6, 3 * (count - 7))
    assert [part.tolist() for part in found.to_numpy()] == [[6, 0, 3, 3], [0, 0.25, 0.5, 0.75, 1]]


def test_counters_come_back_and_start_anew_with_each_run(backend):
    pipeline = clustering(backend=backend).add("all", "ClusterSummary", input="clue")
    for events in 4, 2:
        assert len(list(pipeline.run([POINTS] * events))) == events
        assert pipeline.accumulators == {
            "all.events": events,
            "all.hits": 5 * events,
            "all.clusters": 2 * events,
            "all.noise_hits": events,
        }
    with pytest.raises(sl.Error):
        list(pipeline.run([POINTS, POINTS | {"y": np.full(5, np.nan)}]))
    assert (pipeline.accumulators, pipeline.report) == ({}, None)


def test_the_accumulators_of_a_configured_source_equal_what_is_written(backend, sluice, tmp_path):
    pipeline = sl.Pipeline.from_toml(sl.config_path("trigger"), backend=backend, events=60)
    pipeline.add("again", "AccumulatorWriter", input="trigger", path=tmp_path / "kept.csv")
    found = pipeline.accumulate()
    [kept] = [value for name, value in found.items() if name.startswith("trigger.")]
    assert 0 < kept == pd.read_csv(tmp_path / "kept.csv")["count"].item()


@pytest.mark.parametrize("clone", [lambda pipeline: pickle.loads(pickle.dumps(pipeline)), copy.copy, copy.deepcopy])
def test_a_pipeline_pickles_with_its_functions_and_paths(tmp_path, monkeypatch, clone):
    (tmp_path / "in.csv").write_text("x,y\n0,0\n3,0\n")
    (tmp_path / "job.toml").write_text(
        'source = { type = "TableReader", files = ["in.csv"], columns = { x = "float32" } }\n'
    )
    monkeypatch.chdir(tmp_path.parent)
    pipeline = sl.Pipeline.from_toml(f"{tmp_path.name}/job.toml", batch=2).read_columns({"y": "float32"})
    pipeline.add_producer("half", halve, inputs={"table": "source"}, returns={"x": "f4", "y": "f4"})
    pipeline.add("clue", "Clue", hits="half", dc=2, rhoc=1.5, scales=[1, 2.0])
    assert [event["clue"]["cluster"].tolist() for event in pipeline.run()] == [[0, 0]]
    other = clone(pipeline)
    pipeline.remove("half")
    monkeypatch.chdir("/")
    assert (other.report["events"], [event["clue"]["cluster"].tolist() for event in other.run()]) == (1, [[0, 0]])


def test_a_notebook_shows_the_graph_and_the_report_with_names_as_text():
    name = "<b>&half"
    pipeline = clustering().set("clue", hits=name)
    pipeline.add_producer(name, halve, inputs={"table": "source"}, returns={"x": "f4", "y": "f4"})
    assert ET.fromstring(pipeline._repr_html_()).find("table") is None
    list(pipeline.run([POINTS]))
    page = ET.fromstring(pipeline._repr_html_())
    heights = {text.text: float(text.get("y")) for text in page.iterfind(".//{*}text")}
    assert heights["source"] < heights[name] < heights["clue"]
    assert {name, "clue"} <= {row[0].text for row in page.iter("tr")}
    assert "1 events" in pipeline.report._repr_html_()


@pytest.mark.parametrize(("progress", "is_shown"), [(True, True), (False, False), (None, False)])
def test_a_progress_bar_is_shown_only_where_it_is_wanted(capsys, progress, is_shown):
    list(clustering().run([POINTS] * 300, progress=progress))
    assert ("300/300" in capsys.readouterr().err) == is_shown


def test_a_second_run_takes_no_new_memory_and_all_can_be_given_back(backend):
    statistics = sl.memory.StatisticsAdaptor(sl.memory.DirectResource(backend))
    previous = sl.memory.set_current_resource(statistics)
    try:
        pipeline = clustering(backend=backend, lanes=1).add("all", "ClusterSummary", input="clue")
        pipeline.accumulate([POINTS])
        taken = statistics.bytes.total
        pipeline.accumulate([POINTS])
        assert statistics.bytes.total == taken > 0
        pipeline.release_memory()
        assert statistics.bytes.live == 0
    finally:
        sl.memory.set_current_resource(previous)


def test_a_data_frame_of_a_table_has_its_data(backend):
    pipeline = clustering(backend=backend).add("sums", "ClusterEnergies", hits="source", clusters="clue")
    [event] = pipeline.run([POINTS])
    for frame in pd.DataFrame(event["clue"]), event["clue"].to_pandas():
        assert (frame["cluster"].tolist(), frame["rho"].dtype) == ([0, 0, 1, 1, -1], "float32")
    for frame in pd.DataFrame(event["sums"]), event["sums"].to_pandas():
        assert ([hits.tolist() for hits in frame["hits"]], frame["total_energy"].astype(float).tolist()) == (
            [[0, 1], [2, 3]],
            [4, 4],
        )
    assert event["sums"].to_awkward()["hits"].tolist() == [[0, 1], [2, 3]]


def test_gathered_events_may_change_their_types_and_strides(backend):
    forms = [lambda x: x.astype("float32"), lambda x: np.repeat(x.astype("float32"), 2)[::2], lambda x: x + 1.7e9, list]
    events = [
        {"x": forms[n % 7 % 4](POINTS["x"]), "y": POINTS["y"], "layer": np.zeros(5, int), "event": 2 * n}
        for n in range(60)
    ]
    found = [(event.number, event["clue"]["cluster"].tolist()) for event in clustering(backend=backend).run(events)]
    assert found == [(2 * n, [0, 0, 1, 1, -1]) for n in range(60)]
    events[43]["layer"] = np.full(5, 2**40)
    with pytest.raises(sl.Error, match="event 86: column 'layer': the int64 at place 0 does not fit int32"):
        list(clustering(backend=backend).run(events))
