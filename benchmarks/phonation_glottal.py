"""The error of the glottal measures on synthetic vowels, whose pulses are known."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np

from pharynx.analyses.phonation.features import Voicing, search_for
from pharynx.analyses.phonation.pulses import GLOTTAL_FEATURES, MEASURES, pulse_shapes, unreliable
from pharynx.analyses.phonation.schema import Features
from pharynx_training.phonation.synthesis import Voice, glottal_cycle, sustained

RATE = 25_000
BANDS_HZ = {"i": (85, 180, 240, 330, 500), "u": (85, 180, 500), "a": (85, 180, 330, 500)}
SHAPES = {"pressed to modal": (0.6, 1.4), "breathy": (1.4, 2.2)}
EACH, HOARSE = 20, 300
SEED = 1  # the limits were set on other draws
WITHHELD = {0: "reported", 2: "HRF withheld", len(GLOTTAL_FEATURES): "withheld"}


def fate_of(features: Features, vowel: str) -> str:
    measured = features.get("qoq_mean") is not None
    return WITHHELD[len(unreliable(features, vowel))] if measured else "not measured"


def errors(voice: Voice, random: np.random.Generator) -> tuple[str, list[float]]:
    """What becomes of the measures, and the error of each."""
    voicing = Voicing(sustained(voice, 1.2, RATE, random)[RATE // 5 :], RATE)
    found = voicing.features(search_for([voicing])) if voicing.f0_hz else {}
    true = pulse_shapes(glottal_cycle(voice.shape)[None], voice.f0_hz)
    misses = [
        abs((found.get(f"{name}_mean{unit}") or np.nan) - true[name][0])
        for name, unit in MEASURES.items()
    ]
    return fate_of(found, voice.vowel.replace("u", "other")), misses


def voices(random: np.random.Generator) -> Iterator[tuple[str, Voice]]:
    def drawn(vowel: str, hz: float, shape: float, *disorder: float) -> Voice:
        tract = (1.15 if hz > 160 else 1) * random.uniform(0.9, 1.1)
        return Voice(hz, shape, *disorder, vowel, tract)

    def between(low: float, high: float) -> float:
        return float(low * (high / low) ** random.random())

    for vowel, edges in BANDS_HZ.items():
        for (low, high), quality, _ in product(pairwise(edges), SHAPES, range(EACH)):
            voice = drawn(vowel, between(low, high), between(*SHAPES[quality]), 0.003, 0.02, 0.01)
            yield f"[{vowel}] {low} to {high} Hz, {quality}", voice
    for vowel, highest_hz in [("i", 175), ("a", 300)] * (HOARSE // 2):
        jitter = between(0.01, 0.12)
        disorder = jitter, min(0.35, jitter * between(2, 8)), between(0.1, 3)
        yield "hoarse", drawn(vowel, between(90, highest_hz), between(0.6, 2.4), *disorder)


def main() -> None:
    random = np.random.default_rng(SEED)
    groups = defaultdict(list)
    for group, voice in voices(random):
        fate, misses = errors(voice, random)
        groups[group, fate].append(misses)
    print("Vowels, and the mean absolute error of", *MEASURES)
    for (group, fate), rows in groups.items():
        print(f"{group}, {fate}:", len(rows), *np.mean(rows, axis=0).round(3))


if __name__ == "__main__":
    main()
