"""Simulated patients who swallow three times. Illness makes the sound lower and longer."""

import numpy as np

from pharynx.media.audio import Samples
from pharynx_training.scores.simulation import Patient, Simulator
from pharynx_training.swallow_sound.train import DESIGNS

RATE = 8000


def swallow(resonance_hz: float, spread_s: float, random: np.random.Generator) -> Samples:
    """A second of sound, with a peak of 0.5: a flurry of ringing clicks, loudest at its middle."""
    time, sound = np.arange(RATE) / RATE, np.zeros(RATE)
    for offset in [0, *random.normal(0, spread_s, 30).clip(-0.3, 0.3)]:
        since = (time - 0.5 - offset).clip(0)
        ring = np.sin(2 * np.pi * resonance_hz * random.lognormal(0, 0.3) * since)
        sound += (random.uniform(0.1, 0.4) if offset else 2) * ring * np.exp(-since / 0.004)
    return np.asarray(0.5 * sound / np.abs(sound).max())


def record(patient: Patient, random: np.random.Generator) -> Samples:
    wear = (patient.age - 60) / 150 + 0.8 * patient.evident_illness
    resonance_hz = 1300 * np.exp(-wear + random.normal(0, 0.08))
    spread_s = 0.07 * np.exp(wear / 2 + random.normal(0, 0.1))
    parts = [np.pad(swallow(resonance_hz, spread_s, random), RATE // 2) for _ in range(3)]
    sound = np.concatenate(parts) * random.uniform(0.5, 1.5)
    return sound + random.normal(0, 1e-3, len(sound))


SIMULATOR = Simulator.of_sound(DESIGNS["four-class"], RATE, record)
