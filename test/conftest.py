import os
import signal
import subprocess
import sys
import textwrap
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("SLUICE_BUILD_DIR", ROOT / "build")).resolve()
PACKAGE = BUILD / "python" / "package"
# What `scripts/test --backend` was given.
TOOLCHAIN = os.environ.get("SLUICE_TOOLCHAIN", "")
GPU = TOOLCHAIN if TOOLCHAIN in {"hip", "sycl"} else "cuda"

# The sanitizers' builds have no Python package.
collect_ignore = [] if PACKAGE.is_dir() else ["python", "release/python"]
if not TOOLCHAIN:
    collect_ignore.append("toolchains")
sys.path.insert(0, str(PACKAGE))

os.environ["SLUICE_ASSERTIONS"] = "1"

# A shell's background job ignores Ctrl-C, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header():
    return f"the Python package: {PACKAGE if PACKAGE.is_dir() else 'not in this build, so its tests are left out'}"


def validate_stores(arguments, folder):
    """Each OME-Zarr store that a command has written must pass ome-zarr-models, with its labels."""
    words = list(map(str, arguments))
    names = words[2:3] if words[0] == "convert" else [name for flag, name in pairwise(words) if flag == "-o"]
    for output in (Path(folder, name) for name in names):
        stores = (
            [output]
            if output.suffix == ".zarr" or output.parent.name == "labels"
            else output.glob("*.zarr")
            if output.is_dir()
            else []
        )
        for store in stores:
            import slides

            slides.validate(store.parent.parent if store.parent.name == "labels" else store)


class Sluice:
    """Runs the command from the repository's root, and checks its exit status."""

    root = ROOT
    build = BUILD
    program = BUILD / "bin" / "sluice"
    toolchain = TOOLCHAIN
    gpu = GPU
    emulator = ("qemu-aarch64",) if TOOLCHAIN == "aarch64" else ()

    @property
    def sanitized(self):
        return any(name in self.program.read_bytes() for name in (b"__asan_init", b"__tsan_init"))

    @property
    def delays_signals(self):
        return b"__tsan_init" in self.program.read_bytes()

    def __call__(self, *arguments, status=0, **options):
        options.setdefault("cwd", ROOT)
        result = subprocess.run(
            [*self.emulator, self.program, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        assert result.returncode == status, result.stderr
        if status == 0 and arguments and arguments[0] in {"convert", "run"}:
            validate_stores(arguments, options["cwd"])
        return result

    def start(self, *arguments, **options):
        # TSan holds a signal back for as long as its thread sleeps inside TBB, which a job's only thread never does.
        if self.delays_signals:
            arguments += ("--threads", 1)
        return subprocess.Popen([self.program, *map(str, arguments)], cwd=ROOT, **options)


@pytest.fixture(scope="session")
def sluice():
    return Sluice()


@pytest.fixture(scope="session")
def examples():
    """The manual's example files, and what was built from them. test/release puts a release's in their place."""
    return SimpleNamespace(folder=ROOT / "docs" / "examples", built=lambda name: BUILD / "examples" / name)


@pytest.fixture(scope="session")
def python():
    """Runs a script in a process of its own that can import the package."""

    def run(script, *arguments, status=0, **options):
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "MPLBACKEND": "agg"}
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=200, env=environment, check=False, **options
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def usable_backends(sluice):
    lines = [line.split() for line in sluice("devices").stdout.splitlines() if "unusable" not in line]
    return {"cpu", "emulated"} | {words[0] for words in lines if words[1] == "0"}


@pytest.fixture(scope="session")
def has_gpu(usable_backends):
    return "cuda" in usable_backends


@pytest.fixture(scope="session")
def has_cuda_build():
    return b"cudaLaunchKernel" in (BUILD / "lib" / "libsluice.so").read_bytes()


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["SLUICE_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def scripts_own_build():
    """In any other build folder, scripts/run would set up and build anew, under the tests that run beside it."""
    if not ((BUILD / "build.ninja").exists() and (BUILD / "venv").exists()):
        pytest.skip("the scripts did not set this build folder up")


@pytest.fixture
def with_uproot(monkeypatch):
    """What the package's command tells the program."""
    monkeypatch.setenv("SLUICE_PYTHON", sys.executable)
    monkeypatch.setenv("SLUICE_ROOT_SCRIPT", str(ROOT / "python" / "sluice" / "_root.py"))


@pytest.fixture
def nvidia_libraries(monkeypatch):
    """Gives `emulated` stand-ins for cuFile, nvJPEG and nvCOMP."""
    folder = BUILD / "test" / "stand_ins"
    if not (folder / "libnvjpeg.so").exists() and not os.environ.get("CI"):
        pytest.skip("this build has not had NVIDIA's wheels")
    monkeypatch.setenv("SLUICE_STAND_INS", str(folder))


@pytest.fixture(params=["cpu", "emulated", GPU])
def backend(request, usable_backends):
    if request.param not in usable_backends:
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="session")
def data():
    """The folder of real inputs, which are other people's work and not part of the project."""
    folder = Path(os.environ.get("SLUICE_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
    if not folder.is_dir() and not os.environ.get("CI"):
        pytest.skip("no test data; set SLUICE_TEST_DATA")
    return folder
