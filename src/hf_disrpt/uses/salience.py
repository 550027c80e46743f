"""Which passages say most of what a summary would say, and least of what is already said.

Each word has a chance of being in a person's summary, and a passage is worth the chances of its
words. No list of words is used, so this works alike in every language.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import accumulate, filterfalse
from math import exp, log

import regex

from ..core.trees import Link
from ..text.blocks import HEADING, PARAGRAPH
from ..text.chat import message_heads
from ..text.sentences import SENTENCE_END, UNSPACED, holds_sentence
from .lengths import count_words
from .reading import Reading

# A logistic regression on the summaries of GUM's train documents: benchmarks/summaries.py --fit.
WEIGHTS = {
    "any word": 3.55,
    "uses": 0.86,
    "uses of a long word": 0.37,
    "first place": -0.28,
    "in the title": 0.44,
    "capitalised": 0.92,
    "supported": 0.54,
    "words in all": -0.82,
}
# These were chosen on the same documents.
_REPEATED = 0.3  # what a word is still worth once it has been said
_OVERHEAD = 8  # words that each passage costs beyond its own, or the shortest would win
_OPENING, _OPENING_WORDS = 0.4, 60  # writers make their point early
_FRAGMENT = regex.compile(r"^\p{Ll}|[,:;，：]$")
# A caption or its credit, and what a chat has in the place of a message.
_ASIDE = regex.compile(
    r"^(?:Figure|Fig\.|Table) \d+[.:]|\b(?:Photo|Foto|Image|Credit)s?(?::| by \p{Lu})"
    r"|\. \(\p{Lu}[^()/]{2,40}/ ?\p{Lu}[^()]{1,40}\)$"
    r"|^\W*(?:\w+ omitted|This message was deleted)\W*$"
)
# The start of a word stands for its stem. Without spaces, two characters stand for a word.
_TERM = regex.compile(rf"({UNSPACED.pattern}{{1,2}})|(\w{{1,7}})(?:(?!{UNSPACED.pattern})\w)*")


def terms_of(text: str) -> list[str]:
    return [pair or stem for pair, stem in _TERM.findall(text)]


def term_features(reading: Reading, links: dict[int, Link]) -> dict[str, list[float]]:
    """For each term, a value for each of `WEIGHTS`."""
    uses, capitals, firsts = Counter[str](), Counter[str](), dict[str, int]()
    supported, sizes, total = defaultdict[str, float](float), _supporters(reading, links), 0
    for units in reading.sentences:
        share = log(max(1, *(sizes[unit] for unit in units))) / log(len(reading.sentences) + 1)
        for place, form in enumerate(terms_of(reading.clean(*reading.extent(units)))):
            uses[term := form.lower()] += 1
            capitals[term] += place > 0 and form[0].isupper()
            firsts.setdefault(term, total)
            supported[term], total = max(supported[term], share), total + 1
    return {
        term: [
            1,
            log(count),
            log(count) * (len(term) > 4),
            log(firsts[term] + 10),
            firsts[term] < 12,
            capitals[term] / count,
            supported[term],
            log(total),
        ]
        for term, count in uses.items()
    }


def _supporters(reading: Reading, links: dict[int, Link]) -> list[float]:
    """For each unit, how many sentences rest on it in the tree."""
    sizes = [1 / len(units) for units in reading.sentences for _ in units]
    waiting = Counter(link.head for link in links.values())
    ready = [unit for unit in links if not waiting[unit]]
    for unit in ready:
        sizes[head := links[unit].head] += sizes[unit]
        waiting[head] -= 1
        ready += [head] * (head in links and not waiting[head])
    return sizes


def candidates(reading: Reading) -> list[list[int]]:
    """The sentences, without headings, captions and notices, unless there is nothing else."""
    is_talk = bool(message_heads(reading.text))
    asides = {
        block.start_char
        for block in reading.blocks
        if block.kind == HEADING or _ASIDE.search(reading.text[block.start_char : block.end_char])
    }

    def is_said(units: list[int]) -> bool:
        blocks = reading.blocks_in(*reading.extent(units))
        is_notice = is_talk and not any(block.speaker for block in blocks)
        is_worded = any(map(str.isalnum, reading.clean(*reading.extent(units))))
        return is_worded and not is_notice and not any(b.start_char in asides for b in blocks)

    def is_label(units: list[int]) -> bool:
        """A paragraph without a stop, such as a dateline. One that opens the text is a headline."""
        start, end = reading.extent(units)
        text, blocks = reading.clean(start, end), reading.blocks_in(start, end)
        opens_paragraph = all(b.kind == PARAGRAPH and start <= b.start_char for b in blocks)
        is_headline = units[0] == 0 and holds_sentence(text)
        return opens_paragraph and not (is_talk or is_headline or SENTENCE_END.match(text))

    said = list(filter(is_said, reading.sentences)) or reading.sentences
    prose = list(filterfalse(is_label, said))
    return prose if 2 * sum(map(len, prose)) > sum(map(len, said)) else said


def ranked(
    reading: Reading,
    links: dict[int, Link],
    passages: Sequence[tuple[int, str]],
    fits: Callable[[int], bool] = lambda _: True,
) -> Iterator[int]:
    """The best of the passages that fit, again and again. Each has its first unit and its text."""
    chances = defaultdict[str, float](float)
    for term, values in term_features(reading, links).items():
        logit = sum(weight * value for weight, value in zip(WEIGHTS.values(), values, strict=True))
        chances[term] = 1 / (1 + exp(-logit))
    words_before = [0, *accumulate(count_words(unit.text) for unit in reading.document.edus)]
    terms, factors = [sorted({*terms_of(text.lower())}) for _, text in passages], []
    for unit, text in passages:
        factor = 1 + _OPENING * exp(-words_before[unit] / _OPENING_WORDS)
        factors.append(
            factor / (count_words(text) + _OVERHEAD) / (2 if _FRAGMENT.search(text) else 1)
        )

    def entry(number: int) -> tuple[float, int]:
        return -factors[number] * sum(chances[term] for term in terms[number]), number

    heapify(queue := list(map(entry, range(len(passages)))))
    while queue:
        if not fits(number := heappop(queue)[1]):
            continue
        # A worth can only fall, so it is enough to bring the best up to date.
        if queue and entry(number) > queue[0]:
            heappush(queue, entry(number))
            continue
        yield number
        for term in terms[number]:
            chances[term] *= _REPEATED
