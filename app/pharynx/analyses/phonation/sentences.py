"""Finds the read sentences in a `speech` file."""

import numpy as np
from scipy.signal import find_peaks

from pharynx.analyses.core.marks import Span
from pharynx.analyses.phonation import refusals
from pharynx.analyses.phonation.attempts import BANDS_HZ, attempts
from pharynx.analyses.phonation.schema import LONGEST_SPEECH_S, SpeechMarks
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import PER_SECOND, Flags, decibels, moving_mean
from pharynx.analyses.sound.schema import Recording
from pharynx.media.audio import Audio, Samples

PAUSE_BELOW_DB = 25
LEAST_SPEECH_S, LEAST_SYLLABLES = 2, 6
# No syllable lasts so long.
HELD_S = 2
# In frames. It keeps a weak first or last consonant.
MARGIN = 15
TRIMMED_S = 0.3


def propose_speech(audio: Audio, aphonic: bool = False) -> SpeechMarks:
    """`aphonic` is whether the vowel was, so that the sentences may be a whisper."""
    recording = Recording.of(audio)
    marks = SpeechMarks(recording=recording, refusal=refusals.NO_SPEECH)
    if audio.rate < refusals.LOWEST_RATE_HZ or audio.duration_s < LEAST_SPEECH_S:
        return marks
    narrow = audio.resampled(frames.RATE)
    powers = _smoothed(narrow)
    start, stop = _beside_held_vowels(narrow, powers)
    if len(loud := start + np.flatnonzero(_is_loud(powers[start:stop]))):
        start, stop = max(start, loud[0] - MARGIN), min(stop, loud[-1] + 1 + MARGIN)
        stop = min(stop, start + LONGEST_SPEECH_S * PER_SECOND)
        if _is_speech(powers[start:stop], aphonic):
            marks.span = avqi_span(start, stop, recording)
            marks.refusal = None
    return marks


def avqi_span(start: int, stop: int, recording: Recording) -> Span:
    """A file that was trimmed to its task is taken whole, as the AVQI's authors take it."""
    start_s, end_s, whole_s = start / PER_SECOND, stop / PER_SECOND, recording.duration_s
    is_trimmed = start_s <= TRIMMED_S and end_s >= whole_s - TRIMMED_S
    if is_trimmed and whole_s <= LONGEST_SPEECH_S:
        return Span(start_s=0, end_s=whole_s)
    return Span(start_s=start_s, end_s=end_s)


def could_be_speech(narrow: Samples) -> bool:
    """For a span that a reviewer placed: silence, hiss, hum and a held vowel are still none."""
    powers = _smoothed(narrow)
    return _is_loud(powers).sum() >= PER_SECOND / 2 and _shape_sd_db(powers) > 3


def has_syllables(narrow: Samples) -> bool:
    """Its spectrum changes more than even a broken vowel's does."""
    return _shape_sd_db(_smoothed(narrow)) > 4.3


def _smoothed(narrow: Samples) -> Samples:
    return moving_mean(frames.band_powers(narrow, BANDS_HZ), 7) + 1e-20


def _is_loud(powers: Samples) -> Flags:
    level = decibels(powers.sum(1))
    return level > np.percentile(level, 99) - PAUSE_BELOW_DB if len(level) else level > 0


def _beside_held_vowels(narrow: Samples, powers: Samples) -> tuple[int, int]:
    """A clinic's one recording of both tasks may be sent as both files."""
    held = [one for one in attempts(narrow) if one.seconds >= HELD_S and one.shape_sd_db < 1.3]
    edges = sorted(edge for one in held for edge in (one.stretch.start, one.stretch.stop))
    parts = zip([0, *edges[1::2]], [*edges[::2], len(powers)], strict=True)
    loud = _is_loud(powers)
    return max(parts, key=lambda part: loud[part[0] : part[1]].sum())


def _is_speech(powers: Samples, aphonic: bool) -> bool:
    """It has syllables and a changing spectrum. Unless whispered, it lies mostly below 900 Hz."""
    loud, level = _is_loud(powers), decibels(powers.sum(1))
    syllables = loud[find_peaks(level, prominence=3, distance=PER_SECOND // 10)[0]].sum()
    seconds = loud.sum() / PER_SECOND
    is_low = powers[loud, :2].sum(1) > powers[loud].sum(1) / 2
    return bool(
        seconds >= LEAST_SPEECH_S
        and max(LEAST_SYLLABLES, 1.5 * seconds) <= syllables <= 7 * seconds
        and _shape_sd_db(powers) > 4
        and (aphonic or is_low.mean() > 0.5)
    )


def _shape_sd_db(powers: Samples) -> float:
    loud = powers[_is_loud(powers)]
    return float(np.sqrt(decibels(loud / loud.sum(1, keepdims=True) + 1e-3).var(0).mean()))
