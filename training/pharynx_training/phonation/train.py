"""`pharynx train phonation`: from recordings and PAS scores to an aspiration pack."""

from functools import partial

import numpy as np

from pharynx.analyses.phonation.analysis import ASPIRATION, Phonation
from pharynx.analyses.phonation.schema import FEATURE_SET, FEATURES, PhonationResult
from pharynx.analyses.scoring import SEXES
from pharynx.packs.card import Card
from pharynx_training.request import Request
from pharynx_training.scores.cohort import measure_cohort
from pharynx_training.scores.labels import Labels, labels_for
from pharynx_training.scores.manifest import read_manifest
from pharynx_training.scores.sounds import measure_sound
from pharynx_training.statistics import Floats

PAS = Labels("pas", range(1, 9), {"low_risk": range(1, 3), "high_risk": range(6, 9)})
# A feature that is null more often would withhold the score from too many voices.
MAX_NULL_SHARE = 0.03


def train(request: Request) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the recordings and labels."""
    analysis, design = Phonation(), request.design_among(["additive"])
    request.refuse(design, "encoder", "initial_weights")
    labels = labels_for(request, ASPIRATION.outcome, PAS)
    entries = read_manifest(request, analysis, labels)
    cohort = measure_cohort(entries, labels, partial(measure_sound, analysis.kind, _read))
    cohort.keep(lambda example: example.entry.form.sex in SEXES, "`sex` is not female or male")
    cohort.keep_usual_conditions()
    nulls = sum((np.isnan(e.rows[0]) for e in cohort.examples), np.zeros(len(FEATURES)))
    usable = nulls <= MAX_NULL_SHARE * len(cohort.examples)
    cohort.keep(lambda example: not np.isnan(example.rows[0, usable]).any(), "a feature is null")
    cohort.check_size(labels)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.phonation.additive import learn
    from pharynx_training.scores.run import Task, validated_pack

    candidates = [name for name, kept in zip(FEATURES, usable, strict=True) if kept]
    task = Task(analysis.kind, design, labels, FEATURE_SET, "a sustained vowel, age and sex")
    return validated_pack(
        request, task, cohort, partial(learn, candidates=candidates, effort=request.effort)
    )


def _read(result: PhonationResult) -> tuple[Floats, float | None]:
    row = [getattr(result.features, name) for name in FEATURES]
    return np.array([row], float), result.signal_to_noise_db
