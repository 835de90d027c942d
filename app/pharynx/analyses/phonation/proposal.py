"""Chooses up to three clips from the middle of a recording's sustained vowels."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from pharynx.analyses.core.marks import Span
from pharynx.analyses.phonation import refusals
from pharynx.analyses.phonation.attempts import attempts
from pharynx.analyses.phonation.background import MAX_HISS_DB
from pharynx.analyses.phonation.features import Voicing
from pharynx.analyses.phonation.schema import MAX_CLIPS, PhonationMarks, Vowel
from pharynx.analyses.phonation.sentences import avqi_span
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


def propose(audio: Audio, asked: Vowel = "i") -> PhonationMarks:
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
    vowels = [candidate for candidate in heard if candidate.is_vowel(level)]
    if vowels := vowels or _attempts(narrow, audio):
        best, marks.other_pitches = best_of(vowels, asked)
        marks.clips = _clips(best[:MAX_CLIPS], audio)
        marks.aphonic = not any(vowel.voicing.has_harmonics for vowel in vowels)
        marks.phonations = [avqi_span(v.start, v.stop, marks.recording) for v in best[:MAX_CLIPS]]
    elif heard and _is_drowned(heard[0].voicing):
        marks.refusal = refusals.TOO_NOISY
    else:
        marks.refusal = refusals.TOO_SHORT if _has_syllable(level, pitch) else refusals.NO_VOICE
    return marks


def _attempts(narrow: Samples, audio: Audio) -> list[Candidate]:
    likely = [one for one in attempts(narrow) if one.is_vowel or one.is_vowel_if_voiced]
    heard = [(one, Candidate.of(one.stretch, audio)) for one in likely[:MAX_HEARD]]
    vowels = [
        candidate
        for one, candidate in heard
        if not candidate.voicing.is_machine and (one.is_vowel or candidate.is_spoken)
    ]
    # Beside a long one, a short one is more likely a syllable.
    return [vowel for vowel in vowels if len(vowel.stretch) >= min(CLIP, len(vowels[0].stretch))]


def _is_drowned(voicing: Voicing) -> bool:
    return voicing.strength > 0.6 and voicing.timbre.hiss_db() > MAX_HISS_DB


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
        clips += [_span(first + number * length, length) for number in range(count)]
    clean = [clip for clip in clips if not _is_clipped(clip, audio)]
    if not clean:
        # A broken voice may overload the recorder only at moments.
        starts = (start for v in vowels for start in range(v.start, v.stop - WINDOW + 1, ONSET))
        spans = (_span(start, WINDOW) for start in starts)
        clean = list(islice((span for span in spans if not _is_clipped(span, audio)), 1))
    return sorted(clean or clips, key=lambda clip: clip.start_s)


def _span(start: int, length: int) -> Span:
    return Span(start_s=start / PER_SECOND, end_s=(start + length) / PER_SECOND)


def _is_clipped(clip: Span, audio: Audio) -> bool:
    return is_clipped(audio.between(clip.start_s, clip.end_s), audio.lossy)
