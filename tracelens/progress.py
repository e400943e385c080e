"""Long work: it runs on a few threads, reports how far it is, and can be cancelled."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple, TypeVar

# A head node is shared.
_MOST_THREADS = 4
_PATIENCE_SECONDS = 0.05
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Progress(NamedTuple):
    stage: str
    done: int = 0
    total: int = 0  # 0 where it is not known


# It may raise to cancel the work. It is called from several threads.
Reporter = Callable[[Progress], None]


def quietly(_progress: Progress) -> None:
    """The reporter for those who do not ask."""


@contextmanager
def patiently(lock: Lock, stage: str, report: Reporter) -> Iterator[None]:
    """Holds the lock. Whoever waits for it can still be cancelled."""
    while not lock.acquire(timeout=_PATIENCE_SECONDS):
        report(Progress(stage))
    try:
        yield
    finally:
        lock.release()


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


def in_parallel(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """The results in order. The first exception stops the rest."""
    if len(items) < 2:
        return list(map(work, items))
    results: dict[int, _Result] = {}
    # The threads help themselves: a future for each of a thousand small items costs as much as their work.
    pending = list(enumerate(items))[::-1]

    def drain() -> None:
        try:
            while True:
                try:
                    number, item = pending.pop()
                except IndexError:
                    return
                results[number] = work(item)
        finally:
            pending.clear()

    with ThreadPoolExecutor(max(thread_count() - 1, 1)) as pool:
        helpers = [pool.submit(drain) for _ in range(thread_count() - 1)]
        drain()
        for helper in helpers:
            helper.result()
    return [results[number] for number in range(len(items))]
