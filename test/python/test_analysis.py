"""The lazy front: histograms, cutflows, variations, snapshots, modules, and its passes."""

import math

import awkward as ak
import hist
import numpy as np
import pytest
import uproot
from analyses import random_events, save, with_prefixes

import sluice

EVENTS = random_events()
HARD = EVENTS.Jet[EVENTS.Jet.pt > 30]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return save(EVENTS, tmp_path_factory.mktemp("analysis") / "in.parquet")


@pytest.fixture
def events(file, backend):
    return sluice.open(file, backend=backend)


def same_bins(found, expected):
    assert [(type(axis), list(axis)) for axis in found.axes] == [(type(axis), list(axis)) for axis in expected.axes]
    assert found.values(flow=True).tolist() == expected.values(flow=True).tolist()


def test_histograms_of_each_kind_of_axis_are_those_of_hist(events):
    one = events.histogram("Jet.pt", bins=8, range=(10, 74))
    three = events.histogram(
        "Jet.eta",
        "MET.pt",
        "run",
        bins=[4, [10, 20, 80], None],
        range=[(-2, 2), None, None],
        categories=[None, None, [3, 1]],
    )
    eta, met, run = (ak.flatten(each) for each in ak.broadcast_arrays(EVENTS.Jet.eta, EVENTS.MET_pt, EVENTS.run))
    axes = hist.axis.Regular(4, -2, 2), hist.axis.Variable([10, 20, 80]), hist.axis.IntCategory([3, 1])
    same_bins(one.result(), hist.Hist(hist.axis.Regular(8, 10, 74)).fill(ak.flatten(EVENTS.Jet.pt)))
    same_bins(three.result(), hist.Hist(*axes).fill(eta, met, ak.values_astype(run, "i4")))
    assert [axis.label for axis in three.result().axes] == ["Jet.eta", "MET.pt", "run"]


@pytest.mark.parametrize(("bins", "low", "high"), [(10, 0, 1), (7, -0.3, 1e3), (3000, 1e-9, 2e-9), (5, 1e13, 1e13 + 5)])
def test_each_bin_has_its_lower_edge_and_not_its_upper_one(tmp_path, backend, bins, low, high):
    edges = np.append(low + (high - low) * np.arange(bins) / bins, high)
    x = np.tile(np.concatenate([edges, np.nextafter(edges, -np.inf), [np.nan, np.inf, -np.inf]]), 30)
    events = sluice.open(save({"x": x}, tmp_path / "in.parquet"), backend=backend, batch=1000)
    booked = [
        events.histogram("x", bins=bins, range=(low, high)),
        events.filter("x != 0.123").histogram("x", bins=bins, range=(low, high), weight="1"),
        events.histogram("x", bins=edges),
    ]
    for each in booked:
        assert each.result().values(flow=True).tolist() == [60] * (bins + 1) + [90]


@pytest.mark.parametrize("batch", [3, 1000])
def test_weights_are_summed_exactly(file, backend, batch):
    events = sluice.open(file, backend=backend, batch=batch)
    found = events.histogram("count(Muon)", bins=3, range=(0, 3), weight="weight").result()
    weights = [EVENTS.weight[ak.num(EVENTS.Muon) == count].to_numpy() for count in range(3)]
    assert found.values().tolist() == [math.fsum(own) for own in weights]
    assert found.variances().tolist() == [math.fsum(own * own) for own in weights]


def test_a_weight_that_is_no_number_fails_its_event_or_is_skipped_whole(file, backend):
    def booked(**job):
        events = sluice.open(file, backend=backend, **job)
        return events.histogram("Jet.pt", range=(0, 100)), events.cutflow("event == 700 ? nan : 2")

    with pytest.raises(sluice.Error, match=r"event 700.*NaN"):
        booked()[1].result()
    jets, cutflow = booked(on_error="skip")
    with pytest.warns(UserWarning, match="event 700"):
        assert cutflow["all"] == (1499, 2998, 5996)
    assert jets.result().sum() == ak.count(EVENTS.Jet.pt[EVENTS.event != 700])


def test_a_cutflow_has_the_counts_and_weights_after_each_filter(events):
    chain = (
        events.filter("MET.pt > 20", name="missing energy").define(hard="Jet[Jet.pt > 30]").filter("hard[1].eta > 0")
    )
    first = EVENTS.MET_pt > 20
    second = first & ak.fill_none(ak.firsts(HARD.eta[:, 1:]) > 0, False)
    cutflow = chain.cutflow("weight")
    assert list(cutflow) == ["all", "missing energy", "hard[1].eta > 0"]
    for passed, kept in zip(
        cutflow.values(), [EVENTS.weight, EVENTS.weight[first], EVENTS.weight[second]], strict=True
    ):
        assert passed == (len(kept), math.fsum(kept), math.fsum(kept * kept))
    assert f"{ak.sum(first):,}" in str(cutflow).splitlines()[2]


def test_a_variation_is_the_analysis_of_the_varied_values(events):
    def booked(start):
        chosen = start.filter("count(Jet[Jet.pt > 30]) >= 2")
        return chosen, chosen.histogram("pairs(Jet).mass", bins=20, range=(0, 200), weight="weight")

    varied = events.vary("Jet.pt", up="1.25 * Jet.pt").vary("weight", up="2 * weight")
    chosen, histogram = booked(varied)
    cutflow = chosen.cutflow(variation="Jet_pt_up")
    plain = {
        "nominal": events,
        "Jet_pt_up": events.define(Jet_pt="1.25 * Jet.pt"),
        "weight_up": events.define(weight="2 * weight"),
    }
    expected = {name: booked(start)[1] for name, start in plain.items()}
    assert histogram.variations() == {name: each.result() for name, each in expected.items()}
    assert histogram.variations()["Jet_pt_up"] != histogram.result()
    assert list(cutflow.values())[-1].events == ak.sum(ak.sum(1.25 * EVENTS.Jet.pt > 30, axis=1) >= 2)


@pytest.mark.parametrize("column", ["hard.pt", "hard_pt"])
def test_a_member_of_a_definition_can_be_varied(events, column):
    varied = events.define(hard="Jet[Jet.pt > 30]").vary(column, up="hard.pt + 100")
    found = varied.histogram("hard.pt", bins=[0, 100, 200]).variations()
    assert [each.values().tolist() for each in found.values()] == [[ak.count(HARD.pt), 0], [0, ak.count(HARD.pt)]]


@pytest.mark.parametrize("column", ["Jet.ptt", "hard.ptt"])
def test_varying_a_column_that_is_not_there_is_refused(events, column):
    with pytest.raises(sluice.ConfigError, match="no such column to vary"):
        events.define(hard="Jet[:2]").vary(column, up="1").histogram("hard.pt", range=(0, 1)).result()


def test_root_gets_the_overflows_and_the_statistics_of_a_histogram_with_categories(file, tmp_path):
    booked = sluice.open(file).histogram("MET.pt", "run", bins=[[20, 80], None], categories=[None, [2]], weight="2")
    with uproot.recreate(tmp_path / "out.root") as output:
        output["h"] = booked.to_root()
    written = uproot.open(tmp_path / "out.root")["h"]
    assert written.values(flow=True)[:, 1:].tolist() == booked.result().values(flow=True).tolist()
    assert (written.member("fEntries"), written.member("fTsumw2")) == (len(EVENTS), 2 * written.member("fTsumw"))
    assert (written.axis(0).member("fTitle"), written.axis(1).labels()) == ("MET.pt", ["2"])


def test_all_that_is_booked_takes_one_pass_and_one_kernel(tmp_path):
    file = save(EVENTS, tmp_path / "in.parquet")
    events = sluice.open(file)
    booked = [events.filter(f"MET.pt > {cut}").histogram("Jet.pt", range=(0, 100)) for cut in (10, 50)]
    events.histogram("dropped", range=(0, 1))
    booked[0].result()
    file.unlink()
    assert booked[1].result().sum() == ak.count(EVENTS.Jet.pt[EVENTS.MET_pt > 50])
    assert [module["name"] for module in events.report["modules"]] == ["source", "analysis"]


def test_only_the_columns_that_are_needed_are_read(tmp_path):
    events = sluice.open(save({"Jet_null": [[None], [1.0]], "Jet_pt": [[1.0], [2.0]]}, tmp_path / "in.parquet"))
    defined = events.define(unused="Jet.null", jets="Jet[Jet.pt > 1]")
    assert defined.histogram("jets.pt", range=(0, 5)).result().sum() == 1
    with pytest.raises(sluice.Error, match="null"):
        defined.histogram("unused", range=(0, 5)).result()


def test_the_numbers_of_events_are_read_only_if_one_may_fail(tmp_path):
    events = sluice.open(save({"event": [7, None], "x": [0, 1]}, tmp_path / "in.parquet"))
    assert events.histogram("x", range=(0, 5)).result().sum() == 2
    with pytest.raises(sluice.Error, match=r"event 7\b.*by zero"):
        events.histogram("1 // x", range=(0, 5)).result()


def test_a_mistake_in_one_result_leaves_the_others(events):
    wrong, right = (events.histogram(text, range=(0, 200)) for text in ("MET.ptt", "MET.pt"))
    with pytest.warns(UserWarning, match=r"a pass of its own.*ptt"):
        assert right.result().sum() == len(EVENTS)
    with pytest.raises(sluice.ConfigError, match="ptt"):
        wrong.result()


@pytest.mark.parametrize("name", ["skim.parquet", "skim.root"])
def test_a_snapshot_has_the_events_and_definitions_of_its_chain(events, tmp_path, name):
    chain = events.define(Jet="Jet[Jet.pt > 30]", ht="sum(Jet.pt)", two="pairs(Jet).i").filter("nJet > 0")
    chain.snapshot(tmp_path / name, ["Jet", "ht", "two", "Muon_pt"])
    written = (
        uproot.open(tmp_path / name)["events"].arrays() if name.endswith("root") else ak.from_parquet(tmp_path / name)
    )
    kept = ak.num(HARD) > 0
    assert written.event.tolist() == EVENTS.event[kept].tolist()
    assert written.Jet_eta.tolist() == HARD.eta[kept].tolist()
    assert written.Muon_pt.tolist() == EVENTS.Muon.pt[kept].tolist()
    assert written.ht.tolist() == ak.sum(ak.values_astype(HARD.pt[kept], "f8"), axis=1).tolist()
    assert written.two.tolist() == ak.argcombinations(HARD[kept], 2)["0"].tolist()


@pytest.mark.parametrize("columns", [["Muon_pt"], ["Muon"], ["MET.pt"]])
@pytest.mark.parametrize("cut", [None, 30])
def test_a_snapshot_of_few_columns_has_a_row_and_the_keys_of_each_event(file, tmp_path, columns, cut):
    chain = sluice.open(file).filter(f"MET.pt > {cut}") if cut else sluice.open(file)
    written = ak.from_parquet(chain.snapshot(tmp_path / "skim.parquet", columns).result())
    keys = ["run", "luminosityBlock", "event"]
    assert written[keys].tolist() == EVENTS[keys][EVENTS.MET_pt > (cut or 0)].tolist()


def test_a_lazy_snapshot_is_written_by_the_next_pass_though_nothing_refers_to_it(file, tmp_path):
    events = sluice.open(file)
    for count in range(2):
        events.filter(f"count(Muon) == {count}").snapshot(tmp_path / f"{count}.parquet", ["MET_pt"], lazy=True)
    with pytest.raises(ValueError, match="another snapshot"):
        events.snapshot(tmp_path / "1.parquet", lazy=True)
    assert list(tmp_path.iterdir()) == []
    events.cutflow().result()
    sizes = [len(ak.from_parquet(tmp_path / f"{count}.parquet")) for count in range(2)]
    assert sizes == np.bincount(ak.num(EVENTS.Muon))[:2].tolist()


def test_files_may_differ_in_columns_that_are_not_used(tmp_path):
    first = save({"Jet_area": [[1.0]], "Jet_pt": [[2.0]]}, tmp_path / "a.parquet")
    second = save({"Jet_pt": [[3.0, 4.0]]}, tmp_path / "b.parquet")
    assert sluice.open([first, second]).histogram("Jet.pt", range=(0, 5)).result().sum() == 3


def test_a_module_in_cpp_sees_the_chain_and_is_seen_by_it(events):
    chain = events.filter("MET.pt > 60").define(hard="Jet[Jet.pt > 30]", x="hard.eta", y="hard.phi", weight=1)
    chain = chain.add("spectrum", "ColumnHistogram", input="hard", column="pt", bins=4, low=0, high=100)
    chain = chain.add("groups", "Clue", dc=0.8, rhoc=0.5)
    spectrum = chain.accumulator("spectrum")
    seeds = chain.histogram("hard[groups.cluster == 0].pt", bins=4, range=(0, 100))
    jets = HARD[EVENTS.MET_pt > 60]
    assert spectrum.result().counts.tolist() == np.histogram(ak.flatten(jets.pt).to_numpy(), 4, (0, 100))[0].tolist()
    labels = [sluice.clue(own.eta.to_numpy(), own.phi.to_numpy(), dc=0.8, rhoc=0.5) for own in jets if len(own)]
    assert seeds.result().sum() == sum((own == 0).sum() for own in labels)


def test_a_module_that_reads_an_earlier_one_sees_only_what_the_filters_between_keep(events):
    chain = events.define(x="Jet.eta", y="Jet.phi").add("groups", "Clue", dc=0.8, rhoc=0.5).filter("MET.pt > 60")
    counted = chain.add("rho", "ColumnHistogram", input="groups", column="cluster", bins=1, low=-1, high=99)
    assert counted.accumulator("rho").result().counts.tolist() == [ak.count(EVENTS.Jet.pt[EVENTS.MET_pt > 60])]


def test_the_accumulators_of_producers_are_filled_though_nothing_else_reads_them(events):
    chain = events.define(Jet_energy="Jet.pt")
    booked = {
        cut: chain.add(f"t{cut}", "EnergyTrigger", input="Jet", threshold=cut).accumulator(f"t{cut}.kept")
        for cut in (50, 80)
    }
    assert [each.result() for each in booked.values()] == [
        ak.sum(ak.any(EVENTS.Jet.pt >= cut, axis=1)) for cut in booked
    ]


def test_a_variation_loses_no_event_to_a_module(events):
    def trigger(chain):
        return chain.add("trigger", "EnergyTrigger", input="Jet", threshold=0)

    varied = events.define(Jet_energy="Jet.pt").vary("MET.pt", up="2 * MET.pt")
    with pytest.raises(sluice.ConfigError, match="before the filters that the variation changes"):
        trigger(varied.filter("MET.pt > 60")).cutflow(variation="MET_pt_up").result()
    passed = trigger(varied).filter("MET.pt > 60", "met").cutflow(variation="MET_pt_up")["met"]
    assert passed.events == ak.sum((EVENTS.MET_pt > 30) & (ak.num(EVENTS.Jet) > 0))


@pytest.mark.parametrize("name", ["skim.parquet", "skim.root"])
@pytest.mark.parametrize("columns", [None, ["Jet", "MET", "Muon"], ["Jet_pt", "Jet.half", "MET_pt", "Muon_pt"]])
@pytest.mark.parametrize("has_records", [False, True])
def test_a_snapshot_reads_back_as_its_chain_has_it(tmp_path, name, columns, has_records):
    given = ak.Array({"Jet": EVENTS.Jet, "Muon": EVENTS.Muon, "MET": ak.zip({"pt": EVENTS.MET_pt, "w": EVENTS.weight})})
    ak.to_parquet(given if has_records else with_prefixes(given), tmp_path / "in.parquet", extensionarray=False)
    chain = sluice.open(tmp_path / "in.parquet").define(
        Jet_pt="2 * Jet.pt",
        Jet_half="Jet.pt / 4",
        Jet="Jet[Jet.pt > 60]",
        MET_pt="MET.pt + 9",
        Muon="1 * sort(Muon, Muon.pt)",
    )
    back = sluice.open(chain.snapshot(tmp_path / name, columns))
    texts = ["Jet.pt", "Jet.half", "MET.pt", "Muon[0].pt"]
    ours, theirs = ([start.histogram(text, range=(0, 200)) for text in texts] for start in (chain, back))
    assert [each.result() for each in ours] == [each.result() for each in theirs]
    with pytest.raises(sluice.ConfigError, match="charge"):
        back.histogram("Muon.charge", range=(0, 1)).result()


def test_a_module_that_rejects_events_is_a_filter_of_the_cutflow(events):
    cutflow = events.define(Jet_energy="Jet.pt").add("trigger", "EnergyTrigger", input="Jet", threshold=80).cutflow()
    assert cutflow["trigger"].events == ak.sum(ak.any(EVENTS.Jet.pt >= 80, axis=1))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda events: events.filter("Jet.pt >"), sluice.ConfigError, "the filter"),
        (lambda events: events.filter("Jet.pt > 1").cutflow().result(), sluice.ConfigError, "any, all or count"),
        (lambda events: events.filter(lambda jets: True), TypeError, "an expression as text"),
        (lambda events: events.filter("true", name="a").filter("true", name="a"), ValueError, "already has a row"),
        (lambda events: events.vary("run", up="1").vary("run", up="2"), ValueError, "another name"),
        (lambda _: sluice.open("absent.root:Events").histogram("MET.pt", bins=[0, 1]).result(), sluice.Error, "absent"),
        (lambda events: events.define(g="1").add("g", "Clue"), sluice.ConfigError, "already has"),
        (
            lambda events: events.define(j_pt="1", j="Jet").histogram("j_pt", bins=[0, 1]).result(),
            sluice.ConfigError,
            "rename one",
        ),
        (
            lambda events: events.define(x="1", y="1").add("Jet", "Clue", dc=1, rhoc=1).cutflow("count(Jet)").result(),
            sluice.ConfigError,
            "give the module another",
        ),
        (lambda events: events.histogram("MET.pt", bins=5), ValueError, "range="),
        (lambda events: events.histogram("MET.pt", bins=[2, 1]).result(), sluice.ConfigError, "must rise"),
        (
            lambda events: events.histogram("run", "run", bins=9999, range=[(0, 1)] * 2).result(),
            sluice.ConfigError,
            "at most",
        ),
    ],
)
def test_a_wrong_call_names_its_cause(file, call, kind, message):
    with pytest.raises(kind, match=message):
        call(sluice.open(file))
