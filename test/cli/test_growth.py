"""Wide tables and long pipelines, at sizes that only linear code gets through."""

import json
import random

import pyarrow.feather
import pyarrow.parquet as pq
import pytest

WIDTH = 20000
LENGTH = 20000


def wide_text(width=WIDTH):
    cells = ((str(i), f"{i}.5", f"t{i}")[i % 3] for i in range(width))
    return f"event,{','.join(f'c{i}' for i in range(width))}\n0,{','.join(cells)}\n"


@pytest.fixture(autouse=True)
def _small_under_sanitizers(sluice, request):
    if sluice.sanitized and "seed" not in request.fixturenames:
        pytest.skip("only the random cases are small enough for a sanitizer")


@pytest.fixture
def wide(tmp_path):
    (tmp_path / "wide.csv").write_text(wide_text())
    return tmp_path / "wide.csv"


def write_job(folder, source, modules):
    lines = (f"{name} = {{{keys}}}\n" for name, keys in modules.items())
    (folder / "job.toml").write_text(f"source.type = '{source}'\n[modules]\n{''.join(lines)}")
    return folder / "job.toml"


def chain(length):
    steps = {f"s{i}": f"type = 'ChainStep', input = '{f's{i - 1}' if i else 'source'}'" for i in range(length)}
    return steps | {"check": f"type = 'ChainCheck', input = 's{length - 1}', steps = {length}"}


@pytest.mark.parametrize("extension", ["csv", "parquet", "arrow"])
def test_a_wide_table_is_converted_and_comes_back(sluice, wide, tmp_path, extension):
    stored, back = tmp_path / f"stored.{extension}", tmp_path / "back.csv"
    sluice("convert", wide, stored)
    sluice("convert", stored, back)
    same = back.read_text() == wide.read_text()
    assert same
    if read := {"parquet": pq.read_table, "arrow": pyarrow.feather.read_table}.get(extension):
        assert read(stored, columns=["c19996", "c19997"]).to_pylist() == [{"c19996": 19996.5, "c19997": "t19997"}]


def test_wide_tables_are_inspected_compared_and_merged(sluice, wide, tmp_path):
    stored, merged, changed = tmp_path / "stored.arrow", tmp_path / "merged.csv", tmp_path / "changed.csv"
    sluice("convert", wide, stored)
    assert "  c19999  float64\n" in sluice("inspect", stored).stdout
    sluice("merge", stored, "-o", merged)
    sluice("compare", merged, wide)
    changed.write_text(wide_text().replace("t19997", "other"))
    assert "column 'c19997'" in sluice("compare", stored, changed, status=1).stdout


def test_a_job_passes_on_the_columns_that_it_names_of_a_wide_table(sluice, wide, tmp_path, backend):
    names = [f"c{i}" for i in reversed(range(WIDTH))]
    job = write_job(tmp_path, "TableReader", {"out": f"type = 'TableWriter', inputs = 'source', columns = {names}"})
    found = sluice("run", job, wide, "--backend", backend).stdout.splitlines()
    same = [line.split(",")[1:] for line in found] == [line.split(",")[:0:-1] for line in wide_text().splitlines()]
    assert same


def test_a_long_chain_is_checked_and_drawn_in_whatever_order_it_is_written(sluice, tmp_path):
    job = write_job(tmp_path, "ChainSource", dict(reversed(chain(LENGTH).items())))
    listed = [line.split()[0] for line in sluice("check", job).stdout.splitlines() if "(Chain" in line]
    assert listed == ["source", *chain(LENGTH)]
    assert sluice("graph", job).stdout.count("ChainStep") == LENGTH


@pytest.mark.parametrize("shape", ["chain", "fan"])
def test_every_module_of_a_large_pipeline_runs(sluice, tmp_path, backend, shape):
    modules = chain(5000)
    if shape == "fan":
        modules = {f"s{i}": "type = 'ChainStep', input = 'source'" for i in range(2500)}
        modules |= {f"c{i}": f"type = 'ChainCheck', input = 's{i}', steps = 1" for i in range(2500)}
    report = tmp_path / "report.json"
    sluice("run", write_job(tmp_path, "ChainSource", modules), "--events", 2, "--backend", backend, "--report", report)
    assert [module["events"] for module in json.loads(report.read_text())["modules"]] == [2] * (1 + len(modules))


def test_a_long_cycle_is_named(sluice, tmp_path):
    modules = chain(LENGTH) | {"s0": f"type = 'ChainStep', input = 's{LENGTH - 1}'"}
    message = sluice("check", write_job(tmp_path, "ChainSource", modules), status=2).stderr
    assert message.count("' reads '") == LENGTH


def test_a_gate_at_the_end_of_a_long_chain_is_judged(sluice, tmp_path):
    modules = chain(LENGTH)
    modules["check"] += f", only_if = 's{LENGTH - 1}'"
    assert "cannot reject an event" in sluice("check", write_job(tmp_path, "ChainSource", modules), status=2).stderr


def test_one_clash_among_many_writers_is_found(sluice, tmp_path):
    modules = {
        f"w{i}": f"type = 'TableWriter', inputs = 'source', columns = 'x', path = '{i}.csv'" for i in range(5000)
    }
    modules["last"] = "type = 'TableWriter', inputs = 'source', columns = 'x', path = './4321.csv'"
    assert "module 'w4321' both write" in sluice("check", write_job(tmp_path, "TableReader", modules), status=2).stderr


def test_each_column_comes_through_a_long_chain_of_expressions(sluice, tmp_path, backend):
    modules = {"d0": "type = 'Define', input = 'source', columns = {v0 = 'x'}"}
    for i in range(1, 5000):
        modules[f"d{i}"] = f"type = 'Define', input = 'd{i - 1}', columns = {{v{i} = 'v{i - 1} + x'}}"
    modules["out"] = "type = 'TableWriter', inputs = 'd4999'"
    result = sluice("run", write_job(tmp_path, "TableReader", modules), "-", "--backend", backend, input="x\n2\n")
    assert result.stdout.splitlines()[1].split(",") == ["0", "2", *map(str, range(2, 10002, 2))]


@pytest.mark.parametrize("seed", range(3))
def test_each_table_of_a_random_tree_has_the_nearest_column_of_each_name(sluice, tmp_path, backend, seed):
    dice = random.Random(seed)
    tables = {"source": [{"a": row, "b": 10 * row} for row in range(1, 9)]}
    modules = {}
    for i in range(14):
        parent = dice.choice(list(tables))
        read = dice.choice(list(tables[parent][0]))
        if dice.random() < 0.3 and (least := min(row[read] for row in tables[parent])) < tables[parent][-1][read]:
            modules[f"t{i}"] = f"type = 'Select', input = '{parent}', where = '{read} > p', parameters.p = {least}.0"
            tables[f"t{i}"] = [row for row in tables[parent] if row[read] > least]
        else:
            made = dice.choice("abcd")
            modules[f"t{i}"] = (
                f"type = 'Define', input = '{parent}', columns.{made} = '{read} + p', parameters.p = {i}.0"
            )
            tables[f"t{i}"] = [row | {made: row[read] + i} for row in tables[parent]]
    modules |= {
        f"{name}_out": f"type = 'TableWriter', inputs = '{name}', columns = {list(tables[name][0])}" for name in tables
    }
    (tmp_path / "in.csv").write_text("a,b\n" + "".join(f"{row['a']},{row['b']}\n" for row in tables["source"]))
    job = write_job(tmp_path, "TableReader", modules)
    sluice("run", job, tmp_path / "in.csv", "-o", tmp_path / "out", "--backend", backend)
    for name, rows in tables.items():
        found = (tmp_path / "out" / f"{name}_out.csv").read_text().splitlines()[1:]
        assert found == [",".join(map(str, [0, *row.values()])) for row in rows], name
