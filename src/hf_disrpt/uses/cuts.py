"""What it costs to cut a text before each word, and the cheapest cuts within a limit."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from math import sqrt

import regex

from ..core.document import Document
from ..text.blocks import HEADING, ITEM, PARAGRAPH, Block
from ..text.sentences import SENTENCE_END
from ..text.words import BLANK_LINE, Offsets
from .reading import Reading

# Costs of a cut, where a sure relation that it severs costs 1. The first two were chosen with
# benchmarks/retrieval.py, and the rest only put the places that are left in order.
_BLOCK, _SENTENCE, _BEFORE_CODE, _UNIT, _BLANK_IN_CODE, _ROW = 0.2, 2, 3, 4, 5, 6
WITHIN_UNIT = _STOP = 10
_AFTER_LEAD_IN, _PAUSE, _WORD, _WITHIN_ROW, _AFTER_HEADING = 14, 15, 40, 50, 1000
_WEIGHTS = {"causal": 1.25, "explanation": 1.25}  # above all, a claim should keep its reason
_PAUSE_MARK = regex.compile(r"\p{Terminal_Punctuation}")


@dataclass
class Sizes:
    """`totals[n]` is the size of the first n words, each with the space before it.

    A word that opens a chunk has no such space, and `alone` has its size then.
    """

    totals: list[int]
    alone: list[int]

    def of(self, first: int, end: int) -> int:
        return self.alone[first] + self.totals[end] - self.totals[first + 1]


def cut_costs(reading: Reading, words: Sequence[Offsets], sizes: Sizes, room: int) -> list[float]:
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


def _severed(document: Document, words: Sequence[Offsets], sizes: Sizes, room: int) -> list[float]:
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


def cheapest_cuts(
    costs: Sequence[float], sizes: Sizes, first: int, end: int, room: int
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
