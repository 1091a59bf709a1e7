"""Small inputs for the tests of analyses."""

import awkward as ak
import numpy as np


def particles(dice, count, mean):
    sizes = dice.poisson(mean, count)
    ranges = {"pt": (5, 90), "eta": (-2.5, 2.5), "phi": (-np.pi, np.pi), "mass": (0, 9)}
    members = {name: dice.uniform(*ends, sizes.sum()).astype("f4") for name, ends in ranges.items()}
    return ak.unflatten(ak.zip(members | {"charge": dice.choice([-1, 1], sizes.sum()).astype("i4")}), sizes)


def random_events(count=1500, seed=3):
    """The runs are mixed, and the weights span so many digits that the order of a float sum would show."""
    dice = np.random.default_rng(seed)
    return ak.Array(
        {
            "run": dice.integers(1, 4, count).astype("u4"),
            "luminosityBlock": dice.integers(1, 30, count).astype("u4"),
            "event": np.arange(count, dtype="u8"),
            "Jet": particles(dice, count, 3),
            "Muon": particles(dice, count, 1),
            "MET_pt": dice.uniform(0, 120, count).astype("f4"),
            "weight": dice.normal(0.5, 1, count) * 10.0 ** dice.integers(-8, 8, count),
        }
    )


def with_prefixes(events):
    columns = {}
    for name in events.fields:
        members = events[name].fields
        columns |= {f"{name}_{member}": events[name][member] for member in members} or {name: events[name]}
    return ak.Array(columns)


def save(events, path):
    ak.to_parquet(with_prefixes(ak.Array(events)), path, extensionarray=False, row_group_size=400)
    return path
