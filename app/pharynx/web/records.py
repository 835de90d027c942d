"""A record's page, and its results as they would be with unsaved marks."""

from typing import Any

from fastapi import APIRouter, Request, Response

from pharynx.analyses.declaration import Input
from pharynx.analyses.phonation import schema as phonation
from pharynx.analyses.registry import ANALYSES
from pharynx.analyses.swallow_sound import schema as swallow_sound
from pharynx.desk import access, reviews
from pharynx.desk.service import Service
from pharynx.exports.contents import report_of
from pharynx.exports.wording import plain
from pharynx.roles import Role
from pharynx.store.analyses import as_record, current_findings
from pharynx.web.rendering import fragment, page
from pharynx.web.visitors import Person

# By kind: the name of its template and script under `viewers`, and the settings that they read.
VIEWERS: dict[str, tuple[str, dict[str, str | float]]] = {
    "cephalogram": ("cephalogram", {}),
    "vfss": ("vfss", {}),
    "pharyngeal-images": ("photos", {}),
    "phonation": (
        "sound",
        {
            "noun": "Clip",
            "shortest": phonation.SHORTEST_CLIP_S,
            "longest": phonation.LONGEST_CLIP_S,
            "usual": 1,
            "most": phonation.MAX_CLIPS,
            "window-s": 0.04,
        },
    ),
    "swallow-sound": (
        "sound",
        {
            "noun": "Swallow",
            "shortest": swallow_sound.SHORTEST_SWALLOW_S,
            "longest": swallow_sound.LONGEST_SWALLOW_S,
            "usual": 0.5,
            "most": swallow_sound.MAX_SWALLOWS,
            "window-s": 0.012,
        },
    ),
}


class Unsaved(Input):
    revision: int
    marks: Any = None


def _outcome_choices(kind: str) -> dict[str, list[bool | int]]:
    fields = ANALYSES[kind].outcomes.model_json_schema()["properties"]
    types = {name: field["anyOf"][0] for name, field in fields.items()}
    return {
        name: list(range(of["minimum"], of["maximum"] + 1)) if "minimum" in of else [True, False]
        for name, of in types.items()
    }


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/records/{id}")

    @routes.get("")
    def show_record(request: Request, person: Person, id: str) -> Response:
        row = access.row_for(service.store, person, id)
        record = as_record(row)
        viewer, viewer_settings = VIEWERS[record.kind]
        return page(
            request,
            "record.html",
            record=record,
            report=report_of(record),
            needs_review=current_findings(row).needs_review,
            may_review=person.role.includes(Role.REVIEW),
            viewer=viewer,
            viewer_settings=viewer_settings,
            outcome_choices=_outcome_choices(record.kind),
            for_script=record.model_dump(mode="json", exclude={"machine", "reviews"}),
        )

    @routes.get("/reasons")
    def list_reasons(person: Person, id: str) -> list[str]:
        reasons = access.record(service.store, person, id).reasons
        return [plain(reason.message) for reason in reasons]

    @routes.post("/preview")
    def preview(person: Person, id: str, unsaved: Unsaved) -> dict[str, Any]:
        record, findings = reviews.preview(service, person, id, unsaved.revision, unsaved.marks)
        shown = {
            "record": record,
            "report": report_of(record),
            "needs_review": findings.needs_review,
        }
        html = {part: fragment(f"results/{part}.html", **shown) for part in ("results", "tables")}
        return {"result": findings.result, "html": html}

    return routes
