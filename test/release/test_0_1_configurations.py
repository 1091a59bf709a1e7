"""A user's copies of 0.1's configurations give its results. Each TOML block of its manual is part of one of these
files, or of one that test_0_1_cpp.py runs."""

import io

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import results
import tables
from frozen import FOLDER
from results import HITS, check_table, clue
from test_manual import test_the_including_configuration_changes_what_it_names  # noqa: F401


@pytest.fixture
def run(sluice, backend, tmp_path):
    return lambda file, *more, **options: sluice(
        "run", FOLDER / file, *more, "--backend", backend, cwd=tmp_path, **options
    )


@pytest.fixture
def on_hits(run):
    return lambda file: pd.read_csv(io.StringIO(run(file, "-", input=HITS.to_csv(index=False)).stdout))


def test_the_chain_passes_its_own_check(run):
    run("config/chain.toml", "--events", 3)
    run("config/chain.toml", "--events", 3, "--set", "modules.check.steps=9", status=1)


def test_clue_clusters_hits(on_hits):
    check_table(on_hits("config/clue.toml"), clue(HITS))


def test_the_expression_adds_a_column(on_hits):
    check_table(on_hits("config/expression.toml"), HITS.assign(r=np.hypot(HITS.x, HITS.y)))


def test_the_cut_defines_selects_and_clusters(on_hits):
    hits = HITS.assign(r=np.hypot(HITS.x, HITS.y))
    hits["weight"] *= np.where(hits.r < 100, 1, 2)
    expected = clue(hits[(hits.r < 250) & (hits.layer % 2 == 0)])
    check_table(on_hits("docs/examples/jit/cut.toml"), expected[["event", "r", "weight", "cluster"]])


def test_the_kernel_smooths_within_each_event(on_hits):
    weights = HITS.groupby("event").weight
    neighbours = weights.shift(1).fillna(HITS.weight) + weights.shift(-1).fillna(HITS.weight)
    check_table(on_hits("docs/examples/jit/smooth.toml"), HITS.assign(smoothed=HITS.weight / 2 + neighbours / 4))


@pytest.mark.usefixtures("with_uproot")
def test_root_branches_are_renamed_and_written_as_lists(sluice, tmp_path):
    names = {"Hit_u": "x", "Hit_v": "y", "layer": "layer", "Hit_energy": "weight"}
    branches = {branch: ak.unflatten(HITS[name].to_numpy(), 120) for branch, name in names.items()}
    tables.write_root({"event": HITS.event.unique(), **branches}, tmp_path / "in.root", "mktree")
    sluice("run", FOLDER / "docs/examples/root_hits.toml", "in.root", "-o", "out.parquet", cwd=tmp_path)
    found = pd.read_parquet(tmp_path / "out.parquet")
    assert len(found) == 3
    check_table(found.explode(list(found)[1:]), clue(HITS))


def test_the_showers_have_their_totals(run):
    numbers = [word for word in run("config/showers.toml", "--events", 20).stdout.split() if word.isdigit()]
    assert numbers == ["20", "47300", "1954", "4665"]


def test_the_trigger_keeps_its_events(run, tmp_path):
    run("config/trigger.toml", "--events", 8, "-o", "results")
    results.check_trigger_results(tmp_path / "results")


def test_pixel_reconstruction_finds_tracks_and_vertices(run, tmp_path):
    results.write_collisions(tmp_path / "events")
    run("config/pixel.toml", "events", "-o", "results")
    results.check_pixel_results(tmp_path / "results")


def test_the_slide_has_its_stains_separated(run, tmp_path):
    results.write_slide(tmp_path / "slide.svs")
    run("config/slide.toml", "slide.svs", "-o", "stains.zarr")
    results.check_stains(tmp_path / "stains.zarr")
