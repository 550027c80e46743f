"""Sharing a stream between the processes of `torchrun` or `accelerate launch`.

The first process reads and writes everything, so the machines need no common disk.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Any

from ..document import Document

Parse = Callable[[list[Document]], list[Document]]


def is_launched() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ


def is_helper() -> bool:
    return is_launched() and int(os.environ["RANK"]) > 0


def share(parse: Parse, chunks: Iterable[list[Document]]) -> Iterator[Document]:
    """In the first process: the results in order, with a chunk for each process at a time."""
    rest = iter(chunks)
    with _processes() as count:
        while shares := list(islice(rest, count)):
            results = _exchange(parse, shares + [[]] * (count - len(shares)))
            yield from (document for result in results or [] for document in result)
        _exchange(parse, [None] * count)


def serve(parse: Parse) -> None:
    """In every other process: parse what the first one sends."""
    with _processes():
        while _exchange(parse, None) is not None:
            pass


@contextmanager
def _processes() -> Iterator[int]:
    from torch import distributed

    # Documents travel, not tensors. A very long one, or a slow input, keeps the others waiting.
    distributed.init_process_group("gloo", timeout=timedelta(days=7))
    try:
        yield distributed.get_world_size()
    finally:
        distributed.destroy_process_group()


def _exchange(parse: Parse, shares: list[Any] | None) -> list[Any] | None:
    """One round. It gives None once the work is over."""
    from torch import distributed

    received: list[Any] = [None]
    distributed.scatter_object_list(received, shares)
    if received[0] is None:
        return None
    results = [None] * len(shares or [])
    distributed.gather_object(parse(received[0]), results or None)
    return results
