"""Bounded, ordered work on an executor."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """The cores that affinity and container limits leave to this process."""
    from loky import cpu_count

    return int(cpu_count())


def batched(
    items: Iterable[Item], size_of: Callable[[Item], int], size: int
) -> Iterator[list[Item]]:
    """Consecutive items, until their sizes add up to ``size``."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        total += size_of(item)
        if total >= size:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@contextmanager
def mapper(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """``map``, on a pool of threads if there are several."""
    if threads == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield pool.map


def ordered_map(
    executor: Executor,
    function: Callable[[Item], Result],
    items: Iterable[Item],
    in_flight: Callable[[], int],
) -> Iterator[Result]:
    """Like ``executor.map``, but it reads only ``in_flight()`` items ahead."""
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(executor.submit(function, item))
            while waiting and (waiting[0].done() or len(waiting) >= in_flight()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()
