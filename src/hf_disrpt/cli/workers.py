"""Parsing chunks of documents, in this process or in several."""

import os
import signal
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from itertools import chain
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
        from . import launching

        parser = _text_parser(launching.on_own_device(options), corpus)
        return launching.parse_launched(lambda own: list(_stream(parser, own, options)), chunks)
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
