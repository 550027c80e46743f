"""Reading the pipe format of the PDTB Annotator: one relation a line, over a raw text file."""

import re
import warnings
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..document import Connective, Document, Origin, Relation, Span
from ..labels import label_of
from ..words import Offsets, annotated_words, is_visible
from .lines import BOM, FormatError, content, read_lines
from .rels import TypedOrigin

_FIELDS = 34
_TYPE, _CONNECTIVE, _ARG1, _ARG2 = 0, 1, 14, 20
_SENSES = (8, 9, 11, 12)  # two for each of two connectives
_RANGE = re.compile(r"([0-9]{1,9})\.\.([0-9]{1,9})")
_WITHOUT_SENSE = ("entrel", "norel")
_TYPES = ("explicit", "implicit", "altlex", "altlexc", "hypophora", *_WITHOUT_SENSE)


@dataclass
class PipeOrigin(Origin):
    """What a file has that is no discourse relation: its lines of type EntRel and NoRel."""

    lines_without_sense: int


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
    text = _as_counted("".join(read_lines(raw, encoding)), lines)
    document = Document(
        text, id=path.stem if path.suffix.lower() in (".pipe", ".txt") else path.name
    )
    document._origin = PipeOrigin(sum(line.type in _WITHOUT_SENSE for line in lines))
    oddities: list[str] = []
    connectives: dict[tuple[object, ...], Connective] = {}
    for line in (line for line in lines if line.type not in _WITHOUT_SENSE):
        parts, arg1, arg2 = (_spans(document, own, line, oddities, path) for own in line.ranges)
        if not (arg1 and arg2):
            oddities.append(f"line {line.number}: an argument is missing")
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
    if oddities:
        more = f" ({len(oddities)} such lines in all)" if len(oddities) > 1 else ""
        warnings.warn(f"{path}, {oddities[0]}{more}.", stacklevel=3)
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
    if senses and senses[0].lower() in _WITHOUT_SENSE:  # as a few of GUM's lines have it
        kind = senses[0].lower()
    return _Line(number, kind, senses or ["Hypophora"] * (kind == "hypophora"), ranges)


def _as_counted(text: str, lines: list[_Line]) -> str:
    """Tools differ on whether a BOM and the CR of a CRLF count. The offsets show which did."""
    ranges = [pair for line in lines for own in line.ranges for pair in own if pair[1] <= len(text)]

    def misfits(reading: str) -> int:
        """How many spans start or end inside a word, on white space, or past the end."""
        padded = f" {reading} ".ljust(max((end for _, end in ranges), default=0) + 2)
        return sum(
            padded[inner].isspace() or (padded[inner] + padded[outer]).isalnum()
            for start, end in ranges
            for inner, outer in ((start + 1, start), (end, end + 1))
        )

    without_bom = dict.fromkeys([text.removeprefix(BOM), text])
    readings = dict.fromkeys(t for own in without_bom for t in (own.replace("\r\n", "\n"), own))
    return min(readings, key=misfits)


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
    cuts = {edge for span in document.connectives for edge in (span.start_char, span.end_char)}
    edges = sorted({0, len(document.text), *cuts})
    pieces = annotated_words([document.text[a:b] for a, b in pairwise(edges)])
    return [(at + a, at + b) for at, words in zip(edges, pieces, strict=False) for a, b in words]
