"""How well a cohort's check knows a changed copy of a sound, and tells other sounds apart."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.sounds import data_folder, heard, other_sounds, voices
from pharynx_training.perceptual_hash import PerceptualHashIndex, sound_phash
from tests.media.sounds import saved

RATE = 16_000
# The file's ending, the codec, the gain and the seconds of silence put in front.
COPIES = {
    "16 kHz, half as loud": ("wav", "pcm_s16le", 0.5, 0),
    "16 kHz, after a pause": ("wav", "pcm_s16le", 1, 0.7),
    "MP3": ("mp3", "libmp3lame", 1, 0),
    "AAC": ("m4a", "aac", 1, 0),
}


def main() -> None:
    data = data_folder(__doc__)
    spoken = [path for _, path in voices(data)]
    paths = [*spoken, *other_sounds(data)]
    phashes = [sound_phash(heard(path)) for path in paths]
    known = PerceptualHashIndex(phashes)
    print(f"{sum(map(bool, phashes))} of {len(paths)} sounds have a hash. Taken for one:")
    for place, phash in enumerate(phashes):
        for other in (other for other in known.matches(phash) if other < place):
            print(f"  {paths[other].name} and {paths[place].name}")
    chosen = range(0, len(spoken), 8)
    with tempfile.TemporaryDirectory() as scratch:
        for name, (ending, codec, gain, pause_s) in COPIES.items():
            found = 0
            for place in chosen:
                sound = np.pad(heard(paths[place]).resampled(RATE), (round(pause_s * RATE), 0))
                copy = saved(Path(scratch, f"copy.{ending}"), gain * sound, RATE, codec)
                found += place in known.matches(sound_phash(heard(copy)))
            print(f"{name}: {found} of {len(chosen)} copies of voices found")


if __name__ == "__main__":
    main()
