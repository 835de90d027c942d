"""What a report says, apart from how the PDF or the text lays it out."""

from pydantic import BaseModel

from pharynx.analyses.core.report import Conclusion, Fact, Section
from pharynx.records import ReviewStatus


class Entry(BaseModel):
    """A review. `facts` hold what people typed, each apart from Pharynx's own words."""

    time: str
    action: str
    facts: list[Fact]


class Report(BaseModel):
    record_id: str
    revision: int
    title: str
    subtitle: str
    stamp: str | None
    review_status: ReviewStatus
    standing: Conclusion
    patient: list[Fact]
    signature: list[Fact]
    section: Section
    proposed_note: str | None
    models: list[Fact]
    history: list[Entry]
    disclaimer: str
