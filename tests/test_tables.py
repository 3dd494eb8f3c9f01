"""Data files as people and spreadsheets save them."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import optiviz
from optiviz import InputError
from optiviz.engine.network.data import prepared_data
from optiviz.limits import LIMITS
from optiviz.problems.data.table_file import read_table
from tests.pilot import opened
from tests.support import cli_json, write

ROWS = [(1.5 + n, 1000.25 * n, ("Zürich", "Köln")[n % 2], "yes" if n % 3 else "no") for n in range(12)]
HEADER = "größe,price,city,sold\n"
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
CLEAN = HEADER + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
GROUPED = HEADER + "".join(f'{size},"${price:,.2f}",{city},{sold}\n' for size, price, city, sold in ROWS)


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
        CLEAN.replace(",", "   "), CLEAN.replace(",", " \t"), HEADER + BODY.replace("\n", ",,\n"),
        CLEAN.replace("yes\n", "yes,,\n", 2), gzip.compress(CLEAN.encode(), mtime=0), "# " + CLEAN,
        "# " + CLEAN.replace(",", " "), "# made, by, hand\n" + CLEAN + "# the end\n", CLEAN.rstrip(),
        CLEAN.replace("\n7.5", "\n" + HEADER + "7.5"), CLEAN.replace("\n7.5", "\n\ufeff" + HEADER.upper() + "7.5"),
        "Exported by,Ann\nTarget,sold\n" + CLEAN, CLEAN.replace("Köln", '"Köln,\n\nam ""Rhein"""'),
        (HEADER + "---,---,---,---\n" + BODY).replace(",", " | "),
        CLEAN.replace(",", "    ").replace("Köln", "Bad Ems").replace("price", "list price"),
    ],
)  # fmt: skip
def test_variants_read_as_the_clean_file_does(content):
    table = read(content)
    one_hot = {"Zürich": [1, 0], "Köln": [0, 1]}
    np.testing.assert_array_equal(table.inputs, [[size, price, *one_hot[city]] for size, price, city, _ in ROWS])
    assert table.targets.tolist() == [sold for *_, sold in ROWS]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("sold", "solds"), "did you mean 'solds'"),
        (CLEAN.replace("4.5", "four"), "line 5, column 'größe': 'four' is not a number"),
        ("Title\n\n" + CLEAN.replace("4.5", "inf"), "line 7, column 'größe'"),
        (CLEAN.replace("4.5", "4,5"), "line 5 has more cells"),
        (CLEAN.replace("\n1.5", "\n1,2,3,1.5"), "line 2"),
        (CLEAN.replace("4.5,3000.75", "4.5"), "line 5 has 3 cells, fewer than the header's 4"),
        (CLEAN.replace("\n", ",\n").replace("4.5,3000.75", "4.5"), "line 5 has 3 cells"),
        (CLEAN.replace("\n", ",\n").replace("4.5", "4,5"), "line 5 has more cells"),
        (CLEAN.replace("Köln", '"Kö\nln"', 1).replace("\n3.5", "\n\n3.5").replace("4.5,", ""), "line 7 has 3 cells"),
        (CLEAN.replace("Köln", '"Kö\nln"', 1).replace("4.5", "four"), "line 6, column 'größe'"),
        (CLEAN.replace("3000.75,", '3000.75,"'), "line 5 has a quote"),
        (CLEAN.replace("3000.75,", '3000.75,"').replace("9002.25,", '9002.25,"'), "line 5 has a quote"),
        (CLEAN.replace("3000.75,", '3000.75,"').replace("9002.25,Köln", '9002.25,Köln"'), "line 5 has a quote"),
        (CLEAN.replace("3000.75,", '3000.75,"').replace("4001.0,Zürich", '4001.0,Zürich"'), "line 5 has a quote"),
        (CLEAN + '1,2,Köln,"yes', "line 14 has a quote"), (CLEAN.replace("\n1.5", '\n"1.5'), "line 2 has a quote"),
        (CLEAN + "13.5,120", "line 14 has 2 cells"), (CLEAN.replace("4.5", "4.5k"), "line 5.*--drop"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], "damaged"), (BODY, "no header.*1 to 4"),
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
    assert np.isnan(table.inputs[1, 0])
    assert table.targets.tolist() == ["+", "-", "-"]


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
        "to use one anyway, name it as in --keep id",
        "1 empty cell filled with the column's training mean",
        "inputs and target standardised",
    ]
    write("table.csv", CLEAN)
    assert cli_json("run", "--data", "table.csv", "--target", "sold")["remarks"][0] == "classification, 2 classes"


COUNT = 60
RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=COUNT).round(3)
SORTED_LABELS = np.repeat(["no", "yes"], COUNT // 2)
COUNTING = np.arange(COUNT)
SHUFFLED = RNG.permutation(COUNT)
WITH_GAPS = np.sort(RNG.choice(5000, COUNT, replace=False))


def read_beside_noise(name, cells, **options):
    """The inputs that a column gives, and the remarks."""
    frame = pd.DataFrame({name: cells, "noise": NOISE, "sold": SORTED_LABELS})
    table = read(frame.to_csv(index=False), **options)
    np.testing.assert_array_equal(table.inputs[:, -1], NOISE)
    return table.inputs[:, :-1], "; ".join(table.remarks)


def inputs_from(name, cells):
    inputs, _ = read_beside_noise(name, cells)
    return inputs


def repeated(*cells):
    return list(cells) * (COUNT // len(cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("id", COUNTING), ("ID", WITH_GAPS), ("Unnamed: 0", WITH_GAPS), ("index", WITH_GAPS), ("row", SHUFFLED + 1),
        ("PassengerId", WITH_GAPS), ("customer_id", COUNTING // 2), ("userid", WITH_GAPS), ("S.No.", WITH_GAPS),
        ("Sample code number", WITH_GAPS), ("a", COUNTING + 1), ("a", COUNTING[::-1]), ("a", SHUFFLED),
        ("X", COUNTING + 1), ("a", COUNTING + 1001), ("#", WITH_GAPS), ("zip code", WITH_GAPS),
        ("order_id", 10**18 + COUNTING), ("ticket", [f"A/5 {n}" if n % 4 == 0 else 1601 + n // 2 for n in COUNTING]),
        ("Matrikelnummer", 2024000 + 3 * SHUFFLED), ("a", 2024000 + 3 * COUNTING), ("a", 83732 + WITH_GAPS),
        ("SEQN", WITH_GAPS), ("a", COUNTING + COUNTING // 4), ("a", 1001 + 3 * COUNTING),
        ("InvoiceNo", ["C7", *WITH_GAPS[1:]]), ("weight", [f"{n} {'kg' if n % 2 else 'lb'}" for n in COUNTING // 2]),
    ],
)  # fmt: skip
def test_identifiers_and_codes_are_left_out_and_named_unless_kept(name, cells):
    inputs, remarks = read_beside_noise(name, cells)
    assert inputs.size == 0
    assert f"left out: {name} (" in remarks
    assert "--keep" in remarks
    inputs, remarks = read_beside_noise(name, cells, keep=[name])
    assert inputs.size
    assert "left out" not in remarks


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", COUNTING + 1960), ("Jahr", COUNTING + 1960), ("age", COUNTING + 1), ("x", COUNTING),
        ("width", SHUFFLED), ("humid", WITH_GAPS), ("paid", WITH_GAPS), ("uv_index", WITH_GAPS), ("ID", NOISE),
        ("index", NOISE), ("row", COUNTING % 6), ("income", WITH_GAPS), ("lines of code", WITH_GAPS),
        ("number of rooms", WITH_GAPS), ("day", COUNTING + 1), ("Jahr", 1900 + 2 * COUNTING), ("volts", 5 * COUNTING),
        ("rpm", 1000 + 50 * COUNTING), ("timestamp", 1_700_000_000 + 60 * COUNTING), ("dose", 10_000 + 5 * COUNTING),
        ("a", 50_000 + 10 * WITH_GAPS),
    ],
)  # fmt: skip
def test_real_inputs_stay(name, cells):
    np.testing.assert_array_equal(inputs_from(name, cells)[:, 0], cells)


def test_a_count_is_an_input_if_there_is_no_other_and_its_name_allows():
    body = "".join(f"{n},{n * n}\n" for n in range(30))
    assert read("a,b\n" + body, "b").inputs[:, 0].tolist() == list(range(30))
    assert read("a,b\n" + "".join(f"{90_000 + 3 * n},{n}\n" for n in range(30)), "b").inputs.shape == (30, 1)
    with pytest.raises(InputError, match=r"no column is left.*--keep id"):
        read("id,b\n" + body, "b")


def test_row_numbers_are_found_although_rows_without_a_target_leave_gaps():
    frame = pd.DataFrame({"a": COUNTING, "noise": NOISE, "sold": np.where(COUNTING % 7, SORTED_LABELS, "")})
    assert read(frame.to_csv(index=False)).inputs.shape == (51, 1)


def test_a_row_number_does_not_give_sorted_labels_away():
    noise = np.random.default_rng(0).normal(size=(400, 2))
    pd.DataFrame({"id": range(400), "a": noise[:, 0], "b": noise[:, 1], "y": [0] * 200 + [1] * 200}).to_csv("t.csv")
    words = ["run", "--data", "t.csv", "--target", "y", "--opt", "adam lr=0.01", "--epochs", "10"]
    assert cli_json(*words)["runs"][0]["val_accuracy"] < 0.62
    kept = cli_json(*words, "--keep", "id", "--drop", "a, 1", "--drop", "B")
    assert kept["runs"][0]["val_accuracy"] > 0.9
    assert kept["remarks"][1].startswith("1 input,")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([f"{n + 40} kg" for n in SHUFFLED], SHUFFLED + 40), ([f"{n}.5°C" for n in SHUFFLED], SHUFFLED + 0.5),
        (repeated("1 year", "2 years"), repeated(1, 2)), (repeated("USD 5", "USD 1,200.50"), repeated(5, 1200.5)),
        (repeated("None", "None", "None", 3.5, 2), repeated(np.nan, np.nan, np.nan, 3.5, 2)),
        (["not asked" if n % 3 else n for n in COUNTING], np.where(COUNTING % 3, np.nan, COUNTING)),
        (repeated("TRUE", "false", "NA"), repeated(1, 0, np.nan)),
        (repeated("09:30", "1:15 PM", "12:00:36 am"), repeated(9.5, 13.25, 0.01)),
        (repeated("2024-03-01T12:00:00+06:00", "2024-03-01 00:00:00Z", "?"), repeated(0.25, 0, np.nan)),
        (repeated("01/01/2020", "01/02/2020", "01/03/2020", "01/04/2020", "01/05/2020", "01/06/2020", "01/07/2020",
                  "01/08/2020", "01/09/2020", "01/10/2020", "01/11/2020", "01/12/2020", "01/01/2021", "01/02/2021",
                  "01/03/2021"), repeated(0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335, 366, 397, 425)),
        (repeated("01.02.2024", "03.02.2024"), repeated(0, 2)), (repeated("2024-01", "2024-03"), repeated(0, 60)),
    ],
)  # fmt: skip
def test_cells_that_mean_numbers_become_one_input(cells, values):
    np.testing.assert_allclose(inputs_from("a", cells), np.array(values, float)[:, None])


@pytest.mark.parametrize(
    "cells",
    [
        ("ABC 1", "XYZ 1"), ("USD 1", "EUR 1"), ("1st", "2nd", "3rd"), ("0", "1", "2", "3+"), ("2", "4", "more"),
        ("May", "June"), ("10-19", "20-29"), ("1.2.10", "1.3.11"), ("EU", "NA", ""), ("None", "Some"),
    ],
)  # fmt: skip
def test_cells_that_mean_categories_stay_apart(cells):
    np.testing.assert_array_equal(inputs_from("a", repeated(*cells)), repeated(*np.eye(len(cells))))


def test_a_few_codes_that_repeat_are_a_category():
    np.testing.assert_array_equal(inputs_from("store_id", repeated(7, 3, 5)), repeated(*np.eye(3)))


DAYS = np.concatenate([[0], RNG.integers(1, 900, COUNT - 1)])
DATES = pd.Timestamp("1998-11-03") + pd.to_timedelta(DAYS, "D")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%d-%b-%y",
        "%Y%m%d", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y%m%dT%H%M%S", "%a, %d %b %Y %H:%M:%S GMT",
    ],
)  # fmt: skip
def test_dates_become_days(form):
    inputs, remarks = read_beside_noise("date", DATES.strftime(form))
    assert inputs.tolist() == DAYS[:, None].tolist()
    assert remarks == "dates as days: date"


def test_dates_are_never_guessed_silently():
    unclear = repeated("01/02/2024", "05/03/2024", "02/11/2024")
    inputs, remarks = read_beside_noise("a", unclear)
    assert inputs.size == 0
    assert "the day or the month first" in remarks
    inputs, remarks = read_beside_noise("a", unclear, keep=["a"])
    assert inputs[:3, 0].tolist() == [0, 122, 40]
    assert "month first" in remarks
    for odd_one in ("02/13/2024", "31/02/2024", "soon"):
        with pytest.raises(InputError, match=f"line 61, column 'a': '{odd_one}' is not a date"):
            read_beside_noise("a", [*DATES.strftime("%d/%m/%Y")[:-1], odd_one])


def test_na_is_a_class_among_codes_and_missing_among_words():
    assert read("a,sold\n1,EU\n2,NA\n3,AS\n4,\n").targets.tolist() == ["eu", "na", "as"]
    assert read("a,sold\n1,YES\n2,NA\n3,NO\n4,?\n").targets.tolist() == ["yes", "no"]


@pytest.mark.parametrize(
    ("cells", "hours"),
    [
        (("45:00", "59:24", "1:00:36"), (0.75, 0.99, 1.01)), (("3:00", "30:00", "2:30:00"), (0.05, 0.5, 2.5)),
        (("1:21.9", "0:36"), (0.02275, 0.01)), (("09:30", "17:00:36"), (9.5, 17.01)),
        (("37:30", "40:15:00"), (37.5, 40.25)), (("37:30", "8:15"), (37.5, 8.25)),
    ],
)  # fmt: skip
def test_the_column_shows_whether_a_time_begins_with_minutes(cells, hours):
    np.testing.assert_allclose(inputs_from("a", repeated(*cells))[:, 0], repeated(*hours))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (repeated("1:02:10", "3:45"), "line 3, column 'a': '3:45' may be h:m or m:s"),
        ([45 if n == 7 else f"{n + 10}%" for n in COUNTING], "line 9, column 'a': '45' has no % sign"),
        (["45%" if n == 7 else n + 10 for n in COUNTING], "line 9, column 'a': '45%' has a % sign"),
        (repeated("0.3%", "0.9%", "0.5"), "line 4, column 'a': '0.5' has no % sign"),
        (["32-01-23", *pd.date_range("2023-01-02", periods=59).strftime("%d-%m-%y")], "line 2.*not a date"),
    ],
)
def test_a_cell_that_may_be_on_another_scale_is_named(cells, cause):
    with pytest.raises(InputError, match=cause):
        read_beside_noise("a", cells)


def test_shares_may_stand_among_percentages():
    assert inputs_from("a", repeated("10%", "0.6", "0", "49%"))[:4, 0].tolist() == [0.1, 0.6, 0, 0.49]


BIRTHS = pd.Timestamp("1950-01-13") + pd.to_timedelta(SHUFFLED * 367, "D")
DAILY = pd.date_range("2023-12-01", periods=COUNT)
MONTHLY = pd.date_range("2016-01-01", periods=COUNT, freq="MS")


@pytest.mark.parametrize(
    ("moments", "form"),
    [
        (BIRTHS, "%m/%d/%y"), (BIRTHS, "%d.%m.%y"), (BIRTHS, "%d-%b-%y"), (BIRTHS, "%b %d, %y"), (BIRTHS, "%d%b%y"),
        (BIRTHS, "%y-%m-%d"), (DAILY, "%y-%m-%d"), (DAILY, "%y/%m/%d"), (DAILY, "%d-%m-%y"), (DAILY, "%m-%d-%y"),
        (pd.bdate_range("2023-12-01", periods=COUNT), "%y-%m-%d"), (DAILY[COUNTING % 20], "%y-%m-%d"),
        (MONTHLY, "%d-%m-%y"), (MONTHLY + pd.Timedelta(days=14), "%d-%m-%y"), (MONTHLY, "%b-%y"), (MONTHLY, "%b-%Y"),
        (MONTHLY[DAYS % COUNT], "%b-%y"), (MONTHLY, "%m.%Y"), (DAILY, "%Y/%m/%d %I:%M:%S %p GMT+1"),
    ],
)  # fmt: skip
def test_short_dates_keep_their_distances(moments, form):
    inputs, remarks = read_beside_noise("a", moments.strftime(form))
    assert inputs[:, 0].tolist() == (moments - moments.min()).days.tolist()
    assert ("year first" in remarks) == form.startswith("%y")


def test_full_years_and_offsets_place_the_other_cells():
    assert inputs_from("a", repeated("31/12/1949", "01/01/50"))[:2, 0].tolist() == [0, 1]
    zones = repeated("2024/03/01 1:00:00 PM GMT+1", "2024/03/01 1:00:00 PM GMT-5", "2024/03/01 5:30:00 PM GMT+5:30")
    np.testing.assert_allclose(inputs_from("a", zones)[:3, 0], [0, 0.25, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (repeated("13/01/10", "14/02/45", "15/03/80"), "century is unclear"), (DAILY.strftime("%b-%d"), "text"),
        (repeated("23-12-01", "23-12-05", "24-01-20"), "year first or last"),
    ],
)  # fmt: skip
def test_short_dates_that_stay_unclear_are_left_out(cells, reason):
    inputs, remarks = read_beside_noise("a", cells)
    assert inputs.size == 0
    assert reason in remarks


def test_a_month_with_a_point_is_neither_a_decimal_nor_evidence_of_one():
    table = read("Monat;a;sold\n01.2020;1.200;0,5\n02.2020;950;1,5\n03.2020;1.100;2\n")
    assert table.inputs.tolist() == [[0, 1200], [31, 950], [60, 1100]]
    assert inputs_from("a", repeated(8.2015, 8.2016, 8.2019))[:3, 0].tolist() == [8.2015, 8.2016, 8.2019]


MARKS = np.random.default_rng(1).integers(0, 100, (40, 3))
NAMED = "name,a,b,sold\n" + "".join(f"s{n},{a},{b},{c}\n" for n, (a, b, c) in enumerate(MARKS))
BARE = "a,b,sold\n" + "".join(f"{a},{b},{c}\n" for a, b, c in MARKS)
SUMS = "{},{},{}\n".format(*MARKS.sum(axis=0))
MEANS = "{:.2f},{:.2f},{:.2f}\n".format(*MARKS.mean(axis=0))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((f"{NAMED}{label},{SUMS}", "42.*totals") for label in ("", "All", "Summe", "Total (n=40)", "合計")),
        (BARE + SUMS, "42.*totals"), (BARE + MEANS, "42.*averages"), (f"{NAMED}Average,{MEANS}", "42.*averages"),
        (f"{NAMED}Σ,{SUMS}Ø,{MEANS}", "42.*totals"), (f"{NAMED}Σ,{SUMS}Source: registry,,,\n", "42.*totals"),
        (f"{NAMED}Total,1,2,3\nSource: registry,,,\n", "42.*totals"), (f"{BARE}{SUMS}Source,,\n", "42.*totals"),
        (f"{NAMED}Max,99,99,99\nØ,{MEANS}", "43.*averages"), (NAMED.replace("s0", f"World,{SUMS}s0"), "2.*totals"),
        (f"{NAMED}Σ,,,{MARKS[:, 2].sum()}\n", "42.*totals"),
        (f"{NAMED}Σ,{MARKS[:, 0].sum()},0.37,{MARKS[:, 2].sum()}\n", "42.*totals"),
        ('k,a,sold\nu,$500,1\nv,$700,\nw,$900,4\nx,$300,2\nAll,"$2,400.00",7\n', "6.*totals"),
    ],
)  # fmt: skip
def test_a_summary_row_is_known_by_its_numbers(content, cause):
    with pytest.raises(InputError, match=f"line {cause}"):
        read(content)


def test_healthy_rows_are_not_taken_for_summaries():
    rng = np.random.default_rng(0)
    draws = [lambda size: rng.integers(1, 6, size), lambda size: rng.lognormal(2, 2, size).round(), rng.random]
    tables = [draw((rows, 3)) for draw in draws for rows in (4, 6, 10, 40) for _ in range(5)]
    tables += [2 ** np.arange(20)[:, None] * [1, 3, 5], np.eye(3)[[0, 1, 2] + [0] * 50 + [1]]]
    tables += [np.array([[-1.25, -1.25, 0.01], [-1.25, 1.25, 4], [1.25, -1.25, 6], [1.25, 1.25, 9.99], [0, 0, 5]])]
    tables += [np.array([*range(0, 400, 7), 0, 196])[:, None] * [1, 2, 3] + 3]
    for cells in tables:
        assert len(read(pd.DataFrame(cells, columns=["a", "b", "sold"]).to_csv(index=False)).inputs) == len(cells)
    filled = pd.DataFrame([*MARKS, MARKS.mean(axis=0)], columns=list("abc")).assign(sold=SORTED_LABELS[:41])
    assert len(read(filled.to_csv(index=False)).inputs) == 41


@pytest.mark.parametrize(
    "cells", [("AA", "Aa", "aa"), ("A", "a", "B", "b"), ("AaBb", "aabb", "AABB"), ("mW", "MW", "kW"), ("Co", "CO")]
)
def test_letter_case_is_kept_where_it_has_meaning(cells):
    inputs, remarks = read_beside_noise("a", repeated(*cells))
    np.testing.assert_array_equal(inputs, repeated(*np.eye(len(cells))))
    assert "letter case kept: a (" in remarks
    table = read(pd.DataFrame({"a": NOISE, "sold": repeated(*cells)}).to_csv(index=False))
    assert table.targets.tolist() == repeated(*cells)


@pytest.mark.parametrize(
    ("cells", "example"),
    [
        (repeated("Yes", "yes", "YES", "no"), "Yes = yes = YES"), (repeated("M", "m", "F", "f"), "M = m, F = f"),
        (repeated("yes", "No", "no"), "No = no"), (repeated("NY", "ny", "CA"), "NY = ny"),
        (["a", *repeated("A", "B")[1:]], "a = A"), (repeated(">50K", ">50K.", "low"), ">50K = >50K."),
    ],
)  # fmt: skip
def test_spellings_that_are_merged_are_named(cells, example):
    inputs, remarks = read_beside_noise("a", cells)
    assert inputs.shape[1] == 2
    assert f"spellings merged: a ({example})" in remarks


@pytest.mark.parametrize("comment", ["# B,0.38,999", "#B,0.38,999", "# Smith,0.38,999", "## site,size,price"])
def test_a_row_that_is_commented_out_is_skipped(comment):
    table = read(f"site,a,sold\nA,1,5\nB,2,6\n{comment}\nA,4,7\n")
    assert table.targets.tolist() == [5, 6, 7]
    assert "1 commented-out row skipped, on line 4" in table.remarks
    assert read("a,sold\n1.5,5\n#-0.2,999\n2.5,6\n").targets.tolist() == [5, 6]


@pytest.mark.parametrize("cells", [("#ff0000", "red"), ("#1", "#2"), ("#1 seed", "# 2 seed", "none"), ("#ai", "ai")])
def test_cells_that_begin_with_a_hash_stay(cells):
    np.testing.assert_array_equal(inputs_from("a", repeated(*cells)), repeated(*np.eye(len(cells))))


SURVEY = "Q1,Q2,sold\n" + "young,Yes,a\nold,No,b\nold,Yes,a\n" * 4


@pytest.mark.parametrize(
    ("clean", "extra"),
    [
        (BARE, "m,s,kg"), (BARE, ",,\n[m],1/s,%"), (NAMED, ",,,(kg)"), (SURVEY, "How old?,Do you smoke?,Result"),
        (SURVEY, 'Age,Smoker,Result\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}","{""ImportId"":""QID3""}"'),
    ],
)  # fmt: skip
def test_units_and_questions_under_the_header_are_skipped(clean, extra):
    expected = read(clean)
    table = read(clean.replace("\n", f"\n{extra}\n", 1))
    assert table.inputs.tolist() == expected.inputs.tolist()
    assert table.targets.tolist() == expected.targets.tolist()
    assert table.remarks[0].startswith("skipped under the header: ")
    frame = pd.read_csv("table.csv")
    frame.to_excel("t.xlsx", index=False)
    for data in (frame, "t.xlsx"):
        assert len(dataset(data, target="sold").targets) == len(expected.targets)


def test_a_first_row_that_is_only_unusual_stays():
    assert len(read(SURVEY.replace("young,Yes,a", "child,Maybe,a", 1)).targets) == 12
    assert len(read("a,b,sold\n" + "p,q,r\n" * 2 + "u,v,w\n" * 4).targets) == 6
    with pytest.raises(InputError, match="line 2, column 'a': 'four' is not a number"):
        read(BARE.replace("\n", "\nfour,5,6\n", 1))


def test_a_merged_cell_holds_for_every_row_that_it_covers():
    book = openpyxl.Workbook()
    rows = [["Title"], ["group", "a", "sold"], ["A", 1, "u"], [None, 2, "v"], ["B", 3, "u"], [None, 5], ["A note"]]
    for row in rows:
        book.active.append(row)
    for cells in ("A1:C1", "A3:A4", "A5:A6", "C5:C6", "A7:C7"):
        book.active.merge_cells(cells)
    book.create_sheet("Cover", index=0).merge_cells("B3:B6")
    book.save("t.xlsx")
    table = read_table(Path("t.xlsx"), "sold")
    assert table.inputs.tolist() == [[1, 0, 1], [1, 0, 2], [0, 1, 3], [0, 1, 5]]
    assert table.targets.tolist() == ["u", "v", "u", "u"]


IRIS = "5.1,3.5,5,0.2,setosa\n4.9,3.0,1.4,0.2,setosa\n7.0,3.2,4.7,1.4,versicolor\n6.3,3.3,6.0,2.5,virginica\n\n"


@pytest.mark.parametrize(
    "content",
    [IRIS, IRIS.replace(",", "  "), IRIS.replace(",", ", "), IRIS.replace(",", ";").replace(".", ","), "Iris\n" + IRIS],
)
def test_with_no_header_columns_count_from_1(content):
    table = read(content, "5", drop=["2"])
    assert table.inputs.tolist() == [[5.1, 5, 0.2], [4.9, 1.4, 0.2], [7, 4.7, 1.4], [6.3, 6, 2.5]]
    assert table.targets.tolist() == ["setosa", "setosa", "versicolor", "virginica"]
    for target in ("setosa", "species", "5.1", "6", "0"):
        with pytest.raises(InputError, match="no header, so give the target column as a number from 1 to 5"):
            read(content, target)


def test_a_targets_number_may_be_an_integer():
    write("iris.data", IRIS)
    write("mine.toml", '[data]\nfile = "iris.data"\ntarget = 5\ndrop = [1, 2]\n')
    for scenario in (optiviz.build("mine.toml"), optiviz.build(data="iris.data", target=5, drop=[1, 2])):
        assert prepared_data(scenario.table.data, 0, "float64").inputs.shape == (4, 2)


@pytest.mark.parametrize(
    ("content", "target", "inputs", "targets"),
    [
        ('18.0   8   ?    1\t"ford pinto"\n15.0   6   95.   2\t"vw 1, 2"\n 9.5   4   70.   3\t"ford pinto"\n', "1",
         [[8, np.nan, 1, 1, 0], [6, 95, 2, 0, 1], [4, 70, 3, 1, 0]], [18, 15, 9.5]),
        ("39, ?, <=50K\n50, Private, >50K.\n38, Private, >50K\n", "3",
         [[39, 1, 0], [50, 0, 1], [38, 0, 1]], ["<=50k", ">50k", ">50k"]),
        ("p,x\ne,x\np,b\n", "1", [[1, 0], [1, 0], [0, 1]], ["p", "e", "p"]),
        ("kind,cap\np,x\ne,x\n", "1", [[1], [1]], ["p", "e"]),
        ('"","a","y"\n"1",2.5,"u"\n"2",NA,"v"\n', "y", [[2.5], [np.nan]], ["u", "v"]),
        ('"a" "y"\n"Mazda RX4" 2.5 7\n"Fiat 128" 3.5 8\n', "y", [[2.5], [3.5]], [7, 8]),
        ("a\ty\n1\t2.5\t7\n2\t3.5\t8\n", "y", [[2.5], [3.5]], [7, 8]),
        (",0,1,2\n0,0.5,1.5,7\n1,2.5,3.5,8\n", "2", [[0.5, 1.5], [2.5, 3.5]], [7, 8]),
        ("2019,2020,2021\n5,6,7\n1,3,9\n", "2021", [[5, 6], [1, 3]], [7, 9]),
        ("400.5,401.5,kind\n5,6,a\n1,3,b\n", "kind", [[5, 6], [1, 3]], ["a", "b"]),
        ("x,y\n1,y\n2,n\n", "y", [[1], [2]], ["y", "n"]),
        ('a,y\n1,"b, c\nd, e\nf, g\nh"\n2,x\n', "y", [[1], [2]], ["b, c d, e f, g h", "x"]),
        ("1.200,5;a\n-3.028,25;b\n", "2", [[1200.5], [-3028.25]], ["a", "b"]),
        ("a,a,y\n5,6,7\n1,3,9\n", "2", [[5, 7], [1, 9]], [6, 3]),
        ("größe,Δt\n1,é\n2,è\n", "Δt", [[1], [2]], ["é", "è"]),
        ("a;y\n€5,2;x\n€7,25;z\n".encode("cp1252"), "y", [[5.2], [7.25]], ["x", "z"]),
    ],
    ids=[
        "auto-mpg", "adult", "mushroom", "words under a header", "write.csv", "write.table", "write.table unquoted",
        "pandas' own names", "years", "spectrum", "y or n", "prose", "grouped digits",
        "twin names", "short UTF-8", "Windows-1252",
    ],
)  # fmt: skip
def test_files_as_tools_write_them(content, target, inputs, targets):
    table = read(content, target)
    np.testing.assert_array_equal(table.inputs, inputs)
    assert table.targets.tolist() == targets


MIXED = pd.DataFrame(
    {
        "id": COUNTING, "size": np.where(COUNTING % 9, NOISE, np.nan), "born": DATES, "member": COUNTING % 3 == 0,
        "region": repeated("EU", "NA", "AS", None), "weight": [f"{n} kg" for n in SHUFFLED], "rooms": COUNTING % 5,
        "opens": [pd.Timestamp(2000, 1, 1, n % 24, 30).time() for n in COUNTING],
        "y": repeated("u", "v", "v", "u", None),
    }
)  # fmt: skip


def dataset(data, **options):
    prepared_data.cache_clear()
    return prepared_data(optiviz.build(data=data, **options).table.data, 0, "float64")


def test_a_file_a_workbook_and_a_frame_give_the_same_data():
    MIXED.to_csv("t.csv", index=False)
    MIXED.to_csv("t.csv.gz", index=False)
    MIXED.to_excel("plain.xlsx", index=False)
    with pd.ExcelWriter("titled.xlsx") as book:
        pd.DataFrame([["Notes", "none"], ["By", "Ann"]]).to_excel(book, sheet_name="About")
        MIXED.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "Members, by region"
    expected = dataset("t.csv", target="y")
    assert expected.inputs.shape == (48, 10)
    for data in ("t.csv.gz", "plain.xlsx", "titled.xlsx", MIXED, MIXED.convert_dtypes(), MIXED.astype(object)):
        found = dataset(data, target="y")
        np.testing.assert_allclose(found.inputs, expected.inputs, atol=1e-12)
        assert found.targets.tolist() == expected.targets.tolist()
        assert tuple(remark for remark in found.remarks if remark != "worksheet 'Data'") == expected.remarks


def test_a_workbooks_mistake_is_named_by_its_row():
    MIXED.astype({"id": object}).replace({"id": {6: "#DIV/0!"}}).rename(columns={"id": "floor"}).to_excel(
        "t.xlsx", index=False, startrow=2
    )
    with pytest.raises(InputError, match=r"t\.xlsx: row 10, column 'floor': '#DIV/0!' is not a number"):
        dataset("t.xlsx", target="y")
    Path("t.xlsx").write_bytes(Path("t.xlsx").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cannot be read as an \.xlsx workbook"):
        dataset("t.xlsx", target="y")


def test_the_size_limit_holds_for_unpacked_files(monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes in a data file", 1000)
    with pytest.raises(InputError, match="unpacked"):
        read(gzip.compress((CLEAN + BODY * 10).encode()))


def test_the_largest_class_stands_beside_the_accuracy():
    frame = pd.DataFrame({"a": np.linspace(0, 1, 400), "y": ["rare"] * 20 + ["usual"] * 380})
    data = dataset(frame, target="y")
    assert data.largest_class_share == 0.95
    assert "the largest class is 95.0% of the validation rows" in data.remarks
    assert dataset(frame, target="a").largest_class_share is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"drop": "prise"}, "did you mean 'price'"), ({"keep": ["9"]}, "unknown column to keep"),
        ({"drop": "sold"}, "is the target"), ({"drop": "city", "keep": "CITY"}, "both"),
        ({"data": "iris", "target": None, "drop": "1"}, "only to a data file"),
    ],
)  # fmt: skip
def test_wrong_columns_are_refused_at_once(options, cause):
    with pytest.raises(InputError, match=cause):
        optiviz.build(**{"data": write("t.csv", CLEAN), "target": "sold"} | options)


@pytest.mark.parametrize(
    ("file", "line"), [("iris.data", "5  setosa, versicolor, virginica"), ("t.xlsx", "y       u, v")]
)
async def test_the_tui_lists_the_columns_with_their_first_values(file, line):
    write("iris.data", IRIS)
    MIXED.to_excel("t.xlsx", index=False)
    target = line.split()[0]
    async with opened("momentum") as user:
        await user.press("D", "enter")
        await user.answer(file)
        assert list(user.app.screen.shown)[-1] == line
        await user.answer(target)
        data = user.session.scenario.table.data
        assert data.file == file
        assert data.target == target
