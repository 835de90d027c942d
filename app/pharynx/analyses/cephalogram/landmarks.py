"""The landmarks: the 19 of the ISBI 2015 challenge, and two more for the A/N ratio."""

from typing import Literal, get_args

LandmarkName = Literal[
    "S", "N", "Or", "Po", "A", "B", "Pog", "Me", "Gn", "Go", "L1", "U1", "UL", "LL", "Sn", "PogS",
    "PNS", "ANS", "Ar", "Ba", "Ad",
]  # fmt: skip

LANDMARKS: tuple[LandmarkName, ...] = get_args(LandmarkName)
RATIO_LANDMARKS: tuple[LandmarkName, ...] = ("Ba", "Ar", "PNS", "Ad")

LabelOrigin = Literal["clinician", "model-labelled", "simulated"]
