"""Reading the files that people have: level logs from any meter, and plain tables."""

from noisenap_analysis.files.levels import LevelFile, read_levels
from noisenap_analysis.files.options import ReadOptions
from noisenap_analysis.files.sheets import MAX_BYTES
from noisenap_analysis.files.tables import Table, read_table

__all__ = ["MAX_BYTES", "LevelFile", "ReadOptions", "Table", "read_levels", "read_table"]
