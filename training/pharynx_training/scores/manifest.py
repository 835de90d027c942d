"""Reads the list of recordings, with who was recorded and what was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from pharynx.analyses.declaration import Form, Sex
from pharynx.analyses.registry import AnyAnalysis
from pharynx.errors import PharynxError, describe_invalid
from pharynx.media.table import Row, read_table
from pharynx_training.request import Request
from pharynx_training.scores.labels import Labels

SEXES: dict[str, Sex] = {
    **dict.fromkeys(("f", "female", "woman"), "female"),
    **dict.fromkeys(("m", "male", "man"), "male"),
    "other": "other",
    **dict.fromkeys(("", "u", "unknown"), "unknown"),
}


@dataclass(frozen=True)
class Entry:
    rows: tuple[Row, ...] = field(compare=False)  # one for each of `paths`
    paths: tuple[Path, ...]
    attachments: dict[str, Path]
    patient: str
    site: str
    form: Form
    value: int | None
    # If there are none, the analysis proposes them.
    spans: list[dict[str, float]] = field(compare=False)

    @property
    def row(self) -> Row:
        return self.rows[0]


def read_manifest(
    request: Request, analysis: AnyAnalysis, labels: Labels, person: Sequence[str] = ("age", "sex")
) -> list[Entry]:
    """An entry for each file. A file has several rows only to list its spans."""
    if request.manifest.is_dir():
        raise PharynxError("bad_table", "Name the CSV file that lists the recordings.")
    entries: dict[tuple[Path, ...], Entry] = {}
    for row in read_table(request.manifest, ["file", "patient_id", *person, labels.column]):
        if row.text("evidence").lower() not in ("", request.evidence):
            raise row.error(f"`evidence` is {row.text('evidence')}, not {request.evidence}.")
        entry = _entry(row, request.manifest.parent, analysis, labels)
        if earlier := entries.get(entry.paths):
            if earlier != entry or not (earlier.spans and entry.spans):
                raise row.error(f"the file is also on {earlier.row.place}.")
            entry = replace(earlier, spans=earlier.spans + entry.spans)
        entries[entry.paths] = entry
    return list(entries.values())


def sex_of(row: Row) -> Sex:
    if (sex := SEXES.get(row.text("sex").lower())) is None:
        raise row.error(f"`sex` is {row.text('sex')!r}. Write female, male, other or unknown.")
    return sex


def _entry(row: Row, folder: Path, analysis: AnyAnalysis, labels: Labels) -> Entry:
    sex = sex_of(row)
    if (age := row.number("age")) is None and "age" in row.cells:
        raise row.error("`age` is empty. Every score is compared with age and sex.")
    own_fields = ["device", *analysis.form.model_fields.keys() - Form.model_fields.keys()]
    try:
        form = analysis.form(age=age, sex=sex, **{n: row.text(n) or None for n in own_fields})
    except ValidationError as error:
        raise row.error(describe_invalid(error.errors())) from error
    times = {name: row.number(name) for name in ("start_s", "peak_s", "end_s")}
    span = {name: time for name, time in times.items() if time is not None}
    return Entry(
        rows=(row,),
        paths=(row.file("file", folder),),
        attachments={n: row.file(n, folder) for n in analysis.attachments if row.text(n)},
        patient=row.text("patient_id", required=True),
        site=row.text("clinic") or row.text("site"),
        form=form,
        value=labels.value(row),
        spans=[span] if span else [],
    )
