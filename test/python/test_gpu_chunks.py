"""Chunks, columnar functions and the estimator with the arrays of GPU libraries."""

import awkward as ak
import numpy as np
import pytest

import sluice as sl

DICE = np.random.default_rng(2)
COUNTS = DICE.poisson(40, 500)
HITS = {"event": np.repeat(np.arange(500), COUNTS)} | {
    name: DICE.uniform(0, 30, COUNTS.sum()).astype("float32") for name in "xy"
}
LISTS = ak.zip({name: ak.unflatten(HITS[name], COUNTS) for name in "xy"}, depth_limit=1)


@pytest.fixture(params=["cupy", "torch"])
def library(request, has_gpu):
    if not has_gpu:
        pytest.skip("no GPU")
    return pytest.importorskip(request.param)


def on_gpu(library, cells):
    return library.asarray(cells, **({"device": "cuda"} if library.__name__ == "torch" else {}))


def clusters(chunk, backend):
    [result] = sl.Pipeline(backend=backend).add("clue", "Clue", hits="source", dc=3, rhoc=2).run_chunks([chunk])
    return result["clue"]["cluster"]


def test_a_chunk_on_the_gpu_has_its_results_there(library):
    found = clusters({name: on_gpu(library, cells) for name, cells in HITS.items()}, "cuda")
    assert found.values.device == sl.Device("cuda")
    assert library.from_dlpack(found.values).tolist() == clusters(HITS, "cpu").values.tolist()


@pytest.mark.parametrize("library", ["cupy"], indirect=True)
@pytest.mark.usefixtures("library")
def test_an_awkward_array_may_be_on_the_gpu():
    assert clusters(ak.to_backend(LISTS, "cuda"), "cuda").tolist() == clusters(HITS, "cpu").tolist()


def test_a_columnar_function_works_in_the_stream_of_its_neighbours(library):
    def double(hits):
        return {"x": 2 * library.from_dlpack(hits["moved"])}

    pipeline = sl.Pipeline(backend="cuda", batch=16)
    pipeline.add("before", "Define", input="source", columns={"moved": "x + 1"})
    pipeline.add_producer("twice", double, inputs={"hits": "before"}, returns={"x": "float32"}, columnar=True)
    pipeline.add("after", "Define", input="twice", columns={"z": "x - 3"})
    for result in pipeline.run_chunks([LISTS] * 5, outputs="after"):
        np.testing.assert_array_equal(result["after"]["z"].values, 2 * (HITS["x"] + 1) - 3)


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_the_estimator_takes_and_gives_arrays_there(library, origin):
    points, weights = origin + DICE.uniform(0, 40, (5000, 3)), DICE.uniform(1, 2, 5000)
    there = sl.CLUE(2, 4).fit(on_gpu(library, points), sample_weight=on_gpu(library, weights))
    here = sl.CLUE(2, 4).fit(points, sample_weight=weights)
    assert here.n_clusters_ > 10
    assert library.from_dlpack(there.labels_).tolist() == here.labels_.tolist()
    np.testing.assert_array_equal(there.cluster_centers_, here.cluster_centers_)


@pytest.mark.parametrize("library", ["torch"], indirect=True)
def test_tensors_on_the_gpu_and_on_the_host_may_take_turns(library):
    for device in "cuda", "cuda", "cpu", "cuda", "cpu":
        doubled = sl.evaluate("2 * x", x=library.arange(3, device=device))
        assert (doubled.tolist(), isinstance(doubled, np.ndarray)) == ([0, 2, 4], device == "cpu")
