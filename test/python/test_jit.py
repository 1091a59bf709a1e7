"""`evaluate`, `Kernel` and the cache, without a pipeline."""

import numpy as np
import pandas as pd
import pytest

import sluice

SCALE = """
template <class T>
void scale(Index i, View<T const> x, View<int const> table, auto gain, View<double> out, View<int> bytes) {
  out[i] = gain * table[x[i]];
  bytes[i] = sizeof(T) * 10 + sizeof gain;
}"""


def on(backend, values, dtype=None):
    return sluice.asarray(np.asarray(values, dtype)).to(backend)


def test_evaluate_broadcasts_strided_arrays_on_their_device(backend):
    x = np.arange(12, dtype="float32").reshape(3, 4)
    y = np.array([1, -2, 3], "int16")
    result = sluice.evaluate("x * y + n + half", x=on(backend, x).T[::-1], y=on(backend, y), n=np.int8(2), half=0.5)
    assert isinstance(result, np.ndarray) if backend == "cpu" else result.device == sluice.Device(backend)
    np.testing.assert_array_equal(np.asarray(result), x.T[::-1] * y + 2.5, strict=True)
    assert sluice.evaluate("x + 1", x=on(backend, [], "uint8")).shape == (0,)


def test_evaluate_reads_a_table_and_names_what_it_lacks():
    frame = pd.DataFrame({"pt": [1.0, 5.0], "name": ["a", "b"], "p z": [2, 3]})
    assert sluice.evaluate("pt > cut && `p z` == 3", frame, cut=2).tolist() == [False, True]
    assert sluice.evaluate("7 // 2") == 3
    with pytest.raises(sluice.ConfigError, match="no column 'ptt'; did you mean 'pt'"):
        sluice.evaluate("ptt", frame)
    with pytest.raises(TypeError, match="name"):
        sluice.evaluate("name", frame)
    with pytest.raises(ValueError, match="on cpu and on emulated"):
        sluice.evaluate("a + b", a=np.ones(2), b=on("emulated", [1, 2]))


def test_evaluate_raises_for_a_division_by_zero(backend):
    with pytest.raises(sluice.Error, match="row 2: '1 % n' divides"):
        sluice.evaluate("1 % n", n=on(backend, [1, 2, 0]))


def test_a_float_changes_without_compiling(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path))
    sluice.jit_cache.clear()
    before = sluice.jit_cache.status()
    x = on(backend, [1, 2], "float32")
    assert [sluice.evaluate("x * gain", x=x, gain=gain).tolist() for gain in (0.5, 2.0)] == [[0.5, 1], [2, 4]]
    after = sluice.jit_cache.status()
    assert (after.folder, after.programs, after.compiled - before.compiled) == (tmp_path, 1, 1)


def test_a_kernel_is_instantiated_for_the_types_that_it_gets(backend, tmp_path):
    (tmp_path / "scale.cu").write_text(SCALE)
    table = on(backend, [10, 20, 30], "int32")
    for code, dtype, gain, sizes in ((SCALE, "uint8", 2, 18), (tmp_path / "scale.cu", "int64", np.float32(2), 84)):
        kernel = sluice.Kernel(code, "scale", returns={"out": "float64", "bytes": "int32"})
        result = kernel(on(backend, [[2], [0]], dtype), table, gain)
        assert (result["out"].tolist(), result["bytes"].tolist()) == ([[60], [20]], [[sizes], [sizes]])


def test_a_short_array_is_a_table_with_checked_indices(backend):
    code = "void pick(Index i, auto at, auto table, View<int> out) { out[i] = table[at[i]]; }"
    pick = sluice.Kernel(code, "pick", returns="int32")
    assert pick(on(backend, [1, 0, 1]), on(backend, [5, 7])).tolist() == [7, 5, 7]
    with pytest.raises(sluice.Error, match="index 2"):
        pick(on(backend, [0, 1, 2]), on(backend, [5, 7]))


@pytest.mark.parametrize(("by", "fault"), [(1, "row 69999: index 70000"), (-1, "row 0: index -1")])
def test_an_index_outside_an_array_raises_and_leaves_the_device_usable(backend, by, fault):
    code = "void shift(Index i, auto x, long by, View<long> out) { out[i] = x[i + by]; }"
    shift = sluice.Kernel(code, "shift", returns=int)
    x = on(backend, np.arange(70000))
    with pytest.raises(sluice.Error, match=f"kernel 'shift', {fault} is outside"):
        shift(x, by)
    assert shift(x, 0).tolist() == list(range(70000))


def test_a_cell_that_a_kernel_leaves_out_is_zero(backend):
    code = "void some(Index i, long step, View<long> out) { if (i % step == 0) out[i] = 7; }"
    some = sluice.Kernel(code, "some", returns=int)
    assert some(1, shape=4, device=backend).tolist() == [7, 7, 7, 7]
    assert some(2, shape=4, device=backend).tolist() == [7, 0, 7, 0]


def test_ctrl_c_during_a_compilation_is_a_keyboard_interrupt(python, tmp_path, monkeypatch):
    (tmp_path / "compiler").write_text("#!/bin/sh\n[ $1 = --version ] || kill -INT $PPID $$\n")
    (tmp_path / "compiler").chmod(0o700)
    monkeypatch.setenv("CXX", str(tmp_path / "compiler"))
    script = """
        import sluice
        try:
            sluice.evaluate("1 + 1")
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert python(script).stdout == "interrupted\n"


def test_a_kernel_without_arrays_takes_a_shape_and_a_device(backend):
    kernel = sluice.Kernel(
        "void count(Index i, long first, View<long> out) { out[i] = first + i; }", "count", returns=int
    )
    assert kernel(2**40, shape=2, device=backend).tolist() == [2**40, 2**40 + 1]
    with pytest.raises(TypeError, match="arrays first"):
        kernel(1, np.ones(2))


def test_a_pipeline_selects_and_reports_what_it_compiled(backend):
    pipeline = sluice.Pipeline(backend=backend)
    pipeline.add("kept", "Select", input="source", where="x > least", parameters={"least": 1.5})
    events = [{"x": np.arange(size), "y": -np.arange(size, dtype="int8")} for size in (4, 0, 2, 3)]
    assert [event["kept"]["y"].tolist() for event in pipeline.run(events)] == [[-2, -3], [], [], [-2]]
    assert sum(pipeline.report["jit"].values()) == 1


@pytest.mark.parametrize(("output", "abi"), [("ptx", "numba"), ("ptx", "c"), ("ltoir", "c")])
def test_a_function_from_numba_is_linked_in(has_gpu, output, abi):
    if not has_gpu:
        pytest.skip("no GPU")
    cuda = pytest.importorskip("numba.cuda")

    def shifted(x, n, by):
        return x * n + by

    code, _ = cuda.compile(shifted, "float64(float32, int16, float64)", device=True, abi=abi, output=output, cc=(7, 5))
    kernel = sluice.Kernel(code, "shifted", returns="float64")
    assert kernel(on("cuda", [1, 2], "float32"), on("cuda", [3, -4], "int16"), 0.5).tolist() == [3.5, -7.5]
