import csv

import openpyxl
import pandas as pd
import pytest

from anyof.data.tables import read_table, write_table

TEXTS = ["007", "=1+1", "'=quoted", "+cmd", "-5", "@home", "NA", 'a,"b"\tc', "日本語"]
FRAME = pd.DataFrame({"id": TEXTS, "=score": range(len(TEXTS))})


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "csv.zip", "xlsx", "parquet", "jsonl", "jsonl.xz"])
def test_what_is_written_reads_back(suffix, tmp_path):
    write_table(FRAME, path := tmp_path / f"out.{suffix}")
    table = read_table(path)
    assert (list(table.frame.columns), table.names("id").tolist()) == (["id", "=score"], TEXTS)


def test_a_spreadsheet_meets_no_formula(tmp_path):
    write_table(FRAME, tmp_path / "out.csv")
    cells = [cell for row in csv.reader((tmp_path / "out.csv").read_text("utf-8").splitlines()) for cell in row]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-5"]
    write_table(FRAME, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
