"""What the clinician found, as a conclusion."""

from pharynx.exports.report import Conclusion
from pharynx.exports.wording.outcomes import OBSERVED, SCALE_NAMES, observed
from pharynx.records import Record


def outcome_conclusions(record: Record) -> list[Conclusion]:
    outcomes = record.outcomes.model_dump(exclude_none=True)
    if (found := observed(outcomes)) is None:
        return []
    label, sentence, tone = OBSERVED[found.question][found.answer]
    scores = (f" ({scale} {outcomes[of]})" for of, scale in SCALE_NAMES.items() if of in outcomes)
    headline = label + "".join(scores)
    return [Conclusion(headline=headline, sentence=f"{sentence} {source_of(record)}", tone=tone)]


def source_of(record: Record) -> str:
    signed = [review.revision for review in record.reviews if review.signature]
    later = signed and any(r.outcomes and r.revision > signed[-1] for r in record.reviews)
    return f"A clinician recorded this{' after the signature' * bool(later)}."
