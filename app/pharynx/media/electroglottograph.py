"""Tells an electroglottograph (EGG) from the microphone beside it.

Both follow the vocal folds, but only the microphone's signal has passed through the vocal tract.
Its harmonics rise and fall with the formants, while an EGG's lie on one smooth curve. Gain,
polarity and a recorder's low-cut filter change none of that.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pharynx.media.audio import Samples

BLOCK_S, MAX_BLOCKS, MIN_BLOCKS = 0.08, 40, 3
LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ, MAINS_HZ = 45, 750, (50, 60, 100, 120, 150, 180)
NARROWEST_BAND_HZ, TOP_HZ, DEPTH_DB = 300, 5000, 70
# Autocorrelation at one period. The second is low enough for a very hoarse voice.
PERIODIC, VOICED = 0.4, 0.2
# For an EGG with up to this ripple in dB, how many times as much its microphone must have.
# Hardly any microphone is as smooth as the first, so there a smaller lead will do.
RIPPLE_RATIOS = (2.5, 1.25), (4.5, 1.6)


@dataclass(frozen=True)
class _Blocks:
    """A row for each block."""

    hz: Samples
    powers: Samples
    pitch_hz: Samples
    periodicity: Samples


def electroglottographs(channels: NDArray[np.float32], rate: int) -> list[int]:
    """The channels with a voice's pitch and no formants, where another has the formants."""
    size = round(BLOCK_S * rate)
    count = channels.shape[1] // size
    if len(channels) < 2 or count < MIN_BLOCKS:
        return []
    blocks = [channel[: count * size].reshape(count, size) for channel in channels]
    return [
        index
        for index, own in enumerate(blocks)
        if _is_egg(own, blocks[:index] + blocks[index + 1 :], rate)
    ]


def _is_egg(own: Samples, others: list[NDArray[np.float32]], rate: int) -> bool:
    # By the slope, since a moving larynx swings an EGG further than the vocal folds do.
    loudest = np.argsort([np.diff(block[::2]).std() for block in own])[-MAX_BLOCKS:]
    voiced = loudest[_analysed(own[loudest], rate).periodicity > PERIODIC]
    if len(voiced) < MIN_BLOCKS:
        return False
    suspect = _analysed(own[voiced], rate)
    ripple_db = _ripple_db(suspect)
    if (
        lead := next((lead for most_db, lead in RIPPLE_RATIOS if ripple_db <= most_db), None)
    ) is None:
        return False
    beside = (_analysed(other[voiced], rate) for other in others)
    return any(
        _is_voice(other, suspect) and _ripple_db(other) > lead * ripple_db for other in beside
    )


def _is_voice(blocks: _Blocks, egg: _Blocks) -> bool:
    """An idle input's hum has uneven harmonics too."""
    is_mains = np.abs(blocks.pitch_hz[:, None] / MAINS_HZ - 1).min(1) < 0.01
    is_shared = np.abs(blocks.pitch_hz / egg.pitch_hz - 1) < 0.02
    return bool(np.median(blocks.periodicity) > VOICED and np.mean(is_mains & ~is_shared) < 0.8)


def _analysed(blocks: Samples, rate: int) -> _Blocks:
    size = blocks.shape[1]
    centred = blocks - blocks.mean(1, keepdims=True, dtype=float)
    powers = np.abs(np.fft.rfft(centred * np.hanning(size), 2 * size)) ** 2
    hz = np.fft.rfftfreq(2 * size, 1 / rate)
    powers[:, (hz < LOWEST_PITCH_HZ) | (hz > TOP_HZ)] = 0
    correlation = np.fft.irfft(powers)[:, : rate // LOWEST_PITCH_HZ]
    correlation /= correlation[:, :1] + 1e-30
    # Over a true period it averages zero, which slow drift does not.
    correlation -= (correlation.cumsum(1) / np.arange(1, correlation.shape[1] + 1)).clip(0)
    shortest = rate // HIGHEST_PITCH_HZ
    lags = shortest + correlation[:, shortest:].argmax(1)
    return _Blocks(hz, powers, rate / lags, correlation[:, shortest:].max(1))


def _ripple_db(blocks: _Blocks) -> float:
    """How far the harmonics' levels stray from a parabola over log frequency."""
    ripples = []
    for power, pitch_hz in zip(blocks.powers, blocks.pitch_hz, strict=True):
        width = pitch_hz * np.ceil(NARROWEST_BAND_HZ / pitch_hz)
        edges = np.arange(pitch_hz / 2, min(TOP_HZ, 0.9 * blocks.hz[-1]), width)
        if len(edges) > 5:
            peaks = np.maximum.reduceat(power, blocks.hz.searchsorted(edges))[:-1]
            levels = 10 * np.log10(peaks + peaks.max() * 10 ** (-DEPTH_DB / 10) + 1e-30)
            places = np.log(edges[:-1] + width / 2)
            ripples.append(np.std(levels - np.polyval(np.polyfit(places, levels, 2), places)))
    return float(np.median(ripples)) if ripples else np.nan
