"""Expressions give NumPy's types and values, and the same bits on every back end."""

import itertools
import json
import random
import re

import numpy as np
import pytest

import sluice

TYPES = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)), "float32", "float64"]
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "<<", ">>", "==", "<", ">="]
OF_ONE = ["abs", "sign", "floor", "ceil", "trunc", "rint", "sqrt", "isnan", "isinf", "isfinite"]
ROUNDED_OF_ONE = [
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "arcsinh",
]
ROUNDED = re.compile(r"\*\*|hypot|arctan2|" + "|".join(ROUNDED_OF_ONE))
EDGES = 20


def edges(dtype):
    generator = np.random.default_rng(TYPES.index(dtype))
    if dtype == "bool":
        return np.arange(EDGES) % 2 == 0
    if dtype.startswith("float"):
        info = np.finfo(dtype)
        known = [0, -0.0, 1, -1, 2, 0.5, -2.5, 3, 0.1, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal]
        return np.array([*known, *generator.normal(0, 30, EDGES - len(known))], dtype)
    info = np.iinfo(dtype)
    known = [0, 1, 2, 3, 7, info.bits, info.bits - 1, info.max, info.max - 1, info.min, info.min + 1]
    known += [-1, -2, -7] if info.min < 0 else [info.max // 2, info.max // 2 + 1]
    drawn = generator.integers(info.min, info.max, EDGES - len(known), dtype)
    return np.concatenate([np.array(known, dtype), drawn])


def table():
    """Each edge of `a_TYPE` meets each of `b_TYPE`. The others are never 0, and never negative."""
    columns = {}
    for dtype in TYPES:
        b = np.tile(edges(dtype), EDGES)
        whole = b.dtype.kind != "f"
        columns |= {
            f"a_{dtype}": np.repeat(edges(dtype), EDGES),
            f"b_{dtype}": b,
            f"divisor_{dtype}": np.where(whole & (b == 0), np.ones_like(b), b),
            f"exponent_{dtype}": np.where(whole & (b < 0), np.ones_like(b), b),
        }
    return columns


TABLE = table()


def in_numpy(expression):
    """Returns None where NumPy refuses."""
    try:
        with np.errstate(all="ignore"):
            result = eval(expression, vars(np) | TABLE)
            if result.dtype == "float16":
                widened = {name: c.astype("float32") if c.itemsize == 1 else c for name, c in TABLE.items()}
                result = eval(expression, vars(np) | widened)
    except (TypeError, OverflowError, ValueError):
        return None
    return result


def of_pairs(left):
    for right, operator in itertools.product(TYPES, OPERATORS):
        other = {"//": "divisor", "%": "divisor", "**": "exponent"}.get(operator, "b")
        yield f"a_{left} {operator} {other}_{right}"
    for right in TYPES:
        yield f"maximum(a_{left}, b_{right}) + 0"
        yield f"where(b_bool, a_{left}, b_{right})"


def of_numbers_and_functions(dtype):
    a = f"a_{dtype}"
    yield from (f"{a} {operator} {number}" for operator in OPERATORS for number in ("3", "-3", "0.1", "300"))
    yield from (f"{number} {operator} divisor_{dtype}" for operator in ("-", "/", "//", "%") for number in ("5", "2.5"))
    yield from (f"{sign}{a}" for sign in "-+~")
    yield from (f"{function}({a})" for function in OF_ONE + ROUNDED_OF_ONE)
    yield from (f"{function}({a}, b_{b})" for function in ("hypot", "arctan2") for b in ("uint16", "float32", dtype))
    yield from (f"copysign({a}, b_int32)", f"minimum({a}, 2)", f"clip({a}, 1, 2.5)", f"{a} ** 0.5", f"{a} * (1 / 3)")
    yield from (f"{a} * int8(1) < 2 ** 63", f"{a} > -2 ** 63", f"{a} + 7 // -2 % 5", f"-2 ** 2 * {a}", f"{a} * 2 ** -1")


def cases(dtype):
    expected = {text: in_numpy(text) for text in [*of_pairs(dtype), *of_numbers_and_functions(dtype)]}
    return {text: value for text, value in expected.items() if value is not None}, [
        text for text, value in expected.items() if value is None
    ]


def define(expressions, backend):
    pipeline = sluice.Pipeline(backend=backend)
    pipeline.add("d", "Define", input="source", columns={f"c{i}": text for i, text in enumerate(expressions)})
    [event] = pipeline.run([TABLE], host=True)
    return [np.asarray(event["d"][f"c{i}"]) for i in range(len(expressions))]


def assert_agrees(text, found, expected):
    assert found.dtype == expected.dtype, text
    if found.dtype.kind == "f" and ROUNDED.search(text):
        info = np.finfo(found.dtype)
        np.testing.assert_allclose(found, expected, rtol=8 * info.eps, atol=2 * info.smallest_subnormal, err_msg=text)
    else:
        np.testing.assert_array_equal(found, expected, err_msg=text)
        if found.dtype.kind == "f":
            assert np.all((np.signbit(found) == np.signbit(expected)) | np.isnan(found)), text


@pytest.mark.parametrize("dtype", TYPES)
def test_all_types_agree_with_numpy_and_have_the_same_bits(backend, dtype):
    expected, _ = cases(dtype)
    results = define(list(expected), backend)
    if backend == "cpu":
        for (text, value), found in zip(expected.items(), results, strict=True):
            assert_agrees(text, found, value)
    else:
        for text, found, on_cpu in zip(expected, results, define(list(expected), "cpu"), strict=True):
            assert found.tobytes() == on_cpu.tobytes(), text


@pytest.mark.parametrize("dtype", TYPES)
def test_what_numpy_refuses_is_refused(dtype):
    _, refused = cases(dtype)
    assert refused
    for text in refused:
        with pytest.raises(sluice.ConfigError, match="character"):
            sluice.evaluate(text, TABLE)


def test_the_device_compiler_takes_each_operation_for_each_type(sluice, has_cuda_build, tmp_path):
    if sluice.gpu == "cuda" and not has_cuda_build:
        pytest.skip("no CUDA")
    lines = ["[source]", "type = 'TableReader'", *(f"columns.{name} = '{c.dtype}'" for name, c in TABLE.items())]
    for dtype in TYPES:
        own = [text for text in cases(dtype)[0] if set(re.findall(r"_(\w+)", text)) == {dtype}]
        # The functions work in double whatever the type, and are slow to compile.
        own = [text for text in own if dtype == "float32" or not ROUNDED.match(text)]
        lines += [f"[modules.{dtype}]", "type = 'Define'", "input = 'source'"]
        lines += [f"columns.{dtype}_{i} = {json.dumps(text)}" for i, text in enumerate(own)]
    lines += ["[modules.out]", "type = 'TableWriter'", f"inputs = {TYPES}"]
    (tmp_path / "job.toml").write_text("\n".join(lines))
    said = sluice("check", tmp_path / "job.toml", "--backend", sluice.gpu).stdout
    assert f"Its code compiles for {sluice.gpu}." in said


def test_random_expressions_group_as_in_python(backend):
    generator = random.Random(11)

    def draw(depth):
        if depth == 0:
            return generator.choice(["a_int8", "b_uint16", "a_int64", "b_float32", "a_float64", "3", "0.75"])
        left, sign = f"{draw(depth - 1)} {generator.choice('+-*/')}", generator.choice(["", "-"])
        text = f"{left} {sign}{draw(generator.randrange(depth))}"
        return generator.choice([text, f"({text})", f"abs(b_int16 + {text})", f"({text}) // 7", f"{text} % 5"])

    expected = {text: in_numpy(text) for text in (f"b_int8 + {draw(3)}" for _ in range(60))}
    expected = {text: value for text, value in expected.items() if value is not None}
    assert len(expected) > 30
    for (text, value), found in zip(expected.items(), define(list(expected), backend), strict=True):
        assert_agrees(text, found, value)


def test_logic_and_conversions(backend):
    a, b = TABLE["a_float64"], TABLE["b_int16"]
    expected = {
        "a_float64 && b_int16": np.logical_and(a, b),
        "!a_float64 || b_int16 < 0 and not b_bool": (a == 0) | ((b < 0) & ~TABLE["b_bool"]),
        "b_int16 < 0 ? -1 : b_int16 > 2 ? 0x10 : 1_000": np.where(b < 0, -1, np.where(b > 2, 16, 1000)),
        "int8(a_float64)": np.clip(np.nan_to_num(a), -128, 127).astype("int8"),
        "uint8(b_int16)": b.astype("uint8"),
        "bool(a_float64) != true": a == 0,
        "round(a_float64) <= pi": np.round(a) <= np.pi,
    }
    for (text, value), found in zip(expected.items(), define(list(expected), backend), strict=True):
        assert_agrees(text, found, value)
