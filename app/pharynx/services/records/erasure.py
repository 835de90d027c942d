"""An administrator erases a record, or all of a patient's."""

from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import Literal

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.store.auth.keys import Caller
from pharynx.store.database.outages import OUTAGES
from pharynx.store.erasure import BATCH
from pharynx.store.records import patients
from pharynx.store.records.loading import History

Similar = Literal["erase", "keep"]


def erase_record(service: Service, caller: Caller, record_id: str, with_copies: bool) -> None:
    access.require(caller, Role.ADMIN)
    analyses = service.store.analyses
    # Asked first, as an id that no record has must never be used as a folder's name.
    if (row := analyses.find(History.OUTCOMES, id=record_id)) is None:
        raise access.no_such_record()
    copies = analyses.copies(row, History.OUTCOMES) if with_copies else []
    if not _erase(service, caller, [row.id, *(copy.id for copy in copies)], "request"):
        raise access.no_such_record()


def erase_patient(
    service: Service, caller: Caller, patient_id: str, similar: Similar | None
) -> list[str]:
    """The ids of the records that were erased."""
    access.require(caller, Role.ADMIN)
    engine = service.store.engine
    others = [] if similar == "keep" else patients.spellings(engine, patient_id)
    # Only the site knows whether `ab12` is a slip for `AB12`, or somebody else.
    if others and similar is None:
        examples = [one for other in others for one in patients.records_of(engine, [other])[-1:]]
        raise PharynxError(
            "similar_ids",
            "Nothing was erased, as other ids differ from this one only in case or spaces. Look at "
            f"a record of each: {', '.join(examples)}. Then set `similar` to `erase` if they are "
            "the same patient's, or else to `keep`.",
            HTTPStatus.CONFLICT,
        )
    erased = []
    while record_ids := patients.records_of(engine, [patient_id, *others]):
        erased += _erase(service, caller, record_ids[:BATCH], "patient")
    if erased:
        service.store.erasure.vacuum.run_if_small()
    return erased


def _erase(service: Service, caller: Caller, record_ids: Sequence[str], reason: str) -> list[str]:
    caller.recheck()
    erased = service.store.erasure.erase(record_ids, caller, reason)
    with suppress(*OUTAGES):  # a job that is left finds no record, and ends
        service.worker.queue.cancel(erased)
    return erased
