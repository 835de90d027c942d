"""Swallows found, and false alarms, for each source of sound."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.sounds import data_folder, heard, other_sounds, voices
from pharynx.analyses.swallow_sound.measures import propose
from pharynx.media.audio import Audio
from pharynx.media.table import Row

# The Doppler swallows are timed to about half a second.
SLACK_S = 0.25


def tally(audio: Audio, swallows: Sequence[Row]) -> Counter[str]:
    peaks = [swallow.peak_s for swallow in propose(audio).swallows]
    unmatched = list(peaks)
    for row in swallows:
        start, end = row.number("start_s") or 0, row.number("end_s") or audio.duration_s
        if inside := [peak for peak in unmatched if start - SLACK_S <= peak <= end + SLACK_S]:
            unmatched.remove(inside[0])
    return Counter(
        files=1,
        seconds=audio.duration_s,
        swallows=len(swallows),
        found=len(peaks) - len(unmatched),
        false_alarms=len(unmatched),
        files_with_one=int(bool(unmatched)),
    )


def in_a_quiet_room(audio: Audio) -> Audio:
    """The vowels are trimmed, and with no pause around it no sound stands out."""
    padded = np.pad(audio.samples, 2 * audio.rate)
    hiss = np.random.default_rng(0).normal(0, audio.samples.std() / 200, len(padded))
    return replace(audio, samples=(padded + hiss).astype(np.float32))


def swallow_counts(data: Path) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path, rows in other_sounds(data).items():
        swallows = [row for row in rows if row.text("label") == "swallow"]
        counts[f"{path.parent.name} {rows[0].text('label')}"].update(tally(heard(path), swallows))
    return counts


def main() -> None:
    data = data_folder(__doc__)
    counts = swallow_counts(data)
    for row, path in voices(data):
        audio, group = heard(path), f"{row.text('source')} vowels"
        counts[group].update(tally(audio, []))
        counts[f"{group}, with pauses"].update(tally(in_a_quiet_room(audio), []))
    for group, count in counts.items():
        print(f"{group}:", ", ".join(f"{name} {number:.0f}" for name, number in count.items()))


if __name__ == "__main__":
    main()
