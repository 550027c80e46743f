"""The PDTB Annotator's pipe format, one relation a line over a raw text, and its transitions."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import regex

from ..core.document import (
    TRANSITION_KINDS,
    Connective,
    Document,
    Origin,
    Relation,
    Span,
    Transition,
    likely_sentences,
    paragraph_starts,
    sentence_starts,
)
from ..core.labels import label_of
from ..text.words import Offsets, annotated_words, is_visible
from .disrpt.rels import TypedOrigin, type_of
from .lines import BOM, FormatError, content, read_lines, warn_of

_FIELDS = 34
_TYPE, _CONNECTIVE, _ARG1, _ARG2 = 0, 1, 14, 20
_SENSES = (8, 9, 11, 12)  # two for each of two connectives
_RANGE = re.compile(r"([0-9]{1,9})\.\.([0-9]{1,9})")
_MAX_MISFITS = 0.25  # annotators do take a space or miss a letter now and then
_SPACED_LETTERS = regex.compile(
    r"[\p{L}--[\p{Han}\p{Hira}\p{Kana}\p{Thai}\p{Laoo}\p{Khmr}]]{2}", regex.V1
)
# The rows that have no sense, and so are no relations.
SENSELESS_ROWS = {"entrel": "entity", "norel": "none"}
_KINDS = {"altlexc": "altlex", "hypophora": "implicit"}
_TYPES = ("explicit", "implicit", "altlex", "altlexc", "hypophora", *SENSELESS_ROWS)


@dataclass
class PipeOrigin(Origin):
    """The names of what a file has that a document does not keep."""

    left_out: list[str]


class _Line(NamedTuple):
    number: int
    type: str
    senses: list[str]
    ranges: list[list[Offsets]]  # of the connective and the two arguments


def raw_text_of(path: Path) -> Path | None:
    """An annotation's text: in a `raw` folder that mirrors its own, or beside a `.pipe` file."""
    path = path.absolute()
    names = [path.name, path.stem, f"{path.stem}.txt"] if _is_pipe(path) else [path.name]
    folders = [path.parent] if _is_pipe(path) else []
    for root in path.parents[:2]:  # the PDTB itself has a folder for each section in between
        if _is_pipe(path) or root.name.lower() in ("gold", "ann"):
            folders.append(root.parent / "raw" / path.parent.relative_to(root))
    found = (folder / name for folder in folders for name in names)
    return next((file for file in found if file != path and file.is_file()), None)


def _is_pipe(path: Path) -> bool:
    return path.suffix.lower() == ".pipe"


def read_pipe(path: Path, encoding: str = "utf-8", raw: Path | None = None) -> list[Document]:
    texts = enumerate(map(content, read_lines(path, encoding)), start=1)
    lines = [_line(text, path, number) for number, text in texts if text.strip("| \t")]
    if (raw := raw or raw_text_of(path)) is None:
        raise FileNotFoundError(
            f"{path} has offsets into a raw text, which is neither {path.stem}.txt beside it nor "
            "in a folder named raw. Name that file with --raw, or raw=."
        )
    text, lines, misfits = _as_counted("".join(read_lines(raw, encoding)), lines)
    document = Document(
        text, id=path.stem if path.suffix.lower() in (".pipe", ".txt") else path.name
    )
    has_more = any(line.senses[1:] for line in lines if line.type != "explicit")
    document._origin = PipeOrigin(["second senses without a connective"] * has_more)
    oddities: list[str] = []
    connectives: dict[tuple[object, ...], Connective] = {}
    document.transitions = []
    for line in lines:
        parts, arg1, arg2 = (_spans(document, own, line, oddities, path) for own in line.ranges)
        if not (arg1 and arg2):
            oddities.append(f"line {line.number}: an argument is missing")
        if line.type in SENSELESS_ROWS:
            if arg1 and arg2:
                document.transitions.append(senseless_transition(document, line.type, arg1, arg2))
            continue
        if line.type == "explicit" and not parts:
            oddities.append(f"line {line.number}: the explicit connective has no offsets")
        sense = next(iter(line.senses), None)
        document.relations.append(_relation(line, sense, arg1, arg2))
        if sense and not label_of(sense):
            oddities.append(
                f"line {line.number}: the sense {sense} belongs to none of the 17 labels"
            )
        for part in parts if line.type == "explicit" else ():
            new = Connective(**vars(part), arg1=arg1 or None, arg2=arg2 or None)
            known = connectives.setdefault((part, arg1, arg2), new)
            senses = dict.fromkeys(filter(None, [known.sense, *known.other_senses, *line.senses]))
            known.sense, known.other_senses = next(iter(senses), None), tuple(senses)[1:]
    document.connectives = sorted(connectives.values(), key=lambda span: span.start_char)
    document.words = _words(document)
    document.transitions = find_transitions(document) if document.words else []
    if misfits > _MAX_MISFITS:
        message = f"{path}: {misfits:.0%} of its offsets fall inside a word or on a space of {raw}"
        warnings.warn(f"{message}. Is that the right text?", stacklevel=3)
    warn_of(oddities, path)
    return [document]


def _line(text: str, path: Path, number: int) -> _Line:
    cells = [cell.strip() for cell in text.split("|")]
    if len(cells) <= _ARG2 or cells[_TYPE].lower() not in _TYPES:
        found = f"found {len(cells)}, starting with {cells[_TYPE][:20]!r}"
        cause = f"expected the {_FIELDS} fields of PDTB 3, starting with a type such as Explicit"
        raise FormatError(path, number, f"{cause}, but {found}.")
    ranges = []
    for column in (_CONNECTIVE, _ARG1, _ARG2):
        matches = [_RANGE.fullmatch(part.strip()) for part in cells[column].split(";") if part]
        pairs = [(int(match[1]), int(match[2])) for match in matches if match]
        if len(pairs) < len(matches) or any(start > end for start, end in pairs):
            cause = f"field {column + 1} is {cells[column]!r}, not offsets such as 3..7;12..20."
            raise FormatError(path, number, cause)
        ranges.append(sorted(pairs))
    kind, senses = cells[_TYPE].lower(), [cells[n] for n in _SENSES if cells[n].strip("_")]
    if senses and senses[0].lower() in SENSELESS_ROWS:  # as a few of GUM's lines have it
        kind = senses[0].lower()
    return _Line(number, kind, senses or ["Hypophora"] * (kind == "hypophora"), ranges)


def _as_counted(text: str, lines: list[_Line]) -> tuple[str, list[_Line], float]:
    """The text and offsets that fit each other best, and the share of offsets that still do not.

    Tools differ on whether a BOM and the CR of a CRLF count, and Java's count an emoji twice.
    """
    readings = []
    for own in dict.fromkeys([text.removeprefix(BOM), text]):
        for reading in dict.fromkeys([own.replace("\r\n", "\n"), own]):
            readings += [(reading, lines), (reading, _from_utf16(reading, lines))]
    return min(((*reading, _misfits(*reading)) for reading in readings), key=itemgetter(2))


def _from_utf16(text: str, lines: list[_Line]) -> list[_Line]:
    wide = [n + match.start() for n, match in enumerate(re.finditer("[^\0-\uffff]", text))]

    def moved(ranges: list[Offsets]) -> list[Offsets]:
        return [(a - bisect_left(wide, a), b - bisect_left(wide, b)) for a, b in ranges]

    return [line._replace(ranges=list(map(moved, line.ranges))) for line in lines]


def _misfits(text: str, lines: list[_Line]) -> float:
    """The share of span edges that lie inside a word, on white space, or past the end."""
    padded = f" {text} "
    ranges = [pair for line in lines for own in line.ranges for pair in own]
    edges = [edge for start, end in ranges for edge in ((start + 1, start), (end, end))]
    return sum(
        not padded[inner : inner + 1].strip() or bool(_SPACED_LETTERS.match(padded, edge))
        for inner, edge in edges
    ) / max(1, len(edges))


def _spans(
    document: Document, ranges: list[Offsets], line: _Line, oddities: list[str], path: Path
) -> tuple[Span, ...]:
    """Without the white space that a selection with the mouse takes along."""
    spans = []
    for start, end in ranges:
        if start >= len(document.text):
            cause = f"{start}..{end} lies past the raw text's {len(document.text)} characters."
            raise FormatError(path, line.number, f"{cause} Is it the right text?")
        if end > len(document.text):
            oddities.append(f"line {line.number}: {start}..{end} is cut at the end of the text")
        if is_visible(text := document.text[start:end]):
            left = start + len(text) - len(text.lstrip())
            spans.append(document.span(left, start + len(text.rstrip())))
    return tuple(spans)


def _relation(
    line: _Line, sense: str | None, arg1: tuple[Span, ...], arg2: tuple[Span, ...]
) -> Relation:
    """As in DISRPT, Arg2 depends on Arg1 unless the sense gives Arg1 the role."""
    source, target = (arg1, arg2) if "arg1-as" in (sense or "").lower() else (arg2, arg1)
    label = label_of(sense or "") or sense or "_"
    return Relation(source, target, label=label, fine_label=sense, _origin=TypedOrigin(line.type))


def _words(document: Document) -> list[Offsets]:
    """A connective is whole words, even where the annotator marked part of one."""
    cuts = sorted(
        edge for span in document.connectives for edge in (span.start_char, span.end_char)
    )
    return [
        piece
        for start, end in annotated_words([document.text])[0]
        for piece in pairwise(
            sorted({start, end, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]})
        )
    ]


def senseless_transition(document: Document, row_type: str, *sides: tuple[Span, ...]) -> Transition:
    first, second = sorted((side[0].start_char, side[-1].end_char) for side in sides)
    return Transition(document.span(*first), document.span(*second), SENSELESS_ROWS[row_type])


def find_transitions(document: Document) -> list[Transition]:
    """One for each two sentences of a block that a relation, an EntRel or a NoRel joins.

    Of several, the most explicit counts. Where the sentences are not known, ICU finds them.
    """
    senseless = [t for t in document.transitions or () if t.sense is None]
    starts = sentence_starts(document) or likely_sentences(
        document, [t.arg2.start_char for t in senseless]
    )
    sentences = [document.word_span(*words) for words in pairwise([*starts, len(document.words)])]
    rows: list[tuple[str, str | None, Sequence[Span], Sequence[Span]]]
    rows = [(t.kind, t.sense, [t.arg1], [t.arg2]) for t in senseless]
    for r in document.relations:
        if (kind := type_of(r)) and r.source and r.target:
            first, second = sorted((r.source, r.target), key=lambda side: side[0].start_char)
            rows.append((_KINDS.get(kind, kind), r.fine_label, first, second))
    found, openings = dict[int, Transition](), set(paragraph_starts(document))
    for kind, sense, arg1, arg2 in sorted(rows, key=lambda row: TRANSITION_KINDS.index(row[0])):
        before = bisect_right(starts, document.word_range(arg1[-1])[1] - 1) - 1
        after = bisect_right(starts, document.word_range(arg2[0])[0]) - 1
        if after == before + 1 and starts[after] not in openings:
            found.setdefault(after, Transition(sentences[before], sentences[after], kind, sense))
    return [found[number] for number in sorted(found)]
