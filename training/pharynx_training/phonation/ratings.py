"""The rated voices that a number is learnt from, each with its augmented copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pharynx.analyses.case import Case
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.reported import FURTHER_REPORTED
from pharynx.analyses.phonation.schema import FURTHER, SPEECH, PhonationMarks, PhonationResult
from pharynx.analyses.phonation.severity import CONDITIONS, Inputs, ModelName
from pharynx.analyses.phonation.speech import Sentences
from pharynx.analyses.sound.reading import background_audio, marked_audio
from pharynx.packs.estimates import Flags, Floats
from pharynx_training.phonation.augmentation import KINDS, draw
from pharynx_training.scores.cohort import Example
from pharynx_training.scores.sounds import Rows

# One of each family of measures. None tells a duration, which would tie the score to a text.
_OF_VOWEL = (
    *("cpps_db", "hnr_db", "jitter_ppq5", "shimmer_apq5", "intensity_sd_db"),
    *("f0_mean_hz", "f0_sd_hz", "alpha_ratio_db", *FURTHER),
)
FEATURES: dict[ModelName, tuple[str, ...]] = {
    "vowel": _OF_VOWEL,
    "vowel_and_speech": (*_OF_VOWEL, *(n for n in FURTHER_REPORTED if n.startswith(SPEECH))),
}
# In place of the paper's age and sex: the score describes the sound, whoever made it.
CONTEXT: dict[ModelName, tuple[str, ...]] = {
    "vowel": ("front_vowel", "telephone_band"),
    "vowel_and_speech": ("front_vowel", "telephone_band", "noise_floor_db", "decay_db"),
}
COLUMNS = *FEATURES["vowel_and_speech"], *CONDITIONS
# The share of a recording's weight that its copies have together.
AUGMENTED_SHARE = 0.45


def row_of(result: PhonationResult) -> list[float | None]:
    """Empty where the service would give no score with any pack."""
    return [result.score_inputs.get(name) if not result.unscorable else None for name in COLUMNS]


def inputs_of(result: PhonationResult) -> tuple[Rows, float | None]:
    return [row_of(result)], result.signal_to_noise_db


def augmented(marks: PhonationMarks, case: Case[Any], seed: int) -> Rows:
    """A row for each kind of augmentation, measured on the recording's own marks."""
    random, rows = np.random.default_rng(seed), []
    for kind in KINDS:
        degrade, sentences = draw(kind, random), None
        if marks.speech and marks.speech.span:
            speech = background_audio(case, case.attachments[SPEECH], marks.recording)
            sentences = Sentences(degrade(speech, random), marks.speech.span)
        vowel = degrade(marked_audio(case, marks.recording), random)
        rows.append(row_of(measure(marks, vowel, case.form.vowel, sentences)[0]))
    return rows


@dataclass(frozen=True)
class Ratings:
    """What one model reads of some examples. Copy 0 is the recording itself."""

    examples: Sequence[Example]
    model: ModelName
    column: str
    scale: tuple[float, float]

    @classmethod
    def for_model(
        cls, examples: Sequence[Example], model: ModelName, column: str, scale: tuple[float, float]
    ) -> "Ratings":
        everyone = cls(examples, model, column, scale)
        return everyone[everyone.measured[:, 0]]

    def __getitem__(self, chosen: Flags) -> "Ratings":
        return replace(self, examples=[e for e, c in zip(self.examples, chosen, strict=True) if c])

    @property
    def names(self) -> tuple[str, ...]:
        return *FEATURES[self.model], *CONTEXT[self.model]

    @cached_property
    def _rows(self) -> Floats:
        return np.array([example.rows for example in self.examples])

    @property
    def table(self) -> Floats:
        """By example, copy and input."""
        return self._rows[..., [COLUMNS.index(name) for name in self.names]]

    def values(self, name: str) -> Floats:
        return self._rows[..., COLUMNS.index(name)]

    def inputs(self, example: int, copy: int) -> Inputs:
        return dict(zip(COLUMNS, self._rows[example, copy].tolist(), strict=True))

    @property
    def measured(self) -> Flags:
        """By example and copy."""
        needed = "speech_cpps_db" if self.model == "vowel_and_speech" else "cpps_db"
        return np.isfinite(self.values(needed))

    @property
    def weights(self) -> Floats:
        by_copy = [1 - AUGMENTED_SHARE, *[AUGMENTED_SHARE / len(KINDS)] * len(KINDS)]
        return np.where(self.measured, by_copy, 0.0)

    @property
    def shares(self) -> Floats:
        """The labels, as shares of the scale."""
        low, high = self.scale
        return np.array([(e.entry.labels[self.column] - low) / (high - low) for e in self.examples])

    @property
    def vowels(self) -> Floats:
        return np.where(self.values("front_vowel")[:, 0] == 1, "i", "a")
