"""What the sound benchmarks share."""

import argparse
from pathlib import Path

from pharynx.media.audio import Audio
from pharynx.media.audio_reading import read_audio
from pharynx.media.limits import Limits
from pharynx.media.table import Row, read_table


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds voice and swallow_sound")
    return parser.parse_args().data


def voices(data: Path, vowel: str | None = None) -> list[tuple[Row, Path]]:
    rows = read_table(data / "voice" / "recordings.csv", ["file", "vowel"])
    chosen = [row for row in rows if vowel in (None, row.text("vowel"))]
    return [(row, data / "voice" / row.text("file")) for row in chosen]


def other_sounds(data: Path) -> dict[Path, list[Row]]:
    """A file has a row for each swallow in it."""
    files: dict[Path, list[Row]] = {}
    for row in read_table(data / "swallow_sound" / "sounds.csv", ["file", "label"]):
        files.setdefault(data / "swallow_sound" / row.text("file"), []).append(row)
    return files


def heard(path: Path) -> Audio:
    return read_audio(path, Limits())
