"""From a measured cohort to a validated score pack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from pharynx.analyses.scoring import ScoreRecipe
from pharynx.packs.card import Card, DataSource, Evidence, Metric
from pharynx_training.packing import sources_of, version_of, write_pack
from pharynx_training.request import Request
from pharynx_training.scores.baseline import predict_baselines
from pharynx_training.scores.cohort import Cohort, Example
from pharynx_training.scores.labels import Labels
from pharynx_training.scores.validation import Learner, Validation, validate


@dataclass(frozen=True)
class Task:
    kind: str
    design: str
    labels: Labels
    feature_set: int
    read: str  # completes "Estimates the outcome from ..."
    pretrained: Sequence[DataSource] = ()
    # Further figures for the card, by the name of their group of patients.
    report: Callable[[Sequence[Example], Validation], dict[str, dict[str, Metric]]] | None = None


def validated_pack(request: Request, task: Task, cohort: Cohort, learn: Learner) -> Card:
    examples, classes = cohort.examples, list(task.labels.classes)
    validation = validate(examples, classes, learn, predict_baselines, request.seed)
    model = learn(examples, request.seed)
    ages = [example.age for example in examples]
    recipe = ScoreRecipe(
        feature_set=task.feature_set,
        features=model.features,
        classes=classes,
        ages=(min(ages), max(ages)),
        conditions={n: sorted({e.conditions[n] for e in examples}) for n in examples[0].conditions},
    )

    metrics = {"out_of_fold": validation.metrics}
    for group, figures in (task.report(examples, validation) if task.report else {}).items():
        metrics[group] = metrics.get(group, {}) | figures

    def build(folder: Path) -> Card:
        files = model.export(folder)
        return Card(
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
                *(f"Recordings left out: {n} ({why})." for why, n in cohort.left_out.items()),
            ],
            training_data=[*sources_of(e.entry.row for e in examples), *task.pretrained],
            metrics=metrics,
            baseline=validation.baseline,
            gain=validation.gain,
            thresholds={} if validation.threshold is None else {"youden": validation.threshold},
            preprocessing=recipe.model_dump(mode="json"),
            files=files,
            command=request.command(task.kind, task.design),
        )

    return write_pack(request.out, build)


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
