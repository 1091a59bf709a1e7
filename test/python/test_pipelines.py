"""Pipelines from Python: feeding them, functions as modules, and stopping."""

import gc
import io
import itertools
import signal
import sys
import weakref

import numpy as np
import pyarrow as pa
import pytest

import sluice as sl

CUTS = {"dc": 5, "rhoc": 4.5}


def hits(event):
    dice = np.random.default_rng(event)
    size = [200, 0, 1, 700][event % 4]
    x, y = (dice.integers(0, 4, size) * 30 + dice.normal(0, 2, size) for _ in range(2))
    return {"x": x.astype("float32"), "y": y.astype("float32"), "layer": dice.integers(0, 2, size, "int32")}


def counting(count=None):
    return ({"n": np.full(3, event)} for event in itertools.islice(itertools.count(), count))


def clustering(**job):
    return sl.Pipeline(**job).add("clue", "Clue", hits="source", **CUTS)


def passing(function=lambda table: table, **job):
    return sl.Pipeline(**job).add_producer("step", function, inputs={"table": "source"}, returns={"n": "int64"})


@pytest.fixture(scope="module")
def expected(sluice):
    """What the command makes of twelve events."""
    rows = [
        f"{event},{x!r},{y!r},{layer}\n"
        for event in range(12)
        for x, y, layer in zip(*(column.tolist() for column in hits(event).values()), strict=True)
    ]
    text = sluice("run", "config/clue.toml", "-", input="event,x,y,layer\n" + "".join(rows)).stdout
    table = np.genfromtxt(io.StringIO(text), delimiter=",", names=True)
    assert table["cluster"].max() > 10
    return [table["cluster"][table["event"] == event].tolist() for event in range(12)]


@pytest.mark.parametrize("column", ["x", "y", "weight"])
@pytest.mark.parametrize("value", [np.nan, -np.inf])
def test_clue_refuses_a_point_that_is_not_finite(backend, column, value):
    points = {name: np.arange(4.0) for name in ("x", "y", "weight")}
    points[column][2] = value
    with pytest.raises(sl.Error, match=r"hit 2 .* NaN or infinite"):
        sl.clue(**{name: sl.asarray(cells).to(backend) for name, cells in points.items()}, **CUTS)


@pytest.mark.parametrize("form", ["numpy", "device", "wide and strided", "arrow"])
@pytest.mark.parametrize("host", [False, True])
def test_each_form_of_event_gives_what_the_command_gives(backend, expected, form, host):
    def shaped(columns):
        if form == "wide and strided":
            columns = {name: np.repeat(cells.astype("float64"), 2) for name, cells in columns.items()}
            return {name: sl.asarray(cells).to(backend)[::2] for name, cells in columns.items()}
        return {"numpy": columns, "arrow": pa.table(columns)}.get(form, sl.astable(columns).to(backend))

    pipeline = sl.Pipeline.from_toml(sl.config_path("clue"), backend=backend, batch=5)
    # All are kept until the job is gone, so a slab that was reused would show.
    events = list(pipeline.set_job(lanes=2).run((shaped(hits(event)) for event in range(12)), host=host))
    assert (pipeline.report["events"], pipeline.report["backend"]) == (12, backend)
    del pipeline
    assert [event.number for event in events] == list(range(12))
    assert [event["clue"]["cluster"].tolist() for event in events] == expected
    assert events[0]["clue"]["rho"].device == sl.Device("cpu" if host else backend)


def test_clue_works_where_its_input_is(backend, expected):
    x, y, layer = (sl.asarray(column.astype("float64")).to(backend) for column in hits(3).values())
    clusters = sl.clue(x, y, layer=layer, **CUTS)
    assert (clusters.tolist(), str(clusters.device)) == (expected[3], str(x.device))
    assert isinstance(clusters, np.ndarray) == (backend == "cpu")
    assert sl.clue([0, 1, 50], [0, 0, 0], weight=[1, 1, 9], dc=2, rhoc=1.5, seed_distance=3).tolist() == [0, 0, 1]
    assert sl.clue(x[:0], y[:0], **CUTS).tolist() == []


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"dc": -1}, sl.ConfigError, "dc"),
        ({"rho": 1}, sl.ConfigError, "rhoc"),
        ({"layer": [0.5, 1]}, sl.Error, "column 'layer'.*does not fit int32"),
        ({"weight": [1]}, sl.Error, "column 'weight' has 1 rows"),
        ({"weight": [[1], [2]]}, sl.Error, "needs one axis"),
        ({"layer": ["a", "b"]}, TypeError, "column 'layer' holds"),
    ],
)
def test_clue_names_a_mistake(options, error, cause):
    with pytest.raises(error, match=cause):
        sl.clue([0, 1], [0, 1], **CUTS | options)


def test_an_array_passes_through_source_and_functions_at_its_own_address(backend):
    column, image = (sl.asarray(np.arange(24).reshape(shape)).to(backend) for shape in (24, (2, 3, 4)))
    pipeline = sl.Pipeline(backend=backend)
    pipeline.add_producer("same", lambda table: table, inputs={"table": "source.table"}, returns={"n": "int64"})
    pipeline.add_producer("turned", lambda image: image.T[::-1], inputs={"image": "source.image"}, returns="int64")
    [event] = pipeline.run([{"n": column, "image": image, "event": 7, "run": 2}])
    assert (event.number, event.run, event["same"]["n"].address) == (7, 2, column.address)
    assert (event["turned"].address, event["turned"].strides) == (image.address + 24, (-8, 32, 96))


@pytest.mark.parametrize("batched", [False, True])
def test_a_function_sits_between_two_cpp_modules(backend, expected, batched):
    def keep_clustered(points, found):
        kept = np.asarray(found["cluster"]) >= 0
        return {name: np.asarray(points[name])[kept] for name in ("x", "y", "layer")} if kept.any() else None

    function = (lambda points, found: list(map(keep_clustered, points, found))) if batched else keep_clustered
    seen = []
    pipeline = clustering(backend=backend, batch=4).add("again", "Clue", hits="clean", **CUTS)
    returns = {"x": "float32", "y": "float32", "layer": "int32"}
    pipeline.add_producer(
        "clean", function, inputs={"points": "source", "found": "clue"}, returns=returns, batched=batched, host=batched
    )
    pipeline.add_consumer(
        "watch",
        lambda table: seen.extend(table if batched else [table]),
        inputs={"table": "again"},
        batched=batched,
        host=True,
    )
    events = list(pipeline.run(map(hits, range(12)), outputs=["again"]))
    sizes = [sum(cluster >= 0 for cluster in clusters) for clusters in expected]
    assert [event["again"].rows if event else 0 for event in events] == sizes
    assert [(table.rows, str(table["rho"].device)) for table in seen] == [(size, "cpu") for size in sizes if size]


def test_a_function_may_keep_its_inputs(backend, expected):
    kept = []
    pipeline = clustering(backend=backend, batch=1, lanes=1)
    pipeline.add_producer("keep", lambda found: kept.append(found["cluster"]), inputs={"found": "clue"}, returns="int8")
    assert [dict(event) for event in pipeline.run(map(hits, range(12)), outputs="keep")] == [{}] * 12
    assert [cells.tolist() for cells in kept] == expected


def test_a_cpp_source_gives_sizes_links_and_scalars_and_its_writers_write(backend, sluice, tmp_path):
    sluice("run", "config/trigger.toml", "--events", 40, "-o", tmp_path / "command")
    pipeline = sl.Pipeline.from_toml(sl.config_path("trigger"), backend=backend, events=40)
    pipeline.set("clusters", path=tmp_path / "clusters.csv")
    pipeline.add_producer(
        "rows",
        lambda found, gains: [found.rows, gains.rows],
        inputs={"found": "energies", "gains": "gains"},
        returns="int32",
    )
    events = list(pipeline.run(outputs=["energies", "clue", "rows"]))
    assert (tmp_path / "clusters.csv").read_bytes() == (tmp_path / "command/clusters.csv").read_bytes()
    for event in events:
        table = pa.record_batch(event["energies"].to("cpu")).to_pydict()
        clusters = np.asarray(event["clue"]["cluster"])
        assert table["hits"] == [np.flatnonzero(clusters == n).tolist() for n in range(clusters.max() + 1)]
        assert table["total_energy"][0] == pytest.approx(sum(table["energy"]), rel=1e-4)
        assert (event.run, event["rows"].tolist()) == (1, [len(table["hits"]), 10])


def test_events_are_read_lazily_and_memory_stays_bounded(backend):
    statistics = sl.memory.StatisticsAdaptor(sl.memory.DirectResource(backend))
    previous = sl.memory.set_current_resource(statistics)
    read = itertools.count()
    try:
        run = clustering(backend=backend, batch=2, lanes=2).run(hits(3) for _ in read)
        assert next(read) == 0
        assert sum(event["clue"].rows for event in itertools.islice(run, 600)) == 600 * 700
        run.close()
    finally:
        sl.memory.set_current_resource(previous)
    assert next(read) < 650
    assert (statistics.bytes.live, statistics.bytes.peak < 3 << 20) == (0, True)


def test_a_source_may_be_a_function_and_the_pipeline_runs_again():
    pipeline = passing().add_source(lambda: [list(counting(2)), [], list(counting(1))], batched=True)
    assert [[event["step"]["n"].tolist()[0] for event in pipeline.run()] for _ in range(2)] == [[0, 1, 0]] * 2
    assert list(pipeline.run([])) == []


def test_workers_may_free_the_arrays_that_python_has_dropped(backend):
    alive = []

    def events():
        for event in range(400):
            columns = hits(event)
            alive.append(weakref.ref(columns["x"]))
            yield columns

    assert sum(1 for _ in clustering(backend=backend, threads=8, batch=3).run(events())) == 400
    gc.collect()
    assert not any(reference() is not None for reference in alive)


class MistakeError(Exception):
    pass


def fail_at_five(table):
    if table["n"].tolist()[0] in {5, 9}:
        raise MistakeError("five")
    return table


@pytest.mark.parametrize("where", ["source", "step", "watch"])
def test_an_exception_comes_back_as_itself_and_leaves_no_output(backend, where, tmp_path):
    pipeline = passing(fail_at_five if where == "step" else lambda table: table, backend=backend, batch=2)
    pipeline.add_consumer("watch", fail_at_five if where == "watch" else lambda table: None, inputs={"table": "step"})
    pipeline.add("out", "TableWriter", inputs=["step"], path=tmp_path / "out.csv")
    events = map(fail_at_five, counting(7 if where == "watch" else 12)) if where != "step" else counting(12)
    seen = []
    with pytest.raises(MistakeError, match="five") as caught:
        seen.extend(event.number for event in pipeline.run(events if where == "source" else counting(6)))
    assert caught.value.__notes__ == [f"module '{where}', event 5"]
    assert seen == list(range(len(seen)))
    assert len(seen) >= 4
    assert list(tmp_path.iterdir()) == []


def test_skipped_events_are_warned_of(backend):
    with pytest.warns(UserWarning, match="skipped: module 'step', event [59]: MistakeError: five"):
        numbers = [event.number for event in passing(fail_at_five, backend=backend, on_error="skip").run(counting(11))]
    assert numbers == [0, 1, 2, 3, 4, 6, 7, 8, 10]


@pytest.mark.parametrize(
    ("events", "error", "cause"),
    [
        ([{"x": [0.0], "why": [0.0]}], sl.ConfigError, "needs a column 'y'"),
        ([hits(0), {"x": [0.0], "y": [0.0]}], sl.Error, "event 1: there is no column 'layer'"),
        ([{"x": [0.0], "y": [0.0, 1.0]}], sl.Error, "column 'y' has 2 rows, but 'x' has 1"),
        ([hits(0), 5], TypeError, "not int"),
        (hits(0), TypeError, "single event in a list"),
    ],
)
def test_a_bad_event_is_named(events, error, cause):
    with pytest.raises(error, match=cause):
        list(clustering().run(events))


def test_a_bad_pipeline_is_named():
    with pytest.raises(sl.ConfigError, match="did you mean 'clue'"):
        list(clustering().run([hits(0)], outputs=["clu"]))
    with pytest.raises(sl.ConfigError, match="already has"):
        clustering().add("clue", "Clue")
    with pytest.raises(sl.Error, match="module 'step', event 0: there is no column 'n'"):
        list(passing(lambda table: {"m": [1]}).run(counting(1)))


@pytest.mark.parametrize("layer", [pa.array([0, 1]).dictionary_encode(), pa.array([0, None]), pa.array(["0", "1"])])
def test_a_column_that_cannot_be_used_fails_only_a_module_that_needs_it(layer):
    points = {"x": [0, 0], "y": [0, 0]}
    [event] = clustering().run([pa.table(points | {"other": layer})])
    assert event["clue"].rows == 2
    with pytest.raises(sl.Error, match="no column 'layer' of numbers") as caught:
        list(clustering().run([pa.table(points | {"layer": layer})]))
    assert "column 'layer' has" in caught.value.__notes__[0]


def test_a_data_frame_gives_its_categories_and_refuses_missing_values_and_twin_names():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"x": [0, 0], "y": [0, 0], "layer": pandas.Categorical([0, 1]), "name": ["a", None]})
    [event] = clustering().set("clue", rhoc=1).run([frame])
    assert event["clue"]["cluster"].tolist() == [0, 1]
    with pytest.raises(ValueError, match="missing values"):
        sl.astable(frame.assign(x=pandas.array([2**60 + 1, None], "Int64")))
    with pytest.raises(ValueError, match="two columns named 'x'"):
        sl.astable(frame.rename(columns={"y": "x"}))


def test_single_numbers_are_repeated_and_alone_make_one_row():
    [event] = passing(lambda table: {"n": np.sum(table["n"]) * table["scale"][1].tolist()}).run(
        [{"n": [1, 2], "scale": 10, "event": np.array(7), "label": "text"}]
    )
    assert (event.number, event["step"]["n"].tolist()) == (7, [30])


def test_read_only_memory_stays_so_through_a_job():
    column = np.arange(3)
    column.flags.writeable = False
    [event] = passing(backend="cpu").run([{"n": column}], outputs=["source", "step"])
    assert [(table["n"].address, table["n"].readonly) for table in event.values()] == [(column.ctypes.data, True)] * 2


def test_a_producer_may_run_a_job_of_its_own(backend):
    pipeline = passing(lambda table: {"n": sl.clue(table["n"], table["n"], dc=1, rhoc=1)}, backend=backend)
    assert [event["step"]["n"].tolist() for event in pipeline.run(counting(3))] == [[0, 0, 0]] * 3


def test_no_events_still_check_the_pipeline_and_replace_the_output(tmp_path):
    pipeline = clustering().add("out", "TableWriter", inputs=["clue"], columns=["cluster"], path=tmp_path / "out.csv")
    list(pipeline.run([hits(0)]))
    assert (list(pipeline.run([])), pipeline.report["events"]) == ([], 0)
    assert (tmp_path / "out.csv").read_text() == "event,cluster\n"
    with pytest.raises(sl.ConfigError, match="dcc"):
        list(pipeline.set("clue", dcc=1).run([]))


def test_a_function_reads_the_columns_of_a_file_that_it_asks_for(tmp_path):
    (tmp_path / "in.csv").write_text("event,n,other\n4,9007199254740993,a\n")
    [event] = passing().add("source", "TableReader", files=[tmp_path / "in.csv"]).read_columns({"n": "int64"}).run()
    assert (event.number, event["step"]["n"].tolist()) == (4, [2**53 + 1])


def test_an_exit_is_not_skipped_and_a_bad_result_names_its_event():
    with pytest.raises(SystemExit):
        list(passing(lambda table: sys.exit(3), on_error="skip").run(counting(2)))
    with pytest.raises(TypeError) as caught:
        list(passing(lambda table: object()).run(counting(1)))
    assert "module 'step', event 0" in caught.value.__notes__


def test_a_run_that_its_own_function_refers_to_is_collected():
    class Analysis:
        def __init__(self):
            self.run = passing(self.step, batch=1).run(counting())

        def step(self, table):
            return table

    analysis = Analysis()
    next(analysis.run)
    alive = weakref.ref(analysis)
    del analysis
    # It cannot go while a worker is inside its function.
    assert any(gc.collect() >= 0 and alive() is None for _ in range(1000))


@pytest.mark.parametrize(("before", "answer"), [("pass", "[0]"), ("list(run)", "[0]"), ("next(run)", "spawn")])
def test_a_forked_process_works_or_says_why_not(python, before, answer):
    script = f"""
        import os, sys, sluice
        run = sluice.Pipeline(backend="cpu").run([{{"x": [0]}}] * 999)
        {before}
        if os.fork() == 0:
            try:
                print(sluice.clue([0], [0], dc=1, rhoc=1))
            except sluice.Error as error:
                print(error)
            sys.exit()
        sys.exit(os.wait()[1])
    """
    assert answer in python(script).stdout


IN_DAEMON = "threading.Thread(target=lambda: all({}), daemon=True).start(); time.sleep(0.05)"
ENDLESS = """
    import itertools, os, signal, sys, threading, time
    import numpy as np, sluice
    pipeline = sluice.Pipeline(backend=sys.argv[1], threads=4, batch=2).add("clue", "Clue", hits="step", dc=1, rhoc=1)
    def step(table):
        time.sleep(0.001)
        return table
    pipeline.add_producer("step", step, inputs={"table": "source"}, returns={"x": "f4", "y": "f4"})
    run = pipeline.run({"x": np.arange(500.0), "y": np.arange(500.0)} for _ in itertools.count())
    kept = np.asarray(next(run)["clue"]["rho"])
"""


@pytest.mark.parametrize(
    "ending", ["", IN_DAEMON.format("run"), IN_DAEMON.format("sluice.clue(kept, kept, dc=1, rhoc=1).size for _ in run")]
)
def test_the_interpreter_may_end_with_work_in_flight(python, backend, ending):
    assert python(f"{ENDLESS}    {ending}\n    sys.exit(7)", backend, status=7).stderr == ""


@pytest.mark.parametrize(
    "work", ["all(pipeline.run(table() for _ in count()))", "[sluice.evaluate('a', a=Slow()) for _ in count()]"]
)
def test_the_interpreter_may_end_while_a_thread_is_in_python_code_that_cpp_called(python, work):
    script = f"""
        import threading, time
        from itertools import count
        import numpy as np, sluice
        def table():
            time.sleep(0.001)
            called.release()
            return dict(x=np.zeros(3), y=np.zeros(3))
        class Slow:
            def __dlpack_device__(self): return 1, 0
            def __dlpack__(self, **options): return table()["x"].__dlpack__(**options)
        called = threading.Semaphore(0)
        pipeline = sluice.Pipeline().add("clue", "Clue", hits="source", dc=1, rhoc=1)
        threading.Thread(target=lambda: {work}, daemon=True).start()
        for _ in range(20): called.acquire()
    """
    assert python(script).stderr == ""


def test_ctrl_c_stops_a_job(python, backend):
    script = f"{ENDLESS}    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()\n    all(run)"
    assert "KeyboardInterrupt" in python(script, backend, status=-signal.SIGINT).stderr


def test_ctrl_c_stops_a_job_that_waits_for_a_pipe_and_the_next_job_runs(python):
    script = """
        import os, signal, threading, sluice
        quiet, _ = os.pipe()
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            list(sluice.Pipeline.from_toml(sluice.config_path("clue")).set("source", files=[f"/dev/fd/{quiet}"]).run())
        except KeyboardInterrupt:
            print(sluice.clue([0], [0], dc=1, rhoc=1))
    """
    assert python(script).stdout == "[0]\n"


def test_only_if_names_a_python_producer_and_never_a_consumer():
    pipeline = sl.Pipeline(backend="cpu")
    pipeline.add_producer("long", lambda t: t["x"] if len(t["x"]) > 1 else None, inputs={"t": "source"}, returns=float)
    pipeline.add_producer("copy", lambda t: t["x"], inputs={"t": "source"}, returns=float).set("copy", only_if="long")
    pipeline.add_consumer("look", lambda t: None, inputs={"t": "source"})
    events = [{"x": np.ones(size)} for size in (1, 2)]
    assert ["copy" in event for event in pipeline.run(events)] == [False, True]
    with pytest.raises(sl.ConfigError, match="there is no producer 'look'"):
        list(pipeline.set("copy", only_if="look").run(events))
    with pytest.raises(sl.ConfigError, match="put it on a producer"):
        list(pipeline.set("copy", only_if="long").set("look", only_if="long").run(events))
