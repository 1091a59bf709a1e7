"""Tables as people really have them give what clean ones do, as chunks and as events, or else a message."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sluice as sl

HITS = pd.DataFrame({"event": [6, 7, 7, 8, 8], "x": np.arange(5.0), "y": 0.0})
PAIR = {"x": np.zeros(2), "y": np.zeros(2)}
NANOSECONDS = {"x": 1_700_000_000 * 10**9 + np.array([0, 1, 100, 101]), "y": np.zeros(4)}


def clustering(**job):
    return sl.Pipeline(**job).add("clue", "Clue", hits="source", dc=2, rhoc=1.2)


def of_chunks(pipeline, chunks, column="cluster"):
    return [event for result in pipeline.run_chunks(chunks) for event in result["clue"][column].tolist()]


def of_events(pipeline, events, column="cluster"):
    return [event["clue"][column].tolist() for event in pipeline.run(events)]


@pytest.mark.parametrize(
    "chunk",
    [
        HITS.assign(tags=[["a"], [], ["b"], [], []]),
        HITS.astype({"x": ">f8", "event": ">i4"}),
        {name: column.to_numpy().astype(">i8") for name, column in HITS.items()},
        HITS.astype({"y": pd.SparseDtype(float, 0)}),
        pa.Table.from_pandas(pd.concat([HITS, HITS], ignore_index=True)).to_struct_array().chunk(0)[5:],
    ],
    ids=["a list in each row", "big-endian frame", "big-endian arrays", "sparse", "sliced records"],
)
def test_a_chunk_gives_the_same_clusters(chunk):
    assert of_chunks(clustering(), [chunk]) == [[-1], [0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        (lambda: [HITS, HITS.drop(columns="event")], "chunk 1: it lacks the column 'event'"),
        (lambda: [HITS, HITS.assign(run=1)], "chunk 0: it lacks the column 'run'"),
        (lambda: [PAIR, NANOSECONDS], "first chunk settles the types"),
        (lambda: pd.read_csv(io.StringIO("x,y\n0,0\n1.5,0\n"), chunksize=1), "first chunk settles the types"),
        (lambda: [pl.LazyFrame(PAIR)], "collect"),
    ],
)
def test_chunks_that_cannot_be_read_say_why(chunks, cause):
    with pytest.raises((sl.Error, TypeError), match=cause):
        of_chunks(clustering(), chunks())


def test_a_column_with_nulls_comes_to_python_if_they_have_a_value():
    pipeline = sl.Pipeline().set("source", nulls={"n": -1})
    [result] = pipeline.run_chunks([pd.DataFrame({"x": [1, 2], "n": pd.array([1, None])})], outputs="source")
    assert result["source"]["n"].tolist() == [[1, -1]]


@pytest.mark.parametrize("kind", ["dictionary", "view"])
def test_a_generator_may_refill_the_values_behind_a_column(tmp_path, kind):
    letters = np.zeros(40, "uint8")
    words = pa.Array.from_buffers(pa.string(), 2, [None, pa.py_buffer(np.int32([0, 20, 40])), pa.py_buffer(letters)])

    def chunks():
        for number in range(26):
            letters[:] = ord("a") + number
            names = pa.DictionaryArray.from_arrays([0, 1], words) if kind == "dictionary" else words.cast("string_view")
            yield pa.table(PAIR | {"name": names})

    path = tmp_path / "out.parquet"
    pipeline = clustering().add("out", "TableWriter", path=path, inputs=["source", "clue"], columns=["name", "rho"])
    pipeline.accumulate(chunks())
    assert pq.read_table(path)["name"].to_pylist() == [20 * chr(ord("a") + row // 2) for row in range(52)]


def test_an_event_loses_no_weight_or_layer(backend):
    renaming = clustering(backend=backend).set("source", rename={"E": "weight"})
    assert of_events(renaming, [PAIR | {"E": np.full(2, 9)}], "rho") == [[13.5, 13.5]]
    later = [PAIR] * 50 + [PAIR | {"weight": np.full(2, 9)}, pd.DataFrame(PAIR | {"weight": 9})]
    assert of_events(clustering(backend=backend), later, "rho")[-3:] == [[1.5, 1.5], [13.5, 13.5], [13.5, 13.5]]
    layers = pd.DataFrame(PAIR | {"layer": [3, 4]}).set_index("layer")
    assert of_events(clustering(backend=backend), [layers], "rho") == [[1, 1]]


def test_an_event_keeps_the_digits_of_long_integers_or_fails(backend):
    assert of_events(clustering(backend=backend), [NANOSECONDS] * 3) == [[0, 0, 1, 1]] * 3
    with pytest.raises(sl.Error, match=r"event 1.*column 'x': the int64 at place 1 does not fit float64"):
        of_events(clustering(backend=backend), [PAIR, NANOSECONDS])


def test_threads_that_share_a_pipeline_get_their_own_accumulators():
    pipeline = sl.Pipeline().add("h", "ColumnHistogram", input="source", column="x", bins=1, low=0, high=1)

    def count(rows):
        return pipeline.accumulate([{"x": np.zeros(rows)}])["h.histogram"].counts[0]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count, range(1, 200))) == list(range(1, 200))


def test_another_job_runs_while_all_threads_of_one_wait_for_its_caller():
    grid = {"x": np.arange(300_000.0) * 9, "y": np.zeros(300_000)}
    for _ in clustering(threads=2).run_chunks(grid for _ in range(6)):
        assert sl.clue(grid["x"], grid["y"], dc=2, rhoc=1.2).max() == -1
