"""A record as FHIR, for a caller or for the FHIR server."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from http import HTTPStatus

from pharynx.errors import PharynxError
from pharynx.exports.fhir.bundles import Filed, collection, retraction, subject_of, transaction
from pharynx.exports.fhir.elements import Json, identifier, query_for
from pharynx.integrations.fhir import SERVER, FhirServer, connected
from pharynx.integrations.http import bad_gateway
from pharynx.records import Record
from pharynx.services.delivery import patient_matching
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.settings import Settings
from pharynx.store.auth.keys import Caller
from pharynx.store.records.loading import History
from pharynx.store.records.versions import as_record
from pharynx.store.tables import AnalysisRow

# Between the record's age and the chart's, which is taken from the year of birth alone.
YEARS_APART = 2


def bundle(service: Service, caller: Caller, record_id: str) -> Json:
    row = access.row_for(service.store, caller, record_id, History.SIGNED)
    service.store.audit.add(caller, "export", row.id, format="fhir", revision=row.revision)
    return collection(as_record(row), _system_of(service, row))


def _system_of(service: Service, row: AnalysisRow) -> str | None:
    """None unless the record could be filed, since a caller may file the Bundle itself."""
    with suppress(PharynxError):
        if (system := service.settings.fhir_patient_system) and patient_matching.for_chart(
            service, row
        ):
            return system
    return None


def deliver(
    settings: Settings, record: Record, earlier: Sequence[Record], born_on: date | None
) -> None:
    with connected(settings) as server:
        subject = _in_chart(server, record, born_on, settings.fhir_patient_system)
        filed = _filed(server, record)
        moves = filed and _is_of_another_patient(filed, record, earlier)
        if filed and filed.withdrawn and not (moves or filed.withdrawn_by_us):
            raise bad_gateway(
                f"{SERVER} has withdrawn the report, and it stays so. Drop this delivery."
            )
        if filed and filed.revision > record.revision:
            raise bad_gateway(f"{SERVER} holds a later revision, {filed.revision}, which is kept.")
        report_status, *_ = server.transact(transaction(record, earlier, subject, filed))
        if filed is None and report_status != HTTPStatus.CREATED:
            raise bad_gateway(f"{SERVER} was sent the report in the meantime. It will be updated.")


def retract(settings: Settings, record: Record, earlier: Sequence[Record]) -> bool:
    """Makes the filed report entered-in-error, if it was withdrawn or is another patient's."""
    if not record.withdrawn and all(old.patient_id == record.patient_id for old in earlier):
        return False
    with connected(settings) as server:
        filed = _filed(server, record)
        if filed is None or filed.withdrawn:
            return False
        if not (record.withdrawn or _is_of_another_patient(filed, record, earlier)):
            return False
        held = [old for old in earlier if old.revision <= filed.revision]
        server.transact(retraction(held or earlier, filed))
    return True


def _filed(server: FhirServer, record: Record) -> Filed | None:
    reports = server.search("DiagnosticReport", query_for(identifier(record.id)))
    return Filed.among(reports, record.id)


def _is_of_another_patient(filed: Filed, record: Record, earlier: Sequence[Record]) -> bool:
    held = (old for old in earlier if old.revision == filed.revision)
    return any(old.patient_id != record.patient_id for old in held)


def _in_chart(server: FhirServer, record: Record, born_on: date | None, system: str | None) -> Json:
    """Not left to a conditional reference, which some servers store without resolving it."""
    subject = subject_of(record, system)
    wanted = subject["identifier"]
    matches = [
        patient
        for patient in server.search("Patient", query_for(wanted))
        # A search may match loosely, and finds records that were merged into another.
        if any(wanted.items() <= known_as.items() for known_as in patient.get("identifier", []))
        and patient.get("active", True)
        and all(link.get("type") != "replaced-by" for link in patient.get("link", []))
    ]
    if len(matches) != 1:
        raise bad_gateway(
            f"{SERVER} has {len(matches)} active Patients with this record's patient id, and "
            "must have one. Check the chart, and PHARYNX_FHIR_PATIENT_SYSTEM."
        )
    if in_chart := matches[0].get("birthDate"):
        _check_birth(record, born_on, in_chart)
    return subject | {"reference": f"Patient/{matches[0]['id']}"}


def _check_birth(record: Record, born_on: date | None, in_chart: str) -> None:
    """It catches mistyped ids, and outside films that name no issuer. A chart may omit the day."""
    if born_on and not born_on.isoformat().startswith(in_chart[:10]):
        raise patient_matching.in_doubt(
            "The Patient with this record's patient id has another birth date than the DICOM "
            "file. Correct the chart, or withdraw the record and send a corrected file."
        )
    years = (record.taken_on or record.created_at).year - int(in_chart[:4])
    if record.age is not None and abs(years - record.age) > YEARS_APART:
        raise patient_matching.in_doubt(
            "The Patient with this record's patient id is of another age. Check the id, the age "
            "and the day it was taken, and correct the record's details."
        )
