"""A stored row as a record: as it stands, or as it stood after an earlier review."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel

from pharynx.analyses.findings import Findings
from pharynx.analyses.registry import ANALYSES
from pharynx.records import WITHDRAWN, Record, ReviewStatus, build_record
from pharynx.store.tables import AnalysisRow, ReviewRow


def stored_findings(row: AnalysisRow) -> dict[str, Any]:
    return row.reviewed_findings or row.findings or {"status": row.status}


def current_findings(row: AnalysisRow) -> Findings:
    return Findings.model_validate(stored_findings(row))


def current_marks(row: AnalysisRow) -> BaseModel | None:
    return marks_in(row.kind, stored_findings(row))


def marks_in(kind: str, findings: dict[str, Any]) -> BaseModel | None:
    stored = findings.get("marks")
    return None if stored is None else ANALYSES[kind].marks.model_validate(stored)


def outcomes_after(reviews: Iterable[ReviewRow]) -> dict[str, Any]:
    """None for one that a review withdrew."""
    return {name: value for r in reviews for name, value in (r.outcomes or {}).items()}


def status_after(reviews: Sequence[ReviewRow]) -> ReviewStatus:
    if any(review.withdraw for review in reviews):
        return WITHDRAWN
    signatures = sum(bool(review.signature) for review in reviews)
    return "amended" if signatures > 1 else "final" if signatures else "preliminary"


def form_at(row: AnalysisRow, revision: int) -> dict[str, Any]:
    form = dict(row.form)
    for review in reversed(row.reviews[revision:]):
        form |= {name: change["before"] for name, change in (review.detail_changes or {}).items()}
    return form


def form_after(row: AnalysisRow, review: ReviewRow) -> dict[str, Any]:
    return row.form | {name: new["after"] for name, new in (review.detail_changes or {}).items()}


def as_record(row: AnalysisRow) -> Record:
    standing: dict[str, Any] = {"revision": row.revision, "review_status": row.review_status}
    return _record(row, row.form, stored_findings(row), row.reviews, **standing)


def version_of(row: AnalysisRow, revision: int) -> Record:
    """That review must have been loaded with its result."""
    return _after(row, form_at(row, revision), row.reviews[:revision])


def with_unsaved(row: AnalysisRow, review: ReviewRow) -> Record:
    return _after(row, form_after(row, review), [*row.reviews, review])


def _after(row: AnalysisRow, form: dict[str, Any], reviews: Sequence[ReviewRow]) -> Record:
    last = reviews[-1]
    standing: dict[str, Any] = {"revision": last.revision, "review_status": status_after(reviews)}
    return _record(row, form, last.findings, reviews, only_signed_results=True, **standing)


def _record(
    row: AnalysisRow,
    form: dict[str, Any],
    findings: dict[str, Any],
    reviews: Sequence[ReviewRow],
    *,
    only_signed_results: bool = False,
    **standing: Any,
) -> Record:
    def entry(review: ReviewRow) -> dict[str, Any]:
        loaded = vars(review)
        wanted = "findings" in loaded and (review.signature or not only_signed_results)
        return {**loaded, "result": review.findings["result"] if wanted else None}

    return build_record(
        row.kind,
        form,
        findings,
        id=row.id,
        created_at=row.created_at,
        finished_at=row.finished_at,
        files=row.files,
        models=row.models,
        demo=row.demo,
        progress=row.progress,
        dicom=row.dicom,
        reanalysis_of=row.reanalysis_of,
        original_id=row.original_id,
        outcomes=outcomes_after(reviews),
        machine=row.findings if standing["revision"] else None,
        reviews=list(map(entry, reviews)),
        **standing,
    )
