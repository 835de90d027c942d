"""Searches a FHIR R4 server, and posts transactions to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote_plus

import httpx

from pharynx.integrations.http import bad_gateway, describe_status, http_client
from pharynx.settings import Settings

MEDIA_TYPE = "application/fhir+json"
FORM = "application/x-www-form-urlencoded"
SERVER, TOKEN_ENDPOINT = "The FHIR server", "The token endpoint"
SECONDS = 60


class FhirServer:
    def __init__(self, client: httpx.Client, base: str) -> None:
        self._client, self._base = client, base.rstrip("/")

    def search(self, resource_type: str, query: str) -> list[dict[str, Any]]:
        """Posted, so that a patient's id stays out of URLs."""
        # Some servers answer from a cache, or ignore a parameter, unless they are told not to.
        headers = {"Content-Type": FORM, "Cache-Control": "no-cache", "Prefer": "handling=strict"}
        url = f"{self._base}/{resource_type}/_search"
        entries = _entries(self._client.post(url, content=query, headers=headers), "searchset")
        found = (entry.get("resource", {}) for entry in entries)
        return [resource for resource in found if resource.get("resourceType") == resource_type]

    def transact(self, transaction: dict[str, Any]) -> list[int]:
        """Each entry's status."""
        headers = {"Content-Type": MEDIA_TYPE, "Prefer": "return=minimal"}
        response = self._client.post(self._base, content=json.dumps(transaction), headers=headers)
        entries = _entries(response, "transaction-response")
        statuses = [int(entry["response"]["status"][:3]) for entry in entries]
        if len(statuses) != len(transaction["entry"]) or max(statuses) >= 300:
            raise bad_gateway(f"{SERVER} did not accept every entry of the transaction.")
        return statuses


@contextmanager
def connected(settings: Settings) -> Iterator[FhirServer]:
    authorization = _authorization(settings)
    with http_client(SERVER, SECONDS) as client:
        client.headers["Accept"] = MEDIA_TYPE
        if authorization:
            client.headers["Authorization"] = authorization
        yield FhirServer(client, str(settings.fhir_url))


def _authorization(settings: Settings) -> str | None:
    if settings.fhir_token_url is None:
        given = settings.fhir_authorization
        return given.get_secret_value() if given else None
    # RFC 6749, sections 2.3.1 and 4.4.
    secret = settings.fhir_client_secret.get_secret_value()
    credentials = quote_plus(settings.fhir_client_id), quote_plus(secret)
    scope = {"scope": settings.fhir_scope} if settings.fhir_scope else {}
    with http_client(TOKEN_ENDPOINT, SECONDS) as client:
        form = {"grant_type": "client_credentials", **scope}
        response = client.post(str(settings.fhir_token_url), data=form, auth=credentials)
    answer = _json(TOKEN_ENDPOINT, response, "Check the client id, secret and scope.")
    if not (token := answer.get("access_token")):
        raise bad_gateway(f"{TOKEN_ENDPOINT} gave no access token.")
    return f"Bearer {token}"


def _entries(response: httpx.Response, bundle_type: str) -> list[dict[str, Any]]:
    refused = response.status_code in (401, 403)
    hint = "Check the credentials and their rights." if refused else "Its log says why."
    bundle = _json(SERVER, response, hint)
    if bundle.get("type") != bundle_type:
        raise bad_gateway(
            f"{SERVER} did not answer with a {bundle_type} Bundle. Check its address."
        )
    return list(bundle.get("entry", []))


def _json(server: str, response: httpx.Response, hint: str) -> dict[str, Any]:
    if not response.is_success:
        raise bad_gateway(f"{describe_status(server, response)} {hint}")
    try:
        return dict(response.json())
    except (ValueError, TypeError) as error:
        raise bad_gateway(f"{server} did not answer in JSON. Check its address.") from error
