"""Chunks in and chunks out."""

import itertools
import warnings

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sluice as sl

SIZES = [120, 1, 700, 33, 2, 260, 90, 5]
STARTS = np.cumsum([0, *SIZES])
NUMBERS = [10 + 3 * place for place in range(len(SIZES))]
DICE = np.random.default_rng(0)
HITS = pa.table(
    {
        "event": np.repeat(NUMBERS, SIZES),
        "x": (DICE.integers(0, 4, STARTS[-1]) * 30 + DICE.normal(0, 2, STARTS[-1])).astype("float32"),
        "y": DICE.normal(0, 9, STARTS[-1]).astype("float32"),
        "Weight": DICE.integers(1, 9, STARTS[-1]) / 4,
    }
)


def clustering(**job):
    return sl.Pipeline(**job).add("clue", "Clue", hits="source", dc=5, rhoc=4.5, seed_distance=5, outlier_distance=10)


def events_of(first, end):
    return HITS.slice(STARTS[first], STARTS[end] - STARTS[first])


def as_lists(table):
    """An Awkward array with an event in each row."""
    numbers, counts = np.unique(table["event"], return_counts=True)
    lists = {name: ak.unflatten(table[name].to_numpy(), counts) for name in table.column_names[1:]}
    return ak.zip({"event": numbers} | lists, depth_limit=1)


@pytest.fixture(scope="module")
def expected(sluice, tmp_path_factory):
    """What the command makes of the same table as a file."""
    folder = tmp_path_factory.mktemp("chunks")
    pq.write_table(HITS, folder / "in.parquet")
    sluice("run", "config/clue.toml", folder / "in.parquet", "-o", folder / "out.parquet")
    found = pq.read_table(folder / "out.parquet").to_pydict()
    assert max(found["cluster"]) > 2
    return {name: [found[name][a:b] for a, b in itertools.pairwise(STARTS)] for name in ("rho", "cluster")}


FORMS = {
    "arrow": lambda table: table,
    "record batch": lambda table: table.combine_chunks().to_batches()[0],
    "arrow in pieces": lambda table: pa.Table.from_batches(table.to_batches(50)),
    "pandas": lambda table: table.to_pandas().assign(note=[object()] * len(table)),
    "pandas by index": lambda table: table.to_pandas().set_index("event"),
    "polars": pl.from_arrow,
    "polars lists": lambda table: pl.from_arrow(table).group_by("event", maintain_order=True).agg(pl.all()),
    "awkward": as_lists,
    "dict": lambda table: {name: table[name].to_numpy() for name in table.column_names},
    "records": lambda table: table.to_pandas().to_records(index=False),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_chunk_gives_what_its_file_gives(backend, expected, form):
    borders = [0, 3, 4, 8]
    chunks = [FORMS[form](events_of(first, end)) for first, end in itertools.pairwise(borders)]
    results = list(clustering(backend=backend, batch=2).run_chunks(chunks))
    assert [result.numbers.tolist() for result in results] == [NUMBERS[a:b] for a, b in itertools.pairwise(borders)]
    whole = pa.concat_tables(pa.table(result["clue"]) for result in results)
    assert whole.select(expected).to_pydict() == expected


@pytest.mark.parametrize("form", FORMS)
def test_run_takes_the_events_of_a_table_as_those_of_its_file(backend, expected, form):
    events = list(clustering(backend=backend).run([FORMS[form](events_of(0, 5)), FORMS[form](events_of(5, 8))]))
    assert [(event.number, event["clue"]["rho"].tolist()) for event in events] == list(
        zip(NUMBERS, expected["rho"], strict=True)
    )


@pytest.mark.parametrize("name", ["Weight", "weight (GeV)"])
@pytest.mark.parametrize("form", ["pandas", "dict", "arrow"])
def test_one_event_has_its_names_matched_as_a_file_has(backend, expected, form, name):
    events = [FORMS[form](events_of(n, n + 1).drop_columns("event").rename_columns({"Weight": name})) for n in range(8)]
    assert [event["clue"]["rho"].tolist() for event in clustering(backend=backend).run(events)] == expected["rho"]


def test_a_later_table_with_events_is_not_taken_for_one():
    with pytest.raises(ValueError, match="a column 'event', which the first event lacks"):
        list(clustering().run([FORMS["dict"](HITS.drop_columns("event")), FORMS["dict"](HITS)]))


def test_a_collection_comes_from_lists_of_records(backend, expected):
    hits = ak.zip({name: as_lists(HITS)[name] for name in ("x", "y", "Weight")})
    [bare] = clustering(backend=backend).run_chunks([hits])
    [named] = clustering(backend=backend).set("clue", hits="source.hit").run_chunks([ak.Array({"hit": hits})])
    assert bare["clue"]["rho"].tolist() == named["clue"]["rho"].tolist() == expected["rho"]


def test_chunks_on_a_device_give_results_there(backend, expected):
    pipeline = clustering(backend=backend, batch=3)
    [result] = pipeline.run_chunks([sl.astable(HITS).to(backend)], outputs=["source", "clue"])
    assert (result["clue"]["rho"].values.device, result["clue"]["rho"].offsets.device) == (sl.Device(backend),) * 2
    assert result["clue"].to_awkward()["cluster"].tolist() == expected["cluster"]
    [again] = pipeline.run_chunks([result["source"]], host=True)
    assert again["clue"]["cluster"].tolist() == expected["cluster"]


def test_other_libraries_take_a_result_without_a_copy(backend, expected):
    [result] = clustering(backend=backend, batch=3).run_chunks([HITS])
    table = result["clue"]
    address = table["rho"].values.address
    assert pa.table(table)["rho"].chunk(0).values.buffers()[1].address == address
    assert ak.to_numpy(ak.flatten(table.to_awkward()["rho"])).ctypes.data == address
    assert ak.from_arrow(pa.table(table))["rho"].tolist() == pl.DataFrame(table)["rho"].to_list() == expected["rho"]
    for frame in table.to_pandas(), pd.DataFrame(table):
        assert [cells.tolist() for cells in frame["cluster"]] == expected["cluster"]
    assert (table.rows, table["rho"][-1].tolist(), table.flat().rows) == (8, expected["rho"][-1], len(HITS))
    assert table.flat().offsets.tolist() == STARTS.tolist()


@pytest.mark.parametrize("rows", [37, 120, 500])
def test_an_event_that_is_cut_between_chunks_stays_whole(backend, expected, rows):
    pipeline = clustering(backend=backend)
    if rows < 121:
        with pytest.raises(sl.Error, match=r"chunk \d+: it starts with event \d+, which is all that the chunk before"):
            list(pipeline.run_chunks(HITS.to_batches(37)))
        pipeline.set("source", events_span_files=True)
    results = list(pipeline.run_chunks(iter(HITS.to_batches(rows))))
    assert [len(result.numbers) for result in results] == np.bincount(
        STARTS[:-1] // rows, minlength=len(results)
    ).tolist()
    assert (len(results), pa.concat_tables(r["clue"].to_arrow() for r in results)["rho"].to_pylist()) == (
        -(-len(HITS) // rows),
        expected["rho"],
    )


def test_empty_chunks_have_their_results_too(backend):
    chunks = [HITS[:0], HITS, HITS[:0], HITS[:0], HITS, HITS[:0]]
    results = [result["clue"].to_arrow() for result in clustering(backend=backend).run_chunks(chunks)]
    assert ([len(table) for table in results], len({table.schema for table in results})) == ([0, 8, 0, 0, 8, 0], 1)
    assert list(clustering(backend=backend).run_chunks([])) == []


@pytest.mark.parametrize("form", ["arrow", "awkward", "pandas", "numpy events", "large events", "device events"])
def test_a_generator_may_refill_its_buffers(backend, form):
    size = 150_000 if form == "large events" else 64
    x, y, event = np.zeros(size), np.zeros(size), np.arange(size) // 16
    there = sl.asarray(x).to(backend)
    made = {
        "arrow": lambda: pa.table({"event": event, "x": x, "y": y}),
        "awkward": lambda: ak.zip({"x": ak.unflatten(x, 16), "y": ak.unflatten(y, 16)}),
        "pandas": lambda: pd.DataFrame({"event": event, "x": x, "y": y}, copy=False),
        "device events": lambda: {"x": there, "y": y},
    }.get(form, lambda: {"x": x, "y": y})

    def refilling():
        for step in range(12):
            x[:] = step
            sl.asarray(x).to(backend)._copy_to(there)
            yield made()
        x[:] = -1

    pipeline = sl.Pipeline(backend=backend).add("sum", "Define", input="source", columns={"z": "x + y"})
    if "events" in form:
        found = [np.asarray(result["sum"]["z"]) for result in pipeline.run(refilling())]
    else:
        found = [np.asarray(result["sum"]["z"].values) for result in pipeline.run_chunks(refilling())]
    assert [np.unique(cells).tolist() for cells in found] == [[step] for step in range(12)]


def test_rejected_events_are_null_and_skipped_ones_left_out(backend, expected):
    x = HITS["x"].to_numpy().copy()
    x[STARTS[2]] = np.nan
    pipeline = clustering(backend=backend, batch=3, on_error="skip")
    pipeline.add("sums", "ClusterEnergies", hits="source", clusters="clue")
    pipeline.add_producer("big", lambda t: t["rho"] if t.rows > 50 else None, inputs={"t": "clue"}, returns="float32")
    pipeline.add("cut", "Select", input="clue", where="rho > 9", only_if=["big"])
    with pytest.warns(UserWarning, match=r"module 'clue', event 16 \(chunk 0\): hit 0"):
        [result] = pipeline.run_chunks([HITS.set_column(1, "x", [x])])
    kept = [place for place in range(8) if place != 2]
    big = [expected["rho"][place] if SIZES[place] > 50 else None for place in kept]
    assert (result.numbers.tolist(), result["big"].tolist()) == ([NUMBERS[place] for place in kept], big)
    assert result["cut"].to_arrow()["rho"].to_pylist() == [row and [rho for rho in row if rho > 9] for row in big]
    sums = result["sums"].to_arrow().to_pydict()
    clusters = [np.array(expected["cluster"][place]) for place in kept]
    assert sums["hits"] == [[np.flatnonzero(own == n).tolist() for n in range(own.max() + 1)] for own in clusters]
    assert sums["total_energy"] == pytest.approx([sum(energies) for energies in sums["energy"]])


def test_a_selection_keeps_the_other_columns_of_the_chunk(backend):
    chunk = ak.Array(
        {"met": [1.0, 2.0], "a": [[1, 5], [7]], "b": [[2.5, 3.5], [4.5]], "c": [[], [1, 2]], "t": ["u", "v"]}
    )
    [result] = sl.Pipeline(backend=backend).add("cut", "Select", input="source", where="a > 2").run_chunks([chunk])
    assert result["cut"].to_arrow().to_pydict() == {"met": [[1], [2]], "a": [[5], [7]], "b": [[3.5], [4.5]]}


def test_the_keys_of_the_reader_hold_and_writers_write(tmp_path, expected):
    chunk = HITS.rename_columns({"x": "east"})
    pipeline = sl.Pipeline.from_toml(sl.config_path("clue")).set("source", rename={"east": "x"}, files=["none.csv"])
    assert len(list(pipeline.set("output", path=tmp_path / "out.parquet").run_chunks(iter([chunk, chunk])))) == 2
    written = pq.read_table(tmp_path / "out.parquet")
    assert written["rho"].to_pylist() == 2 * list(itertools.chain(*expected["rho"]))
    assert (written["file"].to_pylist(), written["x"].to_pylist()) == (
        [0] * len(HITS) + [1] * len(HITS),
        2 * HITS["x"].to_pylist(),
    )


def test_files_come_out_as_chunks_too(backend, tmp_path, expected):
    pq.write_table(HITS, tmp_path / "in.parquet")
    pipeline = clustering(backend=backend).add("source", "TableReader", files=[tmp_path / "in.parquet"])
    assert [row for result in pipeline.run_chunks() for row in result["clue"]["rho"].tolist()] == expected["rho"]


@pytest.mark.parametrize(
    ("chunks", "error", "cause"),
    [
        (HITS, TypeError, "single table in a list"),
        (as_lists(HITS), TypeError, "single table in a list"),
        ([HITS, 5], TypeError, "not int"),
        ([HITS.drop_columns("y")], sl.Error, "'y'"),
        ([HITS, HITS.drop_columns("Weight")], sl.Error, "chunk 1: it lacks the column 'weight'"),
        ([HITS, HITS.set_column(1, "x", [np.full(len(HITS), 1.7e9 + 0.5)])], sl.Error, "chunk 1: row 0 .* rounded"),
        ([HITS.take([0, 130, 1])], sl.Error, "chunk 0: row 2 .* event 10 comes back"),
        ([HITS, HITS.set_column(2, "y", pa.nulls(len(HITS), "float32"))], sl.Error, "chunk 1: row 0 .* null"),
    ],
)
def test_a_bad_chunk_is_named(chunks, error, cause):
    with pytest.raises(error, match=cause):
        list(clustering().run_chunks(chunks))


def test_a_failing_iterator_lets_earlier_chunks_out_and_leaves_no_output(backend, tmp_path):
    def chunks():
        yield from [HITS, HITS]
        raise KeyError("third")

    seen = []
    pipeline = clustering(backend=backend).add("out", "TableWriter", inputs=["clue"], path=tmp_path / "out.csv")
    with pytest.raises(KeyError, match="third") as caught:
        seen.extend(result["clue"].rows for result in pipeline.run_chunks(chunks()))
    assert (seen, caught.value.__notes__, list(tmp_path.iterdir())) == ([8, 8], ["module 'source', chunk 2"], [])


def test_endless_chunks_are_read_lazily(backend):
    read = itertools.count()
    with warnings.catch_warnings(action="error"):
        run = clustering(backend=backend, threads=2, batch=4).run_chunks(HITS for _ in read)
        assert [result["clue"].rows for result in itertools.islice(run, 100)] == [8] * 100
        run.close()
    assert next(read) < 150
