"""A user's plugin under HIP and SYCL, and what HIP's compilers make for cards that the machine may not have."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

TOOLCHAIN = os.environ["SLUICE_TOOLCHAIN"]
pytestmark = pytest.mark.skipif(TOOLCHAIN not in {"hip", "sycl"}, reason="it is for hip and sycl")
for_hip = pytest.mark.skipif(TOOLCHAIN != "hip", reason="it is for hip")

FUSED = re.compile(r"\bv_(dual_|pk_)?(fma|mad|mac)\w*_f32")
# (1 + 2^-12)^2 has a last bit of 2^-24, which only a fused operation keeps.
OPERANDS = f"a,b,c\n{1 + 2**-12},{1 + 2**-12},{-(1 + 2**-11)}\n"
JOB = """
source = { type = "TableReader", columns = { a = "float32", b = "float32", c = "float32" } }
modules.affine = %s
modules.out = { type = "TableWriter", inputs = ["affine"] }
"""


def run(*command):
    result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def outside(sluice, tmp_path_factory):
    """A plugin that is built against the installed package, with no setting of its own for the toolchain."""
    folder = tmp_path_factory.mktemp("outside")
    run("cmake", "--install", sluice.build, "--prefix", folder / "prefix")
    source = Path(__file__).parent / "outside"
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={folder / 'prefix'}")
    run("cmake", "--build", folder)
    return folder / "plugins" / "Outside.so"


@pytest.fixture(scope="module")
def architectures(sluice):
    cache = (sluice.build / "CMakeCache.txt").read_text()
    return set(re.search(r"^SLUICE_HIP_ARCHITECTURES:\w+=(.*)", cache, re.MULTILINE)[1].split(";"))


def code_objects(library):
    """The architecture and the bytes of each, from clang's offload bundles."""
    content = library.read_bytes()
    for bundle in re.finditer(b"__CLANG_OFFLOAD_BUNDLE__", content):
        at = bundle.end() + 8
        for _ in range(*struct.unpack_from("<Q", content, bundle.end())):
            offset, size, length = struct.unpack_from("<3Q", content, at)
            target = content[at + 24 : at + 24 + length].decode()
            at += 24 + length
            if "amdgcn" in target:
                yield target.rpartition("-")[2], content[bundle.start() + offset :][:size]


def functions_of(code, folder):
    """The instructions of each function in a code object, by its name."""
    (folder / "code.o").write_bytes(code)
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"), "llvm", "bin", "llvm-objdump")
    listing = run(shutil.which("llvm-objdump-19") or rocm, "--disassemble", "--demangle", folder / "code.o")
    parts = re.split(r"^[0-9a-f]+ <(.*)>:$", listing, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def test_an_outside_plugin_rounds_a_product_before_its_sum(sluice, outside, backend, tmp_path):
    (tmp_path / "in.csv").write_text(OPERANDS)
    results = []
    for fuses in ("false", "true"):
        module = f'{{ type = "Affine", input = "source", fuses = {fuses} }}'
        (tmp_path / "job.toml").write_text(f'job.plugins = ["{outside}"]' + JOB % module)
        sluice("run", tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--backend", backend)
        results.append(float((tmp_path / "out.csv").read_text().split()[-1].split(",")[-1]))
    assert results == [0, pytest.approx(2**-24)]


def test_an_outside_plugin_makes_a_native_call(sluice, outside, backend, tmp_path):
    (tmp_path / "in.csv").write_text("a,b,c\n1.5,0,0\n-2,0,0\n")
    (tmp_path / "job.toml").write_text(
        f'job.plugins = ["{outside}"]' + JOB % '{ type = "NativeCopy", input = "source" }'
    )
    sluice("run", tmp_path / "job.toml", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--backend", backend)
    assert [float(row.split(",")[-1]) for row in (tmp_path / "out.csv").read_text().split()[1:]] == [1.5, -2]


def test_the_installed_program_finds_the_runtime(sluice, outside, monkeypatch):
    monkeypatch.delenv("LD_PRELOAD", raising=False)
    assert run(outside.parents[1] / "prefix" / "bin" / "sluice", "devices") == sluice("devices").stdout


def test_auto_runs_on_cpu_and_the_list_of_devices_says_why(sluice):
    said = sluice("run", "config/chain.toml", "--events", 10).stderr
    assert f"running on cpu (no GPU: {TOOLCHAIN} runs only if it is named)" in said
    caveat = "hip has never run on hardware" if TOOLCHAIN == "hip" else "sycl has run only on Intel's CPU device"
    assert caveat in sluice("devices").stdout


@for_hip
def test_the_core_and_the_plugins_hold_code_for_each_card(sluice, outside, architectures):
    with_kernels = {source.relative_to(sluice.root).parts[1] for source in sluice.root.glob("plugins/**/*.cu")}
    plugins = [sluice.build / "lib" / "sluice" / f"{name}.so" for name in with_kernels]
    assert len(plugins) >= 5
    for library in (sluice.build / "lib" / "libsluice.so", outside, *plugins):
        assert {architecture for architecture, _ in code_objects(library)} == architectures, library


@for_hip
def test_no_card_gets_a_fused_product_and_sum(outside, tmp_path):
    for architecture, code in code_objects(outside):
        functions = functions_of(code, tmp_path)
        for kernel, is_fused in (("product_and_sum", False), ("fused_on_purpose", True)):
            forms = [text for name, text in functions.items() if kernel in name and "device_entry" in name]
            assert {bool(FUSED.search(text)) for text in forms} == {is_fused}, (architecture, kernel)


@for_hip
def test_hiprtc_compiles_for_each_card_and_fuses_nothing(sluice, architectures, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "job.toml").write_text(JOB % '{ type = "Define", input = "source", columns.result = "a * b + c" }')
    assert "Its code compiles for hip." in sluice("check", tmp_path / "job.toml", "--backend", "hip").stdout
    programs = [content for file in (tmp_path / "cache").rglob("*.*") if b"\x7fELF" in (content := file.read_bytes())]
    assert len(programs) == len(architectures)
    for program in programs:
        text = functions_of(program[program.index(b"\x7fELF") :], tmp_path)["sluice_entry"]
        assert re.search(r"v_(dual_)?add_f32", text)
        assert not FUSED.search(text)


@for_hip
def test_hiprtc_compiles_the_analysis_queries(sluice, data):
    sample = data / "cms" / "Run2012B_SingleMu-1000.parquet"
    assert "Its code compiles for hip." in sluice("check", "config/adl.toml", sample, "--backend", "hip").stdout
