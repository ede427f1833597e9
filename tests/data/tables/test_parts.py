import pandas as pd
import pytest

from anyof.data.loading import Reading, item_parts
from anyof.data.tables import read_table, reading, write_table
from anyof.errors import InputError

FRAME = pd.DataFrame({"id": [f"i{row}" for row in range(60)], "text": ['a, "b"\n\nc', "", "=d"] * 20}, dtype=str)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(reading, "_PART_SIZE", 100)
    monkeypatch.setattr(reading, "_LINES_PER_PART", 7)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet"])
def test_parts_add_up_to_the_whole_table_with_its_row_numbers(tmp_path, suffix):
    write_table((FRAME[:25], FRAME[25:]), path := tmp_path / f"items.{suffix}")
    parts = [part.frame for part in reading.table_parts(path)]
    assert len(parts) > 2
    pd.testing.assert_frame_equal(pd.concat(parts), read_table(path).frame, check_index_type=False)
    assert len(read_table(path)) == 60


def test_a_title_empty_rows_and_stray_quotes_do_not_shift_the_parts(write):
    path = write("items.csv", "\ufeffReport\r\n\r\nID;text\r\n" + "".join(f'{n};a 5" disk\r\n\r\n' for n in range(40)))
    pd.testing.assert_frame_equal(pd.concat(part.frame for part in reading.table_parts(path)), read_table(path).frame)


def test_a_split_and_a_duplicate_are_found_across_parts(tmp_path):
    write_table(FRAME.assign(split=["train"] * 55 + ["test"] * 5), path := tmp_path / "items.csv")
    assert sum(len(part.ids) for part in item_parts(path, Reading(split="test"))) == 5
    write_table(pd.concat([FRAME, FRAME[:1]]), path)
    with pytest.raises(InputError, match="1 duplicate id"):
        list(item_parts(path, Reading()))
