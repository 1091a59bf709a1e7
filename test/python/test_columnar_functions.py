"""Functions that take a whole batch as flat columns."""

import awkward as ak
import numpy as np
import pytest

import sluice as sl

DICE = np.random.default_rng(5)
COUNTS = DICE.poisson(3, 200)
JETS = ak.zip(
    {name: ak.unflatten(DICE.uniform(0, 60, COUNTS.sum()).astype("float32"), COUNTS) for name in ("pt", "eta")}
)
CHUNK = ak.Array({"Jet": JETS})


def scoring(function, returns="float32", inputs="source.Jet", host=False, **job):
    return sl.Pipeline(**job).add_producer(
        "score", function, inputs={"jets": inputs}, returns=returns, columnar=True, host=host
    )


@pytest.mark.parametrize("host", [False, True])
def test_it_is_called_once_for_a_batch_between_cpp_modules(backend, host):
    calls = []

    def score(jets):
        calls.append((jets["pt"].device, jets.offsets.device, jets.offsets.tolist(), jets["pt"]))
        return {"twice": 2 * np.asarray(jets["pt"], "float64")}

    pipeline = scoring(score, {"twice": "float32"}, "hard", host, backend=backend)
    pipeline.add("hard", "Select", input="source.Jet", where="pt > 20").add(
        "more", "Define", input="score", columns={"n": "twice + 1"}
    )
    [result] = pipeline.run_chunks([CHUNK], outputs="more")
    hard = JETS.pt[JETS.pt > 20]
    assert result["more"]["n"].tolist() == (2 * hard + 1).tolist()
    [(device, beside, offsets, kept)] = calls
    assert (device, beside, offsets) == (sl.Device("cpu" if host else backend), device, [0, *np.cumsum(ak.num(hard))])
    list(pipeline.run_chunks([CHUNK[::-1]]))
    assert kept.tolist() == ak.flatten(hard).tolist()


@pytest.mark.parametrize("batch", [1, 7])
def test_it_may_return_other_rows_and_serves_run_too(backend, batch):
    def totals(jets):
        offsets = np.asarray(jets.offsets)
        sums = np.diff(np.concatenate([[0], np.cumsum(jets["pt"], dtype="float64")])[offsets])
        return sl.astable({"ht": sums}, offsets=np.arange(len(offsets)))

    pipeline = scoring(totals, {"ht": "float64"}, "source", backend=backend, batch=batch)
    events = pipeline.run({"pt": np.asarray(jets.pt)} for jets in JETS)
    assert [event["score"]["ht"].tolist() for event in events] == [
        [pytest.approx(ht)] for ht in ak.sum(JETS.pt, 1).tolist()
    ]


def test_a_consumer_sees_each_row_once_and_in_order(backend):
    seen = []
    pipeline = scoring(lambda jets: jets["eta"], backend=backend, batch=16)
    pipeline.add_consumer(
        "look",
        lambda jets, score: seen.append((np.diff(jets.offsets), np.asarray(score))),
        inputs={"jets": "source.Jet", "score": "score"},
        columnar=True,
    )
    pipeline.accumulate([CHUNK, CHUNK])
    counts, scores = (np.concatenate(parts).tolist() for parts in zip(*seen, strict=True))
    assert (counts, scores) == (2 * COUNTS.tolist(), 2 * ak.flatten(JETS.eta).tolist())


@pytest.mark.parametrize(
    ("function", "error", "cause"),
    [
        (lambda jets: 1 / 0, ZeroDivisionError, "module 'score', event 0, in a batch up to event 199"),
        (lambda jets: np.zeros(3), sl.Error, r"module 'score', event 0 \(chunk 0\): it returned 3 rows for a batch of"),
        (lambda jets: np.zeros((jets.rows, 1)), sl.Error, "needs one axis"),
        (lambda jets: jets, sl.Error, "must be an array"),
        (lambda jets: None, TypeError, "NoneType"),
        (lambda jets: sl.astable({"a": [1]}, offsets=[0, 1]), sl.Error, "one more than the 200 events"),
    ],
)
def test_a_mistake_is_named(backend, function, error, cause):
    with pytest.raises(error, match=cause):
        list(scoring(function, backend=backend).run_chunks([CHUNK]))


@pytest.mark.parametrize("host", [False, True])
def test_a_rejected_event_gets_none_of_the_rows_that_it_makes(backend, host):
    def count(jets):
        return sl.astable({"n": np.diff(np.asarray(jets.offsets))}, offsets=np.arange(jets.offsets.size))

    pipeline = scoring(count, {"n": "int32"}, "busy", host, backend=backend)
    pipeline.add_producer(
        "busy", lambda jets: jets if jets.rows > 2 else None, inputs={"jets": "source.Jet"}, returns={"pt": "float32"}
    )
    [result] = pipeline.run_chunks([CHUNK], outputs="score")
    assert result["score"]["n"].to_awkward().tolist() == [[n] if n > 2 else None for n in COUNTS]
    assert result["score"].flat()["n"].tolist() == COUNTS[COUNTS > 2].tolist()


@pytest.mark.parametrize("host", [False, True])
@pytest.mark.parametrize("batch", [1, 16])
def test_a_consumer_gets_only_the_events_that_have_all_its_inputs(backend, batch, host):
    seen = []
    pipeline = sl.Pipeline(backend=backend, batch=batch).add_producer(
        "busy", lambda jets: jets["pt"] if jets.rows > 2 else None, inputs={"jets": "source.Jet"}, returns="float32"
    )
    pipeline.add_consumer(
        "look",
        lambda jets, busy: seen.append((np.diff(jets.offsets), np.asarray(jets["pt"]), np.asarray(busy))),
        inputs={"jets": "source.Jet", "busy": "busy"},
        columnar=True,
        host=host,
    )
    pipeline.accumulate([CHUNK])
    counts, own, busy = (np.concatenate(parts).tolist() for parts in zip(*seen, strict=True))
    assert counts == COUNTS[COUNTS > 2].tolist()
    assert own == busy == ak.flatten(JETS.pt[COUNTS > 2]).tolist()


def test_it_reads_single_values_beside_several_collections(backend):
    def share(jets, event):
        return np.asarray(jets["pt"]) / np.repeat(np.asarray(event["MET_pt"]), np.diff(np.asarray(jets.offsets)))

    met = np.arange(1, len(JETS) + 1, dtype="float32")
    inputs = {"jets": "source.Jet", "event": "source"}
    pipeline = sl.Pipeline(backend=backend).add_producer("share", share, inputs=inputs, returns="f4", columnar=True)
    [result] = pipeline.run_chunks([ak.Array({"Jet": JETS, "Muon": JETS[:, :1], "MET_pt": met})])
    assert result["share"].tolist() == (JETS.pt / met).tolist()
