"""What a report says, apart from how the PDF or the text lays it out."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel

from pharynx.exports.wording import visible
from pharynx.exports.wording.findings import Tone, Verdict
from pharynx.records import ReviewStatus

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]  # left, top, width, height


class Fact(BaseModel):
    label: str
    value: Annotated[str, AfterValidator(visible)]
    # The value rests on marks that no clinician has confirmed.
    proposed: bool = False


def facts(values: dict[str, str | None]) -> list[Fact]:
    return [Fact(label=label, value=value) for label, value in values.items() if value]


class Conclusion(BaseModel):
    headline: str
    sentence: str = ""
    tone: Tone = "neutral"

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(headline=verdict.label, sentence=verdict.sentence, tone=verdict.tone)


class Row(BaseModel):
    cells: list[str]
    proposed: bool = False


class Table(BaseModel):
    title: str
    columns: list[str]
    rows: list[Row]
    note: str = ""
    in_summary: bool = True

    def read(self, row: Row) -> tuple[str, dict[str, str]]:
        """The row's name, and its filled cells by column. A `Value` column needs no name."""
        first, *rest = row.cells
        names = ("" if column == "Value" else column.lower() for column in self.columns[1:])
        cells = {name: cell for name, cell in zip(names, rest, strict=True) if cell}
        return f"{self.columns[0]} {first}" if first.isdigit() else first, cells


class Mark(BaseModel):
    """A dot or a label has one point, a line has its ends, and a box has two opposite corners."""

    shape: Literal["dot", "label", "line", "box"]
    points: list[Point]
    label: str = ""
    proposed: bool = False


class Figure(BaseModel):
    """Marks and `view` are in shares of the picture's width and height."""

    # None for the recording's waveform and spectrogram.
    frame: int | None
    aspect: float
    caption: str
    marks: list[Mark] = []
    view: Rectangle = (0, 0, 1, 1)
    ticks: list[tuple[float, str]] = []
    heat_map: tuple[Rectangle, list[list[float]]] | None = None


class Section(BaseModel):
    """The part that is particular to a kind of analysis."""

    conclusions: list[Conclusion] = []
    measures: list[Fact] = []
    notes: list[str] = []
    figures: list[Figure] = []
    figures_across: int = 1
    legend: str = ""
    tables: list[Table] = []

    @property
    def has_proposed(self) -> bool:
        rows = [row for table in self.tables for row in table.rows]
        return any(fact.proposed for fact in self.measures) or any(row.proposed for row in rows)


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
