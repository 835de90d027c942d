"""Reading, reviewing and erasing records."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Query
from fastapi.responses import Response, StreamingResponse

from pharynx.api.admission import admission
from pharynx.api.problems import documented
from pharynx.api.schemas import AnyRecord, Authenticated, Copies, Found, Page, ReviewRequest
from pharynx.services.records import access, erasure, reviews, viewing
from pharynx.services.service import Service
from pharynx.store.records.loading import History

BYTES, PNG, WAV = "application/octet-stream", "image/png", "audio/wav"
WithCopies = Annotated[
    bool, Query(description="Also erase, or withdraw, the other analyses of its files.")
]
Attachment = Annotated[
    str | None, Query(description="A second file in its place, by its field: `speech` or `noise`.")
]


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(2**20):
            yield chunk


def router(service: Service) -> APIRouter:
    store = service.store
    routes = APIRouter(prefix="/v1/analyses", tags=["analyses"], responses=documented(401, 422))

    @routes.get("")
    def list_analyses(caller: Authenticated, listing: Annotated[access.Listing, Query()]) -> Page:
        """Newest first. A `submit` key sees only what it sent."""
        items, cursor = access.page(store, caller, listing, History.ENTRIES)
        return Page(items=items, next_cursor=cursor)

    @routes.post("/search", responses=documented(400, 413))
    def search_analyses(caller: Authenticated, search: access.Search) -> Found:
        """One patient's records. It is a POST to keep the patient's id out of URLs."""
        items, cursor = access.page(store, caller, search, History.ENTRIES)
        similar = access.similar_ids(store, caller, [search.patient_id])[search.patient_id]
        return Found(items=items, next_cursor=cursor, similar_ids=similar)

    @routes.get("/{id}", responses=documented(404))
    def get_analysis(caller: Authenticated, id: str) -> AnyRecord:
        return access.record(store, caller, id)

    @routes.get("/{id}/reanalyses", responses=documented(404))
    def list_copies(caller: Authenticated, id: str) -> Copies:
        """The other records of the same examination, oldest first."""
        row = access.row_for(store, caller, id, History.OUTCOMES)
        return Copies(items=access.copies(store, caller, row, History.ENTRIES))

    @routes.get(
        "/{id}/files/{index}",
        response_class=StreamingResponse,
        responses={200: {"content": {BYTES: {}}}, **documented(404)},
    )
    def get_file(caller: Authenticated, id: str, index: int) -> StreamingResponse:
        """An upload, byte for byte. `index` counts from 0."""
        return StreamingResponse(
            _chunks(access.open_upload(store, caller, id, index)), media_type=BYTES
        )

    @routes.get(
        "/{id}/frames/{number}",
        response_class=Response,
        responses={200: {"content": {PNG: {}}}, **documented(404, 409, 503)},
        dependencies=[admission()],
    )
    def get_frame(caller: Authenticated, id: str, number: int) -> Response:
        """A frame, film or photo as it was analysed: upright, with square pixels, from 0."""
        return Response(viewing.frame(service, caller, id, number), media_type=PNG)

    @routes.get(
        "/{id}/sound.wav",
        response_class=Response,
        responses={200: {"content": {WAV: {}}}, **documented(404, 415, 503)},
        dependencies=[admission()],
    )
    def get_sound(caller: Authenticated, id: str, attachment: Attachment = None) -> Response:
        """The channel that was analysed, for listening: 24 kHz, 16 bits and turned up."""
        return Response(viewing.sound(service, caller, id, attachment), media_type=WAV)

    @routes.delete("/{id}", status_code=HTTPStatus.NO_CONTENT, responses=documented(403, 404))
    def erase_analysis(caller: Authenticated, id: str, with_copies: WithCopies = False) -> None:
        """Erases the record with its files and reviews. Needs an `admin` key."""
        erasure.erase_record(service, caller, id, with_copies)

    @routes.post(
        "/{id}/reviews",
        status_code=HTTPStatus.CREATED,
        responses=documented(400, 403, 404, 409, 413, 503),
        dependencies=[admission()],
    )
    def review_analysis(
        caller: Authenticated, id: str, request: ReviewRequest, with_copies: WithCopies = False
    ) -> AnyRecord:
        """Measures again from the corrections, and is safe to repeat. Needs a `review` key."""
        return reviews.review(service, caller, id, request, with_copies)

    return routes
