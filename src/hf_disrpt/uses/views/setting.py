"""A document's text set as a page: headings, paragraphs, lists, tables and code, cut into units."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter

from ...core.document import Connective
from ...formats.lines import spelt_out
from ...formats.prose.direction import LEFT_TO_RIGHT, RIGHT_TO_LEFT
from ...text.blocks import Block
from ...text.words import BLANK_LINE, Offsets, parts_between
from ..reading import FENCED, Reading
from .terminal import row_at

# A block's own direction does their job.
_DIRECTION_MARK = re.compile("[\u202a-\u202e\u2066-\u2069]")
_LINE, _TAB, _PIPE = map(re.compile, (r"[^\r\n]+", "\t", r"(?<!\\)\|"))
_DATE = re.compile(r"\d[./-]\d\d?[./-]\d")
# Lines that only lay others out: a fence, a rule, a tag, or the line under a table's header. And
# those that show no text: a comment, a link's target, or pictures. What is set in is code.
_LAYOUT = re.compile(
    r"(?m)^(?! {4}|\t)[ >]*+(?:(?:```|~~~|:::|!!! ).*|[-=*_#|: ]*+|(?:</?\w[^<>\n]*>\s*)+"
    r"|<!--.*-->|\[[^\[\]^]+\]: \S.*|\[?!\[.*[)\]])\r?$\n?"
)


@dataclass
class Piece:
    start: int
    text: str
    connective: Connective | None


Units = list[tuple[int | None, list[Piece]]]  # each row's number and its pieces


@dataclass
class Part:
    """A block, or else a "table" with `rows` or "other" `text` that was not parsed."""

    kind: str
    direction: str
    block: Block | None = None
    units: Units = field(default_factory=list)
    rows: list[list[Units]] = field(default_factory=list)
    text: str = ""
    indent: int = 0  # of a list item, in spaces
    is_quoted: bool = False


def direction_of(text: str) -> str:
    return "rtl" if len(RIGHT_TO_LEFT.findall(text)) > len(LEFT_TO_RIGHT.findall(text)) else "ltr"


def shown(text: str) -> str:
    return spelt_out(_DIRECTION_MARK.sub("", text))


def _unparsed(text: str) -> Iterator[Part]:
    if text.strip():
        yield Part("other", direction_of(text), text=shown(text.strip("\r\n")))


class Setting:
    def __init__(self, reading: Reading, starts: list[int]) -> None:
        self._reading, self._text, self._starts = reading, reading.text, starts
        self._connectives = sorted(reading.document.connectives, key=attrgetter("start_char"))
        spans = (s for c in self._connectives for s in (c, *(c.arg1 or ()), *(c.arg2 or ())))
        places = [edge for span in spans for edge in (span.start_char, span.end_char)]
        places += [edge for block in reading.blocks for edge in (block.start_char, block.end_char)]
        self._cuts = sorted({*starts, *places})

    def parts(self) -> Iterator[Part]:
        blocks, done = [b for b in self._reading.blocks if not self._reading.is_cell(b)], 0
        for block in blocks:
            # What stands before a block on its line is its speaker's name, or markup.
            name = self._text.rfind(block.speaker, done, block.start_char) if block.speaker else -1
            first = block.start_char if name < 0 else name  # which may be on the line above
            line = max(self._text.rfind(end, done, first) for end in "\r\n") + 1
            is_note = self._text[line : block.start_char].startswith("[^")
            is_lead = block.speaker or block.time is not None or is_note
            yield from self._between(done, max(done, line) if is_lead else block.start_char)
            direction = direction_of(self._text[block.start_char : block.end_char])
            units = self._units(block.start_char, block.end_char)
            # A chat's own spelling of a time may have the date too.
            lead = self._text[max(done, line) : block.start_char].replace(block.speaker or "", "")
            part = Part(block.kind, direction, block, units)
            if block.time is not None and _DATE.search(lead):
                part.text = shown(lead.strip(" \t\r\n-—,:[]<>"))
            part.indent = len(lead.expandtabs(4)) if lead.isspace() else 0
            part.is_quoted = self._reading.is_markdown and self._text[block.start_char] == ">"
            yield part
            done = block.end_char
        yield from self._between(done, len(self._text))

    def _between(self, start: int, end: int) -> Iterator[Part]:
        for fence in FENCED.finditer(self._text, start, end):
            yield from self._beside_code(start, fence.start())
            yield from _unparsed(fence[2])
            start = fence.end()
        yield from self._beside_code(start, end)

    def _beside_code(self, start: int, end: int) -> Iterator[Part]:
        paragraphs = parts_between(BLANK_LINE, self._text, start, end)
        for is_table, own in groupby(paragraphs, self._is_table):
            places = list(own)
            text = self._text[places[0][0] : places[-1][1]]
            if is_table:
                for place in places:
                    lines = list(_LINE.finditer(self._text, *place))
                    rows = [x for n, x in enumerate(lines) if n > 1 or _LAYOUT.sub("", x[0])]
                    yield Part("table", direction_of(text), rows=list(map(self._cells, rows)))
            elif self._reading.is_markdown:
                yield from _unparsed(_LAYOUT.sub(lambda x: "" if x[0].strip() else x[0], text))
            else:
                yield from _unparsed(text)

    def _is_table(self, place: Offsets) -> bool:
        lines = [line for line in _LINE.findall(self._text, *place) if line.strip()]
        rows = sum("\t" in line.strip() or line.lstrip().startswith("|") for line in lines)
        return 2 * rows > len(lines) or bool(self._reading.blocks_in(*place))

    def _cells(self, line: re.Match[str]) -> list[Units]:
        cells = parts_between(_TAB if "\t" in line[0].strip() else _PIPE, self._text, *line.span())
        if line[0].lstrip().startswith("|"):
            cells = cells[1 : -1 if line[0].rstrip().endswith("|") else None]
        return [self._units(*cell) for cell in cells]

    def _units(self, start: int, end: int) -> Units:
        cuts = self._cuts[bisect_right(self._cuts, start) : bisect_left(self._cuts, end)]
        pieces = [self._piece(a, b) for a, b in pairwise([start, *cuts, end])]

        def row(piece: Piece) -> int | None:
            is_parsed = self._starts and self._reading.blocks_in(piece.start, piece.start + 1)
            return row_at(self._starts, piece.start) if is_parsed else None

        return [(number, list(own)) for number, own in groupby(pieces, row)]

    def _piece(self, start: int, end: int) -> Piece:
        last = bisect_right(self._connectives, start, key=attrgetter("start_char"))
        around = [c for c in self._connectives[max(0, last - 1) : last] if start < c.end_char]
        return Piece(start, shown(self._reading.unmarked(start, end)), next(iter(around), None))
