"""Paragraphs from the lines of typeset pages, which say only where each line is drawn."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import attrgetter

import regex

from ...text.blocks import HEADING, ITEM, PARAGRAPH
from .pieces import Piece, has_ended

_PAGE_NUMBER = regex.compile(r"(?i)\W*(?:page\s*)?(?:\d{1,4}|[ivx]{1,6})(?:\s*(?:/|of)\s*\d+)?\W*")
_BULLET = regex.compile(r"[•◦▪▫‣⁃●○■□►▶➢\uf0a7\uf0b7]\s*")  # the last two are Word's
_MARKER = regex.compile(r"(?:[-–*]|\(?(?:\d{1,2}|[a-z])[.)])\s")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]")
_NEARBY = 4  # lines on either side that show a column's width


@dataclass
class Line:
    """Lengths are in points, and `height` is the baseline's, from the foot of the page."""

    text: str
    left: float
    right: float
    height: float
    size: float
    widest_gap: float
    is_bold: bool
    is_fixed_width: bool


def without_margins(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """The pages without their numbers and running heads, which would land inside sentences."""

    def outermost(page: list[Line]) -> list[Line]:
        """The top and bottom lines, where they stand apart from the others."""
        rows = sorted(page, key=attrgetter("height"))
        found = []
        for side in (rows, rows[::-1]):
            edge = [line for line in side if abs(line.height - side[0].height) < line.size]
            rest = side[len(edge) :]
            if not rest or abs(rest[0].height - side[0].height) > 1.6 * side[0].size:
                found += edge
        return found

    def key(line: Line) -> tuple[str, int]:
        return regex.sub(r"\d+", "0", line.text), round(line.height)

    body = _body_size([line for page in pages for line in page])
    margins = [
        # "Chapter 2" is in the same place as "Chapter 1", but is larger than the text.
        [line for line in outermost(page) if line.size < 1.1 * body and not has_ended(line.text)]
        for page in pages
    ]
    seen = Counter(own for margin in margins for own in set(map(key, margin)))
    kept = []
    for page, margin in zip(pages, margins, strict=True):
        gone = [x for x in margin if _PAGE_NUMBER.fullmatch(x.text) or seen[key(x)] > 1]
        kept.append([line for line in page if not any(line is other for other in gone)])
    return kept


def pieces_of(lines: Sequence[Line]) -> Iterator[Piece]:
    body, is_prose = _body_size(lines), _prose_lines(lines)
    words = {word for line in lines for word in _WORD.findall(line.text.lower())}
    starts = [0, *_starts(lines, is_prose), len(lines)]
    blocks = [(lines[a:b], is_prose[a]) for a, b in pairwise(starts)]
    is_mostly_bold = _is_most(lines, [line.is_bold for line in lines])

    def is_heading(block: Sequence[Line]) -> bool:
        is_bold = block[0].is_bold and not is_mostly_bold and not has_ended(block[-1].text)
        is_large = block[0].size > 1.12 * body and not block[-1].text.endswith((".", "。"))
        return len(block) <= 3 and (is_large or is_bold)

    sizes = sorted({b[0].size for b, prose in blocks if prose and is_heading(b)}, reverse=True)
    for block, prose in blocks:
        text = _joined(block, words)
        if not prose:
            yield Piece("\n".join(line.text for line in block), None)
        elif is_heading(block):
            yield Piece(text, HEADING, min(6, sizes.index(block[0].size) + 1))
        elif bullet := _BULLET.match(text):
            yield Piece(text[bullet.end() :], ITEM)
        else:
            yield Piece(text, ITEM if _MARKER.match(text) else PARAGRAPH)


def _body_size(lines: Sequence[Line]) -> float:
    characters = Counter[float]()
    for line in lines:
        characters[line.size] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0)


def _is_most(lines: Sequence[Line], flags: Sequence[bool]) -> bool:
    lengths = [len(line.text) for line in lines]
    return 2 * sum(n for n, flag in zip(lengths, flags, strict=True) if flag) > sum(lengths)


def _prose_lines(lines: Sequence[Line]) -> list[bool]:
    """False for code, known by its font, and for tables: runs of lines with wide gaps."""
    is_typed = _is_most(lines, [line.is_fixed_width for line in lines])
    has_gaps = (x.widest_gap > 2 * x.size and not _is_item(x) for x in lines)
    runs = [list(run) for _, run in groupby(has_gaps)]
    in_table = [has_gap and len(run) > 1 for run in runs for has_gap in run]
    return [
        not is_row and (is_typed or not line.is_fixed_width)
        for line, is_row in zip(lines, in_table, strict=True)
    ]


def _is_item(line: Line) -> bool:
    return bool(_BULLET.match(line.text) or _MARKER.match(line.text))


def _starts(lines: Sequence[Line], is_prose: Sequence[bool]) -> Iterator[int]:
    """Which lines begin a block. In doubt one goes on, so that no sentence is cut in two."""
    steps = [(a.height - b.height) / b.size for a, b in pairwise(lines)]
    # The step down within a paragraph shows where a sentence runs on.
    running = [s for s, a in zip(steps, lines, strict=False) if s > 0.5 and not has_ended(a.text)]
    usual = min(2.5, sorted(running)[len(running) // 3]) if running else 1.2
    for number, (before, line) in enumerate(pairwise(lines), start=1):
        step, ended = steps[number - 1], has_ended(before.text)
        if is_prose[number - 1] != is_prose[number]:
            yield number
        elif is_prose[number] and abs(step) > 0.5:
            runs_on = not ended and line.text[0].islower()
            if (
                abs(line.size - before.size) > 0.08 * line.size
                or _BULLET.match(line.text)
                or (_MARKER.match(line.text) and (ended or _is_item(before)))
                or (_is_item(before) and line.left <= before.left and not runs_on)
                or (step < 0 and ended)  # a new page or column
                or (step > 1.2 * usual and not runs_on)
                or _stops_short(lines, number - 1, runs_on)
                or (ended and line.left > before.left + 0.8 * line.size and not _is_item(before))
            ):
                yield number


def _stops_short(lines: Sequence[Line], number: int, runs_on: bool) -> bool:
    """Whether a line had room for the next word, in either direction of writing."""
    line, after = lines[number : number + 2]

    def column_width(reach: int) -> float:
        nearby = lines[max(0, number - reach) : number + reach + 1]
        return max(
            x.right - x.left for x in nearby if x.left <= line.right and x.right >= line.left
        )

    letters = 1 if _UNSPACED.match(after.text) else len(after.text.split()[0])
    word = (after.right - after.left) * letters / len(after.text)
    # A first line may be indented, and word processors do not always fill a line.
    needed = line.right - line.left + 1.3 * word + 4 * line.size
    if runs_on:
        return needed < 0.5 * column_width(_NEARBY)
    # Within a sentence only its neighbours count, since a quotation is narrower than its column.
    return needed < column_width(_NEARBY if has_ended(line.text) else 1)


def _joined(lines: Sequence[Line], words: set[str]) -> str:
    texts = [line.text for line in lines]
    for number, (before, after) in enumerate(pairwise(list(texts))):
        left, right = regex.search(r"(?r)(\p{L}+)[-\u2010\xad]$", before), _WORD.match(after)
        if left and right:
            # "well-" and "known" keep their hyphen if the text has that word elsewhere.
            is_own = f"{left[1]}-{right[0]}".lower() in words or not right[0][0].islower()
            texts[number] = before if is_own else before[:-1]
        elif not (_UNSPACED.match(before[-1]) and _UNSPACED.match(after)):
            texts[number] += " "
    return "".join(texts)
