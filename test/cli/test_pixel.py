"""Pixel reconstruction from folder to folder, on generated helices and on a real event."""

import csv
import gzip
import math
import random
import re
import shutil
import statistics
from collections import Counter, defaultdict

import pytest
import trackml

CONFIG = "config/pixel.toml"
COLLISIONS = {3: [-60, -20, 0, 0.8, 45], 4: [], 20: [10], 1000: [-100, -5, 30, 90]}
RESULTS = ["hits.csv", "tracks.csv", "vertices.csv"]


def rows_of(path, event=None):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        return [row for row in csv.DictReader(file) if event is None or int(row["event"]) == event]


def contents(folder, names=None):
    return {path.name: path.read_bytes() for path in folder.iterdir() if names is None or path.name in names}


def position(row):
    return [float(row[axis]) for axis in "xyz"]


def tracks_in(output, event):
    tracks = defaultdict(list)
    for row in rows_of(output / "tracks.csv", event):
        tracks[row["track"]].append(row)
    return list(tracks.values())


def edit(path, change):
    header, *lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([header, *change(lines)]))


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    trackml.write_detector(folder)
    for event, collisions in COLLISIONS.items():
        trackml.write_event(folder, event, trackml.collide(collisions, event))
    return folder


@pytest.fixture(scope="module")
def reference(sluice, generated, tmp_path_factory):
    output = tmp_path_factory.mktemp("reference")
    sluice("run", CONFIG, generated, "-o", output, "--backend", "cpu", "--threads", 1)
    return output


@pytest.fixture
def folder(generated, tmp_path):
    return shutil.copytree(generated, tmp_path / "in")


@pytest.mark.parametrize("event", COLLISIONS)
def test_generated_helices_come_back_as_hits_tracks_and_vertices(generated, reference, event):
    true_hits = {row["hit_id"]: row for row in rows_of(generated / f"event{event:09}-hits.csv")}
    owners = {row["hit_id"]: int(row["particle_id"]) for row in rows_of(generated / f"event{event:09}-truth.csv")}
    hits = rows_of(reference / "hits.csv", event)
    assert sorted(row["hit_id"] for row in hits) == sorted(owners)
    assert all(math.dist(position(row), position(true_hits[row["hit_id"]])) < 0.04 for row in hits)

    particles = {particle.id: particle for particle in trackml.collide(COLLISIONS[event], event)}
    layers = {(owner, true_hits[hit]["volume_id"], true_hits[hit]["layer_id"]) for hit, owner in owners.items()}
    targets = [owner for owner, count in Counter(owner for owner, *_ in layers).items() if count >= 4]
    tracks = tracks_in(reference, event)
    vertices = [float(row["z"]) for row in rows_of(reference / "vertices.csv", event)]
    assert sorted(owners[track[0]["hit_id"]] for track in tracks) == sorted(targets)
    assert vertices == pytest.approx(COLLISIONS[event], abs=0.03)
    for track in tracks:
        particle = particles[owners[track[0]["hit_id"]]]
        assert {row["hit_id"] for row in track} == {hit for hit, owner in owners.items() if owner == particle.id}
        assert float(track[0]["pt"]) == pytest.approx(particle.pt, abs=4 * float(track[0]["pt_error"]))
        assert [float(track[0][key]) for key in ("eta", "phi")] == pytest.approx([particle.eta, particle.phi], abs=0.01)
        assert int(track[0]["charge"]) == particle.charge
        assert track[0]["vertex"] in {"-1", str(COLLISIONS[event].index(particle.z))}


@pytest.mark.parametrize("flags", [["--batch", 1], ["--batch", 3, "--threads", 2], ["--debug"]])
def test_each_back_end_gives_the_same_bytes(sluice, backend, generated, reference, flags, tmp_path):
    sluice("run", CONFIG, generated, "-o", tmp_path, "--backend", backend, *flags)
    assert contents(tmp_path) == contents(reference)


def test_shuffled_rows_gzip_and_windows_line_ends_change_nothing(sluice, backend, folder, reference, tmp_path):
    for path in list(folder.iterdir()):
        edit(path, lambda lines: random.Random(1).sample(lines, len(lines)))
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))
        path.unlink()
    sluice("run", CONFIG, folder, "-o", tmp_path / "out", "--backend", backend)
    assert contents(tmp_path / "out") == contents(reference)


def test_reconstruction_needs_no_truth_and_sees_no_true_position_or_hit(sluice, folder, reference, tmp_path):
    for path in [*folder.glob("*-truth.csv"), *folder.glob("*-particles.csv")]:
        path.unlink()
    # Each cell gets a hit of its own, without a position.
    for event in COLLISIONS:
        hits, cells = (folder / f"event{event:09}-{kind}.csv" for kind in ("hits", "cells"))
        modules = {row["hit_id"]: list(row.values())[4:] for row in rows_of(hits)}
        rows = [list(row.values()) for row in rows_of(cells)]
        trackml.write_table(cells, "hit_id,ch0,ch1,value", [[i, *row[1:]] for i, row in enumerate(rows)])
        renamed = [[i, *modules[row[0]]] for i, row in enumerate(rows)]
        trackml.write_table(hits, "hit_id,volume_id,layer_id,module_id", renamed)
    sluice("run", CONFIG, folder, "-o", tmp_path / "out")
    for name in RESULTS:
        ours, theirs = ([row | {"hit_id": 0} for row in rows_of(out / name)] for out in (tmp_path / "out", reference))
        assert ours == theirs
    assert [(row["tracks"], row["fake_rate"]) for row in rows_of(tmp_path / "out/quality.csv")] == [("0", "nan")]


def test_a_shared_cluster_is_named_after_the_hit_with_most_charge(sluice, backend, tmp_path):
    trackml.write_detector(tmp_path)
    modules = [[hit, 8, 1, 1] for hit in (1, 2, 3, 4)]
    cells = [[1, 5, 5, 3], [2, 5, 5, 2], [2, 6, 6, 2], [4, 99, 9, 1], [3, 99, 10, 1], [1, 99, 11, 0.001]]
    trackml.write_table(tmp_path / "event1-hits.csv", "hit_id,volume_id,layer_id,module_id", modules)
    trackml.write_table(tmp_path / "event1-cells.csv", "hit_id,ch0,ch1,value", cells)

    def names(*flags):
        sluice("run", CONFIG, tmp_path, "-o", tmp_path / "out", "--backend", backend, *flags)
        return sorted(row["hit_id"] for row in rows_of(tmp_path / "out/hits.csv"))

    assert names() == ["2", "3"]
    assert names("--set", "modules.digis.threshold=200000") == ["1"]
    assert names("--set", "modules.clusters.threshold=200000") == ["2"]


@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_of_many_hits_is_named_after_the_lowest_with_most_charge(sluice, backend, tmp_path, seed):
    dice = random.Random(seed)
    trackml.write_detector(tmp_path)
    hits = range(1, 12)
    cells = [[dice.choice(hits), 5 + place % 9, 5 + place // 9, dice.randint(1, 2)] for place in range(60 + seed)]
    dice.shuffle(cells)
    modules = [[hit, 8, 1, 1] for hit in hits]
    trackml.write_table(tmp_path / "event1-hits.csv", "hit_id,volume_id,layer_id,module_id", modules)
    trackml.write_table(tmp_path / "event1-cells.csv", "hit_id,ch0,ch1,value", cells)
    sluice("run", CONFIG, tmp_path, "-o", tmp_path / "out", "--backend", backend)
    best = max(hits, key=lambda hit: sum(cell[3] for cell in cells if cell[0] == hit))
    assert [row["hit_id"] for row in rows_of(tmp_path / "out/hits.csv")] == [str(best)]


def test_validation_counts_misses_fakes_and_duplicates_in_their_bins(sluice, folder, reference, tmp_path):
    tracks = tracks_in(reference, 3)
    truth = folder / "event000000003-truth.csv"
    owners = {row["hit_id"]: row["particle_id"] for row in rows_of(truth)}
    # Track 0 becomes a fake, which leaves its particle unfound, and track 1 joins the particle of track 2.
    owners |= {row["hit_id"]: 7 for row in tracks[0][: len(tracks[0]) // 2]}
    owners |= {row["hit_id"]: owners[tracks[2][0]["hit_id"]] for row in tracks[1]}
    trackml.write_table(truth, "hit_id,particle_id", owners.items())
    flags = ["--set", "modules.validation.min_layers=1", "--set", "modules.validation.eta_edges=-inf,0,inf"]
    sluice("run", CONFIG, folder, "-o", tmp_path / "out", "--events", 1, *flags)

    [overall] = rows_of(tmp_path / "out/quality.csv")
    counts = {"targets": len(set(owners.values()) - {7}), "found": len(tracks) - 2, "tracks": len(tracks)}
    counts |= {"fakes": 1, "duplicates": 1}
    for name in ("quality", "quality_by_pt", "quality_by_eta"):
        bins = rows_of(tmp_path / f"out/{name}.csv")
        assert {key: sum(int(row[key]) for row in bins) for key in counts} == counts
    assert float(overall["efficiency"]) == counts["found"] / counts["targets"]
    assert float(overall["fake_rate"]) == float(overall["duplicate_rate"]) == 1 / len(tracks)
    assert int(bins[0]["tracks"]) == sum(float(track[0]["eta"]) < 0 for track in tracks)
    assert bins[float(tracks[0][0]["eta"]) > 0]["fakes"] == "1"


def test_several_folders_are_read_in_turn_and_must_share_a_detector(sluice, generated, folder, reference, tmp_path):
    sluice("run", CONFIG, generated, folder, "-o", tmp_path / "out")
    once = rows_of(reference / "vertices.csv")
    assert rows_of(tmp_path / "out/vertices.csv") == [row | {"file": file} for file in "01" for row in once]
    edit(folder / "detectors.csv", lambda lines: lines[1:])
    assert "differ from those of" in sluice("run", CONFIG, generated, folder, "-o", tmp_path / "out", status=1).stderr


@pytest.mark.parametrize("name", ["detectors.csv", "event000000020-cells.csv", "event000000020-hits.csv"])
def test_a_missing_file_is_named_before_any_work(sluice, folder, name, tmp_path):
    (folder / name).unlink()
    assert f"{folder / name} is missing" in sluice("run", CONFIG, folder, "-o", tmp_path / "out", status=1).stderr
    assert not contents(tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "line", "complaint"),
    [
        ("event000000020-hits.csv", "9000,0,0,0,8,2,777", "detectors.csv has no volume 8, layer 2, module 777"),
        ("event000000020-hits.csv", "9000,0,0,0,99,2,1", "hit_id 9000 is on an unknown module"),
        ("event000000020-hits.csv", "1,0,0,0,8,1,1", "hit_id 1 is listed twice"),
        ("event000000020-cells.csv", "9000,1,1,1", "hit_id 9000 is not in event000000020-hits.csv"),
        ("event000000020-cells.csv", "1,400,1,1", "ch0 400, ch1 1, but its module has 400 by 2000 channels"),
        ("event000000020-cells.csv", "1,1,-1,1", "ch1 -1"),
        ("event000000020-cells.csv", "1,1,1,nan", "hit_id 1 has a cell whose value is nan"),
        ("event000000020-cells.csv", "1,1,1,?", ":3:"),
        ("event000000020-particles.csv", "77,0,0,0,1,inf,1", "particle_id 77 has a vertex or momentum that is not"),
        ("event000000020-truth.csv", "9000,1", "hit_id 9000 is not in"),
        ("event000000020-particles.csv", f"{1 << 52},0,0,0,1,1,1", "is listed twice"),
        ("detectors.csv", "8,1,1" + ",1" * 18, "are no rotation"),
        ("detectors.csv", "8,9,9" + ",0" * 18, "volume 8, layer 9, module 9: a half length of 0"),
        ("detectors.csv", ",".join(map(str, trackml.LAYERS[0][0].row())), "module 1: it is listed twice"),
    ],
)
def test_a_bad_row_is_named_and_leaves_earlier_output_alone(sluice, folder, reference, name, line, complaint):
    output = shutil.copytree(reference, folder / "out")
    edit(folder / name, lambda lines: [lines[0], line + "\n", *lines[1:]])
    message = sluice("run", CONFIG, folder, "-o", output, status=1).stderr
    assert complaint in message
    assert name in message
    assert contents(output) == contents(reference)


def test_an_event_in_another_compression_is_not_passed_over(sluice, folder, tmp_path):
    for path in folder.glob("event000000020-*"):
        path.rename(path.with_suffix(".csv.bz2"))
    assert (
        "event000000020-cells.csv is missing" in sluice("run", CONFIG, folder, "-o", tmp_path / "out", status=1).stderr
    )


@pytest.mark.parametrize(("tesla", "bias"), [(2, 0), (2.5, 0.25), (5, math.nan)])
def test_a_wrong_field_shows_as_a_bias_and_never_as_a_fine_resolution(sluice, generated, tesla, bias, tmp_path):
    sluice("run", CONFIG, generated, "-o", tmp_path, "--set", f"modules.field.tesla={tesla}")
    [quality] = rows_of(tmp_path / "quality.csv")
    assert float(quality["pt_bias"]) == pytest.approx(bias, abs=0.01, nan_ok=True)
    assert (quality["pt_resolution"] == "nan") == math.isnan(bias)


def test_a_beam_far_from_the_axis_loses_no_track(sluice, folder, reference, tmp_path):
    modules = [list(row.values()) for row in rows_of(folder / "detectors.csv")]
    moved = [[*row[:3], float(row[3]) + 3, *row[4:]] for row in modules]
    trackml.write_table(folder / "detectors.csv", trackml.DETECTOR_HEADER, moved)
    sluice("run", CONFIG, folder, "-o", tmp_path / "out", "--set", "modules.beam.x=3")
    ours, theirs = (
        sorted(row["hit_id"] for row in rows_of(out / "tracks.csv")) for out in (tmp_path / "out", reference)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("setting", "advice"), [("beam.length=160", "z0_reach"), ("pairs.min_layers=30", "min_layers")]
)
def test_a_search_that_the_detector_cannot_serve_fails_with_advice(sluice, generated, setting, advice, tmp_path):
    assert advice in sluice("run", CONFIG, generated, "-o", tmp_path, "--set", f"modules.{setting}", status=1).stderr


def test_an_input_that_is_no_folder_of_events_is_refused(sluice, tmp_path):
    trackml.write_detector(tmp_path)
    output = ["-o", tmp_path / "out"]
    assert "name a TrackML folder" in sluice("run", CONFIG, *output, status=2).stderr
    assert "no file like event" in sluice("run", CONFIG, tmp_path, *output, status=1).stderr
    assert "from a TrackML folder" in sluice("run", CONFIG, tmp_path / "detectors.csv", *output, status=1).stderr


@pytest.mark.parametrize(
    "setting",
    ["field.tesla=0", "doublets.min_pt=0", "chains.min_layers=2", "fit.max_chi2_per_ndf=nan", "beam.width=-1"],
)
def test_a_cut_without_meaning_is_refused(sluice, setting):
    assert (
        setting.split("=")[0].split(".")[1] in sluice("check", CONFIG, "--set", f"modules.{setting}", status=2).stderr
    )


def test_the_repeater_goes_round_the_events_and_the_check_sees_each(sluice, backend, folder, reference, tmp_path):
    counts = [len(rows_of(reference / name, 3)) for name in RESULTS]
    reconstruction = (sluice.root / CONFIG).read_text().partition("# Truth")[0]
    (tmp_path / "job.toml").write_text(f"""{reconstruction.replace("TrackMLReader", "TrackMLRepeater")}
        [modules.check]
        type = "PixelCheck"
        hits = "hits.hits"
        tracks = "tracks.tracks"
        track_hits = "tracks.track_hits"
        vertices = "vertices.vertices"
        counts = {counts}
    """)
    job = ["run", tmp_path / "job.toml", folder, "--backend", backend, "--events", 9]
    assert "event 1 " in sluice(*job, status=1).stderr
    skipped = re.findall(r"skipped: module 'check', event (\d)", sluice(*job, "--set", "job.on_error=skip").stderr)
    assert skipped == list("123567")


@pytest.fixture(scope="module")
def real_output(sluice, data, tmp_path_factory):
    output = tmp_path_factory.mktemp("real")
    sluice("run", CONFIG, data / "trackml", "-o", output, "--backend", "cpu")
    return output


def test_a_real_event_gives_the_organisers_hits(data, real_output):
    theirs = {row["hit_id"]: position(row) for row in rows_of(data / "trackml/event000021000-hits.csv.gz")}
    ours = rows_of(real_output / "hits.csv", 21000)
    assert len(ours) == 65_956
    assert sum(math.dist(position(row), theirs[row["hit_id"]]) < 0.05 for row in ours) >= 0.998 * len(ours)


def test_a_real_event_gives_its_tracks_and_vertices(data, real_output):
    [quality] = rows_of(real_output / "quality.csv")
    assert quality["targets"] == "920"
    assert float(quality["efficiency"]) >= 0.98
    assert float(quality["fake_rate"]) <= 0.01
    assert float(quality["duplicate_rate"]) <= 0.005
    assert 0.02 < float(quality["pt_resolution"]) <= 0.045
    used = [row["hit_id"] for row in rows_of(real_output / "tracks.csv")]
    assert len(used) == len(set(used))

    collisions = defaultdict(list)
    for row in rows_of(data / "trackml/event000021000-particles.csv.gz"):
        if math.hypot(float(row["vx"]), float(row["vy"])) < 1:
            collisions[int(row["particle_id"]) >> 52].append(float(row["vz"]))
    true_z = [statistics.mode(values) for values in collisions.values()]
    found = [float(row["z"]) for row in rows_of(real_output / "vertices.csv")]
    assert len(found) >= 80
    assert sum(min(abs(z - other) for other in true_z) < 0.1 for z in found) >= 0.9 * len(found)


def test_a_real_event_with_shuffled_cells_gives_the_same_bytes(sluice, backend, data, real_output, tmp_path):
    (tmp_path / "in").mkdir()
    for path in (data / "trackml").iterdir():
        (tmp_path / "in" / path.name).symlink_to(path)
    cells = tmp_path / "in/event000021000-cells.csv"
    cells.write_bytes(gzip.decompress(cells.with_suffix(".csv.gz").read_bytes()))
    edit(cells, lambda lines: random.Random(1).sample(lines, len(lines)))
    sluice("run", CONFIG, tmp_path / "in", "-o", tmp_path / "out", "--backend", backend)
    assert contents(tmp_path / "out") == contents(real_output)


@pytest.mark.parametrize("name", ["events.arrow", "events.parquet"])
def test_a_converted_folder_gives_the_same_results(sluice, backend, generated, reference, tmp_path, name):
    sluice("convert", generated, tmp_path / "first.arrow")
    sluice("convert", tmp_path / "first.arrow", tmp_path / name)
    sluice("run", CONFIG, tmp_path / name, "-o", tmp_path / "out", "--backend", backend)
    assert contents(tmp_path / "out") == contents(reference)
