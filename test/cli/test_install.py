"""The installed package, after a move, and projects that are built against it."""

import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from detector import charges, make_events, records


def run(*command, status=0, **options):
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=900, check=False, **options
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


class Package:
    """The build under test, installed and then moved to `prefix`."""

    def __init__(self, built, folders):
        self.folders = folders
        self.examples = built.root / "docs" / "examples"
        self.settings = dict(
            re.findall(r"^(\w+):\w+=(.*)$", (built.build / "CMakeCache.txt").read_text(), re.MULTILINE)
        )
        self.has_cuda = self.settings.get("SLUICE_CUDA", "OFF").upper() in {"ON", "1", "TRUE", "YES"}
        first = folders.mktemp("installed")
        run("cmake", "--install", built.build, "--prefix", first)
        self.prefix = first.rename(folders.mktemp("moved") / "a prefix")
        self.sluice = type(built)()
        self.sluice.program = self.prefix / "bin" / "sluice"

    def configure(self, source, *definitions, build=None, **options):
        """Returns the build folder and what CMake said. The compilers are those of the build under test."""
        build = build or self.folders.mktemp(source.name)
        compilers = ["CMAKE_CXX_COMPILER", "CMAKE_CUDA_COMPILER", "CMAKE_CUDA_HOST_COMPILER"]
        inherited = [f"{name}={self.settings[name]}" for name in compilers if name in self.settings]
        definitions = [f"CMAKE_PREFIX_PATH={self.prefix}", "CMAKE_EXPORT_COMPILE_COMMANDS=ON", *inherited, *definitions]
        result = run("cmake", "-S", source, "-B", build, "-GNinja", *(f"-D{item}" for item in definitions), **options)
        return build, result.stdout + result.stderr

    def build(self, source, *definitions, build=None):
        """Builds an outside project, and returns its build folder."""
        build, _ = self.configure(source, *definitions, build=build)
        run("cmake", "--build", build)
        return build


def first_compile_command(build):
    return shlex.split(json.loads((build / "compile_commands.json").read_text())[0]["command"])


@pytest.fixture(scope="session")
def package(sluice, tmp_path_factory):
    if not (sluice.build / "cmake_install.cmake").exists():
        pytest.skip("the build folder has no cmake_install.cmake")
    return Package(sluice, tmp_path_factory)


@pytest.fixture(scope="session")
def plugin_project(package):
    """A copy of the manual's plugin project, built in its own build/."""
    project = shutil.copytree(package.examples / "port", package.folders.mktemp("copy") / "port")
    package.build(project, build=project / "build")
    return project


def test_a_shipped_configuration_runs_from_the_moved_prefix(package, sluice, backend, tmp_path):
    flags = ["--backend", backend, "--events", 3]
    shipped = package.prefix / "share" / "sluice" / "config" / "showers.toml"
    result = package.sluice("run", shipped, *flags, cwd=tmp_path, env={**os.environ, "LD_DEBUG": "files"})
    assert result.stdout == sluice("run", "config/showers.toml", *flags).stdout
    loaded = re.findall(r"calling init: (.*)", result.stderr)
    own = [library for library in loaded if library.endswith(("/libsluice.so", "/Clue.so"))]
    assert len(own) == 2
    assert all(library.startswith(str(package.prefix)) for library in own)


def test_the_cmake_package_names_no_folder_of_the_build(package, sluice):
    files = list(package.prefix.rglob("*.cmake"))
    assert files
    for file in files:
        for folder in (sluice.root, sluice.build, package.folders.getbasetemp()):
            assert f"{folder}/" not in file.read_text(), file


@pytest.mark.parametrize("with_nvcc", [True, False])
def test_the_standalone_program_builds_outside_the_tree(package, with_nvcc):
    if with_nvcc and not package.has_cuda:
        pytest.skip("the build has no CUDA")
    build = package.build(package.examples / "standalone", *([] if with_nvcc else ["SLUICE_CUDA=OFF"]))
    command = " ".join(first_compile_command(build))
    assert ("--fmad=false" in command) == with_nvcc
    assert all(flag in command for flag in ["-ffp-contract=off", "-fvisibility=hidden", "-O3"])
    environment = os.environ if with_nvcc else {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert run(build / "standalone", env=environment).stdout.split() == ["0", "0", "3", "4", "10", "12"]


def test_without_an_nvcc_to_find_the_package_compiles_kernels_as_plain_cpp(package):
    if not package.has_cuda:
        pytest.skip("the build has no CUDA")
    # CMake then looks for programs only under a folder that has none.
    nowhere = [f"CMAKE_FIND_ROOT_PATH={package.folders.mktemp('empty')}", "CMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY"]
    tools = [f"CMAKE_MAKE_PROGRAM={shutil.which('ninja')}", "CMAKE_CUDA_COMPILER=NOTFOUND"]
    build, said = package.configure(package.examples / "standalone", *nowhere, *tools)
    assert "compiled without nvcc" in said
    assert first_compile_command(build)[0] == package.settings["CMAKE_CXX_COMPILER"]


def test_a_project_that_asks_for_an_earlier_version_takes_this_one(package, tmp_path):
    project = shutil.copytree(package.examples / "port", tmp_path / "port") / "CMakeLists.txt"
    project.write_text(re.sub(r"Sluice [\d.]+", "Sluice 0.0.1", project.read_text()))
    package.configure(project.parent, "SLUICE_CUDA=OFF")


def test_a_project_that_asks_for_what_the_package_lacks_is_refused(package, tmp_path):
    project = (package.examples / "port" / "CMakeLists.txt").read_text()
    (tmp_path / "CMakeLists.txt").write_text(project.replace("Sluice 0.1", "Sluice 99"))
    assert 'requested version "99"' in " ".join(package.configure(tmp_path, status=1)[1].split())
    if not package.has_cuda:
        assert "built without CUDA" in package.configure(package.examples / "port", "SLUICE_CUDA=ON", status=1)[1]


@pytest.mark.parametrize("plugins", [None, "Detector", ""], ids=["by_path", "by_name", "by_variable_alone"])
def test_a_plugin_built_outside_the_tree_is_found_and_runs(package, plugin_project, backend, plugins, tmp_path):
    events = make_events(30)
    (tmp_path / "data.raw").write_bytes(records(events))
    job = ["run", plugin_project / "job.toml", tmp_path / "data.raw", "--backend", backend]
    environment = dict(os.environ)
    if plugins is not None:
        job += ["--set", f"job.plugins=[{plugins}]"]
        package.sluice(*job, status=2)
        environment["SLUICE_PLUGIN_PATH"] = str(plugin_project / "build" / "plugins")
    for form in ("NativeCharge", "MergedCharge"):
        assert package.sluice(*job, "--set", f"modules.charge.type={form}", env=environment).stdout == charges(events)


def test_a_unit_test_built_outside_the_tree_passes(plugin_project):
    build = plugin_project / "build"
    run(build / "unit_test", env={**os.environ, "SLUICE_PLUGIN_PATH": str(build / "plugins")})


@pytest.mark.skipif(not os.environ.get("SLUICE_TEST_FULL"), reason="slow; scripts/test --full runs it")
def test_each_installed_header_compiles_alone(package, sluice, tmp_path):
    build, _ = package.configure(package.examples / "standalone", "SLUICE_CUDA=OFF")
    command = first_compile_command(build)
    command = [*command[: command.index("-o")], "-fsyntax-only", "-xc++", "-"]
    if package.has_cuda:
        toolkit = Path(package.settings["CMAKE_CUDA_COMPILER"]).resolve().parents[1] / "include"
        command += ["-isystem", toolkit, "-isystem", toolkit / "cccl"]
    eigen = subprocess.run(["pkg-config", "--cflags", "eigen3"], capture_output=True, text=True, check=True)
    command += eigen.stdout.replace("-I", "-isystem").split()
    folder = package.prefix / "include" / "sluice"
    headers = {path.relative_to(folder) for path in folder.rglob("*.h")}
    interfaces = {path.relative_to(sluice.root) for path in sluice.root.glob("[HD]*/*/interface/**/*.h")}
    left_out = ("Sycl",) if package.has_cuda else ("Sycl", "Cuda")
    assert headers == {path for path in interfaces if not path.name.startswith(left_out)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda header: run(*command, input=f'#include "{header}"\n', cwd=tmp_path), headers))


def test_a_new_project_builds_and_passes_as_it_is_whatever_the_flags(package, tmp_path):
    package.sluice("new", "my-tracker", cwd=tmp_path)
    project = tmp_path / "my-tracker"
    assert "exists already" in package.sluice("new", project, status=2).stderr
    assert "already" in package.sluice("new", tmp_path / "Clue", status=2).stderr
    assert "cannot name a module" in package.sluice("new", tmp_path / "2 fast", status=2).stderr
    if package.sluice.sanitized:
        pytest.skip("a build with sanitizers has no watched plugins")
    # Complex products are where g++ 12 fuses operations even with contraction off.
    (project / "Complex.cc").write_text("""
        extern "C" [[gnu::visibility("default")]]
        void multiply(double const* a, double const* b, double* __restrict c) {
          for (int i = 0; i < 64; i += 2) {
            c[i] = a[i] * b[i] - a[i + 1] * b[i + 1];
            c[i + 1] = a[i] * b[i + 1] + a[i + 1] * b[i];
          }
        }""")
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write("target_sources(sluice_plugin_MyTracker PRIVATE Complex.cc)\n")
    build = package.build(project, "CMAKE_CXX_FLAGS=-march=native -ffast-math -flto", build=project / "build")
    assert not re.search(r"\svfn?m(add|sub)", run("objdump", "-d", build / "plugins" / "MyTracker.so").stdout)
    run("ctest", "--test-dir", build, "--no-tests=error")
    shares = package.sluice("run", "job.toml", "hits.csv", cwd=project).stdout
    assert [row.split(",")[-1] for row in shares.split()] == ["share", "25", "75", "25", "25", "50"]
    assert "no findings" in package.sluice("verify", "job.toml", "hits.csv", cwd=project).stderr

    module = project / "MyTracker.cu"
    cuda_only = "__global__ void old() {}\n" if package.has_cuda else ""
    module.write_text(cuda_only + module.read_text().replace("out.share[i] =", "out.share[0] ="))
    run("cmake", "--build", build)
    assert "race: module 'shares'" in package.sluice("verify", "job.toml", "hits.csv", cwd=project, status=1).stdout
    assert "race" in run("ctest", "--test-dir", build, "--output-on-failure", status=8).stdout

    (project / "Complex.cc").write_text("#ifdef SLUICE_WATCHED\n#error only here\n#endif\n")
    assert "cannot check this plugin" in run("cmake", "--build", build).stdout
    assert "cannot be verified" in package.sluice("verify", "job.toml", "hits.csv", cwd=project, status=2).stderr
