"""The nested cross-validation, on made-up features."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from pharynx.analyses.phonation.schema import FEATURES
from pharynx_training.scores.cohort import labels_of
from pharynx_training.statistics import auroc
from tests.scores.examples import example

pytestmark = pytest.mark.full
pytest.importorskip("sklearn", reason="`make test-full` installs it")

from pharynx_training.phonation import additive  # noqa: E402
from pharynx_training.scores.cross_validation import Model, cross_validate  # noqa: E402

learn_additive = partial(additive.fit_additive, candidates=list(FEATURES), effort=0.5)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def reading_the_feature(examples, seed):
    def predict(others):
        risk = np.array([other.rows[0, 0] for other in others])
        return np.stack([1 - risk, risk], 1)

    return Model([], predict, predict(examples), None)


def validated(examples, learn):
    return cross_validate(examples, ["no", "yes"], learn, seed=0).results


def test_no_patient_is_scored_by_a_model_that_learnt_from_them():
    examples, scored = [example(n // 3, n // 3 % 2, [0.5]) for n in range(90)], []

    def learn(learning, seed):
        model = reading_the_feature(learning, seed)

        def predict(unseen):
            assert not {e.patient for e in learning} & {e.patient for e in unseen}
            scored.extend(unseen)
            return model.predict(unseen)

        return Model([], predict, model.inner_predictions, None)

    assert validated(examples, learn).gain.value <= 0
    assert sorted(map(id, scored)) == sorted(map(id, examples))


@pytest.mark.parametrize(
    "places",
    [
        [{"site": "A"}, {"site": "B"}],
        [
            {"conditions": {"microphone": "uncorrected"}},
            {"conditions": {"microphone": "corrected"}},
        ],
        [{"noise_db": 50}, {"noise_db": 35}],
    ],
)
def test_a_score_that_only_hears_the_place_gains_nothing(random, places):
    ill = random.random(200) < np.tile([0.15, 0.85], 100)
    examples = [example(n, ill[n], [0.1 + 0.8 * (n % 2)], **places[n % 2]) for n in range(200)]
    validation = validated(examples, reading_the_feature)
    assert validation.metrics["auroc"].value > 0.75
    assert validation.gain.interval[0] < 0


def test_a_score_that_only_knows_the_kind_of_a_held_out_clinic_gains_nothing(random):
    ill = random.random(360) < np.tile([0.25, 0.75], 180)
    examples = [
        replace(example(n, ill[n], [0.1 + 0.8 * (n % 2)], site=str(n % 6)), clinic=str(n % 6))
        for n in range(360)
    ]
    validation = validated(examples, reading_the_feature)
    assert validation.metrics["auroc"].value > 0.7
    assert validation.gain.interval[0] < 0


def test_an_additive_model_that_only_learns_a_bend_in_age_gains_nothing(random):
    ages = random.uniform(20, 90, 300)
    risks = 0.1 + 0.8 * ((ages - 55) / 35) ** 2
    ill, noises = random.random(300) < risks, random.normal(size=(300, 33))
    validation = validated(
        [example(n, ill[n], noises[n], ages[n]) for n in range(300)], learn_additive
    )
    assert validation.metrics["auroc"].value > 0.7
    assert validation.gain.interval[0] < 0


def test_no_split_sinks_the_baseline_below_age_and_sex(random):
    ages = random.normal(60, 10, 40) + 4 * (np.arange(40) % 2)
    examples = [example(n, n % 2, [0.5], ages[n]) for n in range(40)]
    by_age = auroc(ages, np.arange(40) % 2 == 1)
    for seed in range(3):
        found = cross_validate(examples, ["no", "yes"], reading_the_feature, seed).results
        assert found.baseline["auroc"].value >= by_age - 0.02


def test_choosing_among_33_noises_finds_nothing(random):
    examples = [example(n, n % 2, random.normal(size=33)) for n in range(80)]
    low, _ = validated(examples, learn_additive).metrics["auroc"].interval
    assert low < 0.5


def test_the_additive_model_finds_a_curve_and_a_cut_off_that_depends_on_sex(random):
    table = random.normal(size=(500, 33))
    odds = 2 * (table[:, 4] ** 2 - 1) + 2 * table[:, 20] * np.where(np.arange(500) % 3, 1, -1)
    ill = random.random(500) < 1 / (1 + np.exp(-odds))
    examples = [example(n, ill[n], table[n]) for n in range(500)]
    model = additive.fit_additive(examples[:350], 0, list(FEATURES), effort=1)
    assert set(model.features[:2]) == {list(FEATURES)[4], list(FEATURES)[20]}
    assert np.mean(model.predict(examples[350:]).argmax(1) == labels_of(examples[350:])) > 0.75
