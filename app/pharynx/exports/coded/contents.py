"""Puts a record into codes."""

from pharynx.analyses.pharyngeal_images.config import POPULATION_PACK
from pharynx.analyses.registry import ANALYSES
from pharynx.analyses.swallow_sound.schema import Dysphagia
from pharynx.exports import wording
from pharynx.exports.coded import codes
from pharynx.exports.coded.groups import GROUPS_OF, finding, measurement, unmeasured
from pharynx.exports.coded.items import Coded, Finding, Group, Measurement, Missing, Prediction
from pharynx.exports.contents import section_of
from pharynx.exports.sections.outcomes import source_of
from pharynx.exports.wording.outcomes import observed
from pharynx.records import Record

SCORE = "score"
NO_RESULT = {
    "queued": codes.PENDING,
    "running": codes.PENDING,
    "failed": codes.FAILED,
    "not_assessable": codes.NOT_ASSESSABLE,
}


def coded_of(record: Record) -> Coded:
    analysis, section = ANALYSES[record.kind], section_of(record)
    groups = GROUPS_OF[record.kind](record.result) if record.result else []
    proposed = any(group.proposed for group in groups)
    if not _has_result(record):
        groups = [unmeasured(record.kind, _no_result(record), proposed and not record.withdrawn)]
    prediction = None
    if analysis.score:
        scores, prediction = _score(record, analysis.score.outcome, proposed)
        groups.append(scores)
    marking = set(analysis.packs) - {POPULATION_PACK}
    return Coded(
        procedure=codes.PROCEDURES[record.kind],
        groups=[*_outcomes(record), *groups],
        prediction=prediction,
        models=[model for model in record.models if model.name in marking],
        conclusion=" ".join(f"{c.headline}. {c.sentence}".strip() for c in section.conclusions),
        notes=section.notes,
        demo=record.demo,
    )


def _outcomes(record: Record) -> list[Group]:
    outcomes = record.outcomes.model_dump(exclude_none=True)
    if record.withdrawn or (found := observed(outcomes)) is None:
        return []
    scores = [
        Measurement(code, codes.POINTS, outcomes[name])
        for name, code in codes.CLINICAL_SCALES.items()
        if name in outcomes
    ]
    answer = codes.CLINICAL_ANSWERS[found.question][found.answer]
    findings = [Finding(codes.CLINICAL_QUESTIONS[found.question], answer)]
    label, notes = "Clinician's finding", [source_of(record)]
    return [Group("outcome", label, scores, findings, notes=notes, by_clinician=True)]


def _has_result(record: Record) -> bool:
    return record.status == "done" and not record.withdrawn


def _no_result(record: Record) -> Missing:
    if record.withdrawn:
        return Missing(codes.WITHDRAWN, codes.WITHDRAWN.definition)
    why = NO_RESULT[record.status]
    reasons = (wording.plain(reason.message) for reason in record.reasons)
    return Missing(why, " ".join([why.definition, *reasons]))


def _score(record: Record, name: str, proposed: bool) -> tuple[Group, Prediction | None]:
    kind, label = record.kind, wording.SCORES[name]
    score = getattr(record.result, name) if _has_result(record) else None
    if score is None:
        if _has_result(record):
            reason = record.unavailable.get(name, "")
            missing = Missing(codes.NO_SCORE, wording.missing_score(kind, name, reason).strip())
        else:
            missing = _no_result(record)
        return Group(SCORE, label, [], [Finding(codes.QUESTIONS[kind], missing)]), None
    if isinstance(score, Dysphagia):
        like, shares = "probability", score.probabilities.items()
        values = [measurement(f"{name}_{grade}", share, like=like) for grade, share in shares]
        outcomes = {codes.ANSWERS[kind][grade]: share for grade, share in shares}
    else:
        like = "score"
        values = [measurement(name, score.score, like=like)]
        outcomes = {codes.OUTCOMES[name]: score.score}
    if score.threshold is not None:
        values.append(measurement("threshold", score.threshold, like=like))
    model = next(model for model in record.models if model.name not in ANALYSES[kind].packs)
    notes = [f"{codes.UNPROVEN.meaning}. {wording.UNPROVEN}"] if model.unproven else []
    group = Group(SCORE, label, values, [finding(kind, score.finding)], proposed, notes)
    return group, Prediction(outcomes, model)
