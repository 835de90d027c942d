"""From a measured cohort to a validated score pack."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import cast

import numpy as np

from pharynx.analyses.scoring import THRESHOLD
from pharynx.disk import digest
from pharynx.packs.card import Card, DataSource, Evidence, Metric
from pharynx_training.packing import Trained, sources_of, version_of, write_trained
from pharynx_training.request import Request
from pharynx_training.scores.cohort import Cohort, Example
from pharynx_training.scores.folds import parted
from pharynx_training.scores.ranges import recipe_of, withholds
from pharynx_training.scores.reporting import report_of
from pharynx_training.scores.task import Task
from pharynx_training.scores.validation import Fold, Learner, Validation, validate
from pharynx_training.seen import Seen
from pharynx_training.statistics import proportion

BASIS = (
    "The figures come from nested cross-validation: each recording was scored by a model that "
    "knew nothing of its patient. They do not say how the pack does at another site."
)


@dataclass(frozen=True)
class Design:
    name: str
    learn: Learner
    pretrained: Sequence[DataSource] = ()
    # Further figures for the card, by the name of their group of patients.
    figures: Callable[[Validation], dict[str, dict[str, Metric]]] = lambda _: {}
    # The features that it may choose from, where the cohort decides them.
    candidates: Sequence[str] = ()


def validated_pack(request: Request, task: Task, cohort: Cohort, design: Design) -> Card:
    examples, classes = cohort.examples, list(task.labels.classes)
    seen, facts = Seen.of(cohort.sightings), _facts(request, design, examples)

    def keep(number: int, make: Callable[[], Fold]) -> Fold:
        return request.cache.value("fold", (facts, number), Fold, make)

    validation = validate(examples, classes, design.learn, request.seed, keep)
    model, found = design.learn(examples, request.seed), validation.appraisal
    withheld = _withheld(task, validation)
    metrics = {"out_of_fold": found.metrics | {"withheld": withheld}}
    for group, figures in design.figures(validation).items():
        metrics[group] = metrics.get(group, {}) | figures
    left_out = request.checkup.left_out_counts()

    def build(folder: Path) -> Trained:
        files = model.export(folder)
        card = Card(
            name=task.kind,
            version=version_of(files),
            outcome=str(request.outcome),
            evidence=cast(Evidence, request.evidence),
            intended_use=f"Estimates `{request.outcome}` from {task.read}, as labelled by "
            f"{task.labels}. For screening by a clinician; not a certified medical device.",
            population=_population(examples, classes),
            limitations=[
                "The figures come from cross-validation within this cohort, not from another.",
                "The probabilities assume this cohort's mix of classes.",
                *(f"Recordings left out: {n} ({why})." for why, n in left_out.items()),
            ],
            training_data=[*sources_of(e.entry.row for e in examples), *design.pretrained],
            metrics=metrics,
            baseline=found.baseline,
            gain=found.gain,
            thresholds={} if validation.threshold is None else {THRESHOLD: validation.threshold},
            preprocessing=recipe_of(task, examples, model.features).model_dump(mode="json"),
            files=files,
            command=request.command(task.kind, design.name),
        )
        return Trained(card, report_of(card, found, withheld, []), BASIS, seen)

    return write_trained(request, build)


def _facts(request: Request, design: Design, examples: Sequence[Example]) -> object:
    """All that a fold's model depends on."""
    weights = request.initial_weights and digest(request.initial_weights)
    cases = [
        (
            hashlib.sha256(e.rows.tobytes()).hexdigest(),
            e.photos and e.photos.parent.name,
            *(e.patient, e.clinic, e.label, e.entry.labels, e.age, e.entry.form.sex),
        )
        for e in examples
    ]
    options = design.name, design.candidates, request.seed, request.effort, request.encoder
    return cases, options, weights, [version(name) for name in ("torch", "timm", "scikit-learn")]


def _withheld(task: Task, validation: Validation) -> Metric:
    """How often the training range of the other folds turns a held-out recording away."""
    turned_away = []
    for number, features in enumerate(validation.features):
        learning, unseen = parted(validation.appraisal.examples, validation.folds == number)
        config = recipe_of(task, learning, features)
        turned_away += [withholds(task, config, example) for example in unseen]
    return proportion(np.array(turned_away))


def _population(examples: Sequence[Example], classes: Sequence[str]) -> str:
    parts = []
    for label, name in enumerate(classes):
        patients = {e.patient: e for e in examples if e.label == label}.values()
        women = sum(e.entry.form.sex == "female" for e in patients)
        mean_age = sum(e.age for e in patients) / len(patients)
        known = any(e.entry.form.age is not None for e in patients)
        parts.append(
            f"{len(patients)} {name}" + f" ({women} female, mean age {mean_age:.0f})" * known
        )
    return f"{len(examples)} recordings. Patients: {'; '.join(parts)}."
