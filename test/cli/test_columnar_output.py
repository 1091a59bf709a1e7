"""Writing Parquet, Arrow and ROOT, their provenance, and `sluice inspect`."""

import json
import re
import resource
import signal
import subprocess

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import tables
import uproot
from tables import CLUE

pytestmark = pytest.mark.usefixtures("with_uproot")

EVENTS = tables.make_events()
LISTS = ["--set", "modules.output.shape=lists"]
NTUPLE = ["--set", "modules.output.root_class=RNTuple"]


@pytest.fixture(scope="module")
def hits(tmp_path_factory):
    return tables.write(EVENTS, tmp_path_factory.mktemp("hits") / "lists.parquet")


@pytest.fixture(scope="module")
def clusters(sluice, hits):
    sluice("run", CLUE, hits, "-o", hits.with_name("clusters.csv"))
    return hits.with_name("clusters.csv")


def require_clusters(found, clusters):
    expected = pd.read_csv(clusters)
    for name in expected:
        values = np.asarray(found[name])
        assert np.array_equal(values, expected[name].astype(values.dtype)), name
    assert [np.asarray(found[name]).dtype for name in ("event", "rho", "cluster")] == ["u8", "f4", "i4"]


@pytest.mark.parametrize(
    ("name", "readers"),
    [
        ("out.parquet", [pq.read_table, pd.read_parquet, pl.read_parquet, ak.from_parquet]),
        ("out.arrow", [pyarrow.feather.read_table, pd.read_feather, pl.read_ipc, ak.from_feather]),
    ],
)
def test_other_libraries_read_the_rows(sluice, backend, hits, clusters, tmp_path, name, readers):
    sluice("run", CLUE, hits, "-o", tmp_path / name, "--backend", backend)
    for read in readers:
        require_clusters(read(tmp_path / name), clusters)
    sluice("compare", clusters, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "flags", "read"),
    [
        ("out.parquet", LISTS, ak.from_parquet),
        ("out.feather", LISTS, lambda path: ak.from_arrow(pl.read_ipc(path).to_arrow())),
        ("out.root", [], lambda path: uproot.open(path)["events"].arrays(filter_name="/^(?!n_rows)/")),
        ("out.root", NTUPLE, lambda path: uproot.open(path)["events"].arrays()),
    ],
)
def test_other_libraries_read_the_lists_with_their_empty_events(sluice, hits, clusters, tmp_path, name, flags, read):
    sluice("run", CLUE, hits, "-o", tmp_path / name, *flags)
    found = read(tmp_path / name)
    assert found.event.tolist() == EVENTS.event.tolist()
    require_clusters({key: ak.flatten(ak.broadcast_arrays(found[key], found.x)[0]) for key in found.fields}, clusters)
    sluice("compare", clusters, tmp_path / name)


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_the_bytes_depend_on_no_backend_thread_count_or_batch(sluice, backend, hits, tmp_path, name):
    sluice("run", CLUE, hits, "-o", tmp_path / name, "--backend", "cpu", "--threads", 1, "--batch", 1)
    expected = (tmp_path / name).read_bytes()
    sluice("run", CLUE, hits, "-o", tmp_path / name, "--backend", backend, "--threads", 4, "--batch", 7)
    assert (tmp_path / name).read_bytes() == expected


@pytest.mark.parametrize(("name", "flags"), [("a.parquet", []), ("a.arrow", []), ("a.root", ["root_class=RNTuple"])])
def test_a_csv_file_comes_back_whole_from_each_format(sluice, tmp_path, name, flags):
    text = f'run,event,id,big,real,zip,note\n1,2,-3,{2**64 - 1},0.1,007,"a,""b"\n1,4,{2**60 + 1},0,2,10,é\n'
    (tmp_path / "in.csv").write_text(text)
    sluice("convert", tmp_path / "in.csv", tmp_path / name, *(f"--set=modules.output.{flag}" for flag in flags))
    sluice("convert", tmp_path / name, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == text
    types = re.findall(r"^  \w+ +(?:list of )?(\w+)$", sluice("inspect", tmp_path / name).stdout, re.MULTILINE)
    assert types == ["uint64", "uint64", "int64", "uint64", "float64", "text", "text"]


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow", "out.root"])
def test_a_job_without_events_writes_its_columns(sluice, tmp_path, name):
    sluice("run", CLUE, "-", "-o", tmp_path / name, input="event,x,y\n")
    assert sluice("run", CLUE, tmp_path / name).stdout == sluice("run", CLUE, "-", input="event,x,y\n").stdout


def test_a_long_table_has_several_row_groups(sluice, tmp_path):
    rows = np.arange(1_200_000)
    pq.write_table(pa.table({"event": rows // 1000, "n": rows}), tmp_path / "in.parquet")
    sluice("convert", tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_metadata(tmp_path / "out.parquet").num_row_groups > 1
    assert np.array_equal(pq.read_table(tmp_path / "out.parquet")["n"], rows)


@pytest.mark.parametrize(
    ("name", "read_record"),
    [
        ("out.parquet", lambda path: pq.read_metadata(path).metadata[b"sluice"]),
        ("out.arrow", lambda path: pyarrow.feather.read_table(path).schema.metadata[b"sluice"]),
        ("out.root", lambda path: str(uproot.open(path)["sluice"])),
    ],
)
def test_a_file_says_what_made_it(sluice, hits, tmp_path, name, read_record):
    sluice("run", CLUE, hits, "-o", tmp_path / name, "--set", "modules.clue.dc=0.1", "--seed", 9, *LISTS)
    version = sluice("--version").stdout.split()[1]
    record = json.loads(read_record(tmp_path / name))
    assert (record["format_version"], record["sluice_version"], record["seed"]) == (1, version, 9)
    assert [module["type"] for module in record["modules"].values()] == ["TableReader", "Clue", "TableWriter"]
    assert record["modules"]["source"]["parameters"]["files"] == ["lists.parquet"]
    assert record["modules"]["clue"]["parameters"]["dc"] == 0.1
    shown = " ".join(sluice("inspect", tmp_path / name).stdout.split())
    for words in (
        "events 40",
        "rho list of float32",
        f"Sluice {version}",
        "format version 1",
        "clue (Clue)",
        "dc = 0.1",
    ):
        assert words in shown


@pytest.mark.parametrize("name", ["pyarrow.csv", "groups.parquet", "lz4.feather", "flat-tree.root"])
def test_inspect_counts_the_rows_and_events_of_any_table(sluice, tmp_path, name):
    shown = " ".join(sluice("inspect", tables.write(EVENTS, tmp_path / name)).stdout.split())
    assert f"rows {ak.count(EVENTS.x)} events {np.count_nonzero(ak.num(EVENTS.x))} columns event" in shown
    assert shown.endswith("It has no provenance.")


@pytest.mark.parametrize(("record", "message"), [('{"format_version": 2}', "a later Sluice"), ("[1", "is damaged")])
def test_a_record_that_cannot_be_read_is_named_and_keeps_no_job_from_the_rows(sluice, tmp_path, record, message):
    pq.write_table(pa.table({"x": [1], "y": [2]}, metadata={"sluice": record}), tmp_path / "in.parquet")
    assert message in sluice("inspect", tmp_path / "in.parquet", status=1).stderr
    assert sluice("run", CLUE, tmp_path / "in.parquet").stdout.splitlines()[1].startswith("0,1,2,")


def test_a_files_text_cannot_steer_the_terminal(sluice, tmp_path):
    shown = sluice("inspect", tables.write_parquet(tmp_path / "in.parquet", **{"a\x1b[2J": [1]})).stdout
    assert "[2J" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("name", "flags"), [("out.csv", []), ("out.parquet", []), ("out.arrow", []), ("out.root", []), ("out.root", NTUPLE)]
)
@pytest.mark.parametrize("share", [0.3, 0.999])
def test_a_full_disk_fails_and_harms_no_earlier_output(sluice, hits, tmp_path, name, flags, share):
    job = ["run", CLUE, hits, "-o", tmp_path / name, *flags]
    sluice(*job)
    before = tables.contents(tmp_path)
    room = int(len(before[name]) * share)
    result = sluice(*job, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert f"{tmp_path / name}: cannot write" in result.stderr
    assert tables.contents(tmp_path) == before


@pytest.mark.parametrize("extension", ["parquet", "arrow", "root"])
def test_an_interrupt_keeps_a_valid_file_that_knows_it_is_partial(sluice, tmp_path, extension):
    (tmp_path / "job.toml").write_text(f"""
        source.type = 'TableReader'
        modules.echo = {{type = 'TableWriter', inputs = 'source', columns = ['x']}}
        modules.file = {{type = 'TableWriter', inputs = 'source', columns = ['x'], path = 'out.{extension}'}}
    """)
    rows = "--set=modules.file.shape=rows"
    with sluice.start("run", tmp_path / "job.toml", "-", rows, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdin.write(b"event,x\n1,a\n2,b\n")
        job.stdin.flush()
        written = job.stdout.read(len("event,x\n1,a\n"))
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=60) == 130
    kept = (tmp_path / f"out.partial.{extension}").rename(tmp_path / f"kept.{extension}")
    sluice("convert", kept, tmp_path / "kept.csv")
    assert (tmp_path / "kept.csv").read_bytes() == written
    assert "it is partial" in sluice("merge", kept, "-o", tmp_path / "all.parquet", status=1).stderr
