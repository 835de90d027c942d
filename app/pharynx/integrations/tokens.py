"""Verifies the identity provider's JWTs, and reads the subject and role from their claims."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import jwt

from pharynx.errors import PharynxError
from pharynx.integrations.identity_provider import IdentityProvider
from pharynx.roles import Role

Claims = Mapping[str, Any]

# With none that is symmetric, or a public key would be enough to sign.
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]
ALGORITHMS.append("EdDSA")
CLOCK_SKEW_SECONDS = 30
# Its host differs from cloud to cloud, but its path is always the tenant's id and the version.
_ENTRA_ISSUER = re.compile(r"/[0-9a-f-]{36}/v2\.0$")

# The library's own messages may quote the token.
_FAULTS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "is meant for another audience",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.InvalidSignatureError: "has a wrong signature",
    jwt.InvalidKeyError: "names a key that is too short, or of another type",
    jwt.MissingRequiredClaimError: "lacks `iss`, `sub`, `aud` or `exp`",
}


def refusal(why: str) -> PharynxError:
    return PharynxError("unauthorized", f"The token {why}.", HTTPStatus.UNAUTHORIZED)


async def verified(provider: IdentityProvider, token: str, audience: str) -> Claims:
    try:
        header = jwt.get_unverified_header(token)
        if (algorithm := header.get("alg")) not in ALGORITHMS:
            raise refusal(f"must be signed with one of {', '.join(ALGORITHMS)}")
        key = await provider.key(header.get("kid"))
        if key is None or key.get("alg", algorithm) != algorithm:
            raise refusal("is signed with no key of the identity provider")
        claims = jwt.decode(
            token,
            jwt.PyJWK(key, algorithm),
            ALGORITHMS,
            {"require": ["iss", "sub", "aud", "exp"], "enforce_minimum_key_length": True},
            audience=audience,
            issuer=provider.issuer,
            leeway=CLOCK_SKEW_SECONDS,
        )
    except jwt.PyJWTError as error:
        raise refusal(_FAULTS.get(type(error), "is neither a key nor a well-formed JWT")) from None
    if not claims["sub"]:
        raise refusal("names nobody")
    return claims


def is_id_token(claims: Claims, client_id: str | None) -> bool:
    """By the provider's own word, or else by its audience or a claim that ID tokens have.

    Keycloak's access tokens can have both: the web client among their audiences, and a nonce.
    """
    said = {str(claims.get(name)).lower() for name in ("typ", "token_use")}
    if said & {"id", "bearer", "access"}:
        return "id" in said
    audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
    return client_id in audiences or not claims.keys().isdisjoint({"nonce", "at_hash", "c_hash"})


def subject(claims: Claims) -> str:
    """Entra ID gives a person another `sub` for each application, and one `oid` for all."""
    return str((_from_entra(claims) and claims.get("oid")) or claims["sub"])


def is_personal(claims: Claims) -> bool:
    """A system's token has no `name`. Entra ID may leave out a person's, but not their `scp`."""
    return "name" in claims or (_from_entra(claims) and "scp" in claims)


def _from_entra(claims: Claims) -> bool:
    return bool(_ENTRA_ISSUER.search(claims["iss"]))


def role_in(claims: Claims, path: str, roles: Mapping[str, Role]) -> Role | None:
    """The highest that the claim grants. It is a list, one name, or names apart as in `scope`."""
    value = _at(claims, path)
    if isinstance(value, str):
        # A group's name may hold spaces, and no word of it is a role.
        value = value.split() if path in ("scope", "scp") else [value]
    names = value if isinstance(value, list) else []
    granted = [roles[name] for name in names if isinstance(name, str) and name in roles]
    return max(granted, key=list(Role).index, default=None)


def _at(claims: object, path: str) -> object:
    """Dots lead inward, but a claim's own name may hold some, as a URL does."""
    if not isinstance(claims, Mapping):
        return None
    if path in claims:
        return claims[path]
    inner = (
        _at(value, path.removeprefix(f"{name}."))
        for name, value in claims.items()
        if path.startswith(f"{name}.")
    )
    return next((found for found in inner if found is not None), None)
