"""Simulated patients who hold an [i]. Illness makes the voice rough and breathy."""

import numpy as np

from pharynx.media.audio import Samples
from pharynx_training.phonation.synthesis import Voice, sustained
from pharynx_training.phonation.train import PAS
from pharynx_training.scores.simulation import Patient, Simulator

RATE = 22_050


def record(patient: Patient, random: np.random.Generator) -> Samples:
    wear = (patient.age - 60) / 60 + 0.9 * patient.evident_illness
    jitter, shimmer, breath = np.exp(wear + random.normal(0, 0.3, 3)) * [0.004, 0.025, 0.04]
    female = patient.sex == "female"
    voice = Voice(
        f0_hz=(195 if female else 115) * random.uniform(0.85, 1.2),
        shape=random.uniform(0.8, 1.6),
        jitter=jitter,
        shimmer=shimmer,
        breath=breath,
        tract=(1.15 if female else 1) * random.uniform(0.95, 1.05),
    )
    vowel = sustained(voice, random.uniform(1.4, 1.8), RATE, random) * random.uniform(0.3, 1.5)
    sound = np.pad(vowel, RATE // 2)
    return sound + random.normal(0, 1e-4, len(sound))


SIMULATOR = Simulator.of_sound(PAS, RATE, record)
