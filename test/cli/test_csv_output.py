"""Writing CSV through the command."""

import gzip
import os
import random
import resource
import signal
import stat
import subprocess

import pytest

CLUE = ("run", "config/clue.toml", "--backend", "cpu")


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    """Many small events and a large one, which fill several blocks on the way in and out."""
    seeded = random.Random(1)
    sizes = [*(seeded.randrange(1, 40) for _ in range(300)), 20_000]
    rows = (
        f"{event},{seeded.uniform(-900, 900):.2f},{seeded.uniform(-900, 900):.2f},{row % 3},{seeded.random():.6f}\n"
        for event, size in enumerate(sizes)
        for row in range(size)
    )
    path = tmp_path_factory.mktemp("input") / "hits.csv"
    path.write_text("event,x,y,layer,weight\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def expected(sluice, hits):
    output = sluice(*CLUE, hits).stdout
    assert output.count("\n") == hits.read_text().count("\n")
    return output


@pytest.mark.parametrize(("name", "decode"), [("out.csv", bytes), ("OUT.CSV.GZ", gzip.decompress)])
def test_the_bytes_do_not_depend_on_threads_or_batch(sluice, tmp_path, hits, expected, name, decode):
    outputs = set()
    for threads, batch in [(1, 1), (2, 7), (5, 1000)]:
        sluice(*CLUE, hits, "-o", tmp_path / name, "--threads", threads, "--batch", batch)
        outputs.add((tmp_path / name).read_bytes())
    assert len(outputs) == 1
    assert decode(outputs.pop()).decode() == expected


def test_an_output_read_back_gives_itself(sluice, expected):
    assert sluice(*CLUE, "-", input=expected).stdout == expected


def test_columns_that_only_the_writer_asks_for_pass_through_safely(sluice):
    table = 'x;y;=note\n1;1;-3,5\n2;2;=A1\n3;3;"a;""b"""\n'
    output = sluice(*CLUE, "-", "--set", 'modules.output.columns=["x", "=note"]', input=table).stdout
    assert output == 'event,x,\'=note\n0,1,"-3,5"\n0,2,\'=A1\n0,3,"a;""b"""\n'


def test_an_unknown_extension_is_wrong_usage(sluice, tmp_path, hits):
    assert ".csv.gz" in sluice(*CLUE, hits, "-o", tmp_path / "out.xlsx", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_an_output_that_is_an_input_is_refused(sluice, tmp_path):
    (tmp_path / "hits.csv").write_text("1,2,0,1\n")
    (tmp_path / "link.csv").symlink_to("hits.csv")
    assert "also the input" in sluice(*CLUE, tmp_path / "hits.csv", "-o", tmp_path / "link.csv", status=2).stderr
    assert (tmp_path / "hits.csv").read_text() == "1,2,0,1\n"


def test_a_write_that_fails_keeps_the_earlier_output(sluice, tmp_path, hits):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (tmp_path / "out.csv").write_text("earlier")
    result = sluice(*CLUE, hits, "-o", tmp_path / "out.csv", status=1, preexec_fn=limit_file_size)
    assert "out.csv: cannot write" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_fifo_is_written_in_place(sluice, tmp_path, hits, expected):
    os.mkfifo(tmp_path / "pipe")
    job = sluice.start(*CLUE, hits, "-o", tmp_path / "pipe")
    assert (tmp_path / "pipe").read_text() == expected
    assert job.wait(timeout=60) == 0
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_an_open_descriptor_is_written_where_it_stands(sluice, tmp_path, hits, expected):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        assert sluice.start(*CLUE, hits, "-o", "/dev/fd/1", stdout=log).wait(timeout=60) == 0
    assert (tmp_path / "log").read_text() == "earlier\n" + expected


def test_an_interrupt_ends_the_wait_for_a_stalled_reader(sluice, hits):
    with sluice.start(*CLUE, hits, stdout=subprocess.PIPE) as job:
        job.stdout.read(1)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
