"""The columns and the bins of the ADL queries, which all baselines share."""

from typing import Any

import numpy as np

Numbers = np.ndarray[Any, Any]

BINS = 100
RANGES = {
    "q1": (0, 2000),
    "q2": (15, 60),
    "q3": (15, 60),
    "q4": (0, 2000),
    "q5": (0, 2000),
    "q6a": (15, 40),
    "q6b": (0, 1),
    "q7": (15, 200),
    "q8": (15, 250),
}

_DIRECTION = ["pt", "eta", "phi"]
_LEPTON = [*_DIRECTION, "mass", "charge"]
MEMBERS = {
    "q1": {"MET": ["pt"]},
    "q2": {"Jet": ["pt"]},
    "q3": {"Jet": ["pt", "eta"]},
    "q4": {"MET": ["pt"], "Jet": ["pt"]},
    "q5": {"MET": ["pt"], "Muon": _LEPTON},
    "q6": {"Jet": [*_DIRECTION, "mass", "btag"]},
    "q7": {"Jet": _DIRECTION, "Muon": _DIRECTION, "Electron": _DIRECTION},
    "q8": {"MET": ["pt", "phi"], "Muon": _LEPTON, "Electron": _LEPTON},
}


def columns_of(*queries: str) -> list[str]:
    """Return the columns that those queries read."""
    names = [f"{owner}_{member}" for query in queries for owner, own in MEMBERS[query].items() for member in own]
    return list(dict.fromkeys(names))


def histograms_of(query: str) -> list[str]:
    """Return the names of a query's histograms."""
    return [name for name in RANGES if name.startswith(query)]
