"""Puts a record into words."""

from pharynx.analyses.pharyngeal_images.config import POPULATION_PACK
from pharynx.analyses.wrong_input import UNRECOGNISED, lasting_warnings
from pharynx.exports import wording
from pharynx.exports.history import history_of
from pharynx.exports.report import Conclusion, Fact, Report, Section, facts
from pharynx.exports.sections.kinds import SECTIONS
from pharynx.exports.sections.outcomes import outcome_conclusions
from pharynx.exports.wording.findings import Tone
from pharynx.packs.card import ModelRef
from pharynx.records import SIGNED, Record

NO_MODEL = Fact(label="No trained model", value="Fixed rules of signal processing gave the marks.")
IN_ERROR = Conclusion(headline="Entered in error", sentence="There is no result.", tone="caution")
GRAVITY: dict[Tone, int] = {"alert": 2, "caution": 1, "pending": 1, "neutral": 0}


def report_of(record: Record, latest: Record | None = None) -> Report:
    """`latest` is the record as it stands, if `record` is an earlier version of it."""
    kind, section = wording.KINDS[record.kind], section_of(record)
    # Its rate is no finding and is left out, so its evidence would vouch for nothing here.
    models = [model for model in record.models if model.name != POPULATION_PACK]
    return Report(
        record_id=record.id,
        revision=record.revision,
        title=kind.label,
        subtitle=kind.sentence,
        stamp=wording.DEMO_STAMP if record.demo else None,
        review_status=record.review_status,
        standing=_standing(record, latest or record),
        patient=_patient(record),
        signature=_signature(record),
        section=section,
        proposed_note=wording.PROPOSED if section.has_proposed else None,
        models=[_model(model) for model in models] or [NO_MODEL] * bool(record.result),
        history=list(history_of(record)),
        disclaimer=wording.NOT_A_DEVICE,
    )


def section_of(record: Record) -> Section:
    """The gravest conclusion comes first, and among equals the clinician's."""
    if record.withdrawn:
        return Section(conclusions=[IN_ERROR])
    section = SECTIONS[record.kind](record.result) if record.result else Section()
    reasons = [*lasting_warnings(*getattr(record.machine, "reasons", ())), *record.reasons]
    if record.status == "done":
        overruled = (UNRECOGNISED[why.code] for why in lasting_warnings(*reasons))
        found = [*map(Conclusion.of, map(wording.unrecognised, overruled)), *section.conclusions]
    else:
        label, sentence = wording.STATUSES[record.status]
        found = [Conclusion(headline=label, sentence=sentence, tone="caution")]
    found = [*outcome_conclusions(record), *found]
    section.conclusions = sorted(found, key=lambda conclusion: -GRAVITY[conclusion.tone])
    # Where nothing was measured, the reason for that is the reason for the missing score too.
    missing = record.unavailable.items() if record.status == "done" else ()
    section.notes = [
        *(wording.missing_score(record.kind, name, reason) for name, reason in missing),
        *dict.fromkeys(wording.plain(reason.message) for reason in reasons),
        *section.notes,
    ]
    return section


def _standing(record: Record, latest: Record) -> Conclusion:
    label, sentence = wording.REVIEW_STATUSES[latest.review_status]
    if latest.withdrawn:
        return Conclusion(headline=label, sentence=sentence, tone="alert")
    if later := latest.reviews[record.revision :]:
        since = "amended" if any(review.signature for review in later) else "added to"
        sentence = f"This is the record as it was once signed. It has been {since} since."
        return Conclusion(headline="Earlier version", sentence=sentence, tone="alert")
    tone: Tone = "neutral" if record.review_status in SIGNED else "pending"
    return Conclusion(headline=label, sentence=sentence, tone=tone)


def _patient(record: Record) -> list[Fact]:
    return facts(
        {
            "Patient": record.patient_id or "not given",
            "Age": "not given" if record.age is None else f"{round(record.age, 2):g}",
            "Sex": wording.SEXES[record.sex] if record.sex else "not given",
            "Taken on": wording.day(record.taken_on) if record.taken_on else None,
            "Received": wording.moment(record.created_at),
            "Accession": record.accession,
            "Device": record.device,
        }
    )


def _signature(record: Record) -> list[Fact]:
    last = next((review for review in reversed(record.reviews) if review.signature), None)
    if last is None or record.withdrawn:
        return []
    return facts({"Signed by": last.signature, "Signed on": wording.moment(last.created_at)})


def _model(model: ModelRef) -> Fact:
    label, sentence = wording.EVIDENCE[model.evidence]
    return Fact(
        label=f"{model.name} {model.version}",
        value=f"Evidence: {label.lower()}. {sentence}" + f" {wording.UNPROVEN}" * model.unproven,
    )
