"""What goes into and comes out of a VFSS analysis."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from pharynx.analyses.core.marks import Event, State
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.declaration import Form, Input
from pharynx.analyses.vfss.timeline import Timeline

PACK = "vfss"
Unseen = Literal["starts_late", "too_little_barium", "removed_in_review", "not_marked"]
Finding = Literal[
    "needs_review",
    "within_reference",
    "borderline",
    "delayed",
    "no_reference",
    "not_measurable",
    "implausible",
]
# The levels of the IDDSI framework, from 0 to 7.
Consistency = Literal[
    "thin",
    "slightly_thick",
    "mildly_thick",
    "moderately_thick",
    "pureed",
    "minced_and_moist",
    "soft_and_bite_sized",
    "regular",
]
# On the Penetration-Aspiration Scale: from these scores on, material enters the airway, and passes
# below the vocal folds.
PENETRATION_PAS, ASPIRATION_PAS = 2, 6
FrameNumber = Annotated[int, Field(ge=0, strict=True)]
Millilitres = Annotated[float, Field(gt=0, le=500)]


class VfssForm(Form):
    pass


class SwallowChange(Input):
    """A mark's present frame confirms it, another moves it, and null says it cannot be seen.

    A field that is left out stays as it is.
    """

    ramus_frame: FrameNumber | None = None
    hyoid_frame: FrameNumber | None = None
    consistency: Consistency | None = None
    volume_ml: Millilitres | None = None


class VfssCorrections(Input):
    swallows: dict[int, SwallowChange | None] = Field(
        default={}, description="By the swallow's `id`. Null deletes it."
    )
    added: list[SwallowChange] = Field(default=[], max_length=1000)


class VfssOutcomes(Input):
    aspiration: bool | None = Field(default=None, description="As seen anywhere in the study.")
    pas: int | None = Field(
        default=None,
        ge=1,
        le=8,
        strict=True,
        description="The worst on the Penetration-Aspiration Scale.",
    )


class Mark(Event):
    unseen: Unseen | None = None

    def is_at(self, other: Self) -> bool:
        return self.unseen != "not_marked" and super().is_at(other)


class SwallowMarks(BaseModel):
    id: int
    ramus: Mark
    hyoid: Mark
    first_frame: int
    rival_frame: int | None = None
    confidence: float | None = None
    time_resolution_s: float | None = None
    consistency: Consistency | None = None
    volume_ml: float | None = None

    @property
    def frame(self) -> int:
        """Where in the study it is, even if neither mark can be seen."""
        places = self.hyoid.frame, self.ramus.frame, self.first_frame
        return next(place for place in places if place is not None)


class Video(BaseModel):
    width: int = Field(description="Upright and with square pixels, as the viewer shows it.")
    height: int
    timed_by: Literal["file", "caller"]
    timeline: Timeline


class VfssMarks(BaseModel):
    """Stored with the record, so that a review needs neither the video nor the pack."""

    video: Video
    time_resolution_s: float | None
    swallows: list[SwallowMarks] = []
    last_id: int = 0
    unanswered_frames: list[int] = []
    unread_s: list[tuple[float, float]] = []
    # Of each, the frame that is held and the next new one.
    freezes: list[tuple[int, int]] = []
    # The first and last frame of each swallow that looks like slow motion.
    slow_spans: list[tuple[int, int]] = []
    from_clinical_pack: bool = False
    refusal: Reason | None = None


class Swallow(BaseModel):
    id: int = Field(description="Names the swallow in a review. It never changes.")
    frame: int = Field(description="Where a viewer should open it.")
    ramus_frame: int | None = Field(
        description="From 0: the first frame with the bolus's head at the ramus's lower edge."
    )
    hyoid_frame: int | None = Field(description="From 0: the frame where the hyoid's jump begins.")
    ramus_s: float | None
    hyoid_s: float | None
    response_time_s: float | None = Field(
        description="Negative if the hyoid moves first. Null also in a pause or slow motion."
    )
    time_resolution_s: float | None
    ramus_state: State
    hyoid_state: State
    reasons: list[Reason] = Field(description="Why a mark or the time is null or doubtful.")
    confidence: float | None = Field(
        description="The model's, that this is a swallow. Null if a person added it."
    )
    consistency: Consistency | None
    volume_ml: float | None
    finding: Finding
    z_score: float | None = Field(description="Against the reference, once there is a finding.")


class Reference(BaseModel):
    group: Literal["young", "from_65"]
    mean_s: float
    sd_s: float
    upper_limit_s: float = Field(description="The mean and two standard deviations.")


class VfssResult(BaseModel):
    video: Video
    frames: int
    time_resolution_s: float | None = Field(
        description="The time between distinct pictures, which may be several stored frames. "
        "Null if nothing moves."
    )
    swallows: list[Swallow]
    references: list[Reference] = Field(
        description="The one for the patient's age, both if that is unknown, none for a child."
    )
    unread_s: list[tuple[float, float]] = Field(
        description="Stretches that move but show no throat from the side."
    )
