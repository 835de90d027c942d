"""Dependencies that give a page its signed-in user."""

from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, Request, Response
from starlette.concurrency import run_in_threadpool

from pharynx.api.cookies import COOKIE, signed_in
from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.records import access
from pharynx.store.auth.keys import Caller
from pharynx.store.auth.sign_ins import SignIn


async def start_session(
    request: Request, response: Response, secret: str, secure: bool
) -> Response:
    """Sets the cookie of a new session, and ends any that the browser had."""
    sign_ins = request.app.state.service.store.sign_ins
    await run_in_threadpool(sign_ins.end, request.cookies.get(COOKIE, ""))
    response.set_cookie(COOKIE, secret, secure=secure, httponly=True, samesite="lax")
    return response


def current_sign_in(request: Request, active: bool) -> SignIn:
    if found := signed_in(request, request.app.state.service.store.sign_ins, active):
        return found
    raise PharynxError("unauthorized", "Sign in to go on.", HTTPStatus.UNAUTHORIZED)


def current_person(request: Request) -> Caller:
    person = current_sign_in(request, active=True).caller
    request.state.person = request.state.caller = person
    return person


Person = Annotated[Caller, Depends(current_person)]


def _admin(person: Person) -> Caller:
    access.require(person, Role.ADMIN)
    return person


Admin = Annotated[Caller, Depends(_admin)]
