"""EnergyTrigger and ColumnHistogram decide on the values that each of Python's events has."""

import numpy as np
import pytest

import sluice as sl


def kept(backend, threshold, energies):
    """The places of the events that the trigger keeps."""
    pipeline = sl.Pipeline(backend=backend).add("trigger", "EnergyTrigger", input="source.table", threshold=threshold)
    # Of another table, since Python itself is never given rounded energies.
    pipeline.add("all", "Select", input="source.mark", where="true", only_if="trigger")
    events = pipeline.run(({"energy": energy, "mark": {"n": [1]}} for energy in energies), outputs="all", host=True)
    return [place for place, event in enumerate(events) if event.get("all") is not None]


@pytest.mark.parametrize(
    ("threshold", "energies"),
    [
        (10.25, [[1, 20], [10.2], [10.5]]),
        (10, [np.float32([1, 20]), [9.9999999], [10.0]]),
        (255, [np.uint8([255]), [-1], [300]]),
        (0.7, [[0.7], [0.69999999], np.float32([0.7])]),
        (2.0**60, [[2**60], [2**60 - 1], np.uint64([2**64 - 1])]),
    ],
)
def test_the_first_event_does_not_choose_the_type_of_later_ones(backend, threshold, energies):
    assert kept(backend, threshold, energies) == [0, 2]


@pytest.mark.parametrize("around", [0, 1, -1, 0.7, -0.7, 0.9, -0.9, 1e-45, -1e-45])
def test_a_float32_reaches_a_threshold_that_rounds_to_it(backend, around):
    middle = np.float32(around)
    energies = [np.nextafter(middle, np.float32(toward)) for toward in (-np.inf, middle, np.inf)]
    halfway = (float(middle) + float(energies[2])) / 2
    for threshold in (np.nextafter(halfway, -np.inf), halfway, np.nextafter(halfway, np.inf)):
        expected = [place for place, energy in enumerate(energies) if energy >= np.float32(threshold)]
        assert kept(backend, float(threshold), [np.float32([energy]) for energy in energies]) == expected


def test_a_module_that_declares_the_column_does_not_round_it_for_the_histogram(backend, tmp_path):
    pipeline = sl.Pipeline(backend=backend).add("clue", "Clue", hits="source", dc=1, rhoc=1)
    pipeline.add("sums", "ClusterEnergies", hits="source", clusters="clue")
    pipeline.add("counts", "ColumnHistogram", input="source", column="weight", bins=10, low=0, high=1)
    pipeline.add("out", "AccumulatorWriter", input="counts", path=str(tmp_path / "out.csv"))
    [event] = pipeline.run([{"x": [0, 10], "y": [0, 0], "weight": [0.7, 0.9]}], outputs=["source", "sums"], host=True)
    assert sorted(event["source"]) == ["layer", "weight", "x", "y"]
    assert np.asarray(event["source"]["weight"]).tobytes() == np.float32([0.7, 0.9]).tobytes()
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line for line in lines if line.endswith(",1")] == ["0.7,0.8,1", "0.9,1,1"]
