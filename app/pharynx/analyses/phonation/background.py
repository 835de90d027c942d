"""How far a voice stands above the room."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pharynx.analyses.phonation.refusals import QUIET_FROM_DB, REFUSED_BELOW_DB
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import HOP, PER_SECOND, decibels
from pharynx.analyses.sound.schema import Span
from pharynx.media.audio import Audio

PAUSE = 3 * PER_SECOND // 10
# Less of a dip than this may be the voice's own.
LEAST_DIP_DB = 6
MAX_PAUSE_SD_DB = 3.5
DIGITAL_SILENCE_BELOW_DB = 90
# Stricter than for a pause, as some breath noise passes for hiss.
MAX_HISS_DB = -13
_STRADDLING = 4  # frames that are part padding


class Background(NamedTuple):
    signal_to_noise_db: float | None
    too_noisy: bool

    @property
    def audible(self) -> bool:
        return self.signal_to_noise_db is not None and self.signal_to_noise_db < QUIET_FROM_DB


def background(audio: Audio, clips: Sequence[Span], timbre: Timbre) -> Background:
    """Judged in a pause where there is one, since a hoarse voice is noisy too."""
    narrow = audio.resampled(frames.RATE)
    power = frames.band_powers(narrow, [75, 3900])[:, 0]
    spans = [slice(round(c.start_s * PER_SECOND), round(c.end_s * PER_SECOND)) for c in clips]
    voice_db = min(float(decibels(power[span].mean())) for span in spans)
    # Recorders and editors pad with zeros, which say nothing of the room.
    live = np.flatnonzero(decibels(power) > voice_db - DIGITAL_SILENCE_BELOW_DB)
    first, last = live[0] + _STRADDLING, live[-1] + 1 - _STRADDLING
    if last - first >= PAUSE:
        windows = decibels(sliding_window_view(power[first:last], PAUSE).mean(1))
        quietest = first + int(windows.argmin())
        ratio = round(voice_db - float(windows.min()), 1)
        if ratio > DIGITAL_SILENCE_BELOW_DB:
            return Background(None, too_noisy=False)
        pitch = frames.pitch_track(narrow[quietest * HOP : (quietest + PAUSE) * HOP])
        fading_voice = np.mean((pitch.strength > 0.7) & ~pitch.is_mains) > 0.3
        even = decibels(power[quietest : quietest + PAUSE]).std() < MAX_PAUSE_SD_DB
        if ratio >= QUIET_FROM_DB or (ratio >= LEAST_DIP_DB and even and not fading_voice):
            return Background(ratio, too_noisy=ratio < REFUSED_BELOW_DB)
    padded = len(power) - (last - first) >= PAUSE
    return Background(None, too_noisy=not padded and timbre.hiss_db() > MAX_HISS_DB)
