"""The Python of 0.1's manual runs, and its own assertions hold. The imported test gets 0.1's file from `examples`."""

import pytest
from frozen import FOLDER, blocks
from test_manual_examples import run_example
from test_slides import slide, test_a_model_on_tiles_equals_the_model_on_the_whole_image  # noqa: F401

EXAMPLES = blocks("python")
# This example gives its result in a comment.
EXAMPLES["README-0"] += "assert cluster.tolist() == [0, 0, -1]\n"


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(python, has_gpu, name, tmp_path):
    run_example(python, has_gpu, EXAMPLES[name], tmp_path)


def test_the_fragments_give_their_results(python, backend, tmp_path, monkeypatch):
    # They empty the cache, which other tests share.
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "cache"))
    python((FOLDER / "fragments" / "fragments.py").read_text(), backend, cwd=tmp_path)
