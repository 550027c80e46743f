"""Cutting a document into chunks where its tree is weakest."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise

import regex

from ..core.document import Document
from ..text.blocks import HEADING
from ..text.words import Offsets
from .cuts import WITHIN_UNIT, Sizes, cheapest_cuts, cut_costs
from .lengths import Length, Tokenizer, check_count, counted_words, token_counter
from .reading import Reading

MAX_WORDS = 200

# The end of a heading's line, such as " ##" or "</h2>", and rules, anchors and pictures after it.
_HEADING_END = regex.compile(r"\A[^\r\n]{0,10}|[-*_]{3,}|</?a\b[^<>]*>|!\[[^\r\n]*")


@dataclass
class Chunk:
    """A stretch of a document, with the headings that it lies under, from the highest down.

    `pages` has those of a PDF that it lies on, from 1.
    """

    start_char: int
    end_char: int
    text: str
    headings: list[str]
    pages: list[int] = field(default_factory=list)


class Chunker:
    """The arguments of `Document.chunks`, checked once for any number of documents."""

    def __init__(
        self,
        max_words: int | None = None,
        max_tokens: int | None = None,
        tokenizer: Tokenizer | None = None,
        overlap: int = 0,
    ) -> None:
        if max_tokens is not None and max_words is not None:
            raise ValueError("Give a limit in words or in tokens, and not both.")
        if (max_tokens is None) != (tokenizer is None):
            raise ValueError("A limit in tokens and a tokenizer go together. Give both.")
        self.limit = next(n for n in (max_tokens, max_words, MAX_WORDS) if n is not None)
        check_count("The limit", self.limit)
        check_count("The overlap", overlap, least=0)
        self.overlap = overlap
        self.length = None if tokenizer is None else token_counter(tokenizer)
        self.special = self.length("") if self.length else 0
        self.room = self.limit - self.special - overlap
        if self.room < 1:
            taken = f"an overlap of {overlap} and {self.special} special tokens"
            raise ValueError(f"A limit of {self.limit} leaves no room beside {taken}.")

    def __call__(self, document: Document) -> list[Chunk]:
        text, reading = document.text, Reading(document)
        edges = pairwise([*(start for start, _ in reading.sections), len(text)])
        words = [word for start, end in edges for word in counted_words(text, start, end)]
        if not words:
            return []
        words, sizes = self._measured(text, words)
        costs = cut_costs(reading, words, sizes, self.room)
        firsts = (bisect_left(words, (start,)) for start in _section_starts(reading))
        chunks = []
        for section in pairwise([*firsts, len(words)]):
            earliest = section[0]
            for first, end in self._runs(text, words, costs, sizes, section):
                repeated = self._overlap_start(costs, sizes, earliest, first)
                while repeated < first and self._excess(text, words, repeated, end) > 0:
                    repeated += 1
                a, b = words[repeated][0], words[end - 1][1]
                chunks.append(Chunk(a, b, text[a:b], reading.headings(b - 1), reading.pages(a, b)))
                earliest = repeated + 1
        return chunks

    def _measured(self, text: str, words: list[Offsets]) -> tuple[list[Offsets], Sizes]:
        if (length := self.length) is None:
            return words, Sizes(list(range(len(words) + 1)), [1] * len(words))
        size = cache(lambda piece: length(piece) - self.special)
        words = list(_fitted(text, words, size, self.limit - self.special))
        spaced = (size(text[a:b]) for a, b in pairwise([0, *(end for _, end in words)]))
        return words, Sizes([0, *accumulate(spaced)], [size(text[a:b]) for a, b in words])

    def _excess(self, text: str, words: list[Offsets], first: int, end: int) -> int:
        """A text's tokens need not be the sum of its words' tokens, so each chunk is checked."""
        own = text[words[first][0] : words[end - 1][1]]
        return self.length(own) - self.limit if self.length else 0

    def _runs(
        self, text: str, words: list[Offsets], costs: list[float], sizes: Sizes, section: Offsets
    ) -> Iterator[Offsets]:
        # A section that fits whole needs no room for an overlap.
        fits = section[0] < section[1] and sizes.of(*section) <= self.room + self.overlap
        waiting = [section] if fits else cheapest_cuts(costs, sizes, *section, self.room)[::-1]
        while waiting:
            first, end = waiting.pop()
            if (excess := self._excess(text, words, first, end)) > 0:
                room = sizes.of(first, end) * self.limit // (self.limit + excess)
                room = min(room, sizes.of(first, end) - 1)
                waiting += cheapest_cuts(costs, sizes, first, end, room)[::-1]
            else:
                yield first, end

    def _overlap_start(self, costs: list[float], sizes: Sizes, earliest: int, first: int) -> int:
        """As far back as the overlap allows, and at the start of a unit if one is in reach."""
        start = first
        while self.overlap and start > earliest and sizes.of(start - 1, first) <= self.overlap:
            start -= 1
        return next((word for word in range(start, first) if costs[word] < WITHIN_UNIT), start)


def _fitted(text: str, words: Iterable[Offsets], size: Length, room: int) -> Iterator[Offsets]:
    """The words, with any that no chunk can hold halved until they fit."""
    for word in words:
        waiting = [word]
        while waiting:
            start, end = waiting.pop()
            if size(text[start:end]) <= room:
                yield start, end
            elif end - start > 1:
                waiting += [((start + end) // 2, end), (start, (start + end) // 2)]
            else:
                raise ValueError(f"The character {text[start]!r} alone is longer than the limit.")


def _section_starts(reading: Reading) -> list[int]:
    """A heading that only another heading follows goes with that one."""
    starts = [start for start, _ in reading.sections]
    kept = starts[:1]
    for start, end in pairwise(starts):
        own = reading.blocks_in(start, end)[:1]
        is_headed = own and own[0].kind == HEADING
        rest = reading.text[own[0].end_char if is_headed else start : end]
        if (_HEADING_END.sub("", rest) if is_headed else rest).strip():
            kept.append(end)
    return kept
