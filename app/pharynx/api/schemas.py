"""The bodies that span every kind of analysis."""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field, SkipValidation, create_model
from starlette.concurrency import run_in_threadpool

from pharynx import records
from pharynx.analyses.declaration import Details
from pharynx.analyses.registry import ANALYSES
from pharynx.services.site_figures import ModelAtSite
from pharynx.store.auth.keys import Caller

RECORD_ID = r"[0-9a-f-]{36}"


def _union(types: Iterable[type]) -> Any:
    return reduce(operator.or_, types)


def _by_kind(types: Iterable[type]) -> Any:
    """Described here, but checked once the record's kind is known."""
    return SkipValidation[_union(types) | None], None  # type: ignore[misc]


if TYPE_CHECKING:
    AnyRecord = records.Record
    ReviewRequest = records.ReviewRequest
else:
    AnyRecord = _union(records.RECORD_TYPES.values())
    ReviewRequest = create_model(
        "ReviewRequest",
        __base__=records.ReviewRequest,
        __cls_kwargs__={"strict": True},
        marks=_by_kind(analysis.corrections for analysis in ANALYSES.values()),
        outcomes=_by_kind(analysis.outcomes for analysis in ANALYSES.values()),
        details=_by_kind([Details]),
    )


class Page(BaseModel):
    items: list[AnyRecord]
    next_cursor: str | None = Field(description="Null on the last page.")


class Found(Page):
    similar_ids: list[str] = Field(
        description="Other patient ids that differ only in case, spaces or leading zeros."
    )


class Copies(BaseModel):
    items: list[AnyRecord]


class Models(BaseModel):
    items: list[ModelAtSite]


class Health(BaseModel):
    status: Literal["ok"]


_BEARER = HTTPBearer(auto_error=False)


async def _caller(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Caller:
    """A middleware has checked the key or the cookie. HTTPBearer is here for the OpenAPI schema."""
    caller: Caller = request.state.caller
    # The body has been read by now, however long that took.
    if request.method == "POST":
        await run_in_threadpool(caller.recheck)
    return caller


Authenticated = Annotated[Caller, Depends(_caller)]
