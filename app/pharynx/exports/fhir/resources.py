"""A record's DiagnosticReport, Observations, RiskAssessment and Devices."""

import base64
from collections.abc import Iterator

from pharynx.exports import wording
from pharynx.exports.coded import Finding, Group, Measurement, Missing, Prediction, coded_of, codes
from pharynx.exports.coded.codes import Code
from pharynx.exports.contents import NO_MODEL, report_of
from pharynx.exports.fhir.elements import (
    Json,
    coding,
    concept,
    identifier,
    present,
    quantity,
    reference,
    standard,
)
from pharynx.exports.summary import as_text
from pharynx.packs.card import ModelRef
from pharynx.records import Record

X_RAYS = "cephalogram", "vfss"
IN_ERROR = "entered-in-error"
UNREVIEWABLE = {"queued": "registered", "running": "registered", "failed": "cancelled"}
ABSENT_REASONS = {
    codes.PENDING: "temp-unknown",
    codes.NEEDS_REVIEW: "temp-unknown",
    codes.FAILED: "error",
    codes.WITHDRAWN: "error",
    codes.NOT_ASSESSABLE: "unknown",
    codes.NOT_MEASURABLE: "unknown",
    codes.NOT_APPLICABLE: "not-applicable",
    codes.NO_SCORE: "not-performed",
}


def revision_prefix(record_id: str) -> str:
    """With the revision's number, it is the report's second identifier."""
    return f"{record_id}/revision/"


def resources_of(record: Record, subject: Json | None) -> list[Json]:
    """The report comes first. Each has an identifier that stays the same through reviews."""
    return _Resources(record, subject).all()


class _Resources:
    def __init__(self, record: Record, subject: Json | None) -> None:
        self._record, self._subject, self._coded = record, subject, coded_of(record)
        self._effective = (record.taken_on or record.created_at).isoformat()
        issued = record.reviews[-1].created_at if record.reviews else record.finished_at
        self._issued = issued and issued.isoformat()

    def all(self) -> list[Json]:
        coded, prediction = self._coded, self._coded.prediction
        devices = [_device(model) for model in coded.models] or [_rules()]
        marker = devices[0] if self._record.result else None
        observations: list[Json] = []
        risks = []
        for group in coded.groups:
            if prediction and group is coded.groups[-1]:
                devices.append(_device(prediction.model))
                scores = list(self._observations(group, devices[-1], prediction.model.unproven))
                observations += scores
                risks.append(self._risk(prediction, group, scores))
            else:
                measured = group.measurements and not group.by_clinician
                observations += self._observations(group, marker if measured else None)
        return [self._report(observations), *observations, *risks, *(devices if marker else [])]

    def _resource(self, resource_type: str, name: str, unproven: bool = False) -> Json:
        record = self._record
        # Servers keep old tags through an update, so only what cannot change is one.
        tags = [coding(codes.DEMO)] * record.demo + [coding(codes.UNPROVEN)] * unproven
        return present(
            resourceType=resource_type,
            meta=present(security=[standard("v3-ActReason", "HTEST")] * record.demo, tag=tags),
            identifier=[identifier(name)],
            status=IN_ERROR
            if record.withdrawn
            else UNREVIEWABLE.get(record.status, record.review_status),
            subject=self._subject,
        )

    def _report(self, observations: list[Json]) -> Json:
        record, coded = self._record, self._coded
        answers = {
            found.value: f"{found.code.meaning}: {found.value.meaning}"
            for group in coded.groups
            for found in group.findings
            if isinstance(found.value, Code)
        }
        signers = [review.signature for review in record.reviews if review.signature]
        unproven = bool(coded.prediction and coded.prediction.model.unproven)
        study_uid = record.dicom and record.dicom.study_uid
        summary = base64.b64encode(as_text(report_of(record)).encode()).decode()
        sentences = [
            *[f"{wording.DEMO_STAMP}."] * coded.demo,
            coded.conclusion,
            *[codes.PROPOSED.meaning + "."] * coded.proposed,
            *coded.notes,
            wording.NOT_A_DEVICE,
        ]
        return self._resource("DiagnosticReport", record.id, unproven) | present(
            identifier=[
                identifier(record.id),
                identifier(f"{revision_prefix(record.id)}{record.revision}"),
            ],
            basedOn=[_order(record.accession)] if record.accession else None,
            category=[{"coding": [standard("v2-0074", "RAD" if record.kind in X_RAYS else "OTH")]}],
            code=concept(coded.procedure),
            effectiveDateTime=self._effective,
            issued=self._issued,
            resultsInterpreter=[{"type": "Practitioner", "display": name} for name in signers[-1:]],
            imagingStudy=[_study(study_uid)] if study_uid else None,
            result=[reference(observation) for observation in observations],
            conclusion=" ".join(filter(None, sentences)),
            conclusionCode=[concept(answer, text) for answer, text in answers.items()],
            presentedForm=[{"contentType": "text/plain; charset=utf-8", "data": summary}],
        )

    def _observations(
        self, group: Group, device: Json | None, unproven: bool = False
    ) -> Iterator[Json]:
        record = self._record
        sources: list[Json] = []
        category = standard("observation-category", "imaging" if record.kind in X_RAYS else "exam")
        items: list[Measurement | Finding] = [*group.measurements, *group.findings]
        for item in items:
            name = f"{record.id}/{group.key}/{item.code.value}"
            text = ": ".join(dict.fromkeys(filter(None, (group.label, item.code.meaning))))
            observation = self._resource("Observation", name, unproven) | present(
                category=[{"coding": [category]}],
                code=concept(item.code, text),
                effectiveDateTime=self._effective,
                issued=self._issued,
                **_value(item),
                note=self._notes(group),
                method=concept(codes.PROPOSED) if group.proposed else None,
                device=device and reference(device),
                **(_context(item) if isinstance(item, Measurement) else {"derivedFrom": sources}),
            )
            if isinstance(item, Measurement) and not sources:
                sources = [reference(observation)]
            yield observation

    def _risk(self, prediction: Prediction, group: Group, scores: list[Json]) -> Json:
        model, verdict = prediction.model, group.findings[0].value
        # With several grades, the finding is one of the outcomes and no level of its risk.
        graded = len(prediction.outcomes) > 1
        level = concept(verdict) if isinstance(verdict, Code) and not graded else None
        risk = self._resource("RiskAssessment", f"{self._record.id}/risk", model.unproven)
        return risk | present(
            subject=self._subject or {"type": "Patient", "display": "Not given"},
            method={"text": f"{model.name} {model.version}"},
            code=concept(group.findings[0].code),
            occurrenceDateTime=self._issued,
            basis=[reference(observation) for observation in scores],
            prediction=[
                present(
                    outcome=concept(outcome),
                    # R4 takes a percentage here, which many readers do not expect.
                    probabilityDecimal=round(100 * share, 2),
                    qualitativeRisk=level,
                    rationale=f"{share:.2%}, among patients like those that the model learnt from.",
                )
                for outcome, share in prediction.outcomes.items()
            ],
            note=self._notes(group),
        )

    def _notes(self, group: Group) -> list[Json]:
        notes = [
            *[wording.DEMO_STAMP] * self._coded.demo,
            *[codes.PROPOSED.definition] * group.proposed,
            *group.notes,
        ]
        return [{"text": note} for note in notes]


def _value(item: Measurement | Finding) -> Json:
    if isinstance(item.value, Missing):
        why, sentence = item.value
        reason = standard("data-absent-reason", ABSENT_REASONS[why])
        return {"dataAbsentReason": {"coding": [reason, coding(why)], "text": sentence}}
    if isinstance(item, Measurement):
        return {"valueQuantity": quantity(item.value, item.unit)}
    return {"valueCodeableConcept": concept(item.value)}


def _context(measurement: Measurement) -> Json:
    return {
        "referenceRange": [
            {"high": quantity(high, measurement.unit), "appliesTo": [{"text": people}]}
            for high, people in measurement.limits
        ],
        "component": [{"code": concept(part.code), **_value(part)} for part in measurement.details],
    }


def _order(accession: str) -> Json:
    number = {"type": {"coding": [standard("v2-0203", "ACSN")]}, "value": accession}
    return {"type": "ServiceRequest", "identifier": number}


def _study(uid: str) -> Json:
    known_as = {"system": "urn:dicom:uid", "value": f"urn:oid:{uid}"}
    return {"type": "ImagingStudy", "identifier": known_as}


def _device(model: ModelRef) -> Json:
    evidence = [codes.EVIDENCE[model.evidence], *[codes.UNPROVEN] * model.unproven]
    return {
        "resourceType": "Device",
        "identifier": [identifier(f"model/{model.sha256}")],
        "deviceName": [{"name": f"Pharynx {model.name}", "type": "model-name"}],
        "version": [{"value": model.version}],
        "property": [
            {"type": concept(codes.EVIDENCE_KIND), "valueCode": list(map(concept, evidence))}
        ],
        "note": [{"text": wording.NOT_A_DEVICE}],
    }


def _rules() -> Json:
    return {
        "resourceType": "Device",
        "identifier": [identifier("model/none")],
        "deviceName": [{"name": "Pharynx signal processing", "type": "model-name"}],
        "note": [{"text": NO_MODEL.value}, {"text": wording.NOT_A_DEVICE}],
    }
