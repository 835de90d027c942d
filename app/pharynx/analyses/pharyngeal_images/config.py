"""The inference configs of the packs for throat photos."""

from typing import Literal, get_args

from pydantic import BaseModel, PositiveInt

from pharynx.analyses.scoring import SEXES, ScoreConfig, check_shapes, check_threshold
from pharynx.packs.card import Card

GATE_PACK, POPULATION_PACK = "pharyngeal-gate", "population-rate"
GATE_FILE, ENCODER_FILE = "gate.onnx", "encoder.onnx"

# Raise this if the way that a throat is cut out, sized or pooled for a score ever changes.
FEATURE_SET, FEATURES = 1, ["photos"]
SCORE_SIDE = 384

Flaw = Literal["no_pharynx", "out_of_focus", "motion_blur", "too_dark", "too_bright", "fog"]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
BLURS: tuple[Flaw, ...] = "out_of_focus", "motion_blur"
# These hide a blur or mimic one.
BAD_LIGHT: tuple[Flaw, ...] = "too_dark", "too_bright", "fog"


class GateConfig(BaseModel):
    side: PositiveInt


class PopulationConfig(BaseModel):
    country: str
    youngest: int
    oldest: int  # stands for all who are older, too


def check_card(card: Card) -> None:
    if card.name == GATE_PACK:
        side = GateConfig.model_validate(card.preprocessing).side
        if _input_of(card, GATE_FILE) != [1, 3, side, side]:
            raise ValueError(f"it has no {GATE_FILE} that takes a photo")
        if not all(0 < card.thresholds.get(flaw, 0) < 1 for flaw in FLAWS):
            raise ValueError("it lacks a threshold")
    elif card.name == POPULATION_PACK:
        PopulationConfig.model_validate(card.preprocessing)
        check_shapes(card, 1, {"rates": [1, len(SEXES) + 1]})
    else:
        _check_score(card)


def _check_score(card: Card) -> None:
    ScoreConfig.of(card).check_features(FEATURE_SET, FEATURES)
    if _input_of(card, ENCODER_FILE) != [1, 3, SCORE_SIDE, SCORE_SIDE]:
        raise ValueError(f"it has no {ENCODER_FILE} that takes a photo")
    ((_, channels, _, _),) = card.files[ENCODER_FILE].outputs.values()
    outputs = {"risk": [1], "photos_risk": [1], "gradient": [1, int(channels)]}
    check_shapes(card, int(channels) + 2, outputs)
    check_threshold(card)


def _input_of(card: Card, file: str) -> list[int | str] | None:
    return card.files[file].inputs.get("input") if file in card.files else None
