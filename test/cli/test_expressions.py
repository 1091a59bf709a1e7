"""Define and Select in pipelines, and what a mistake in an expression looks like."""

import csv
import gzip
import io
import json
import shutil

import numpy as np
import pytest

CONFIG = "config/expression.toml"
HITS = "x,y,layer,weight\n3,4,0,1\n5,12,3,2\n"
WITH_R = "event,x,y,layer,weight,r\n0,3,4,0,1,5\n0,5,12,3,2,13\n"


def derive(sluice, expression, *flags, hits=HITS, status=0):
    flags = ["--set", f"modules.derive.columns.r={expression}", *flags]
    return sluice("run", CONFIG, "-", *flags, input=hits, status=status)


def column(result, name):
    return [row[name] for row in csv.DictReader(io.StringIO(result.stdout))]


def job(tmp_path, modules, source=""):
    (tmp_path / "job.toml").write_text(f"[source]\ntype = 'TableReader'\n{source}\n[modules]\n{modules}")
    return tmp_path / "job.toml"


def test_the_ready_pipeline_adds_r(sluice, backend):
    assert sluice("run", CONFIG, "-", "--backend", backend, input=HITS).stdout == WITH_R


@pytest.mark.parametrize(
    "saved",
    [
        b"3,4,0,1\n5,12,3,2\n",
        b"\xef\xbb\xbfX;Y;Layer;weight (GeV)\r\n3,0;4;0;1\r\n5;12;3;2",
        gzip.compress(HITS.encode()),
        HITS.encode("utf-16"),
    ],
    ids=["no header", "spreadsheet", "gzip", "utf-16"],
)
def test_files_as_people_save_them_give_the_same(sluice, tmp_path, saved):
    (tmp_path / "hits.csv").write_bytes(saved)
    assert sluice("run", CONFIG, tmp_path / "hits.csv").stdout == WITH_R


def test_the_files_own_columns_and_events_pass_through(sluice, backend):
    hits = "run,event,name,y,x,pt\n1,7,a b,4,3,0.1\n1,9,c,0,1,1e300\n"
    result = derive(sluice, "pt * x", "--backend", backend, hits=hits)
    assert result.stdout == "run,event,name,y,x,pt,r\n1,7,a b,4,3,0.1,0.30000000000000004\n1,9,c,0,1,1e+300,1e+300\n"


def test_a_name_from_a_file_never_becomes_code(sluice, backend, tmp_path):
    names = ["a); #error x", "{}", "i", "words", "v0", "Δφ", "int", "pi"]
    total = " + ".join(f"`{name}`" for name in names)
    config = job(
        tmp_path,
        f"d = {{type = 'Define', input = 'source', columns = {{'*/ \"sum' = '{total}'}}}}\n"
        "out = {type = 'TableWriter', inputs = ['d']}",
    )
    result = sluice("run", config, "-", "--backend", backend, input=",".join(names) + "\n1,2,4,8,16,32,64,128\n")
    assert column(result, '*/ "sum') == ["255"]


def test_launches_merge_and_a_second_run_compiles_nothing(sluice, backend, tmp_path, monkeypatch):
    monkeypatch.setenv("SLUICE_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "hits.csv").write_text("event,x,y\n" + "".join(f"{event},3,4\n" for event in range(64)))
    reports = []
    for _ in range(2):
        flags = ["--backend", backend, "--batch", 64, "--threads", 1, "--report", tmp_path / "report.json"]
        assert column(sluice("run", CONFIG, tmp_path / "hits.csv", *flags), "r") == ["5"] * 64
        reports.append(json.loads((tmp_path / "report.json").read_text()))
    assert [report["jit"] for report in reports] == [{"compiled": 1, "cached": 0}, {"compiled": 0, "cached": 1}]
    [module] = [module for module in reports[0]["modules"] if module["name"] == "derive"]
    assert module["launches_recorded"] == 64
    assert module["launches_issued"] <= (64 if backend == "cpu" else 8)


@pytest.mark.parametrize("recording", ["auto", "per_event"])
@pytest.mark.parametrize("width", [60, 90, 200])
def test_a_module_defines_many_columns(sluice, backend, tmp_path, width, recording):
    columns = ", ".join(f"c{i} = 'x + {i}'" for i in range(width))
    (tmp_path / "job.toml").write_text(f"""
        job.recording = '{recording}'
        source = {{type = 'TableReader', columns = {{x = 'int32'}}}}
        modules.wide = {{type = 'Define', input = 'source', columns = {{{columns}}}}}
        modules.out = {{type = 'TableWriter', inputs = ['wide']}}
    """)
    result = sluice("run", tmp_path / "job.toml", "-", "--backend", backend, input="event,x\n0,1\n1,500\n")
    found = [[int(row[f"c{i}"]) for i in range(width)] for row in csv.DictReader(result.stdout.splitlines())]
    assert found == [[x + i for i in range(width)] for x in (1, 500)]


def test_a_select_before_clue_gives_the_clusters_of_the_rows_that_it_keeps(sluice, backend):
    random = np.random.default_rng(7)
    events = np.repeat(np.arange(6), [300, 1, 2, 700, 40, 300])
    x, y = random.normal(0, 12, (2, events.size)).astype("float32")
    x[events == 2] += 500
    layer, weight = random.integers(0, 3, events.size), random.integers(1, 4, events.size)
    r = np.hypot(x.astype(float), y.astype(float)).astype("float32")

    def text(rows):
        return "event,x,y,layer,weight\n" + "".join(
            f"{events[i]},{x[i]},{y[i]},{layer[i]},{weight[i]}\n" for i in np.flatnonzero(rows)
        )

    flags = ["--backend", backend, "--set", "modules.central.parameters.reach=20.5"]
    selected = sluice("run", "docs/examples/jit/cut.toml", "-", *flags, input=text(events >= 0))
    expected = sluice("run", "config/clue.toml", "-", input=text((r < 20.5) & (layer % 2 == 0)))
    assert len(set(column(expected, "cluster"))) > 3
    for name in ("event", "weight", "cluster"):
        assert column(selected, name) == column(expected, name)


def test_modules_chain_over_compiled_tables_and_text(sluice, backend, tmp_path):
    config = job(
        tmp_path,
        """clue = {type = 'Clue', hits = 'source', dc = 2.0, rhoc = 1.5}
        noise = {type = 'Select', input = 'clue', where = 'cluster < 0'}
        marked = {type = 'Define', input = 'noise', columns = {one = '1', twice = 'rho * 2', again = 'twice + one'}}
        far = {type = 'Select', input = 'source', where = 'x > 10'}
        farther = {type = 'Select', input = 'far', where = 'x > 60'}
        a = {type = 'TableWriter', inputs = ['marked'], columns = ['cluster', 'one', 'again']}
        b = {type = 'TableWriter', inputs = ['farther']}""",
    )
    hits = "x,y,name\n0,0,a\n1,0,b\n50,0,c\n90,0,d e\n"
    sluice("run", config, "-", "-o", tmp_path / "out", "--backend", backend, input=hits)
    assert (tmp_path / "out" / "a.csv").read_text() == "event,cluster,one,again\n0,-1,1,3\n0,-1,1,3\n"
    assert (tmp_path / "out" / "b.csv").read_text() == "event,x,y,name,layer,weight\n0,90,0,d e,0,1\n"


def test_a_column_takes_the_type_that_its_reader_declares(sluice, backend, tmp_path):
    config = job(
        tmp_path,
        """d = {type = 'Define', input = 'source', columns = {x = 'u / 2', y = '0', layer = 'z / 10'}}
        clue = {type = 'Clue', hits = 'd', dc = 2.0, rhoc = 1.5}
        out = {type = 'TableWriter', inputs = ['d', 'clue'], columns = ['x', 'layer', 'cluster']}""",
    )
    result = sluice("run", config, "-", "--backend", backend, input="u,z\n0,10\n1,10\n1,20\n")
    assert result.stdout == "event,x,layer,cluster\n0,0,1,0\n0,0.5,1,0\n0,0.5,2,-1\n"
    result = sluice("run", config, "-", "--backend", backend, input="u,z\n0,10\n1,15\n", status=1)
    assert "row 1: 'layer' is read as int32, which cannot hold its value" in result.stderr


@pytest.mark.parametrize("expression", ["7 // layer", "7 % layer", "2 ** (layer - 1)"])
def test_an_integer_fault_fails_its_event_alone(sluice, backend, expression):
    hits = "event,layer\n1,1\n2,2\n2,0\n3,1\n"
    result = derive(sluice, expression, "--backend", backend, hits=hits, status=1)
    assert all(part in result.stderr for part in ("module 'derive'", "event 2", f"row 1: '{expression}'"))
    result = derive(sluice, expression, "--backend", backend, "--set", "job.on_error=skip", hits=hits)
    assert column(result, "event") == ["1", "3"]


def test_the_side_that_is_not_taken_does_not_fail(sluice, backend):
    expression = "(layer != 0 && 6 // layer == 2) + 10 * (layer == 0 || 6 % layer) + (layer ? 600 // layer : 0)"
    assert column(derive(sluice, expression, "--backend", backend), "r") == ["10", "201"]


def test_an_unknown_column_shows_the_text_the_place_and_the_nearest_name(sluice, tmp_path):
    config = job(
        tmp_path,
        "derive = {type = 'Define', input = 'source', columns = {r = 'x + wieght * 2'}}\n"
        "out = {type = 'TableWriter', inputs = ['derive']}",
    )
    assert sluice("run", config, "-", input=HITS, status=2).stderr == (
        f"sluice: error: {config}:5: module 'derive': 'r' in columns, character 5: "
        "there is no column 'wieght'; did you mean 'weight'?\n  x + wieght * 2\n      ^^^^^^\n"
    )


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("x +", "character 4: a number, a name or '(' is expected, but the text ends"),
        ("sqrt(x", "')' is expected"),
        ("x y", "an operator is expected, but there is 'y'"),
        ("sqr(x)", "there is no function 'sqr'; did you mean 'sqrt'?"),
        ("atan2(x)", "atan2 takes 2 arguments, and has 1"),
        ("x ^ 2", "a power is written '**'"),
        ("x = 2", "written '=='"),
        ("0 < x < 1", "comparisons do not chain"),
        ("x > 0 & y > 0", "in parentheses, or write '&&'"),
        ("not x < 1", "how far this 'not' reaches"),
        ("1.5f * x", "'1.5f' is not a number"),
        ("010 + x", "octal"),
        ("layer + 2 ** 31", "2147483648 does not fit into int32"),
        ("2 ** 64 + x", "more than 64 bits"),
        ("layer // 0", "divides a whole number by zero"),
        ("layer ** -1", "negative power"),
        ("x << 1", "needs whole numbers"),
        ("-(x > 0)", "a bool has no sign"),
        ("`x + 1", "no closing `"),
        ('x); system("true"', "';' has no meaning here"),
        ("(" * 200 + "x" + ")" * 200, "nests more than 100 deep"),
        ("-" * 5000 + "x", "nests more than 100 deep"),
        ("x+" * 5000 + "x", "more than 400 operations"),
        ("x+" * 20000 + "x", "longer than 20000 bytes"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_refused_in_a_few_lines(sluice, expression, complaint):
    message = derive(sluice, expression, status=2).stderr
    assert complaint in message
    assert "module 'derive'" in message
    assert len(message.splitlines()) <= 3


def test_check_compiles_for_each_back_end_without_an_input(sluice, has_cuda_build):
    said = sluice("check", CONFIG).stdout
    assert "Its code compiles for cpu." in said
    assert ("Its code compiles for cuda." in said) == has_cuda_build
    assert "did you mean 'y'" in sluice("check", CONFIG, "--set", "modules.derive.columns.r=yy", status=2).stderr


def test_a_missing_compiler_is_named(sluice, has_cuda_build, tmp_path, monkeypatch):
    if has_cuda_build:
        monkeypatch.setenv("SLUICE_CUDA_LIBRARIES", str(tmp_path))
        assert "libnvrtc.so" in sluice("check", CONFIG, "--backend", "cuda", status=2).stderr
    monkeypatch.setenv("CXX", "no-such-g++")
    assert "'no-such-g++', which CXX names" in derive(sluice, "x", "--backend", "cpu", status=2).stderr
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install g++ or clang++" in derive(sluice, "x", "--backend", "cpu", status=2).stderr


def test_clang_gives_the_same_bits(sluice, monkeypatch):
    clang = shutil.which("clang++") or shutil.which("clang++-19") or shutil.which("clang++-14")
    if not clang:
        pytest.skip("no clang++")
    expression = "sin(x) * y + exp(-weight) // 0.03 + x ** 0.3"
    expected = derive(sluice, expression, "--backend", "cpu").stdout
    monkeypatch.setenv("CXX", clang)
    assert derive(sluice, expression, "--backend", "cpu").stdout == expected


def select(tmp_path, where):
    modules = f"""s = {{type = 'Select', input = 'source', where = '{where}'}}
        out = {{type = 'TableWriter', inputs = ['s']}}"""
    return job(tmp_path, modules)


def test_an_identifier_in_a_cut_keeps_its_digits(sluice, tmp_path):
    long = "9007199254740993"
    config = select(tmp_path, "id != 0 && event % 2 == 1")
    assert sluice("run", config, "-", input=f"event,id\n{long},1000000\n").stdout == f"event,id\n{long},1000000\n"
    hits = f"event,id\n1,1e17\n1,{long}\n"
    assert f":3: column 'id': '{long}' has too many digits" in sluice("run", config, "-", input=hits, status=1).stderr
    typed = sluice("run", config, "-", "--set", "source.columns.id=int64", input=hits)
    assert column(typed, "id") == [str(10**17), long]


def test_a_header_with_units_is_split_though_only_its_first_name_is_used(sluice, tmp_path):
    result = sluice("run", select(tmp_path, "x > 10"), "-", input="x (cm),y (cm)\n12,345\n7,5\n")
    assert result.stdout == "event,x,y (cm)\n0,12,345\n"


def test_a_file_without_a_header_has_the_readers_columns_and_no_others(sluice, tmp_path):
    (tmp_path / "a.csv").write_text("y,x,weight,layer\n4,3,1,0\n")
    (tmp_path / "b.csv").write_text("5,12,0,1\n")
    assert column(sluice("run", CONFIG, tmp_path / "a.csv", tmp_path / "b.csv"), "x") == ["3", "5"]
    (tmp_path / "a.csv").write_text("x,y,weight,time\n3,4,1,9\n")
    assert "missing column 'time'" in sluice("run", CONFIG, tmp_path / "a.csv", tmp_path / "b.csv", status=1).stderr
    assert "has no header" in sluice("run", select(tmp_path, "x > 1"), tmp_path / "b.csv", status=2).stderr


@pytest.mark.parametrize(
    ("columns", "hits", "expected"),
    [
        ("layer = '0'", "1,2,5,3\n", "0,1,0,3"),
        ("x = 'x + 1', layer = 'layer >> 1'", "1,2,5,3\n", "0,2,2,3"),
        ("weight = '2 * weight', layer = 'layer >> 1'", "x,y,layer\n1,2,5\n", "0,1,2,2"),
    ],
)
def test_a_replaced_column_keeps_its_place_type_and_default(sluice, tmp_path, columns, hits, expected):
    config = job(
        tmp_path,
        f"""d = {{type = 'Define', input = 'source', columns = {{{columns}}}}}
        clue = {{type = 'Clue', hits = 'd', dc = 2.0, rhoc = 1.5}}
        out = {{type = 'TableWriter', inputs = ['d', 'clue'], columns = ['x', 'layer', 'rho']}}""",
    )
    assert sluice("run", config, "-", input=hits).stdout.splitlines()[1] == expected


def test_a_readers_type_does_not_reach_later_expressions(sluice, tmp_path):
    config = job(
        tmp_path,
        """d = {type = 'Define', input = 'source', columns = {x = 'n', y = 'x % 2'}}
        clue = {type = 'Clue', hits = 'd', dc = 2.0, rhoc = 1.5}
        out = {type = 'TableWriter', inputs = ['d', 'clue'], columns = ['y', 'rho']}""",
    )
    assert column(sluice("run", config, "-", input="n\n100000001\n"), "y") == ["1"]


def test_a_guard_protects_a_constant_too_and_an_unused_parameter_is_named(sluice):
    flags = ["--set", "modules.derive.parameters.n=0", "--set", "modules.derive.parameters.nn=4"]
    result = derive(sluice, "n != 0 ? layer // n + 5 % n + layer ** (n - 1) : 9", *flags)
    assert column(result, "r") == ["9", "9"]
    [warning] = [line for line in result.stderr.splitlines() if "warning" in line]
    assert "'nn' in parameters is not used" in warning
    assert "row 1" in derive(sluice, "layer != 0 ? 1 // n : 9", *flags, status=1).stderr
