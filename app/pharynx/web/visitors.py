"""Who a page is for."""

from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, Request

from pharynx.api.browsers import signed_in
from pharynx.desk import access
from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.store.keys import Caller
from pharynx.store.sign_ins import SignIn


def sign_in_of(request: Request, active: bool) -> SignIn:
    if found := signed_in(request, request.app.state.service.store.sign_ins, active):
        return found
    raise PharynxError("unauthorized", "Sign in to go on.", HTTPStatus.UNAUTHORIZED)


def _person(request: Request) -> Caller:
    request.state.person = person = sign_in_of(request, active=True).caller
    return person


Person = Annotated[Caller, Depends(_person)]


def _admin(person: Person) -> Caller:
    access.require(person, Role.ADMIN)
    return person


Admin = Annotated[Caller, Depends(_admin)]
