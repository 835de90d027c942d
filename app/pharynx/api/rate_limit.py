"""A rate limit for each caller. Every server counts for itself, with no database."""

import time
from collections import OrderedDict
from http import HTTPStatus

from pharynx.errors import PharynxError

MINUTE = 60


class RateLimiter:
    """A token bucket that holds a minute's allowance and refills evenly.

    It has no lock, so it is for the event loop only.
    """

    def __init__(self, per_minute: int, what: str) -> None:
        self._per_minute, self._what = per_minute, what
        # When each caller's bucket will be full again, least recently used first.
        self._refilled_at: OrderedDict[str, float] = OrderedDict()

    def count(self, who: str) -> None:
        if not self._per_minute:
            return
        moment, buckets = time.monotonic(), self._refilled_at
        while buckets and next(iter(buckets.values())) <= moment:
            buckets.popitem(last=False)
        owed = max(0, buckets.get(who, moment) - moment) + MINUTE / self._per_minute
        if owed > MINUTE:
            message = f"The limit of {self._per_minute} {self._what} a minute is reached."
            status = HTTPStatus.TOO_MANY_REQUESTS
            raise PharynxError("rate_limited", f"{message} Try again.", status, owed - MINUTE)
        buckets[who] = moment + owed
        buckets.move_to_end(who)
