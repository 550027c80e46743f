"""A document as a person reads it: its sentences without markup, and where each of them lies."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from html import unescape
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter

import regex

from ..core.document import Document, Span, blocks_of
from ..text.blocks import HEADING, PARAGRAPH, Block, markup_in, speaker_labels
from ..text.chat import CAPTION_TIME, LEAD_IN, NAME
from ..text.sentences import SENTENCE_END, UNSPACED
from ..text.words import CODE, Offsets

FENCED = re.compile(r"(?ms)^ *(`{3,}+|~{3,}+)[^\n]*\n(.*?)(?:^ *\1[`~ ]*\r?$|\Z)")

_GAP, _LONGEST_MARKUP = " … ", 500
_MARKDOWN = regex.compile(
    r"\A#{1,6} |(?<![\w*])\*\*[^\s*][^*]{0,300}\*\*(?!\w)|\]\((?:https?:|[#/]|[\w./-]{1,200}\.\w)"
)
_LAYS_OUT = regex.compile(r"[^>\s]+\s+(?:\[.\]\s+)?|[•◦▪‣●■]|[-=]{3,}")
# Code, an escaped mark, and marks that change the meaning: struck-out text and a ticked box.
_LITERAL = regex.compile(rf"{CODE.pattern}|\\[\p{{P}}<>|~`]|~~|(?<=[-*+] )\[[ xX]\] ")
_ENTITY = re.compile(r"&#?\w{1,30};")
_NUMBER = regex.compile(r"[>\s]*\K\(?\w")  # in a quotation too
_ROW = re.compile(r"(?m)^\|[^\r\n]*")
_BOLD_NAME = regex.compile(rf"\*\*{NAME}(?::\*\*|\*\*:)\s")
_WRAPPED = regex.compile(rf"(?<={UNSPACED.pattern})\r?\n(?={UNSPACED.pattern})")
_CLOSING_HASHES = re.compile(r" #+$")
_CELL_START, _CELL_END = regex.compile(r"(?r)(?:\S *\t|\|) *"), re.compile(r" *[\t|]")


class Reading:
    def __init__(self, document: Document) -> None:
        self.document, self.blocks = document, blocks_of(document)
        self.text = re.sub(r"\r(?!\n)", "\n", document.text)  # the offsets stay as they are

    @cached_property
    def is_markdown(self) -> bool:
        """In any other text, "__init__", "<b>" and "> 50%" mean what they say."""
        places = ((block.start_char, block.end_char) for block in self.blocks)
        if (name := str(self.document.id).lower()).endswith((".html", ".htm", ".docx", ".pdf")):
            return False
        is_named = name.endswith((".md", ".markdown", ".mdx"))
        signs = (_MARKDOWN.search(self.text[slice(*place)]) for place in places)
        return is_named or any(signs) or bool(FENCED.search(self.text))

    @cached_property
    def markup(self) -> bytearray:
        """1 for each character that only lays the text out, 2 in a list's number, 3 for a space."""
        marks, text = bytearray(len(self.text)), self.text
        rows = [Block(*row.span()) for row in _ROW.finditer(text)] if self.is_markdown else []
        for block in (*rows, *self.blocks):
            own = slice(block.start_char, block.end_char)
            for start, end in markup_in(text, block):
                is_marker = block.kind != PARAGRAPH and _LAYS_OUT.fullmatch(text, start, end)
                is_number = text[start:end].isdigit() or CAPTION_TIME.match(text, start)
                if self.is_markdown or is_marker or is_number:
                    marks[start:end] = b"\1" * (end - start)
                    if text.startswith("<br", start, end):
                        marks[start] = 3
                    if start == own.start and (number := _NUMBER.match(text, start, end)):
                        marks[number.start() : end] = b"\2" * (end - number.start())
            for found in _LITERAL.finditer(text, own.start, own.stop):
                marks[slice(*found.span())] = bytes(len(found[0]))
                if self.is_markdown and found[0][0] in "`\\":
                    marks[found.start()], marks[found.end() - 1] = 1, found[0][0] == "`"
            if all(marks[own]):  # then it is the text
                marks[own] = bytes(own.stop - own.start)
        return marks

    @cached_property
    def names(self) -> dict[int, Offsets]:
        """Each "Ann:" that opens a block, by its start. Speakers come back, and labels do not."""
        starts = {b.start_char for b in self.blocks if b.speaker is None and b.kind != HEADING}
        bold = (found.span() for start in starts if (found := _BOLD_NAME.match(self.text, start)))
        labels = [label for label in (*speaker_labels(self.text), *bold) if label[0] in starts]
        labels = [(a, b) for a, b in labels if not LEAD_IN.fullmatch(self.text[a:b].strip(":* "))]
        uses = Counter(self.text[start:end] for start, end in labels)
        is_talk = 1 < len(uses) < len(labels) and 2 * len(labels) > len(self.blocks)
        return {a: (a, b) for a, b in labels if is_talk or uses[self.text[a:b]] > 2}

    def clean(self, start: int, end: int) -> str:
        """A stretch on one line, without markup, a list's number or a speaker's name."""
        kept = []
        for block in self.blocks_in(start, end):
            first = max(start, self.names.get(block.start_char, (0, block.start_char))[1])
            kept.append(self.unmarked(first, min(end, block.end_char), (1, 2)))
        return " ".join(_WRAPPED.sub("", " ".join(kept)).split())

    def unmarked(self, start: int, end: int, kinds: tuple[int, ...] = (1,)) -> str:
        pairs = zip(self.text[start:end], self.markup[start:end], strict=True)
        kept = "".join(
            " " if mark == 3 else character for character, mark in pairs if mark not in kinds
        )
        return _ENTITY.sub(lambda found: unescape(found[0]), kept) if self.is_markdown else kept

    def joined(self, spans: Sequence[Span] | None) -> str | None:
        """Parts that other text separates are shown with an ellipsis between them."""
        if not spans:
            return None
        runs = [[spans[0].start_char, spans[0].end_char]]
        for before, span in pairwise(spans):
            is_near = 0 <= span.start_char - before.end_char < _LONGEST_MARKUP
            if not is_near or self.clean(before.end_char, span.start_char):
                runs.append([span.start_char, span.end_char])
            runs[-1][1] = span.end_char
        return _GAP.join(self.clean(*run) for run in runs)

    def blocks_in(self, start: int, end: int) -> list[Block]:
        first = bisect_right(self.blocks, start, key=attrgetter("end_char"))
        return self.blocks[first : bisect_left(self.blocks, end, key=attrgetter("start_char"))]

    def is_cell(self, block: Block) -> bool:
        start = _CELL_START.match(self.text, max(0, block.start_char - 200), block.start_char)
        return block.speaker is None and bool(start or _CELL_END.match(self.text, block.end_char))

    def title(self, heading: Block) -> str:
        """A heading without its markup. Its number is part of its name."""
        words = self.unmarked(heading.start_char, heading.end_char).split()
        return _CLOSING_HASHES.sub("", " ".join(words))

    @cached_property
    def sections(self) -> list[tuple[int, list[str]]]:
        """Where the text and each of its headings start, with the headings that then hold."""
        sections: dict[int, list[str]] = {0: []}
        above: dict[int, str] = {}
        for before, block in pairwise([Block(0, 0), *self.blocks]):
            if block.kind == HEADING:
                level = block.level or 1
                above = {higher: title for higher, title in above.items() if higher < level}
                above[level] = self.title(block)
                # Markup on a heading's line, such as "<h1>", goes with the heading.
                line = self.text.rfind("\n", before.end_char, block.start_char) + 1
                sections[line or before.end_char] = list(above.values())
        return list(sections.items())

    def headings(self, offset: int) -> list[str]:
        return [*self.sections[bisect_right(self.sections, offset, key=itemgetter(0)) - 1][1]]

    def pages(self, start: int, end: int) -> list[int]:
        turns = self.document.page_starts
        if turns is None:
            return sorted({block.page for block in self.blocks_in(start, end) if block.page})
        first = max(0, bisect_right(turns, start, key=itemgetter(0)) - 1)
        return sorted({page for _, page in turns[first : bisect_left(turns, (end,))]})

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def time(self, block: Block, offset: int) -> float | None:
        cues = self.document.cue_starts or []
        last = bisect_right(cues, offset, key=itemgetter(0))
        return cues[last - 1][1] if last else block.time

    def speaker(self, block: Block) -> str | None:
        name = self.names.get(block.start_char)
        return self.text[slice(*name)].strip("*<>[]:： \t\r\n") if name else block.speaker

    @cached_property
    def sentence_numbers(self) -> list[int]:
        """For each unit. Where the sentences are not known, punctuation shows them."""
        edus, sentences = self.document.edus, self.document.sentences
        if sentences is None:
            starts = [unit.end_char for unit in edus if SENTENCE_END.match(unit.text)]
            starts = sorted(starts + [block.start_char for block in self.blocks])
        else:
            starts = [start for start, _ in sentences]
        return [bisect_right(starts, unit.start_char) for unit in edus]

    @cached_property
    def sentences(self) -> list[list[int]]:
        """The units of each."""
        numbers = self.sentence_numbers
        return [list(units) for _, units in groupby(range(len(numbers)), numbers.__getitem__)]

    @cached_property
    def speech_tags(self) -> set[int]:
        """Where each unit starts that says who said something."""
        tags = (r.source for r in self.document.relations if r.label == "attribution")
        return {source[0].start_char for source in tags if source}

    def extent(self, units: Sequence[int]) -> Offsets:
        return self.document.edus[units[0]].start_char, self.document.edus[units[-1]].end_char

    @cached_property
    def _extents(self) -> list[Offsets]:
        return self.document.sentences or list(map(self.extent, self.sentences))

    def around(self, spans: Sequence[Span], before: int = 0) -> str | None:
        """The whole sentences that these spans touch, and so many before each."""
        found = set[Offsets]()
        for span in spans:
            first = bisect_right(self._extents, span.start_char, key=itemgetter(1))
            end = bisect_left(self._extents, (span.end_char,))
            found.update(self._extents[max(0, first - before) : end])
        return self.joined([self.document.span(*extent) for extent in sorted(found)])
