"""Concurrency limits for the routes that wait for a child process.

A request waits here without a thread, so that a flood of them leaves the thread pool to others.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import Any
from weakref import WeakValueDictionary

from fastapi import Depends, Request

from pharynx.jobs.media_pool import CHILDREN


def admission() -> Any:
    """A dependency for one route. No caller takes more than half of its slots."""
    slots = asyncio.Semaphore(2 * CHILDREN)
    shares: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def admitted(request: Request) -> AsyncIterator[None]:
        share = shares.setdefault(request.state.caller.key_id, asyncio.Semaphore(CHILDREN))
        async with share, slots:
            yield

    # The slot is freed before the response is sent, which a slow reader could draw out.
    return Depends(admitted, scope="function")
