"""Session cookies and CSRF protection."""

from http import HTTPStatus

from starlette.requests import Request

from pharynx.errors import PharynxError
from pharynx.store.auth.sign_ins import SignIn, SignIns

PAGES = "/app"
COOKIE = "pharynx"
USER_HEADER = "Pharynx-User"
READING = "GET", "HEAD"


def check_origin(request: Request) -> None:
    """Browsers set these headers themselves, and no page can forge them."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    host = origin.partition("://")[2] if origin else None
    ours = site == "same-origin" if site else host == request.headers.get("host", "")
    if request.method not in READING and not ours:
        message = "This request did not come from a page of Pharynx."
        raise PharynxError("cross_site_request", message, HTTPStatus.FORBIDDEN)


def signed_in(request: Request, sign_ins: SignIns, active: bool) -> SignIn | None:
    if COOKIE not in request.cookies:
        return None
    check_origin(request)
    found = sign_ins.find(request.cookies[COOKIE], active)
    # A page names the user it was made for, so that on a shared computer a tab which one person
    # left open never acts in the name of the next.
    page_user = request.headers.get(USER_HEADER)
    if found and (page_user or request.method not in READING):
        return found if page_user == found.caller.login else None
    return found
