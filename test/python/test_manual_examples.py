"""The manual's Python examples run, each by itself."""

import re
from pathlib import Path

import pytest

PAGES = [Path(__file__).parents[2] / "README.md", *sorted((Path(__file__).parents[2] / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in PAGES
    # test_colours.py runs this page's example, on a store with a profile.
    if page.name != "zarr.md"
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]
INPUTS = {
    "nano.root": "cms/nanoAOD_2015_CMS_Open_Data_ttbar.root",
    "dimuons.root": "cms/Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root",
}


def test_there_are_examples_and_two_plot():
    assert sum("savefig" in example.values[0] for example in EXAMPLES) == 2


def run_example(python, has_gpu, code, tmp_path):
    if code.startswith("# Needs a GPU.") and not has_gpu:
        pytest.skip("no GPU")
    for library in re.findall(r"^import (torch|matplotlib)", code, re.MULTILINE):
        pytest.importorskip(library)
    (tmp_path / "example.py").write_text(code)
    python("import runpy; runpy.run_path('example.py', run_name='__main__')", cwd=tmp_path)
    for name in re.findall(r'savefig\("(.*)"\)', code):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs(python, has_gpu, code, tmp_path, request):
    for name, path in INPUTS.items():
        if f'"{name}"' in code:
            (tmp_path / name).symlink_to(request.getfixturevalue("data") / path)
    run_example(python, has_gpu, code, tmp_path)
