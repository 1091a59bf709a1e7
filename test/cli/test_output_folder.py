"""-o as a folder, and pipelines with several writers."""

import pytest

EVENTS = "x,y\n1,2\n"
XS, YS = "event,x\n0,1\n", "event,y\n0,2\n"


@pytest.fixture
def job(sluice, tmp_path):
    """Runs in tmp_path, with a writer of x named 'a' and one of y named 'b'. A writer without a path is given None."""

    def run(paths, *flags, command="run", **options):
        text = "source.type = 'TableReader'\n"
        for (name, path), column in zip(paths.items(), "xy", strict=False):
            text += f"[modules.'{name}']\ntype = 'TableWriter'\ninputs = 'source'\ncolumns = '{column}'\n"
            text += "" if path is None else f"path = {path!r}\n"
        (tmp_path / "job.toml").write_text(text)
        return sluice(command, "job.toml", "-", *flags, cwd=tmp_path, input=EVENTS, **options)

    return run


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("path", [None, "-", "/dev/stdout"])
def test_several_writers_keep_their_file_names_or_get_their_own(job, tmp_path, backend, path):
    job({"a": "elsewhere/xs.csv", "b": path}, "-o", "new/run.1", "--backend", backend)
    assert contents(tmp_path / "new" / "run.1") == {"xs.csv": XS, "b.csv": YS}


def test_one_writer_takes_a_folder_that_exists_or_ends_in_a_slash(job, tmp_path):
    job({"a": None}, "-o", "out.d/")
    job({"a": None}, "-o", "out.d", "--set", "modules.a.path=again.csv")
    assert contents(tmp_path / "out.d") == {"a.csv": XS, "again.csv": XS}
    (tmp_path / "-").mkdir()
    assert job({"a": "xs.csv"}, "-o", "-").stdout == XS


def test_neither_a_check_nor_a_refused_job_creates_the_folder(job, tmp_path):
    job({"a": None, "b": None}, "-o", "out", command="check")
    job({"a": None, "b": None}, "-o", "out", "--backend", "emulated", "--devices", 99, status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(
    ("paths", "output", "cause"),
    [
        ({"a": None, "b": None}, "-", "has 2 writers, so -o needs a folder, not '-'"),
        ({"a": None, "b": None}, "taken.csv", "'taken.csv' is a file"),
        ({"a": None, "b": None}, "taken.csv/deeper", "'taken.csv' is a file"),
        ({"a": None}, "taken.csv/", "'taken.csv' is a file"),
        ({"a": None, "b": None}, "new.CSV.gz", "looks like a file"),
        ({"a": None, "b": None}, "new.parquet", "looks like a file"),
        ({"a": "one/x.csv", "b": "two/x.csv"}, "out", "both write to 'out/x.csv'"),
        ({"a": "b.csv", "b": None}, "out", "both write to 'out/b.csv'"),
        ({"a": None, "b/c": None}, "out", "module 'b/c' needs a path"),
        ({"a": None, "b": 3}, "out", "path must be"),
        ({"a": "-", "b": "/dev/stdout"}, None, "both write to"),
        ({"a": "taken.csv", "b": "./taken.csv"}, None, "both write to"),
        ({"a": "new.csv", "b": "link.csv"}, None, "both write to"),
    ],
)
def test_an_unfit_destination_is_refused_and_nothing_is_touched(job, tmp_path, command, paths, output, cause):
    (tmp_path / "taken.csv").write_text("earlier")
    (tmp_path / "link.csv").symlink_to("new.csv")
    assert cause in job(paths, *(["-o", output] if output else []), command=command, status=2).stderr
    assert {path.name for path in tmp_path.iterdir()} == {"job.toml", "link.csv", "taken.csv"}
    assert (tmp_path / "taken.csv").read_text() == "earlier"


def test_writers_without_paths_pass_a_check_but_need_a_folder_to_run(job):
    assert "is sound" in job({"a": None, "b": None}, command="check").stdout
    assert "module 'b' and module 'a' both write to standard output" in job({"a": None, "b": None}, status=2).stderr


def test_without_the_flag_each_writer_keeps_its_path(job, tmp_path):
    assert job({"a": None, "b": "ys.csv"}).stdout == XS
    assert (tmp_path / "ys.csv").read_text() == YS
    assert job({"a": "/dev/null", "b": "/dev/null"}).stdout == ""
