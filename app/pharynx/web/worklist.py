"""Lists of records: everyone's, and one patient's."""

from http import HTTPStatus
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response

from pharynx.analyses.core.report import counted
from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError
from pharynx.exports.contents import section_of
from pharynx.records import WITHDRAWN, Record, local_day
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.store.records.loading import History
from pharynx.store.tables import now
from pharynx.web.current_user import Person
from pharynx.web.rendering import page
from pharynx.web.trends import trends_of

Show = Literal["all", "to-sign", "final", "amended", "not-assessable", "failed", "withdrawn"]
# Counting further would take longer as the store grows.
MOST_COUNTED = 1000
FILTERS: dict[Show, tuple[str, dict[str, str]]] = {
    "all": ("All", {}),
    "to-sign": ("To sign", {"status": "done", "review_status": "preliminary"}),
    "final": ("Final", {"review_status": "final"}),
    "amended": ("Amended", {"review_status": "amended"}),
    "not-assessable": ("Not assessable", {"status": "not_assessable"}),
    "failed": ("Failed", {"status": "failed"}),
    "withdrawn": ("Withdrawn", {"review_status": WITHDRAWN}),
}


def router(service: Service) -> APIRouter:
    routes, store = APIRouter(), service.store

    @routes.get("/")
    def worklist(
        request: Request,
        person: Person,
        show: Show = "all",
        kind: str | None = None,
        day: Literal["today"] | None = None,
        cursor: Annotated[str | None, Query(pattern=access.CURSOR)] = None,
    ) -> Response:
        def link(**changes: str | None) -> str:
            query = {"show": show, "kind": kind, "day": day} | changes
            return f"?{urlencode({name: value for name, value in query.items() if value})}"

        listing = access.Listing.model_validate(FILTERS[show][1] | {"kind": kind, "cursor": cursor})
        examined_on = local_day(now()) if day else None
        records, older = access.page(store, person, listing, History.OUTCOMES, examined_on)
        count = access.count(store, person, listing, MOST_COUNTED + 1, examined_on)
        return page(
            request,
            "worklist.html",
            rows=[(record, section_of(record)) for record in records],
            filters={name: label for name, (label, _) in FILTERS.items()},
            kinds=ANALYSES,
            show=show,
            kind=kind,
            day=day,
            count=f"Over {MOST_COUNTED:,} records"
            if count > MOST_COUNTED
            else counted(count, "record"),
            older=older,
            link=link,
        )

    # By way of a record, since a patient's id must stay out of URLs.
    @routes.get("/records/{id}/patient")
    def patient(request: Request, person: Person, id: str) -> Response:
        patient_id = access.record(store, person, id, History.OUTCOMES).patient_id
        if patient_id is None:
            raise PharynxError("not_found", "This record names no patient.", HTTPStatus.NOT_FOUND)
        records: list[Record] = []
        search = access.Search(patient_id=patient_id)
        while True:
            found, search.cursor = access.page(store, person, search, History.OUTCOMES)
            records += found
            if search.cursor is None:
                break
        rows = [(record, section_of(record)) for record in records]
        trends = trends_of(records[::-1])
        return page(request, "patient.html", patient_id=patient_id, rows=rows, trends=trends)

    return routes
