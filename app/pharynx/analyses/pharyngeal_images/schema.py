"""The marks, corrections and result of a set of throat photos."""

from typing import Literal

from pydantic import BaseModel, Field, StrictBool

from pharynx.analyses.core.marks import Outline
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.declaration import Input

SCORED_PHOTOS = 3
SMALLEST_THROAT_PX = 64


class Box(Input):
    """In pixels of the photo as a viewer shows it, from the top left corner."""

    x: float = Field(ge=0)
    y: float = Field(ge=0)
    width: float = Field(gt=0)
    height: float = Field(gt=0)


class PhotoMark(BaseModel):
    file: int = Field(description="The upload that it came from, counted from 0.")
    frame: int | None = Field(description="For a video: the frame taken, counted from 0.")
    time_s: float | None = Field(description="For a video with timing: when that frame shows.")
    width: int
    height: int
    throat: Box = Field(description="The part that was judged, and that a score would read.")
    accepted: bool
    reasons: list[Reason] = Field(
        description="What the gate found wrong, with what to do again. A review leaves them."
    )
    quality: float = Field(description="The gate's rank among photos. It is no clinical measure.")
    state: Literal["proposed", "confirmed", "changed"] = "proposed"

    @property
    def outline(self) -> Outline:
        box = self.throat
        corners = [(box.x, box.y), (box.x + box.width, box.y + box.height)]
        state = "placed" if self.state == "changed" else self.state
        return Outline(points=corners, state=state)


class PopulationRate(BaseModel):
    share: float
    note: str


class PhotoMarks(BaseModel):
    images: list[PhotoMark]
    # Kept here so that a review, even after an upgrade, leaves the figure as it was.
    population: PopulationRate | None = None


class Decision(Input):
    index: int = Field(ge=0, description="The photo's place in `images`.")
    accepted: StrictBool
    throat: Box | None = Field(default=None, description="Left as it is if not given.")


class PhotoCorrections(Input):
    images: list[Decision] = Field(
        min_length=1, description="Repeating the gate's verdict confirms it."
    )


class PhotoOutcomes(Input):
    hypertension: StrictBool | None = Field(
        default=None, description="A history of hypertension, or medication for it."
    )


class Photo(PhotoMark):
    scored: bool = Field(default=False, description="Whether `hypertension` was read from it.")
    heat_map: list[list[float]] | None = Field(
        default=None,
        description="Grad-CAM over `throat`, by row and column, from 0 to 1. The scored photos "
        "share one scale. It shows what raised the score, not where a disease is.",
    )


class Hypertension(BaseModel):
    score: float = Field(description="From the photos, age and sex.")
    photos_score: float = Field(description="From the photos alone.")
    threshold: float
    finding: Literal["above_threshold", "below_threshold", "needs_review"]
    unproven: bool


class PhotosResult(BaseModel):
    images: list[Photo] = Field(description="In upload order. A video gives up to three.")
    hypertension: Hypertension | None = None
    population_rate: float | None = Field(
        default=None,
        description="Context, not this patient's result: the share of US adults of this age and "
        "sex who have been told that they have hypertension.",
    )
    population_rate_note: str | None = Field(
        default=None, description="The sentence to show wherever `population_rate` is shown."
    )
