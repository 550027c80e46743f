"""A typeset page's lines, without its margins and in the order in which one reads them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import regex

from ...text.chat import SPEAKER
from ...text.sentences import has_ended, holds_sentence

BULLET = regex.compile(r"[•◦▪▫‣⁃●○■□►▶➢\uf0a7\uf0b7]\s*")  # the last two are Word's
MARKER = regex.compile(r"(?:[-–*]|\(?(?:\d{1,2}|[a-z])[.)])\s")
TURN = regex.compile(rf"[QA]\. |{SPEAKER.pattern}")  # the first is a deposition's
_PAGE_NUMBER = regex.compile(
    r"(?i)[-–— ]*(?:page ?)?(\d{1,4}|[ivx]{1,6})(?: ?(?:/|of) ?\d+)?[-–— ]*"
)
_LINE_NUMBER = regex.compile(r"(\d{1,4})(?: |$)")
_EDGE = 60  # points from the paper's edge, where no text but a running head is set
_NUMBER_IN_HEAD = regex.compile(
    r"(?i)^\d{1,5}\b|\b\d{1,5}(?=\W*$| ?(?:/|of) ?\d)|(?<=page )\d{1,5}"
)
_LEADER = regex.compile(r"(?r)(?:(?:[.·] ?){5}|……)\s?[\divx]+$")  # the dots in a table of contents


@dataclass
class Line:
    """Lengths are in points, and `height` is the baseline's. Only a table's cell has a `gap`."""

    text: str
    left: float
    right: float
    height: float
    size: float
    page: int
    margin: float  # to the top or the foot of the paper
    is_bold: bool
    is_fixed_width: bool
    is_sideways: bool
    ends_in_space: bool
    is_prose: bool = True
    gap: str = ""
    lead: str = ""  # the name and time before a turn of speech
    speaker: str | None = None
    time: float | None = None


Row = list[Line]  # what is drawn at one height, with wide gaps between


def said_by(label: str, line: Line) -> Line:
    name = label.rstrip(":：. ")
    return replace(line, lead=f"{name}: ", speaker=name)


def body_size(lines: Iterable[Line]) -> float:
    characters = Counter[float]()
    for line in lines:
        characters[line.size] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0)


def runs_on(before: Line, line: Line) -> bool:
    return not has_ended(before.text) and line.text[0].islower()


def without_margins(pages: Sequence[list[Row]]) -> list[list[Row]]:
    """The pages without their numbers and running heads, which would land inside sentences.

    A head as large as the text may be a part of it, such as "Question 2". It stays, unparsed.
    """

    def outermost(page: list[Row]) -> Iterator[Line]:
        """The top and bottom lines, where they stand apart from the others."""
        lines = sorted(
            (x for row in page for x in row if not x.is_sideways), key=lambda x: x.height
        )
        for side in (lines, lines[::-1]):
            edge = [line for line in side if abs(line.height - side[0].height) < line.size]
            rest = side[len(edge) :]
            is_apart = not rest or abs(rest[0].height - side[0].height) > 1.6 * side[0].size
            # "Chapter 2" is in the same place as "Chapter 1", but is larger than the text.
            if is_apart and not any(has_ended(x.text) and x.size > 0.9 * body for x in edge):
                yield from (line for line in edge if line.size < 1.1 * body and len(edge) < 4)

    def keys(line: Line) -> set[tuple[object, ...]]:
        """What stays the same from page to page: all, or all but a number that counts them."""
        text, numbers = line.text, _NUMBER_IN_HEAD.finditer(line.text)
        rests = [(text[: n.start()], text[n.end() :], int(n[0]) - line.page) for n in numbers]
        return {(round(line.height), own) for own in [text, *rests]}

    body = body_size(line for page in pages for row in page for line in row)
    margins = [list(outermost(page)) for page in pages]
    seen = Counter(key for margin in margins for key in set().union(*map(keys, margin)))
    gone = set[int]()

    def is_furniture(line: Line) -> bool:
        """Away from the edge, it takes more to tell it from a total or a numbered heading."""
        uses = max(seen[key] for key in keys(line))
        if number := _PAGE_NUMBER.fullmatch(line.text):
            is_marked = not line.text.isdigit() and line.margin < _EDGE  # as "Page 7" is
            return is_marked or uses > 1 or number[1] == str(line.page)
        is_outside = uses > 2 and not line.is_bold and line.margin < 3 * _EDGE
        return uses > 1 if line.margin < _EDGE else is_outside

    for margin in margins:
        for line in filter(is_furniture, margin):
            row = [x for x in margin if abs(x.height - line.height) < 1]
            if line.margin < _EDGE or all(map(is_furniture, row)):
                line.is_prose = False
                is_small = line.size < 0.95 * body and not has_ended(line.text)
                if is_small or _PAGE_NUMBER.fullmatch(line.text):
                    gone.add(id(line))
    rows = ([[line for line in row if id(line) not in gone] for row in page] for page in pages)
    return [list(filter(None, page)) for page in rows]


def in_reading_order(page: Sequence[Row]) -> Iterator[Line]:
    """Line numbers, and stamps in the margin, come last."""
    rows = [row for row in page if not row[0].is_sideways]
    marks = [_LINE_NUMBER.match(row[0].text) for row in rows]
    counts = [int(mark[1]) if mark else -9 for mark in marks]
    counting = [n for n, (a, b) in enumerate(pairwise(counts)) if b == a + 1]
    running = sum(
        holds_sentence(x.text) and not has_ended(x.text) for x in (rows[n][-1] for n in counting)
    )
    numbers = []
    is_each = 2 * len(counting) >= len(rows) and 4 * running > len(counting)
    is_each = is_each and (max(counts) < 1000 or len(counting) > 9)  # and not a few years in a row
    apart = [count for row, count in zip(rows, counts, strict=True) if _is_numbered(row)]
    is_regular = 2 * sum(b - a in (1, 5, 10) for a, b in pairwise(apart)) >= len(apart) - 1
    flows = any(_is_numbered(a) and _flows(a[1], b[-1]) for a, b in pairwise(rows))
    if is_each or (is_regular and flows):
        for row, mark in zip(rows, marks, strict=True):
            if mark and (is_each or _is_numbered(row)):
                numbers.append(replace(row[0], text=mark[1]))
                row[:1] = (
                    [replace(row[0], text=rest)] if (rest := row[0].text[mark.end() :]) else []
                )
        rows = list(filter(None, rows))
    yield from _unfolded([[_merged(row)] if _is_item(row) else row for row in rows])
    yield from (replace(number, is_prose=False) for number in numbers)
    for line in (_merged(row) for row in page if row[0].is_sideways):
        yield replace(line, is_prose=holds_sentence(line.text))


def _is_numbered(row: Row) -> bool:
    return len(row) == 2 and row[0].text.isdigit()


def _is_item(row: Row) -> bool:
    return len(row) == 2 and any(mark.fullmatch(row[0].text + " ") for mark in (BULLET, MARKER))


def _is_table_row(row: Row) -> bool:
    is_numbered_heading = row[0].text[0].isdigit()
    return len(row) > 1 and not (is_numbered_heading or any(holds_sentence(x.text) for x in row))


def _flows(before: Line, line: Line) -> bool:
    """Whether a sentence seems to go on, also in a script without capitals."""
    is_new = line.text[0].isupper() or line.text[0].isdigit()
    widths = sorted([before.right - before.left, line.right - line.left])
    is_full = widths[0] > 0.85 * widths[1] and len(before.text.split()) > 5
    return holds_sentence(before.text) and not has_ended(before.text) and (is_full or not is_new)


def _merged(row: Row) -> Line:
    left, right = min(line.left for line in row), max(line.right for line in row)
    return replace(row[-1], text=" ".join(line.text for line in row), left=left, right=right)


def _unfolded(rows: Sequence[Row]) -> Iterator[Line]:
    """Rows with gaps are a transcript's turns, columns that are drawn row by row, or a table."""
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and len(rows[start]) > 1 and len(rows[end]) > 1:
            end += 1
        run = rows[start:end]
        gutter = max(row[0].right for row in run)
        flowing = sum(_flows(a[0], b[0]) for a, b in pairwise(run))
        if 3 * flowing >= len(run) and all(row[1].left > gutter for row in run):
            gutter = min(row[1].left for row in run) - run[0][0].size
            while end < len(rows) and not any(x.left < gutter < x.right for x in rows[end]):
                end += 1
            yield from (line for row in rows[start:end] for line in row if line.left < gutter)
            others = ([line for line in row if line.left >= gutter] for row in rows[start:end])
            yield from _unfolded(list(filter(None, others)))
        else:
            is_talk = any(holds_sentence(row[-1].text) for row in run)
            is_at_edge = start == 0 or end == len(rows)  # where a table may go on overleaf
            for row in run:
                if is_talk and len(row) == 2 and TURN.fullmatch(row[0].text + " "):
                    yield said_by(row[0].text, row[1])
                elif len(run) == 1 and len(row) < 3 and not (is_at_edge and _is_table_row(row)):
                    line = _merged(row)
                    yield replace(line, is_prose=line.is_prose and not _LEADER.search(line.text))
                else:
                    for cell in row:
                        gap = "\n" if cell is row[0] else "\t"
                        yield replace(
                            cell, gap=gap, is_prose=cell.is_prose and holds_sentence(cell.text)
                        )
        start = end
