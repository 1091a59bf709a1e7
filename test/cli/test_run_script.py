"""The main job, as a newcomer starts it."""

import os
import subprocess

import pytest


@pytest.fixture
def run_script(sluice, scripts_own_build, tmp_path):
    def run(*arguments):
        environment = {**os.environ, "SLUICE_BUILD_DIR": str(sluice.build)}
        command = [sluice.root / "scripts" / "run", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)

    return run


def test_paths_are_the_callers_and_the_status_is_the_commands(run_script, tmp_path):
    (tmp_path / "my hits.csv").write_text("1,2,0,9\n")
    assert run_script("my hits.csv", "-o", "clusters.csv").returncode == 0
    assert (tmp_path / "clusters.csv").read_text().splitlines()[1] == "0,1,2,0,9,9,inf,-1,1,0"
    assert run_script("absent.csv").returncode == 1


def test_without_input_it_clusters_generated_events(run_script, tmp_path):
    result = run_script("--events", "5")
    assert result.stdout.startswith("5 events, ")
    assert "events/s" in result.stderr
    run_script("--events", "2", "-o", "showers.csv")
    assert (tmp_path / "showers.csv").read_text().splitlines()[-1].startswith("1,")
