"""Converting CSV, whose types are found from its cells."""

import math

import pytest

pq = pytest.importorskip("pyarrow.parquet")


@pytest.fixture
def convert(sluice, tmp_path):
    """Converts a folder with these contents to Parquet, and returns its columns, or the message if it fails."""

    def run(*contents, status=0, flags=()):
        (tmp_path / "in").mkdir(exist_ok=True)
        for place, content in enumerate(contents):
            (tmp_path / "in" / f"{place}.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        result = sluice("convert", "in", "out.parquet", *flags, status=status, cwd=tmp_path)
        if status:
            return result.stderr
        columns = pq.read_table(tmp_path / "out.parquet").to_pydict()
        return {name: cells for name, cells in columns.items() if name not in {"event", "file"}}

    return run


@pytest.mark.parametrize(
    "cell",
    ["+0041223", "+41223", "007", "01.5", "1,2", "-1,234", "1700000000.123456789", "1e-400", "1e400", "9" * 25, "-"],
)
def test_a_cell_that_no_number_gives_back_stays_text(sluice, convert, tmp_path, cell):
    assert convert(f'a,b\n"{cell}",1\n2,2\n') == {"a": [cell, "2"], "b": [1, 2]}
    sluice("convert", "in", "out.csv", cwd=tmp_path)
    assert (tmp_path / "out.csv").read_text().splitlines()[1].replace('"', "") == f"0,{cell},1"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("+1 -1", [1, -1]),
        ("+1.5 +2", [1.5, 2.0]),
        ("inf -inf 1", [math.inf, -math.inf, 1.0]),
        ("0.30000000000000004 0.10000000000000001 1.000000000000000056e-01", [0.1 + 0.2, 0.1, 0.1]),
        ("5e-324 1e22 1700000000.5000000000", [5e-324, 1e22, 1700000000.5]),
        ("18446744073709551615 0", [2**64 - 1, 0]),
        ("9007199254740993 0.5", ["9007199254740993", "0.5"]),
        ("18446744073709551615 -1", ["18446744073709551615", "-1"]),
    ],
)
def test_a_column_is_numbers_if_one_type_holds_them_all(convert, cells, values):
    found = convert("a,b\n" + "".join(f"{cell},0\n" for cell in cells.split()))["a"]
    assert repr(found) == repr(values)


@pytest.mark.parametrize("separator", ";\t")
def test_decimal_commas_convert_like_the_clean_file(convert, separator):
    saved = "x;y;note\n1,125;0,5;1,5\n-2,250;3;a\n".replace(";", separator)
    assert convert(saved) == {"x": [1.125, -2.25], "y": [0.5, 3.0], "note": ["1,5", "a"]}


def test_a_mark_that_may_set_off_thousands_stays_text(convert):
    assert convert("x;y\n1.234;0,5\n") == {"x": ["1.234"], "y": [0.5]}
    assert convert("x\ty\n1,234\t1.234\n") == {"x": ["1,234"], "y": [1.234]}


def test_a_row_may_start_with_a_hash(convert):
    text = "colour,n\n#ff0000,1\n# a remark\nblue,2\n#00ff00,nan\n"
    assert convert(text)["colour"] == ["#ff0000", "blue", "#00ff00"]


def test_row_labels_are_kept_unless_they_are_row_numbers(convert):
    numbered = ",x\n" + "".join(f"{row},1\n" for row in range(50_000))
    assert list(convert(numbered)) == ["x"]
    assert convert(numbered + "total,2\n")["index"][-2:] == ["49999", "total"]
    assert convert(",index\na,1\n") == {"level_0": ["a"], "index": [1]}


def test_the_types_hold_the_cells_of_all_files(convert):
    long = "a,b,c\n" + "1,1,1\n" * 100_000
    found = convert(long, "c,B,a\n3,x,0.5\n", long + "1,1,007\n")
    assert [found[name][100_000] for name in "abc"] == [0.5, "x", "3"]


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ("a,b,c\n1,2,3\n", "1.csv: it has a column 'c', which in/0.csv lacks"),
        ("a\n1\n", "1.csv: missing column 'b'"),
        ("a,b\n" + "1,2\n" * 100_000 + "3\n" + "1,2\n" * 100_000 + "4\n", "1.csv:100002: ragged row"),
    ],
    ids=["further", "missing", "ragged"],
)
def test_a_later_file_that_does_not_fit_is_named(convert, later, message):
    assert message in convert("a,b\n1,2\n", later, status=1)


def test_the_types_are_found_in_the_encoding_given(convert):
    assert convert("é,n\nü,1\n".encode("latin1"), flags=["--set=source.encoding=latin1"]) == {"é": ["ü"], "n": [1]}


def test_guarded_formulas_equal_their_source(sluice, convert, tmp_path):
    convert("=a,n\n=1+1,1\n'=2,2\n-,3\n+,4\n@x,5\n")
    sluice("convert", "out.parquet", "out.csv", cwd=tmp_path)
    assert (tmp_path / "out.csv").read_text() == "event,'=a,n\n0,'=1+1,1\n0,'=2,2\n0,-,3\n0,+,4\n0,'@x,5\n"
    sluice("compare", "out.parquet", "out.csv", cwd=tmp_path)
