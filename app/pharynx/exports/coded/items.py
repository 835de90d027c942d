"""What a record states, in codes, apart from how FHIR or DICOM lays it out."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pharynx.analyses.core.measures import Code, ReferenceRange
from pharynx.analyses.core.units import Unit
from pharynx.packs.card import ModelRef


class Missing(NamedTuple):
    """Stands where a value would. It never means that all is well."""

    why: Code
    sentence: str


@dataclass(frozen=True)
class Item:
    """A number in its unit, or a finding."""

    code: Code
    value: float | Code | Missing
    unit: Unit | None = None
    # It rests on marks that no clinician has confirmed.
    proposed: bool = False
    limits: list[ReferenceRange] = field(default_factory=list)
    # What has meaning only beside this value, such as the ends of its interval.
    components: list["Item"] = field(default_factory=list)
    caveat: str = ""


@dataclass(frozen=True)
class Group:
    """What is stated of the upload, of one swallow or by one score. No code is in it twice."""

    # The same from one revision to the next.
    key: str
    # Empty for the whole upload.
    label: str
    items: list[Item]
    notes: list[str] = field(default_factory=list)
    # Those behind it. With none, fixed rules of signal processing are; with None, no software is.
    models: list[ModelRef] | None = None
    # For a score: each outcome, with its likelihood from 0 to 1.
    prediction: dict[Code, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Coded:
    procedure: Code
    # The clinician's outcomes, if any, the whole upload's, each swallow's, and each score's.
    groups: list[Group]
    # The main result rests on marks that no clinician has confirmed.
    proposed: bool
    conclusion: str
    notes: list[str]
    demo: bool
