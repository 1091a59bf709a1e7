"""`--shard` and `sluice merge`."""

import gzip
import json
import os
import shutil
import subprocess

import pyarrow.parquet as pq
import pytest
import tables
import trackml
from detector import charges, make_events, records
from tables import CLUE, contents

pytestmark = pytest.mark.usefixtures("with_uproot")

EVENTS = tables.make_events()
TRIGGER = ["config/trigger.toml", "--events", 70, "--set", "source.events_per_run=15", "--seed", 5]


@pytest.fixture
def run_shards(sluice, tmp_path):
    def run(name, *job, count=3):
        parts = [tmp_path / f"part{index}{name}" for index in range(count)]
        for index, part in enumerate(parts):
            sluice("run", *job, "--shard", f"{index}/{count}", "-o", part)
        return parts

    return run


@pytest.fixture
def hits(tmp_path):
    return tables.write(EVENTS, tmp_path / "pyarrow.csv")


@pytest.mark.parametrize("name", ["pyarrow.csv", "groups.parquet", "lists.parquet", "lz4.feather", "stream.arrows"])
def test_three_shards_merged_give_the_bytes_of_one_process(sluice, run_shards, backend, tmp_path, name):
    job = [CLUE, tables.write(EVENTS, tmp_path / name), "--backend", backend]
    parts = run_shards(".csv", *job)
    sluice("merge", *reversed(parts), "-o", tmp_path / "all.csv")
    whole = sluice("run", *job).stdout
    assert (tmp_path / "all.csv").read_text() == whole
    assert all(part.stat().st_size > len(whole) / 10 for part in parts)


@pytest.mark.parametrize("extension", [".csv.gz", ".parquet", ".arrow", ".root"])
def test_each_format_merges_into_what_one_process_writes(sluice, run_shards, tmp_path, extension):
    job = [CLUE, tables.write(EVENTS, tmp_path / "tree.root")]
    sluice("merge", *run_shards(extension, *job), "-o", tmp_path / f"all{extension}")
    sluice("run", *job, "-o", tmp_path / f"whole{extension}")
    sluice("compare", tmp_path / f"all{extension}", tmp_path / f"whole{extension}")
    merged, whole = (sluice("inspect", tmp_path / f"{name}{extension}").stdout for name in ("all", "whole"))
    assert merged.partition("\nrows")[2] == whole.partition("\nrows")[2] != ""


def test_files_that_cannot_be_cut_are_dealt_out_whole_and_keep_their_numbers(sluice, run_shards, hits, tmp_path):
    inputs = [tmp_path / "a.csv.gz", tmp_path / "b.csv", hits, tmp_path / "c.parquet", tmp_path / "d.csv"]
    inputs[0].write_bytes(gzip.compress(hits.read_bytes()))
    inputs[1].write_text("x,y\n" + "1,2\n" * 500)
    tables.write_parquet(inputs[3], x=[1, 2, 3], y=[0, 0, 0])
    inputs[4].write_text("event,x,y\n")
    sluice("merge", *run_shards(".csv", CLUE, *inputs, count=7), "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == sluice("run", CLUE, *inputs).stdout


@pytest.mark.parametrize("extension", [".csv", ".parquet"])
@pytest.mark.parametrize("flags", [[], ["--events", 1]])
def test_there_may_be_more_shards_than_events(sluice, run_shards, tmp_path, extension, flags):
    (tmp_path / "in.csv").write_text("run,event,x,y\n1,1,0,0\n2,1,5,5")
    job = [CLUE, tmp_path / "in.csv", *flags]
    sluice("merge", *run_shards(extension, *job, count=5), "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == sluice("run", *job).stdout


def test_random_streams_runs_and_accumulators_are_those_of_the_whole_job(sluice, run_shards, backend, tmp_path):
    job = [*TRIGGER, "--backend", backend]
    sluice("merge", *run_shards("", *job), "-o", tmp_path / "all")
    sluice("run", *job, "-o", tmp_path / "whole")
    assert contents(tmp_path / "all") == contents(tmp_path / "whole")
    assert len((tmp_path / "all" / "kept.csv").read_text().splitlines()) == 6


def test_accumulators_merge_from_parquet_too(sluice, run_shards, tmp_path):
    job = [*TRIGGER, "--set", "modules.spectrum.path=spectrum.parquet"]
    sluice("merge", *(part / "spectrum.parquet" for part in run_shards("", *job)), "-o", tmp_path / "all.parquet")
    sluice("run", *job, "-o", tmp_path / "whole")
    assert pq.read_table(tmp_path / "all.parquet") == pq.read_table(tmp_path / "whole" / "spectrum.parquet")


def test_efficiencies_merge_exactly(sluice, run_shards, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    trackml.write_detector(folder)
    for event in range(4):
        trackml.write_event(folder, event, trackml.collide([10 * event], event))
    sluice("merge", *run_shards("", "config/pixel.toml", folder), "-o", tmp_path / "all")
    sluice("run", "config/pixel.toml", folder, "-o", tmp_path / "whole")
    assert contents(tmp_path / "all") == contents(tmp_path / "whole")


def test_the_manuals_array_script_gives_parts_that_merge(sluice, tmp_path):
    shutil.copy(sluice.root / CLUE, tmp_path)
    (tmp_path / "hits").mkdir()
    tables.write(EVENTS, tmp_path / "hits" / "groups.parquet")
    for task in range(3):
        slurm = {"SLURM_ARRAY_TASK_ID": str(task), "SLURM_ARRAY_TASK_COUNT": "3"}
        environment = os.environ | slurm | {"PATH": f"{sluice.program.parent}:{os.environ['PATH']}"}
        subprocess.run(["bash", sluice.root / "docs/examples/array.sbatch"], cwd=tmp_path, env=environment, check=True)
    for parts in (tmp_path.glob("parts/*"), [tmp_path / "parts"]):
        sluice("merge", *parts, "-o", tmp_path / "all.csv")
        assert (tmp_path / "all.csv").read_text() == sluice("run", CLUE, tmp_path / "hits").stdout


def test_raw_records_are_shared_out(sluice, run_shards, tmp_path):
    events = make_events(60)
    (tmp_path / "a.raw").write_bytes(records(events[:45]))
    (tmp_path / "b.raw").write_bytes(records(events[45:]))
    plugin = f"job.plugins=['{sluice.build}/examples/Detector.so']"
    job = ["docs/examples/port/job.toml", tmp_path / "a.raw", tmp_path / "b.raw", "--set", plugin]
    parts = run_shards(".csv", *job)
    sluice("merge", *parts, "-o", tmp_path / "all.csv")
    merged = (tmp_path / "all.csv").read_text()
    assert merged == sluice("run", *job).stdout
    assert [line.rpartition(",")[0] for line in merged.splitlines()] == charges(events).splitlines()
    assert all(len(part.read_text().splitlines()) > 5 for part in parts)


def test_a_shard_parses_only_its_own_rows_and_names_their_lines(sluice, hits, tmp_path):
    lines = hits.read_text().splitlines(keepends=True)
    lines[-3] = lines[-3].replace(",", ",oops", 1)
    hits.write_text("".join(lines))
    sluice("run", CLUE, hits, "--shard", "0/3", "--report", tmp_path / "report.json")
    assert 5 < json.loads((tmp_path / "report.json").read_text())["events"] < 20
    assert f"{hits}:{len(lines) - 2}: column 'x'" in sluice("run", CLUE, hits, "--shard", "2/3", status=1).stderr


@pytest.mark.parametrize("extension", [".csv", ".parquet", ".arrow"])
def test_a_missing_repeated_foreign_or_cut_shard_is_refused(sluice, run_shards, hits, tmp_path, extension):
    first, second, third = run_shards(extension, CLUE, hits)
    output = tmp_path / f"all{extension}"
    output.write_text("earlier")

    def refusal(*parts):
        return sluice("merge", *parts, "-o", output, status=1).stderr

    assert "shard 1/3 is missing" in refusal(first, third)
    assert "is repeated" in refusal(first, second, third, second)
    for file in tmp_path.glob("part1*"):
        shutil.copy(file, file.with_name(file.name.replace("part1", "copy")))
    assert "shard 1 is repeated" in refusal(first, second, third, tmp_path / f"copy{extension}")
    sluice("run", CLUE, hits, "--shard", "1/3", "-o", second, "--set", "modules.clue.dc=6")
    assert '"/modules/clue/parameters/dc"' in refusal(first, second, third)
    sluice("run", CLUE, hits, "-o", second)
    assert f"{second}: it is not known to be a shard" in refusal(first, second, third)
    os.truncate(third, third.read_bytes().rindex(b"\n", 0, -1) + 1)
    assert str(third) in refusal(first, tmp_path / f"copy{extension}", third)
    assert output.read_text() == "earlier"


def test_shards_of_an_input_that_has_changed_are_refused(sluice, run_shards, hits, tmp_path):
    parts = run_shards(".csv", CLUE, hits)
    tables.write(tables.make_events(seed=2), hits)
    sluice("run", CLUE, hits, "--shard", "2/3", "-o", parts[2])
    assert "sizes of their inputs" in sluice("merge", *parts, "-o", tmp_path / "all.csv", status=1).stderr


def test_what_an_interrupt_left_is_passed_over_once_that_shard_has_run_again(sluice, run_shards, hits, tmp_path):
    parts = run_shards(".parquet", CLUE, hits)
    partial = shutil.copy(parts[1], parts[1].with_suffix(".partial.parquet"))
    assert "it is partial" in sluice("merge", parts[0], partial, parts[2], "-o", tmp_path / "all.csv", status=1).stderr
    sluice("merge", *parts, partial, "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == sluice("run", CLUE, hits).stdout


def test_lists_with_a_dot_in_their_name_keep_it_when_merged(sluice, run_shards, tmp_path):
    table = tables.write_parquet(tmp_path / "in.parquet", event=[0, 1, 2], pos=[{"x": 1.5}] * 3)
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.out = {type = 'TableWriter', inputs = ['source'], shape = 'lists'}
    """)
    sluice("merge", *run_shards(".parquet", tmp_path / "job.toml", table), "-o", tmp_path / "all.parquet")
    assert pq.read_table(tmp_path / "all.parquet").to_pydict() == {"event": [0, 1, 2], "pos.x": [[1.5]] * 3}


def test_an_event_that_spans_several_shards_is_run_once(sluice, run_shards, tmp_path):
    (tmp_path / "long.csv").write_text("event,x,y\n0,0,0\n" + "".join(f"1,{x}00,0\n" for x in range(9000)) + "2,0,0\n")
    sluice("merge", *run_shards(".csv", CLUE, tmp_path / "long.csv", count=5), "-o", tmp_path / "all.csv")
    assert (tmp_path / "all.csv").read_text() == sluice("run", CLUE, tmp_path / "long.csv").stdout


def test_tables_that_are_no_shards_are_joined_as_they_are_named(sluice, tmp_path):
    for name, text in {"a.csv": "event,x\n1,2\n", "b.csv": "event,x\n0,3\n", "c.csv": "event,y\n4,5\n"}.items():
        (tmp_path / name).write_text(text)
    sluice("merge", "b.csv", "a.csv", "-o", "all.csv", cwd=tmp_path)
    assert (tmp_path / "all.csv").read_text() == "event,x\n0,3\n1,2\n"
    assert "its columns are not" in sluice("merge", "a.csv", "c.csv", "-o", "all.csv", cwd=tmp_path, status=1).stderr
    assert "is also the input" in sluice("merge", "a.csv", "b.csv", "-o", "a.csv", cwd=tmp_path, status=2).stderr


@pytest.mark.parametrize("shard", ["3/3", "1", "-1/2", "0/0", "a/b", "1/2/3"])
def test_a_wrong_shard_is_refused(sluice, shard):
    assert "I/N" in sluice("run", "config/showers.toml", f"--shard={shard}", status=2).stderr


def test_a_pipe_cannot_be_shared_out(sluice):
    assert "no plain file" in sluice("run", CLUE, "-", "--shard", "0/2", input="x,y\n0,0\n", status=2).stderr
