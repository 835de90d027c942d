"""The error of the glottal measures on synthetic vowels, whose pulses are known."""

import numpy as np

from pharynx.analyses.phonation.features import Voicing
from pharynx.analyses.phonation.pulses import MEASURES, glottal_features, pulse_shapes
from pharynx_training.phonation.synthesis import Voice, glottal_cycle, sustained

RATE = 44_100
PITCHES = {"85 to 175 Hz": (85, 110, 140, 175), "200 to 290 Hz": (200, 230, 260, 290)}
SHAPES = {"pressed to modal": (0.6, 0.9, 1.2), "breathy": (1.7, 2.2)}


def errors(voice: Voice) -> list[float]:
    samples = sustained(voice, 1.2, RATE, np.random.default_rng(1))[RATE // 5 :]
    found = glottal_features(Voicing(samples, RATE).narrow, voice.f0_hz)
    true = pulse_shapes(glottal_cycle(voice.shape)[None], voice.f0_hz)
    return [abs(found[f"{name}_mean{unit}"] - true[name][0]) for name, unit in MEASURES.items()]


def main() -> None:
    print("Mean absolute error of", *MEASURES)
    for vowel in "ia":
        for pitch, pitches in PITCHES.items():
            for quality, shapes in SHAPES.items():
                cases = [
                    Voice(hz, shape, 0.003, 0.02, 0.01, vowel, tract=1.15 if hz > 160 else 1)
                    for hz in pitches
                    for shape in shapes
                ]
                mean = np.mean([errors(voice) for voice in cases], axis=0)
                print(f"[{vowel}] {pitch}, {quality}:", *mean.round(3))


if __name__ == "__main__":
    main()
