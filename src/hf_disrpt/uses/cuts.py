"""What it costs to cut a text before each word, and the cheapest cuts within a limit."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from math import sqrt

import regex

from ..core.document import Document, blocks_of
from ..text.blocks import HEADING, Block
from ..text.sentences import SENTENCE_END
from ..text.words import BLANK_LINE, Offsets
from .clauses import sentence_numbers

# Costs of a cut, where a sure relation that it severs costs 1. The first two were chosen on the
# dev split of GUM, and the rest only put the places that are left in order.
_BLOCK, _SENTENCE, _UNIT, _AFTER_HEADING = 0.2, 0.5, 2.5, 5
WITHIN_UNIT = _STOP = 10
_PAUSE, _WORD = 15, 40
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


def cut_costs(document: Document, words: Sequence[Offsets], sizes: Sizes, room: int) -> list[float]:
    text, ends = document.text, [end for _, end in words]
    costs = [0, *(_plain_cost(text, *pair) for pair in pairwise(words)), 0]

    def set_cost(offset: int, cost: float) -> None:
        costs[bisect_right(ends, offset)] = cost

    units = zip(document.edus[1:], pairwise(sentence_numbers(document)), strict=True)
    for unit, (before, own) in units:
        set_cost(unit.start_char, _UNIT if before == own else _SENTENCE)
    blocks = blocks_of(document)
    for previous, block in pairwise([Block(0, 0), *blocks]):
        # What stands before a block on its line, such as a speaker's name, goes with it.
        set_cost(
            text.rfind("\n", previous.end_char, block.start_char) + 1 or block.start_char, _BLOCK
        )
        set_cost(block.end_char, _BLOCK)
    for heading in (block for block in blocks if block.kind == HEADING):
        set_cost(heading.end_char, _AFTER_HEADING)
    severed = _severed(document, words, sizes, room)
    return [cost + weight for cost, weight in zip(costs, severed, strict=True)]


def _plain_cost(text: str, before: Offsets, word: Offsets) -> float:
    """Within a unit, or within code."""
    gap = text[before[1] : word[0]]
    if BLANK_LINE.search(gap) or SENTENCE_END.match(text, *before):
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
