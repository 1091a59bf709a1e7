"""Runs in CSV files, through the command."""

import pytest

CLUE = ("run", "config/clue.toml", "--set", 'modules.output.columns=["x"]')
HITS = "event,x,y,run\n1,1,0,7\n1,2,0,7\n1,3,0,18446744073709551615\n2,4,0,7\n"
OUTPUT = "run,event,x\n7,1,1\n7,1,2\n18446744073709551615,1,3\n7,2,4\n"


@pytest.mark.parametrize("batch", [1, 8])
def test_runs_pass_from_the_reader_to_the_first_column(sluice, backend, batch):
    result = sluice(*CLUE, "-", "--backend", backend, "--batch", batch, input=HITS)
    assert result.stdout == OUTPUT
    assert "3 events" in result.stderr


def test_repeated_events_keep_their_run(sluice, backend):
    flags = ("--backend", backend, "--set", "source.type=RepeatReader", "--events", 4)
    output = sluice(*CLUE, "-", *flags, input=HITS).stdout
    assert output == "run,event,x\n7,0,1\n7,0,2\n18446744073709551615,1,3\n7,2,4\n7,3,1\n7,3,2\n"


@pytest.mark.parametrize("batch", [1, 8])
@pytest.mark.parametrize("order", [1, -1])
def test_a_job_with_runs_in_only_some_files_fails(sluice, tmp_path, backend, batch, order):
    files = [tmp_path / "with.csv", tmp_path / "without.csv"]
    files[0].write_text(HITS)
    files[1].write_text("event,x,y\n9,1,1\n")
    result = sluice(
        *CLUE, *files[::order], "-o", tmp_path / "out.csv", "--backend", backend, "--batch", batch, status=1
    )
    assert f"of {files[0]} has a run, but event 9 of {files[1]} has none" in result.stderr
    assert sorted(tmp_path.iterdir()) == files


def test_the_run_is_never_written_twice(sluice):
    result = sluice(*CLUE, "-", "--set", 'modules.output.columns=["run", "x"]', input=HITS, status=1)
    assert "a column 'run' of its own" in result.stderr
    assert result.stdout == ""


def test_files_named_in_a_configuration_lie_beside_it(sluice, tmp_path):
    (tmp_path / "a.csv").write_text(HITS)
    (tmp_path / "job.toml").write_text(
        'source = {type = "TableReader", files = ["a.csv", "a.csv"]}\n'
        'modules.output = {type = "TableWriter", inputs = ["source"], columns = ["x"], path = "out.csv"}\n'
    )
    sluice("run", tmp_path / "job.toml")
    assert (tmp_path / "out.csv").read_text().startswith("run,event,x,file\n7,1,1,0\n")
    assert "also the input" in sluice("run", tmp_path / "job.toml", "-o", tmp_path / "a.csv", status=2).stderr
