"""Tells a held vowel from other steady sounds, and chooses among several."""

from dataclasses import dataclass

from pharynx.analyses.phonation.features import SPOKEN_BELOW_HZ, Voicing, differ_in_pitch
from pharynx.analyses.phonation.schema import Vowel
from pharynx.analyses.phonation.steadiness import Stretch
from pharynx.analyses.sound.frames import PER_SECOND, moving_mean
from pharynx.media.audio import Audio, Samples, is_clipped

# A standard deviation of about half a semitone.
LEVEL_PITCH = 0.96


@dataclass(frozen=True)
class Candidate:
    """A steady stretch, heard by its middle second."""

    stretch: Stretch
    voicing: Voicing
    clipped: bool

    @classmethod
    def of(cls, stretch: Stretch, audio: Audio) -> "Candidate":
        margin = max(0, len(stretch) - PER_SECOND) // 2
        start, stop = stretch.start + margin, stretch.stop - margin
        samples = audio.between(start / PER_SECOND, stop / PER_SECOND)
        return cls(stretch, Voicing(samples, audio.rate), is_clipped(samples, audio.lossy))

    def is_vowel(self, level: Samples) -> bool:
        """`level` is the whole recording's."""
        voicing, timbre = self.voicing, self.voicing.timbre
        if not voicing.f0_hz or voicing.is_machine or not self._stands_alone(level):
            return False
        below_loudest = moving_mean(level, 9).max() - self.stretch.level_db
        # The shape of an [i] vouches for a voice that is too rough to show harmonics.
        if timbre.is_surely_i and timbre.level_db(200, 4000) > -9 and voicing.has_cycles:
            return bool(below_loudest < 40)
        return bool(below_loudest < (40 if timbre.is_surely_i else 20)) and self.is_spoken

    @property
    def is_spoken(self) -> bool:
        """What is neither an [i] nor within a speaking voice's range is a whistle or a squeal."""
        voicing = self.voicing
        in_range = voicing.timbre.is_like_i or 62 < voicing.f0_hz < SPOKEN_BELOW_HZ
        return in_range and voicing.has_harmonics

    def _stands_alone(self, level: Samples) -> bool:
        """A short one must be no drawn-out syllable of a word, a laugh or a snore."""
        stretch, is_i = self.stretch, self.voicing.timbre.is_like_i
        seconds = len(stretch) / PER_SECOND
        # "We were away a year ago" keeps its spectrum for over a second, but not its pitch.
        if seconds >= 2 or (seconds >= (1 if is_i else 1.5) and stretch.pitch_agreement > 0.92):
            return True
        if stretch.pitch_agreement < 0.5 and not is_i:
            return False
        loud = level > stretch.level_db - 10
        if stretch.pitch_agreement > LEVEL_PITCH and (is_i or seconds >= 1):
            loud = loud[max(0, stretch.start - PER_SECOND // 2) : stretch.stop + PER_SECOND // 2]
        return bool(len(stretch) >= 0.7 * loud.sum())


def best_of(vowels: list[Candidate], asked: Vowel) -> tuple[list[Stretch], bool]:
    """Also whether some were passed over for another pitch, which may be another person's."""
    long_enough = min(PER_SECOND, max(len(v.stretch) for v in vowels) // 2)
    vowels = [v for v in vowels if len(v.stretch) >= long_enough]
    vowels = [v for v in vowels if v.voicing.timbre.is_like_i == (asked == "i")] or vowels
    # A much quieter voice is someone else's.
    loudest = max(v.stretch.level_db for v in vowels)
    vowels = [v for v in vowels if v.stretch.level_db > loudest - 15]
    groups = ([other for other in vowels if not _differ(v, other)] for v in vowels)
    alike = max(groups, key=lambda group: sum(len(v.stretch) for v in group))
    clean = [v for v in alike if not v.clipped] or alike
    return [v.stretch for v in clean], len(alike) < len(vowels)


def _differ(one: Candidate, other: Candidate) -> bool:
    """A pitch that breaks with no pause is still one person's."""
    gap = max(one.stretch.start - other.stretch.stop, other.stretch.start - one.stretch.stop)
    pitches = [vowel.voicing.f0_hz for vowel in (one, other) if vowel.voicing.has_cycles]
    return gap > PER_SECOND // 4 and bool(pitches) and differ_in_pitch(pitches)
