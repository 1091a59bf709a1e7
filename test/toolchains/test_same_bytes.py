"""Each shipped pipeline writes, on the toolchain's back end, the bytes that `cpu` writes on this machine."""

import os
import subprocess

import pytest

from validation import pipelines


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("recording", ["auto", "per_event"])
@pytest.mark.parametrize("name", pipelines.NAMES)
def test_a_pipeline_gives_the_bytes_of_cpu(sluice, usable_backends, data, tmp_path, name, recording):
    backend = "cpu" if sluice.toolchain == "aarch64" else sluice.gpu
    if backend not in usable_backends:
        pytest.skip(f"no {backend} device")
    pipeline = pipelines.shipped(data, tmp_path)[name]
    wanted, made = tmp_path / "wanted", tmp_path / "made"
    wanted.mkdir()
    made.mkdir()
    reference = [os.environ["SLUICE_REFERENCE_PROGRAM"], "run", *pipeline.arguments(wanted), "--backend", "cpu"]
    own_compiler = {key: value for key, value in os.environ.items() if key != "CXX" or not sluice.emulator}
    printed = subprocess.run(reference, capture_output=True, text=True, check=True, env=own_compiler).stdout

    result = sluice("run", *pipeline.arguments(made), "--backend", backend, "--set", f"job.recording={recording}")

    assert f"running on {backend}" in result.stderr
    assert result.stdout == printed
    expected, found = files_in(wanted), files_in(made)
    assert bool(expected) == (pipeline.output is not None)
    assert [file for file in expected.keys() | found.keys() if expected.get(file) != found.get(file)] == []
