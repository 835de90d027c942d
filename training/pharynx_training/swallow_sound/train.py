"""`pharynx train swallow-sound`: from recordings and Hyodo scores to a dysphagia pack."""

from functools import partial
from itertools import pairwise

import numpy as np

from pharynx.analyses.swallow_sound.analysis import DYSPHAGIA, SwallowSound
from pharynx.analyses.swallow_sound.grading import FOUR_CLASSES, TWO_CLASSES
from pharynx.analyses.swallow_sound.schema import FEATURE_SET, FEATURES, SwallowSoundResult
from pharynx.errors import PharynxError
from pharynx.packs.card import Card
from pharynx_training.request import Request
from pharynx_training.scores.cohort import measure_cohort
from pharynx_training.scores.labels import Labels, labels_for
from pharynx_training.scores.manifest import read_manifest
from pharynx_training.scores.sounds import measure_sound
from pharynx_training.statistics import Floats


def _hyodo(highest: dict[str, int]) -> Labels:
    spans = [range(below + 1, top + 1) for below, top in pairwise([-1, *highest.values()])]
    return Labels("hyodo", range(13), dict(zip(highest, spans, strict=True)))


DESIGNS = {"two-class": _hyodo(TWO_CLASSES), "four-class": _hyodo(FOUR_CLASSES)}


def train(request: Request) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the recordings and labels."""
    analysis, design = SwallowSound(), request.design_among(DESIGNS)
    request.refuse(design, "encoder", "initial_weights")
    labels = labels_for(request, DYSPHAGIA.outcome, DESIGNS[design])
    if len(labels.classes) != len(DESIGNS[design].classes):
        raise PharynxError("unknown_design", f"Only `{DYSPHAGIA.outcome}` has four classes.")
    if request.effort != 1:
        raise PharynxError("invalid_request", "A support vector machine has no steps to scale.")
    entries = read_manifest(request, analysis, labels)
    cohort = measure_cohort(entries, labels, partial(measure_sound, analysis.kind, _read))
    cohort.keep_usual_conditions()
    cohort.check_size(labels)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no scikit-learn.
    from pharynx_training.scores.run import Task, validated_pack
    from pharynx_training.swallow_sound.machines import learn

    task = Task(analysis.kind, design, labels, FEATURE_SET, "the sound of swallows")
    return validated_pack(request, task, cohort, learn)


def _read(result: SwallowSoundResult) -> tuple[Floats, float | None]:
    measured = [swallow.features for swallow in result.swallows if swallow.features]
    rows = [[getattr(features, name) for name in FEATURES] for features in measured]
    return np.array(rows), result.noise_level_db
