"""Collections and single values: what modules see of them, and what writers keep."""

import itertools

import awkward as ak
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

pytestmark = pytest.mark.usefixtures("with_uproot")

COUNT = 300
TTBAR = "cms/nanoAOD_2015_CMS_Open_Data_ttbar.root"


def make_events():
    """As in NanoAOD. The numbers are in no order, and one comes twice."""
    dice = np.random.default_rng(5)

    def collection(mean):
        sizes = dice.poisson(mean, COUNT)
        pt, eta = (dice.uniform(low, high, sizes.sum()).astype("f4") for low, high in ((0, 90), (-3, 3)))
        charge = dice.choice([-1, 1], sizes.sum()).astype("i4")
        return ak.unflatten(ak.zip({"pt": pt, "eta": eta, "charge": charge}), sizes)

    numbers = dice.permutation(COUNT).astype("u8")
    numbers[1] = numbers[0]
    return ak.Array(
        {
            "run": np.repeat([1, 2], COUNT // 2).astype("u4"),
            "luminosityBlock": np.arange(COUNT, dtype="u4"),
            "event": numbers,
            "Muon": collection(1),
            "Jet": collection(3),
            "MET_pt": dice.uniform(0, 90, COUNT).astype("f4"),
        }
    )


EVENTS = make_events()


def with_prefixes(events):
    columns = {}
    for name in events.fields:
        members = events[name].fields
        columns |= {f"n{name}": ak.values_astype(ak.num(events[name]), "i4")} if members else {name: events[name]}
        columns |= {f"{name}_{member}": events[name][member] for member in members}
    return ak.Array(columns)


def write_root(path, make):
    with uproot.recreate(path) as file:
        getattr(file, make)("Events", {name: EVENTS[name] for name in EVENTS.fields})


WRITERS = {
    "prefixes.parquet": lambda path: ak.to_parquet(with_prefixes(EVENTS), path, row_group_size=70),
    "records.parquet": lambda path: ak.to_parquet(EVENTS, path, row_group_size=70, extensionarray=False),
    "records.arrow": lambda path: ak.to_feather(EVENTS, path, compression="uncompressed"),
    "tree.root": lambda path: write_root(path, "mktree"),
    "ntuple.root": lambda path: write_root(path, "mkrntuple"),
}


@pytest.fixture(scope="module", params=WRITERS)
def events_file(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / request.param
    WRITERS[request.param](path)
    return path


@pytest.fixture(scope="module")
def nano(tmp_path_factory):
    path = tmp_path_factory.mktemp("nano") / "prefixes.parquet"
    WRITERS[path.name](path)
    return path


@pytest.fixture
def run(sluice, tmp_path):
    def run_modules(modules, *arguments, **options):
        (tmp_path / "job.toml").write_text("source.type = 'TableReader'\n[modules]\n" + modules)
        return sluice("run", tmp_path / "job.toml", *arguments, **options)

    return run_modules


def histograms(**columns):
    return "".join(
        f"{name} = {{type = 'ColumnHistogram', input = '{source}', column = '{column}', "
        "bins = 9, low = 0, high = 90}\n"
        f"{name}_out = {{type = 'AccumulatorWriter', input = '{name}', path = '{name}.csv'}}\n"
        for name, (source, column) in columns.items()
    )


def counts_in(path):
    return pd.read_csv(path).query("low >= 0 and high <= 90").iloc[:, -1].tolist()


def counts_of(values):
    return np.histogram(np.asarray(ak.ravel(values), "f8"), 9, (0, 90))[0].tolist()


def read_back(path):
    if path.suffix == ".root":
        file = uproot.open(path)
        table = file["Events" if "Events" in file else "events"].arrays()
    else:
        table = ak.from_parquet(path) if path.suffix == ".parquet" else ak.from_feather(path)
    return {name: values.tolist() for name in table.fields for name, values in spread(name, table[name])}


def spread(name, values):
    return [(f"{name}_{member}", values[member]) for member in values.fields] or [(name, values)]


def test_each_module_has_the_rows_of_its_own_columns(run, backend, events_file, tmp_path):
    modules = "cut = {type = 'Select', input = 'source', where = 'MET_pt > 40'}\n" + histograms(
        met=("source", "MET_pt"),
        jets=("source", "Jet_pt"),
        muons=("source.Muon", "pt"),
        met_of_muons=("source.Muon", "MET_pt"),
        met_after_cut=("cut", "MET_pt"),
        jets_after_cut=("cut", "Jet_pt"),
    )
    assert f"{COUNT} events" in run(modules, events_file, "--backend", backend).stderr
    passing = EVENTS[EVENTS.MET_pt > 40]
    for name, values in {
        "met": EVENTS.MET_pt,
        "jets": EVENTS.Jet.pt,
        "muons": EVENTS.Muon.pt,
        "met_of_muons": ak.broadcast_arrays(EVENTS.MET_pt, EVENTS.Muon.pt)[0],
        "met_after_cut": passing.MET_pt,
        "jets_after_cut": passing.Jet.pt,
    }.items():
        assert counts_in(tmp_path / f"{name}.csv") == counts_of(values), name


def test_single_values_alone_are_events_too(run, events_file):
    assert f"{COUNT} events" in run(histograms(met=("source", "MET_pt")), events_file).stderr


def test_a_missing_collection_is_named_with_the_nearest(run, nano):
    assert "did you mean 'Muon'" in run(histograms(h=("source.Muons", "pt")), nano, status=2).stderr


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow", "out.root"])
def test_a_skim_has_the_chosen_collections_of_the_kept_events(run, backend, events_file, tmp_path, name):
    modules = """
        cut = {type = 'Select', input = 'source', where = 'MET_pt > 40'}
        hard = {type = 'Select', input = 'source.Jet', where = 'pt > 30'}
        more = {type = 'Define', input = 'hard', columns = {twice = '2 * pt'}}
        out = {type = 'TableWriter', inputs = ['cut', 'more'], columns = ['Muon_*', '!*_eta', 'Jet', 'MET_*']}
    """
    run(modules, events_file, "-o", tmp_path / name, "--backend", backend)
    kept = EVENTS[EVENTS.MET_pt > 40]
    jets = kept.Jet[kept.Jet.pt > 30]
    expected = {key: kept[key].tolist() for key in ("run", "luminosityBlock", "event", "MET_pt")}
    expected |= {f"Muon_{member}": kept.Muon[member].tolist() for member in ("pt", "charge")}
    expected |= {f"Jet_{member}": jets[member].tolist() for member in jets.fields} | {
        "Jet_twice": (2 * jets.pt).tolist()
    }
    if name == "out.root":
        expected |= {"nMuon": ak.num(kept.Muon).tolist(), "nJet": ak.num(jets).tolist()}
    assert read_back(tmp_path / name) == expected


def test_a_counter_counts_the_rows_that_are_left(run, nano, tmp_path):
    modules = """
        hard = {type = 'Select', input = 'source', where = 'Jet_pt > 30'}
        out = {type = 'TableWriter', inputs = ['hard', 'All=source.Jet']}
    """
    run(modules, nano, "-o", tmp_path / "out.parquet")
    expected = with_prefixes(ak.with_field(EVENTS, EVENTS.Jet[EVENTS.Jet.pt > 30], "Jet"))
    found = read_back(tmp_path / "out.parquet")
    assert found == {name: expected[name].tolist() for name in expected.fields} | {
        f"All_{member}": EVENTS.Jet[member].tolist() for member in EVENTS.Jet.fields
    }
    assert pq.read_schema(tmp_path / "out.parquet").field("nJet").type == pa.int32()


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_the_bytes_of_a_skim_depend_on_no_setting(run, backend, events_file, tmp_path, name):
    modules = """
        hard = {type = 'Select', input = 'source.Jet', where = 'pt > 30'}
        out = {type = 'TableWriter', inputs = ['source', 'hard'], columns = ['*']}
    """
    outputs = set()
    for flags in (["--backend", "cpu", "--batch", 1], ["--backend", backend, "--batch", 37], ["--resume"]):
        run(modules, events_file, "-o", tmp_path / name, *flags)
        outputs.add((tmp_path / name).read_bytes())
    assert len(outputs) == 1


def test_an_event_without_rows_keeps_its_single_values(sluice, tmp_path):
    pq.write_table(pa.table({"x": [[1.5, 2.5], []], "weight": [7, 8]}), tmp_path / "in.parquet")
    for name in ("out.root", "out.csv"):
        sluice("convert", tmp_path / "in.parquet", tmp_path / name)
    assert read_back(tmp_path / "out.root") == {"event": [0, 1], "nx": [2, 0], "x": [[1.5, 2.5], []], "weight": [7, 8]}
    assert (tmp_path / "out.csv").read_text() == "event,x,weight\n0,1.5,7\n0,2.5,7\n1,,8\n"


def test_several_collections_are_no_table_of_rows(sluice, nano, tmp_path):
    assert "different collections" in sluice("convert", nano, tmp_path / "out.csv", status=2).stderr
    sluice("convert", nano, tmp_path / "out.csv", "--set", "modules.output.columns=Jet_*")
    assert pd.read_csv(tmp_path / "out.csv").Jet_charge.tolist() == ak.flatten(EVENTS.Jet.charge).tolist()


def test_compare_sees_one_changed_value_among_collections(sluice, nano, tmp_path):
    sluice("convert", nano, tmp_path / "same.root")
    sluice("compare", nano, tmp_path / "same.root")
    ak.to_parquet(with_prefixes(ak.with_field(EVENTS, EVENTS.Jet[:, :8], "Jet")), tmp_path / "other.parquet")
    assert "Jet_pt" in sluice("compare", nano, tmp_path / "other.parquet", status=1).stdout


def test_a_table_of_hits_with_a_list_on_each_keeps_its_events(run, tmp_path):
    pq.write_table(pa.table({"event": [4, 4, 5, 5], "x": [1, 2, 3, 4], "tags": [[1], [], [], [2]]}), tmp_path / "in.pq")
    assert "2 events" in run(histograms(h=("source", "x")), tmp_path / "in.pq").stderr
    flags = ["--set", "source.rows_are_events=true"]
    assert "4 events" in run(histograms(h=("source", "x")), tmp_path / "in.pq", *flags).stderr


def test_a_null_fails_only_a_module_that_computes_on_it_and_has_no_value_for_it(run, tmp_path):
    pq.write_table(pa.table({"pt": [[5.0, None], None, [25.0]], "note": [None, "a", None]}), tmp_path / "in.parquet")
    modules = histograms(h=("source", "pt"))
    assert "row 0 (from 0): column 'pt': the value is null" in run(modules, tmp_path / "in.parquet", status=1).stderr
    run(modules, tmp_path / "in.parquet", "--set", "source.nulls.pt=85")
    assert counts_in(tmp_path / "h.csv") == counts_of([5, 25, 85])


def test_the_repeat_reader_repeats_collections(run, nano, tmp_path):
    modules = histograms(met=("source", "MET_pt"), jets=("source.Jet", "pt"))
    run(modules, nano, "--set", "source.type=RepeatReader", "--events", 2 * COUNT)
    assert counts_in(tmp_path / "jets.csv") == counts_of([EVENTS.Jet.pt] * 2)
    assert counts_in(tmp_path / "met.csv") == counts_of([EVENTS.MET_pt] * 2)


def test_a_second_histogram_changes_nothing_about_the_first_in_a_real_file(run, data, tmp_path):
    run(histograms(met=("source", "MET_pt"), jets=("source", "Jet_pt")), data / TTBAR)
    assert [pd.read_csv(tmp_path / f"{name}.csv").iloc[:, -1].sum() for name in ("met", "jets")] == [200, 537]


@pytest.mark.parametrize(
    "name",
    [
        TTBAR,
        "cms/uproot-HZZ.root",
        "cms/Run2012B_SingleMu-1000.parquet",
        "cms/Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root",
    ],
)
def test_real_files_go_to_parquet_and_root_and_back(sluice, data, tmp_path, name):
    path = data / name
    if path.suffix == ".root":
        file = uproot.open(path)
        original = file[next(key for key in ("Events", "events") if key in file)].arrays()
    else:
        original = ak.from_parquet(path)
    for step in ("a.parquet", "b.root", "c.parquet"):
        sluice("convert", path, path := tmp_path / step)
        sluice("compare", data / name, path)
        found = read_back(path)
        for field in original.fields:
            assert field.startswith("_") or repr(found[field]) == repr(original[field].tolist()), (step, field)


def test_the_manuals_skim(sluice, backend, nano, tmp_path):
    sluice("run", "docs/examples/skim.toml", nano, "-o", tmp_path / "skim.root", "--backend", backend)
    kept = EVENTS[EVENTS.MET_pt > 40]
    found = read_back(tmp_path / "skim.root")
    assert found["Jet_pt"] == kept.Jet.pt[kept.Jet.pt > 30].tolist()
    assert found["Muon_charge"] == kept.Muon.charge.tolist()
    assert not [name for name in found if name.endswith("_eta")]


@pytest.mark.parametrize(("lists", "expected"), [([[1, 2], [3]], [1, 2, 3]), ([[1, 2], []], [[1, 2], []])])
def test_a_table_of_rows_comes_back_from_root_as_rows_unless_an_event_has_none(sluice, tmp_path, lists, expected):
    (tmp_path / "in.csv").write_text("event,x\n0,1\n0,2\n1,3\n")
    where = "x > 0" if lists[1] else "x < 3"
    (tmp_path / "job.toml").write_text(f"""
        source = {{type = 'TableReader', columns = {{x = 'int32'}}}}
        modules.cut = {{type = 'Select', input = 'source', where = '{where}'}}
        modules.out = {{type = 'TableWriter', inputs = ['cut']}}
    """)
    sluice("run", tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "a.root")
    assert read_back(tmp_path / "a.root")["x"] == lists
    sluice("convert", tmp_path / "a.root", tmp_path / "b.parquet")
    assert read_back(tmp_path / "b.parquet")["x"] == expected


SMALL = {
    "event": [10, 11, 12],
    "MET_pt": [10.0, 50, 60],
    "nJet": [2, 0, 3],
    "Jet_pt": [[40.0, 10], [], [5.0, 35, 45]],
    "Muon_pt": [[1.0], [2.0, 3], [4.0]],
    "Muon_q": [[1], [-1, 1], [-1]],
}
HARD = "hard = {type = 'Select', input = 'source.Jet', where = 'pt > 30'}\n"


@pytest.fixture
def skim(run, backend, tmp_path):
    def write(modules, writer, status=0, columns=SMALL):
        pq.write_table(pa.table(columns), tmp_path / "in.parquet")
        flags = ["-o", tmp_path / "out.parquet", "--backend", backend]
        result = run(
            f"{modules}\nout = {{type = 'TableWriter', {writer}}}", tmp_path / "in.parquet", *flags, status=status
        )
        return result.stderr if status else read_back(tmp_path / "out.parquet")

    return write


@pytest.mark.parametrize("inputs", [["source", "hard"], ["hard", "source"], ["hard", "source.Jet", "source"]])
def test_a_cut_holds_in_any_order_of_the_inputs(skim, inputs):
    assert skim(HARD, f"inputs = {inputs}") == SMALL | {"nJet": [1, 0, 2], "Jet_pt": [[40], [], [35, 45]]}
    assert skim(HARD, f"inputs = {inputs}, columns = ['nJet', 'MET_pt']")["nJet"] == [1, 0, 2]


def test_a_counter_with_a_capital_counts_the_rows_that_are_left(skim):
    columns = {name.replace("nJet", "NJet"): values for name, values in SMALL.items()}
    assert skim(HARD, "inputs = ['source', 'hard']", columns=columns)["NJet"] == [1, 0, 2]


def test_two_collections_never_share_a_name(skim):
    soft = "soft = {type = 'Select', input = 'source.Jet', where = 'pt < 30'}"
    assert "different rows of 'Jet_pt'" in skim(HARD + soft, "inputs = ['source', 'hard', 'soft']", status=2)
    assert "give that another name" in skim(HARD, "inputs = ['source', 'Muon=hard']", status=2)


STEPS = {
    "met": "type = 'Select', where = 'MET_pt > 40'",
    "jets": "type = 'Select', where = 'Jet_pt > 30'",
    "twice": "type = 'Define', columns = {Jet_twice = '2 * Jet_pt'}",
    "half": "type = 'Define', columns = {half = 'MET_pt / 2'}",
    "by_half": "type = 'Select', where = 'half > 20'",
}


@pytest.mark.parametrize("order", ["met jets", "jets met", "met twice", "twice met", "half jets by_half twice"])
def test_an_event_that_fails_a_cut_on_single_values_anywhere_in_a_chain_is_not_written(skim, order):
    names = order.split()
    modules = "".join(
        f"{name} = {{input = '{before}', {STEPS[name]}}}\n" for before, name in itertools.pairwise(["source", *names])
    )
    found = skim(modules, f"inputs = ['{names[-1]}']")
    assert found["event"] == [11, 12]
    assert found["Jet_pt"] == [[], [35, 45] if "jets" in names else [5, 35, 45]]
    assert found["Muon_pt"] == SMALL["Muon_pt"][1:]


def test_one_module_does_not_define_both_single_values_and_lists(skim):
    modules = "both = {type = 'Define', input = 'source', columns = {half = 'MET_pt / 2', twice = '2 * Jet_pt'}}"
    assert "'half' has one value for each event" in skim(modules, "inputs = ['both']", status=2)


def test_a_skim_of_single_values_can_be_cut_again(run, sluice, nano, tmp_path):
    modules = "cut = {{type = 'Select', input = 'source', where = 'MET_pt > {}'}}\n" + (
        "out = {{type = 'TableWriter', inputs = ['cut'], columns = ['MET_*', '!*_eta']}}"
    )
    run(modules.format(40), nano, "-o", tmp_path / "a.root")
    run(modules.format(60), tmp_path / "a.root", "-o", tmp_path / "b.root")
    assert read_back(tmp_path / "b.root")["MET_pt"] == EVENTS.MET_pt[EVENTS.MET_pt > 60].tolist()
    sluice("convert", tmp_path / "a.root", tmp_path / "c.root")
    assert read_back(tmp_path / "c.root") == read_back(tmp_path / "a.root")


def test_a_skim_keeps_the_name_of_the_tree(sluice, tmp_path):
    write_root(tmp_path / "in.root", "mktree")
    sluice("run", "docs/examples/skim.toml", tmp_path / "in.root", "-o", tmp_path / "out.root")
    assert "Events" in uproot.open(tmp_path / "out.root")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ({"J_a": [[1, 2], [3]]}, {"J_a": [[1], [2, 3]]}),
        ({"event": [1, 2], "J_a": [[1], []]}, {"event": [1], "J_a": [[1]]}),
        ({"nJ": [1], "J_a": [[1]]}, {"nJ": [9], "J_a": [[1]]}),
    ],
)
def test_compare_sees_the_borders_of_events(sluice, tmp_path, left, right):
    pq.write_table(pa.table(left), tmp_path / "left.parquet")
    pq.write_table(pa.table(right), tmp_path / "right.parquet")
    sluice("compare", tmp_path / "left.parquet", tmp_path / "right.parquet", status=1)
    for name in ("copy.csv", "copy.root"):
        sluice("convert", tmp_path / "left.parquet", tmp_path / name)
        sluice("compare", tmp_path / "left.parquet", tmp_path / name)
