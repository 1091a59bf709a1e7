"""Inputs for 0.1's pipelines, and the results that its manual defines for them."""

import numpy as np
import pandas as pd
import pytest
import tifffile
import trackml
from slides import level, smooth
from test_tile_modules import blurred, separated

COLLISIONS = [-20, 30]
SLIDE = smooth(40, 50)


def make_hits():
    """Three events of two clumps and noise. Multiples of 1/4 keep sums and squared distances exact."""
    dice = np.random.default_rng(1)
    centres = np.tile(np.repeat([[0, 0], [120, 40], [0, 0]], 40, axis=0), (3, 1))
    widths = np.tile(np.repeat([3, 4, 200], 40), 3)[:, None]
    x, y = np.round(4 * dice.normal(centres, widths)).T / 4
    layer, weight = dice.integers(0, 3, len(x)), dice.integers(1, 40, len(x)) / 4
    return pd.DataFrame({"event": np.repeat([3, 4, 9], 120), "x": x, "y": y, "layer": layer, "weight": weight})


HITS = make_hits()


def clue(hits, dc=5, rhoc=4.5, seed_distance=5, outlier_distance=10):
    """The hits with CLUE's columns, by the definitions of docs/clue.md."""

    def cluster_event(event):
        x, y, layer, weight = (event[name].to_numpy() for name in ("x", "y", "layer", "weight"))
        distance = np.where(layer == layer[:, None], np.hypot(x - x[:, None], y - y[:, None]), np.inf)
        rho = ((distance <= dc) @ weight + weight) / 2
        rank = rho.argsort(kind="stable").argsort()
        to_higher = np.where((rank > rank[:, None]) & (distance <= outlier_distance), distance, np.inf)
        delta = to_higher.min(axis=1)
        nearest = np.where(np.isfinite(delta), to_higher.argmin(axis=1), -1)
        is_seed = (delta > seed_distance) & (rho >= rhoc)
        cluster = np.where(is_seed, is_seed.cumsum() - 1, -1)
        for hit in (-rank).argsort():
            if not is_seed[hit] and nearest[hit] >= 0:
                cluster[hit] = cluster[nearest[hit]]
        return event.assign(rho=rho, delta=delta, nearest_higher=nearest, is_seed=is_seed, cluster=cluster)

    return pd.concat(cluster_event(event) for _, event in hits.groupby("event"))


def check_table(found, expected):
    """The same columns in the same order, and the same values to within a float32's rounding."""
    assert list(found) == list(expected)
    np.testing.assert_allclose(found.to_numpy(float), expected.to_numpy(float), rtol=2e-7)


def write_collisions(folder):
    trackml.write_detector(folder)
    trackml.write_event(folder, 1, trackml.collide(COLLISIONS))


def check_pixel_results(folder):
    headers = {
        "hits": "hit_id x y z error_r error_rphi error_z layer",
        "tracks": "track hit_id pt eta phi d0 z0 charge pt_error eta_error phi_error d0_error z0_error chi2 ndf "
        "beam_chi2 vertex",
        "vertices": "z z_error tracks chi2 sum_pt_squared",
    }
    found = {name: pd.read_csv(folder / f"{name}.csv") for name in headers}
    assert {name: " ".join(table) for name, table in found.items()} == {k: f"event {v}" for k, v in headers.items()}
    assert found["vertices"].z.tolist() == pytest.approx(COLLISIONS, abs=0.05)
    tracks = found["tracks"].drop_duplicates("track")
    particles = trackml.collide(COLLISIONS)
    assert len(tracks) == sum(len({module.key[:2] for module, *_ in p.crossings()}) >= 4 for p in particles)
    for track in tracks.itertuples():
        particle = min(particles, key=lambda p: abs(p.eta - track.eta) + abs(p.phi - track.phi))
        assert track.pt == pytest.approx(particle.pt, rel=0.05, abs=4 * track.pt_error)
        assert track.charge == particle.charge
    for name in ("quality", "quality_by_pt", "quality_by_eta"):
        assert {"pt_resolution", "pt_bias"} < set(pd.read_csv(folder / f"{name}.csv"))


def check_trigger_results(folder):
    """Those of its first 8 events, as 0.1 gave them."""
    assert (folder / "kept.csv").read_text() == "run,count\n1,2\n"
    clusters, spectrum = pd.read_csv(folder / "clusters.csv"), pd.read_csv(folder / "spectrum.csv")
    assert list(clusters) == ["run", "event", "energy", "x", "y", "layer", "hits", "total_energy"]
    assert (len(clusters), clusters.energy[0], clusters.total_energy[0]) == (200, 34.855145, 4225.657)
    assert (list(spectrum), len(spectrum), spectrum["count"].sum()) == (["low", "high", "count"], 52, 797)


def write_slide(path):
    tifffile.imwrite(path, SLIDE, tile=(16, 16), description="Aperio Image Library|MPP = 0.5", metadata=None)


def check_stains(store):
    np.testing.assert_allclose(level(store), blurred(separated(SLIDE), 1), atol=2e-5)
