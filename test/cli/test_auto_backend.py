"""`--backend auto` leaves a job on the CPU where a GPU would not win its start back."""

from subprocess import PIPE

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tables import CLUE

STAYS = "a GPU would not be faster"


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    """A million rows, which would take one thread about 0.15 s."""
    path = tmp_path_factory.mktemp("hits") / "hits.parquet"
    rows = np.arange(1_000_000)
    pq.write_table(pa.table({"event": rows // 100, "x": rows % 100 * 10, "y": 0 * rows}), path)
    return path


def first_line(sluice, *arguments):
    with sluice.start("run", CLUE, *arguments, "-o", "/dev/null", stderr=PIPE, stdin=PIPE, text=True) as job:
        job.stdin.write("x,y\n0,0\n")
        job.stdin.close()
        line = job.stderr.readline()
        job.kill()
    assert "running on" in line
    return line


def test_the_choice_follows_the_work_for_each_thread(sluice, hits):
    if sluice.delays_signals:
        pytest.skip("under TSan a started job has one thread")
    assert STAYS in first_line(sluice, hits, "--threads", 1)
    assert STAYS not in first_line(sluice, *[hits] * 8, "--threads", 1)
    assert STAYS in first_line(sluice, *[hits] * 8, "--threads", 8)
    assert STAYS in first_line(sluice, *[hits] * 8, "--threads", 1, "--events", 100)


def test_an_input_of_unknown_size_and_a_named_device_get_a_gpu(sluice, hits):
    assert STAYS not in first_line(sluice, "-")
    assert STAYS not in first_line(sluice, hits, "--devices", 0)
