"""A score's report, the same for its own cohort and for an outside one."""

import numpy as np

from pharynx.analyses.pack_checks import SCORES
from pharynx.analyses.scoring import AGE_MARGIN, THRESHOLD, ScoreConfig
from pharynx.packs.card import Card, Metric
from pharynx_training.report.parts import Cell, Report, Section, Shaded, Table, line_of
from pharynx_training.scores.cohort import labels_of
from pharynx_training.scores.curves import charts_of
from pharynx_training.scores.papers import paper_comparison
from pharynx_training.scores.results import ScoreResults
from pharynx_training.scores.subgroups import subgroup_table

WORST = 12  # shared among the classes, or the rarest would fill the list
_BASELINE = (
    "“Age and sex” is the best of three models that never get the recording. Two of them also "
    "know the site, the device and how the file was made. AUROC is 0.5 by chance and 1 at best."
)


def report_of(card: Card, results: ScoreResults, withheld: Metric, caveats: list[str]) -> Report:
    """`withheld` is the share of recordings that the service would give no score."""
    beats = results.gain.is_above_zero
    headlines = {
        "AUROC": results.metrics["auroc"],
        "Age and sex": results.baseline["auroc"],
        "Gain": results.gain,
        **{n.title(): m for n in ("sensitivity", "specificity") if (m := results.metrics.get(n))},
    }
    brier = f"The Brier score is {results.metrics['brier'].value:.3f}, where 0 is best."
    sections = [
        Section("Accuracy and calibration", [f"{_BASELINE} {brier}", *charts_of(results)]),
        Section("Confusion", [_confusion(card, results)]),
        Section("Subgroups", [subgroup_table(results)]),
        Section("Worst cases", _worst(results)),
        paper_comparison(card, results),
        _training_range(card, withheld),
    ]
    verdict = " ".join([verdict_on(card, beats), *caveats])
    return Report(verdict, "good" if beats else "doubtful", headlines, sections)


def verdict_on(card: Card, beats: bool) -> str:
    verdict = (
        "The pack beats age and sex on these patients: the interval of its gain lies above zero."
        if beats
        else "The pack is not shown to beat age and sex on these patients: the interval of its "
        "gain does not lie above zero."
    )
    if card.outcome != SCORES[card.name].outcome:
        verdict += f" Pharynx does not serve `{card.outcome}`, so it cannot be installed."
    return verdict


def _confusion(card: Card, results: ScoreResults) -> Table:
    labels, rows = labels_of(results.examples), list[list[Cell]]()
    for label, name in enumerate(results.classes):
        counts = np.bincount(results.predictions[labels == label], minlength=len(results.classes))
        cells = [Shaded(int(n), n / counts.sum(), call == label) for call, n in enumerate(counts)]
        rows.append([f"Labelled {name}", *cells])
    rule = "The verdict is the likeliest class."
    if (threshold := card.thresholds.get(THRESHOLD)) is not None:
        rule = (
            f"The pack's threshold is {threshold:.2f}. In cross-validation each fold has its own, "
            "chosen without its patients."
        )
    columns = ["", *(f"Called {name}" for name in results.classes)]
    return Table(columns, rows, f"Recordings, and their share of the row. {rule}")


def _worst(results: ScoreResults) -> list[str | Table]:
    labels = labels_of(results.examples)
    belief = results.scores[np.arange(len(labels)), labels]
    wrong = [n for n in np.argsort(belief, kind="stable") if results.predictions[n] != labels[n]]
    if not wrong:
        return ["Every verdict agrees with its label."]
    rows: list[list[Cell]] = [
        [
            line_of(results.examples[n].entry.row),
            results.classes[labels[n]],
            results.classes[results.predictions[n]],
            f"{belief[n]:.2f}",
        ]
        for label in range(len(results.classes))
        for n in [n for n in wrong if labels[n] == label][: WORST // len(results.classes)]
    ]
    columns = ["In the manifest", "Labelled", "Called", "Probability given to its label"]
    advice = "The surest wrong verdicts of each class. Check these files and labels first."
    return [advice, Table(columns, rows)]


def _training_range(card: Card, withheld: Metric) -> Section:
    config = ScoreConfig.of(card)
    rows = [["Age", config.age_range]] if config.ages[1] else []
    rows.append(["Device", ", ".join(config.devices) or "any"])
    rows += [[name.capitalize(), ", ".join(met)] for name, met in config.conditions.items()]
    rows += [[name, f"{low:.4g} to {high:.4g}"] for name, (low, high) in config.ranges.items()]
    rule = (
        "The service withholds the score for another device or condition, an age more than "
        f"{AGE_MARGIN} years outside this range, or a feature more than half of its range's width "
        f"outside. It would withhold {withheld.note} of these scores ({withheld.value:.1%})."
    )
    return Section("Training range", [rule, Table(["", "The pack learnt from"], rows)])
