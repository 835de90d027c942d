"""Accounts for tests, and an HTTP client that sends what a browser would."""

import itertools
import sqlite3
from contextlib import closing, contextmanager

import httpx

from pharynx.roles import Role
from pharynx.services.auth.accounts import Accounts
from pharynx.store.store import Store
from tests.harness import CLIENT

PASSWORD = "quiet ward at dawn"
_numbers = itertools.count()


@contextmanager
def accounts_of(server):
    store = Store(server.store_settings)
    yield Accounts(store)
    store.engine.dispose()


def new_user(server, role="review", name="speech-pathologist", login=None):
    login = login or f"{role}-{next(_numbers)}"
    with accounts_of(server) as accounts:
        accounts.set_password(accounts.add(login, name, Role(role)), PASSWORD)
    return login


def browser_client(server, login=""):
    headers = {"Origin": server.url, "Sec-Fetch-Site": "same-origin", "Accept": "text/html"}
    return httpx.Client(base_url=server.url, headers=headers | {"Pharynx-User": login}, **CLIENT)


def sign_in(client, login, password=PASSWORD, **options):
    return client.post("/app/sign-in", json={"login": login, "password": password}, **options)


def signed_in(server, role="review", **user):
    login = new_user(server, role, **user)
    client = browser_client(server, login)
    sign_in(client, login).raise_for_status()
    client.login = login
    return client


def turn_back(server, table, column, login, minutes):
    """As if so much time had passed."""
    with closing(sqlite3.connect(server.data_dir / "pharynx.sqlite", timeout=30)) as database:
        database.execute(
            f"UPDATE {table} SET {column} = datetime({column}, ?) "
            "WHERE user_id = (SELECT id FROM users WHERE login = ?)",
            (f"-{minutes} minutes", login),
        )
        database.commit()
