"""How a build chooses its GPUs, with a stand-in for nvidia-smi."""

import os
import shutil
import subprocess

import pytest

PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(Probe CXX)
include("{root}/cmake/SluiceCuda.cmake")
message(STATUS "cuda=${{SLUICE_CUDA}} architectures=${{CMAKE_CUDA_ARCHITECTURES}}.")
"""


@pytest.fixture
def configure(sluice, has_cuda_build, tmp_path):
    if not has_cuda_build or not shutil.which("nvcc"):
        pytest.skip("no nvcc")

    def with_cards(cards, *settings):
        smi = tmp_path / "nvidia-smi"
        smi.write_text(f"#!/bin/sh\nprintf '%s\\n' {cards}\n")
        smi.chmod(0o755)
        (tmp_path / "CMakeLists.txt").write_text(PROJECT.format(root=sluice.root))
        environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        command = ["cmake", "-S", tmp_path, "-B", tmp_path / "build", *settings]
        result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
        return result.returncode, " ".join((result.stdout + result.stderr).split())

    return with_cards


@pytest.mark.parametrize(("card", "advice"), [("3.5", "an older"), ("99.0", "a newer")])
def test_a_card_that_nvcc_cannot_compile_for_gives_a_cpu_build_and_the_way_out(configure, card, advice):
    status, said = configure(card)
    assert status == 0
    assert "cuda=OFF" in said
    assert f"cannot compile for this machine's GPU, which is sm_{card.replace('.', '')}" in said
    assert f"nvcc of {advice} CUDA toolkit" in said


def test_the_other_cards_of_that_machine_are_still_compiled_for(configure):
    status, said = configure("3.5 8.6")
    assert status == 0
    assert "cuda=ON architectures=86." in said


def test_a_build_that_asks_for_cuda_is_refused_there(configure):
    status, said = configure("3.5", "-DSLUICE_CUDA=ON")
    assert status != 0
    assert "there is no nvcc that can compile for this machine's GPU" in said
