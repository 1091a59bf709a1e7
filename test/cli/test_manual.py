"""The manual's examples are real files, and do what it says."""

import re
import subprocess

SOURCE_SUFFIXES = {".cc", ".cu", ".h", ".toml", ".txt"}


def test_the_example_modules_select_calibrate_and_share(sluice, backend):
    hits = "event,x,y,weight\n1,10,0,2\n1,11,0,0.5\n1,12,0,6\n2,13,0,0.1\n3,14,0,4\n"
    flags = ["--backend", backend, "--set", f"job.plugins=['{sluice.build}/examples/Examples.so']"]
    result = sluice("run", "docs/examples/calibrate.toml", "-", *flags, input=hits)
    assert result.stdout == "event,x,energy,share\n1,10,1,0.25\n1,12,3,0.75\n3,14,2,1\n"


def test_the_including_configuration_changes_what_it_names(sluice, backend):
    result = sluice("run", "docs/examples/wide_clue.toml", "-", "--backend", backend, input="x,y\n0,0\n10,0\n")
    assert result.stdout == "event,x,rho\n0,0,1.5\n0,10,1.5\n"


def test_the_standalone_program_runs(sluice):
    result = subprocess.run([sluice.build / "examples" / "standalone"], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["0", "0", "3", "4", "10", "12"]


def test_all_code_in_the_manual_comes_from_files_that_tests_run(sluice):
    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines())

    sources = [*(sluice.root / "docs" / "examples").rglob("*"), *(sluice.root / "config").iterdir()]
    known = [lines(path.read_text()) for path in sources if path.suffix in SOURCE_SUFFIXES]
    pages = [sluice.root / "README.md", *(sluice.root / "docs").glob("*.md")]
    manual = "".join(page.read_text() for page in pages)
    blocks = re.findall(r"```(?:cpp|toml|cmake)\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) >= 5
    for block in blocks:
        assert any(lines(block) in text for text in known), block
