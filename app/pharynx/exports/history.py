"""A record's reviews in words, with what each amendment changed."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from pharynx.exports import wording
from pharynx.exports.report import Entry, Section, facts
from pharynx.exports.sections.kinds import SECTIONS
from pharynx.records import Change, Record, Review


def history_of(record: Record) -> Iterator[Entry]:
    signed: Review | None = None
    for review in record.reviews:
        told = {
            "By": review.signature or review.reviewer,
            "Account": None if review.signature in (None, review.reviewer) else review.reviewer,
            "Note": review.note,
        }
        for name, change in (review.detail_changes or {}).items():
            told[wording.DETAILS[name]] = _corrected(name, change)
        if review.signature and signed:
            told["Changes"] = _changes(record.kind, signed.result, review.result)
        for name, value in (review.outcomes or {}).items():
            told[wording.OUTCOMES[name]] = wording.outcome(value)
        action = _action(review, signed is not None)
        yield Entry(time=wording.moment(review.created_at), action=action, facts=facts(told))
        signed = review if review.signature else signed


def _action(review: Review, after_signing: bool) -> str:
    if review.withdraw:
        return "Withdrawn"
    if review.signature:
        return "Amended" if after_signing else "Signed"
    if after_signing:
        return "Added after signing"
    if review.marks:
        return "Marks reviewed"
    return "Details corrected" if review.detail_changes else "Added"


def _corrected(name: str, change: Change) -> str:
    def shown(value: Any) -> str:
        if value is None:
            return "not given"
        if name == "taken_on":
            return wording.day(date.fromisoformat(value))
        return wording.SEXES[value] if name == "sex" else f"{round(value, 2):g}"

    # A mistyped number may be another patient's, which has no place in this one's chart.
    if name in ("patient_id", "accession"):
        return "corrected"
    return f"was {shown(change.before)}, now {shown(change.after)}"


def _changes(kind: str, earlier: Any, later: Any) -> str:
    before, after = (_values(SECTIONS[kind](result)) for result in (earlier, later))
    changes = [
        f"{name}: was “{before.get(name, 'none')}”, now “{after.get(name, 'none')}”."
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    return "\n".join(changes) or "No reported value changed."


def _values(section: Section) -> dict[str, str]:
    headlines = "; ".join(conclusion.headline for conclusion in section.conclusions)
    values = {"Result": headlines or wording.STATUSES["not_assessable"].label}
    values |= {fact.label: fact.value for fact in section.measures}
    for table in section.tables:
        if table.in_summary:
            for row in table.rows:
                name, cells = table.read(row)
                for column, cell in cells.items():
                    values[f"{name}, {column}" if column else name] = cell
    return values
