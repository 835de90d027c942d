"""How far a voice stands above the room.

A hoarse voice is noisy too, so the room is judged in the pauses. Their sound counts only if it
could be going on under the vowel, which leaves out a cough, or talk that stops for the vowel.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pharynx.analyses.core.marks import Span
from pharynx.analyses.phonation.features import Voicing
from pharynx.analyses.phonation.refusals import QUIET_FROM_DB, REFUSED_BELOW_DB
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.runs import runs
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import PER_SECOND, Flags, decibels, moving_mean
from pharynx.media.audio import Audio, Samples

REACH_S = 20
# In frames.
SHORTEST_PAUSE, NEAREST_PAUSES, FADE = 25, 300, 8
# Less of a dip than this may be the voice's own.
LEAST_DIP_DB = 6
# By which a sound that goes on may differ before and after the vowel.
SIDES_DB = 6
DIGITAL_SILENCE_BELOW_DB = 90
# Stricter than for a pause, as some breath noise passes for hiss.
MAX_HISS_DB = -13
OWN_NOISE_MARGIN_DB = 10


class Background(NamedTuple):
    signal_to_noise_db: float | None
    audible: bool
    too_noisy: bool


def background(
    audio: Audio, clips: Sequence[Span], voicings: Sequence[Voicing], timbre: Timbre
) -> Background:
    """The worst that any clip has."""
    f0_hz = next((voicing.f0_hz for voicing in voicings if voicing.has_cycles), None)
    judged = [_around(group, audio, f0_hz) for group in neighbours(clips)]
    ratios = [ratio for ratio, _ in judged if ratio is not None]
    if (over_hum := _over_hum_db(clips[0], audio)) < QUIET_FROM_DB:
        ratios.append(over_hum)
    if ratios:
        ratio = min(ratios)
        return Background(ratio, ratio < QUIET_FROM_DB, ratio < _needed_db(voicings))
    hisses = timbre.hiss_db() > MAX_HISS_DB
    # Hiss that starts and stops with the voice may be its breath, or a gated room.
    return Background(None, hisses, hisses and not all(gated for _, gated in judged))


def _needed_db(voicings: Sequence[Voicing]) -> float:
    """A nearly aphonic voice cannot be loud, but the room adds little to its own noise."""
    periodic = min(max(voicing.strength for voicing in voicings), 0.999)
    harmonics_to_noise_db = float(decibels(periodic / (1 - periodic)))
    return min(REFUSED_BELOW_DB, max(harmonics_to_noise_db, 0) + OWN_NOISE_MARGIN_DB)


def _over_hum_db(clip: Span, audio: Audio) -> float:
    """Mains hum is one exact tone below the voice, so it needs no pause."""
    samples = audio.between(clip.start_s, clip.end_s).astype(float)
    taper = np.hanning(len(samples))
    turns = np.exp(
        2j * np.pi * np.outer([50, 60, 45, 55, 65], np.arange(len(samples))) / audio.rate
    )
    powers = 2 * np.abs(turns @ (taper * (samples - samples.mean())) / taper.sum()) ** 2
    hum = powers[:2].max() if powers[:2].max() > 30 * powers[2:].mean() else 0
    return round(-float(decibels(hum / samples.var())), 1)


def neighbours(clips: Sequence[Span]) -> list[list[Span]]:
    groups: list[list[Span]] = []
    for clip in clips:
        if groups and clip.start_s - groups[-1][-1].end_s < 0.5:
            groups[-1].append(clip)
        else:
            groups.append([clip])
    return groups


def _around(clips: Sequence[Span], audio: Audio, f0_hz: float | None) -> tuple[float | None, bool]:
    """The ratio, if a pause tells it, and whether digital silence lies on both sides."""
    from_s = max(0, clips[0].start_s - REACH_S)
    near = replace(audio, samples=audio.between(from_s, clips[-1].end_s + REACH_S))
    narrow = near.resampled(frames.RATE)
    spectra = frames.band_powers(narrow, list(range(75, 3900, 50)))
    level = decibels(spectra.sum(1))
    first, last = (round((s - from_s) * PER_SECOND) for s in (clips[0].start_s, clips[-1].end_s))
    voice = spectra[first:last].mean(0)
    voice_db = float(decibels(voice.sum()))
    # Recorders and editors pad with zeros, which say nothing of the room.
    zeros = level < voice_db - DIGITAL_SILENCE_BELOW_DB
    quiet = ~zeros & (level <= voice_db - LEAST_DIP_DB)
    free = moving_mean((~quiet | _same_voice(narrow, f0_hz)).astype(float), 2 * FADE + 1) == 0
    for start, stop in runs(quiet):
        # A short dip lies within speech, and a voice that gives out goes on as a whisper.
        free[start:stop] &= stop - start >= SHORTEST_PAUSE + 2 * FADE and not _is_whisper(
            narrow[start * frames.HOP : stop * frames.HOP]
        )
    pauses = np.flatnonzero(free)
    pauses = pauses[np.argsort(np.maximum(first - pauses, pauses - last))][:NEAREST_PAUSES]
    pauses = pauses[np.argsort(level[pauses])]
    # Talk on one side alone is the patient's own, or the clinician's instruction.
    sides = pauses[pauses < first], pauses[pauses >= last]
    loudest = [np.percentile(level[side], 80) if len(side) else -np.inf for side in sides]
    pauses = pauses[: max(SHORTEST_PAUSE, np.sum(level[pauses] < min(loudest) + SIDES_DB))]
    room = _sound_that_goes_on(spectra[pauses], voice)
    ratio = None if room is None else round(voice_db - float(decibels(room.sum())), 1)
    return ratio, bool(zeros[:first].any() and zeros[last:].any())


def _is_whisper(narrow: Samples) -> bool:
    return Timbre([narrow], frames.RATE).is_surely_a


def _same_voice(narrow: Samples, f0_hz: float | None) -> Flags:
    """Where it has only faded."""
    if f0_hz is None:
        return np.zeros(len(narrow) // frames.HOP, bool)
    pitch = frames.pitch_track(narrow, every=4)
    octaves = np.log2(pitch.hz.clip(1) / f0_hz)
    same = (np.abs(octaves - octaves.round()) < 0.2) & (pitch.strength > 0.6) & ~pitch.is_mains
    return np.asarray(same)


def _sound_that_goes_on(quietest_first: Samples, voice: Samples) -> Samples | None:
    """The spectrum of the largest share of the pauses that fits under the voice's."""
    if len(quietest_first) < SHORTEST_PAUSE:
        return None
    for share in 0.8, 0.4, 0:
        group = quietest_first[: max(SHORTEST_PAUSE, round(share * len(quietest_first)))]
        room: Samples = group.mean(0)
        sustained = np.median(group.sum(1)) > room.sum() / 10
        if sustained and np.percentile(decibels(room) - decibels(voice), 85) < 4:
            return room
    return None
