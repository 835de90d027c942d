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
from pharynx_training.pack_writer import TrainedPack, sources_of, version_of, write_trained
from pharynx_training.request import TrainingRequest
from pharynx_training.scores.cohort import Cohort, Example
from pharynx_training.scores.cross_validation import CrossValidation, FitModel, Fold, cross_validate
from pharynx_training.scores.folds import split_examples
from pharynx_training.scores.ranges import config_of, withholds
from pharynx_training.scores.reporting import report_of
from pharynx_training.scores.task import Task
from pharynx_training.statistics import proportion
from pharynx_training.training_index import TrainingIndex

BASIS = (
    "The figures come from nested cross-validation: each recording was scored by a model that "
    "knew nothing of its patient. They do not say how the pack does at another site."
)


@dataclass(frozen=True)
class Design:
    name: str
    learn: FitModel
    pretrained: Sequence[DataSource] = ()
    # Further figures for the card, by the name of their group of patients.
    figures: Callable[[CrossValidation], dict[str, dict[str, Metric]]] = lambda _: {}


def validated_pack(request: TrainingRequest, task: Task, cohort: Cohort, design: Design) -> Card:
    examples, classes = cohort.examples, list(task.labels.classes)
    seen, cache_key = TrainingIndex.of(cohort.case_hashes), _cache_key(request, design, examples)

    def keep(number: int, make: Callable[[], Fold]) -> Fold:
        return request.cache.value("fold", (cache_key, number), Fold, make)

    cross_validation = cross_validate(examples, classes, design.learn, request.seed, keep)
    model, results = design.learn(examples, request.seed), cross_validation.results
    withheld = _withheld(task, cross_validation)
    metrics = {"out_of_fold": results.metrics | {"withheld": withheld}}
    for group, figures in design.figures(cross_validation).items():
        metrics[group] = metrics.get(group, {}) | figures
    left_out = request.validation.left_out_counts()

    def build(folder: Path) -> TrainedPack:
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
            baseline=results.baseline,
            gain=results.gain,
            thresholds={}
            if cross_validation.threshold is None
            else {THRESHOLD: cross_validation.threshold},
            preprocessing=config_of(task, examples, model.features).model_dump(mode="json"),
            files=files,
            command=request.command(task.kind, design.name),
        )
        return TrainedPack(card, report_of(card, results, withheld, []), BASIS, seen)

    return write_trained(request, build)


def _cache_key(request: TrainingRequest, design: Design, examples: Sequence[Example]) -> object:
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
    options = design.name, request.seed, request.effort, request.encoder
    return cases, options, weights, [version(name) for name in ("torch", "timm", "scikit-learn")]


def _withheld(task: Task, cross_validation: CrossValidation) -> Metric:
    """How often the training range of the other folds withholds a held-out recording's score."""
    is_withheld = []
    for number, features in enumerate(cross_validation.features):
        training, testing = split_examples(
            cross_validation.results.examples, cross_validation.folds == number
        )
        config = config_of(task, training, features)
        is_withheld += [withholds(task, config, example) for example in testing]
    return proportion(np.array(is_withheld))


def _population(examples: Sequence[Example], classes: Sequence[str]) -> str:
    parts = []
    for label, name in enumerate(classes):
        patients = {e.patient: e for e in examples if e.label == label}.values()
        women = sum(e.entry.form.sex == "female" for e in patients)
        mean_age = sum(e.age for e in patients) / len(patients)
        known = any(e.entry.form.age is not None for e in patients)
        detail = f" ({women} female, mean age {mean_age:.0f})" if known else ""
        parts.append(f"{len(patients)} {name}{detail}")
    return f"{len(examples)} recordings. Patients: {'; '.join(parts)}."
