"""Chooses up to three clips from the middle of a recording's sustained vowels."""

from collections.abc import Sequence

import numpy as np

from pharynx.analyses.core.marks import Span
from pharynx.analyses.phonation import refusals
from pharynx.analyses.phonation.background import MAX_HISS_DB
from pharynx.analyses.phonation.features import Voicing
from pharynx.analyses.phonation.schema import MAX_CLIPS, PhonationMarks
from pharynx.analyses.phonation.steadiness import BANDS_HZ, WINDOW, Stretch, steady_stretches
from pharynx.analyses.phonation.vowels import Candidate, best_of
from pharynx.analyses.runs import runs
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import PER_SECOND, Pitch, decibels
from pharynx.analyses.sound.schema import Recording
from pharynx.media.audio import Audio, Samples, is_clipped

# In frames.
CLIP = PER_SECOND
ONSET = PER_SECOND // 4
# Listening to a stretch takes a twentieth of a second.
MAX_HEARD = 40


def propose(audio: Audio) -> PhonationMarks:
    marks = PhonationMarks(recording=Recording.of(audio))
    if audio.rate < refusals.LOWEST_RATE_HZ:
        marks.refusal = refusals.RATE_TOO_LOW
        return marks
    narrow = audio.resampled(frames.RATE)
    powers, pitch = frames.band_powers(narrow, BANDS_HZ), frames.pitch_track(narrow, every=2)
    level = decibels(powers.sum(1))
    held = steady_stretches(powers, pitch.hz)
    held.sort(key=lambda stretch: stretch.level_db + 20 * np.log10(len(stretch)), reverse=True)
    heard = [Candidate.of(stretch, audio) for stretch in held[:MAX_HEARD]]
    if vowels := [candidate for candidate in heard if candidate.is_vowel(level)]:
        best, marks.other_pitches = best_of(vowels)
        marks.clips = _clips(best[:MAX_CLIPS], audio)
    elif heard and _is_drowned(heard[0].voicing):
        marks.refusal = refusals.TOO_NOISY
    else:
        marks.refusal = refusals.TOO_SHORT if _has_syllable(level, pitch) else refusals.NO_VOICE
    return marks


def _is_drowned(voicing: Voicing) -> bool:
    return bool(np.median(voicing.pitch.strength) > 0.6) and voicing.timbre.hiss_db() > MAX_HISS_DB


def _has_syllable(level: Samples, pitch: Pitch) -> bool:
    if not len(level):
        return False
    voiced = (pitch.strength > 0.8) & (level > level.max() - 15) & (pitch.hz > 65)
    return any(10 <= stop - start <= 2 * PER_SECOND for start, stop in runs(voiced))


def _clips(vowels: Sequence[Stretch], audio: Audio) -> list[Span]:
    """One from each vowel. With fewer than three, the longest give more."""
    room = [max(WINDOW, len(v) - 2 * min(ONSET, len(v) // 8)) for v in vowels]
    counts = [1] * len(vowels)
    for _ in range(MAX_CLIPS - len(vowels)):
        roomiest = max(range(len(vowels)), key=lambda i: room[i] // (counts[i] + 1))
        counts[roomiest] += room[roomiest] // (counts[roomiest] + 1) >= WINDOW
    clips = []
    for vowel, frames_free, count in zip(vowels, room, counts, strict=True):
        length = min(CLIP, frames_free // count)
        first = vowel.start + (len(vowel) - count * length) // 2
        for start in range(first, first + count * length, length):
            clips.append(Span(start_s=start / PER_SECOND, end_s=(start + length) / PER_SECOND))
    clean = [c for c in clips if not is_clipped(audio.between(c.start_s, c.end_s), audio.lossy)]
    return sorted(clean or clips, key=lambda clip: clip.start_s)
