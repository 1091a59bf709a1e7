"""Tables as people really have them give what clean ones do, as chunks and as events, or else a message."""

import array
import io
from concurrent.futures import ThreadPoolExecutor

import awkward as ak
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


class Tensor:
    """An array that offers DLPack and nothing else."""

    def __init__(self, values):
        self.__dlpack__ = np.array(values).__dlpack__

    def __dlpack_device__(self):
        return 1, 0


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
        pa.Table.from_pandas(pd.concat([HITS, HITS], ignore_index=True)).to_struct_array()[5:],
        HITS.assign(unused=[2**70] * 5),
        pl.from_pandas(HITS).with_columns(unused=pl.lit(1, dtype=pl.Int128)),
        {name: Tensor(column) for name, column in HITS.items()},
    ],
    ids=[
        "a list in each row",
        "big-endian frame",
        "big-endian arrays",
        "sparse",
        "sliced records",
        "sliced chunks of records",
        "Python's long integers",
        "integers of 128 bits",
        "only DLPack",
    ],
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


@pytest.mark.parametrize("row", [0, 199_999])
def test_a_column_with_a_null_in_any_row_is_left_out(row):
    rows = np.arange(200_000)
    table = pa.table({"event": rows // 100, "x": rows, "n": pa.array(rows, mask=rows == row)})
    [result] = sl.Pipeline().run_chunks([table], outputs="source")
    assert list(result["source"]) == ["x"]


@pytest.mark.parametrize("table", ["source", "source.Jet"])
def test_a_member_with_nulls_is_left_out_of_its_collection(table):
    jets = [{"pt": 1.0, "tag": None, "name": None}, {"pt": 2.0, "tag": 0.5, "name": "b"}]
    [result] = sl.Pipeline().run_chunks([ak.Array({"Jet": [jets]})], outputs=table)
    assert [column.tolist() for column in result[table].values()] == [[[1, 2]]]


@pytest.mark.parametrize("first", ["int64", "float32"])
@pytest.mark.parametrize("table", ["source", "source.Jet"])
def test_a_column_for_python_alone_has_the_type_that_the_source_gives_it(table, first):
    chunks = [{"z": np.ones(1, first)}, {"z": np.array([1.7e9 + 0.5])}]
    if table == "source.Jet":
        chunks = [
            ak.Array({"Jet": ak.unflatten(ak.zip(chunk), 1), "Muon": [[{"pt": 1}, {"pt": 2}]]}) for chunk in chunks
        ]
    results = sl.Pipeline().set("source", columns={"z": "float64"}).run_chunks(chunks, outputs=table)
    assert [result[table]["z"].tolist() for result in results] == [[[1]], [[1.7e9 + 0.5]]]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("cut", [1, 2, 3, 4])
def test_a_list_in_each_row_never_has_an_event_split(tmp_path, cut, stored):
    hits = pa.Table.from_pandas(HITS.assign(tags=[["a"]] * 5))
    pipeline, chunks = clustering(), [hits[:cut], hits[cut:]]
    if stored:
        for place, chunk in enumerate(chunks):
            pq.write_table(chunk, tmp_path / f"part-{place}.parquet")
        pipeline, chunks = pipeline.set("source", type="TableReader", files=[tmp_path]), None
    if cut == 2:
        # The first part has no event of two rows, so it cannot show what a row is.
        with pytest.raises(sl.Error, match=r"event 7 goes on from the input before.*rows_are_events"):
            of_chunks(pipeline, chunks)
        pipeline.set("source", rows_are_events=False)
    assert of_chunks(pipeline, chunks) == [[-1], [0, 0], [0, 0]]


@pytest.mark.parametrize("form", ["chunks", "files", "row groups"])
@pytest.mark.parametrize(("singles", "size"), [(0, 1), (40, 1), (40, 20), (40, 100)])
def test_hits_with_lists_that_start_as_one_for_each_event_are_not_split(tmp_path, form, singles, size):
    numbers = [*range(10, 10 + singles), *HITS.event]
    hits = pa.table({"event": numbers, "x": np.zeros(len(numbers)), "y": np.zeros(len(numbers))})
    hits = hits.append_column("tags", [[["a"]] * len(numbers)])
    pipeline, chunks = clustering(), [hits[row : row + size] for row in range(0, len(hits), size)]
    if form != "chunks":
        for place, part in enumerate(chunks if form == "files" else [hits]):
            pq.write_table(part, tmp_path / f"part-{place}.parquet", row_group_size=size)
        pipeline, chunks = pipeline.set("source", type="TableReader", files=[tmp_path]), None
    if size != 20 or form == "row groups":  # An input that starts with pairs shows by itself what its rows are.
        with pytest.raises(sl.Error, match=r"have the event of the row before; set source\.rows_are_events"):
            of_chunks(pipeline, chunks)
        pipeline.set("source", rows_are_events=False, events_span_files=True)
    assert of_chunks(pipeline, chunks) == [[-1]] * (singles + 1) + [[0, 0], [0, 0]]


@pytest.mark.parametrize(
    ("numbers", "keys"),
    [
        ([*range(200), 199], {}),
        ([5, 5, 5], {"run": [1, 2, 3]}),
        ([5, 5, 5], {"luminosityBlock": [1, 2, 3]}),
    ],
)
def test_rows_with_lists_stay_events_if_their_numbers_repeat_by_chance_or_under_other_keys(numbers, keys):
    zeros = np.zeros(len(numbers))
    events = pa.table({"event": numbers, "x": zeros, "y": zeros, "tags": [["a"]] * len(numbers), **keys})
    assert of_chunks(clustering(), [events]) == [[-1]] * len(numbers)


@pytest.mark.parametrize(
    "column", [pl.Series, pa.array, lambda values: pa.chunked_array([values]), lambda v: array.array("q", v), Tensor]
)
def test_any_kind_of_column_tells_events_apart(column):
    event = {name: column(values.astype(int).tolist()) for name, values in HITS.items()}
    assert of_events(clustering(), [event]) == [[-1], [0, 0], [0, 0]]


@pytest.mark.parametrize("keys", [{}, {"run": 3}])
@pytest.mark.parametrize("sizes", [[2, 0, 2], [0, 0, 2], [2, 2, 0]])
def test_an_empty_event_keeps_its_number_when_columns_are_renamed(backend, sizes, keys):
    events = [keys | {"event": 7 + i, "east": np.zeros(size), "y": np.zeros(size)} for i, size in enumerate(sizes)]
    results = clustering(backend=backend).set("source", rename={"east": "x"}).run(events)
    assert [(event.run, event.number, event["clue"].rows) for event in results] == [
        (keys.get("run"), 7 + i, size) for i, size in enumerate(sizes)
    ]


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


@pytest.mark.parametrize(
    ("first", "later"),
    [(np.zeros(1, "float32"), np.array([0, 1_700_000_001])), (np.zeros(1, "float32"), [0, 0.1]), ([], [0, 2**60 + 1])],
)
@pytest.mark.parametrize("reader", ["table", "array", "selection", "writer"])
def test_a_later_event_is_never_rounded_to_the_type_of_the_first(backend, tmp_path, reader, first, later):
    pipeline, outputs = sl.Pipeline(backend=backend), ["source"]
    if reader == "selection":
        pipeline, outputs = pipeline.add("cut", "Select", input="source", where="y == 0"), ["cut"]
    if reader == "writer":
        pipeline, outputs = pipeline.add("out", "TableWriter", path=tmp_path / "out.csv", inputs=["source"]), []

    def run(*columns):
        events = [np.array(x) if reader == "array" else {"x": x, "y": np.zeros(len(x))} for x in columns]
        return list(pipeline.run(events, outputs=outputs))

    assert len(run(first, np.array([np.nan, -0.5]), np.array([-3, 2**24]))) == 3
    with pytest.raises(sl.Error, match=r"(?s)event 1.*at place 1 does not fit float.*first event settles the types"):
        run(first, later)


def test_an_awkward_column_serves_as_an_array_and_a_record_is_no_event():
    assert of_events(clustering(), [{name: ak.Array(column) for name, column in PAIR.items()}]) == [[0, 0]]
    with pytest.raises(TypeError, match="put the whole array in a list"):
        of_events(clustering(), ak.Array({"x": [[0.0], [1.0]], "y": [[0.0], [1.0]]}))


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
