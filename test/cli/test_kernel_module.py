"""The module Kernel, with C++, PTX and LTO-IR."""

import json
import shutil
import subprocess

import pytest

SMOOTH = "docs/examples/jit/smooth.toml"
TIMES = "void f(Index i, View<float const> x, double gain, View<float> out) { out[i] = FACTOR * gain * x[i]; }\n"
PTX = """// x * gain
.version 8.0
.target sm_75
.address_size 64
.visible .func (.param .b32 result) f(.param .b32 x, .param .b64 gain)
{
  .reg .f32 %f<4>;
  .reg .f64 %d;
  ld.param.f32 %f1, [x];
  ld.param.f64 %d, [gain];
  cvt.rn.f32.f64 %f2, %d;
  mul.rn.f32 %f3, %f1, %f2;
  st.param.f32 [result], %f3;
  ret;
}
"""


@pytest.fixture
def kernel(sluice, tmp_path, monkeypatch):
    """Runs, or checks, a job with the file `code`."""
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "job.toml").write_text("""
        source = {type = 'TableReader', columns = {x = 'float32'}}
        modules.out = {type = 'TableWriter', inputs = ['k'], columns = ['out']}
        [modules.k]
        type = 'Kernel'
        input = 'source'
        file = 'code'
        function = 'f'
        inputs = ['x']
        parameters = {gain = 2}
        outputs = {out = 'float32'}
    """)

    def run(backend, *settings, status=0, only_check=False):
        flags = ["--backend", backend, *(word for setting in settings for word in ("--set", setting))]
        if only_check:
            return sluice("check", tmp_path / "job.toml", *flags, status=status).stderr
        flags += ["--report", tmp_path / "report.json"]
        result = sluice("run", tmp_path / "job.toml", "-", *flags, input="x\n1\n3\n", status=status)
        if status != 0:
            return result.stderr
        values = [float(line.split(",")[1]) for line in result.stdout.splitlines()[1:]]
        return values, json.loads((tmp_path / "report.json").read_text())["jit"]["compiled"]

    return run


def test_the_manuals_template_takes_the_columns_type(sluice, backend):
    for flags in ([], ["--set", "source.columns.weight=int8"]):
        result = sluice("run", SMOOTH, "-", "--backend", backend, *flags, input="weight\n0\n8\n0\n")
        assert result.stdout == "event,weight,smoothed\n0,0,2\n0,8,4\n0,0,2\n"


def test_a_changed_header_compiles_anew_and_a_changed_parameter_does_not(kernel, backend, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "code").write_text('#include <cstdint>\n  #  include "inner/a.h" // the factor\n' + TIMES)
    (tmp_path / "inner" / "a.h").write_text('#pragma once\n#include "b.h"\n#include "../inner/a.h"\n')
    (tmp_path / "inner" / "b.h").write_text("constexpr std::int32_t FACTOR = 1;")
    assert kernel(backend) == ([2, 6], 1)
    assert kernel(backend, "modules.k.parameters.gain=0.5") == ([0.5, 1.5], 0)
    (tmp_path / "inner" / "b.h").write_text("constexpr std::int32_t FACTOR = 7;")
    assert kernel(backend) == ([14, 42], 1)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_source_as_other_editors_save_it_works(kernel, backend, tmp_path, line_end):
    (tmp_path / "code").write_bytes(("\ufeff#define FACTOR 1 // é\n" + TIMES.strip()).replace("\n", line_end).encode())
    assert kernel(backend)[0] == [2, 6]


def test_plain_math_is_sluices_own_on_each_back_end(sluice, kernel, backend, tmp_path):
    (tmp_path / "code").write_text("#include <cmath>\n#define FACTOR (sin(1e22) == sluice::sin(1e22))\n" + TIMES)
    assert kernel(backend)[0] == [2, 6]


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_a_mistake_in_the_source_names_its_line_and_the_call(kernel, has_cuda_build, tmp_path, target):
    if target == "cuda" and not has_cuda_build:
        pytest.skip("no CUDA")
    (tmp_path / "code").write_text("// one\n" + TIMES)
    message = kernel(target, status=2, only_check=True)
    assert "module 'k'" in message
    assert "FACTOR" in message
    assert f"code{'(2)' if target == 'cuda' else ':2:'}" in message
    (tmp_path / "code").write_text("void f(Index, View<int const>, double, View<float>) {}")
    message = kernel(target, status=2, only_check=True)
    assert "The call is f(Index i, View<float const> x, double gain, View<float> out)." in message
    assert len(message.splitlines()) <= 15


@pytest.fixture
def run_body(sluice, tmp_path, backend):
    """Runs a kernel's body on events of 3, 2 and 3 rows. A Select leaves each with room for one more."""
    (tmp_path / "job.toml").write_text("""
        source = {type = 'TableReader', columns = {x = 'int32'}}
        modules.cut = {type = 'Select', input = 'source', where = 'x > 0'}
        modules.k = {type = 'Kernel', input = 'cut', file = 'code', function = 'f', inputs = ['x'], outputs.y = 'int32'}
        modules.out = {type = 'TableWriter', inputs = ['k'], columns = ['y']}
    """)
    events = "event,x\n0,1\n0,2\n0,3\n0,0\n1,4\n1,5\n1,0\n2,6\n2,7\n2,8\n2,0\n"

    def run(body, *flags, status=0):
        (tmp_path / "code").write_text(f"void f(Index i, View<int const> in, View<int> out) {{ {body} }}")
        result = sluice("run", tmp_path / "job.toml", "-", "--backend", backend, *flags, input=events, status=status)
        return [int(line.split(",")[1]) for line in result.stdout.splitlines()[1:]], result.stderr

    return run


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("out[i] = in[i + 1];", "row 2: index 3"),
        ("out[i] = in[i - 1];", "row 0: index -1"),
        ("out[i + 1] = in[i];", "row 2: index 3"),
        ("out[-1000000 * i] = 1;", "row 1: index -1000000"),
        ("out[i] = in[i + (1L << 32)];", "row 0: index 2147483647"),
        ("out[i] = in.subview(1, 1)[i];", "row 1: index 1"),
        ("Index j = i; while (in[j] != 9) ++j; out[i] = j;", "row 0: index 3"),
    ],
)
def test_an_index_outside_the_events_rows_fails_the_event(run_body, backend, body, fault):
    if "while" in body and backend in {"hip", "sycl"}:
        pytest.skip("this device cannot stop one thread")
    message = run_body(body, status=1)[1]
    assert f"module 'k', event 0 (-:2): kernel 'f', {fault} is outside its view" in message


@pytest.mark.parametrize("batch", [1, 3])
def test_a_wrong_index_leaves_the_other_events_alone(run_body, batch):
    values, message = run_body("out[i] = in[i] + in[2];", "--batch", batch, "--set", "job.on_error=skip")
    assert values == [4, 5, 6, 14, 15, 16]
    assert "event 1 (-:6): kernel 'f', row 0: index 2" in message


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (in[i] % 2 == 0) out[i] = in[i];", [0, 2, 0, 4, 0, 6, 0, 8]),
        ("if (i > 0) out[i - 1] = in[i];", [2, 3, 0, 5, 0, 7, 8, 0]),
        ("atomic_add(out[0], in[i]);", [6, 0, 0, 9, 0, 21, 0, 0]),
    ],
)
def test_each_cell_starts_at_zero(run_body, body, expected):
    assert run_body(body, "--batch", 1, "--threads", 1)[0] == expected


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("file=/no/such.cu", "cannot read '/no/such.cu': No such file"),
        ("file=/dev/zero", "no regular file"),
        ("function=f(); g", "is not the name of a function"),
        ("inputs=xx", "there is no column 'xx'; did you mean 'x'?"),
        ("outputs.out=float", "it must be bool, int8"),
        ("parameters.gain=much", "it must be a number"),
        ("types.gain=bool", "it must fit into bool"),
        ("types.gian=int8", "did you mean 'gain'?"),
    ],
)
def test_a_wrong_declaration_is_refused(kernel, tmp_path, setting, complaint):
    (tmp_path / "code").write_text(TIMES)
    assert complaint in kernel("cpu", f"modules.k.{setting}", status=2)


def test_what_the_cache_could_not_follow_is_refused(kernel, tmp_path):
    (tmp_path / "a.h").write_text("#define FACTOR 1\n")
    (tmp_path / "code").write_text(f'#define FILE "{tmp_path}/a.h"\n#include FILE\n' + TIMES)
    assert "a name in quotes, not a macro" in kernel("cpu", status=2)
    (tmp_path / "code").write_bytes(TIMES.encode("utf-16"))
    assert "not C++ in UTF-8" in kernel("cpu", status=2)


@pytest.mark.parametrize("kind", ["PTX", "LTO-IR"])
def test_a_linked_function_runs_on_cuda_alone(kernel, has_cuda_build, has_gpu, tmp_path, kind):
    if kind == "PTX":
        (tmp_path / "code").write_text(PTX)
    elif shutil.which("nvcc"):
        (tmp_path / "f.cu").write_text('extern "C" __device__ float f(float x, double gain) { return x * gain; }')
        subprocess.run(["nvcc", "-ltoir", "-dlto", "-arch=sm_75", "f.cu", "-o", "code"], cwd=tmp_path, check=True)
    else:
        pytest.skip("no nvcc")
    assert f"is {kind}, which runs only on the cuda back end" in kernel("cpu", status=2)
    if not has_cuda_build:
        return
    kernel("cuda", only_check=True)
    assert "'g'" in kernel("cuda", "modules.k.function=g", status=2, only_check=True)
    assert "The call is" in kernel("cuda", "modules.k.types.gain=int32", status=2, only_check=True)
    if has_gpu:
        assert kernel("cuda")[0] == [2, 6]


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_what_would_leave_a_value_unset_is_refused(kernel, has_cuda_build, tmp_path, target):
    if target == "cuda" and not has_cuda_build:
        pytest.skip("no CUDA")
    (tmp_path / "code").write_text("float two() { 2; }\n#define FACTOR two()\n" + TIMES)
    assert "return" in kernel(target, status=2, only_check=True)
    (tmp_path / "code").write_text("float f(Index i, View<float const> x, double, View<float>) { return x[i]; }")
    assert "must write to its outputs" in kernel(target, status=2, only_check=True)


def test_habits_of_c_and_cuda_work(kernel, backend, tmp_path):
    (tmp_path / "math.h").write_text("__host__ __device__ float own(float x) { return fabs(x) * std::abs(-1); }")
    (tmp_path / "code").write_text(f"""
        #define size 3
        #define threads int(M_PI)
        #if __has_include("math.h") && !__has_include(<vector>)
        #include "math.h"
        #define FACTOR own(-size) * threads
        #else
        #define FACTOR 0
        #endif
        {TIMES}""")
    assert kernel(backend)[0] == [18, 54]


def test_a_missing_header_is_not_taken_from_beside_the_compilers_folder(kernel, tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "temporary" / "common.h").write_text("#define FACTOR 1\n")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    (tmp_path / "code").write_text('#include "../common.h"\n' + TIMES)
    assert "common.h" in kernel("cpu", status=2)


def test_the_result_of_a_function_in_numbas_convention_must_have_the_columns_width(kernel, has_cuda_build, tmp_path):
    if not has_cuda_build:
        pytest.skip("no CUDA")
    (tmp_path / "code").write_text("""
        .version 8.0
        .target sm_75
        .address_size 64
        .visible .func (.param .b32 status)
        _ZN4user1fE(.param .b64 _ZN4user1fE_param_0, .param .b32 x, .param .b64 gain)
        {
          .reg .b64 %to;
          ld.param.u64 %to, [_ZN4user1fE_param_0];
          st.f64 [%to], 0d4000000000000000;
          st.param.b32 [status], 0;
          ret;
        }""")
    kernel("cuda", "modules.k.outputs.out=float64", only_check=True)
    assert "gives a result of 64 bits" in kernel("cuda", status=2, only_check=True)
