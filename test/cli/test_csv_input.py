"""Reading CSV through the command."""

import gzip
import os
import signal
import subprocess

import pytest

CLUE = ("run", "config/clue.toml", "--backend", "cpu")
HEADER = "event,x,y,layer,weight,rho,delta,nearest_higher,is_seed,cluster"
CLEAN = "x,y,layer,weight\n1.5,2,0,4.25\n2,2.5,0,1\n-40,7,1,0.5\n"


def events_csv(events, rows=3):
    lines = (f"{event},{row}.5,{event % 7},0,2\n" for event in range(events) for row in range(rows))
    return "event,x,y,layer,weight\n" + "".join(lines)


def column(output, name):
    header, *rows = (line.split(",") for line in output.splitlines())
    return [row[header.index(name)] for row in rows]


@pytest.fixture(scope="module")
def clean_output(sluice):
    output = sluice(*CLUE, "-", input=CLEAN).stdout
    assert output.startswith(HEADER + "\n0,1.5,2,0,4.25,4.75,inf,-1,1,0\n")
    return output


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.partition("\n")[2].encode(), id="no header"),
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), id="byte-order mark and CRLF"),
        pytest.param(CLEAN.replace(",", "\t").encode("utf-16"), id="UTF-16 and tabs"),
        pytest.param(("sep=;\n" + CLEAN.upper().replace(",", ";").replace(".", ",")).encode(), id="decimal commas"),
        pytest.param(("# " + CLEAN.replace(",", "  ")).encode(), id="numpy"),
        pytest.param(gzip.compress(CLEAN[:25].encode()) + gzip.compress(CLEAN[25:].encode()), id="gzip members"),
    ],
)
def test_another_form_gives_the_clean_result(sluice, tmp_path, clean_output, content):
    (tmp_path / "hits.csv").write_bytes(content)
    assert sluice(*CLUE, tmp_path / "hits.csv").stdout == clean_output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode() + b"1,2,0\n", "hits.csv:5: ragged row"),
        (CLEAN.encode() + b"1,2,0.5,1\n", "hits.csv:5: column 'layer': '0.5' is not a whole number"),
        (b"x,z\n1,2\n", "hits.csv:1: missing column 'y'"),
        (b"event,x,y\n1,0,0\n2,0,0\n1,0,0\n", "hits.csv:4: event 1 comes back"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-6], "hits.csv: the gzip data is truncated"),
        (bytes(range(256)), "hits.csv:1: this is binary data"),
        (b"", "hits.csv:1: the file is empty"),
    ],
    ids=["ragged", "fractional layer", "missing column", "event comes back", "truncated gzip", "binary", "empty"],
)
def test_a_bad_file_fails_and_leaves_no_output(sluice, tmp_path, content, message):
    (tmp_path / "hits.csv").write_bytes(content)
    assert message in sluice(*CLUE, tmp_path / "hits.csv", "-o", tmp_path / "out.csv", status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["hits.csv"]


def test_the_encoding_is_any_that_iconv_knows(sluice, tmp_path, clean_output):
    (tmp_path / "hits.csv").write_bytes(CLEAN.encode("utf-16-be"))
    job = (*CLUE, tmp_path / "hits.csv")
    assert sluice(*job, "--set", "source.encoding=UTF-16BE").stdout == clean_output
    assert "set the reader's encoding" in sluice(*job, status=1).stderr
    assert "iconv -l" in sluice(*job, "--set", "source.encoding=runes", status=2).stderr


def test_a_header_alone_gives_a_header_alone(sluice):
    for header in ("x,y\n", "event,x,y\n"):
        assert sluice(*CLUE, "-", input=header).stdout == HEADER + "\n"


def test_several_inputs_are_numbered_by_their_place(sluice, tmp_path):
    (tmp_path / "plain.csv").write_text("x,y\n1,1\n")
    (tmp_path / "numbered.csv").write_text("event,x,y\n9,1,1\n0,1,1\n")
    output = sluice(*CLUE, tmp_path / "plain.csv", tmp_path / "numbered.csv", "-", input="1,1,0,1\n").stdout
    assert column(output, "event") == ["0", "9", "0", "2"]
    assert column(output, "file") == ["0", "1", "1", "2"]


@pytest.mark.parametrize("threads", [1, 4])
def test_a_bad_line_fails_only_a_job_that_reaches_it(sluice, tmp_path, threads):
    (tmp_path / "hits.csv").write_text(events_csv(50) + "50,oops,0,0,1\n51,1\n")
    job = (*CLUE, tmp_path / "hits.csv", tmp_path / "absent.csv", "--threads", threads)
    assert column(sluice(*job, "--events", 50).stdout, "event")[-1] == "49"
    assert "hits.csv:152: column 'x': 'oops'" in sluice(*job, status=1).stderr


def test_a_job_without_input_or_with_stdin_twice_is_wrong_usage(sluice):
    assert "no input" in sluice(*CLUE, status=2).stderr
    assert "only once" in sluice(*CLUE, "-", "-", status=2).stderr


@pytest.mark.parametrize("threads", [1, 4])
def test_an_event_comes_out_while_its_pipe_is_still_open(sluice, backend, threads):
    flags = ("--backend", backend, "--threads", threads)
    with sluice.start(*CLUE, "-", *flags, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdin.write(b"event,x,y\n4,1,1\n5,2,2\n")
        job.stdin.flush()
        assert job.stdout.readline().startswith(b"event,")
        assert job.stdout.readline().startswith(b"4,1,1,")
        job.stdin.close()
        assert job.stdout.read().startswith(b"5,2,2,")
    assert job.returncode == 0


def test_an_interrupt_ends_the_wait_for_a_pipe_and_keeps_the_earlier_output(sluice, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "out.csv").write_text("earlier")
    job = sluice.start(*CLUE, tmp_path / "pipe", "-o", tmp_path / "out.csv")
    with (tmp_path / "pipe").open("wb", buffering=0) as pipe:
        pipe.write(events_csv(1).encode())
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "pipe"]


def test_the_repeat_reader_cycles_through_its_events(sluice, tmp_path, backend):
    (tmp_path / "hits.csv").write_text("event,x,y,note\n7,1,0,a\n7,2,0,b\n8,3,0,c\n")
    job = ("run", "config/clue.toml", tmp_path / "hits.csv", "--backend", backend, "--batch", 3)
    job += ("--set", "source.type=RepeatReader", "--set", 'modules.output.columns=["x", "note", "cluster"]')
    assert column(sluice(*job).stdout, "x") == list("123")
    output = sluice(*job, "--events", 5).stdout
    assert column(output, "event") == list("00122344")
    assert column(output, "x") == list("12312312")
    assert column(output, "note") == list("abcabcab")


@pytest.fixture
def doubling(tmp_path):
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.twice = {type = 'Define', input = 'source', columns = {y = '2 * x'}}
        modules.out = {type = 'TableWriter', inputs = ['twice']}
    """)
    return tmp_path / "job.toml"


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(["0", "b"], "event,index,x,y\n1,0,2,4\n1,b,3,6\n"), (["0", "1"], "event,x,y\n1,2,4\n1,3,6\n")],
)
def test_the_labels_of_pandas_rows_pass_through_an_expression(sluice, doubling, labels, expected):
    job = sluice.start("run", doubling, "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    job.stdin.write(f",event,x\r\n{labels[0]},1,2\r\n")
    job.stdin.flush()
    with pytest.raises(subprocess.TimeoutExpired):
        job.wait(0.2)
    assert job.communicate(f"{labels[1]},1,3\r\n")[0] == expected


@pytest.mark.parametrize(
    ("texts", "place"),
    [
        ([",x\n0,1\n", ",x\n#00ff00,2\n"], "1.csv:2"),
        ([",,x\na,u,1\n"], "0.csv:2"),
        (["x,\n1,\n2,note\n"], "0.csv:3"),
        ([",x\n" + "0,1\n" * 3000 + "total,9\n" + "0,1\n" * 3000], "0.csv:3002"),
    ],
)
def test_a_job_that_writes_all_columns_drops_no_value_of_one_without_a_name(sluice, doubling, tmp_path, texts, place):
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.csv").write_text(text)
    result = sluice("run", doubling, tmp_path / "*.csv", status=1)
    assert f"{place}: a value stands in a column without a name" in result.stderr
