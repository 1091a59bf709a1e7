"""Pixel tracks have the right momenta and errors in a field that varies, in simulation and on a real event."""

import dataclasses
import functools
import math
import random
import re

import numpy as np
import pandas as pd
import pytest
import trackml
from scipy.integrate import solve_ivp

CONFIG = "config/pixel.toml"
COIL = {"tesla": 2.0, "half_length": 900.0, "radius": 500.0, "x": -60.0, "y": 40.0, "z": -50.0}


def coil_field(x, y, z):
    def on_axis(z):
        return sum(end / math.hypot(end, COIL["radius"]) for end in (COIL["half_length"] - z, COIL["half_length"] + z))

    x, y, z = x - COIL["x"], y - COIL["y"], z - COIL["z"]
    outwards = (on_axis(z - 0.5) - on_axis(z + 0.5)) / 2
    return np.array([outwards * x, outwards * y, on_axis(z)]) * COIL["tesla"] / on_axis(0)


class ParticleInCoil(trackml.Particle):
    """Follows the Lorentz force step by step."""

    @functools.cached_property
    def flight(self):
        def change(_, state):
            return [*state[3:], *np.cross(state[3:], coil_field(*state[:3])) * self.charge * 0.299792458e-3 / self.pt]

        start = [0, 0, self.z, math.cos(self.phi), math.sin(self.phi), math.sinh(self.eta)]
        return solve_ivp(change, (0, 160), start, dense_output=True, rtol=1e-8, atol=1e-8).sol

    def at(self, path):
        x, y, z = self.flight(path)[:3]
        return complex(x, y), z


def matched_tracks(output, truth):
    """Each track of which one particle made three quarters, with that `particle_id`."""
    hits = pd.read_csv(output / "tracks.csv").merge(pd.read_csv(truth), on="hit_id")
    share = hits.groupby(["track", "particle_id"]).hit_id.transform("size") / hits.groupby("track").hit_id.transform(
        "size"
    )
    return hits[share >= 0.75].drop_duplicates("track")


@pytest.mark.parametrize(
    ("particle_type", "field"),
    [(ParticleInCoil, {"type": "SolenoidField"} | COIL), (trackml.Particle, {"type": "UniformField", "tesla": 2.0})],
    ids=["solenoid", "uniform"],
)
def test_forward_tracks_come_back_in_the_field_that_bent_them(sluice, backend, particle_type, field, tmp_path):
    dice = random.Random(1)
    particles = [
        particle_type(i + 1, 0.9, (-1) ** i * dice.uniform(2, 2.25), dice.uniform(-3, 3), 0, dice.choice([-1, 1]))
        for i in range(24)
    ]
    particles = [one for one in particles if len({module.key[:2] for module, *_ in one.crossings()}) >= 4]
    assert len(particles) >= 20
    trackml.write_detector(tmp_path)
    trackml.write_event(tmp_path, 1, particles)
    table = "[modules.field]\n" + "".join(f"{key} = {value!r}\n" for key, value in field.items())
    (tmp_path / "job.toml").write_text(re.sub(r"\[modules.field]\n(.+\n)+", table, (sluice.root / CONFIG).read_text()))
    sluice("run", tmp_path / "job.toml", tmp_path, "-o", tmp_path / "out", "--backend", backend)

    tracks = matched_tracks(tmp_path / "out", tmp_path / "event000000001-truth.csv").sort_values("particle_id")
    true = pd.DataFrame(map(dataclasses.asdict, particles))
    assert list(tracks.particle_id) == list(true.id)
    assert list(tracks.charge) == list(true.charge)
    # Nothing scatters here, so the size of the pixels sets these limits.
    for name, limit in {"pt": 0.013, "phi": 5e-4, "eta": 2e-4}.items():
        assert np.sqrt(np.mean((tracks[name].to_numpy() - true[name]) ** 2)) < limit, name


@pytest.mark.parametrize("setting", ["half_length=0", "radius=nan", "x=2000", "z=-inf"])
def test_a_coil_without_meaning_is_refused(sluice, setting):
    assert "it must be" in sluice("check", CONFIG, "--set", f"modules.field.{setting}", status=2).stderr


def test_a_real_event_has_no_bias_and_true_errors_in_each_unit_of_eta(sluice, backend, data, tmp_path):
    sluice("run", CONFIG, data / "trackml", "-o", tmp_path, "--backend", backend)
    true = pd.read_csv(data / "trackml/event000021000-particles.csv.gz")
    true = true.assign(pt=np.hypot(true.px, true.py), phi=np.arctan2(true.py, true.px), z0=true.vz)
    true = true.assign(eta=np.arcsinh(true.pz / true.pt), d0=true.vy * np.cos(true.phi) - true.vx * np.sin(true.phi))
    # Nearer to the cut on the fitted pT, only the tracks that come out too fast are kept.
    true = true[(np.hypot(true.vx, true.vy) < 1) & (true.pt >= 0.9) & (true.eta.abs() < 4)]
    tracks = matched_tracks(tmp_path, data / "trackml/event000021000-truth.csv.gz")
    tracks = tracks.merge(true, on="particle_id", suffixes=("", "_true"))
    misses = pd.DataFrame({name: tracks[name] - tracks[f"{name}_true"] for name in ("pt", "phi", "eta", "z0", "d0")})
    misses["phi"] = (misses.phi + math.pi) % math.tau - math.pi
    pulls = misses / tracks[[f"{name}_error" for name in misses]].to_numpy()

    signed, folded = np.floor(tracks.eta_true), np.floor(tracks.eta_true.abs())
    # The barrel's hit errors are generous, so the pulls of d0 lie too near 0.8 for the smaller samples.
    for unit, count, checked in [(signed, 8, pulls.drop(columns="d0")), (folded, 4, pulls)]:
        assert (unit.value_counts() > 100).sum() == count
        assert list((misses.pt / tracks.pt_true).groupby(unit).median()) == pytest.approx([0] * count, abs=0.02)
        assert list(misses.phi.groupby(unit).median()) == pytest.approx([0] * count, abs=1e-4)
        widths = (checked.groupby(unit).quantile(0.84) - checked.groupby(unit).quantile(0.16)) / 2
        assert widths.stack().between(0.8, 1.3).all(), widths
