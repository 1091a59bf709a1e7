"""ColumnHistogram and EnergyTrigger decide on a column's own values."""

import csv
import io
import math
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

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


def test_a_long_whole_number_in_csv_is_counted_exactly_or_refused(histogram):
    settings = range_of(2, 0.0, 2.0**61)
    text = f"v\n{2**60 - 1}\n{2**60}\n"
    assert "give it a type, such as int64" in histogram("-", *settings, input=text, status=1)
    assert counts(histogram("-", *settings, "source.columns.v=int64", input=text)) == [0, 1, 1, 0]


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
