"""What can be told without listening: age and sex, and where and how the file was made."""

from collections.abc import Sequence

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

from pharynx_training.scores.cohort import Example
from pharynx_training.scores.validation import INNER_FOLDS, folds_of, labels_of
from pharynx_training.statistics import Floats


def predict_baselines(learning: Sequence[Example], unseen: Sequence[Example], seed: int) -> Floats:
    """Probabilities from two logistic regressions, of which a score must beat the better.

    The plain one is the steadier in a small cohort. In the other, age may bend and differ by
    sex, or a flexible score could win without the sound.
    """
    ages, groups = [0], [3, 4, 5, 6]
    shapes = [
        make_column_transformer(
            (shape, columns), (OneHotEncoder(handle_unknown="ignore"), groups), sparse_threshold=0
        )
        for shape, columns in [
            (StandardScaler(), ages),
            (StandardScaler(), [1, 2]),
            (SplineTransformer(n_knots=4), ages),
            (SplineTransformer(n_knots=4), [1, 2]),
        ]
    ]
    plain = make_pipeline(shapes[0], LogisticRegression(max_iter=1000))
    flexible = GridSearchCV(
        plain,
        {"columntransformer": shapes, "logisticregression__C": [0.3, 3, 30]},
        scoring="neg_log_loss",
        cv=PredefinedSplit(folds_of(learning, INNER_FOLDS, seed)),
    )
    middle = float(np.median([example.age for example in learning]))
    seen, new = (np.array([_known(e, middle) for e in side], object) for side in (learning, unseen))
    fitted = (model.fit(seen, labels_of(learning)) for model in (plain, flexible))
    return np.stack([model.predict_proba(new) for model in fitted], axis=1)


def _known(example: Example, middle_age: float) -> list[float | str]:
    form, site = example.entry.form, example.entry.site
    by_sex = (example.age, middle_age) if form.sex == "male" else (middle_age, example.age)
    groups = form.sex, site, form.device, example.format
    return [example.age, *by_sex, *(str(group).casefold() for group in groups)]
