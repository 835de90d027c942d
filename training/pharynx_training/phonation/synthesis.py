"""Vowels and syllables from glottal pulses of known shape, for simulations and for tests."""

from dataclasses import dataclass, replace

import numpy as np

from pharynx.media.audio import Samples

# Frequency and bandwidth in Hz, for a man's vocal tract.
FORMANTS = {
    "i": ((290, 60), (2250, 100), (2950, 140), (3600, 200), (4500, 250)),
    "a": ((730, 80), (1150, 90), (2500, 130), (3500, 200), (4500, 250)),
    "u": ((310, 65), (850, 90), (2300, 130), (3400, 200), (4500, 250)),
}
_CYCLE_POINTS = 2048


@dataclass(frozen=True)
class Voice:
    f0_hz: float = 120
    shape: float = 1.0  # Fant's Rd: 0.5 is pressed and 2.5 is breathy
    jitter: float = 0  # each period's standard deviation, as a fraction
    shimmer: float = 0
    breath: float = 0  # the amplitude of aspiration noise, against the pulses'
    vowel: str = "i"
    tract: float = 1  # scales the formants; about 1.15 for a woman


def glottal_cycle(shape: float) -> Samples:
    """One period of the flow's derivative in the Liljencrants-Fant model, closing with slope -1.

    The timing follows from Rd as in Fant, STL-QPSR 36(2-3), 1995.
    """
    back, skew = (4.8 * shape - 1) / 100, (22.4 + 11.8 * shape) / 100
    speed = skew / (4 * (0.11 * shape / (0.5 + 1.2 * skew) - back))
    peak = 1 / (2 * speed)
    closure = peak * (1 + skew)
    time = np.arange(_CYCLE_POINTS) / _CYCLE_POINTS
    opening, closing = time[time <= closure], time[time > closure]
    decay = 1 / back
    for _ in range(30):
        decay = (1 - np.exp(-decay * (1 - closure))) / back
    tail = (np.exp(-decay * (1 - closure)) - np.exp(-decay * (closing - closure))) / (decay * back)
    sine = -np.sin(np.pi * opening / peak) / np.sin(np.pi * closure / peak)
    # The growth at which the flow ends where it began.
    low, high = -20.0, 50.0
    for _ in range(50):
        growth = (low + high) / 2
        cycle = np.concatenate([np.exp(growth * (opening - closure)) * sine, tail])
        low, high = (growth, high) if cycle.sum() > 0 else (low, growth)
    return cycle


def sustained(voice: Voice, seconds: float, rate: int, random: np.random.Generator) -> Samples:
    """The pressure at the lips, with a peak of 0.5."""
    fine = 4 * rate  # so that the sharp closure does not alias
    count = round(seconds * rate)
    cycles = int(2 * seconds * voice.f0_hz) + 2
    periods = (1 + voice.jitter * random.standard_normal(cycles)).clip(0.6) / voice.f0_hz
    starts = np.append(0, np.cumsum(periods))
    phase = np.interp(np.arange(4 * count) / fine, starts, np.arange(cycles + 1))
    strengths = (1 + voice.shimmer * random.standard_normal(cycles)).clip(0.1)
    pulses = np.interp(
        phase % 1, np.arange(_CYCLE_POINTS) / _CYCLE_POINTS, glottal_cycle(voice.shape)
    )
    pulses *= strengths[phase.astype(int)]
    size = count + rate // 10  # room for the formants to ring out
    source = np.fft.rfft(pulses, 4 * size)[: size // 2 + 1] / 4
    source += voice.breath * pulses.std() * np.fft.rfft(random.standard_normal(count), size)
    s = 2j * np.pi * np.fft.rfftfreq(size, 1 / rate)
    for frequency, bandwidth in FORMANTS[voice.vowel]:
        pole = np.pi * (2j * frequency * voice.tract - bandwidth)
        source *= abs(pole) ** 2 / ((s - pole) * (s - pole.conjugate()))
    pressure = np.fft.irfft(source, size)[:count]
    return np.asarray(0.5 * pressure / np.abs(pressure).max())


def spoken(voice: Voice, rate: int, random: np.random.Generator, sentences: int = 3) -> Samples:
    """Syllables with no words, in sentences whose pitch falls."""
    parts = []
    for _ in range(sentences):
        for fall in np.linspace(1.15, 0.9, 7):
            f0_hz = voice.f0_hz * fall * random.uniform(0.95, 1.05)
            syllable = replace(voice, f0_hz=f0_hz, vowel=str(random.choice(list("aaiu"))))
            sound = sustained(syllable, random.uniform(0.16, 0.28), rate, random)
            parts.append(np.pad(sound * np.hanning(len(sound)) ** 0.4, (0, rate // 25)))
        parts.append(np.zeros(rate // 2))
    return np.concatenate(parts)
