"""The C++ of 0.1's manual compiles and gives its results. The imported tests get 0.1's files from `examples`."""

# ruff: noqa: F401, F811

import pytest
from detector import records
from test_install import package, run
from test_manual import (
    test_the_embedded_job_counts_the_seeds_of_each_run,
    test_the_example_module_for_tiles_makes_a_mask,
    test_the_example_modules_select_calibrate_and_share,
    test_the_example_of_a_type_with_its_own_copy_marks_dead_layers,
    test_the_example_of_an_expression_in_cpp_runs,
    test_the_memory_example_counts_both_blocks_of_its_vector,
    test_the_standalone_program_runs,
)
from test_port import (
    port,
    test_a_run_without_conditions_fails_its_own_events,
    test_both_forms_of_the_kernel_give_the_charges,
    test_the_unit_test_passes_only_with_its_plugin,
)

PARTS = "blocks modules commands algorithms arrays math jit devices resources containers"


def test_the_check_in_the_kernel_fails_its_event(port):
    assert "there is no channel 7" in port(records([(100, 1, [(0, 20), (7, 20)])]), status=1).stderr


@pytest.mark.parametrize("part", PARTS.split())
def test_the_fragments_give_their_results(examples, backend, part, tmp_path):
    run(examples.built("fragments"), backend, part, cwd=tmp_path)


@pytest.mark.parametrize(("project", "product"), [("port", "plugins/Detector.so"), ("standalone", "standalone")])
def test_a_project_finds_the_installed_package(package, examples, project, product):
    """Its sources are compiled in Sluice's own build, so here it only plans to."""
    build, _ = package.configure(examples.folder / project, "SLUICE_CUDA=OFF")
    assert f"-o {product} " in run("ninja", "-C", build, "-t", "commands").stdout


def test_a_plugin_on_the_path_is_described(sluice, examples, monkeypatch):
    monkeypatch.setenv("SLUICE_PLUGIN_PATH", str(examples.built("Detector.so").parent))
    assert "pedestals" in sluice("modules", "Unpack").stdout
