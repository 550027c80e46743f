"""Cutting a document into chunks where its tree is weakest."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from math import sqrt

import regex

from ..core.document import Document
from ..text.blocks import HEADING, ITEM, PARAGRAPH, Block
from ..text.sentences import SENTENCE_END
from ..text.words import BLANK_LINE, Offsets
from .lengths import Length, Tokenizer, check_count, counted_words, token_counter
from .reading import Reading

MAX_WORDS = 200

# The end of a heading's line, such as " ##" or "</h2>", and rules, anchors and pictures after it.
_HEADING_END = regex.compile(r"\A[^\r\n]{0,10}|[-*_]{3,}|</?a\b[^<>]*>|!\[[^\r\n]*")

# Costs of a cut, where a sure relation that it severs costs 1. The first two were chosen with
# benchmarks/retrieval.py, and the rest only put the places that are left in order.
_BLOCK, _SENTENCE, _BEFORE_CODE, _UNIT, _BLANK_IN_CODE, _ROW = 0.2, 2, 3, 4, 5, 6
_WITHIN_UNIT = _STOP = 10
_AFTER_LEAD_IN, _PAUSE, _WORD, _WITHIN_ROW, _AFTER_HEADING = 14, 15, 40, 50, 1000
_WEIGHTS = {"causal": 1.25, "explanation": 1.25}  # above all, a claim should keep its reason
_PAUSE_MARK = regex.compile(r"\p{Terminal_Punctuation}")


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


@dataclass
class _Sizes:
    """`totals[n]` is the size of the first n words, each with the space before it.

    A word that opens a chunk has no such space, and `alone` has its size then.
    """

    totals: list[int]
    alone: list[int]

    def of(self, first: int, end: int) -> int:
        return self.alone[first] + self.totals[end] - self.totals[first + 1]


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
        costs = _cut_costs(reading, words, sizes, self.room)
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

    def _measured(self, text: str, words: list[Offsets]) -> tuple[list[Offsets], _Sizes]:
        if (length := self.length) is None:
            return words, _Sizes(list(range(len(words) + 1)), [1] * len(words))
        size = cache(lambda piece: length(piece) - self.special)
        words = list(_fitted(text, words, size, self.limit - self.special))
        spaced = (size(text[a:b]) for a, b in pairwise([0, *(end for _, end in words)]))
        return words, _Sizes([0, *accumulate(spaced)], [size(text[a:b]) for a, b in words])

    def _excess(self, text: str, words: list[Offsets], first: int, end: int) -> int:
        """A text's tokens need not be the sum of its words' tokens, so each chunk is checked."""
        own = text[words[first][0] : words[end - 1][1]]
        return self.length(own) - self.limit if self.length else 0

    def _runs(
        self, text: str, words: list[Offsets], costs: list[float], sizes: _Sizes, section: Offsets
    ) -> Iterator[Offsets]:
        # A section that fits whole needs no room for an overlap.
        fits = section[0] < section[1] and sizes.of(*section) <= self.room + self.overlap
        waiting = [section] if fits else _cheapest_cuts(costs, sizes, *section, self.room)[::-1]
        while waiting:
            first, end = waiting.pop()
            if (excess := self._excess(text, words, first, end)) > 0:
                room = sizes.of(first, end) * self.limit // (self.limit + excess)
                room = min(room, sizes.of(first, end) - 1)
                waiting += _cheapest_cuts(costs, sizes, first, end, room)[::-1]
            else:
                yield first, end

    def _overlap_start(self, costs: list[float], sizes: _Sizes, earliest: int, first: int) -> int:
        """As far back as the overlap allows, and at the start of a unit if one is in reach."""
        start = first
        while self.overlap and start > earliest and sizes.of(start - 1, first) <= self.overlap:
            start -= 1
        return next((word for word in range(start, first) if costs[word] < _WITHIN_UNIT), start)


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


def _cut_costs(reading: Reading, words: Sequence[Offsets], sizes: _Sizes, room: int) -> list[float]:
    document, text, ends = reading.document, reading.text, [end for _, end in words]
    gaps = [text[before[1] : word[0]] for before, word in pairwise(words)]
    costs = [0, *map(_cost_in_code, gaps), 0]
    blocks = [block for block in reading.blocks if not reading.is_cell(block)]

    def at(offset: int) -> int:
        return bisect_right(ends, offset)

    for block in blocks:
        for word in range(at(block.start_char) + 1, min(at(block.end_char), len(words))):
            costs[word] = _cost_in_unit(text, words[word - 1], gaps[word - 1])
    units = zip(document.edus[1:], pairwise(reading.sentence_numbers), strict=True)
    for unit, (before, own) in units:
        if not any(map(reading.is_cell, reading.blocks_in(unit.start_char, unit.end_char))):
            word = at(unit.start_char)
            opens_line = "\n" in gaps[word - 1] if 0 < word <= len(gaps) else False
            costs[word] = _UNIT if before == own else _BLOCK if opens_line else _SENTENCE
    for previous, block in pairwise([Block(0, 0), *blocks]):
        # What stands before a block on its line, such as a speaker's name, goes with it.
        line = text.rfind("\n", previous.end_char, block.start_char) + 1
        costs[at(block.start_char)] = _WORD
        costs[at(line or block.start_char)] = costs[at(block.end_char)] = _BLOCK
    for block, after in pairwise([*blocks, Block(len(text), len(text))]):
        end = at(block.end_char)
        between = text[block.end_char : after.start_char]
        if block.kind == HEADING:
            first, last = at(block.start_char) + 1, at(block.end_char + len(between.split("\n")[0]))
            costs[first : last + 1] = [_AFTER_HEADING] * len(costs[first : last + 1])
        elif text.endswith((":", "："), 0, block.end_char):
            costs[end] = _AFTER_LEAD_IN
        elif block.kind == PARAGRAPH and ("\n" in between.strip() or after.kind == ITEM):
            costs[end] = _BEFORE_CODE
    severed = _severed(document, words, sizes, room)
    return [cost + weight for cost, weight in zip(costs, severed, strict=True)]


def _cost_in_code(gap: str) -> float:
    """Or in a table."""
    return _BLANK_IN_CODE if BLANK_LINE.search(gap) else _ROW if gap.strip(" \t") else _WITHIN_ROW


def _cost_in_unit(text: str, before: Offsets, gap: str) -> float:
    if SENTENCE_END.match(text, *before):
        return _STOP
    return _PAUSE if "\n" in gap or _PAUSE_MARK.match(text, before[1] - 1) else _WORD


def _severed(document: Document, words: Sequence[Offsets], sizes: _Sizes, room: int) -> list[float]:
    """The weight of the relations across each gap. Those that no chunk can hold are lost anyway."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    changes = [0.0] * (len(words) + 2)
    for relation in document.relations or document.build_links():
        spans = sorted((s.start_char, s.end_char) for s in (*relation.source, *relation.target))
        if len(spans) < 2:
            continue
        first, last = (bisect_right(ends, start) for start, _ in (spans[0], spans[-1]))
        if first < last and sizes.of(first, bisect_left(starts, spans[-1][1])) <= room:
            weight = 1 if relation.score is None else sqrt(relation.score)
            weight *= _WEIGHTS.get(relation.label, 1)
            changes[first + 1] += weight
            changes[last + 1] -= weight
    return list(accumulate(changes[:-1]))


def _cheapest_cuts(
    costs: Sequence[float], sizes: _Sizes, first: int, end: int, room: int
) -> list[tuple[int, int]]:
    """Runs of words from `first` to `end`, each of which fits the room or is a single word."""
    # The least cost of cutting everything up to a word, and that word. Of equals, the last wins.
    reachable, start_of = [(0.0, -first)], {}
    for word in range(first + 1, end + 1):
        while reachable and sizes.of(-reachable[0][1], word) > room:
            heappop(reachable)
        cost, start = reachable[0] if reachable else (0.0, 1 - word)
        start_of[word] = -start
        heappush(reachable, (cost + costs[word], -word))
    cuts = [end]
    while cuts[-1] > first:
        cuts.append(start_of[cuts[-1]])
    return list(pairwise(reversed(cuts)))
