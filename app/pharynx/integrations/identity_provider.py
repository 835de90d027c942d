"""The site's OpenID Connect provider: its discovery document, its keys and its token endpoint.

It is asked from the event loop, so that a provider which hangs takes no thread from other callers.
"""

import asyncio
import logging
import math
import ssl
import time
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote_plus

import httpx
from pydantic import BaseModel, ValidationError

from pharynx.errors import PharynxError, describe_invalid
from pharynx.settings.access import PrivateUrl

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
# Keys are fetched again when this old, and serve until STALE_SECONDS if that fails.
FRESH_SECONDS, STALE_SECONDS = 300, 3600
# Between two fetches. Anyone can send a token that names an unknown key.
PAUSE_SECONDS = 1
RETRY_SECONDS = 30

Jwk = dict[str, Any]
Model = TypeVar("Model", bound=BaseModel)


class Metadata(BaseModel):
    issuer: str
    jwks_uri: PrivateUrl
    # One that only serves systems may lack these.
    authorization_endpoint: PrivateUrl | None = None
    token_endpoint: PrivateUrl | None = None
    token_endpoint_auth_methods_supported: list[str] = ["client_secret_basic"]


class _KeySet(BaseModel):
    keys: list[Jwk]


class _Tokens(BaseModel):
    id_token: str


def _unavailable(why: str) -> PharynxError:
    log.warning("The identity provider %s", why)
    message = f"The identity provider {why}. Try again, or tell Pharynx's administrator."
    return PharynxError("provider_unavailable", message, HTTPStatus.SERVICE_UNAVAILABLE)


def _parsed(response: httpx.Response, model: type[Model]) -> Model:
    if response.status_code != HTTPStatus.OK:
        raise _unavailable(f"answers with status {response.status_code}")
    try:
        return model.model_validate_json(response.content)
    except ValidationError as error:
        why = describe_invalid(error.errors())
        raise _unavailable(f"gives an answer that cannot be used ({why})") from None


class IdentityProvider:
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        # The system's CAs, or SSL_CERT_FILE's, since a hospital often has its own.
        self._tls = ssl.create_default_context()
        self._metadata: Metadata | None = None
        self._keys: list[Jwk] = []
        self._failure: str | None = None
        self._fetched_at = self._tried_at = -math.inf
        self._fetching = asyncio.Lock()

    async def key(self, key_id: str | None) -> Jwk | None:
        """None if the provider has no such key, even now."""
        age, known = time.monotonic() - self._fetched_at, self._known(key_id)
        if known is None or age > STALE_SECONDS:
            await self._refresh()
        elif age > FRESH_SECONDS and self._may_try():
            try:
                await self._refresh()
            except PharynxError:
                return known
        return self._known(key_id)

    async def authorization_endpoint(self) -> str:
        """Asked afresh, so that nobody is sent on to a provider that is down."""
        just_asked = self._metadata if time.monotonic() - self._fetched_at < PAUSE_SECONDS else None
        if endpoint := (just_asked or await self._refresh()).authorization_endpoint:
            return endpoint
        raise _unavailable("has no authorization endpoint")

    async def id_token(
        self, form: dict[str, str], client_id: str, secret: str | None
    ) -> str | None:
        """In exchange for a code. None if the provider refuses the code."""
        metadata = self._metadata or await self._refresh()
        if metadata.token_endpoint is None:
            raise _unavailable("has no token endpoint")
        basic = None
        if secret and "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            basic = quote_plus(client_id), quote_plus(secret)  # RFC 6749, 2.3.1
        else:
            form = form | {"client_id": client_id} | ({"client_secret": secret} if secret else {})
        response = await self._request("POST", metadata.token_endpoint, data=form, auth=basic)
        if response.is_client_error and "invalid_grant" in response.text:
            return None
        if response.status_code in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED):
            raise _unavailable("does not accept Pharynx's client id, secret or redirect address")
        return _parsed(response, _Tokens).id_token

    def _known(self, key_id: str | None) -> Jwk | None:
        if key_id is None:  # allowed only where there is no choice
            return self._keys[0] if len(self._keys) == 1 else None
        return next((key for key in self._keys if key.get("kid") == key_id), None)

    def _may_try(self) -> bool:
        return not self._fetching.locked() and time.monotonic() - self._tried_at > RETRY_SECONDS

    async def _refresh(self) -> Metadata:
        """All who wait at one time share one fetch, and its outcome."""
        asked_at = time.monotonic()
        async with self._fetching:
            if self._tried_at < asked_at:
                await asyncio.sleep(max(0, self._tried_at + PAUSE_SECONDS - time.monotonic()))
                try:
                    self._metadata, self._keys = await self._fetch()
                    self._failure, self._fetched_at = None, time.monotonic()
                except PharynxError as error:
                    self._failure = error.message
                self._tried_at = time.monotonic()
            if self._failure or self._metadata is None:
                status = HTTPStatus.SERVICE_UNAVAILABLE
                raise PharynxError("provider_unavailable", str(self._failure), status)
            return self._metadata

    async def _fetch(self) -> tuple[Metadata, list[Jwk]]:
        discovery = f"{self.issuer.rstrip('/')}/.well-known/openid-configuration"
        metadata = _parsed(await self._request("GET", discovery), Metadata)
        if metadata.issuer != self.issuer:
            raise _unavailable("calls itself otherwise than PHARYNX_OIDC_ISSUER does")
        keys = _parsed(await self._request("GET", metadata.jwks_uri), _KeySet).keys
        return metadata, [key for key in keys if key.get("use", "sig") == "sig"]

    async def _request(self, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            # A provider in the cloud is often reached only by HTTPS_PROXY, which sees nothing
            # inside TLS. Plain HTTP must not leave this computer.
            client = httpx.AsyncClient(verify=self._tls, trust_env=url.startswith("https://"))
            async with asyncio.timeout(TIMEOUT_SECONDS), client:
                return await client.request(method, url, **options)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            why = "has a certificate that is not trusted" if untrusted else "does not answer"
            raise _unavailable(why) from error
