"""The Acoustic Voice Quality Index, version 03.01 (Barsties and Maryn)."""

import math

import numpy as np
import parselmouth
from parselmouth.praat import call

from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.phonation import cepstrum, refusals
from pharynx.analyses.phonation.features import AMPLITUDE_FACTOR, PERIODS
from pharynx.analyses.phonation.schema import Avqi
from pharynx.analyses.sound.frames import decibels
from pharynx.media.audio import Samples

LOWEST_RATE_HZ = 16_000
PART_S, SHORTEST_PART_S = 3, 1
# The index moves with the share of speech, so neither part may be much the longer.
MAX_RATIO = 1.25
BLOCK_S = 0.03


def without_rumble(samples: Samples, rate: int) -> Samples:
    """Above 34 Hz."""
    spectrum = np.fft.rfft(samples.astype(np.float64))
    return np.fft.irfft(spectrum * (np.fft.rfftfreq(len(samples), 1 / rate) > 34), len(samples))


def without_pauses(samples: Samples, rate: int) -> Samples:
    """A pause is 25 dB under the peak for 0.1 s."""
    sound = parselmouth.Sound(samples, rate)
    grid = call(sound, "To TextGrid (silences)", 50, 0.003, -25, 0.1, 0.1, "", "sound")
    parts = [
        [round(rate * call(grid, f"Get {end} time of interval", 1, n)) for end in ("start", "end")]
        for n in range(1, call(grid, "Get number of intervals", 1) + 1)
        if call(grid, "Get label of interval", 1, n)
    ]
    return np.concatenate([samples[:0], *(samples[start:stop] for start, stop in parts)])


def voiced_part(sounding: Samples, rate: int) -> Samples:
    size = round(BLOCK_S * rate)
    blocks = sounding[: len(sounding) // size * size].reshape(-1, size)
    is_strong = np.square(blocks).mean(1) > 0.3 * np.square(sounding).mean()
    crossings_hz = np.diff(np.signbit(blocks)).sum(1) / BLOCK_S
    return np.asarray(blocks[is_strong & (crossings_hz < 3000)].ravel())


def avqi_of(sounding: Samples, vowel: Samples, rate: int) -> Avqi | Reason:
    """`sounding` is the speech without its pauses. Neither has rumble."""
    voiced = voiced_part(sounding, rate)
    shorter = min(len(voiced), len(vowel))
    if shorter < SHORTEST_PART_S * rate:
        return refusals.AVQI_TOO_SHORT
    most = min(PART_S * rate, round(MAX_RATIO * shorter))
    return index_of(voiced[:most], vowel[-most:], rate)


def index_of(voiced: Samples, vowel: Samples, rate: int) -> Avqi | Reason:
    """Of just these stretches."""
    samples = np.concatenate([voiced, vowel])
    sound = parselmouth.Sound(samples, rate)
    spectrum, bands = call(sound, "To Ltas", 1), (0, 1000, 1000, 10_000, "energy")
    slope = call(spectrum, "Get slope", *bands)
    tilt = call(call(spectrum, "Compute trend line", 1, 10_000), "Get slope", *bands)
    pulses = call(sound, "To PointProcess (periodic, cc)", 50, 400)
    shimmer, shimmer_db = (
        call([sound, pulses], f"Get shimmer ({kind})", *PERIODS, AMPLITUDE_FACTOR)
        for kind in ("local", "local_dB")
    )
    cpps = float(cepstrum.cpps_by_frame(cepstrum.at_rate(samples, rate)).mean())
    hnr = _harmonics_to_noise_db(sound)
    terms = -0.177 * cpps, -0.006 * hnr, -3.7 * shimmer, 0.941 * shimmer_db
    index = 2.8902 * (4.152 + sum(terms) + 0.01 * slope + 0.093 * tilt)
    if not math.isfinite(index):
        return refusals.NO_CYCLES
    return Avqi(
        index=round(index, 2),
        cpps_db=round(cpps, 2),
        hnr_db=round(hnr, 2),
        shimmer_local=round(shimmer, 4),
        shimmer_local_db=round(shimmer_db, 3),
        slope_db=round(slope, 2),
        tilt_db=round(tilt, 2),
        speech_s=round(len(voiced) / rate, 2),
        vowel_s=round(len(vowel) / rate, 2),
    )


def _harmonics_to_noise_db(sound: parselmouth.Sound) -> float:
    """That of Praat's voice report. Every third of its frames gives the same mean."""
    pitch = sound.to_pitch_cc(time_step=0.01, pitch_floor=75, pitch_ceiling=600).selected_array
    periodic = pitch["strength"][pitch["frequency"] > 0].clip(1e-15, 1 - 1e-15)
    return float(decibels(periodic / (1 - periodic)).mean()) if len(periodic) else math.nan
