"""The eight queries of the IRIS-HEP benchmark for analysis description languages: python adl.py FILE..."""

import sys

import sluice
from sluice import Analysis, BookedHistogram

Booked = dict[str, BookedHistogram]


def q1(events: Analysis) -> Booked:
    """The missing transverse energy of all events."""
    return {"q1": events.histogram("MET.pt", bins=100, range=(0, 2000))}


def q2(events: Analysis) -> Booked:
    """The transverse momentum of all jets."""
    return {"q2": events.histogram("Jet.pt", bins=100, range=(15, 60))}


def q3(events: Analysis) -> Booked:
    """The transverse momentum of the central jets."""
    return {"q3": events.histogram("Jet[abs(Jet.eta) < 1].pt", bins=100, range=(15, 60))}


def q4(events: Analysis) -> Booked:
    """The missing energy of events with two hard jets."""
    return {"q4": events.filter("count(Jet[Jet.pt > 40]) >= 2").histogram("MET.pt", bins=100, range=(0, 2000))}


def q5(events: Analysis) -> Booked:
    """The missing energy of events with two muons of opposite charge near the mass of the Z."""
    z = events.filter("any(p.mass > 60 && p.mass < 120 for p in pairs(Muon) if p.a.charge != p.b.charge)")
    return {"q5": z.histogram("MET.pt", bins=100, range=(0, 2000))}


def q6(events: Analysis) -> Booked:
    """The momentum and the greatest b-tag of the three jets whose mass is nearest to that of the top quark."""
    tops = events.define(trijets="triples(Jet)", top="best(trijets, abs(trijets.mass - 172.5))")
    return {
        "q6a": tops.histogram("top.pt", bins=100, range=(15, 40)),
        "q6b": tops.histogram("max(max(top.a.btag, top.b.btag), top.c.btag)", bins=100, range=(0, 1)),
    }


def q7(events: Analysis) -> Booked:
    """The summed momentum of the hard jets that have no lepton nearby."""
    isolated = events.define(
        leptons="join(Muon, Electron)",
        jets="Jet[Jet.pt > 30 && !any(delta_r(Jet, lepton) < 0.4 for lepton in leptons if lepton.pt > 10)]",
    )
    return {"q7": isolated.filter("count(jets) > 0").histogram("sum(jets.pt)", bins=100, range=(15, 200))}


def q8(events: Analysis) -> Booked:
    """The transverse mass of the missing energy and the hardest lepton beside the best candidate for a Z."""
    chosen = events.filter("count(Muon) + count(Electron) >= 3").define(
        leptons="join(Muon, Electron)",
        candidates="[p for p in pairs(leptons) if p.a.origin == p.b.origin && p.a.charge != p.b.charge]",
        z="best(candidates, abs(candidates.mass - 91.2))",
        others="leptons[index(leptons) != z.i && index(leptons) != z.j]",
        mt="sqrt(2 * MET.pt * others.pt * (1 - cos(delta_phi(MET, others))))[argmax(others.pt)]",
    )
    return {"q8": chosen.histogram("mt", bins=100, range=(15, 250))}


QUERIES = [q1, q2, q3, q4, q5, q6, q7, q8]

if __name__ == "__main__":
    events = sluice.open(sys.argv[1:])
    booked = {name: histogram for query in QUERIES for name, histogram in query(events).items()}
    for name, histogram in booked.items():  # The first result fills all nine, in one pass.
        print(name, int(histogram.result().sum(flow=True)))
