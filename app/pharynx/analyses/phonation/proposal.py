"""Chooses up to three clips from the middle of a recording's sustained vowels."""

from collections.abc import Sequence

import numpy as np

from pharynx.analyses.phonation import cepstrum, refusals
from pharynx.analyses.phonation.background import MAX_HISS_DB
from pharynx.analyses.phonation.features import Search, Voicing
from pharynx.analyses.phonation.schema import MAX_CLIPS, PhonationMarks
from pharynx.analyses.phonation.steadiness import BANDS_HZ, WINDOW, Stretch, steady_stretches
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.analyses.sound import frames
from pharynx.analyses.sound.frames import PER_SECOND, Pitch, decibels, moving_mean, runs
from pharynx.analyses.sound.schema import Recording, Span
from pharynx.media.audio import Audio, Samples, is_clipped

# In frames.
CLIP = PER_SECOND
ONSET = PER_SECOND // 4
NEARBY = PER_SECOND // 2
# Listening to a stretch takes a twentieth of a second.
MAX_HEARD = 40
# A standard deviation of about half a semitone.
LEVEL_PITCH = 0.96
# Noise of any colour has a CPPS of about 3 dB.
CLEAR_CPPS_DB = 4.5


def propose(audio: Audio) -> PhonationMarks:
    marks = PhonationMarks(recording=Recording.of(audio))
    if audio.rate < refusals.LOWEST_RATE_HZ:
        marks.refusal = refusals.RATE_TOO_LOW
        return marks
    narrow = audio.resampled(frames.RATE)
    powers, pitch = frames.band_powers(narrow, BANDS_HZ), frames.pitch_track(narrow, every=2)
    level = decibels(powers.sum(1))
    held = [s for s in steady_stretches(powers, pitch.hz) if _stands_alone(s, level)]
    held.sort(key=lambda stretch: stretch.level_db + 20 * np.log10(len(stretch)), reverse=True)
    vowels = [stretch for stretch in held[:MAX_HEARD] if _is_voice(stretch, audio, level)]
    if vowels:
        marks.clips = _clips(_best(vowels, audio), audio)
    elif held and _is_drowned(held[0], audio, pitch):
        marks.refusal = refusals.TOO_NOISY
    else:
        marks.refusal = refusals.TOO_SHORT if _has_syllable(level, pitch) else refusals.NO_VOICE
    return marks


def _stands_alone(stretch: Stretch, level: Samples) -> bool:
    """A short one must be no drawn-out syllable of a word or a laugh, whose pitch glides."""
    if len(stretch) >= PER_SECOND:
        return True
    loud = level > stretch.level_db - 10
    if stretch.pitch_agreement > LEVEL_PITCH:
        loud = loud[max(0, stretch.start - NEARBY) : stretch.stop + NEARBY]
    return bool(len(stretch) >= 0.6 * loud.sum())


def _middle(stretch: Stretch, audio: Audio) -> Samples:
    margin = max(0, len(stretch) - CLIP) // 2
    return audio.between(
        (stretch.start + margin) / PER_SECOND, (stretch.stop - margin) / PER_SECOND
    )


def _is_voice(stretch: Stretch, audio: Audio, level: Samples) -> bool:
    voicing = Voicing(_middle(stretch, audio), audio.rate)
    timbre = voicing.timbre
    if not voicing.f0_hz or _is_machine(voicing, timbre):
        return False
    strength = np.median(voicing.pitch.strength)
    below_loudest = moving_mean(level, 9).max() - stretch.level_db
    # The shape of an [i] vouches for a voice that is too rough to show harmonics.
    if timbre.is_surely_i and timbre.level_db(200, 4000) > -9 and strength > 0.6:
        return bool(below_loudest < 40)
    ceiling_hz = Search.around([voicing.f0_hz]).cepstral_ceiling_hz
    cpps = cepstrum.cepstral_features(voicing.for_cepstrum, ceiling_hz)["cpps_db"]
    harmonic = (cpps > CLEAR_CPPS_DB and strength > 0.4) or strength > 0.9
    # What is neither an [i] nor within a speaking voice's range is a whistle or a squeal.
    spoken = timbre.is_like_i or 62 < voicing.f0_hz < 500
    return bool(harmonic and spoken and below_loudest < (40 if timbre.is_surely_i else 20))


def _is_machine(voicing: Voicing, timbre: Timbre) -> bool:
    """Mains hum or a beep. No person holds a pitch to a part in a thousand."""
    f0_hz = voicing.f0_hz
    if timbre.has_formant or np.median(np.abs(voicing.pitch.hz / f0_hz - 1)) > 0.001:
        return False
    mains = bool(voicing.pitch.is_mains.mean() > 0.5)
    return mains or timbre.level_db(f0_hz - 40, f0_hz + 40) > -0.05


def _is_drowned(stretch: Stretch, audio: Audio, pitch: Pitch) -> bool:
    pitched = np.median(pitch.strength[stretch.start : stretch.stop]) > 0.6
    return bool(pitched) and Timbre([_middle(stretch, audio)], audio.rate).hiss_db() > MAX_HISS_DB


def _has_syllable(level: Samples, pitch: Pitch) -> bool:
    if not len(level):
        return False
    voiced = (pitch.strength > 0.8) & (level > level.max() - 15) & (pitch.hz > 65)
    return any(10 <= stop - start <= 2 * PER_SECOND for start, stop in runs(voiced))


def _best(vowels: list[Stretch], audio: Audio) -> list[Stretch]:
    """Each preference holds only if some vowel meets it."""
    middles = {vowel: _middle(vowel, audio) for vowel in vowels}
    long_enough = min(PER_SECOND, max(map(len, vowels)) // 2)
    vowels = [v for v in vowels if len(v) >= long_enough]
    vowels = [v for v in vowels if Timbre([middles[v]], audio.rate).is_like_i] or vowels
    # A much quieter voice is someone else's.
    loudest = max(vowel.level_db for vowel in vowels)
    vowels = [v for v in vowels if v.level_db > loudest - 15]
    vowels = [v for v in vowels if not is_clipped(middles[v], audio.lossy)] or vowels
    return vowels[:MAX_CLIPS]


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
