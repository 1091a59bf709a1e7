"""CLUE from file to file."""

import csv
import json
import math
import random

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

REFERENCES = [
    "aniso_1000_20_20_50_50",
    "moons_1000_20_20_150_15",
    "sissa_1000_20_20_80_25",
    "sissa_4000_20_10_80_80",
    "sissa_4000_20_40_80_80",
    "toyDetector_1000_5_10_5_8",
    "toyDetector_5000_5_10_5_8",
    "toyDetector_10000_5_10_5_8",
]
GENERATED = ["run", "config/clue.toml", "--set", "source.type=ShowerGenerator"]


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def clue_flags(**parameters):
    return [word for key, value in parameters.items() for word in ("--set", f"modules.clue.{key}={value}")]


@pytest.mark.parametrize("reference", REFERENCES)
def test_the_published_outputs_are_reproduced(sluice, data, backend, reference):
    name, dc, outlier, seed, rhoc = reference.rsplit("_", 4)
    flags = clue_flags(dc=dc, outlier_distance=outlier, seed_distance=seed, rhoc=rhoc, neighbour_weight=1)
    result = sluice("run", "config/clue.toml", data / "clue" / "input" / f"{name}.csv", "--backend", backend, *flags)
    found = rows(result.stdout)
    expected = rows((data / "clue" / "expected" / f"{reference}.csv").read_text())

    for ours, theirs in {"rho": "rho", "nearest_higher": "nh", "is_seed": "isSeed", "cluster": "clusterId"}.items():
        assert [float(row[ours]) for row in found] == [float(row[theirs]) for row in expected], ours
    deltas = [math.inf if row["delta"] == "999" else float(row["delta"]) for row in expected]
    assert [float(row["delta"]) for row in found] == pytest.approx(deltas, rel=1e-5)


def test_three_adjacent_hits_of_equal_weight_make_one_cluster(sluice, backend):
    result = sluice("run", "config/clue.toml", "-", "--backend", backend, input="x,y,weight\n0,0,3\n1,0,3\n2,0,3\n")
    assert result.stdout == (
        "event,x,y,layer,weight,rho,delta,nearest_higher,is_seed,cluster\n"
        "0,0,0,0,3,6,1,1,0,0\n"
        "0,1,0,0,3,6,1,2,0,0\n"
        "0,2,0,0,3,6,inf,-1,1,0\n"
    )


@pytest.mark.parametrize(
    ("column", "value", "extension", "period"),
    [
        ("x", math.nan, "parquet", 0),
        ("y", -math.inf, "arrow", 50),
        ("weight", math.nan, "arrow", 0),
        ("weight", math.inf, "parquet", 50),
    ],
)
def test_a_hit_that_is_not_finite_fails_its_event_alone(sluice, backend, tmp_path, column, value, extension, period):
    hits = {"event": [0] * 3 + [1] * 3 + [2] * 3, "x": [0.0, 1, 2] * 3, "y": [0.0] * 9, "weight": [3.0] * 9}
    hits[column][4:6] = [value, value]
    path = tmp_path / f"hits.{extension}"
    (pq.write_table if extension == "parquet" else pyarrow.feather.write_feather)(pa.table(hits), path)
    job = ["run", "config/clue.toml", path, "--backend", backend, *clue_flags(period_y=period)]
    message = sluice(*job, status=1).stderr
    assert "module 'clue', event 1 " in message
    assert "hit 1 (from 0): a coordinate is NaN or infinite, or its weight" in message
    kept = rows(sluice(*job, "--set", "job.on_error=skip").stdout)
    assert [(hit["event"], hit["rho"], hit["cluster"]) for hit in kept] == [("0", "6", "0")] * 3 + [("2", "6", "0")] * 3


def test_a_weight_beyond_float32_is_refused_and_a_coordinate_is_not(sluice, backend):
    job = ["run", "config/clue.toml", "-", "--backend", backend, "--set", "modules.output.columns=x,cluster"]
    assert (
        sluice(*job, input="x,y,weight\n1e300,0,9\n2e300,0,9\n").stdout == "event,x,cluster\n0,1e+300,0\n0,2e+300,1\n"
    )
    assert "its weight is no finite float32" in sluice(*job, input="x,y,weight\n0,0,1e39\n", status=1).stderr


@pytest.mark.parametrize("spread", [0, 1e-3])
def test_a_hundred_thousand_hits_in_one_place_are_refused(sluice, backend, spread):
    dice = random.Random(1)
    hits = "x,y\n" + "".join(f"{1 + spread * dice.random():.7f},1\n" for _ in range(100000))
    message = sluice("run", "config/clue.toml", "-", "--backend", backend, input=hits, status=1).stderr
    assert "too crowded: 4999950000 pairs share a tile" in message


@pytest.mark.parametrize("batch", [1, 4])
def test_max_pairs_fails_exactly_the_events_that_have_more(sluice, backend, batch):
    hits = "event,x,y\n" + "".join(f"{event},1,1\n" * size for event, size in enumerate([100, 101, 3, 5000]))
    flags = ["--backend", backend, "--batch", batch, "--set", "job.on_error=skip", *clue_flags(max_pairs=4950)]
    result = sluice("run", "config/clue.toml", "-", *flags, input=hits)
    assert [(hit["event"], hit["rho"]) for hit in rows(result.stdout)] == [("0", "50.5")] * 100 + [("2", "2")] * 3
    assert "5050 pairs" in result.stderr
    assert "12497500 pairs" in result.stderr


@pytest.fixture(scope="module")
def showers_on_one_thread(sluice):
    return sluice(*GENERATED, "--events", 40, "--backend", "cpu", "--threads", 1, "--batch", 1).stdout


@pytest.mark.parametrize(("threads", "batch"), [(1, 1), (1, 64), (3, 2), (8, 7), (4, 40)])
def test_the_bytes_depend_on_no_backend_thread_count_or_batch(sluice, showers_on_one_thread, backend, threads, batch):
    result = sluice(*GENERATED, "--events", 40, "--backend", backend, "--threads", threads, "--batch", batch)
    # Compared as a flag, since a diff of megabytes takes minutes.
    same = result.stdout == showers_on_one_thread
    assert same


def test_the_generated_showers_are_a_fair_test(sluice, showers_on_one_thread):
    hits = rows(showers_on_one_thread)
    assert {hit["event"] for hit in hits} == {str(event) for event in range(40)}
    assert sum(not float(hit["weight"]).is_integer() for hit in hits) > 0.99 * len(hits)
    assert {"-1", "0", "50"} <= {hit["cluster"] for hit in hits}
    other_seed = sluice(*GENERATED, "--events", 1, "--set", "source.seed=2").stdout
    assert not showers_on_one_thread.startswith(other_seed)


def test_lanes_on_several_devices_give_the_same_bytes(sluice, showers_on_one_thread):
    result = sluice(*GENERATED, "--events", 40, "--backend", "emulated", "--devices", "0,1,2", "--batch", 3)
    same = result.stdout == showers_on_one_thread
    assert same


@pytest.mark.parametrize("spread", [0, 1.2])
def test_ten_times_the_events_take_the_same_memory(sluice, backend, spread, tmp_path):
    """The longer job has the same sizes of event, shuffled anew for each round."""
    if sluice.sanitized:
        pytest.skip("sanitizers hold on to freed memory")

    def peaks(events):
        hits = tmp_path / "hits.csv"
        dice = random.Random(1)
        sizes = [min(20000, math.ceil(dice.lognormvariate(5.5, spread))) for _ in range(1000)]
        cells = [f",{i % 40 * 1.5},{i // 40 * 4.25}\n" for i in range(max(sizes))]
        with hits.open("w") as file:
            file.write("event,x,y\n")
            for event in range(events):
                if event % len(sizes) == 0:
                    dice.shuffle(sizes)
                file.write(str(event) + str(event).join(cells[: sizes[event % len(sizes)]]))
        report = tmp_path / "report.json"
        flags = ["--backend", backend, "--threads", 1, "--report", report]
        flags += ["--set", "job.lanes=1", "--set", "job.batch_bytes=65536"]
        sluice("run", "config/clue.toml", hits, "-o", "/dev/null", *flags)
        return json.loads(report.read_text())

    # Enough events, even in the short job, to fill what the reader parses ahead.
    few, many = peaks(1000), peaks(10000)
    assert many["events"] == 10 * few["events"]
    assert 0 < many["peak_device_bytes"] <= 1.1 * few["peak_device_bytes"]
    assert many["peak_pinned_bytes"] <= 1.1 * few["peak_pinned_bytes"]
    assert 0 < many["peak_host_bytes"] <= 1.2 * few["peak_host_bytes"]
