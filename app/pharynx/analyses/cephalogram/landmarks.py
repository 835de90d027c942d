"""The landmarks: the 19 of the ISBI 2015 challenge, and two more for the A/N ratio."""

from typing import Literal, get_args

LandmarkName = Literal[
    "S", "N", "Or", "Po", "A", "B", "Pog", "Me", "Gn", "Go", "L1", "U1", "UL", "LL", "Sn", "PogS",
    "PNS", "ANS", "Ar", "Ba", "Ad",
]  # fmt: skip

LANDMARKS: tuple[LandmarkName, ...] = get_args(LandmarkName)
RATIO_LANDMARKS: tuple[LandmarkName, ...] = ("Ba", "Ar", "PNS", "Ad")

LabelOrigin = Literal["clinician", "model-labelled", "simulated"]

TITLES = {
    "Ba": "Basion",
    "Ar": "Articulare",
    "PNS": "Posterior nasal spine",
    "Ad": "Adenoid's greatest convexity",
    "S": "Sella",
    "N": "Nasion",
    "Or": "Orbitale",
    "Po": "Porion",
    "A": "Subspinale",
    "B": "Supramentale",
    "Pog": "Pogonion",
    "Me": "Menton",
    "Gn": "Gnathion",
    "Go": "Gonion",
    "L1": "Lower incisor's tip",
    "U1": "Upper incisor's tip",
    "UL": "Upper lip",
    "LL": "Lower lip",
    "Sn": "Subnasale",
    "PogS": "Soft-tissue pogonion",
    "ANS": "Anterior nasal spine",
}
