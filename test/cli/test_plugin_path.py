"""Plugins that are found through SLUICE_PLUGIN_PATH."""

import os
import shutil

import pytest


@pytest.fixture
def with_path(sluice, tmp_path):
    """Runs the command in tmp_path, where each of these test plugins has a folder of its own name."""
    for name in ["Twice", "Thrice", "OtherAbi"]:
        (tmp_path / name).mkdir()
        shutil.copy(sluice.build / "test" / "plugins" / f"{name}.so", tmp_path / name)

    def run(path, *arguments, cwd=tmp_path, **options):
        return sluice(*arguments, cwd=cwd, env={**os.environ, "SLUICE_PLUGIN_PATH": path}, **options)

    return run


def test_the_modules_of_every_folder_on_the_path_are_listed(with_path):
    listed = with_path("Twice:missing::Thrice:./Twice", "modules").stdout.split()
    assert {"Twice", "Thrice", "Clue"} <= set(listed)


def test_an_empty_entry_does_not_stand_for_the_working_directory(with_path, tmp_path):
    assert "Twice" not in with_path(":", "modules", cwd=tmp_path / "Twice").stdout


def test_a_bare_name_is_looked_up_on_the_path(with_path, sluice):
    check = ["check", sluice.root / "config" / "clue.toml", "--set"]
    with_path("Twice:Thrice", *check, "job.plugins=Thrice,Clue")
    message = with_path("Twice", *check, "job.plugins=Twise", status=2).stderr
    assert "no folder of SLUICE_PLUGIN_PATH holds 'Twise.so'" in message
    assert "did you mean 'Twice'?" in message
    assert "cannot load the plugin './Thrice'" in with_path("Thrice", *check, "job.plugins=./Thrice", status=2).stderr


@pytest.mark.parametrize(
    ("path", "cause"),
    [("OtherAbi", "the plugin 'OtherAbi/OtherAbi.so' is refused"), ("Twice/Twice.so", "cannot list the folder")],
)
def test_what_is_unfit_on_the_path_is_laid_at_the_variable(with_path, path, cause):
    assert f"SLUICE_PLUGIN_PATH: {cause}" in with_path(path, "modules", status=2).stderr
