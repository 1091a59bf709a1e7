"""sluice verify names each kind of mistake with its line, and finds none in what Sluice ships."""

import json
import random
import re

import pytest
from detector import make_events, records

KINDS = {
    "race": "increment counter maximum neighbour last_writer mixed_atomic captured_variable outside_phase "
    "within_phase across_teams nested_phase copied_block",
    "host memory": "host_pointer host_struct local_pointer constant_table",
    "bounds": "past_size past_array past_pointer before_pointer past_scratch past_local_array past_shared_member "
    "past_shared past_std_array",
    "unwritten": "unwritten_integer unwritten_byte unzeroed unwritten_scratch unwritten_shared",
    "state": "kept_scratch static_counter",
    "order": "placed_by_counter endless_wait",
    "bits": "library_sine library_power bare_sqrt wild_cast wide_shift zero_divisor overflow",
}
MISTAKES = {name: kind for kind, names in KINDS.items() for name in names.split()}
FINDING = re.compile(r"(.+):(\d+): ([a-z ]+): module '(\w+)'(?:, kernel '([^']+)')?, (event \d+) [^:]*:\d+\): (.+)")


@pytest.fixture(autouse=True)
def _needs_watched_builds(sluice):
    if sluice.sanitized:
        pytest.skip("a build with sanitizers has no watched plugins")


@pytest.fixture(scope="module")
def source(sluice):
    return (sluice.root / "test" / "support" / "plugins" / "Wrong.cu").read_text()


@pytest.fixture
def job(sluice, source, tmp_path):
    """Writes a job with one module of the plugin Wrong, and returns the arguments for it."""
    numbers = re.findall(r"\w+", re.search(r"enum Mistake : Index \{(.*?)\}", source, re.DOTALL)[1])

    def write(mistake=None, module="Wrong", events=40):
        rows = [f"{event + 5},{x}" for event in range(events) for x in range(1, 6 + event % 3)]
        (tmp_path / "in.csv").write_text("\n".join(["event,x", *rows, ""]))
        (tmp_path / "job.toml").write_text(f"""
            job.plugins = ['{sluice.build}/test/plugins/Wrong.so']
            source.type = "TableReader"
            modules.out = {{ type = "TableWriter", inputs = ["wrong"], path = "out.csv" }}
            [modules.wrong]
            type = "{module}"
            values = "source"
            {f"mistake = {numbers.index(mistake)}" if mistake else ""}
        """)
        return tmp_path / "job.toml", tmp_path / "in.csv"

    return write


def marks_at(source, line):
    """The words of the comment that ends the statement at that line."""
    return next(text.split("// ")[1].split() for text in source.splitlines()[line - 1 :] if "  // " in text)


def test_the_plugin_has_no_mistake_that_is_not_tried(source):
    listed = re.findall(r"\w+", re.search(r"enum Mistake : Index \{(.*?)\}", source, re.DOTALL)[1])
    assert sorted(listed) == sorted(["none", *MISTAKES])


@pytest.mark.parametrize(("mistake", "kind"), MISTAKES.items())
def test_a_mistake_is_named_with_its_line_and_the_same_way_each_time(sluice, source, job, mistake, kind):
    arguments = job(mistake, events=3 if mistake == "endless_wait" else 3000)
    said = sluice("verify", *arguments, status=1).stdout
    findings = [FINDING.fullmatch(line).groups() for line in said.splitlines()]
    assert findings
    for file, line, found_kind, module, kernel, event, _ in findings:
        assert (found_kind, module, event) == (kind, "wrong", "event 5")
        assert file.endswith("Wrong.cu")
        assert mistake in marks_at(source, int(line))
        assert (kernel is None) == (kind == "state")
    assert sluice("verify", *arguments, "--threads", 3, status=1).stdout == said


def test_a_right_module_passes_and_nothing_is_written(sluice, job, tmp_path):
    result = sluice("verify", *job("none"), "-o", f"{tmp_path}/results/")
    assert not result.stdout
    assert "no findings in 40 events" in result.stderr
    assert "shuffled" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "job.toml"]


@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("KeepsScratch", r"state: .*kernel 'look_up', event 6 .*scratch memory of another event"),
        ("CountsCalls", r"module 'wrong', event \d+ .*results differ"),
        ("RacesInLambda", r"Wrong.cu:(\d+): race: module 'wrong', kernel 'lambda at line \1', event 5"),
    ],
)
def test_state_and_lambdas_are_seen_too(sluice, job, module, words):
    assert re.search(words, sluice("verify", *job(module=module), "--threads", 1, status=1).stdout)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [("host_pointer", "memory of the host"), ("past_size", "outside a view"), ("past_array", "outside a view")],
)
def test_emulated_alone_catches_what_is_cheap(sluice, job, mistake, words):
    assert words in sluice("run", *job(mistake), "--backend", "emulated", status=1).stderr


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        ("y[0] += x[i];", "race"),
        ("y[i] = x.data()[i + 1];", "bounds"),
        ("y[i] = x[i + 1];", "bounds"),
        ("y[i] = int(x[i] * 1e12);", "bits"),
        ("y[i] = x[i];", None),
    ],
)
def test_a_kernel_that_is_compiled_at_run_time_is_watched(sluice, job, tmp_path, statement, kind):
    configuration, table = job()
    (tmp_path / "own.cuh").write_text(
        "SLUICE_KERNEL void own(sluice::Index i, sluice::View<double const> x, sluice::View<double> y) {\n"
        f"  {statement}\n}}\n"
    )
    configuration.write_text("""
        source.type = "TableReader"
        modules.out = { type = "TableWriter", inputs = ["own"] }
        [modules.own]
        type = "Kernel"
        input = "source"
        file = "own.cuh"
        function = "own"
        inputs = ["x"]
        outputs = { y = "float64" }
    """)
    said = sluice("verify", configuration, table, status=1 if kind else 0).stdout
    assert re.match(rf".*own.cuh:2: {kind}: module 'own', kernel '[^']*own[^']*', event 5", said) if kind else not said


def test_what_cannot_be_verified_is_refused(sluice, job, tmp_path):
    configuration, table = job("none")
    assert "must be a file" in sluice("verify", configuration, "-", status=2).stderr
    (tmp_path / "Wrong.so").write_bytes((sluice.build / "test" / "plugins" / "Wrong.so").read_bytes())
    alone = ["--set", f"job.plugins=['{tmp_path}/Wrong.so']"]
    assert "no watched build" in sluice("verify", configuration, table, *alone, status=2).stderr
    table.write_text("event,x\n")
    assert "nothing was verified" in sluice("verify", configuration, table, status=1).stderr


@pytest.mark.parametrize(
    ("configuration", "table", "events"),
    [
        ("config/chain.toml", None, 300),
        ("config/showers.toml", None, 20),
        ("config/trigger.toml", None, 200),
        ("config/clue.toml", "showers", 20),
        ("config/expression.toml", "showers", 20),
        ("docs/examples/calibrate.toml", "showers", 20),
        ("docs/examples/jit/smooth.toml", "showers", 20),
        ("docs/examples/port/job.toml", "raw", 30),
    ],
)
def test_nothing_is_found_in_a_shipped_pipeline(sluice, examples, tmp_path, configuration, table, events):
    arguments = ["--events", events]
    if table == "showers":
        dice = random.Random(1)
        rows = [
            f"{n // 300},{dice.gauss(0, 30)},{dice.gauss(0, 30)},{n % 3},{dice.expovariate(1)}" for n in range(6000)
        ]
        (tmp_path / "hits.csv").write_text("\n".join(["event,x,y,layer,weight", *rows, ""]))
        arguments.append(tmp_path / "hits.csv")
    elif table == "raw":
        (tmp_path / "data.raw").write_bytes(records(make_events(events)))
        arguments.append(tmp_path / "data.raw")
    if configuration.startswith("docs"):
        arguments += ["--set", f"job.plugins=['{examples.built('Examples.so')}', '{examples.built('Detector.so')}']"]
    said = sluice("verify", configuration, *arguments).stderr
    assert f"no findings in {events} events" in said
    assert "not checked" not in said


@pytest.mark.parametrize(
    ("name", "file"),
    [("pixel", "trackml"), ("adl", "cms/Run2012B_SingleMu-1000.parquet"), ("slide", "tiff/CMU-1-Small-Region.svs")],
)
def test_nothing_is_found_in_a_shipped_pipeline_on_real_data(sluice, data, name, file):
    assert "no findings" in sluice("verify", f"config/{name}.toml", data / file).stderr


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_the_report_gives_each_kernels_time(sluice, job, backend, flags, tmp_path):
    sluice("run", *job("none"), *flags, "--backend", backend, "--report", tmp_path / "report.json")
    module = next(
        each for each in json.loads((tmp_path / "report.json").read_text())["modules"] if each["name"] == "wrong"
    )
    assert all(module["kernel_seconds"][kernel] > 0 for kernel in ("start", "by_element", "by_team"))
