"""The Bundle that a caller reads, and the transaction that a FHIR server is sent."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from pharynx.exports.coded import codes
from pharynx.exports.fhir.elements import (
    Json,
    concept,
    identifier,
    name_of,
    present,
    query_for,
    url_of,
)
from pharynx.exports.fhir.resources import IN_ERROR, resources_of, revision_prefix
from pharynx.records import Record

WITHDRAWN = {"status": IN_ERROR, "note": [{"text": "A later review withdrew this."}]}
KEPT_WHEN_WITHDRAWN = "resourceType", "identifier", "category", "code", "subject"


class Filed(NamedTuple):
    """The report of a record, as a server holds it."""

    id: str
    version: str | None
    revision: int
    withdrawn: bool = False
    # By `retraction`, and not by the chart's own staff.
    withdrawn_by_us: bool = False
    subject: Json | None = None

    @classmethod
    def among(cls, reports: Iterable[Json], record_id: str) -> Self | None:
        prefix = revision_prefix(record_id)
        for report in reports:
            for known_as in report.get("identifier", []):
                if (name := known_as.get("value", "")).startswith(prefix):
                    return cls(
                        report["id"],
                        report.get("meta", {}).get("versionId"),
                        int(name.removeprefix(prefix)),
                        withdrawn=report.get("status") in (IN_ERROR, "cancelled"),
                        withdrawn_by_us=report.get("conclusion") == codes.WITHDRAWN.definition,
                        subject=report.get("subject"),
                    )
        return None


def subject_of(record: Record, system: str | None) -> Json:
    return {"type": "Patient", "identifier": present(system=system, value=record.patient_id)}


def collection(record: Record, patient_system: str | None) -> Json:
    subject = subject_of(record, patient_system) if record.patient_id else None
    return {
        "resourceType": "Bundle",
        "type": "collection",
        "timestamp": datetime.now(UTC).isoformat(),
        "entry": [_entry(resource) for resource in resources_of(record, subject)],
    }


def transaction(
    record: Record, earlier: Iterable[Record], subject: Json, filed: Filed | None
) -> Json:
    """Creates what is not `filed`, or updates it. Either changes nothing if the server has been
    sent another revision since it was asked. `earlier` are the revisions that it may hold."""
    report, *others = resources_of(record, subject)
    if filed is None:
        entries = [_created(resource) for resource in (report, *others)]
    else:
        entries = [_replaced(report, filed)]
        resources = _withdrawn(earlier, subject) | {name_of(other): other for other in others}
        for resource in resources.values():
            shared = resource["resourceType"] == "Device"
            entries.append(_created(resource) if shared else _updated(resource))
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries}


def retraction(held: Sequence[Record], filed: Filed) -> Json:
    """Empties all that is `filed`, in the chart where it is. `held` are its possible revisions."""
    record = held[-1]
    report = _emptied(resources_of(record, filed.subject)[0]) | {
        "identifier": [
            identifier(record.id),
            identifier(f"{revision_prefix(record.id)}{filed.revision}"),
        ],
        "status": IN_ERROR,
        "conclusion": codes.WITHDRAWN.definition,
        "conclusionCode": [concept(codes.WITHDRAWN)],
    }
    entries = [_replaced(report, filed), *map(_updated, _withdrawn(held, filed.subject).values())]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries}


def _emptied(resource: Json) -> Json:
    return {name: resource[name] for name in KEPT_WHEN_WITHDRAWN if name in resource}


def _withdrawn(revisions: Iterable[Record], subject: Json | None) -> dict[str, Json]:
    return {
        name_of(old): _emptied(old) | WITHDRAWN
        for revision in revisions
        for old in resources_of(revision, subject)
        if old["resourceType"] in ("Observation", "RiskAssessment")
    }


def _replaced(report: Json, filed: Filed) -> Json:
    guard = filed.version and f'W/"{filed.version}"'
    request = present(method="PUT", url=f"DiagnosticReport/{filed.id}", ifMatch=guard)
    return _entry(report | {"id": filed.id}, request=request)


def _entry(resource: Json, **more: Json) -> Json:
    return {"fullUrl": url_of(resource), "resource": resource, **more}


def _created(resource: Json) -> Json:
    query = query_for(resource["identifier"][0])
    request = {"method": "POST", "url": resource["resourceType"], "ifNoneExist": query}
    return _entry(resource, request=request)


def _updated(resource: Json) -> Json:
    url = f"{resource['resourceType']}?{query_for(resource['identifier'][0])}"
    return _entry(resource, request={"method": "PUT", "url": url})
