"""One channel of decoded sound."""

from dataclasses import dataclass

import av
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.floating]

_BLOCK = 2**20


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float32]  # full scale is 1
    rate: int
    codec: str
    lossy: bool
    channel: int  # counted from 0
    channels: int
    electroglottographs: tuple[int, ...] = ()

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate

    def between(self, start_s: float, end_s: float) -> NDArray[np.float32]:
        return self.samples[round(start_s * self.rate) : round(end_s * self.rate)]

    def resampled(self, rate: int) -> NDArray[np.float32]:
        resampler, frames = av.AudioResampler("flt", "mono", rate), []
        for start in range(0, len(self.samples), _BLOCK):
            block = self.samples[None, start : start + _BLOCK]
            frame = av.AudioFrame.from_ndarray(block, format="flt", layout="mono")
            frame.sample_rate = self.rate
            frames += resampler.resample(frame)
        frames += resampler.resample(None)
        return np.concatenate([np.zeros(0, np.float32), *(f.to_ndarray()[0] for f in frames)])


def is_clipped(samples: Samples, lossy: bool) -> bool:
    """Whether samples pile up against a ceiling, which need not be full scale."""
    if len(samples) < 3:
        return False
    if lossy and np.mean(np.abs(samples) >= 0.99) > 0.002:
        return True
    centred = samples - samples.mean()
    return _has_flat_top(centred) or _has_flat_top(-centred)


def _has_flat_top(samples: Samples) -> bool:
    top = np.percentile(samples, 99.9)
    levels = np.unique(samples[(samples > top / 2) & (samples <= top)])
    # In 8-bit or mu-law sound, a few steps are all there is.
    step = min(1.01 * (1 - levels[-2] / levels[-1]), 0.2) if len(levels) > 1 else 0
    # The narrow band finds slight clipping; the wide one finds tops that a later filter rippled.
    # A sine, the bluntest unclipped wave, puts 1.4 times as much in a band as in the two below it.
    for band, least in (max(0.002, step), 0.002), (max(0.06, step), 0.02):
        at_top = np.mean(samples > top * (1 - band))
        below = np.mean(samples > top * (1 - 3 * band)) - at_top
        held = np.mean((samples[2:] > top * (1 - band)) & (samples[:-2] > top * (1 - band)))
        if held > least / 2 and at_top > max(least, 4 * below):
            return True
    return False
