from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("results")


@pytest.fixture(scope="session")
def examples(sluice):
    """The example files of 0.1's manual, and the plugins and programs that CMakeLists.txt built from them."""

    def built(name):
        paths = (sluice.build / "test" / "release" / "built.txt").read_text().splitlines()
        return {Path(path).name: sluice.build / path for path in paths}[name]

    return SimpleNamespace(folder=Path(__file__).parent / "0.1" / "docs" / "examples", built=built)
