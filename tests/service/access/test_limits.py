"""Callers who ask too fast, and a queue that is full."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from pharynx.api import rate_limit
from pharynx.errors import PharynxError
from pharynx.settings import Settings
from tests.harness import ASYNC, upload
from tests.service.test_budgets import announce
from tests.web.clients import browser_client, sign_in


def refusal_of_headers_alone(site, client):
    with closing(announce(site, 1000, client)) as connection:
        response = connection.getresponse()
        return response.status, int(response.headers["Retry-After"]), response.read().decode()


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rate_limit, "time", clock)
    return clock


def test_a_caller_that_is_too_fast_waits_as_told_and_alone(start, clock):
    site = start(requests_per_minute=3)
    hasty, calm, stranger = site.key(), site.key(), site.client("phx_wrong")
    assert [hasty.get("/v1/models").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert [stranger.get("/v1/models").status_code for _ in range(4)] == [401, 401, 401, 429]
    assert [calm.get(path).status_code for path in ("/v1/models", "/healthz")] == [200, 200]
    status, seconds, body = refusal_of_headers_alone(site, hasty)
    assert (status, seconds, "rate_limited" in body) == (429, 20, True)
    clock.now += seconds
    assert [hasty.get("/v1/models").status_code for _ in range(2)] == [200, 429]


def test_tokens_without_a_role_are_limited_too(start, provider, clock):
    client = start(**provider.settings, requests_per_minute=2).client(provider.token(roles=[]))
    assert [client.get("/v1/models").status_code for _ in range(3)] == [403, 403, 429]


def test_tries_to_sign_in_are_limited_whatever_the_name(start):
    browser = browser_client(start(sign_ins_per_minute=2))
    assert [sign_in(browser, f"name-{n}").status_code for n in range(3)] == [403, 403, 429]
    assert browser.get("/app/sso/callback").status_code == 429


def test_ordinary_use_is_far_from_the_default_rate(clock):
    limit = rate_limit.RateLimiter(Settings().requests_per_minute, "requests")
    for _ in range(10 * 1000):  # each upload is polled nine times, all in no time
        limit.count("program")
    with pytest.raises(PharynxError):
        list(map(limit.count, ["program"] * 10_000))


def test_a_full_queue_refuses_uploads_before_their_body_until_there_is_room(start, database):
    site, other = start(max_queued=2, **database), start(max_queued=0, **database)
    client = site.key()
    ids = [upload(client, headers=ASYNC).json()["id"] for _ in range(2)]
    status, seconds, body = refusal_of_headers_alone(site, client)
    assert (status, seconds, "queue_full" in body) == (429, 30, True)
    voice = client.post("/v1/analyses/phonation", files={"file": b"x"}, headers=ASYNC)
    assert voice.status_code == 202
    site.store.analyses.claim(ids[0])
    assert upload(client, headers=ASYNC).status_code == 202
    assert upload(other.key(), headers=ASYNC).status_code == 202
