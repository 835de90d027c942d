"""A clinician's CAPE-V and GRBAS ratings of a voice, in words and codes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pharynx.analyses.core.measures import Code
from pharynx.analyses.core.report import Conclusion
from pharynx.exports import wording

OF_HOARSENESS = "A rating describes the sound of the voice, and says nothing of aspiration."
GRBAS_WORDS = "normal", "slight", "moderate", "severe"


class Scale(NamedTuple):
    name: str
    # By outcome. The first is the rating of the whole voice.
    attributes: Mapping[str, str]
    limits: str
    show: Callable[[float], str]

    def told(self, ratings: Mapping[str, float]) -> str:
        values = (f"{self.attributes[name]} {self.show(value)}" for name, value in ratings.items())
        return f"{self.name} {', '.join(values)}"


SCALES = (
    Scale(
        "CAPE-V",
        {
            "capev_severity": "overall severity",
            "capev_roughness": "roughness",
            "capev_breathiness": "breathiness",
            "capev_strain": "strain",
        },
        "from 0 to 100",
        lambda value: f"{wording.outcome(value)} of 100",
    ),
    Scale(
        "GRBAS",
        {
            "grbas_g": "grade",
            "grbas_r": "roughness",
            "grbas_b": "breathiness",
            "grbas_a": "asthenia",
            "grbas_s": "strain",
        },
        "from 0 (normal) to 3 (severe)",
        lambda value: f"{value} ({GRBAS_WORDS[int(value)]})",
    ),
)
CODES = {
    # DICOM fits 16 characters.
    name: Code(
        name.replace("_", "-").replace("breathiness", "breathy"),
        f"{scale.name} {attribute}",
        f"As a clinician heard the voice, {scale.limits}.",
    )
    for scale in SCALES
    for name, attribute in scale.attributes.items()
}


def rating_conclusion(ratings: Mapping[str, float], source: str) -> Conclusion:
    """The headline has each scale's first rating, and its worst if that is another."""
    leading, whole = [], []
    for scale in SCALES:
        if given := {name: ratings[name] for name in scale.attributes if name in ratings}:
            chosen = next(iter(given)), max(given, key=given.__getitem__)
            leading.append(scale.told({name: given[name] for name in chosen}))
            whole.append(scale.told(given))
    rest = "" if whole == leading else f"{'; '.join(whole)}. "
    return Conclusion(
        headline=f"Hoarseness by ear: {'; '.join(leading)}",
        sentence=f"{rest}{OF_HOARSENESS} {source}",
        # Never an alert, so that hoarseness cannot hide a finding about the airway.
        tone="caution" if any(ratings.values()) else "neutral",
    )
