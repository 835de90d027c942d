"""What a record states, in codes, apart from how FHIR or DICOM lays it out."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pharynx.exports.coded.codes import Code, Unit
from pharynx.packs.card import ModelRef


class Missing(NamedTuple):
    """Stands where a value would. It never means that all is well."""

    why: Code
    sentence: str


class Limit(NamedTuple):
    """The upper limit of a reference, in the unit of its measurement."""

    high: float
    applies_to: str


@dataclass(frozen=True)
class Finding:
    code: Code
    value: Code | Missing


@dataclass(frozen=True)
class Measurement:
    code: Code
    unit: Unit
    value: float | Missing
    limits: tuple[Limit, ...] = ()
    # What has meaning only beside this value, such as the ends of its interval.
    details: tuple["Measurement | Finding", ...] = ()


@dataclass(frozen=True)
class Group:
    """What is stated of the whole upload, or of one swallow. No code is in it twice."""

    # The same from one revision to the next.
    key: str
    # Empty for the whole upload.
    label: str
    measurements: list[Measurement]
    findings: list[Finding] = field(default_factory=list)
    # The values rest on marks that no clinician has confirmed.
    proposed: bool = False
    notes: list[str] = field(default_factory=list)
    # No software had a part in these.
    by_clinician: bool = False


@dataclass(frozen=True)
class Prediction:
    # Each outcome, with its likelihood from 0 to 1.
    outcomes: dict[Code, float]
    model: ModelRef


@dataclass(frozen=True)
class Coded:
    procedure: Code
    # The clinician's outcomes, if any, the whole upload's, each swallow's, and last the score's.
    groups: list[Group]
    # Set where the score's group holds a score.
    prediction: Prediction | None
    # Those that placed the marks. With none, fixed rules of signal processing did.
    models: list[ModelRef]
    conclusion: str
    notes: list[str]
    demo: bool

    @property
    def proposed(self) -> bool:
        return any(group.proposed for group in self.groups)
