"""A text table gives the same numbers however it was saved."""

import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aggbench.tables.options import TableOptions
from aggbench.tables.reading import read_table
from aggbench.text import as_utf8

CLEAN = "y,a,Modèle b\n1.5,1.25,-2.5\n2500.5,2400.75,0.125\n3,3.5,4\n"
TARGET, PREDICTIONS = [1.5, 2500.5, 3], [[1.25, -2.5], [2400.75, 0.125], [3.5, 4]]
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def indexed(header, names):
    return "\n".join(name + line for name, line in zip([header, *names], LINES, strict=True))


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace("Modèle b", '"Modèle b"').replace(",", "  "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": "\n".join(f'"{x}"' for x in EUROPEAN.replace(";", '","').splitlines()),
    "thousands": CLEAN.replace("2500.5", '"2,500.5"'),
    "european thousands": EUROPEAN.replace("2500", "2.500").replace("2400", "2\xa0400"),
    "currency and brackets": CLEAN.replace("1.25", "$1.25").replace("-2.5", "(2.5)"),
    "percent and minus": CLEAN.replace("0.125", "12.5%").replace("-", "\u2212"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crlf twice over": CLEAN.replace("\n", "\r\r\n"),
    "title": "Forecasts, spring, 2024\n\n" + CLEAN,
    "title with padding cells": "Forecasts;;\nExported;2024-01-31;\n;;\n" + EUROPEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "commented header": "# " + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "padding": CLEAN.replace(",", " ,  "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",",
    "pandas index": indexed(",", ["7,", "2,", "5,"]),
    "pandas index read back": indexed("Unnamed: 0,", ["0,", "1,", "2,"]),
    "R's write.csv": indexed('"",', ['"1",', '"2",', '"3",']),
    "R's write.table": indexed("", ['"p",', '"q",', '"r",']),
    "header repeated": "\n".join([*LINES[:3], LINES[0], LINES[3]]),
    "footer": CLEAN + "\nSource: our own runs\n",
    "totals": indexed("city,", ["A,", "B,", "C,"]) + "\nTotal,2505,2405.5,1.625",
    "target in capitals": "Y" + CLEAN[1:],
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_every_way_of_saving_gives_the_same_table(read, content):
    table = read(content)
    assert table.members == ("a", "Modèle b")
    assert table.target.tolist() == TARGET
    assert table.predictions.tolist() == PREDICTIONS


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.gz", "t", "t[1]*.csv"])
def test_the_name_does_not_matter(read, save, name):
    assert read(save(CLEAN, name)).predictions.tolist() == PREDICTIONS


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4))
def test_numbers_keep_every_digit(tmp_path_factory, numbers):
    path = tmp_path_factory.mktemp("digits") / "table.csv"
    for padding, mark in (("", "."), (" ", "."), ("", ","), (" ", ",")):
        rows = "".join(f"0.5;{number!r}{padding}\n" for number in numbers).replace(".", mark)
        path.write_text("y;a\n" + rows)
        table = read_table(path, TableOptions(target="y", members="a"))
        assert table.predictions[:, 0].tolist() == numbers


@given(
    st.text("é€µ\xd7²\u2013ü“£°0123456789,.\n", max_size=30), st.text("\u2212≥模型🙂", max_size=2)
)
def test_text_is_decoded_however_little_of_it_is_prose(western, other):
    text = f"{other}{western},y\n1,2\n"
    for encoding in ("utf-8", "utf-16"):
        assert as_utf8(text.encode(encoding), "").decode() == text
    text = f"{western},é\n1,2\n"
    assert as_utf8(text.encode("cp1252"), "").decode() == text


@pytest.mark.parametrize(("cell", "separator"), [("1,234", ";"), ("1.234", ";"), ('"1,234"', ",")])
def test_a_mark_that_nothing_settles_is_asked_about(read, refusal, cell, separator):
    content = f"y{separator}a\n5{separator}7\n6{separator}{cell}\n"
    assert "line 3" in refusal(content)
    assert "--decimal" in refusal(content)
    mark, other = (",", ".") if "," in cell else (".", ",")
    assert read(content, decimal=mark).predictions[1, 0] == 1.234
    assert read(content, decimal=other).predictions[1, 0] == 1234


def test_a_decimal_comma_far_down_is_found(read):
    table = read("y;a\n" + "1;2\n3;5\n" * 200 + "1,5;1,250\n", predicts="number")
    assert (table.target[-1], table.predictions[-1, 0]) == (1.5, 1.25)


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [("oops", "'oops' is not a number"), ("inf", "not a finite"), ("NaN", "--missing NaN")],
)
@pytest.mark.parametrize("rows_above", [1, 500])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_bad_cell_is_refused_with_its_line_and_column(refusal, cell, complaint, rows_above, end):
    above = 'Title\n\nnote,y,a,b\n"two\nlines",1,2,3\n\n' + "n,0.5,2,3\n" * rows_above
    message = refusal((above + f"n,1,2,{cell}\nn,1,2,3\n").replace("\n", end))
    assert f"line {7 + rows_above} of table.csv, column 'b'" in message
    assert complaint in message


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "#N/A", "null", "None", "-", " ? ", '""'])
def test_spellings_of_a_missing_value(read, cell):
    table = read(f"y,a,b\n1.5,2,3\n2,{cell},4\n3,4,5\n", keep_missing=True)
    np.testing.assert_array_equal(table.predictions[:, 0], [2, np.nan, 4])


def test_a_row_of_na_is_a_row(read):
    assert len(read("y,a\n1.5,2\nNA,NA\n\n3,4\n", keep_missing=True).target) == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("y,a\n", "has no rows"),
        ("1.5,2\n3,4\n", "add a header row"),
        ("y,a,a\n1,2,3\n", "columns 2 and 3 of table.csv are both named 'a'"),
        ("y,a\n1,2\n3,4,5\n5,6\n", "line 3 of table.csv has 3 cells"),
        ('y,a\n1,2\n3,"4\n5,6\n7,8\n', "line 3 of table.csv is not closed"),
        ('{"y": [1, 2]}', "is not a table"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read table.csv"),
        (b"PAR1\x15" + bytes(40), "cannot read table.csv"),
        (b"PK\x03\x04" + bytes(40), "cannot read table.csv"),
        (b"\x81\x8d\x8f" * 9, "is not text"),
    ],
)
def test_what_is_no_table_is_refused_with_the_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_names_stay_text(read):
    names = ("</script>", "=1+1", "a.b[0]", "^a.*$", "*")
    content = "y," + ",".join(names) + "\n1.5,1,2,3,4,5\n2,NA,3,4,5,6\n3,1,4,5,6,7\n"
    assert read(content).members == names
    assert read(content, members=["a.b[0]", "*"]).predictions[0].tolist() == [3, 5]


@given(
    st.lists(st.integers(1, 5), min_size=3, max_size=3),
    st.sampled_from(["", "  "]),
    st.sampled_from(["\n", " \n", "\r\n", "  \r\n"]),
)
def test_aligned_columns_give_the_same_table(tmp_path_factory, gaps, indent, ending):
    rows = (line.replace("Modèle b", "b").split(",") for line in LINES)
    lines = (
        indent + "".join(map(str.__add__, row, (" " * gaps[0], " " * gaps[k % 3], "")))
        for k, row in enumerate(rows)
    )
    (path := tmp_path_factory.mktemp("aligned") / "table.txt").write_bytes(
        "".join(line + ending for line in lines).encode()
    )
    table = read_table(path, TableOptions(target="y"))
    assert (table.target.tolist(), table.predictions.tolist()) == (TARGET, PREDICTIONS)


def test_spaces_within_quotes_are_kept(read):
    table = read('y  a  g\n1.5  2.5  "p  q"\n2.5  3.5  "p q"\n', group="g")
    assert table.groups.tolist() == [0, 1]


@pytest.mark.parametrize("names", ["a,b", "*,^a$", "0,1"])
@pytest.mark.parametrize("last", ["Source: our own runs", "y,{}", "Total,1.5,2.5"])
def test_a_last_line_far_below_the_header_costs_no_digit(read, names, last):
    values = np.random.default_rng(0).normal(size=(300, 1)) + np.arange(3) / 7
    lines = [f"y,{names}", *(",".join(map(repr, row)) for row in values.tolist())]
    table = read("\n".join([*lines, last.format(names)]))
    assert table.members == tuple(names.split(","))
    assert np.column_stack([table.target, table.predictions]).tolist() == values.tolist()


@pytest.mark.parametrize("name", ["^a$", "*"])
def test_a_name_that_polars_takes_for_a_pattern_can_have_any_part(read, name):
    rows = [(1.5, 2.5, "2024-01-02", "cat"), (2.5, 3.5, "2024-01-01", "dog")] * 2

    def saved(header):
        return "\n".join([header, *(",".join(map(str, row)) for row in rows)])

    assert read(saved(f"y,m,d,{name}"), group=name).groups.tolist() == [0, 1, 0, 1]
    assert read(saved(f"y,m,{name},g"), time=name).times.argmin() == 1
    assert read(saved(f"y,m,d,{name}"), where=f"{name}=dog").target.tolist() == [2.5, 2.5]
    assert read(f'y,{name},b\ncat,cat,"dog"\ndog,cat,cat\n').members == (name, "b")
