"""Threads for work that releases the GIL."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from numbers import Integral
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class cached_property(functools.cached_property[Result]):
    """Without the lock that Python 3.11 shares among instances: threads queue on it, and fork() may copy it held."""

    def __init__(self, function: Callable[[Any], Result]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def fork_safe_lock() -> threading.Lock:
    """fork() waits for it, so a child finds it free and what it guards whole. Make it once: its hooks stay for good."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def thread_count(threads: int | None) -> int:
    """The `threads` argument of the public functions as a number: None is every core this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, Integral) or threads < 1:
        raise ValueError(f"threads must be a whole number from 1, or None for all cores; got {threads!r}")
    return int(threads)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int, ahead: int = 1
) -> Iterator[Result]:
    """Like `map`, on up to `threads` threads, reading at most `ahead` items more than that."""
    items = iter(items)
    first = list(islice(items, min(threads, 2)))
    if len(first) < 2:
        yield from map(function, chain(first, items))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    # A pool per call: one that outlived the call would have no threads left after fork().
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) >= threads + ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
