"""Whether the microphone is told from the electroglottograph, on either side and at any level."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path

import numpy as np

from benchmarks.sounds import data_folder, heard, voices
from pharynx.media.audio import Audio, Samples
from pharynx.media.audio_reading import read_audio
from pharynx.media.channels import select_microphone
from pharynx.media.limits import Limits
from pharynx.media.table import read_table

LEVELS_DB = -40, -20, -6, 0, 6, 20, 40


def pairs(data: Path) -> Iterator[tuple[Audio, Audio]]:
    """Each microphone with its electroglottograph."""
    for row in read_table(data / "voice_svd" / "recordings.csv", ["file"]):
        if row.text("file").startswith("egg/"):
            path = data / "voice_svd" / row.text("file")
            yield read_audio(path, Limits(), 0), read_audio(path, Limits(), 1)


def at_level(sound: Audio, samples: Samples, db: float = 0) -> Audio:
    """As a 16-bit file holds it, `db` under half of full scale."""
    scaled = samples / np.abs(samples).max() * 0.5 * 10 ** (min(db, 0) / 20)
    return replace(sound, samples=(np.rint(scaled * 2**15) / 2**15).astype(np.float32))


def trials(voice: Audio, egg: Audio, levels_db: Sequence[int] = LEVELS_DB) -> Iterator[bool]:
    """Whether the microphone was taken, by level, side and the electroglottograph's polarity."""
    for db, side, sign in product(levels_db, (0, 1), (1, -1)):
        channels = [at_level(egg, sign * egg.samples, db)]
        channels.insert(side, at_level(voice, voice.samples, -db))
        yield select_microphone(channels, None).channel == side


def altered(voice: Audio, egg: Audio) -> dict[str, tuple[Audio, Audio]]:
    random, count = np.random.default_rng(0), len(egg.samples)
    noise, seconds = random.standard_normal(count), np.arange(count) / egg.rate
    spread = egg.samples.std()
    eggs = {
        "EGG differentiated": np.gradient(egg.samples),
        "EGG drifts": egg.samples + 5 * spread * np.sin(2 * np.pi * 3 * seconds),
        "EGG clipped": egg.samples.clip(*np.percentile(egg.samples, [10, 90])),
        "EGG noisy, 15 dB": egg.samples + noise * spread * 10 ** (-15 / 20),
    }
    noisy = voice.samples + noise * voice.samples.std() / 10
    return {name: (voice, replace(egg, samples=samples)) for name, samples in eggs.items()} | {
        "microphone noisy, 20 dB": (replace(voice, samples=noisy), egg),
        "both at 8 kHz": tuple(
            replace(one, samples=one.resampled(8000), rate=8000) for one in (voice, egg)
        ),
    }


def echoing(voice: Audio) -> Audio:
    """What a second microphone, further off in the room, might hear."""
    random, taps = np.random.default_rng(0), voice.rate // 20
    room = random.standard_normal(taps) * np.exp(-np.arange(taps) / (taps / 4))
    return at_level(voice, np.convolve(voice.samples, room)[: len(voice.samples)], -10)


def main() -> None:
    data = data_folder(__doc__)
    right, tried = Counter(), Counter()

    def count(key: tuple[str, str], outcomes: Iterable[bool]) -> None:
        for outcome in outcomes:
            right[key] += outcome
            tried[key] += 1

    part, eggs = "voice_svd", []
    for voice, egg in pairs(data):
        eggs.append(egg)
        count((part, "as recorded"), trials(voice, egg))
        for name, pair in altered(voice, egg).items():
            count((part, name), trials(*pair, (-20, 20)))
    others = [("voice", path) for _, path in voices(data)]
    others += [("voice_pvqd", path) for path in sorted(data.glob("voice_pvqd/*_[ai].flac"))]
    for (name, path), egg in zip(others, cycle(eggs)):
        voice = heard(path)
        voice = at_level(voice, voice.samples[: 5 * voice.rate])
        taken = select_microphone([voice, echoing(voice)], None)
        count((name, "two microphones, no EGG seen"), [not taken.electroglottographs])
        looped = np.resize(egg.resampled(voice.rate), len(voice.samples))
        count(
            (name, "beside another speaker's EGG"),
            trials(voice, replace(voice, samples=looped), (20,)),
        )
    for key in sorted(tried):
        print(f"{key[0]:12}{key[1]:32}{right[key]} of {tried[key]}")


if __name__ == "__main__":
    main()
