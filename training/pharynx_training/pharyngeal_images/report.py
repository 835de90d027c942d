"""The paper's figures: photos alone, age and sex alone and both, overall and in subgroups."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from pharynx.packs.card import Metric
from pharynx.packs.estimates import MIN_CASES, Flags, Floats, auroc, bootstrap
from pharynx_training.scores.cohort import Example, labels_of
from pharynx_training.scores.cross_validation import CrossValidation
from pharynx_training.scores.subgroups import by_demographics
from pharynx_training.statistics import sensitivity_at

SPECIFICITY = 0.9


def report(cross_validation: CrossValidation) -> dict[str, dict[str, Metric]]:
    results, examples = cross_validation.results, cross_validation.results.examples
    groups = {"out_of_fold": np.ones(len(examples), bool)}
    models = {"": results.scores, "_photos_alone": cross_validation.media_only}
    if any(example.entry.form.age is not None for example in examples):
        models["_age_and_sex_alone"] = results.age_and_sex
        groups |= by_demographics(examples)
    return {
        group: {
            name + model: metric
            for model, scores in models.items()
            for name, metric in _metrics(list(compress(examples, rows)), scores[rows, 1]).items()
        }
        for group, rows in groups.items()
    }


def _metrics(examples: Sequence[Example], scores: Floats) -> dict[str, Metric]:
    positive: Flags = labels_of(examples) == 1
    patients, names = [e.patient for e in examples], ("auroc", "sensitivity_at_90")
    cases, controls = (len(set(compress(patients, side))) for side in (positive, ~positive))
    if min(cases, controls) < MIN_CASES:
        note = f"not estimable: {cases} positive, {controls} negative; needs {MIN_CASES} each"
        return dict.fromkeys(names, Metric(value=None, n=len(examples), note=note))
    area = bootstrap(lambda rows: auroc(scores[rows], positive[rows]), patients)
    caught = bootstrap(
        lambda rows: sensitivity_at(scores[rows], positive[rows], SPECIFICITY), patients
    )
    return dict(zip(names, (area, caught), strict=True))
