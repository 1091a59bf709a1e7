import pytest
from slides import level, set_flags


@pytest.fixture
def source(tmp_path):
    return tmp_path / "in.tif"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "out.zarr"


@pytest.fixture
def convert(sluice, source, store):
    """Gives level 0, or the complaint. The settings are the reader's."""

    def run(path=source, status=0, **settings):
        flags = set_flags(**{f"source__{key}": value for key, value in settings.items()})
        had_store = store.exists()
        result = sluice("convert", path, store, "--threads", 4, *flags, status=status)
        if status == 0:
            return level(store)
        assert list(store.parent.glob("out.zarr*")) == [store] * had_store
        return result.stderr

    return run
