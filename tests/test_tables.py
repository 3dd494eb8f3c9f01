"""Data files as people and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pytest

from optiviz import InputError
from optiviz.problems.table_file import read_table
from tests.support import cli_json, write

ROWS = [(1.5 + n, 1000.25 * n, ("Zürich", "Köln")[n % 2], "yes" if n % 3 else "no") for n in range(12)]
CLEAN = "größe,price,city,sold\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
GROUPED = "größe,price,city,sold\n" + "".join(f'{a},"${b:,.2f}",{c},{d}\n' for a, b, c, d in ROWS)


def read(content, target="sold", **options):
    Path("table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(Path("table.csv"), target, **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN, EUROPEAN, GROUPED, CLEAN.replace(",", "\t").encode("utf-16"), CLEAN.encode("utf-8-sig"),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"), CLEAN.replace("\n", "\r"), CLEAN.replace("\n", "\n\n"),
        "Sales, by city\n\n" + CLEAN, "sep=;\nSales;;;\n;;;\n" + EUROPEAN + ";;;\n", CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"), CLEAN.upper(),
        CLEAN.replace("Köln", "Ko\u0308ln.", 1), CLEAN.replace("yes", "Yes", 2),
    ],
)  # fmt: skip
def test_variants_read_as_the_clean_file_does(content):
    table = read(content)
    np.testing.assert_array_equal(table.inputs, [[a, b, c == "Zürich", c == "Köln"] for a, b, c, _ in ROWS])
    assert table.targets.tolist() == [row[3] for row in ROWS]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("sold", "solds"), "did you mean 'solds'"),
        (CLEAN.replace("4.5", "four"), "line 5, column 'größe': 'four' is not a number"),
        ("Title\n\n" + CLEAN.replace("4.5", "inf"), "line 7, column 'größe'"),
        (CLEAN.replace("4.5", "4,5"), "line 5 has more cells"),
        (CLEAN.replace("\n1.5", "\n1,2,3,1.5"), "line 2"),
        (CLEAN.replace("city", "sold"), "2 columns named"),
        (CLEAN + "Total,9,,9\n", "totals"),
        ("a;sold\n1.200;1\n950;0\n", "decimal mark or a thousands mark"),
        ("a,sold\n", "no rows"), ("", "no columns"), (b"PK\x03\x04\x00\x00\x81\x8d", "not text"),
    ],
)  # fmt: skip
def test_what_is_wrong_or_unclear_is_named(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_dash_is_empty_among_numbers_and_a_word_among_words():
    table = read("a,sold\n1,+\n-,-\n3,-\n")
    assert np.isnan(table.inputs[1, 0]) and table.targets.tolist() == ["+", "-", "-"]


def test_the_decimal_option_settles_an_unclear_file():
    assert [read("a;sold\n1.200;1\n950;0\n", decimal=mark).inputs[0, 0] for mark in ".,"] == [1.2, 1200]


def test_what_was_done_is_said():
    rows = "".join(f"id{n},{'' if n == 3 else n},{'ab'[n % 2]},{'' if n == 5 else n * 1.5}\n" for n in range(20))
    write("table.csv", "id,size,kind,price\n" + rows)
    remarks = cli_json("run", "--data", "table.csv", "--target", "Price", "--epochs", "1")["remarks"]
    assert remarks == [
        "regression",
        "3 inputs, 14 training and 5 validation rows",
        "1 row with no target left out",
        "one-hot: kind",
        "left out: id (text with 19 different values)",
        "1 empty cell filled with the column's training mean",
        "inputs and target standardised",
    ]
    write("table.csv", CLEAN)
    assert cli_json("run", "--data", "table.csv", "--target", "sold")["remarks"][0] == "classification, 2 classes"
