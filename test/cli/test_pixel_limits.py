"""A crowded pixel event is reconstructed, or refused before the work that grows faster than its size."""

import random

import pandas as pd
import pytest
import trackml

CONFIG = "config/pixel.toml"
CHANNELS_U, CHANNELS_V = 400, 2000
IN_LINE = [(8, layer, 3) for layer in (1, 2, 3)]


def scattered(count):
    return [divmod(pixel, CHANNELS_V) for pixel in random.Random(count).sample(range(CHANNELS_U * CHANNELS_V), count)]


def write_event(folder, lit):
    """One collision, and these further pixels in each of these modules."""
    trackml.write_detector(folder)
    trackml.write_event(folder, 1, trackml.collide([0]))
    with (
        (folder / "event000000001-hits.csv").open("a") as hits,
        (folder / "event000000001-cells.csv").open("a") as cells,
    ):
        for hit, ((volume, layer, module), pixels) in enumerate(lit.items(), 1000):
            hits.write(f"{hit},0,0,0,{volume},{layer},{module}\n")
            cells.writelines(f"{hit},{u},{v},0.1\n" for u, v in pixels)
    return folder


def test_noisy_modules_in_line_are_refused_by_name(sluice, backend, tmp_path):
    write_event(tmp_path, {module: scattered(6000 + module[1]) for module in IN_LINE})
    message = sluice("run", CONFIG, tmp_path, "-o", tmp_path / "out", "--backend", backend, status=1).stderr
    assert "max_noisy_comparisons" in message
    assert message.count("volume") == len(IN_LINE)
    assert all(f"volume 8, layer {layer}, module 3 (" in message for _, layer, _ in IN_LINE)


@pytest.mark.parametrize(
    "pixels", [scattered(3000), [(u, v) for u in range(20) for v in range(CHANNELS_V)]], ids=["noise", "huge cluster"]
)
def test_one_faulty_module_that_makes_little_work_loses_no_track(sluice, backend, pixels, tmp_path):
    def hits_on_tracks(folder):
        sluice("run", CONFIG, folder, "-o", folder / "out", "--backend", backend)
        return set(pd.read_csv(folder / "out/tracks.csv").hit_id)

    clean = hits_on_tracks(write_event(tmp_path / "clean", {}))
    assert clean
    assert hits_on_tracks(write_event(tmp_path / "faulty", {IN_LINE[1]: pixels})) == clean


def test_a_crowded_event_has_a_limit_whether_or_not_its_modules_count_as_noisy(sluice, backend, tmp_path):
    write_event(tmp_path, {module: scattered(300 + module[1]) for module in IN_LINE})
    job = ["run", CONFIG, tmp_path, "-o", tmp_path / "out", "--backend", backend]
    message = sluice(*job, "--set", "modules.doublets.max_comparisons=1000", status=1).stderr
    assert "max_comparisons is 1000" in message
    assert "volume 8, layer 3, module 3 (" in message


def test_too_many_tracks_at_one_z_are_refused_and_as_many_apart_are_not(sluice, backend, tmp_path):
    (tmp_path / "job.toml").write_text("""
        source.type = "TableReader"
        modules.vertices = { type = "PixelVertexFinder", tracks = "source" }
        modules.write = { type = "TableWriter", path = "vertices.csv", inputs = ["vertices.vertices"] }
    """)

    def find_vertices(places, status):
        trackml.write_table(tmp_path / "in.csv", "z0,z0_error,beam_chi2,pt", [[z, 0.05, 1.0, 1.0] for z in places])
        job = [tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "vertices.csv", "--backend", backend]
        return sluice("run", *job, status=status).stderr

    assert "more tracks near z = -3 mm than max_near_tracks" in find_vertices([-3.0] * 10_001, status=1)
    find_vertices([2.0 * (i // 10) for i in range(10_010)], status=0)
    assert list(pd.read_csv(tmp_path / "vertices.csv").tracks) == [10] * 1001
