"""Sharing a collection among the processes of `torchrun`.

The first process reads and writes everything, so the machines need no common disk.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import islice

import torch
from torch import distributed

from ..core.document import Document
from ..inference.options import ModelOptions, launched_rank

Parse = Callable[[list[Document]], list[Document]]


def on_own_device(options: ModelOptions) -> ModelOptions:
    """Launched processes take a GPU each, even for a model that otherwise needs no torch."""
    is_open = options.device is None and options.backend is None and options.dtype != "int8"
    return replace(options, device="cuda") if is_open and torch.cuda.is_available() else options


def parse_launched(parse: Parse, chunks: Iterable[list[Document]]) -> Iterator[Document]:
    """The results in order. Any process but the first parses what that sends, and gives none."""
    if not launched_rank():
        return _share(parse, chunks)
    with _processes():
        while _exchange(parse, None) is not None:
            pass
    return iter(())


def _share(parse: Parse, chunks: Iterable[list[Document]]) -> Iterator[Document]:
    """In the first process: the results in order, with a chunk for each process at a time."""
    rest = iter(chunks)
    with _processes() as count:
        while shares := list(islice(rest, count)):
            results = _exchange(parse, shares + [[]] * (count - len(shares)))
            yield from (document for result in results or [] for document in result)
        _exchange(parse, [None] * count)


@contextmanager
def _processes() -> Iterator[int]:
    # Documents travel, not tensors. A very long one, or a slow input, keeps the others waiting.
    distributed.init_process_group("gloo", timeout=timedelta(days=7))
    try:
        yield distributed.get_world_size()
    finally:
        distributed.destroy_process_group()


def _exchange(parse: Parse, shares: list | None) -> list | None:
    """One round. It gives None once the work is over."""
    received: list = [None]
    distributed.scatter_object_list(received, shares)
    if received[0] is None:
        return None
    results = [None] * len(shares or [])
    distributed.gather_object(parse(received[0]), results or None)
    return results
