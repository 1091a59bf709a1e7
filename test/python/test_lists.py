"""What the language does with lists, objects and missing values, on events that can be worked out by hand."""

import math

import awkward as ak
import numpy as np
import pytest
from analyses import random_events, save

import sluice

NAN = None
EVENTS = {
    "Jet_pt": [[50.0, 20.0, 35.0], [], [10.0]],
    "Jet_eta": [[0.0, 1.0, 0.25], [], [2.0]],
    "Jet_phi": [[3.0, 0.0, -3.0], [], [1.0]],
    "Muon_pt": [[7.0, 9.0], [8.0], []],
    "Muon_eta": [[1.0, 0.0], [0.0], []],
    "Muon_phi": [[0.5, -3.125], [0.0], []],
    "Muon_jetIdx": [[2, -1], [0], []],
    "MET_pt": [1.0, 2.0, 3.0],
    "nJet": np.array([3, 0, 1], "u4"),
}
VALUES = {
    "Jet[0].pt": [50, NAN, 10],
    "Jet[1].pt": [20, NAN, NAN],
    "Jet[-2].pt": [20, NAN, NAN],
    "max(Jet.pt)": [50, NAN, 10],
    "argmin(Jet[Jet.pt > 25].pt)": [1, NAN, NAN],
    "prod(Muon.pt)": [63, 8, 1],
    "count(Jet.pt > 30) + 10 * all(Jet.pt > 30) + 100 * any(Jet.pt > 30)": [102, 10, 0],
    "Jet[Muon.jetIdx].pt": [[35, NAN], [NAN], []],
    "Jet[0].pt > 30 || MET.pt == 2": [1, 1, 0],
    "Jet[0].pt > 30 && MET.pt == 1": [1, 0, 0],
    "!(Jet[0].pt > 30)": [0, NAN, 1],
    "is_none(Jet[0])": [0, 1, 0],
    "sum(Muon.pt / Jet[0].pt) > 0": [1, NAN, 0],
    "sort(Jet, -Jet.pt)[:2].pt": [[50, 35], [], [10]],
    "join(Muon, Jet).origin": [[0, 0, 1, 1, 1], [0], [1]],
    "10 * pairs(Jet).i + pairs(Jet).j": [[1, 2, 12], [], []],
    "count(triples(Jet, Jet, Muon))": [6, 0, 0],
    "count(pairs(pairs(Jet)))": [3, 0, 0],
    "nearest(Muon, Jet).pt": [[20, 50], [NAN], []],
    "nearest(Jet, Jet).pt": [[35, 35, 50], [], [NAN]],
    "Jet[all(delta_r(Jet, m) > 0.4 for m in Muon)].pt": [[20], [], [10]],
    "Muon[count(Jet) == 0 || Muon.pt > Jet[0].pt / 6].pt": [[9], [8], []],
    "where(count(Jet) > 0, Muon.pt + Jet[0].pt, Muon.pt)": [[57, 59], [8], []],
    "fill_none(Muon.pt + Jet[0].pt, -1)": [[57, 59], [-1], []],
    "count(pairs(Muon, Jet[Muon.jetIdx]))": [4, 1, 0],
    "count(pairs(sort(Jet, Jet.pt), sort(Jet, Jet.pt)))": [3, 0, 0],
    "nearest(sort(Jet, Jet.pt)[1:], join(Muon, Jet)).pt": [[9, 9], [], []],
    "[nearest(j, Jet).pt for j in Jet]": [[35, 35, 50], [], [NAN]],
    "count(pairs(Jet[Jet.pt > 1], Jet[(Jet.pt > 1) && true]))": [9, 0, 1],
    "(count(Muon) > 1 ? Muon : Jet).pt": [[7, 9], [], [10]],
    "fill_none(Jet[1], -1).eta": [1, -1, -1],
    "nJet - 2": [1, -2, -1],
    "sum(uint8(Jet.pt)) - 20": [85, -20, -10],
    "max(sqrt(Jet.eta - 0.5)) > 0": [1, NAN, 1],
}


def values_of(analysis, texts, tmp_path):
    columns = {f"e{number}": f"float64({text})" for number, text in enumerate(texts)}
    written = ak.from_parquet(analysis.define(columns).snapshot(tmp_path / "out.parquet", list(columns)).result())
    return {text: ak.nan_to_none(written[name]) for name, text in zip(columns, texts, strict=True)}


@pytest.fixture
def events(tmp_path, backend):
    return sluice.open(save(EVENTS, tmp_path / "in.parquet"), backend=backend)


def test_each_construct_gives_what_the_manual_says(events, tmp_path):
    assert {text: values.tolist() for text, values in values_of(events, VALUES, tmp_path).items()} == VALUES


def test_a_collection_that_is_replaced_takes_its_members_and_its_counter_along(events, tmp_path):
    replaced = events.define(Jet_pt="2 * Jet.pt", Jet_half="Jet.pt / 2", Jet="Jet[Jet.pt > 50]")
    found = values_of(replaced, ["Jet_eta", "Jet.half", "nJet"], tmp_path)
    assert [values.tolist() for values in found.values()] == [[[0, 0.25], [], []], [[50, 35], [], []], [2, 0, 0]]


def test_what_follows_from_a_four_vector_follows_its_cuts_and_its_new_members(events, tmp_path):
    made = events.define(Jet="p4(Jet.pt, 0, 0, 0)").define(Jet="Jet[Jet.pt > 30]", j="1 * Jet")
    found = values_of(made.define({"j.pt": "2 * j.pt"}), ["Jet.energy", "j.px"], tmp_path)
    assert [values.tolist() for values in found.values()] == [[[50, 35], [], []], [[100, 70], [], []]]


def test_a_name_with_an_objects_prefix_is_its_member_if_it_has_its_shape(events, tmp_path):
    defined = events.define(j="Jet[:2]", j_pt="2 * j.pt", j_eta="sum(j.eta)", doubled="j.pt", eta="j.eta")
    written = ak.from_parquet(defined.snapshot(tmp_path / "out.parquet", ["j.pt", "j_eta", "doubled", "eta"]).result())
    assert written.j_pt.tolist() == written.doubled.tolist() == [[100, 40], [], [20]]
    assert (written.j_eta.tolist(), written.eta.tolist()) == ([1, 0, 2], [[0, 1], [], [2]])


def test_four_vectors_add_up(backend, tmp_path):
    given = random_events(200)
    pt, eta, phi, mass = (ak.values_astype(given.Jet[name], "f8") for name in ("pt", "eta", "phi", "mass"))
    x, y, z = pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)
    a, b = ak.unzip(
        ak.combinations(
            ak.zip({"x": x, "y": y, "z": z, "t": np.sqrt(x * x + y * y + z * z + mass**2), "eta": eta, "phi": phi}), 2
        )
    )
    x, y, z, t = (a[name] + b[name] for name in "xyzt")
    turn = (a.phi - b.phi + math.pi) % (2 * math.pi) - math.pi
    expected = {
        "two.mass": np.sqrt(t * t - x * x - y * y - z * z),
        "(two.a + two.b).pt": np.hypot(x, y),
        "two.eta": np.arcsinh(z / np.hypot(x, y)),
        "two.phi": np.arctan2(y, x),
        "two.rapidity": np.arctanh(z / t),
        "(2 * two - two.a).energy": 2 * t - a.t,
        "p4(two.a.pt, two.a.eta, two.a.phi, 0).pz": a.z,
        "delta_phi(two.a, two.b)": turn,
        "delta_r(two.a, two.b)": np.hypot(a.eta - b.eta, turn),
    }
    pairs = sluice.open(save(given, tmp_path / "in.parquet"), backend=backend).define(two="pairs(Jet)")
    for text, values in values_of(pairs, expected, tmp_path).items():
        assert ak.num(values).tolist() == ak.num(x).tolist()
        np.testing.assert_allclose(ak.flatten(values).tolist(), ak.flatten(expected[text]), atol=1e-6, err_msg=text)


@pytest.mark.parametrize(
    ("text", "message"),
    [("Jet.pt + Muon.pt", "event 0.*lengths differ"), ("count(Muon) // count(Jet)", "event 1.*by zero")],
)
def test_a_fault_names_its_event(events, text, message):
    with pytest.raises(sluice.Error, match=message):
        events.histogram(text, range=(0, 1)).result()


def test_a_fault_behind_a_filter_that_guards_it_is_none(events):
    guarded = events.define(ratio="count(Muon) // count(Jet)").filter("count(Jet) > 0")
    assert guarded.histogram("ratio", categories=[0]).result().values().tolist() == [2]


def test_a_missing_integer_is_not_written_as_a_number(events, tmp_path):
    with pytest.raises(sluice.Error, match=r"event 1.*missing value.*fill_none"):
        events.define(place="argmax(Jet.pt)").snapshot(tmp_path / "out.parquet", ["place"])
    assert not (tmp_path / "out.parquet").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Jet.ptt", "did you mean 'pt'"),
        ("Jets.pt", "did you mean 'Jet'"),
        ("Jet", "name a member"),
        ("sum(MET.pt)", "needs a list"),
        ("Muon[Muon.jetIdx & 2].pt", "a condition or indices"),
        ("Muon[uint8(Muon.pt)].pt", "a condition or indices"),
        ("count(Muon.jetIdx & 2)", "count all items"),
        ("(MET.pt > 1) + (MET.pt > 2)", "adds two conditions"),
        ("len(Jet)", "count"),
        ("Jet[0.5].pt", "whole numbers"),
        ("pairs(Jet).mass", "a four-vector needs"),
        ("sort(pairs(Jet), pairs(Jet).i).j", "cannot be sorted"),
        ("[Jet.pt + m.pt for m in Muon]", "a list for each"),
    ],
)
def test_a_mistake_names_its_cause(tmp_path, text, message):
    with pytest.raises(sluice.ConfigError, match=message):
        sluice.open(save(EVENTS, tmp_path / "in.parquet")).histogram(text, range=(0, 1)).result()
