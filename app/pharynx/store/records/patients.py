"""Which records are a patient's."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from pharynx.records import WITHDRAWN
from pharynx.store.tables import AnalysisRow, patient_key


def records_of(engine: sa.Engine, patient_ids: Collection[str]) -> list[str]:
    """Oldest first."""
    theirs = AnalysisRow.patient_id.in_(patient_ids)
    # A DICOM upload from before 0.4.0 may name nobody, while its re-analysis read the file's id.
    named: sa.CompoundSelect[str] = sa.union(
        sa.select(AnalysisRow.id).where(theirs), sa.select(AnalysisRow.reanalysis_of).where(theirs)
    )
    query = sa.select(AnalysisRow.id).where(
        AnalysisRow.id.in_(named), sa.func.coalesce(theirs, sa.true())
    )
    with engine.connect() as connection:
        return list(connection.scalars(query.order_by(AnalysisRow.position)))


def similar_ids(
    engine: sa.Engine, patient_ids: Collection[str], **equal: str
) -> dict[str, list[str]]:
    """For each id, the others in use that may be the same patient's, mistyped."""
    in_use = _stored(patient_ids).filter_by(**equal).where(AnalysisRow.review_status != WITHDRAWN)
    by_key = defaultdict(set)
    with engine.connect() as connection:
        for stored in connection.scalars(in_use):
            by_key[patient_key(stored)].add(stored)
    return {one: sorted(by_key[patient_key(one)] - {one}) for one in patient_ids}


def spellings(engine: sa.Engine, patient_id: str) -> list[str]:
    """The other stored ids that differ from this one only in case or spaces."""
    with engine.connect() as connection:
        stored = set(connection.scalars(_stored([patient_id]))) - {patient_id}
    return sorted(one for one in stored if _folded(one) == _folded(patient_id))


def _stored(patient_ids: Collection[str]) -> sa.Select[Any]:
    alike = AnalysisRow.patient_key.in_(set(map(patient_key, patient_ids)))
    return sa.select(AnalysisRow.patient_id).where(alike).distinct()


def _folded(patient_id: str) -> str:
    return "".join(unicodedata.normalize("NFKC", patient_id).casefold().split())
