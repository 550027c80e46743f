"""Plain text in many languages: bare, or with its own sentences."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from zlib import crc32

from ...core.document import (
    Document,
    paragraph_starts,
    set_sentences,
    with_words,
)
from ...core.remapping import excerpt
from ...storage.files import Record

_PASSAGE = 250  # words
SENTENCE_WORDS, DEV_PASSAGES = 27_000, 3  # of each language that has gold sentences
KEPT_OUT = 8  # passages of each language's unlabelled text, on which a student can be measured


def passages(path: Path, words: int, *, with_sentences: bool = False) -> list[Document]:
    """A fixed sample of about so many words, taken from each source in turn.

    The documents that have gold sentences are in no other sample, so that their dev stays unseen.
    """
    by_source: dict[str, list[Record]] = {}
    with path.open("rb") as file:
        for line in sorted(file, key=crc32):
            if ("sentences" in (record := json.loads(line))) == with_sentences:
                by_source.setdefault(record["source"], []).append(record)
    sources = (_passages(records, with_sentences) for records in by_source.values())
    found: list[Document] = []
    for passage in (p for turn in zip_longest(*sources) for p in turn if p):
        passage.id = f"{path.stem}-{len(found)}"
        found.append(passage)
        if (words := words - len(passage.words)) <= 0:
            break
    return found


def _passages(records: list[Record], with_sentences: bool) -> Iterator[Document]:
    for record in records:
        document = with_words(record["text"])
        starts = paragraph_starts(document)
        if with_sentences:
            firsts = [start for start, _ in document.words]
            starts = sorted({0, *(bisect_left(firsts, at) for at in record["sentences"])})
            set_sentences(document, starts := [n for n in starts if n < len(firsts)])
        first = 0
        for end in [*starts, len(document.words)]:
            if end - first >= _PASSAGE or end == len(document.words):
                yield excerpt(document, first, min(end, first + 3 * _PASSAGE))
                first = end


def read_sentences(sources: Path, split: str) -> list[Document]:
    """The same amount of each language that has any. Dev has three passages of each."""
    found: list[Document] = []
    for path in sorted(sources.parent.glob("*.jsonl")) if split != "test" else ():
        own = passages(path, SENTENCE_WORDS, with_sentences=True)
        found += own[DEV_PASSAGES:] if split == "train" else own[:DEV_PASSAGES]
    return found


def read_unlabelled(sources: Path, split: str) -> list[Document]:
    """The same amount of each language, but five times as much English."""
    paths = sorted(sources.parent.glob("*.jsonl")) if split == "train" else ()
    samples = (passages(path, 400_000 if path.stem == "en" else 80_000) for path in paths)
    return [passage for own in samples for passage in own[KEPT_OUT:]]
