"""Tables with an `id` column, in CSV, TSV, xlsx, Parquet and JSON Lines."""

from anyof.data.tables.reading import read_table
from anyof.data.tables.table import Table
from anyof.data.tables.writing import check_table_name, write_table

__all__ = ["Table", "check_table_name", "read_table", "write_table"]
