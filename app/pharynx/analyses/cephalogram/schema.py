"""What goes into and comes out of a cephalogram analysis."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from pharynx.analyses.cephalogram.landmarks import LabelOrigin, LandmarkName
from pharynx.analyses.core.marks import Point
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.declaration import Form, Input
from pharynx.media.picture import Scale

PACK = "cephalogram"
Finding = Literal["needs_review", "normal", "borderline", "hypertrophy"]
MmPerPx = Annotated[float, Field(ge=0.001, le=10)]


class CephalogramForm(Form):
    mm_per_px: MmPerPx | None = Field(
        default=None, description="The width of a pixel, if known. It overrides the file's."
    )


class Position(Input):
    x: float
    y: float


class CephalogramCorrections(Input):
    landmarks: dict[LandmarkName, Position | None] = Field(
        default={},
        description="A point's present position confirms it, another moves it, null deletes it.",
    )
    mm_per_px: MmPerPx | None = Field(default=None, description="Null withdraws the scale.")


class CephalogramOutcomes(Input):
    adenoid_hypertrophy: bool | None = Field(default=None, description="As found by endoscopy.")


class Frame(BaseModel):
    """The upload as a viewer shows it. (0, 0) is the top left corner of the top left pixel."""

    width: int
    height: int
    pixel_aspect: float = Field(description="A pixel's height over its width.")


class Landmark(Point):
    uncertainty_px: float | None = Field(
        description="The radius that holds the label nine times in ten. Null if a person placed "
        "the point."
    )
    training_labels: LabelOrigin | None = Field(
        description="Who labelled this point in the training films. Null if a person placed it."
    )


class CephalogramMarks(BaseModel):
    """Stored with the record, so that a review needs neither the film nor the pack."""

    image: Frame
    scale: Scale | None
    landmarks: dict[LandmarkName, Landmark] = {}
    interval_factor: float
    from_clinical_pack: bool = False
    refusal: Reason | None = None


class CutOff(BaseModel):
    an_ratio: float
    ages: tuple[int, int] = Field(description="The ages of the children it was studied in.")
    covers_patient: bool | None = Field(description="Null if the age was not given.")
    margin: float | None = Field(
        default=None, description="A ratio within this of the cut-off is `borderline`."
    )


class CephalogramResult(BaseModel):
    image: Frame
    scale: Scale | None
    landmarks: dict[LandmarkName, Landmark]
    adenoid_depth: float | None = Field(default=None, description="A, in pixel widths.")
    nasopharynx_depth: float | None = Field(default=None, description="N, in pixel widths.")
    adenoid_depth_mm: float | None = None
    nasopharynx_depth_mm: float | None = None
    an_ratio: float | None = None
    an_ratio_interval: tuple[float, float] | None = Field(
        default=None,
        description="90%, for the model's distance from its training labels. It leaves out the "
        "labels' own error, and is null once a clinician has confirmed all four points.",
    )
    finding: Finding | None = None
    cut_off: CutOff
