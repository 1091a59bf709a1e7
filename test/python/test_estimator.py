"""`sluice.CLUE`, and `sluice.clue` when it is called again and again."""

import gc
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import sluice as sl

CENTRES = np.array([[0, 0, 0], [30, 5, -20], [-10, 40, 8]])
TRUTH = np.repeat(range(3), 150)
POINTS = CENTRES[TRUTH] + np.random.default_rng(3).normal(0, 1, (450, 3))


@parametrize_with_checks([sl.CLUE()])
def test_it_passes_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_it_finds_clumps_and_their_centres_where_they_are(backend, origin):
    weights = np.random.default_rng(4).uniform(0.5, 2, len(POINTS))
    given = (array if backend == "cpu" else sl.asarray(array).to(backend) for array in (origin + POINTS, weights))
    model = sl.CLUE(3, 20, seed_distance=8)
    labels = model.fit_predict(next(given), sample_weight=next(given))
    assert isinstance(labels, np.ndarray if backend == "cpu" else sl.Array)
    assert (adjusted_rand_score(TRUTH, np.asarray(labels)), model.n_clusters_) == (1, 3)
    means = [np.average(POINTS[clump == TRUTH], 0, weights[clump == TRUTH]) for clump in TRUTH[model.seed_indices_]]
    np.testing.assert_allclose(model.cluster_centers_ - origin, means, atol=1e-6)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).labels_, np.asarray(labels))


def test_a_clump_on_the_seam_is_one_cluster_whatever_turn_its_angles_are_in(backend):
    dice = np.random.default_rng(5)
    clump = np.repeat([0, 1], 300)
    angles = (180.0 * clump + dice.normal(0, 2, 600) + 360 * dice.integers(-3, 4, 600))[:, None]
    given = angles if backend == "cpu" else sl.asarray(angles).to(backend)
    labels = sl.CLUE(3, 5, seed_distance=30, outlier_distance=30, periods=[360]).fit_predict(given)
    assert adjusted_rand_score(clump, np.asarray(labels)) == 1


def test_a_centre_lies_across_the_seam_and_outlasts_a_change_of_the_points():
    angles = np.array([[3.0], [3.1], [-3.1], [-3.0]])
    model = sl.CLUE(0.3, 1, periods=[2 * np.pi]).fit(angles)
    angles[:] = 0
    assert (model.labels_.tolist(), abs(model.cluster_centers_.item())) == ([0] * 4, pytest.approx(np.pi))


@pytest.mark.parametrize("seed", range(5))
def test_the_centres_of_long_arcs_are_their_means(seed):
    dice = np.random.default_rng(seed)
    arcs = [dice.uniform(0, 360) + np.arange(dice.integers(3, 340)) for _ in range(4)]
    points = np.concatenate([np.c_[arc % 360, np.full(len(arc), 9 * ring)] for ring, arc in enumerate(arcs)])
    model = sl.CLUE(0.5, 0.5, seed_distance=3, outlier_distance=3, periods=[360, 0]).fit(points)
    turns = (model.cluster_centers_[:, 0] - [arc.mean() for arc in arcs]) / 360
    np.testing.assert_allclose(turns, turns.round(), atol=1e-9)


def test_the_plot_has_the_clusters_and_the_decision_graph():
    figure = sl.CLUE(3, 20, seed_distance=8).fit(pd.DataFrame(POINTS, columns=["u", "$v^$", "w"])).plot()
    figure.canvas.draw()
    clusters, decision = figure.axes
    assert (clusters.get_title(), clusters.get_ylabel(), decision.get_xlabel()) == ("3 clusters", "$v^$", "density")
    assert [len(drawn.get_offsets()) for drawn in decision.collections] == [0, 450, 3]


def test_scikit_learn_is_imported_only_for_it(python):
    assert python("import sys, sluice; print('sklearn' in sys.modules, sluice.CLUE.__name__)").stdout == "False CLUE\n"


@pytest.mark.parametrize(("origin", "dtype"), [(1.7e9, "float64"), (5_412_345, "float64"), (17 * 10**17, "int64")])
def test_one_call_is_as_precise_as_its_input(backend, origin, dtype):
    x = sl.asarray(origin + np.array([0, 1, 2, 80, 81, 82, 160], dtype)).to(backend)
    assert sl.clue(x, 0, dc=4, rhoc=1.5).tolist() == [0, 0, 0, 1, 1, 1, -1]


def test_repeated_calls_follow_their_own_keys_types_and_sizes(backend):
    def count(case):
        size, dc, dtype = case
        x = sl.asarray(np.arange(size, dtype=dtype)).to(backend)
        return np.asarray(sl.clue(x, x, dc=dc, rhoc=0, scales=[1, 1])).max() + 1

    cases = [
        (size, dc, dtype)
        for size in (3, 700, 1)
        for dc in (1, 2, *np.linspace(0.1, 0.9, 18))
        for dtype in ("f4", "f8", "i2")
    ]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(count, cases)) == [1 if dc == 2 else size for size, dc, _ in cases]
    with pytest.raises(sl.ConfigError, match="dc"):
        sl.clue([0], [0], dc=True, rhoc=1)


def test_kept_results_hold_little_more_than_their_data():
    statistics = sl.memory.StatisticsAdaptor(sl.memory.DirectResource("cpu"))
    previous = sl.memory.set_current_resource(statistics)
    try:
        x = np.arange(100_000.0)
        sl.clue(x, x, dc=1, rhoc=1)
        sl.clue(x[:10], x[:10], dc=1, rhoc=1)
        before = statistics.bytes.live
        tracemalloc.start()
        kept = [sl.clue(x[:10], x[:10], dc=1, rhoc=1) for _ in range(2_000)]
        gc.collect()
        held = tracemalloc.get_traced_memory()[0] + max(statistics.bytes.live - before, 0)
    finally:
        tracemalloc.stop()
        sl.memory.set_current_resource(previous)
    assert held < len(kept) * (2 * kept[0].nbytes + 200)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_keeps_the_digits_of_its_integers_beside_floats(frame):
    table = frame({"t": 1_700_000_000 * 10**9 + np.array([0, 1, 100, 101]), "x": np.zeros(4)})
    assert sl.CLUE(2, 1.2, scales=pd.Series([1, 2])).fit_predict(table).tolist() == [0, 0, 1, 1]


def test_a_null_in_an_arrow_dictionary_is_refused():
    values = pa.chunked_array([pa.array([1, None, 3]).dictionary_encode()])
    with pytest.raises(ValueError, match="X contains NaN"):
        sl.CLUE().fit(pa.table({"x": values}))
    with pytest.raises(ValueError, match="sample_weight contains NaN"):
        sl.CLUE().fit(np.zeros((3, 1)), sample_weight=values)


def test_long_integers_keep_their_digits_in_any_container_or_are_refused():
    times = 17 * 10**17 + np.array([[0], [1], [50], [51], [100]])
    model = sl.CLUE(2, 1.5)
    for points in (times.astype(">i8"), pd.DataFrame(times.astype(">i8")), ak.Array(times), times.tolist()):
        assert model.fit_predict(points).tolist() == [0, 0, 1, 1, -1]
    decimals = pl.DataFrame(times).cast(pl.Decimal(20, 0))
    for points in (times.astype(object), times.astype(np.longdouble), [(t, 0.5) for t in times.flat], decimals):
        with pytest.raises(ValueError, match="float64 would round"):
            model.fit(points)


def test_masked_values_are_refused():
    values = np.ma.masked_equal([-999.0, -999, 1], -999)
    with pytest.raises(ValueError, match="X has masked values"):
        sl.CLUE().fit(values[:, None])
    with pytest.raises(ValueError, match="sample_weight has masked values"):
        sl.CLUE().fit(np.zeros((3, 1)), sample_weight=values)


def test_times_are_refused_since_their_unit_is_not_that_of_dc():
    times = np.array([0, 1, "NaT"], "datetime64[ns]")
    for given in times[:, None], pd.DataFrame({"t": times, "x": 0.0}):
        with pytest.raises(TypeError, match="X has times"):
            sl.CLUE().fit(given)


def test_the_centres_of_small_unsigned_points_do_not_wrap(backend):
    pixels = sl.asarray(np.array([[10, 10], [11, 10], [12, 10]], "uint16")).to(backend)
    assert sl.CLUE(1.5, 1.2).fit(pixels).cluster_centers_.tolist() == [[11, 10]]


def test_a_failed_fit_is_a_value_error_and_leaves_it_unfitted():
    model = sl.CLUE(3).fit(POINTS).set_params(metric="cosine")
    with pytest.raises(ValueError, match="metric"):
        model.fit(POINTS)
    with pytest.raises(NotFittedError):
        model.plot()


def test_ctrl_c_in_another_library_is_not_swallowed():
    class Interrupted:
        calls = 0

        def __dlpack_device__(self):
            return 1, 0

        def __dlpack__(self, **options):
            self.calls += 1
            if self.calls == 2:
                raise KeyboardInterrupt
            return np.zeros(3).__dlpack__(**options)

    x = Interrupted()
    with pytest.raises(KeyboardInterrupt):
        sl.clue(x, x, dc=1, rhoc=1)


def test_all_else_is_imported_without_scikit_learn(python):
    assert python("import sys; from sluice import *; print('sklearn' in sys.modules)").stdout == "False\n"
