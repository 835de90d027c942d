"""What the phonation analysis says of each source's vowels, and of sounds that are no vowel."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.sounds import data_folder, heard, joined, other_sounds, rated_speakers, voices
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose
from pharynx.analyses.phonation.schema import Vowel
from pharynx.analyses.phonation.sentences import propose_speech
from pharynx.media.audio import Audio

# A group, a sound, the vowel that is asked for, and the seconds between which it lies.
Trial = tuple[str, Audio, Vowel | None, tuple[float, float]]
ANYWHERE = 0, 1e9


def layouts(vowel: Audio, speech: Audio) -> Iterator[tuple[str, Audio, tuple[float, float]]]:
    yield "alone", vowel, ANYWHERE
    yield "before the sentences", joined(vowel, speech, pause_s=0.5), (0, vowel.duration_s)
    yield "straight after them", joined(speech, vowel, pause_s=0), (speech.duration_s, 1e9)


def trials(data: Path) -> Iterator[Trial]:
    for severity, vowel, speech in rated_speakers(data):
        group = f"PVQD {'from' if severity >= 50 else 'under'} 50"
        for name, audio, where in layouts(heard(vowel), heard(speech)):
            yield f"{group}, {name}", audio, "a", where
        yield "PVQD sentences with no vowel", heard(speech), "a", ANYWHERE
    for row, path in voices(data):
        group = f"{row.text('source')} [{row.text('vowel')}]"
        yield group, heard(path), "a" if row.text("vowel") == "a" else "i", ANYWHERE
        if row.text("source") != "voiced":
            yield f"{group}, not named", heard(path), None, ANYWHERE
    for path, rows in other_sounds(data).items():
        yield rows[0].text("label"), heard(path), None, ANYWHERE


def main() -> None:
    data = data_folder(__doc__)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for group, audio, asked, (start_s, end_s) in trials(data):
        result, reasons = measure(propose(audio, asked or "i"), audio, asked)
        in_vowel = all(start_s - 0.1 <= c.start_s and c.end_s <= end_s + 0.1 for c in result.clips)
        measured = result.features is not None and in_vowel
        scorable = measured and not result.unscorable
        counts[group].update(files=1, measured=int(measured), scorable=int(scorable))
        counts[group].update(reason.code for reason in reasons)
    for group, count in counts.items():
        print(f"{group}:", ", ".join(f"{name} {number}" for name, number in count.items()))
    others = [propose_speech(heard(path)).span is not None for path in other_sounds(data)]
    print(f"Other sounds taken for sentences: {sum(others)} of {len(others)}")


if __name__ == "__main__":
    main()
