"""Chooses the channel that holds the microphone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pharynx.media.audio import Audio, is_clipped
from pharynx.media.electroglottograph import electroglottographs
from pharynx.media.limits import check_channel

LEVEL_SECONDS = 0.05


def select_microphone(channels: Sequence[Audio], wanted: int | None) -> Audio:
    """The `wanted` channel, or else the live one that is no electroglottograph."""
    if wanted is not None:
        check_channel(wanted, len(channels))
    if len(channels) == 1:
        return channels[0]
    rate = min(channel.rate for channel in channels)
    aligned = _aligned(channels, rate)
    eggs = electroglottographs(aligned, rate)
    if wanted is None:
        others = [index for index in range(len(channels)) if index not in eggs]
        lossy = any(channel.lossy for channel in channels)
        wanted = others[_live_channel(aligned[others] if eggs else aligned, rate, lossy)]
    return replace(
        channels[wanted], channel=wanted, channels=len(channels), electroglottographs=tuple(eggs)
    )


def _aligned(channels: Sequence[Audio], rate: int) -> NDArray[np.float32]:
    """Tracks may differ in rate and length."""
    rows = [one.samples if one.rate == rate else one.resampled(rate) for one in channels]
    aligned = np.zeros((len(rows), max(1, *map(len, rows))), np.float32)
    for place, row in zip(aligned, rows, strict=True):
        place[: len(row)] = row
    return aligned


def _live_channel(channels: NDArray[np.float32], rate: int, lossy: bool) -> int:
    """Channels are never mixed: one may be dead, inverted, or no microphone at all."""
    if len(channels) == 1:
        return 0
    size = min(round(LEVEL_SECONDS * rate), channels.shape[1])
    usable = channels.shape[1] // size * size
    blocks = [channel[:usable].reshape(-1, size) for channel in channels]
    levels = np.array([channel.std(1) for channel in blocks])
    # The tenth-loudest block, so that the pop of a dead input does not count.
    loudness = np.sort(levels)[:, -min(10, (levels.shape[1] + 1) // 2)]
    # Beside a channel that rises and falls, one that never does holds only hum or hiss.
    floor = np.percentile(levels, 10, axis=1)
    if (loudness > 4 * floor).any():
        loudness = np.where(loudness < 1.15 * floor, loudness / 8, loudness)
    # The first wins a near tie, so that two recordings from one stereo recorder use one microphone.
    chosen = int(np.argmax(loudness >= loudness.max() / 2))
    loudest = np.argsort(levels[chosen])[-40:]
    heard = [channel[loudest].ravel() for channel in blocks]
    if loudness[chosen] and is_clipped(heard[chosen], lossy):
        # Recorders keep a quieter copy for this case.
        for index, other in enumerate(heard):
            copy = other.std() > 0 and abs(np.corrcoef(other, heard[chosen])[0, 1]) > 0.8
            if copy and loudness[index] > loudness[chosen] / 20 and not is_clipped(other, lossy):
                return index
    return chosen
