"""The administrator's page of users."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from pharynx.analyses.declaration import Input
from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.auth.accounts import Accounts
from pharynx.services.service import Service
from pharynx.store.auth.keys import Caller
from pharynx.web.current_user import Admin
from pharynx.web.links import password_link
from pharynx.web.login import Text
from pharynx.web.rendering import page


class UserRef(Input):
    login: Text


class RoleChange(UserRef):
    role: Role


class NewUser(RoleChange):
    name: Text


class AccessChange(UserRef):
    disabled: bool


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/users")

    def accounts(admin: Caller) -> Accounts:
        return Accounts(service.store, admin)

    def other_than(admin: Caller, target: UserRef) -> str:
        """So that no administrator locks out the last one."""
        if accounts(admin).user(target.login).id == admin.key_id:
            message = "Another administrator must make this change to your account."
            raise PharynxError("forbidden", message, HTTPStatus.FORBIDDEN)
        return target.login

    @routes.get("")
    def list_users(request: Request, _: Admin) -> Response:
        return page(request, "users.html", users=service.store.users.all())

    @routes.post("")
    def add(admin: Admin, user: NewUser) -> dict[str, str]:
        return {"link": password_link(accounts(admin).add(user.login, user.name, user.role))}

    @routes.post("/reset")
    def reset(admin: Admin, user: UserRef) -> dict[str, str]:
        return {"link": password_link(accounts(admin).reset(other_than(admin, user)))}

    @routes.post("/role", status_code=HTTPStatus.NO_CONTENT)
    def set_role(admin: Admin, change: RoleChange) -> None:
        accounts(admin).set_role(other_than(admin, change), change.role)

    @routes.post("/access", status_code=HTTPStatus.NO_CONTENT)
    def set_access(admin: Admin, change: AccessChange) -> None:
        accounts(admin).set_disabled(other_than(admin, change), change.disabled)

    return routes
