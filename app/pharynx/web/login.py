"""Signing in and out, and choosing a password."""

import asyncio
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field
from starlette.concurrency import run_in_threadpool

from pharynx.analyses.declaration import Input
from pharynx.api.cookies import COOKIE
from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.auth.accounts import Accounts
from pharynx.services.service import Service
from pharynx.settings.access import THIS_COMPUTER
from pharynx.web.current_user import Person, current_sign_in, start_session
from pharynx.web.rendering import page

Text = Annotated[str, Field(max_length=256)]


class Credentials(Input):
    login: Text
    password: Text


class Link(Input):
    link: Text


class NewPassword(Link):
    password: Text


class FirstAdmin(NewPassword):
    login: Text
    name: Text


class PasswordChange(Input):
    current: Text
    password: Text


def _over_https(request: Request) -> bool:
    """By the browser's own word, which holds behind any proxy."""
    origin = request.headers.get("origin", "")
    if not (origin.startswith("https://") or re.fullmatch(THIS_COMPUTER, origin)):
        message = "From another computer, Pharynx must be opened over HTTPS. Ask its administrator."
        raise PharynxError("https_required", message, HTTPStatus.FORBIDDEN)
    return origin.startswith("https://")


def router(service: Service, accounts: Accounts) -> APIRouter:
    routes, store = APIRouter(), service.store
    # Each hash takes 64 MiB, and anonymous callers can ask for them.
    hashing = asyncio.Semaphore(2)

    async def log_in(request: Request, begin: Callable[..., str], *arguments: str) -> Response:
        secure = _over_https(request)
        async with hashing:
            secret = await run_in_threadpool(begin, *arguments)
        return await start_session(
            request, Response(status_code=HTTPStatus.NO_CONTENT), secret, secure
        )

    @routes.get("/sign-in")
    def sign_in_form(request: Request, next: str = "") -> Response:
        unclaimed = not store.users.find(role=Role.ADMIN)
        return page(request, "sign_in.html", unclaimed=unclaimed, next=next)

    @routes.post("/sign-in")
    async def sign_in(request: Request, given: Credentials) -> Response:
        return await log_in(request, accounts.sign_in, given.login, given.password)

    @routes.post("/sign-out")
    def sign_out(request: Request) -> Response:
        store.sign_ins.end(request.cookies.get(COOKIE, ""))
        response = Response(status_code=HTTPStatus.NO_CONTENT)
        response.delete_cookie(COOKIE)
        return response

    @routes.api_route("/time-left", methods=["GET", "POST"])
    def time_left(request: Request) -> dict[str, float]:
        """A POST says that the person is at work. A GET only asks."""
        return {"seconds": current_sign_in(request, active=request.method == "POST").seconds_left}

    @routes.get("/first-admin")
    def first_admin_form(request: Request) -> Response:
        return page(request, "password.html", first=True)

    @routes.post("/first-admin")
    async def add_first_admin(request: Request, given: FirstAdmin) -> Response:
        fields = given.link, given.login, given.name, given.password
        return await log_in(request, accounts.add_first, *fields)

    @routes.post("/first-admin/link")
    def check_first_link(given: Link) -> dict[str, str]:
        store.users.user_for_link(given.link, first_admin=True)
        return {}

    @routes.post("/password/link")
    def check_link(given: Link) -> dict[str, str]:
        user = store.users.user_for_link(given.link, first_admin=False)
        return {"login": user.login} if user else {}

    @routes.get("/password")
    def password_form(request: Request) -> Response:
        return page(request, "password.html", first=False)

    @routes.post("/password")
    async def set_password(request: Request, given: NewPassword) -> Response:
        return await log_in(request, accounts.set_password, given.link, given.password)

    @routes.get("/account")
    def account(request: Request, _: Person) -> Response:
        return page(request, "account.html")

    @routes.post("/account")
    async def change_password(request: Request, person: Person, given: PasswordChange) -> Response:
        fields = str(person.login), given.current, given.password
        return await log_in(request, accounts.change_password, *fields)

    return routes
