"""A VFSS pack's tensor shapes and inference config."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pharynx.packs.card import Card

Floats = NDArray[np.float32]
Run = Callable[[str, Floats], list[Floats]]

LOCATOR, ENCODER, TEMPORAL_HEAD = "locator.onnx", "encoder.onnx", "timer.onnx"

# The encoder takes a block of pictures, with the few before it, and embeds each in FEATURES.
BLOCK, HISTORY, FEATURES = 32, 3, 96
# The temporal head takes SPAN embeddings. Its receptive field is within CONTEXT to either side.
SPAN, CONTEXT = 192, 24
# Its outputs for each picture: the two events, then the two states that they begin.
AT_RAMUS, AT_HYOID, PAST_RAMUS, SWALLOWING = range(4)


class InferenceConfig(BaseModel):
    """The least probability at which each thing counts as seen."""

    lateral_view: float = 0.8
    swallow: float = 0.9
    mark: float = 0.15


def check_card(card: Card) -> None:
    InferenceConfig.model_validate(card.preprocessing)
    if card.files.keys() != {LOCATOR, ENCODER, TEMPORAL_HEAD}:
        raise ValueError("Only packs of the designs `fast` and `simulated` can be served.")
