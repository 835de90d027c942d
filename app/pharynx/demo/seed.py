"""Seeds a new demo through the same ingest, queue and reviews as any upload."""

import io
import time
from datetime import timedelta
from pathlib import Path

import sqlalchemy as sa

from pharynx.analyses.pack_checks import SCORERS, SHIPPED, admit
from pharynx.analyses.registry import ANALYSES
from pharynx.demo.visits import CLINICIAN, SAMPLES, VISITS, Visit
from pharynx.errors import PharynxError
from pharynx.packs.pack import shipped_folder
from pharynx.packs.registry import PackRegistry
from pharynx.records import Record, ReviewRequest
from pharynx.roles import Role
from pharynx.services.ingest import uploads
from pharynx.services.records import access, reviews
from pharynx.services.service import Service
from pharynx.settings import Settings
from pharynx.store.auth.keys import Caller
from pharynx.store.records.analyses import UNFINISHED
from pharynx.store.tables import AnalysisRow, ReviewRow, now

FILLED_MARKER = "samples-added"
CALLER = Caller("demo-samples", CLINICIAN, Role.REVIEW)
POLL_SECONDS = 0.05


def is_filled(settings: Settings) -> bool:
    return (settings.data_dir / FILLED_MARKER).exists()


def fill(service: Service) -> None:
    """If it was interrupted, it goes on from where it stopped."""
    if not service.settings.demo:
        raise PharynxError("bad_data_dir", "Samples are added only to the demo.")
    _install_packs(service.settings)
    service.store.keys.ensure_placeholder(CALLER)
    record_ids = [_submit(service, visit) for visit in VISITS]
    for visit, record_id in zip(VISITS, record_ids, strict=True):
        _review(service, visit, _finished(service, record_id))
        _backdate(service.store.engine, record_id, visit.days_ago)
    (service.settings.data_dir / FILLED_MARKER).touch()


def _install_packs(settings: Settings) -> None:
    def check(copy: Path) -> None:
        admit(copy, settings)

    pack_registry = PackRegistry(settings.data_dir)
    chosen_already = {event.name for event in pack_registry.history().events}
    for name in sorted(SCORERS.keys() - SHIPPED - chosen_already):
        pack_registry.install(shipped_folder("demo") / name, check)


def _submit(service: Service, visit: Visit) -> str:
    analysis = ANALYSES[visit.kind]
    form = analysis.form(**visit.form, device="Simulated sample")
    files = [io.BytesIO((SAMPLES / name).read_bytes()) for name in visit.files]
    attached = {
        n: io.BytesIO((SAMPLES / name).read_bytes()) for n, name in visit.attachments.items()
    }
    key = " ".join(visit.files)
    return uploads.submit(service, CALLER, analysis, form, files, attached, key).id


def _finished(service: Service, record_id: str) -> Record:
    while service.store.analyses.status(record_id) in UNFINISHED:
        time.sleep(POLL_SECONDS)
    return access.record(service.store, CALLER, record_id)


def _review(service: Service, visit: Visit, record: Record) -> None:
    if record.status == "failed":
        return
    for step in visit.steps[record.revision :]:
        request = ReviewRequest(
            revision=record.revision,
            marks=step.marks(record.result),
            outcomes=step.outcomes,
            note=step.note,
            signature=CLINICIAN,
        )
        record = reviews.review(service, CALLER, record.id, request)


def _backdate(engine: sa.Engine, record_id: str, days: int) -> None:
    then = now() - timedelta(days=days)
    with engine.begin() as connection:
        analysis = sa.update(AnalysisRow).filter_by(id=record_id)
        connection.execute(analysis.values(created_at=then, finished_at=then))
        its_reviews = sa.update(ReviewRow).filter_by(analysis_id=record_id)
        connection.execute(its_reviews.values(created_at=then))
