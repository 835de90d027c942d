"""Lets a request wait for its result without holding a thread or a connection."""

import asyncio
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from pharynx.store.analyses import UNFINISHED, Analyses
from pharynx.store.outages import OUTAGES

# For a job that ends in another process with no bell, or whose bell is lost.
POLL_SECONDS = 0.5


class Waiting:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._waiters: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop]] = {}

    def notify(self, record_id: str) -> None:
        """May be called from any thread."""
        for event, (awaited, loop) in self._waiters.copy().items():
            if awaited == record_id:
                loop.call_soon_threadsafe(event.set)

    async def until_finished(self, record_id: str, seconds: float) -> None:
        finished, loop = asyncio.Event(), asyncio.get_running_loop()
        deadline = loop.time() + seconds
        self._waiters[finished] = record_id, loop
        try:
            while loop.time() < deadline:
                with suppress(*OUTAGES):
                    if await run_in_threadpool(self._analyses.status, record_id) not in UNFINISHED:
                        return
                with suppress(TimeoutError):
                    await asyncio.wait_for(
                        finished.wait(), min(POLL_SECONDS, deadline - loop.time())
                    )
                # A worker that was overtaken also reports, so the store has the last word.
                finished.clear()
        finally:
            del self._waiters[finished]
