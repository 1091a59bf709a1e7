"""Luminosity masks, and lookups beside correctionlib itself."""

import gzip
import json
import math

import awkward as ak
import correctionlib
import numpy as np
import pytest
from analyses import random_events, save

import sluice

EVENTS = random_events(400)
INPUTS = [
    {"name": name, "type": kind}
    for name, kind in [("eta", "real"), ("kind", "string"), ("pt", "real"), ("charge", "int")]
]


def binning(flow, content=(1.0, 2.0, 3.0)):
    return {
        "nodetype": "binning",
        "input": "pt",
        "edges": [10.0, 20.0, 50.0, 70.0],
        "content": list(content),
        "flow": flow,
    }


def category(name, content, default=None):
    items = [{"key": key, "value": value} for key, value in content.items()]
    return {"nodetype": "category", "input": name, "content": items, "default": default}


GRID = {"nodetype": "multibinning", "inputs": ["eta", "pt"], "content": [float(i) for i in range(14)]}
GRID["edges"] = [{"n": 7, "low": -2.1, "high": 2.1}, [20.0, 40.0, math.inf]]
NODES = {
    "clamped": binning("clamp"),
    "nested": binning(binning(-1.0), [1.0, category("charge", {-1: 5.0, 0: 6.0}, 7.0), 3.0]),
    "grid": category("kind", {"up": GRID | {"flow": 0.5}, "nominal": GRID | {"flow": "clamp"}}),
    "sparse": category("charge", {0: category("kind", {"nominal": 1.0})}, category("kind", {"up": 2.0}, 3.0)),
    "wrapped": binning("wrap"),
    "strict": binning("error"),
    "has-formula": binning(
        "clamp", [1.0, 2.0, {"nodetype": "formula", "expression": "x", "parser": "TFormula", "variables": ["pt"]}]
    ),
}
TEXT = json.dumps(
    {
        "schema_version": 2,
        "corrections": [
            {"name": name, "version": 1, "inputs": INPUTS, "output": {"name": "sf", "type": "real"}, "data": node}
            for name, node in NODES.items()
        ],
    }
)


@pytest.fixture
def events(tmp_path, backend):
    (tmp_path / "sf.json.gz").write_bytes(gzip.compress(TEXT.encode()))
    return sluice.open(save(EVENTS, tmp_path / "in.parquet"), backend=backend)


def call(name, kind="nominal"):
    return f"{name}(Jet.eta, '{kind}', Jet.pt, Jet.charge)"


def test_lookups_give_the_values_of_correctionlib(events, tmp_path):
    cases = {
        f"{name}_{kind}": (name, kind) for name in ("clamped", "nested", "grid", "sparse") for kind in ("nominal", "up")
    }
    defined = events.corrections(tmp_path / "sf.json.gz").define({key: call(*case) for key, case in cases.items()})
    written = ak.from_parquet(defined.snapshot(tmp_path / "out.parquet", list(cases)).result())
    theirs, jets = correctionlib.CorrectionSet.from_string(TEXT), ak.flatten(EVENTS.Jet)
    for key, (name, kind) in cases.items():
        expected = theirs[name].evaluate(jets.eta.to_numpy(), kind, jets.pt.to_numpy(), jets.charge.to_numpy())
        assert ak.flatten(written[key]).tolist() == expected.tolist(), key


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (call("strict"), "event 1 .*outside its bins"),
        (call("other"), "node of the type 'formula'"),
        (call("wrap"), "the flow 'wrap'"),
        (call("grid", "upp"), "did you mean 'up'"),
        ("grid(Jet.pt)", "takes 'eta', 'kind', 'pt', 'charge'"),
    ],
)
def test_a_lookup_that_cannot_be_made_names_its_cause(events, tmp_path, text, message):
    named = events.corrections(
        tmp_path / "sf.json.gz", other="has-formula", strict="strict", wrap="wrapped", grid="grid"
    )
    with pytest.raises(sluice.Error, match=message):
        named.histogram(text, range=(0, 5)).result()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_luminosity_mask_keeps_both_ends_of_each_range(events, tmp_path, encoding):
    good = {"3": [[20.0, 22], [1, 5], [4, 9], [10, 10]], "2": [], "1": [[29, 4000000000]], "17": [[1, 99]]}
    (tmp_path / "good.json").write_text(json.dumps(good), encoding)
    kept = events.lumi_mask(tmp_path / "good.json").snapshot(tmp_path / "out.parquet", ["MET_pt"])
    expected = [
        any(first <= block <= last for first, last in good[str(run)])
        for run, block in zip(EVENTS.run, EVENTS.luminosityBlock, strict=True)
    ]
    assert ak.from_parquet(kept.result()).event.tolist() == np.flatnonzero(expected).tolist()


@pytest.mark.parametrize("text", ['{"1": [[5, 2]]}', '{"first": []}', "[]", '{"1": [[1, 2]'])
def test_a_file_that_is_no_mask_is_refused(tmp_path, text):
    (tmp_path / "good.json").write_text(text)
    with pytest.raises(sluice.ConfigError, match=r"good\.json"):
        sluice.open(save(EVENTS, tmp_path / "in.parquet")).lumi_mask(tmp_path / "good.json").cutflow().result()
