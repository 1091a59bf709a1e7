"""What `only_if` may name."""

import tomllib

import pytest

CHAIN = """
source.type = 'TableReader'
modules.trigger = {type = 'EnergyTrigger', input = 'source', threshold = 5}
modules.cut = {type = 'Select', input = 'source', where = 'energy > 7'}
modules.twice = {type = 'Define', input = 'source', columns.e2 = '2 * energy'}
modules.out = {type = 'TableWriter', inputs = 'source', columns = 'energy'}
"""
TILES = """
source.type = 'SlideReader'
modules.stains = {type = 'StainSeparator', input = 'source'}
modules.smooth = {type = 'GaussianFilter', input = 'source', sigma = 1}
modules.edges = {type = 'SobelFilter', input = 'source'}
modules.planar = {type = 'TileLayout', input = 'source', order = 'planar'}
modules.small = {type = 'Downsample', input = 'source'}
modules.out = {type = 'ZarrWriter', input = 'source', path = 'out.zarr'}
"""


@pytest.fixture
def run_chain(sluice, tmp_path):
    (tmp_path / "job.toml").write_text(CHAIN)

    def run(*settings, backend="cpu", status=0):
        flags = ["--backend", backend, *(word for setting in settings for word in ("--set", f"modules.{setting}"))]
        return sluice("run", tmp_path / "job.toml", "-", *flags, input="event,energy\n0,1\n1,6\n", status=status)

    return run


@pytest.mark.parametrize("settings", [["out.only_if=cut"], ["out.only_if=trigger,cut", "cut.only_if=trigger"]])
def test_a_select_is_refused_with_what_to_do_instead(run_chain, settings):
    result = run_chain(*settings, status=2)
    assert "'cut' (Select) drops rows and cannot reject an event" in result.stderr
    assert "read 'cut' as an input" in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("name", ["twice", "source", "out"])
def test_other_modules_that_keep_every_event_are_refused(run_chain, name):
    assert "cannot reject an event" in run_chain(f"out.only_if={name}", status=2).stderr


def test_a_module_behind_a_filter_passes_its_verdict_on(run_chain, backend):
    assert run_chain("twice.only_if=trigger", "out.only_if=twice", backend=backend).stdout == "event,energy\n1,6\n"


@pytest.mark.parametrize(
    ("job", "reader"),
    [
        ("config/chain.toml", "check"),
        ("config/pixel.toml", "write_tracks"),
        ("config/trigger.toml", "clusters"),
        ("docs/examples/jit/smooth.toml", "output"),
        ("tiles", "out"),
    ],
)
def test_of_the_bundled_modules_only_the_filters_can_be_named(sluice, tmp_path, job, reader):
    path = sluice.root / job
    if job == "tiles":
        path = tmp_path / "job.toml"
        path.write_text(TILES)
    names = {module["type"]: name for name, module in tomllib.loads(path.read_text())["modules"].items()}
    for kind, name in names.items():
        is_filter = kind == "EnergyTrigger"
        result = sluice("check", path, "--set", f"modules.{reader}.only_if={name}", status=0 if is_filter else 2)
        assert is_filter or "cannot reject an event" in result.stderr, result.stderr
