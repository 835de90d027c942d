"""Finds attempts at a vowel that are too breathy, broken or short to be known by their pitch.

What still marks them is the vocal tract: it holds one shape, and has a vowel's formants.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pharynx.analyses.phonation.steadiness import WINDOW, Stretch
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.runs import runs
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import PER_SECOND, decibels, moving_mean
from pharynx.media.audio import Samples

# From above the fundamental, which comes and goes in a broken voice.
BANDS_HZ = [300, 550, 900, 1300, 1800, 2500, 3900]
MAX_SHAPE_SD_DB = 1.8
# Within half a second. A break is shorter than that, and a cough's decay steeper.
MAX_LEVEL_RANGE_DB = 14
# Even a drawn-out one is shorter.
SYLLABLE_S = 0.7


@dataclass(frozen=True)
class Attempt:
    stretch: Stretch
    timbre: Timbre
    shape_sd_db: float
    level_sd_db: float
    # From one hundredth of a second to the next: high for knocks, and for a stop consonant.
    flutter_db: float
    below_loudest_db: float

    @property
    def seconds(self) -> float:
        return len(self.stretch) / PER_SECOND

    @property
    def is_vowel(self) -> bool:
        """Even if it is only breath."""
        timbre, is_short = self.timbre, self.seconds < 1
        if self.level_sd_db > 6.5 or self.below_loudest_db > (20 if is_short else 25):
            return False
        if is_short:
            # In a syllable the tongue is seldom as low as in a held [a].
            is_open = self.seconds >= SYLLABLE_S or timbre.level_db(800, 1500) > -7
            return self.flutter_db < 3.5 and is_open and timbre.is_surely_a
        # A breath swells and fades.
        is_level = self.seconds >= 1.5 and self.level_sd_db < 3.5
        if timbre.is_surely_a or (is_level and timbre.is_like_a):
            return True
        return self.shape_sd_db < 1.3 and timbre.has_formants_of_i

    @property
    def is_vowel_if_voiced(self) -> bool:
        """The fundamental of a soft [a] outweighs its formants."""
        shape_db, level_db = (1.35, 7.5) if self.seconds >= SYLLABLE_S else (1.2, 4.5)
        is_still = self.shape_sd_db < shape_db and self.level_sd_db < level_db
        is_open = self.timbre.level_db(800, 1500) > max(-16, self.timbre.level_db(1900, 3600) + 8)
        return is_still and is_open and self.flutter_db < 2.5


def attempts(narrow: Samples) -> list[Attempt]:
    """`narrow` is the whole recording at the rate of `frames`. The steadiest and longest lead."""
    powers = frames.band_powers(narrow, BANDS_HZ)
    if len(powers) < WINDOW:
        return []
    smooth = moving_mean(powers, 7)
    level, unsmoothed = decibels(smooth.sum(1)), decibels(powers.sum(1))
    spread = _shape_spread(smooth)
    low, middle, high = np.percentile(sliding_window_view(level, WINDOW), [25, 50, 90], axis=1)
    steady = (spread < MAX_SHAPE_SD_DB) & (high - low < MAX_LEVEL_RANGE_DB)
    found, end = [], 0
    for first, after in runs(steady & (middle > level.max() - 30)):
        start, stop = _trimmed(level, max(first, end), after - 1 + WINDOW)
        if stop - start < WINDOW:
            continue
        own, end = level[start:stop], stop
        found.append(
            Attempt(
                Stretch(start, stop, float(np.median(own)), pitch_agreement=0),
                Timbre([narrow[start * frames.HOP : stop * frames.HOP]], frames.RATE),
                shape_sd_db=float(np.median(spread[first:after])),
                level_sd_db=float(own.std()),
                flutter_db=float((unsmoothed[start:stop] - own)[2:-2].std()),
                below_loudest_db=float(level.max() - np.median(own)),
            )
        )
    return sorted(found, key=lambda attempt: attempt.shape_sd_db / attempt.seconds)


def _shape_spread(powers: Samples) -> Samples:
    """By window, how much the spectrum's shape varies. Quiet frames, as in a break, count less."""
    total = powers.sum(1, keepdims=True)
    shape = decibels(powers + 1e-2 * total) - decibels(total)
    weight = np.sqrt(total) + 1e-15
    share, mean, square = (
        sliding_window_view(weight * shape**order, WINDOW, axis=0).sum(-1) for order in range(3)
    )
    return np.asarray(np.sqrt((square / share - (mean / share) ** 2).clip(0).mean(1)))


def _trimmed(level: Samples, start: int, stop: int) -> tuple[int, int]:
    """Without the pause that the first and last windows reach into."""
    own = level[start:stop]
    loud = np.flatnonzero(own > np.median(own) - 12)
    return start + int(loud[0]), start + int(loud[-1]) + 1
