"""The dysphonia severity that clinicians would rate, from the shipped pack or a site's."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from pharynx.analyses.case import Case
from pharynx.analyses.core.reasons import WithheldError, withheld
from pharynx.analyses.declaration import Assessment
from pharynx.analyses.phonation.reported import FURTHER_REPORTED, REPORTED
from pharynx.analyses.phonation.schema import DysphoniaSeverity, PhonationResult
from pharynx.analyses.scoring import AGE_MARGIN, OLDEST, check_shapes
from pharynx.packs.card import Card
from pharynx.packs.pack import Pack

PACK = "dysphonia-severity"
# Raise it with any change to the definition of an input.
FEATURE_SET = 1
ModelName = Literal["vowel", "vowel_and_speech"]
Inputs = Mapping[str, float | None]

# By an input that describes the recording, what it means if a pack's limits exclude it.
CONDITIONS = {
    "front_vowel": "The estimate is not proven for this vowel alone. Add read sentences, or "
    "record the other vowel.",
    "telephone_band": "The sound stops at 4 kHz, as a telephone's does, which shifts the estimate. "
    "Record at 44100 Hz.",
    "lossy": "Lossy coding shifts the estimate. Send WAV or FLAC as recorded.",
    "noise_floor_db": "The background is loud enough to pass for hoarseness. Record again "
    "somewhere quieter, closer to the microphone.",
    "decay_db": "The room echoes enough to pass for hoarseness. Record again closer to the "
    "microphone, or in a furnished room.",
}


class ModelConfig(BaseModel):
    features: list[str] = Field(min_length=1, description="Each has a term. Any may be missing.")
    context: list[str] = Field(description="Further inputs, which every term is given.")
    limits: dict[str, tuple[float, float]] = Field(description="Outside them it gives no score.")
    residuals: dict[Literal["a", "i"], tuple[float, float]] = Field(
        description="By vowel: the 5th and 95th percentiles of held-out errors, over `spread`."
    )

    def row(self, inputs: Inputs) -> NDArray[np.float32]:
        return np.array([inputs.get(name) for name in (*self.features, *self.context)], np.float32)

    def beyond_limits(self, inputs: Inputs) -> str | None:
        values = ((name, inputs[name] or 0, *ends) for name, ends in self.limits.items())
        return next((name for name, value, low, high in values if not low <= value <= high), None)

    def interval(self, share: float, inputs: Inputs) -> NDArray[np.float64]:
        """`share` and the interval are shares of the scale."""
        ends = np.array(self.residuals["i" if inputs["front_vowel"] else "a"])
        return np.asarray((share + ends * spread(share)).clip(0, 1))


class SeverityConfig(BaseModel):
    """The `preprocessing` of the card of a pack that predicts a number."""

    feature_set: int
    column: str = Field(description="Of the manifest, which held the labels.")
    scale: tuple[float, float]
    ages: tuple[float, float]
    models: dict[ModelName, ModelConfig]

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls.model_validate(card.preprocessing)

    def model_for(self, inputs: Inputs) -> ModelName:
        has_speech = inputs.get("speech_cpps_db") is not None
        return "vowel_and_speech" if has_speech and "vowel_and_speech" in self.models else "vowel"

    def check_age(self, age: float | None) -> None:
        """The score does not read it, but a child's voice is no small adult's."""
        youngest, oldest = self.ages
        if age is not None and not youngest - AGE_MARGIN <= min(age, OLDEST) <= oldest + AGE_MARGIN:
            ages = f"{youngest:g} to {oldest:g}" + (" and over" if oldest == OLDEST else "")
            raise withheld("other_age", "The pack learnt only from ages {ages}.", ages=ages)


def spread(share: Any) -> Any:
    """Ratings scatter most in the middle of a scale."""
    return np.sqrt(share * (1 - share))


def file_of(model: ModelName) -> str:
    return f"{model}.onnx"


def check_card(card: Card) -> None:
    config = SeverityConfig.of(card)
    known = {*REPORTED, *FURTHER_REPORTED, *CONDITIONS}
    if "vowel" not in config.models:
        raise ValueError("it has no model for the vowel alone")
    for name, model in config.models.items():
        read = {*model.features, *model.context, *model.limits}
        if config.feature_set != FEATURE_SET or not read <= known:
            raise ValueError("it was trained on features that this release does not compute")
        count = len(model.features)
        outputs = {"share": [1], "contributions": [1, count], "offset": [1]}
        check_shapes(card, count + len(model.context), outputs, file_of(name))


def dysphonia_severity(
    pack: Pack, voice: Assessment[PhonationResult], case: Case[Any]
) -> DysphoniaSeverity:
    result, config = voice.result, SeverityConfig.of(pack.card)
    if result.features is None:
        raise withheld("not_assessable", "The voice was not measured.")
    if result.unscorable:
        raise WithheldError(result.unscorable)
    config.check_age(case.form.age)
    inputs = result.score_inputs
    model = config.models[name := config.model_for(inputs)]
    if beyond := model.beyond_limits(inputs):
        raise withheld("recording_conditions", CONDITIONS[beyond])
    outputs = pack.networks.run(file_of(name), model.row(inputs)[None])
    share, terms, offset = (output[0].astype(float) for output in outputs)
    low, high = config.scale
    usual = 1 / (1 + math.exp(-offset))
    # The terms add up in log-odds. Each gets its share of the step that they make together.
    slope = (share - usual) / terms.sum() if abs(terms.sum()) > 1e-3 else usual * (1 - usual)
    digits = max(1, 3 - math.floor(math.log10(high - low)))
    points = ((high - low) * slope * terms).round(digits + 1).tolist()
    score, typical, *interval = (
        round(float(low + (high - low) * one), digits)
        for one in (share, usual, *model.interval(share, inputs))
    )
    return DysphoniaSeverity(
        score=score,
        interval=(interval[0], interval[1]),
        model=name,
        offset=typical,
        contributions=dict(zip(model.features, points, strict=True)),
        unproven=pack.ref.unproven,
    )
