"""What a signal leaves of an output."""

import gzip
import os
import signal
import subprocess

import pytest

WHOLE_EVENTS = "run,event,x\n3,1,1\n3,1,2\n3,2,3\n"
AND_HALF_OF_ONE = WHOLE_EVENTS + "3,4,5\n3,4,6"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.fixture
def copy(tmp_path, backend):
    """The arguments of a job that copies its input to standard output."""
    (tmp_path / "job.toml").write_text(
        'source.type = "TableReader"\nmodules.echo = {type = "TableWriter", inputs = ["source"], columns = ["x"]}\n'
    )
    return ("run", tmp_path / "job.toml", "--backend", backend)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


def also_to(path):
    keys = ["type=TableWriter", "inputs=source", "columns=x", f"path={path}"]
    return [word for key in keys for word in ("--set", f"modules.file.{key}")]


def feed(job, text, events):
    """Returns once the job has committed `events`."""
    job.stdin.write(text.encode())
    job.stdin.flush()
    assert job.stdout.read(len(events)).decode() == events


@pytest.mark.parametrize(
    ("name", "partial", "decode", "sent"),
    [
        ("out.csv", "out.partial.csv", bytes, signal.SIGINT),
        ("a.csv.b.CSV.gz", "a.csv.b.partial.CSV.gz", gzip.decompress, signal.SIGTERM),
    ],
)
@pytest.mark.parametrize("pipe_closes", [False, True])
def test_a_signal_keeps_the_whole_events_beside_the_earlier_output(
    sluice, copy, folder, name, partial, decode, sent, pipe_closes
):
    (folder / name).write_text("earlier")
    (folder / name).chmod(0o600)
    with sluice.start(*copy, "-", *also_to(folder / name), **PIPES) as job:
        feed(job, AND_HALF_OF_ONE, WHOLE_EVENTS)
        job.send_signal(sent)
        if pipe_closes:
            job.stdin.close()
        assert job.wait(timeout=60) == 130
        assert job.stdout.read() == b""
        assert f"kept {folder / partial}, which holds 2 events" in job.stderr.read().decode()
    assert {path.name for path in folder.iterdir()} == {name, partial}
    assert (folder / name).read_text() == "earlier"
    assert (folder / partial).stat().st_mode == (folder / name).stat().st_mode
    assert decode((folder / partial).read_bytes()).decode() == WHOLE_EVENTS


def test_a_partial_output_never_replaces_an_input(sluice, copy, folder):
    (folder / "out.partial.csv").write_text("run,event,x\n1,1,1\n")
    with sluice.start(*copy, folder / "out.partial.csv", "-", *also_to(folder / "out.csv"), **PIPES) as job:
        feed(job, "", "run,event,x,file\n1,1,1,0\n")
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
    assert (folder / "out.partial.csv").read_text() == "run,event,x\n1,1,1\n"
    assert (folder / "out.partial.partial.csv").read_text() == "run,event,x,file\n1,1,1,0\n"


def test_a_compressed_stream_is_ended_properly(sluice, copy, folder):
    os.mkfifo(folder / "out.csv.gz")
    with sluice.start(*copy, "-", *also_to(folder / "out.csv.gz"), **PIPES) as job:
        with (folder / "out.csv.gz").open("rb") as stream:
            feed(job, AND_HALF_OF_ONE, WHOLE_EVENTS)
            job.send_signal(signal.SIGINT)
            assert gzip.decompress(stream.read()).decode() == WHOLE_EVENTS
        assert job.wait(timeout=60) == 130
    assert [path.name for path in folder.iterdir()] == ["out.csv.gz"]


@pytest.fixture
def large_event(sluice, tmp_path):
    """Far more than a pipe holds, so that a signal comes while it is written."""
    if sluice.delays_signals:
        pytest.skip("TSan runs the handler too late for this")
    (tmp_path / "large.csv").write_text("event,x\n" + f"0,{'a' * 1000}\n" * 3000)
    return tmp_path / "large.csv"


@pytest.mark.parametrize("reader", ["reads on", "leaves"])
def test_the_event_in_flight_is_finished(sluice, copy, folder, large_event, reader):
    with sluice.start(*copy, large_event, *also_to(folder / "out.csv"), **PIPES) as job:
        start = job.stdout.read(100)
        job.send_signal(signal.SIGINT)
        if reader == "reads on":
            assert start + job.stdout.read() == large_event.read_bytes()
        else:
            job.stdout.read(500_000)
            job.stdout.close()
        assert job.wait(timeout=60) == 130
    assert (folder / "out.partial.csv").read_bytes() == large_event.read_bytes()


def test_a_second_signal_stops_at_once_and_leaves_no_file(sluice, copy, folder, large_event):
    with sluice.start(*copy, large_event, *also_to(folder / "out.csv"), **PIPES) as job:
        job.stdout.read(100)
        job.send_signal(signal.SIGINT)
        assert len(job.stdout.read(500_000)) == 500_000
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
    assert not list(folder.iterdir())
