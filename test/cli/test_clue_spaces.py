"""CLUE in any number of dimensions, with each distance and kernel, and as precisely as its input is stored."""

import json

import brute_force
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import uproot

METRICS = ["euclidean", "manhattan", "chebyshev"]
SIZES = [1, 2, 40, 300, 9, 500]
FOUND = ["rho", "delta", "nearest_higher", "is_seed", "cluster"]


def run(sluice, folder, keys, *inputs, output="out.parquet", columns=FOUND, status=0, flags=(), more=""):
    settings = "".join(f"{key} = {json.dumps(value, default=float)}\n" for key, value in keys.items())
    (folder / "job.toml").write_text(
        f'source.type = "TableReader"\n[modules.clue]\ntype = "Clue"\nhits = "source"\n{settings}'
        f'[modules.out]\ntype = "TableWriter"\ninputs = ["source", "clue"]\ncolumns = {json.dumps(columns)}\n{more}'
    )
    return sluice("run", "job.toml", *inputs, "-o", output, *flags, cwd=folder, status=status)


def draw(dice, size, dimensions, origin):
    """Clumps; on a lattice, hits coincide and distances tie."""
    centres = dice.uniform(-12, 12, (1 + size // 25, dimensions))
    points = centres[dice.integers(len(centres), size=size)] + dice.normal(
        0, 1.5 / np.sqrt(dimensions), (size, dimensions)
    )
    return origin + (np.round(2 * points) / 2 if dice.random() < 0.4 else points)


def draw_keys(dice, dimensions, metric, is_plain):
    keys = {"dc": dice.choice([0.75, 1.5, 4]), "rhoc": dice.choice([1.5, 3]), "metric": metric}
    keys |= {"seed_distance": dice.choice([0, 1, 2.5]), "outlier_distance": dice.choice([1, 3, 30])}
    keys["coordinates"] = [f"c{place}" for place in range(dimensions)]
    if is_plain:
        return keys
    keys["scales"] = dice.choice([1, 0.3, 2.5], dimensions).tolist()
    if dice.random() < 0.6:
        keys["periods"] = dice.choice([0, 2 * np.pi, 3, 20], dimensions).tolist()
    keys["kernel"] = str(dice.choice(["flat", "gaussian", "exponential"]))
    keys["neighbour_weight"] = 0.25
    return keys | {"flat": {}, "gaussian": {"kernel_mean": 0.5}, "exponential": {"kernel_width": 0.7}}[keys["kernel"]]


@pytest.mark.parametrize("is_plain", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dimensions", [*range(1, 9), 20])
def test_it_equals_brute_force_with_the_same_bytes_everywhere(
    sluice, has_gpu, tmp_path, dimensions, metric, dtype, is_plain
):
    dice = np.random.default_rng([dimensions, METRICS.index(metric), dtype == "float64", is_plain])
    keys = draw_keys(dice, dimensions, metric, is_plain)
    # In float64, every other event lies where float32 would fuse its points.
    origins = [0 if dtype == "float32" or event % 2 == 0 else dice.choice([1.7e9, -3e14]) + 0.125 for event in range(6)]
    events = [draw(dice, size, dimensions, origin).astype(dtype) for size, origin in zip(SIZES, origins, strict=True)]
    layer, weight = dice.choice([0, 0, 0, -5], sum(SIZES)), dice.integers(1, 9, sum(SIZES)) / 4
    numbers = np.repeat(range(len(SIZES)), SIZES)
    coordinates = dict(zip(keys["coordinates"], np.concatenate(events).T, strict=True))
    pq.write_table(
        pa.table({"event": numbers, "layer": layer, "weight": weight} | coordinates), tmp_path / "in.parquet"
    )

    written = set()
    for backend, batch in [("cpu", 4), ("cpu", 1), ("emulated", 6), *[("cuda", 6), ("cuda", 1)] * has_gpu]:
        run(sluice, tmp_path, keys, "in.parquet", flags=["--backend", backend, "--batch", batch])
        table = pq.read_table(tmp_path / "out.parquet")
        written.add(b"".join(table[name].to_numpy().tobytes() for name in FOUND))
    assert len(written) == 1
    for number, (points, origin) in enumerate(zip(events, origins, strict=True)):
        rows = numbers == number
        found = {name: table[name].to_numpy()[rows] for name in FOUND}
        expected = brute_force.clue(
            points if origin else points.astype("float32"), layer[rows], weight[rows], keys, found["rho"]
        )
        for name, column in expected.items():
            np.testing.assert_array_equal(found[name], column, f"event {number}, {name}, {keys}")


def write(table, path):
    if path.suffix == ".root":
        with uproot.recreate(path) as file:
            file["hits"] = {name: table[name].to_numpy() for name in table.column_names}
    else:
        {".csv": pyarrow.csv.write_csv, ".parquet": pq.write_table, ".arrow": pyarrow.feather.write_feather}[
            path.suffix
        ](table, path)


SECONDS = np.array([0, 0.25, 0.5, 20, 20.25, 20.5, 40])
CLUSTERS = [0, 0, 0, 1, 1, 1, -1]
CUTS = {"dc": 1.0, "rhoc": 1.5}


@pytest.mark.usefixtures("with_uproot")
@pytest.mark.parametrize("extension", ["csv", "parquet", "arrow", "root"])
@pytest.mark.parametrize("origin", [0.1, 5_412_345.678, 1_700_000_000])
def test_far_points_cluster_as_near_ones_and_come_back_unchanged(sluice, backend, tmp_path, extension, origin):
    table = pa.table({"x": origin + SECONDS, "y": np.full(7, -origin), "weight": np.full(7, 1.0123456789)})
    write(table, tmp_path / f"in.{extension}")
    columns = ["x", "y", "weight", "cluster"]
    run(sluice, tmp_path, CUTS, f"in.{extension}", output="out.csv", columns=columns, flags=["--backend", backend])
    found = pyarrow.csv.read_csv(tmp_path / "out.csv").select(columns).to_pydict()
    assert found == table.to_pydict() | {"cluster": CLUSTERS}


def clusters_in(folder):
    return pq.read_table(folder / "out.parquet")["cluster"].to_pylist()


NANOSECONDS = 1_700_000_000_123_456_789 + (4 * SECONDS).astype("int64")


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_whole_numbers_beyond_float64_keep_their_digits(sluice, backend, tmp_path, extension):
    write(pa.table({"t": NANOSECONDS}), tmp_path / f"in.{extension}")
    keys = CUTS | {"dc": 4, "coordinates": ["t"]}
    run(sluice, tmp_path, keys, f"in.{extension}", columns=["t", *FOUND], flags=["--backend", backend])
    assert clusters_in(tmp_path) == CLUSTERS
    assert pq.read_table(tmp_path / "out.parquet")["t"].to_pylist() == NANOSECONDS.tolist()


@pytest.mark.parametrize("extension", ["csv", "parquet"])
@pytest.mark.parametrize(
    "way", ["another module declares float32", "an expression makes it", "the first file is float32"]
)
def test_nothing_on_the_way_rounds_them(sluice, backend, tmp_path, way, extension):
    far = pa.table({"x": 1.7e9 + SECONDS, "y": np.zeros(7)})
    write(far, tmp_path / f"in.{extension}")
    inputs, flags, more = [f"in.{extension}"], ["--backend", backend], ""
    if way == "another module declares float32":
        more = '[modules.sums]\ntype = "ClusterEnergies"\nhits = "source"\nclusters = "clue"\n'
        more += '[modules.counts]\ntype = "ColumnHistogram"\ninput = "sums"\n'
        more += 'column = "energy"\nbins = 1\nlow = 0\nhigh = 9\n'
    elif way == "an expression makes it":
        more = '[modules.moved]\ntype = "Define"\ninput = "source"\ncolumns.x = "x + 1e9"\n'
        flags += ["--set", "modules.clue.hits=moved"]
    else:
        write(pa.table({"x": SECONDS.astype("float32"), "y": np.zeros(7, "float32")}), tmp_path / "first.parquet")
        inputs.insert(0, "first.parquet")
    run(sluice, tmp_path, CUTS, *inputs, flags=flags, more=more)
    assert clusters_in(tmp_path) == CLUSTERS * len(inputs)


def test_a_long_period_keeps_its_seam(sluice, backend, tmp_path):
    write(pa.table({"t": np.float32([86_399.99, 0.01, 43_200, 43_200.02, 600])}), tmp_path / "in.parquet")
    keys = {"dc": 0.03, "rhoc": 1.2, "coordinates": ["t"], "periods": [86_400]}
    run(sluice, tmp_path, keys, "in.parquet", flags=["--backend", backend])
    assert clusters_in(tmp_path) == [0, 0, 1, 1, -1]


def test_dimensions_that_part_no_points_do_not_crowd_them(sluice, backend, tmp_path):
    steps = np.arange(60_000)
    columns = {f"c{place}": np.zeros(len(steps)) for place in range(5)} | {"a": steps // 2 * 9.0}
    write(pa.table(columns), tmp_path / "in.parquet")
    run(sluice, tmp_path, CUTS | {"coordinates": list(columns)}, "in.parquet", flags=["--backend", backend])
    assert clusters_in(tmp_path) == (steps // 2).tolist()


@pytest.mark.parametrize("dimensions", [1, 3, 5])
@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_a_coordinate_that_is_not_finite_names_its_hit(sluice, backend, tmp_path, dimensions, origin):
    columns = {f"c{place}": origin + SECONDS for place in range(dimensions)}
    columns[f"c{dimensions - 1}"][[4, 6]] = np.inf, np.nan
    write(pa.table(columns), tmp_path / "in.parquet")
    keys = CUTS | {"coordinates": list(columns)}
    assert "hit 4 (from 0)" in run(sluice, tmp_path, keys, "in.parquet", flags=["--backend", backend], status=1).stderr


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"coordinates": []}, "from 1 to 64 columns"),
        ({"coordinates": ["x", "x"]}, "names 'x' twice"),
        ({"coordinates": ["x", "layer"]}, "meaning of its own"),
        ({"scales": [1]}, "each of the 2 coordinates"),
        ({"scales": [1, 0]}, "each must be positive"),
        ({"periods": [0, 1e10]}, "a billion times dc"),
        ({"periods": [1, 1], "period_x": 2}, "periods is set too"),
        ({"coordinates": ["a"], "period_y": 2}, "'y' is not among the coordinates"),
        ({"metric": "cosine"}, "euclidean, manhattan, chebyshev"),
        ({"kernel_width": 1}, "a flat kernel has no width"),
        ({"kernel": "exponential", "kernel_mean": 1}, "only a gaussian kernel"),
    ],
)
def test_a_wrong_key_is_named(sluice, tmp_path, keys, cause):
    (tmp_path / "in.csv").write_text("x,y\n0,0\n")
    assert cause in run(sluice, tmp_path, CUTS | keys, "in.csv", status=2).stderr


def test_a_difference_across_a_long_seam_is_not_rounded(sluice, backend, tmp_path):
    write(pa.table({"t": np.float32([0.03, 999_999])}), tmp_path / "in.parquet")
    keys = {"dc": 1, "rhoc": 1, "coordinates": ["t"], "periods": [1e6]}
    run(sluice, tmp_path, keys, "in.parquet", flags=["--backend", backend])
    assert pq.read_table(tmp_path / "out.parquet")["delta"][0].as_py() == pytest.approx(1.03)


@pytest.mark.parametrize("place", [0, len(SECONDS)])
def test_whole_numbers_too_far_apart_to_resolve_are_refused_in_any_order(sluice, backend, tmp_path, place):
    write(pa.table({"t": np.insert(NANOSECONDS, place, 0)}), tmp_path / "in.parquet")
    keys, flags = CUTS | {"coordinates": ["t"]}, ["--backend", backend]
    assert "too far for float64" in run(sluice, tmp_path, keys, "in.parquet", flags=flags, status=1).stderr
    run(sluice, tmp_path, keys | {"dc": 1e9}, "in.parquet", flags=flags)


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_long_whole_numbers_after_floats_are_not_rounded_unseen(sluice, tmp_path, extension):
    write(pa.table({"t": SECONDS}), tmp_path / f"a.{extension}")
    write(pa.table({"t": NANOSECONDS}), tmp_path / f"b.{extension}")
    failed = run(sluice, tmp_path, CUTS | {"coordinates": ["t"]}, f"a.{extension}", f"b.{extension}", status=1)
    assert f"b.{extension}" in failed.stderr
    assert str(NANOSECONDS[0]) in failed.stderr
