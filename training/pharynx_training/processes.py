"""Spreads work over the cores."""

import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from pharynx import logs
from pharynx.settings import usable_cpus

ItemT = TypeVar("ItemT")
ResultT = TypeVar("ResultT")


def in_processes(work: Callable[[ItemT], ResultT], items: Iterable[ItemT]) -> list[ResultT]:
    """The first error ends the rest."""
    pool = ProcessPoolExecutor(usable_cpus(), multiprocessing.get_context("spawn"), logs.configure)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)
