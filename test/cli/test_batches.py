"""Which way the bundled modules are recorded, and how large batches get."""

import json

import pytest

TINY_CHAIN = ["config/chain.toml", "--set", "source.min_size=1", "--set", "source.max_size=8"]


@pytest.fixture
def report(sluice, backend, tmp_path):
    def run(*arguments, **options):
        sluice("run", *arguments, "--backend", backend, "--report", tmp_path / "report.json", **options)
        return json.loads((tmp_path / "report.json").read_text())

    return run


def ways(report):
    return {module["name"]: (module["recording"], module["recording_reason"]) for module in report["modules"]}


def recorded_once(report):
    """Without the modules that take whole batches in any case."""
    return {name for name, (way, _) in ways(report).items() if way == "once per batch"} - {"source", "check", "gains"}


def test_the_chain_is_recorded_once_unless_the_job_forbids_it(report):
    steps = {f"step{i + 1}" for i in range(10)}
    assert recorded_once(report(*TINY_CHAIN, "--events", 128)) == steps
    forbidden = report(*TINY_CHAIN, "--events", 128, "--set", "job.recording=per_event")
    assert not recorded_once(forbidden)
    assert all("job.recording" in ways(forbidden)[step][1] for step in steps)


def test_the_trigger_is_recorded_once_and_writes_the_same_bytes_either_way(report, tmp_path):
    flags = ["config/trigger.toml", "--events", 320, "--batch", 64]
    once = report(*flags, "-o", tmp_path / "once")
    assert recorded_once(once) == {"hits", "clue", "energies", "trigger", "histogram", "clusters", "kept", "spectrum"}
    report(*flags, "-o", tmp_path / "each", "--set", "job.recording=per_event")
    files = [{file.name: file.read_bytes() for file in (tmp_path / way).iterdir()} for way in ("once", "each")]
    assert len(files[0]) == 3
    assert files[0] == files[1]


def test_a_cut_and_a_histogram_are_recorded_once(report, tmp_path):
    (tmp_path / "job.toml").write_text("""
        source.type = 'TableReader'
        modules.derive = {type = 'Define', input = 'source', columns = {r = '2 * x'}}
        modules.cut = {type = 'Select', input = 'derive', where = 'r > 2'}
        modules.histogram = {type = 'ColumnHistogram', input = 'cut', column = 'r', bins = 2, low = 0, high = 10}
        modules.out = {type = 'AccumulatorWriter', input = 'histogram'}
    """)
    (tmp_path / "in.csv").write_text("event,x\n1,0.5\n1,1.5\n2,0.5\n3,4.5\n3,3.5\n")
    done = report(tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "out.csv")
    assert recorded_once(done) == {"derive", "cut", "histogram", "out"}
    assert [line.split(",")[-1] for line in (tmp_path / "out.csv").read_text().split()[1:]] == ["0", "1", "2", "0"]


def test_batches_of_tiny_events_grow_unless_their_size_is_set(sluice, report):
    if sluice.sanitized:
        pytest.skip("a batch grows only while the host is quick with it")
    assert report(*TINY_CHAIN, "--events", 100_000)["batch"] > report(*TINY_CHAIN, "--events", 2)["batch"]
    assert report(*TINY_CHAIN, "--events", 20_000, "--batch", 100)["batch"] == 100


def test_the_manuals_modules_for_a_whole_batch_square_each_row(sluice, examples, backend, tmp_path):
    (tmp_path / "job.toml").write_text(f"""
        job.plugins = ['{examples.built("Examples.so")}']
        source.type = 'FourRows'
        modules.square = {{type = 'SquareAll', input = 'source'}}
        modules.out = {{type = 'TableWriter', inputs = ['square']}}
    """)
    result = sluice("run", tmp_path / "job.toml", "--backend", backend, "--events", 7, "--batch", 3)
    assert result.stdout.split() == ["event,value", *(f"{row // 4},{row * row}" for row in range(28))]
