"""Measures a recording for a cohort, with the service's own code."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from pharynx.analyses.case import Case
from pharynx.analyses.registry import ANALYSES
from pharynx.media.audio_reading import read_audio
from pharynx.settings import Settings
from pharynx_training.scores.cohort import Measured
from pharynx_training.scores.manifest import Entry
from pharynx_training.statistics import Floats


def measure_sound(
    kind: str, read: Callable[[Any], tuple[Floats, float | None]], entry: Entry
) -> Measured | str:
    """`read` takes the features and the background's level from the kind's result."""
    analysis, case = ANALYSES[kind], Case(entry.form, entry.paths, entry.attachments, Settings())
    marks = analysis.propose(case)
    if entry.spans:
        (spans,) = analysis.corrections.model_fields
        marks = analysis.correct(marks, analysis.corrections(**{spans: entry.spans}))
    assessment = analysis.measure(marks, case)
    if assessment.status != "done":
        return assessment.reasons[0].code
    result = assessment.result
    samples = np.ascontiguousarray(case.decoded(read_audio, entry.paths[0]).samples)
    saved_as = result.recording.codec, result.recording.sample_rate_hz, *entry.attachments
    rows, noise_db = read(result)
    hashes = {hashlib.sha256(samples.data).hexdigest()}
    return Measured(hashes, rows, result.conditions, str(saved_as), noise_db)
