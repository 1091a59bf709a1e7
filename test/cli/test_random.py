"""The random numbers of events from several files."""

import pytest

JOB = """
source.type = 'TableReader'
modules.gains = {type = 'RunGains', layers = [1]}
modules.hits = {type = 'ApplyGains', hits = 'source', gains = 'gains', smearing = 0.1}
modules.out = {type = 'TableWriter', inputs = 'hits', columns = 'weight'}
"""
EVENTS = 4


@pytest.fixture
def job(tmp_path):
    """A configuration, and three files with the same events."""
    (tmp_path / "job.toml").write_text(JOB)
    files = [tmp_path / f"{name}.csv" for name in "abc"]
    for file in files:
        file.write_text("event,x,y\n" + "".join(f"{event},0,0\n" for event in range(EVENTS)))
    return [tmp_path / "job.toml", *files]


def weights(text):
    return [line.split(",")[1] for line in text.splitlines()[1:]]


def test_files_that_number_their_events_alike_get_draws_of_their_own(sluice, backend, job):
    drawn = weights(sluice("run", *job, "--backend", backend).stdout)
    assert len(set(drawn)) == 3 * EVENTS
    # What release 0.1 drew for these events.
    assert drawn[:EVENTS] == ["0.87784094", "1.1180297", "0.8904197", "0.97695214"]


def test_the_draws_do_not_depend_on_how_the_job_is_cut(sluice, backend, job, tmp_path):
    whole = sluice("run", *job, "--backend", "cpu", "--batch", 1).stdout
    run = ["run", *job, "--backend", backend]
    assert sluice(*run, "--batch", 5).stdout == whole
    parts = [tmp_path / f"part{index}.csv" for index in range(2)]
    for index, part in enumerate(parts):
        sluice(*run, "--shard", f"{index}/2", "-o", part)
    sluice("merge", *parts, "-o", tmp_path / "merged.csv")
    sluice(*run, "--resume", "-o", tmp_path / "resumed.csv")
    assert (tmp_path / "merged.csv").read_text() == (tmp_path / "resumed.csv").read_text() == whole
