"""256-bit perceptual hashes, which match a sound or photo after resampling or compression."""

import zlib

import cv2
import numpy as np

from pharynx.analyses.pharyngeal_images.views import Pixels, Window, view_of
from pharynx.analyses.sound.frames import RATE, band_powers, decibels
from pharynx.media.audio import Audio

SLICES = 33
EDGES_HZ = [100, 350, 600, 900, 1250, 1650, 2100, 2600, 3100, 3600]
BYTES = (SLICES - 1) * (len(EDGES_HZ) - 2) // 8
# Of a photo's frequencies. In the lower ones all throats are alike.
DETAIL = slice(10, 26)
# Unrelated ones differ in half of their bits.
MAX_HAMMING_SHARE = 0.2


def sound_phash(audio: Audio) -> str:
    """Empty for a sound too brief to be told from others.

    The bits are those of Haitsma and Kalker (ISMIR 2002): whether the tilt between two neighbouring
    bands rose or fell from one slice of time to the next.
    """
    samples = audio.resampled(RATE)
    energy = np.square(samples, dtype=float).cumsum()
    first, last = np.searchsorted(energy, energy[-1] * np.array([0.02, 0.98]))
    sound = samples[first:last]
    # Without noise of its own, digital silence would give every recording the same bits.
    random = np.random.default_rng(zlib.crc32(samples.tobytes()))
    noisy = sound + random.normal(0, 1e-5 * np.abs(samples).max(), len(sound))
    if len(powers := band_powers(noisy, EDGES_HZ)) < SLICES:
        return ""
    edges, frames = np.linspace(0, len(powers), SLICES + 1), np.arange(len(powers) + 1)
    sums = [np.interp(edges, frames, np.r_[0, band.cumsum()]) for band in decibels(powers).T]
    return np.packbits(np.diff(np.diff(sums, 2), axis=0) > 0).tobytes().hex()


def photo_phash(pixels: Pixels) -> str:
    """The signs of a cosine transform of the middle, since a scope's rim is on all its photos."""
    down, across = 0.3 * min(pixels.shape[:2]) / np.array(pixels.shape[:2])
    middle = view_of(pixels, Window(0.5 - across, 0.5 - down, 0.5 + across, 0.5 + down), 64)
    # As for silence: an even colour would give every photo the same bits.
    noise = np.random.default_rng(zlib.crc32(middle.tobytes())).normal(0, 1e-3, middle.shape[:2])
    return np.packbits(cv2.dct(middle.mean(2) + noise)[DETAIL, DETAIL] > 0).tobytes().hex()


class PerceptualHashIndex:
    def __init__(self, phashes: list[str]) -> None:
        self._places = np.flatnonzero([bool(phash) for phash in phashes])
        self._bits = np.frombuffer(bytes.fromhex("".join(phashes)), np.uint8).reshape(-1, BYTES)

    def matches(self, phash: str) -> list[int]:
        """The indices of those that are of the same sound or photo."""
        if not phash:
            return []
        differing = np.bitwise_count(self._bits ^ np.frombuffer(bytes.fromhex(phash), np.uint8))
        return list(self._places[differing.sum(1) <= MAX_HAMMING_SHARE * 8 * BYTES].tolist())
