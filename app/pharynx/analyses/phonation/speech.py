"""The measures of the read sentences, and of the room that their pauses reveal."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import parselmouth
from parselmouth.praat import call

from pharynx.analyses.core.marks import Span
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.phonation import avqi, cepstrum, refusals
from pharynx.analyses.phonation.features import AMPLITUDE_FACTOR, PERIODS, rounded
from pharynx.analyses.phonation.periodicity import FLOOR_HZ, Frames
from pharynx.analyses.phonation.schema import Features
from pharynx.analyses.phonation.sentences import could_be_speech
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import decibels
from pharynx.media.audio import Audio, Samples, is_clipped

# Of the louder frames. Below it, what Praat takes for a pitch is mostly a formant.
LEAST_VOICED = 0.5
# From the median. Further is an octave error, or vocal fry.
PITCH_REACH_ST = 9


class Sentences:
    """A span of the `speech` file."""

    def __init__(self, audio: Audio, span: Span) -> None:
        self.audio = replace(audio, samples=audio.between(span.start_s, span.end_s))
        self.narrow = self.audio.resampled(frames.RATE)

    @cached_property
    def sounding(self) -> Samples:
        """Without the pauses, so that no measure depends on how slowly they were read."""
        rate = self.audio.rate
        return avqi.without_pauses(avqi.without_rumble(self.audio.samples, rate), rate)

    def refusal(self) -> Reason | None:
        too_low = self.audio.rate < refusals.LOWEST_RATE_HZ
        if too_low or not could_be_speech(self.narrow) or len(self.sounding) < self.audio.rate / 2:
            return refusals.NO_SPEECH
        if is_clipped(self.audio.samples, self.audio.lossy):
            return refusals.SPEECH_CLIPPED
        return refusals.SPEECH_TOO_NOISY if self.room["noise_floor_db"] > -20 else None

    @cached_property
    def room(self) -> dict[str, float]:
        """Neither figure varies with hoarseness."""
        bands = frames.band_powers(self.narrow, [300, 500, 1000, 2000, 3000, 3900])
        # A closed gate or an editor's padding says nothing of the room.
        level = decibels(bands.sum(1))
        top = np.percentile(level, 95)
        bands = bands[level > top - 90]
        falls = decibels(bands[6:]) - decibels(bands[:-6])
        return {
            # From 2 to 4 kHz in the quietest moments, against the loud vowels.
            "noise_floor_db": float(np.percentile(decibels(bands[:, 3:].sum(1)), 3) - top),
            # The steepest falls within 60 ms, which reverberation fills in.
            "decay_db": float(np.percentile(falls, 2, axis=0).mean()),
        }

    @property
    def is_telephone(self) -> bool:
        return self.audio.rate < 10_000 or Timbre([self.sounding], self.audio.rate).stops_at_4_khz

    def features(self) -> Features:
        for_cepstrum = cepstrum.at_rate(self.sounding, self.audio.rate)
        heard = Frames(cepstrum.narrowed(for_cepstrum))
        cpps = cepstrum.cpps_by_frame(for_cepstrum)
        periodic = heard.pitch.strength[heard.loud].clip(0.3, 0.9999)
        found = heard.features() | {
            "cpps_db": cpps.mean(),
            "cpps_loud_db": heard.aligned(cpps[::5])[heard.loud].mean(),
            "cpps_sd_db": cpps.std(),
            "hnr_db": decibels(periodic / (1 - periodic)).mean(),
            "unvoiced_fraction": np.mean(heard.pitch.hz[heard.loud] == 0),
        }
        cycles = _from_cycles(heard)
        if found["unvoiced_fraction"] > 1 - LEAST_VOICED:
            cycles = dict.fromkeys([*cycles, "pitch_perturbation_st"], math.nan)
        return {f"speech_{name}": rounded(float(v)) for name, v in (found | cycles).items()}


def _from_cycles(heard: Frames) -> dict[str, float]:
    found = dict.fromkeys(("f0_hz", "f0_iqr_st", "pitch_breaks", "shimmer_apq3"), math.nan)
    if len(heard.pitch_steps) < 10:
        return found
    voiced = heard.pitch.hz[heard.pitch.hz > 0]
    semitones = 12 * np.log2(voiced / np.quantile(voiced, 0.5, method="nearest"))
    sound = parselmouth.Sound(heard.samples, frames.RATE)
    pulses = call(sound, "To PointProcess (periodic, cc)", FLOOR_HZ, 500)
    return {
        "f0_hz": voiced[np.abs(semitones) < PITCH_REACH_ST].mean(),
        "f0_iqr_st": np.subtract(*np.percentile(semitones, [75, 25])),
        "pitch_breaks": float(np.mean(heard.pitch_steps > 2)),
        "shimmer_apq3": call([sound, pulses], "Get shimmer (apq3)", *PERIODS, AMPLITUDE_FACTOR),
    }
