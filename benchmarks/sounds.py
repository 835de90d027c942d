"""What the sound benchmarks share."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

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


def rated_speakers(data: Path) -> list[tuple[float, Path, Path]]:
    """Each one's CAPE-V severity, [a] and sentences."""
    folder = data / "voice_pvqd"
    return [
        (row.number("capev_severity") or 0, folder / row.text("file"), folder / row.text("speech"))
        for row in read_table(folder / "speakers.csv", ["file", "speech"])
    ]


def joined(*parts: Audio, pause_s: float) -> Audio:
    pause = np.zeros(round(pause_s * parts[0].rate), np.float32)
    samples = [piece for part in parts for piece in (pause, part.samples)]
    return replace(parts[0], samples=np.concatenate(samples[1:]))


def other_sounds(data: Path) -> dict[Path, list[Row]]:
    """A file has a row for each swallow in it."""
    files: dict[Path, list[Row]] = {}
    for row in read_table(data / "swallow_sound" / "sounds.csv", ["file", "label"]):
        files.setdefault(data / "swallow_sound" / row.text("file"), []).append(row)
    return files


def heard(path: Path) -> Audio:
    return read_audio(path, Limits())
