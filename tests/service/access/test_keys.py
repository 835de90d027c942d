"""Keys that expire, are rotated and are revoked."""

import re
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from pharynx.cli.keys import app
from pharynx.errors import PharynxError
from pharynx.store.auth import keys
from pharynx.store.tables import now
from tests.harness import ASYNC, pharynx_here, upload
from tests.service.access.site import trail
from tests.web.clients import new_user


@pytest.fixture
def site(start, database):
    return start(**database)


@pytest.fixture
def command(site, tmp_path, database):
    settings = {
        f"PHARYNX_{n.upper()}": str(v) for n, v in {"data_dir": tmp_path, **database}.items()
    }
    runner = CliRunner(env=settings)
    return lambda line: runner.invoke(app, line, catch_exceptions=False).stdout.strip()


@pytest.fixture
def after(monkeypatch):
    return lambda **time: monkeypatch.setattr(keys, "now", lambda: now() + timedelta(**time))


def test_a_key_expires_and_a_rotation_renews_it_with_its_records(site, command, after):
    old = site.client(command("create ward --role submit --days 30"))
    place = upload(old, headers=ASYNC).headers["Location"]
    key_id = re.fullmatch(r"(\w+) .* ward  \(expires .*\)", command("list"))[1]
    after(days=29)
    assert old.get(place).status_code == 200
    after(days=31)
    assert (old.get(place).status_code, command("list")) == (401, "")
    new = site.client(command(f"rotate {key_id} --overlap-hours 5"))
    assert [client.get(place).status_code for client in (old, new)] == [401, 200]
    after(days=62)
    assert new.get(place).status_code == 401


def test_an_old_secret_works_only_for_its_overlap_and_never_once_revoked(site, command, after):
    secrets, key_id = [command("create ward --role submit")], command("list").split()[0]

    def working():
        return [site.store.keys.caller(secret) is not None for secret in secrets]

    secrets.append(command(f"rotate {key_id}"))
    assert working() == [False, True]
    secrets.append(command(f"rotate {key_id} --overlap-hours 2"))
    assert working() == [False, True, True]
    command(f"revoke {key_id}")
    assert (any(working()), "revoked" in command("list --all")) == (False, True)
    secrets.append(command(f"rotate {key_id} --overlap-hours 2"))
    assert working() == [False, False, False, True]
    secrets.append(command(f"rotate {key_id} --overlap-hours 2"))
    after(hours=3)
    assert working() == [False, False, False, False, True]
    entries = trail(site.store, "key_create", "key_rotate", "key_revoke")
    assert (
        " ".join(entry[0][4:] for entry in entries) == "create rotate rotate revoke rotate rotate"
    )
    assert not any(secret in str(entries) for secret in secrets)


def test_a_new_users_link_leads_to_the_public_address(tmp_path):
    line, url = "users add nurse --name Nurse --role submit", "https://pharynx.example"
    told = pharynx_here(*line.split(), data_dir=tmp_path, public_url=url).stdout
    assert told.startswith(f"{url}/app/password#")


def test_a_persons_account_cannot_be_turned_into_a_key(site, command):
    user = site.store.users.find(login=new_user(site))
    with pytest.raises(PharynxError, match="No key"):
        command(f"rotate {user.id}")
    assert (command("list --all"), site.store.keys.caller(user.id)) == ("", None)
