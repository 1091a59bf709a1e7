"""scripts/validate."""

import base64
import html
import json
import re
import subprocess
import sys

import pytest

TOOLS = ["memcheck", "initcheck", "synccheck", "racecheck"]
CLUSTERS = "event,id,x,note\n0,18446744073709551615,1.5,a\n1,2,nan,b\n"


class Page:
    def __init__(self, path):
        self.text = path.read_text()
        rows = re.findall(r"<tr><td><span[^>]*>(.*?)</span></td><td>(.*?)</td><td>(.*?)(?:<pre>|</td>)", self.text)
        self.checks = {html.unescape(name): (verdict, html.unescape(detail)) for verdict, name, detail in rows}
        images = re.findall(r'<img alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)">', self.text)
        self.pictures = {html.unescape(name): base64.b64decode(coded).decode() for name, coded in images}


@pytest.fixture
def validate(sluice, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_BUILD_DIR", str(sluice.build))
    monkeypatch.setenv("PYTHONPATH", str(sluice.root))

    def run(*arguments, status=0, has_page=True):
        command = [sys.executable, "-m", "validation", "-o", tmp_path / "page.html", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)
        assert result.returncode == status, result.stderr
        return Page(tmp_path / "page.html") if has_page and status != 2 else result.stderr

    return run


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_the_script_offers_every_shipped_pipeline(sluice, python, tmp_path, monkeypatch):
    # The script prefers the Python of the build folder, which in a second build lacks the packages of the tests.
    monkeypatch.setenv("SLUICE_BUILD_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", sys.prefix + "/bin", prepend=":")
    usage = subprocess.check_output([sluice.root / "scripts/validate", "--no-build", "--help"], text=True)
    script = f"""
        import pathlib, sys
        sys.path.append({str(sluice.root)!r})
        from validation.pipelines import shipped
        print(*shipped(pathlib.Path(), pathlib.Path({str(tmp_path)!r})))
    """
    names = sorted(path.stem for path in (sluice.root / "config").glob("*.toml"))
    assert python(script).stdout.split() == names
    assert ", ".join(names) in " ".join(usage.split())


def test_back_ends_agree_and_what_cannot_run_is_marked(validate, backend, tmp_path):
    page = validate("clue", "showers", "pixel", "--only", "comparison", "--test", backend, "--data", tmp_path)
    assert page.checks["clue"] == ("passed", "0 of 300,000 values differ")
    assert page.checks["showers"] == ("passed", "both print the same")
    assert page.checks["pixel"][0] == "not run"
    assert all(f">{text}<" in page.pictures["clue: clusters"] for text in ("rho", "test / ref."))
    assert not re.search(r'(src|href)="(?!data:)', page.text)


@pytest.mark.parametrize(("statement", "verdict"), [("y[i] = x[i];", "passed"), ("y[0] += x[i];", "failed")])
def test_a_users_own_pipeline_is_verified_and_compared(sluice, validate, tmp_path, statement, verdict):
    if sluice.sanitized:
        pytest.skip("a build with sanitizers has no watched kernels")
    (tmp_path / "in.csv").write_text("x\n1\n2\n")
    (tmp_path / "own.cuh").write_text(
        f"SLUICE_KERNEL void own(sluice::Index i, sluice::View<double const> x, sluice::View<double> y) {{{statement}}}"
    )
    (tmp_path / "mine.toml").write_text("""
        source.type = "TableReader"
        modules.out = { type = "TableWriter", inputs = ["own"], path = "kept.csv" }
        [modules.own]
        type = "Kernel"
        input = "source"
        file = "own.cuh"
        function = "own"
        inputs = ["x"]
        outputs = { y = "float64" }
    """)
    stages = ["--only", "verify", "--only", "comparison"]
    page = validate("mine.toml", "--input", "in.csv", *stages, status=int(verdict == "failed"))
    assert page.checks["verify: mine"][0] == verdict
    assert len(page.checks) > 1
    assert ("own.cuh:1: race" in page.text) == (verdict == "failed")
    assert not (tmp_path / "kept.csv").exists()


def test_writers_that_cannot_be_redirected_leave_their_files_alone(validate, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "in.csv").write_text("x\n1\n")
    (tmp_path / "kept.csv").write_text("earlier")
    (tmp_path / "mine.toml").write_text("""
        source.type = "TableReader"
        modules.one = { type = "TableWriter", inputs = ["source"], path = "kept.csv" }
        modules.two = { type = "TableWriter", inputs = ["source"], path = "other/kept.csv" }
    """)
    message = validate("mine.toml", "--input", "in.csv", "--only", "comparison", status=1, has_page=False)
    assert "both write to" in message
    assert (tmp_path / "kept.csv").read_text() == "earlier"


def test_a_pipeline_without_writers_is_verified(sluice, validate, tmp_path):
    if sluice.sanitized:
        pytest.skip("a build with sanitizers has no watched kernels")
    (tmp_path / "in.csv").write_text("x\n1\n")
    (tmp_path / "mine.toml").write_text("source.type = 'TableReader'")
    assert validate("mine.toml", "--input", "in.csv", "--only", "verify").checks["verify: mine"][0] == "passed"


def test_a_run_in_which_nothing_could_be_checked_does_not_pass(validate, tmp_path):
    assert "validation: not run" in validate("pixel", "--only", "comparison", "--data", tmp_path, status=1).text


@pytest.mark.parametrize(("name", "flag"), [("clue", "modules.clue.dc=6"), ("showers", "source.seed=2")])
def test_a_build_that_gives_other_results_fails(sluice, validate, tmp_path, name, flag):
    write_script(tmp_path / "old/bin/sluice", f'exec "{sluice.program}" "$@" --set {flag}')
    page = validate(name, "--only", "comparison", "--test", "cpu", "--reference-build", "old", status=1)
    assert page.checks[name][0] == "failed"
    assert "differ" in page.checks[name][1]


@pytest.mark.parametrize(
    ("changed", "detail"),
    [
        (CLUSTERS.replace("1.5", "1.50"), "0 of 8"),
        (CLUSTERS.replace("1.5", "1.5000001"), "1 of 8"),
        (CLUSTERS.replace("615", "614"), "1 of 8"),
        (CLUSTERS.replace("nan,b", "0,c"), "2 of 8"),
        (CLUSTERS + "2,3,inf,c\n", "4 of 12"),
        (CLUSTERS.replace("x", "y"), "4 of 10"),
        (CLUSTERS.partition("\n")[0] + "\n", "8 of 8"),
    ],
)
def test_the_values_that_differ_between_saved_outputs_are_counted(validate, tmp_path, changed, detail):
    (tmp_path / "old.csv").write_text(CLUSTERS)
    (tmp_path / "new.csv").write_text(changed)
    is_equal = detail.startswith("0")
    page = validate("--outputs", "old.csv", "new.csv", status=0 if is_equal else 1)
    assert page.checks == {"new.csv": ("passed" if is_equal else "failed", f"{detail} values differ")}


def test_tracking_quality_is_drawn_against_its_bins(validate, tmp_path):
    for folder, efficiency in {"old": 0.9, "new": 0.8}.items():
        (tmp_path / folder).mkdir()
        rows = f"low,high,efficiency,fake_rate,pt_resolution\n1,2,{efficiency},0,0.1\n2,4,1,nan,0.2\n4,inf,1,0,0.3\n"
        (tmp_path / folder / "quality_by_pt.csv").write_text(rows)
    picture = validate("--outputs", "old", "new", status=1).pictures["new: quality_by_pt"]
    assert all(f">{text}<" in picture for text in ("efficiency", "fake rate", "pT resolution", "pT / GeV"))


def test_names_from_files_stay_text(validate, tmp_path):
    name = "<script>$\\alpha$"
    for folder, value in {"old": 1, "<b>new": 2}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "<i>.csv").write_text(f"event,{name}\n0,{value}\n1,5\n")
    page = validate("--outputs", "old", "<b>new", status=1)
    assert not re.search("<(script|b|i)>", page.text)
    assert html.escape(name) in page.pictures["<b>new: <i>"]


def test_speed_is_scanned_but_not_on_emulated(validate):
    page = validate("chain", "--only", "speed", "--test", "emulated", "--seconds", "0.01")
    assert [verdict for verdict, _ in page.checks.values()] == ["passed", "not run"]
    assert all(f">{text}<" in page.pictures["chain"] for text in ("threads", "batch size", "latency in seconds"))


def test_latency_runs_from_a_batchs_first_span_to_its_last(sluice, python, tmp_path):
    spans = [(0, 0, 1), (0, 5, 5), (8, 2, 1), (8, 20, 2), (16, 30, 90)]
    trace = [{"ph": "X", "ts": ts, "dur": dur, "args": {"first_place": place, "events": 8}} for place, ts, dur in spans]
    (tmp_path / "trace.json").write_text(json.dumps({"traceEvents": [{"ph": "M"}, *trace]}))
    script = "import pathlib, sys, validation.speed as speed; print(speed.median_latency(pathlib.Path(sys.argv[1])))"
    assert float(python(script, tmp_path / "trace.json", cwd=sluice.root).stdout) == 20e-6


def test_without_a_gpu_the_sanitizer_is_marked_as_not_run(validate, has_gpu):
    if has_gpu:
        pytest.skip("it takes minutes on a GPU; use scripts/validate")
    checks = validate("showers", "--only", "sanitizer").checks
    assert checks.pop("emulated: showers")[0] == "passed"
    assert list(checks.values()) == [("not run", "there is no GPU")] * len(TOOLS)


@pytest.mark.parametrize(
    ("findings", "failed"),
    [
        ("*broken_kernels*", []),
        ("*broken_kernels* | *racecheck*job.memory=direct*", ["racecheck: showers"]),
        ("*broken_kernels* | *initcheck*sluice_tests*", ["initcheck: the GPU tests"]),
        ("*broken_kernels\\ [mir]*", ["synccheck finds a fault"]),
    ],
)
def test_a_finding_fails_the_run_and_so_does_a_blind_tool(sluice, validate, tmp_path, monkeypatch, findings, failed):
    """With stand-ins for a GPU and for compute-sanitizer."""
    programs = tmp_path / "build/bin"
    write_script(programs / "sluice", f'[ "$1" = devices ] && echo cuda 0 pretend || exec "{sluice.program}" "$@"')
    write_script(programs / "sluice_tests", "")
    status = """$(echo "$*" | sed 's/.*--error-exitcode \\([0-9]*\\).*/\\1/')"""
    write_script(programs / "compute-sanitizer", f'case "$*" in {findings}) exit {status} ;; esac')
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    monkeypatch.setenv("SLUICE_BUILD_DIR", str(programs.parent))
    checks = validate("showers", "--only", "sanitizer", status=1 if failed else 0).checks
    assert len(checks) == 1 + 3 * len(TOOLS)
    assert [name for name, (verdict, _) in checks.items() if verdict != "passed"] == failed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pixels"], "there is no pipeline 'pixels'"),
        (["--outputs", "a.csv", "b.csv"], "there is no a.csv"),
        (["-o", "results.csv"], "must end in .html"),
    ],
)
def test_wrong_usage_is_named(validate, arguments, cause):
    assert cause in validate(*arguments, status=2)
