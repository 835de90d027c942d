"""Systems that call with a token of the identity provider."""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from pydantic import ValidationError

from pharynx.integrations import identity_provider
from pharynx.integrations.tokens import role_in
from pharynx.settings import Settings
from tests.harness import ASYNC, eventually, upload
from tests.service.access.provider import AUDIENCE, CLIENT, Provider
from tests.service.access.site import trail


def answer(client, token):
    return client.get("/v1/analyses", headers={"Authorization": f"Bearer {token}"})


def test_a_system_keeps_its_own_records_from_token_to_token(start, provider, database):
    site = start(**provider.settings, **database)
    place = upload(site.client(provider.token("submit")), headers=ASYNC).headers["Location"]
    later = provider.token("submit", jti="2", client_id="Renamed")
    others = provider.token("submit", sub="other"), provider.token("review", sub="other")
    statuses = [site.client(token).get(place).status_code for token in (later, *others)]
    assert statuses == [200, 404, 200]
    assert (provider.requests, site.store.keys.all(), site.store.users.all()) == (2, [], [])


def test_a_token_that_is_wrong_in_any_way_is_refused(site, provider):
    claims = jwt.decode(provider.token(), options={"verify_signature": False})
    named, forger = {"kid": provider.key_id}, ec.generate_private_key(ec.SECP256R1())
    wrong = [
        (provider.token(exp=time.time() - 60), "expired"),
        (provider.token(nbf=time.time() + 600), "not valid yet"),
        (provider.token(iss=f"{provider.issuer}/"), "another issuer"),
        (provider.token(aud="payroll"), "another audience"),
        *((provider.token(**{claim: None}), "lacks") for claim in ("exp", "aud", "iss", "sub")),
        (provider.token(sub=""), "names nobody"),
        (provider.token(aud=CLIENT), "another audience"),
        (provider.token(aud=[AUDIENCE, CLIENT]), "ID token"),
        (provider.token(nonce="1"), "ID token"),
        (provider.token(typ="ID"), "ID token"),
        (jwt.encode(claims, None, "none", named), "must be signed"),
        (jwt.encode(claims, "shared" * 8, "HS256", named), "must be signed"),
        (jwt.encode(claims, forger, "ES256", named), "wrong signature"),
        (jwt.encode(claims, forger, "ES256", {"kid": "unknown"}), "no key of"),
        (jwt.encode(claims, ed25519.Ed25519PrivateKey.generate(), "EdDSA", named), "another type"),
        ("a.b.c", "well-formed"),
        ("phx_unknown", "key is unknown"),
    ]
    client = site.client()
    for token, why in wrong:
        response = answer(client, token)
        assert (response.status_code, why in response.json()["detail"]) == (401, True), why
    assert answer(client, provider.token(aud=["payroll", AUDIENCE])).status_code == 200
    assert trail(site.store, "refuse") == [("refuse", "Not signed in", {"status": 401})]


def test_keycloaks_access_token_is_not_taken_for_an_id_token(site, provider):
    shape = {"aud": [AUDIENCE, CLIENT, "account"], "nonce": "1"}
    tokens = [provider.token(typ=typ, **shape) for typ in ("Bearer", "ID", "Logout")]
    assert [answer(site.client(), token).status_code for token in tokens] == [200, 401, 401]


def test_plain_http_to_the_provider_never_goes_through_a_proxy(site, provider, monkeypatch):
    with Provider() as proxy:
        monkeypatch.setenv("http_proxy", proxy.issuer.removesuffix("/ward"))
        monkeypatch.setenv("no_proxy", "")
        assert (answer(site.client(), provider.token()).status_code, proxy.requests) == (200, 0)


def test_no_role_is_no_access(site, provider):
    client = site.client()
    for roles in None, [], ["admin"], "not pharynx-admin", {"pharynx-admin": True}:
        assert answer(client, provider.token(roles=roles)).json()["code"] == "no_role"
    assert trail(site.store, "refuse") == [("refuse", "system", {"status": 403, "code": "no_role"})]


@pytest.mark.parametrize(
    ("path", "claims", "role"),
    [
        ("roles", {"roles": ["Ward staff", 7, [], "it", "ent"]}, "admin"),
        ("roles", {"roles": "Ward staff"}, "submit"),
        ("scope", {"scope": "openid ent"}, "review"),
        ("realm_access.roles", {"realm_access": {"roles": ["ent"]}, "roles": ["it"]}, "review"),
        ("https://a.example/roles", {"https://a.example/roles": ["ent"]}, "review"),
        ("clients.a.example.roles", {"clients": {"a": {}, "a.example": {"roles": "it"}}}, "admin"),
        ("realm_access.roles", {"realm_access": ["it"]}, None),
    ],
)
def test_the_role_comes_from_the_chosen_claim(path, claims, role):
    roles = Settings(oidc_roles={"Ward staff": "submit", "ent": "review", "it": "admin"}).oidc_roles
    assert role_in(claims, path, roles) == role


def test_a_new_signing_key_works_at_once_and_ends_the_old_one(site, provider):
    client, strong = site.client(), rsa.generate_private_key(65537, 2048)
    for key in (
        (strong, "RS256"),
        (strong, "PS256"),
        (ed25519.Ed25519PrivateKey.generate(), "EdDSA"),
    ):
        assert answer(client, old := provider.token()).status_code == 200
        provider.rotate(*key)
        assert [answer(client, t).status_code for t in (provider.token(), old)] == [200, 401]
    provider.rotate(rsa.generate_private_key(65537, 1024), "RS256")
    with warnings.catch_warnings(action="ignore"):
        assert "too short" in answer(client, provider.token()).json()["detail"]


def test_known_keys_outlast_a_short_outage_and_a_withdrawn_one_ends(site, provider, monkeypatch):
    client, token = site.client(), provider.token()
    answer(client, token).raise_for_status()
    provider.down = True
    monkeypatch.setattr(identity_provider, "FRESH_SECONDS", 0)
    monkeypatch.setattr(identity_provider, "RETRY_SECONDS", 0)
    assert answer(client, token).status_code == 200
    with monkeypatch.context() as long_after:
        long_after.setattr(identity_provider, "STALE_SECONDS", 0)
        refused = answer(client, token)
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("provider_unavailable", "5")
    provider.down = False
    provider.rotate()
    assert answer(client, token).status_code == 401


def test_a_provider_that_hangs_is_asked_once_and_holds_up_no_key(site, provider, monkeypatch):
    monkeypatch.setattr(identity_provider, "TIMEOUT_SECONDS", 60)
    client, key, token = site.client(), site.key(), provider.token()
    provider.answering.clear()
    with ThreadPoolExecutor(60) as pool:  # more than the server has threads
        waiting = [pool.submit(answer, client, token) for _ in range(60)]
        eventually(lambda: provider.requests)
        assert {key.get("/v1/analyses").status_code for _ in range(20)} == {200}
        assert (provider.requests, any(request.done() for request in waiting)) == (1, False)
        provider.answering.set()
    assert {request.result().status_code for request in waiting} == {200}
    monkeypatch.setattr(identity_provider, "TIMEOUT_SECONDS", 0.1)
    provider.rotate()
    provider.answering.clear()
    assert "does not answer" in answer(client, provider.token()).json()["detail"]


def test_a_discovery_document_must_match_and_be_private(site, provider):
    for metadata, why in (
        ({"issuer": f"{provider.issuer}/other"}, "calls itself otherwise"),
        ({"jwks_uri": provider.issuer.replace("http", "ftp")}, "jwks_uri"),
    ):
        provider.metadata = metadata
        response = answer(site.client(), provider.token())
        assert (response.status_code, why in response.json()["detail"]) == (503, True)


def test_tokens_open_nothing_unless_an_audience_is_set(start, provider):
    site = start(**provider.settings | {"oidc_audience": None})
    assert answer(site.client(), provider.token(aud=CLIENT)).status_code == 401


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"oidc_issuer": "http://login.example"}, "https"),
        ({"oidc_issuer": "http://localhost.example"}, "https"),
        ({"oidc_issuer": None}, "together"),
        ({"oidc_audience": None, "oidc_client_id": None}, "together"),
        ({"oidc_audience": "web"}, "must differ"),
        ({"public_url": None}, "PUBLIC_URL"),
        ({"public_url": "https://pharynx.example/app"}, "no path"),
    ],
)
def test_unsafe_or_half_settings_are_refused(changes, why):
    whole = {"oidc_issuer": "https://login.example/", "oidc_audience": "api"}
    whole |= {"oidc_client_id": "web", "public_url": "https://pharynx.example/"}
    assert Settings(**whole).public_url == "https://pharynx.example"
    with pytest.raises(ValidationError, match=why):
        Settings(**whole | changes)
