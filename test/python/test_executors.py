"""An analysis gives the bits of one process on any executor."""

import concurrent.futures
import multiprocessing
import os
import signal

import awkward as ak
import distributed
import pytest
from analyses import random_events, save

import sluice


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("executors")
    return [save(random_events(700, seed), folder / f"{seed}.parquet") for seed in range(3)]


def analyse(files, skim, **job):
    chain = (
        sluice.open(files, backend="cpu", **job).vary("Jet.pt", up="1.1 * Jet.pt").filter("count(Jet[Jet.pt > 40]) > 1")
    )
    histogram = chain.histogram("pairs(Jet).mass", bins=9, range=(0, 200), weight="weight")
    cutflow = chain.cutflow("weight")
    written = ak.from_parquet(chain.snapshot(skim, ["Jet_pt"]).result())
    sums = {name: each.view(flow=True).tobytes() for name, each in histogram.variations().items()}
    return sums, cutflow.result(), written.tolist()


@pytest.fixture(scope="module")
def expected(files, tmp_path_factory):
    return analyse(files, tmp_path_factory.mktemp("one") / "skim.parquet")


class KillOnce(distributed.WorkerPlugin):
    """Kills the first worker that has finished a shard and started on another."""

    def __init__(self, mark):
        self.mark = mark
        self.started = 0

    def transition(self, key, start, finish, **_):
        self.started += finish == "executing"
        if self.started == 2 and not self.mark.exists():
            self.mark.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)


def test_three_dask_workers_give_the_bits_of_one_process_even_if_one_is_killed(files, expected, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with distributed.Client(n_workers=3, threads_per_worker=1, **options) as client:
        assert analyse(files, tmp_path / "whole.parquet", executor=client) == expected
        client.register_plugin(KillOnce(tmp_path / "killed"))
        assert analyse(files, tmp_path / "again.parquet", executor=client, shards=20) == expected
    assert {path.name for path in tmp_path.iterdir()} == {"dask", "killed", "whole.parquet", "again.parquet"}


def test_the_pools_of_python_give_those_bits_too(files, expected, tmp_path):
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        assert analyse(files, tmp_path / "threads.parquet", executor=threads) == expected
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert analyse(files, tmp_path / "processes.parquet", executor=processes, shards=5) == expected


def test_the_earliest_failure_of_the_shards_is_raised_and_nothing_is_written(files, tmp_path):
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        events = sluice.open(files[0], executor=threads).define(ratio="7 // (event % 300 - 250)")
        with pytest.raises(sluice.Error, match="event 250"):
            events.snapshot(tmp_path / "skim.parquet", ["ratio"])
    assert list(tmp_path.iterdir()) == []
