"""Writes the manifest that the shipped pack of dysphonia severity is trained from.

python -m pharynx_training.phonation.pvqd DATA pvqd.csv
"""

import sys
from pathlib import Path

from pharynx.media.table import read_table
from pharynx.media.table_writing import Cell, write_table

SOURCE = {
    "source": "Perceptual Voice Qualities Database (PVQD)",
    "credit": "P. Walden, J Voice 2020, doi 10.17632/9dz247gnyb.4; rated by voice clinicians",
    "terms": "CC BY 4.0, as a third party reports it",
}


def write_manifest(data: Path, path: Path) -> None:
    """A row for each speaker's [a], and one for the [i] where there is one."""
    folder = data.resolve() / "voice_pvqd"
    rows: list[dict[str, Cell]] = [
        {
            "file": str(folder / row.text(column)),
            "speech": str(folder / row.text("speech")),
            "vowel": vowel,
            **{name: row.text(name) for name in ("patient_id", "site", "sex")},
            **{name: row.number(name) for name in ("age", "capev_severity")},
            **SOURCE,
        }
        for row in read_table(folder / "speakers.csv", ["file"])
        for vowel, column in (("a", "file"), ("i", "vowel_i"))
        if row.text(column)
    ]
    write_table(path, list(rows[0]), rows)


if __name__ == "__main__":
    write_manifest(Path(sys.argv[1]), Path(sys.argv[2]))
