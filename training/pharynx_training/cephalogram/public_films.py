"""Writes the one list of the public films, from which the shipped pack is trained.

python -m pharynx_training.cephalogram.public_films DATA FOLDER
"""

import sys
from pathlib import Path

from pharynx.media.table import read_table
from pharynx.media.table_writing import write_table

SETS = "cephalogram", "cephalogram_aariz"
TABLES = {
    "films.csv": ("source", "patient_id", "device", "mm_per_px", "split"),
    "landmarks.csv": ("landmark", "x", "y", "origin"),
}


def write_lists(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for table, columns in TABLES.items():
        rows = [
            {"file": str(data.resolve() / name / row.text("file"))}
            | {column: row.text(column) for column in columns}
            for name in SETS
            for row in read_table(data / name / table, ["file"])
        ]
        write_table(folder / table, ["file", *columns], rows)


if __name__ == "__main__":
    write_lists(Path(sys.argv[1]), Path(sys.argv[2]))
