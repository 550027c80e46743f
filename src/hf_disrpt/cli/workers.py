"""Parsing chunks of documents, in this process, in a pool, or in the processes of `torchrun`."""

import os
import signal
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from datetime import timedelta
from functools import cache
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from threading import Thread

from ..core.document import Document
from ..inference.loading import load_parser
from ..inference.options import ModelOptions, launched_rank, thread_count
from ..inference.parser import Parser
from ..storage.extras import require

Result = tuple[list[Document], list[str]]  # parses, and the warnings that came with them


def parse_chunks(
    chunks: Iterable[list[Document]], options: ModelOptions, corpus: str | None
) -> Iterator[Document]:
    """The results in order. `corpus` chooses among the models of a grouped run."""
    if launched_rank() is not None:
        if options.workers > 1:
            raise ValueError("Under torchrun each process is a worker. Leave --workers out.")
        require("torch")
        parser = _text_parser(_on_own_device(options), corpus)
        return _in_launched(iter(chunks), parser, options)
    if options.workers > 1:
        return _in_processes(chunks, options, corpus)
    return _stream(_text_parser(options, corpus), chain.from_iterable(chunks), options)


def _text_parser(options: ModelOptions, corpus: str | None) -> Parser:
    parser = load_parser(options, corpus)
    if parser.task == "discourse-relation-classification":
        raise ValueError("This model only labels given relations. Use predict, with a .rels file.")
    return parser


def _stream(
    parser: Parser, documents: Iterable[Document], options: ModelOptions
) -> Iterator[Document]:
    if parser.task != "discourse-parsing":  # a tagger would pass a file's labels off as its own
        documents = (replace(d, edus=[], connectives=[], tree=None) for d in documents)
    return parser(iter(documents), batch_size=options.batch_size)


def _in_processes(
    chunks: Iterable[list[Document]], options: ModelOptions, corpus: str | None
) -> Iterator[Document]:
    """Each worker has one chunk in hand and one waiting, so memory does not grow with the input."""
    threads = max(1, thread_count() // options.workers)
    pool = ProcessPoolExecutor(options.workers, get_context("spawn"), _start_worker, (threads,))
    waiting: deque[Future[Result]] = deque()
    shown: set[str] = set()

    def oldest() -> list[Document]:
        documents, messages = waiting.popleft().result()
        for message in messages:
            if message not in shown:
                shown.add(message)
                warnings.warn(message, stacklevel=2)
        return documents

    try:
        for chunk in chunks:
            waiting.append(pool.submit(_parse_in_worker, chunk, options, corpus))
            while waiting and (len(waiting) >= 2 * options.workers or waiting[0].done()):
                yield from oldest()
        while waiting:
            yield from oldest()
    except BrokenProcessPool:
        raise OSError("A worker died, perhaps for lack of memory. Try fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    os.environ["OMP_NUM_THREADS"] = str(threads)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from each worker
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A killed run would otherwise leave its workers waiting for ever."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


_worker_parser = cache(_text_parser)


def _parse_in_worker(chunk: list[Document], options: ModelOptions, corpus: str | None) -> Result:
    with warnings.catch_warnings(record=True) as caught:
        documents = list(_stream(_worker_parser(options, corpus), chunk, options))
    return documents, [str(warning.message) for warning in caught]


def _on_own_device(options: ModelOptions) -> ModelOptions:
    """Launched processes take a GPU each, even for a model that otherwise needs no torch."""
    import torch

    is_open = options.device is None and options.backend is None and options.dtype != "int8"
    return replace(options, device="cuda") if is_open and torch.cuda.is_available() else options


def _in_launched(
    chunks: Iterator[list[Document]], parser: Parser, options: ModelOptions
) -> Iterator[Document]:
    """In rounds of a chunk for each process, until the first has no more and sends None.

    Only the first has chunks and gets results, so the machines need no common disk.
    """
    from torch import distributed

    # Documents travel, not tensors. A very long one, or a slow input, keeps the others waiting.
    distributed.init_process_group("gloo", timeout=timedelta(days=7))
    try:
        count = distributed.get_world_size()
        while True:
            shares: list = list(islice(chunks, count))
            shares += [[] if shares else None] * (count - len(shares))
            received: list = [None]
            distributed.scatter_object_list(received, shares)
            if received[0] is None:
                return
            results: list = [] if launched_rank() else [None] * count
            distributed.gather_object(list(_stream(parser, received[0], options)), results or None)
            yield from chain.from_iterable(results)
    finally:
        distributed.destroy_process_group()
