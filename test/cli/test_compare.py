"""Comparing two outputs through the command."""

import gzip
import random
import resource

import pytest

CLEAN = "run,event,x,note\n7,1,1.125,a b\n7,1,-2.5,c\n7,2,inf,d\n7,2,3,e\n8,1,nan,f\n"


@pytest.fixture
def compare(sluice, tmp_path):
    """Compares two contents as a.csv and b.csv, and returns the lines printed."""

    def run(left, right, status):
        for name, content in (("a.csv", left), ("b.csv", right)):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        result = sluice("compare", "a.csv", "b.csv", status=status, cwd=tmp_path)
        return (result.stderr + result.stdout).splitlines()

    return run


def test_the_outputs_of_all_back_ends_are_equal(sluice, tmp_path, backend):
    hits = "run,event,x,y\n" + "".join(f"{row // 40},{row // 8 % 5},{row % 13}.5,{row % 3}\n" for row in range(200))
    job = ("run", "config/clue.toml", "-")
    sluice(*job, "--backend", "cpu", "-o", tmp_path / "a.csv", input=hits)
    sluice(*job, "--backend", backend, "-o", tmp_path / "b.csv.gz", input=hits)
    assert sluice("compare", tmp_path / "a.csv", tmp_path / "b.csv.gz").stdout == "equal: 200 rows in 1 file\n"
    other = sluice(*job, "--backend", backend, "--set", "modules.clue.dc=2", input=hits).stdout
    assert "column 'rho'" in sluice("compare", "-", tmp_path / "a.csv", input=other, status=1).stdout


@pytest.mark.parametrize(
    ("left", "right", "equal"),
    [
        ("1", "1.0", True),
        ("-1500", "-1.5e3", True),
        ("0", "-0.0", True),
        ("0.1", "1.000000000000000056e-01", True),
        ("nan", "-NaN", True),
        ("inf", "+Infinity", True),
        ("18446744073709551615", "18446744073709551615.0", True),
        ("100000000000000000000", "1e+20", True),
        ('"a""b"', 'a"b', True),
        ("1.5", '"1,5"', True),
        ("'=1+1", "=1+1", True),
        ("'a", "a", False),
        ("'-1", "-1", False),
        ("0.1", "0.10000000000000002", False),
        ("inf", "-inf", False),
        ("nan", "", False),
        ("nan", "0", False),
        ("9007199254740993", "9007199254740992", False),
        ("9007199254740993.0", "9.007199254740992e15", False),
        ("-9223372036854775807", "-9223372036854775808", False),
        ("18446744073709551615", "18446744073709551614", False),
        ("18446744073709551615", "-1", False),
        ("1234567890123456789012345", "1234567890123456789012346", False),
        ("1e999", "2e999", False),
        ("1.234", '"1,234"', False),
        ("a", "A", False),
        ('" a"', "a", False),
    ],
)
def test_cells_are_compared_by_value(compare, left, right, equal):
    lines = compare(f"event,x\n0,{left}\n", f"event,x\n0,{right}\n", status=0 if equal else 1)
    assert lines[-1] == ("equal: 1 row in 1 file" if equal else "not equal: 1 differing cell")


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), id="byte-order mark and CRLF"),
        pytest.param(CLEAN.replace(",", "\t").replace(".", ",").encode("utf-16"), id="UTF-16 and tabs"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ",").rstrip(), id="semicolons and decimal commas"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ",").replace(";3;", ";3.0;"), id="both decimal marks"),
        pytest.param("sep=:\n" + CLEAN.replace(",", ":"), id="declared separator"),
        pytest.param("Hits of one event,,,\nRows,5,,\n2024\n\n" + CLEAN + ",,,\n# the end\n", id="titles"),
        pytest.param("".join(",".join(row.split(",")[::-1]) + "\n" for row in CLEAN.splitlines()), id="reversed"),
        pytest.param(CLEAN.replace("run,event,x", "Run , EVENT , X").replace("\n", ",\n"), id="typed header"),
        pytest.param("".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())), id="pandas"),
        pytest.param(gzip.compress(CLEAN.encode()), id="gzip"),
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(compare, saved):
    assert compare(CLEAN, saved, status=0) == ["equal: 5 rows in 1 file"]


def test_a_header_may_be_a_comment_but_not_absent(compare):
    assert compare("x,y\n1,2\n3,4\n", "# x y\n1.0e+00 2\n3 4\n", status=0) == ["equal: 2 rows in 1 file"]
    assert "b.csv:1: the file has no header" in compare("x,y\n1,2\n", "1,2\n3,4\nx,y\n1,2\n", status=1)[0]


@pytest.mark.parametrize("table", ["name,kind\n{},b\nc,event\n", "name\n{} x\nb y\nc z\n", "tag,x\n#{},b\n"])
def test_no_row_of_text_is_passed_over(compare, table):
    assert compare(table.format("a"), table.format("z"), status=1)[-1] == "not equal: 1 differing cell"


def test_row_labels_count_unless_they_are_row_numbers(compare):
    assert compare(",x\n0,1\ntotal,2\n", "index,x\n0,1\ntotal,2\n", status=0) == ["equal: 2 rows in 1 file"]
    assert compare(",x\na,1\n", ",x\nb,1\n", status=1)[-1] == "not equal: 1 differing cell"


def test_a_difference_is_named_with_its_place_and_both_values(compare):
    other = "# a remark\n" + CLEAN.replace("a b", '"a\n\x1b"').replace("3,e", "4,e").replace("8,1", "8,9")
    assert compare(CLEAN, other, status=1) == [
        "a.csv:2: run 7, event 1, column 'note': 'a b', but b.csv:3 has 'a\\x0a\\x1b'",
        "a.csv:5: run 7, event 2, column 'x': '3', but b.csv:7 has '4'",
        "a.csv:6: run 8, event 1, column 'event': '1', but b.csv:8 has '9'",
        "not equal: 3 differing cells",
    ]


def test_long_texts_are_shown_where_they_differ(compare):
    line = compare(f"n,t\n1,{'a' * 500}X\n", f"n,t\n1,{'a' * 500}Y\n", status=1)[0]
    assert "aX'" in line
    assert "aY'" in line
    assert len(line) < 200


def test_missing_columns_and_rows_are_named_and_the_rest_pairs_up(compare):
    assert compare(CLEAN, "run,event,x,y\n7,1,1.125,0\n8,1,nan,0\n8,2,1,0\n", status=1) == [
        "a.csv: column 'note' is missing from b.csv",
        "b.csv: column 'y' is missing from a.csv",
        "a.csv:3: run 7, event 1, 3 rows missing from b.csv",
        "b.csv:4: run 8, event 2, 1 row missing from a.csv",
        "not equal: 4 missing rows, 2 missing columns",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_all_changed_cells_are_counted_and_the_first_are_shown(compare, seed):
    seeded = random.Random(seed)
    rows = [[row // 9, seeded.uniform(-1, 1), seeded.randrange(-(2**63), 2**63 - 1)] for row in range(8000)]

    def text():
        return "event,x,n\n" + "".join(",".join(map(repr, row)) + "\n" for row in rows)

    left = text()
    changed = sorted({(seeded.randrange(len(rows)), seeded.choice([1, 2])) for _ in range(50)})
    for row, column in changed:
        rows[row][column] += 1
    lines = compare(left, text(), status=1)
    assert [int(line.split(":")[1]) for line in lines[:-2]] == [row + 2 for row, _ in changed[:20]]
    assert lines[-1] == f"not equal: {len(changed)} differing cells"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "8,2\n", "a.csv:7: ragged row"),
        (CLEAN + "8,2,1,g,h\n", "a.csv:7: ragged row"),
        (CLEAN + '8,2,1,"g\n', "a.csv:7: a quote is opened and never closed"),
        (CLEAN + "8,2,1," + "g" * 2**21 + "\n", "a.csv:7: the line is longer than 1 MiB"),
        ("x,,y\n1,2,3\n", "a.csv:2: a value stands in a column without a name"),
        ('""x\n1,2,3\n', "a.csv:1: the header has a quote"),
        ("x,x\n1,2\n", "a.csv: duplicate column 'x'"),
        (gzip.compress(CLEAN.encode())[:-6], "a.csv: the gzip data is truncated"),
        (bytes(range(256)), "a.csv:1: this is binary data"),
        ("", "a.csv:1: the file is empty"),
    ],
    ids=["short", "wide", "quote", "long", "unnamed", "header", "duplicate", "truncated", "binary", "empty"],
)
def test_a_file_that_cannot_be_read_does_not_even_equal_itself(compare, content, message):
    assert message in compare(content, content, status=1)[0]


def test_folders_are_compared_file_by_file(sluice, tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)

    write({"a/hits.csv": b"x\n1\n", "b/hits.csv.gz": gzip.compress(b"x\n1.0\n")})
    write({"a/deep/log": bytes(70_000), "b/deep/log": bytes(70_000)})
    assert sluice("compare", "a", "b/", cwd=tmp_path).stdout == "equal: 1 row in 2 files\n"

    write({"a/bad.csv": b"", "b/bad.csv": b"", "b/deep/log": bytes(70_001), "a/hits.csv": b"x\n2\n"})
    write({"a/left.csv": b"x\n", "b/right.csv": b"x\n"})
    assert sluice("compare", "a", "b", cwd=tmp_path, status=1).stdout.splitlines() == [
        "a/deep/log: differs from b/deep/log at byte 70000",
        "a/hits.csv:2: column 'x': '2', but b/hits.csv.gz:2 has '1.0'",
        "a/left.csv: is missing from b",
        "b/right.csv: is missing from a",
        "not equal: 1 differing cell, 2 missing files, 1 other differing file, 1 unreadable file",
    ]


def test_wrong_usage_is_told_from_a_missing_file(sluice, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "a.txt").write_text(CLEAN)
    assert "absent: cannot open" in sluice("compare", ".", "absent", cwd=tmp_path, status=1).stderr
    assert "two files or two folders" in sluice("compare", "a.csv", ".", cwd=tmp_path, status=2).stderr
    assert ".csv, .csv.gz" in sluice("compare", "a.csv", "a.txt", cwd=tmp_path, status=2).stderr
    assert "required" in sluice("compare", "a.csv", cwd=tmp_path, status=2).stderr


def test_files_larger_than_the_memory_are_compared(sluice, tmp_path):
    if sluice.sanitized:
        pytest.skip("a sanitizer needs more memory")
    limit = 32 << 20
    (tmp_path / "a.csv").write_text("event,note\n" + f"1,{'a' * 1022}\n" * (limit // 1000))

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))

    result = sluice("compare", "a.csv", "a.csv", cwd=tmp_path, preexec_fn=limit_memory)
    assert result.stdout == f"equal: {limit // 1000} rows in 1 file\n"
