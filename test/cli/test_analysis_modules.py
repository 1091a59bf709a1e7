"""Analyses in a configuration, and the published histograms of the ADL queries."""

import ast
import runpy

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot

pytestmark = pytest.mark.usefixtures("with_uproot")

NAMES = ["q1", "q2", "q3", "q4", "q5", "q6a", "q6b", "q7", "q8"]
EVENTS = {"Jet_pt": [[50.0, 20.0], [], [35.0], [90.0, 5.0]], "Jet_id": [[1, 2], [], [7], [2, 1]], "w": [0.5, 2, 4, -8]}
JOB = """
source.type = 'TableReader'
[modules]
some = {type = 'Filter', input = 'source', where = 'count(Jet) > 0'}
hard = {type = 'Filter', input = 'some', where = 'Jet[0].pt > least', parameters = {least = 40.0}}
flow = {type = 'Cutflow', input = 'hard', filters = ['some', 'hard'], weight = 'w'}
one = {type = 'Histogram', input = 'some', x = 'Jet.pt', x_bins = 2, x_range = [10, 70], weight = 'w'}
two = {type = 'Histogram', input = 'source', x = 'Jet.pt', x_edges = [0, 30, 100], y = 'Jet.id', y_categories = [2, 1]}
three = {type='Histogram', input='hard', x='w', x_edges=[-9, 0, 1], y='1', y_range=[0, 2], z='w', z_edges=[0, 1]}
"""


@pytest.fixture(scope="module", params=["parquet", "root"])
def sample(request, data, tmp_path_factory):
    original = data / "cms" / "Run2012B_SingleMu-1000.parquet"
    if request.param == "parquet":
        return original
    events = ak.from_parquet(original, columns=["run", "event", "MET_p*", "Jet_*", "Muon_*", "Electron_*"])
    columns = {name: ak.drop_none(events[name]) for name in events.fields}
    path = tmp_path_factory.mktemp("adl") / "sample.root"
    with uproot.recreate(path) as file:
        file.mktree("Events", {name: ak.type(column).content for name, column in columns.items()}).extend(columns)
    return path


def published(data, name, edges):
    centres, counts = np.loadtxt(data / "cms" / "expected" / f"{name}.csv", delimiter=",", skiprows=1, unpack=True)
    return np.bincount(np.searchsorted(edges, centres), counts, len(edges) + 1).tolist()


def test_the_adl_configuration_gives_the_published_histograms(sluice, data, sample, backend, tmp_path):
    sluice("run", "config/adl.toml", sample, "-o", tmp_path, "--backend", backend)
    assert sorted(path.stem for path in tmp_path.iterdir()) == NAMES
    for name in NAMES:
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert list(table) == ["low", "high", "count"]
        assert table["count"].tolist() == published(data, name, table.low[1:]), name


def test_the_adl_queries_in_python_give_them_too_in_ten_lines_each(examples, data, sample, backend):
    package = pytest.importorskip("sluice")
    events = package.open(sample, backend=backend)
    booked = [query(events) for query in runpy.run_path(examples.folder / "adl.py")["QUERIES"]]
    results = {name: each.result() for own in booked for name, each in own.items()}
    assert list(results) == NAMES
    for name, result in results.items():
        assert result.values(flow=True).tolist() == published(data, name, result.axes[0].edges), name
    functions = [
        node for node in ast.parse((examples.folder / "adl.py").read_text()).body if isinstance(node, ast.FunctionDef)
    ]
    assert max(node.end_lineno - node.lineno + 1 for node in functions) <= 10


@pytest.fixture
def run(sluice, tmp_path, backend):
    ak.to_parquet(ak.Array(EVENTS), tmp_path / "in.parquet", extensionarray=False)

    def run(writers, *flags, **options):
        (tmp_path / "job.toml").write_text(JOB + writers)
        return sluice("run", "job.toml", "in.parquet", "--backend", backend, *flags, cwd=tmp_path, **options)

    return run


def test_cutflows_and_histograms_are_written_as_tables(run):
    def written(name):
        return run(f"out = {{type = 'AccumulatorWriter', input = '{name}'}}").stdout.split()

    assert written("flow") == [
        "name,count,weight,weight_squared",
        "all,4,-1.5,84.25",
        "some,3,-3.5,80.25",
        "hard,2,-7.5,64.25",
    ]
    table = written("two")
    assert table[0] == "x_low,x_high,y_low,y_high,count"
    assert [row for row in table[1:] if not row.endswith(",0")] == [
        "0,30,2,2,1",
        "0,30,1,1,1",
        "30,100,2,2,1",
        "30,100,1,1,1",
        "30,100,nan,nan,1",
    ]


def test_histograms_are_written_as_those_of_root(run, tmp_path):
    run("out = {type = 'HistogramWriter', inputs = ['one', 'two', 'three', 'flow']}", "-o", "out.root")
    file = uproot.open(tmp_path / "out.root")
    assert [file[name].classname for name in ("one", "two", "three", "flow")] == ["TH1D", "TH2D", "TH3D", "TH1D"]
    assert file["one"].values(flow=True).tolist() == [-8, 4.5, 0.5, -8]
    assert file["one"].variances(flow=True).tolist() == [64, 16.25, 0.25, 64]
    assert (file["one"].axis().edges().tolist(), file["one"].member("fEntries")) == ([10, 40, 70], 5)
    assert (file["two"].values().tolist(), file["two"].axis(1).labels()) == ([[1, 1], [1, 1]], ["2", "1"])
    assert np.argwhere(file["three"].values(flow=True)).tolist() == [[1, 51, 0], [2, 51, 1]]
    assert dict(zip(file["flow"].axis().labels(), file["flow"].values(), strict=True)) == {
        "all": -1.5,
        "some": -3.5,
        "hard": -7.5,
    }


def test_the_shards_of_an_analysis_merge_into_the_whole(run, sluice, tmp_path):
    writers = "\n".join(
        f"{name}_out = {{type = 'AccumulatorWriter', input = '{name}'}}" for name in ("flow", "one", "two")
    )
    run(writers, "-o", "whole")
    for index in range(3):
        run(writers, "--shard", f"{index}/3", "-o", f"part{index}")
    sluice("merge", "part0", "part1", "part2", "-o", "merged", cwd=tmp_path)
    for name in ("flow_out.csv", "one_out.csv", "two_out.csv"):
        assert (tmp_path / "merged" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_other_modules_follow_a_filter_by_only_if_or_read_its_collections(run):
    assert (
        run("out = {type = 'TableWriter', inputs = ['source'], columns = ['w'], only_if = 'hard'}").stdout
        == "event,w\n0,0.5\n3,-8\n"
    )
    counted = """
        pt = {type = 'ColumnHistogram', input = 'hard.Jet', column = 'pt', bins = 1, low = 0, high = 60}
        out = {type = 'AccumulatorWriter', input = 'pt'}
    """
    assert run(counted).stdout.split()[2:] == ["0,60,3", "60,inf,1"]


def test_a_histogram_is_written_for_each_run_if_that_is_asked_for(sluice, tmp_path, backend):
    ak.to_parquet(ak.Array(EVENTS | {"run": [5, 5, 6, 6]}), tmp_path / "in.parquet", extensionarray=False)
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.pt = {type = 'Histogram', input = 'source', x = 'Jet.pt', x_edges = [10, 100]}
        modules.out = {type = 'AccumulatorWriter', input = 'pt', per_run = true}
    """)
    rows = sluice("run", "job.toml", "in.parquet", "--backend", backend, cwd=tmp_path).stdout.split()
    assert [row for row in rows[1:] if not row.endswith(",0")] == ["5,10,100,2", "6,-inf,10,1", "6,10,100,2"]


def test_an_analysis_is_checked_without_its_input(sluice):
    assert "q6b" in sluice("check", "config/adl.toml").stdout
