"""The command lines of 0.1's manual, as a user types them in today's checkout, and so with today's config/."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pandas as pd
import pytest
import results
import tifffile
from frozen import FOLDER, blocks
from results import HITS, check_table, clue
from slides import level, noise, planar
from test_ranks import mpirun  # noqa: F401

BLOCKS = blocks("sh")
LINES = {name: [line.partition("#")[0] for line in block.splitlines()] for name, block in BLOCKS.items()}

# Runs a job at once, and an array as three tasks.
SBATCH = """
sbatch() {
  case $1 in
    --parsable) for task in 0 1 2; do SLURM_ARRAY_TASK_ID=$task SLURM_ARRAY_TASK_COUNT=3 bash "$2" || return; done ;;
    *) bash -c "$3" ;;
  esac
}
"""


@pytest.fixture
def shell(sluice, tmp_path):
    """Runs a line, with further flags, in a folder that has hits.csv, hits/ and what a checkout has."""
    for name, target in {"build": sluice.build, "config": sluice.root / "config"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "hits").mkdir()
    for path in ("hits.csv", "hits/hits.csv"):
        HITS.to_csv(tmp_path / path, index=False)
    variables = {"PATH": f"{sluice.program.parent}:{os.environ['PATH']}", "SLUICE_BUILD_DIR": str(sluice.build)}

    def run(line, *flags):
        command = ["bash", "-ec", f"{line} {shlex.join(map(str, flags))}"]
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, timeout=300, check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


@pytest.mark.usefixtures("scripts_own_build")
def test_the_run_script_clusters_hits_or_showers(sluice, shell, tmp_path):
    (tmp_path / "scripts").symlink_to(sluice.root / "scripts")
    hits, showers, _ = LINES["README-0"]
    shell(hits)
    check_table(pd.read_csv(tmp_path / "clusters.csv"), clue(HITS))
    assert "1954" in shell(showers, "--events", 20)
    shell(*LINES["clue-0"])
    check_table(pd.read_csv(tmp_path / "clusters.csv"), clue(HITS, dc=20, rhoc=50))


def test_formats_are_written_converted_and_inspected(shell, backend, tmp_path):
    run, convert, inspect = LINES["formats-0"]
    shell(run, "--backend", backend)
    check_table(pd.read_parquet(tmp_path / "clusters.parquet"), clue(HITS))
    shell(convert)
    check_table(pd.read_parquet(tmp_path / "hits.parquet"), HITS)
    assert {*clue(HITS), str(len(HITS))} < set(shell(inspect).split())


def test_expressions_add_columns(shell, backend, tmp_path):
    to_file, with_phi = LINES["expressions-0"]
    expected = HITS.assign(r=np.hypot(HITS.x, HITS.y))
    shell(to_file, "--backend", backend)
    check_table(pd.read_csv(tmp_path / "with-r.csv"), expected)
    (tmp_path / "printed.csv").write_text(shell(with_phi, "--backend", backend))
    check_table(pd.read_csv(tmp_path / "printed.csv"), expected.assign(phi=np.arctan2(HITS.y, HITS.x)))


def test_a_slurm_array_is_merged_into_the_whole_result(shell, tmp_path):
    shutil.copy(FOLDER / "docs" / "examples" / "array.sbatch", tmp_path)
    shutil.copy(FOLDER / "config" / "clue.toml", tmp_path)
    shell(SBATCH + BLOCKS["clusters-0"])
    check_table(pd.read_parquet(tmp_path / "clusters.parquet"), clue(HITS))


@pytest.mark.usefixtures("shell")
def test_mpi_ranks_give_the_whole_result(mpirun, tmp_path):  # noqa: F811
    ranks, config, hits, output = re.fullmatch(
        r"mpirun -n (\d+) sluice run (\S+) (\S+) -o (\S+)", *LINES["clusters-1"]
    ).groups()
    mpirun(config, tmp_path / hits, "-o", tmp_path / output, ranks=ranks)
    check_table(pd.read_parquet(tmp_path / output), clue(HITS))


@pytest.mark.parametrize("name", ["devices-0", "devices-1", "memory-0"])
def test_settings_of_devices_and_memory_leave_the_result(shell, name, tmp_path):
    shutil.copy(FOLDER / "config" / "clue.toml", tmp_path / "job.toml")
    shell(*LINES[name], "--set", "source.files=hits.csv", "-o", "clusters.csv")
    check_table(pd.read_csv(tmp_path / "clusters.csv"), clue(HITS))


def test_pixel_reconstruction_takes_its_cuts(shell, backend, tmp_path):
    results.write_collisions(tmp_path / "FOLDER")
    for line in LINES["pixel-0"]:
        shell(line, "--backend", backend)
        results.check_pixel_results(tmp_path / "results")
        shutil.rmtree(tmp_path / "results")


def test_the_trigger_writes_its_three_files(shell, backend, tmp_path):
    shell(*LINES["trigger-0"], "--backend", backend, "--events", 8)
    results.check_trigger_results(tmp_path / "results")


def test_a_slide_is_converted_and_processed(shell, backend, tmp_path):
    convert, _, run = LINES["slides-0"]
    results.write_slide(tmp_path / "slide.svs")
    shell(convert)
    np.testing.assert_array_equal(level(tmp_path / "slide.zarr"), planar(results.SLIDE))
    shell(run, "--backend", backend)
    results.check_stains(tmp_path / "stains.zarr")


def test_a_region_of_a_slide_is_converted(shell, tmp_path):
    tile = np.tile(noise((16, 16)), (32, 32))
    tiles = iter([zlib.compress(tile.tobytes())] * 17 * 16)
    tifffile.imwrite(
        tmp_path / "slide.svs", tiles, shape=(8192, 8704), dtype="uint8", tile=tile.shape, compression="zlib"
    )
    shell(LINES["slides-0"][1])
    assert json.loads((tmp_path / "part.zarr" / "0" / ".zarray").read_text())["zarr_format"] == 2
    assert np.array_equal(level(tmp_path / "part.zarr"), planar(np.tile(tile, (16, 16))))


def test_what_the_commands_for_building_and_validating_name_is_there(sluice):
    """They take minutes, and have tests of their own."""
    text = "".join(BLOCKS[name] for name in ("README-0", "building-0", "validation-0"))
    assert all(os.access(sluice.root / script, os.X_OK) for script in re.findall(r"scripts/\w+", text))
    assert "name: sluice\n" in (sluice.root / "environment.yml").read_text()
    usage = subprocess.check_output([sys.executable, "-m", "validation", "--help"], cwd=sluice.root, text=True)
    flags = ["--reference-build", "--outputs", "--only", "--test", "--reference", "--seconds", "--no-build", "-o"]
    assert {*flags, "pixel"} < set(re.findall(r"[\w-]+", usage))
