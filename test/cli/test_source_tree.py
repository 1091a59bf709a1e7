"""The directions in which includes may point."""

import re
from pathlib import PurePath

import pytest

CORE = ["Utilities", "Kernel", "Device", "Memory", "Launch", "Table", "Framework", "Jit", "Cli"]
FRAMEWORK = [
    "verify",
    "config",
    "graph",
    "report",
    "products",
    "results",
    "batch",
    "stages",
    "sources",
    "runtime",
    "parts",
]
TOP = ["HeterogeneousCore", "DataFormats", "plugins"]


def fault_in(file, included):
    source, target = PurePath(file).parts, PurePath(included).parts
    if target[0] not in TOP:
        return "it is no header of the product"
    if TOP.index(target[0]) > TOP.index(source[0]):
        return "it points up"
    if source[0] == target[0] == "HeterogeneousCore" and CORE.index(target[1]) > CORE.index(source[1]):
        return "it points up"
    if source[0] == target[0] == "plugins" and source[1] != target[1]:
        return "it is another plugin's"
    if "interface" not in target and ("interface" in source or source[0] != target[0]):
        return "it is private"
    within_framework = source[:3] == target[:3] == ("HeterogeneousCore", "Framework", "src")
    if within_framework and FRAMEWORK.index(target[3]) > FRAMEWORK.index(source[3]):
        return "it points up"
    return None


@pytest.mark.parametrize(
    ("file", "included", "fault"),
    [
        ("HeterogeneousCore/Memory/src/A.cc", "HeterogeneousCore/Device/interface/B.h", None),
        ("HeterogeneousCore/Device/src/A.cc", "HeterogeneousCore/Memory/interface/B.h", "it points up"),
        ("HeterogeneousCore/Cli/src/A.cc", "DataFormats/Math/interface/B.h", "it points up"),
        ("HeterogeneousCore/Framework/src/stages/A.cc", "HeterogeneousCore/Framework/src/batch/B.h", None),
        ("HeterogeneousCore/Framework/src/batch/A.cc", "HeterogeneousCore/Framework/src/stages/B.h", "it points up"),
        ("plugins/Clue/src/A.cc", "plugins/IO/src/B.h", "it is another plugin's"),
        ("plugins/Clue/src/A.cc", "HeterogeneousCore/Device/src/B.h", "it is private"),
        ("HeterogeneousCore/Device/interface/A.h", "HeterogeneousCore/Device/src/B.h", "it is private"),
    ],
)
def test_the_rules_tell_right_from_wrong(file, included, fault):
    assert fault_in(file, included) == fault


def test_includes_point_one_way(sluice):
    includes = [
        (str(file.relative_to(sluice.root)), included)
        for top in TOP
        for file in (sluice.root / top).rglob("*")
        if file.suffix in {".h", ".cuh", ".cc", ".cu"}
        for included in re.findall(r'^\s*#\s*include "(.*/.*)"', file.read_text(), re.MULTILINE)
    ]
    assert len(includes) > 500
    assert [(*include, fault) for include in includes if (fault := fault_in(*include))] == []


def test_each_source_of_the_framework_lies_in_one_of_its_folders(sluice):
    assert {entry.name for entry in (sluice.root / "HeterogeneousCore/Framework/src").iterdir()} == set(FRAMEWORK)


def test_bundled_plugins_use_only_what_outsiders_can(sluice):
    sources = list((sluice.root / "plugins").glob("*/src/**/*.*"))
    assert len(sources) > 50
    assert [str(file) for file in sources if re.search(r"\bdetail(::|/)", file.read_text())] == []


BACKEND_FOLDERS = {"cpu", "cuda", "emulated", "hip", "sycl"}
NAMES_A_BACKEND = re.compile(
    r"Backend::(cpu|cuda|emulated|hip|sycl)\b"
    r"|__CUDA|__NVCC|__HIP|__SYCL|SYCL_LANGUAGE|__(device|global|shared)__"
    r"""|backend(\(\))? (==|!=|in|not in) [({]?["']"""
)


def places_that_name_a_backend(root, *tops):
    """Files, or a back end's whole folder."""
    places = set()
    for file in (file for top in tops for file in (root / top).rglob("*")):
        if file.suffix not in {".h", ".cuh", ".cc", ".cu", ".py"} or file.stem == "unit_test":
            continue
        path = file.relative_to(root)
        code = re.sub(r"//.*", "", file.read_text())
        if folder := next((folder for folder in path.parents if folder.name in BACKEND_FOLDERS), None):
            places.add(str(folder))
        elif NAMES_A_BACKEND.search(code):
            places.add(str(path))
    return places


def test_at_most_ten_places_outside_device_name_a_backend(sluice):
    places = places_that_name_a_backend(sluice.root, *TOP, "python")
    outside = sorted(place for place in places if not place.startswith("HeterogeneousCore/Device/"))
    assert "HeterogeneousCore/Kernel/interface/detail/Intrinsics.h" in outside
    assert len(outside) <= 10, outside


def test_no_module_or_configuration_has_a_line_for_one_backend(sluice):
    native_calls = {
        f"docs/examples/{name}" for name in ("NativeCopy.cu", "port/NativeCharge.cu", "port/total_charge.cuh")
    }
    assert places_that_name_a_backend(sluice.root, "plugins", "docs/examples") == native_calls
    configurations = [*sluice.root.glob("config/*.toml"), *sluice.root.glob("docs/examples/**/*.toml")]
    assert [str(file) for file in configurations if re.search(r"^\s*backend\s*=", file.read_text(), re.MULTILINE)] == []
