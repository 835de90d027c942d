"""The paper's preprocessing: 800 ms at 8 kHz, less noise and microphone, from 200 to 3000 Hz."""

from collections.abc import Sequence

import numpy as np

from pharynx.analyses.sound.frames import RATE
from pharynx.analyses.swallow_sound.schema import BAND_HZ
from pharynx.media.audio import Samples

SEGMENT = 6400
HZ = np.fft.rfftfreq(SEGMENT, 1 / RATE)
IN_BAND = (BAND_HZ[0] <= HZ) & (BAND_HZ[1] >= HZ)
_BLOCK = 512
_LEAST_BLOCKS = 2


def noise_spectrum(samples: Samples, quietest_share: float) -> Samples | None:
    """The magnitude that this noise has in a segment's spectrum. None if there is too little."""
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    blocks = blocks[np.ptp(blocks, axis=1) > 0]  # padding is no noise
    count = int(len(blocks) * quietest_share)
    if count < _LEAST_BLOCKS:
        return None
    taper, hz = np.hanning(_BLOCK), np.fft.rfftfreq(_BLOCK, 1 / RATE)
    powers = np.abs(np.fft.rfft((blocks - blocks.mean(1, keepdims=True)) * taper)) ** 2
    loudness = powers[:, (hz >= BAND_HZ[0]) & (hz <= BAND_HZ[1])].sum(1)
    power = powers[np.argsort(loudness)[:count]].mean(0)
    return np.asarray(np.sqrt(np.interp(HZ, hz, power) * SEGMENT / np.sum(taper**2)))


def cleaned_segment(
    samples: Samples,
    peak_s: float,
    noise: Samples | None,
    response: Sequence[tuple[float, float]] | None,
) -> Samples:
    """Silence stands in for what lies beyond either end of the recording."""
    first = round(peak_s * RATE) - SEGMENT // 2
    heard = samples[max(first, 0) : first + SEGMENT]
    segment = np.zeros(SEGMENT)
    segment[max(-first, 0) :][: len(heard)] = heard - heard.mean(dtype=np.float64)
    spectrum = np.fft.rfft(segment)
    magnitude = np.abs(spectrum)
    if noise is not None:
        magnitude = (magnitude - noise * np.sqrt(len(heard) / SEGMENT)).clip(0)
    if response:
        frequencies, sensitivities = zip(*response, strict=True)
        sensitivity_db = np.interp(HZ, frequencies, sensitivities)
        magnitude /= 10 ** ((sensitivity_db - sensitivity_db[IN_BAND].max()) / 20)
    return np.fft.irfft(IN_BAND * magnitude * np.exp(1j * np.angle(spectrum)))
