"""Power analysis: the smallest gain over age and sex that a cohort is likely to show."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pharynx.packs.estimates import Floats, macro_auroc
from pharynx_training.scores.cohort import Example, labels_of, patients_by_class
from pharynx_training.scores.folds import patient_folds

# The normal quantiles of a 95% interval and of 80% power.
_Z_SUM = 1.960 + 0.842
# Between the two AUROCs, which are measured on the same patients. A score knows age and sex too.
CORRELATION = 0.5
MODEST_GAIN = 0.05
# A smaller rise of the baseline may be the luck of a split.
NOTABLE_RISE = 0.03


def power_note(examples: Sequence[Example]) -> str:
    patients = patients_by_class(examples)
    sizes = np.array([patients[label] for label in sorted(patients)])
    baseline, with_setup = _baselines(examples)
    lead = f"Age and sex alone give an AUROC of about {baseline:.2f}. "
    if with_setup > baseline + NOTABLE_RISE:
        baseline = with_setup
        lead += (
            "The classes also differ in site, device, file format or background, which makes it "
            f"{baseline:.2f}: record all classes alike. "
        )
    if (gain := min_detectable_gain(sizes, baseline)) is None:
        lead += "With these patients, no model is likely to be shown to beat that."
    else:
        lead += (
            f"These patients have an 80% chance to show a gain of {gain:.2f} over that, which is "
            f"an AUROC of {round(baseline, 2) + round(gain, 2):.2f}."
        )
    if (gain is None or gain > MODEST_GAIN) and baseline + MODEST_GAIN < 1:
        growth = (_Z_SUM * _gain_se(sizes, baseline, np.array(MODEST_GAIN)) / MODEST_GAIN) ** 2
        needed = round(float(growth * sizes.sum()), -1)
        lead += f" A gain of {MODEST_GAIN} would take about {needed:.0f} patients."
    return lead


def min_detectable_gain(sizes: NDArray[np.int_], baseline: float) -> float | None:
    """`sizes` counts the patients of each class. None if not even a perfect score would do."""
    gains = np.arange(0.001, 1 - baseline, 0.001)
    shown = gains[gains >= _Z_SUM * _gain_se(sizes, baseline, gains)]
    return float(shown[0]) if len(shown) else None


def _gain_se(sizes: NDArray[np.int_], baseline: float, gain: Floats) -> Floats:
    """The standard error of a paired difference (Hanley and McNeil, Radiology 1983)."""
    first, second = (_auroc_se(sizes, area) for area in (np.array(baseline), baseline + gain))
    return np.sqrt(first**2 + second**2 - 2 * CORRELATION * first * second)


def _auroc_se(sizes: NDArray[np.int_], area: Floats) -> Floats:
    """Hanley and McNeil's of 1982, with Newcombe's weights, which treat the two sides alike.

    For a macro average it is the mean of the classes' errors, which is an upper bound.
    """
    pairs = 1 + (sizes.sum() / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    spread = np.mean((sizes * (sizes.sum() - sizes)) ** -0.5)
    return np.asarray(np.sqrt(area * (1 - area) * pairs) * spread)


def _baselines(examples: Sequence[Example]) -> tuple[float, float]:
    """The AUROC of age and sex, and that with the setup too.

    By least squares, which ranks as a linear discriminant does and needs only NumPy.
    """
    labels, folds = labels_of(examples), patient_folds(examples, 0)
    truth = np.eye(labels.max() + 1)[labels]
    demographics = np.array([(1, e.age, e.entry.form.sex == "male") for e in examples], float)
    plain = demographics @ np.linalg.lstsq(demographics, truth)[0]

    noise = np.array([example.noise_db or 0 for example in examples])[:, None]
    groups = (
        group[:, None] == np.unique(group) for group in np.array([e.setup for e in examples]).T
    )
    # Cross-validated, since many small groups would fit any labels.
    table, baselines = np.hstack([demographics, noise, *groups]), np.zeros_like(truth)
    for held in (folds == fold for fold in np.unique(folds)):
        baselines[held] = table[held] @ np.linalg.lstsq(table[~held], truth[~held])[0]
    return max(macro_auroc(plain.round(9), labels), 0.5), macro_auroc(baselines.round(9), labels)
