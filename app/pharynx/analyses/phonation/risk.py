"""The aspiration risk, from an installed pack."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pharynx.analyses.case import Case
from pharynx.analyses.core.reasons import WithheldError, withheld
from pharynx.analyses.declaration import Assessment
from pharynx.analyses.phonation.schema import (
    FEATURE_SET,
    FEATURES,
    AspirationRisk,
    PhonationResult,
)
from pharynx.analyses.scoring import (
    MODEL_FILE,
    SEXES,
    THRESHOLD,
    ScoreConfig,
    check_age_and_sex,
    check_shapes,
    check_threshold,
    verdict_on,
)
from pharynx.packs.card import Card
from pharynx.packs.pack import Pack


def network_input(features: Sequence[float | None], age: float, sex: str) -> NDArray[np.float32]:
    return np.array([*features, age, SEXES.index(sex)], np.float32)


def check_card(card: Card) -> None:
    config = ScoreConfig.of(card)
    config.check_features(FEATURE_SET, FEATURES)
    count = len(config.features)
    check_shapes(card, count + 2, {"risk": [1], "contributions": [1, count], "offset": [1]})
    check_threshold(card)


def aspiration_risk(
    pack: Pack, voice: Assessment[PhonationResult], case: Case[Any]
) -> AspirationRisk:
    result, form = voice.result, case.form
    if result.unscorable:
        raise WithheldError(result.unscorable)
    if result.features is None:
        raise withheld("not_assessable", "The voice was not measured.")
    age, sex = check_age_and_sex(form)
    config = ScoreConfig.of(pack.card)
    config.check_case(age, form.device, result.conditions)
    values = {name: result.score_inputs[name] for name in config.features}
    known = {name: value for name, value in values.items() if value is not None}
    if not config.takes_missing and (missing := [name for name in values if name not in known]):
        raise withheld(
            "features_missing",
            f"The voice is too irregular for {', '.join(missing)}, which the model needs. That "
            "is no sign of a low risk.",
        )
    config.check_spread(known)
    row = network_input(list(values.values()), config.age_as_learnt(age), sex)
    risk, contributions, offset = (out[0] for out in pack.networks.run(MODEL_FILE, row[None]))
    score, threshold = round(float(risk), 4), pack.card.thresholds[THRESHOLD]
    return AspirationRisk(
        score=score,
        threshold=threshold,
        finding=verdict_on(score, threshold),
        offset=round(float(offset), 4),
        contributions={n: round(float(c), 4) for n, c in zip(values, contributions, strict=True)},
        unproven=pack.ref.unproven,
    )
