"""The ADL queries in Awkward and hist. Four-vectors are plain arithmetic, which is faster than the package vector."""

from collections.abc import Callable
from typing import Any

import awkward as ak
import hist
import numpy as np
import pyarrow as pa

from benchmarks.adl_programs.definitions import BINS, MEMBERS, RANGES, Numbers, histograms_of


def _with_momenta(objects: Any) -> Any:
    pt, eta, phi, mass = (ak.values_astype(objects[name], np.float64) for name in ("pt", "eta", "phi", "mass"))
    z = pt * np.sinh(eta)
    more = {"x": pt * np.cos(phi), "y": pt * np.sin(phi), "z": z, "t": np.sqrt(pt * pt + z * z + mass * mass)}
    return ak.zip({name: objects[name] for name in objects.fields} | more)


def _mass(*parts: Any) -> Any:
    x, y, z, t = (sum((part[name] for part in parts[1:]), parts[0][name]) for name in "xyzt")
    return np.sqrt(np.maximum(t * t - x * x - y * y - z * z, 0))


def _q5(met: Any, muons: Any) -> list[Any]:
    several = ak.num(muons) >= 2
    a, b = ak.unzip(ak.combinations(_with_momenta(muons[several]), 2))
    mass = _mass(a, b)
    return [met.pt[several][ak.any((mass > 60) & (mass < 120) & (a.charge != b.charge), axis=1)]]


def _q6(jets: Any) -> list[Any]:
    triples = ak.combinations(_with_momenta(jets[ak.num(jets) >= 3]), 3)
    nearest = ak.argmin(abs(_mass(*ak.unzip(triples)) - 172.5), axis=1, keepdims=True, mask_identity=False)
    a, b, c = ak.unzip(ak.flatten(triples[ak.from_regular(nearest)]))
    return [np.hypot(a.x + b.x + c.x, a.y + b.y + c.y), np.maximum(np.maximum(a.btag, b.btag), c.btag)]


def _q7(jets: Any, muons: Any, electrons: Any) -> list[Any]:
    jets, leptons = jets[jets.pt > 30], ak.concatenate([muons[muons.pt > 10], electrons[electrons.pt > 10]], axis=1)
    jet, lepton = ak.unzip(ak.cartesian([jets, leptons], nested=True))
    turn = (jet.phi - lepton.phi + np.pi) % (2 * np.pi) - np.pi
    pt = jets.pt[~ak.any((jet.eta - lepton.eta) ** 2 + turn**2 < 0.4**2, axis=2)]
    return [ak.sum(pt, axis=1)[ak.num(pt) > 0]]


def _q8(met: Any, muons: Any, electrons: Any) -> list[Any]:
    enough = ak.num(muons) + ak.num(electrons) >= 3
    kinds = [ak.with_field(own[enough], flavour, "flavour") for flavour, own in enumerate([muons, electrons])]
    leptons = _with_momenta(ak.concatenate(kinds, axis=1))
    leptons = ak.with_field(leptons, ak.local_index(leptons), "place")
    pairs = ak.combinations(leptons, 2, fields=["a", "b"])
    pairs = pairs[(pairs.a.flavour == pairs.b.flavour) & (pairs.a.charge != pairs.b.charge)]
    has_z = ak.num(pairs) > 0
    met, leptons, pairs = met[enough][has_z], leptons[has_z], pairs[has_z]
    z = ak.firsts(pairs[ak.argmin(abs(_mass(pairs.a, pairs.b) - 91.2), axis=1, keepdims=True)])
    others = leptons[(leptons.place != z.a.place) & (leptons.place != z.b.place)]
    third = ak.firsts(others[ak.argmax(others.pt, axis=1, keepdims=True)])
    return [np.sqrt(2 * met.pt * third.pt * (1 - np.cos(met.phi - third.phi)))]


_QUERIES: dict[str, Callable[..., list[Any]]] = {
    "q1": lambda met: [met.pt],
    "q2": lambda jets: [ak.flatten(jets.pt)],
    "q3": lambda jets: [ak.flatten(jets.pt)[abs(ak.flatten(jets.eta)) < 1]],
    "q4": lambda met, jets: [met.pt[ak.sum(jets.pt > 40, axis=1) >= 2]],
    "q5": _q5,
    "q6": _q6,
    "q7": _q7,
    "q8": _q8,
}


def _objects(table: pa.Table, owner: str, members: list[str]) -> Any:
    """`ak.from_arrow` would give option types, which are several times slower."""
    arrays = [table[f"{owner}_{member}"].chunk(0) for member in members]
    contents = [ak.contents.NumpyArray((array if owner == "MET" else array.values).to_numpy()) for array in arrays]
    records = ak.contents.RecordArray(contents, members)
    if owner == "MET":
        return ak.Array(records)
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index32(arrays[0].offsets.to_numpy()), records))


def fill(query: str, table: pa.Table) -> Numbers:
    """Return the counts of the query's histograms, each with its underflow and overflow."""
    values = _QUERIES[query](*(_objects(table, owner, members) for owner, members in MEMBERS[query].items()))
    filled: list[Any] = [
        hist.Hist(hist.axis.Regular(BINS, *RANGES[name])).fill(ak.to_numpy(own, allow_missing=False))
        for name, own in zip(histograms_of(query), values, strict=True)
    ]
    return np.array([each.values(flow=True) for each in filled], np.int64)
