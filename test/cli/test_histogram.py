"""ColumnHistogram and EnergyTrigger decide on a column's own values."""

import csv
import io
import itertools
import math
import random

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import uproot

JOB = """
source.type = 'TableReader'
modules.counts = {type = 'ColumnHistogram', input = 'source', column = 'v', bins = 10, low = 0, high = 1}
modules.out = {type = 'AccumulatorWriter', input = 'counts'}
"""
TENTHS = "v\n" + "".join(f"0.{digit}\n" for digit in range(10))


@pytest.fixture
def histogram(sluice, backend, tmp_path):
    """Gives the low edge, the high edge and the count of each row."""

    def run(source, *settings, more="", **options):
        (tmp_path / "job.toml").write_text(JOB + more)
        flags = [word for setting in settings for word in ("--set", setting)]
        result = sluice("run", tmp_path / "job.toml", source, "--backend", backend, *flags, **options)
        if result.returncode != 0:
            return result.stderr
        rows = csv.DictReader(io.StringIO(result.stdout))
        return [(float(row["low"]), float(row["high"]), int(row["count"])) for row in rows]

    return run


def counts(rows):
    return [count for _, _, count in rows]


def range_of(bins, low, high):
    return f"modules.counts.bins={bins}", f"modules.counts.low={low!r}", f"modules.counts.high={high!r}"


@pytest.mark.parametrize("text", [TENTHS, TENTHS.removeprefix("v\n")])
def test_each_bin_holds_its_lower_edge_as_written_in_csv(histogram, text):
    assert counts(histogram("-", input=text)) == [0, *[1] * 10, 0]


def test_a_defined_column_is_not_rounded_for_the_histogram(histogram):
    define = "modules.tenths = {type = 'Define', input = 'source', columns.v = 'n / 10'}"
    digits = "n\n" + "\n".join("0123456789")
    assert counts(histogram("-", "modules.counts.input=tenths", more=define, input=digits)) == [0, *[1] * 10, 0]


@pytest.mark.parametrize("kind", ["float32", "float64", "int64", "uint64", "int16"])
def test_values_at_and_beside_the_edges_fall_where_the_output_says(histogram, tmp_path, kind):
    dice = random.Random(kind)
    ranges = {"int64": (-(2.0**63), 2.0**63), "uint64": (1.7e18, 2.0**64), "int16": (-300, 1000)}
    low, high = ranges.get(kind, (dice.uniform(-9, 0), dice.uniform(1, 9)))
    bins = dice.randint(30, 90)
    edges = [low + (high - low) * place / bins for place in range(bins)] + [high]
    if kind.startswith("float"):
        values = [math.nextafter(edge, toward) for edge in edges for toward in (-math.inf, edge, math.inf)]
    else:
        values = [int(edge) + step for edge in edges for step in (-1, 0, 1)]
        values = [value for value in values if -(2**63) <= value < (2**64 if kind == "uint64" else 2**63)]
    column = pa.array(values, kind)
    pq.write_table(pa.table({"v": column}), tmp_path / "in.parquet")
    rows = histogram(tmp_path / "in.parquet", *range_of(bins, float(low), float(high)))
    assert len(rows) == bins + 2
    # Python compares an integer with a float exactly.
    assert counts(rows) == [sum(start <= value < end for value in column.to_pylist()) for start, end, _ in rows]


@pytest.mark.parametrize("how", ["alone", "typed", "selected"])
def test_a_long_whole_number_in_csv_is_counted_exactly(histogram, how):
    settings = {"alone": [], "typed": ["source.columns.v=int64"], "selected": ["modules.counts.input=some"]}[how]
    select = "modules.some = {type = 'Select', input = 'source', where = 'v != 0'}"
    text = f"v\n{-(2**60) - 1}\n{-(2**60)}\n{10**16}\n{2**60 - 1}\n{2**60}\n"
    assert counts(histogram("-", *range_of(2, -(2.0**60), 2.0**60), *settings, more=select, input=text)) == [1, 1, 2, 1]


@pytest.mark.parametrize("modules", ["counts clue", "clue counts"])
def test_a_histogram_shares_a_column_with_a_module_that_declares_it(sluice, backend, tmp_path, modules):
    lines = {
        "counts": "{type = 'ColumnHistogram', input = 'source', column = 'x', bins = 2, low = 0, high = 2}",
        "clue": "{type = 'Clue', hits = 'source', dc = 1, rhoc = 1}",
    }
    job = "source.type = 'TableReader'\n" + "".join(f"modules.{name} = {lines[name]}\n" for name in modules.split())
    job += "modules.h = {type = 'AccumulatorWriter', input = 'counts'}\n"
    (tmp_path / "job.toml").write_text(job + "modules.t = {type = 'TableWriter', inputs = 'clue'}")
    sluice("run", tmp_path / "job.toml", "-", "--backend", backend, "-o", tmp_path / "out", input="x,y\n0,0\n1,0\n")
    assert (tmp_path / "out" / "h.csv").read_text() == "low,high,count\n-inf,0,0\n0,1,1\n1,2,1\n2,inf,0\n"


@pytest.mark.parametrize(
    ("kind", "below", "threshold"),
    [
        ("float64", 89.9999999, 90),
        ("float64", 0.69999999, 0.7),
        ("float32", 0.6999999, 0.7),
        ("int64", 2**60 - 1, 2**60),
    ],
)
def test_the_trigger_keeps_an_energy_at_its_threshold_and_none_below(sluice, backend, tmp_path, kind, below, threshold):
    table = pa.table({"event": [0, 1], "energy": pa.array([below, threshold], kind)})
    pq.write_table(table, tmp_path / "in.parquet")
    (tmp_path / "job.toml").write_text(f"""
        source.type = 'TableReader'
        modules.trigger = {{type = 'EnergyTrigger', input = 'source', threshold = {float(threshold)}}}
        modules.out = {{type = 'TableWriter', inputs = 'source', only_if = 'trigger'}}
    """)
    result = sluice("run", tmp_path / "job.toml", tmp_path / "in.parquet", "--backend", backend)
    assert result.stdout == f"event,energy\n1,{threshold}\n"


def write_input(path, **columns):
    table = pa.table(columns)
    if path.suffix == ".csv":
        rows = [table.column_names, *zip(*table.to_pydict().values(), strict=True)]
        path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    elif path.suffix == ".root":
        with uproot.recreate(path) as file:
            file.mktree("hits", {name: table[name].to_numpy() for name in table.column_names})
    else:
        (pq.write_table if path.suffix == ".parquet" else pyarrow.feather.write_feather)(table, path)
    return path


@pytest.fixture
def outputs(sluice, backend, tmp_path):
    """Runs the modules on the files, and gives the filled bins of the writer `h` and the columns of the writer `t`."""

    def run(files, **modules):
        lines = [f"modules.{name} = {{{settings}}}\n" for name, settings in modules.items()]
        (tmp_path / "job.toml").write_text("source.type = 'TableReader'\n" + "".join(lines))
        sluice("run", tmp_path / "job.toml", *files, "--backend", backend, "-o", tmp_path / "out")
        bins, rows = ((tmp_path / "out" / f"{name}.csv").read_text().splitlines() for name in "ht")
        columns = zip(*csv.reader(rows), strict=True)
        return [line for line in bins[1:] if not line.endswith(",0")], {name: cells for name, *cells in columns}

    return run


def tenths_of(table, column):
    return {
        "counts": f"type = 'ColumnHistogram', input = '{table}', column = '{column}', bins = 10, low = 0, high = 1",
        "h": "type = 'AccumulatorWriter', input = 'counts'",
    }


def beside_clue(table):
    return tenths_of(table, "weight") | {
        "clue": f"type = 'Clue', hits = '{table}', dc = 1, rhoc = 1",
        "sums": f"type = 'ClusterEnergies', hits = '{table}', clusters = 'clue'",
        "energies": "type = 'ColumnHistogram', input = 'sums', column = 'energy', low = 0, high = 1",
        "t": f"type = 'TableWriter', inputs = ['{table}', 'clue'], columns = ['weight', 'rho']",
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arrow", "root"])
@pytest.mark.usefixtures("with_uproot")
def test_a_module_that_declares_the_column_does_not_round_it_for_the_histogram(outputs, tmp_path, suffix):
    path = write_input(tmp_path / f"in.{suffix}", x=[0, 10, 20], y=[0, 0, 0], weight=[0.7, 0.9, 0.2999999999])
    bins, written = outputs([path], **beside_clue("source"))
    assert bins == ["0.2,0.3,1", "0.7,0.8,1", "0.9,1,1"]
    assert written["weight"] == written["rho"] == ["0.7", "0.9", "0.3"]


@pytest.mark.parametrize("table", ["defined", "some"])
def test_a_module_that_declares_a_defined_column_does_not_round_it_for_the_histogram(outputs, tmp_path, table):
    bins, written = outputs(
        [write_input(tmp_path / "in.csv", x=[0, 10], y=[0, 0], n=[7, 2.999999999])],
        defined="type = 'Define', input = 'source', columns.weight = 'n / 10'",
        some="type = 'Select', input = 'defined', where = 'x >= 0'",
        **beside_clue(table),
    )
    assert bins == ["0.2,0.3,1", "0.7,0.8,1"]
    assert written["weight"] == written["rho"] == ["0.7", "0.3"]


def test_a_file_without_a_header_has_one_field_for_a_column_that_is_read_in_several_ways(outputs, tmp_path):
    (tmp_path / "in.csv").write_text("0.7,5\n0.9,6\n")
    bins, written = outputs(
        [tmp_path / "in.csv"],
        **tenths_of("source", "energy"),
        trigger="type = 'EnergyTrigger', input = 'source', threshold = 0.9",
        other="type = 'ColumnHistogram', input = 'source', column = 'n', low = 0, high = 1",
        o="type = 'AccumulatorWriter', input = 'other'",
        t="type = 'TableWriter', inputs = 'source', only_if = 'trigger'",
    )
    assert bins == ["0.7,0.8,1", "0.9,1,1"]
    assert written == {"event": ["0", "0"], "energy": ["0.7", "0.9"], "n": ["5", "6"]}


@pytest.mark.parametrize(
    ("first", "suffix"), [*itertools.product(["float32", "int32", "uint8"], ["parquet", "csv"]), ("int64", "csv")]
)
def test_the_first_file_does_not_choose_the_type_of_later_ones(outputs, tmp_path, first, suffix):
    files = [
        write_input(tmp_path / "a.parquet", v=pa.array([1], first)),
        write_input(tmp_path / f"b.{suffix}", v=[0.7, -300]),
    ]
    bins, written = outputs(files, **tenths_of("source", "v"), t="type = 'TableWriter', inputs = 'source'")
    assert bins == ["-inf,0,1", "0.7,0.8,1", "1,inf,1"]
    assert written["v"] == ["1", "0.7", "-300"]


def test_long_integers_of_several_files_are_written_whole_beside_a_histogram(outputs, tmp_path):
    files = [write_input(tmp_path / f"{step}.parquet", v=[2**60 + step]) for step in (1, 3)]
    _, written = outputs(files, **tenths_of("source", "v"), t="type = 'TableWriter', inputs = 'source'")
    assert written["v"] == [str(2**60 + 1), str(2**60 + 3)]


@pytest.mark.parametrize("kinds", ["float32 float64", "float64 float32"])
def test_the_trigger_compares_each_file_in_its_own_precision(outputs, tmp_path, kinds):
    energies = {"float32": [0.6999999, 0.7], "float64": [0.69999999, 0.7]}
    files = [
        write_input(tmp_path / f"{kind}.parquet", event=[0, 1], energy=pa.array(energies[kind], kind))
        for kind in kinds.split()
    ]
    bins, written = outputs(
        files,
        **tenths_of("source", "energy"),
        trigger="type = 'EnergyTrigger', input = 'source', threshold = 0.7",
        t="type = 'TableWriter', inputs = 'source', only_if = 'trigger'",
    )
    assert bins == ["0.6,0.7,3", "0.7,0.8,1"]
    assert written["event"] == ["1", "1"]
