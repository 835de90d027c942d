"""The features of a recording's clips."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import parselmouth
from parselmouth.praat import call

from pharynx.analyses.phonation import cepstrum, glottis
from pharynx.analyses.phonation.periodicity import Frames
from pharynx.analyses.phonation.pulses import glottal_features
from pharynx.analyses.phonation.schema import FEATURES, FURTHER, Features, needs_cycles
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.sound.frames import (
    HIGHEST_PITCH_HZ,
    LOWEST_PITCH_HZ,
    band_powers,
    decibels,
    pitch_track,
)
from pharynx.media.audio import Samples

# Noise of any colour has a CPPS of about 3 dB.
CLEAR_CPPS_DB = 4.5
SPOKEN_BELOW_HZ = 500
# With more, the few frames that Praat calls voiced are a formant ringing.
MOST_UNVOICED = 0.75
# Praat's standard shortest and longest period, and the largest ratio of neighbouring ones.
PERIODS = 0, 0, 0.0001, 0.02, 1.3
AMPLITUDE_FACTOR = 1.6
_JITTERS = {
    "jitter_local": "local",
    "jitter_absolute_s": "local, absolute",
    "jitter_rap": "rap",
    "jitter_ppq5": "ppq5",
    "jitter_ddp": "ddp",
}
_SHIMMERS = {
    "shimmer_local": "local",
    "shimmer_local_db": "local_dB",
    "shimmer_apq3": "apq3",
    "shimmer_apq5": "apq5",
    "shimmer_apq11": "apq11",
    "shimmer_dda": "dda",
}


@dataclass(frozen=True)
class Search:
    """Where pitch is looked for: close enough around the voice to shut out octave errors."""

    floor_hz: float
    ceiling_hz: float
    cepstral_hz: tuple[float, float]

    @classmethod
    def around(cls, pitches_hz: Sequence[float]) -> "Search":
        floor = max(LOWEST_PITCH_HZ, 5 * round(0.65 * min(pitches_hz) / 5))
        ceiling = 5 * round(1.6 * max(pitches_hz) / 5)
        high = 1.1 * max(pitches_hz) > cepstrum.CEILING_HZ
        low = min(pitches_hz) < 1.1 * cepstrum.FLOOR_HZ
        widened = floor if low else cepstrum.FLOOR_HZ, ceiling if high else cepstrum.CEILING_HZ
        return cls(floor, ceiling, widened)


ANY_VOICE = Search(75, 400, (cepstrum.FLOOR_HZ, cepstrum.CEILING_HZ))


class Voicing:
    """One clip at each of the rates that its measures need."""

    def __init__(self, samples: Samples, rate: int) -> None:
        samples = samples.astype(np.float64)
        # Praat counts an offset as amplitude, which lowers shimmer; a smaller one, by under 1%.
        if abs(samples.mean()) > 0.1 * samples.std():
            samples -= samples.mean()
        self.sound = parselmouth.Sound(samples, rate)
        self.for_cepstrum: Samples = self.sound.resample(cepstrum.RATE, 50).values[0]
        self.narrow = cepstrum.narrowed(self.for_cepstrum)
        self._cepstra: dict[tuple[float, float], dict[str, float]] = {}
        self.timbre = Timbre([self.narrow], glottis.RATE)
        self._track(HIGHEST_PITCH_HZ)
        # Noise rings at the first formant of an [a], and that passes for a pitch.
        if self.f0_hz > SPOKEN_BELOW_HZ and self.strength < 0.9 and self.timbre.is_like_a:
            self._track(SPOKEN_BELOW_HZ - 100)

    def _track(self, ceiling_hz: float) -> None:
        self.pitch = pitch_track(self.narrow, 3, ceiling_hz)
        voiced = np.sort(self.pitch.hz[self.pitch.hz > 0])
        self.f0_hz = self.timbre.fundamental(float(voiced[len(voiced) // 2])) if len(voiced) else 0
        self.strength = float(np.median(self.pitch.strength))

    @cached_property
    def has_harmonics(self) -> bool:
        if not self.f0_hz or self.strength <= 0.4:
            return False
        search_hz = Search.around([self.f0_hz]).cepstral_hz
        return self.strength > 0.9 or self._cepstral(search_hz)["cpps_db"] > CLEAR_CPPS_DB

    @property
    def has_cycles(self) -> bool:
        """Without them, Praat would still find a pitch and a jitter, but in noise."""
        return self.strength > 0.6 or self.has_harmonics

    @property
    def is_machine(self) -> bool:
        """Mains hum or a pure tone. No person holds a pitch to a part in a thousand."""
        if not self.f0_hz or self.timbre.has_formant:
            return False
        if np.median(np.abs(self.pitch.hz / self.f0_hz - 1)) > 0.001:
            return False
        pure = self.timbre.level_db(self.f0_hz - 40, self.f0_hz + 40) > -0.05
        return pure or bool(self.pitch.is_mains.mean() > 0.5)

    def f0_beside(self, highest_hz: float) -> float:
        """Another clip at twice or thrice this pitch shows this one to be a subharmonic."""
        cycles = round(highest_hz / self.f0_hz)
        own, raised = (self.timbre.level_db(0.9 * hz, 1.1 * hz) for hz in (self.f0_hz, highest_hz))
        subharmonic = abs(cycles * self.f0_hz / highest_hz - 1) < 0.1 and own < raised - 6
        return cycles * self.f0_hz if subharmonic else self.f0_hz

    def features(self, search: Search) -> Features:
        found = _from_praat(self.sound, search) | _from_levels(self.narrow)
        found |= self._cepstral(search.cepstral_hz) | Frames(self.narrow).features()
        if not self.has_cycles or found["unvoiced_fraction"] > MOST_UNVOICED:
            found = {name: found[name] for name in found if not needs_cycles(name)}
        elif math.isfinite(found["f0_mean_hz"]):
            found |= glottal_features(self.narrow, found["f0_mean_hz"])
        return {name: rounded(found.get(name, math.nan)) for name in (*FEATURES, *FURTHER)}

    def _cepstral(self, search_hz: tuple[float, float]) -> dict[str, float]:
        if search_hz not in self._cepstra:
            self._cepstra[search_hz] = cepstrum.cepstral_features(self.for_cepstrum, *search_hz)
        return self._cepstra[search_hz]


def search_for(voicings: Sequence[Voicing]) -> Search:
    if not (cyclic := [voicing for voicing in voicings if voicing.has_cycles]):
        return ANY_VOICE
    highest_hz = max(voicing.f0_hz for voicing in cyclic)
    return Search.around([voicing.f0_beside(highest_hz) for voicing in cyclic])


def differ_in_pitch(pitches_hz: Sequence[float]) -> bool:
    """By more than five semitones, which one person's tries at a comfortable pitch do not."""
    return max(pitches_hz) > 2 ** (5 / 12) * min(pitches_hz)


def mean_features(clips: Sequence[Features]) -> Features:
    known = {name: [v for clip in clips if (v := clip[name]) is not None] for name in clips[0]}
    return {name: rounded(float(np.mean(v))) if v else None for name, v in known.items()}


def rounded(value: float) -> float | None:
    return float(f"{value:.5g}") if math.isfinite(value) else None


def _from_praat(sound: parselmouth.Sound, search: Search) -> dict[str, float]:
    pitch = sound.to_pitch_ac(pitch_floor=search.floor_hz, pitch_ceiling=search.ceiling_hz)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    harmonicity = sound.to_harmonicity_cc(0.01, search.floor_hz, 0.1, 1.0)
    found = {
        "f0_mean_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "f0_sd_hz": call(pitch, "Get standard deviation", 0, 0, "Hertz"),
        "f0_min_hz": call(pitch, "Get minimum", 0, 0, "Hertz", "Parabolic"),
        "f0_max_hz": call(pitch, "Get maximum", 0, 0, "Hertz", "Parabolic"),
        "unvoiced_fraction": 1 - pitch.count_voiced_frames() / pitch.n_frames,
        "hnr_db": call(harmonicity, "Get mean", 0, 0),
        "hnr_sd_db": call(harmonicity, "Get standard deviation", 0, 0),
    }
    for name, kind in _JITTERS.items():
        found[name] = call(pulses, f"Get jitter ({kind})", *PERIODS)
    # Praat's shimmer commands on a sound each measure the same peaks again.
    if call(pulses, "Get number of points") >= 3:
        peaks = call([sound, pulses], "To AmplitudeTier (period)", *PERIODS)
        for name, kind in _SHIMMERS.items():
            found[name] = call(peaks, f"Get shimmer ({kind})", *PERIODS[2:4], AMPLITUDE_FACTOR)
    return found


def _from_levels(narrow: Samples) -> dict[str, float]:
    powers = band_powers(narrow / np.abs(narrow).max(), [50, 1000, 4000])[2:-2]
    low, high = decibels(powers.mean(0))
    return {
        "intensity_sd_db": float(decibels(powers.sum(1)).std(ddof=1)),
        "alpha_ratio_db": float(high - low),
    }
