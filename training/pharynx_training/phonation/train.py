"""`pharynx train phonation`: from recordings and PAS scores to an aspiration pack."""

from functools import partial

import numpy as np

from pharynx.analyses.phonation.definition import ASPIRATION, Phonation
from pharynx.analyses.phonation.feedback import ASPIRATING_PAS, SAFE_PAS
from pharynx.analyses.phonation.schema import FEATURE_SET, FEATURES, PhonationResult
from pharynx.packs.card import Card
from pharynx_training.request import TrainingRequest
from pharynx_training.scores.entries import read_entries
from pharynx_training.scores.extraction import extract_cohort
from pharynx_training.scores.labels import Labels, labels_for
from pharynx_training.scores.readiness import check_ready
from pharynx_training.scores.sounds import SoundExtractor
from pharynx_training.scores.task import Task

PAS = Labels("pas", {"low_risk": SAFE_PAS, "high_risk": ASPIRATING_PAS})
# A feature that is null more often would withhold the score from too many voices.
MAX_NULL_SHARE = 0.03


def train(request: TrainingRequest) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the recordings and labels."""
    analysis, design = Phonation(), request.choose_design(["additive"])
    request.reject_options(design, "encoder", "initial_weights")
    labels = labels_for(request, ASPIRATION.outcome, PAS)
    entries = read_entries(request.manifest, analysis, labels, request.validation, request.evidence)
    extract = SoundExtractor(analysis.kind, features_of, request.cache)
    cohort = extract_cohort(entries, labels, extract, request.validation)
    cohort.keep_female_and_male()
    cohort.keep_usual_conditions()
    nulls = sum((np.isnan(e.rows[0]) for e in cohort.examples), np.zeros(len(FEATURES)))
    usable = nulls <= MAX_NULL_SHARE * len(cohort.examples)
    cohort.keep(lambda example: not np.isnan(example.rows[0, usable]).any(), "a feature is null")
    check_ready(cohort, request.seed)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.phonation.additive import fit_additive
    from pharynx_training.scores.run import Design, validated_pack

    candidates = [name for name, kept in zip(FEATURES, usable, strict=True) if kept]
    task = Task(
        analysis.kind, labels, FEATURE_SET, list(FEATURES), "a sustained vowel, age and sex"
    )
    learner = partial(fit_additive, candidates=candidates, effort=request.effort)
    return validated_pack(request, task, cohort, Design(design, learner, candidates=candidates))


def features_of(result: PhonationResult) -> tuple[list[list[float | None]], float | None]:
    return [[getattr(result.features, name) for name in FEATURES]], result.signal_to_noise_db
