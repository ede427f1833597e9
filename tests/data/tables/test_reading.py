import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from anyof.data import files
from anyof.data.tables import read_table
from anyof.data.tables.numbers import typed_column
from anyof.errors import InputError

CLEAN = 'id,text,labels\n007,"one, two",None\n7,"say ""hi""\nagain",NA|C#\n'
ROWS = [["007", "one, two", "None"], ["7", 'say "hi"\nagain', "NA|C#"]]
FRAME = pd.DataFrame(ROWS, columns=["id", "text", "labels"])


def cells(path):
    table = read_table(path)
    return [list(row) for row in zip(*(table.strings(name) for name in FRAME.columns), strict=True)]


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("items.csv", content)
    return buffer.getvalue()


FORMS = {
    "clean.csv": CLEAN,
    "UPPER.CSV": CLEAN.replace("id,text,labels", " ID ,Text,LABELS"),
    "bom.csv": "\ufeff" + CLEAN,
    "windows.csv": FRAME.to_csv(index=False, lineterminator="\r\n"),
    "semicolons.csv": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "tabs.tsv": FRAME.to_csv(index=False, sep="\t"),
    "title.csv": "Tickets, March\n\n" + CLEAN,
    "empty-rows.csv": CLEAN.replace("None\n", "None\n\n,,\n  \n") + "\n\n",
    "spaces.csv": CLEAN.replace(',"', ', "'),
    "pandas-index.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.csv.xz": lzma.compress(CLEAN.encode()),
    "packed.csv.zip": zipped(CLEAN),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True) + "\n",
    "array.json": FRAME.to_json(orient="records", indent=1),
    "columns.parquet": FRAME.to_parquet(),
    "indexed.parquet": FRAME.set_index("id").to_parquet(),
    "sheet.xlsx": workbook([["Notes"]], [["Tickets"], [], list(FRAME.columns), ROWS[0], [], [7, *ROWS[1][1:]]]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_file(name, write):
    assert cells(write(name, FORMS[name])) == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "it is empty"),
        ("a.csv", "key,text\n1,a\n", "no column named 'id'"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "row 3: 3 cells where the header has 2"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "row 2: .* never closed"),
        ("a.csv", "id,text,Text\n1,a,b\n", "more than one column"),
        ("a.csv", "id,text\n\n,a\n", "row 3: the id is empty"),
        ("a.csv", "id,text\n1,café\n".encode("cp1252"), "line 2: the encoding is not UTF-8"),
        ("a.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)[:30], "damaged"),
        ("a.jsonl", '{"id": 1}\n{"id": \n', "line 2: not valid JSON"),
        ("a.jsonl", '{"id": ' + "[" * 100_000, "nested too deeply"),
        ("a.jsonl", "3\n", "expected an object"),
        ("a.parquet", CLEAN, "cannot be read as Parquet"),
        ("a.xlsx", CLEAN, "cannot be read as an xlsx"),
        ("a.doc", CLEAN, "Cannot tell the format"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_broken_file_gets_a_message_that_names_the_cause(name, content, message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(name, content))


def test_the_size_limit_counts_unpacked_bytes(write, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="holds over"):
        read_table(write("a.csv.gz", gzip.compress(b"id\n" + b"1\n" * 1000)))


def column(write, values, separator="\t"):
    rows = "".join(f"{row}{separator}{value}\n" for row, value in enumerate(values))
    return typed_column(read_table(write("a.csv", f"id{separator}x\n{rows}")), "x")


@pytest.mark.parametrize(
    "values",
    [
        ["1234.5", "-2", ""],
        ["1,234.5", "−2", "NA"],
        ["1234,5", "-2", "?"],
        ["1.234,5", "-2,0", "n/a"],
        ["1 234.5", "-2e0", "-"],
    ],
    ids=str,
)
def test_numbers_read_alike_however_they_are_typed(values, write):
    assert_array_equal(column(write, values), [1234.5, -2, np.nan])


def test_a_comma_that_could_mean_two_things_is_not_guessed(write):
    with pytest.raises(InputError, match="decimal comma or a separator of thousands"):
        column(write, ["1,500", "2"])
    assert column(write, ["1,500", "2"], ";").tolist() == [1.5, 2]


def test_a_slip_does_not_turn_numbers_into_categories(write):
    with pytest.raises(InputError, match="row 22: column 'x' holds numbers, but here '2O'"):
        column(write, [*range(20), "2O"])
    assert column(write, ["1", "2", "3+"]).tolist() == ["1", "2", "3+"]
