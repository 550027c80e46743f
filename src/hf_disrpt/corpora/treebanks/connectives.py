"""The connective treebanks that number their words: Potsdam's XML, and the Thai one."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers.expat import ErrorString

from ...core.document import Connective, Document, Relation, Span, set_sentences
from ...core.labels import label_of
from ...formats.disrpt.rels import TypedOrigin
from ...formats.lines import FormatError, content, read_lines
from ...formats.pdtb import SENSELESS_ROWS, find_transitions, senseless_transition
from ...storage.files import Record

Argument = tuple[Span, ...]

_SPACE, _NO_SENSE = "_", "N"
_ARGUMENT = re.compile(r"arg([12])\[(\d+)\]")


def runs_of(document: Document, words: Iterable[int]) -> Argument:
    """A span for each run of neighbouring words."""
    runs = groupby(enumerate(sorted(set(words))), lambda pair: pair[1] - pair[0])
    numbers = ([word for _, word in run] for _, run in runs)
    return tuple(document.word_span(run[0], run[-1] + 1) for run in numbers)


def sense_relation(
    kind: str, sense: str, source: Argument, target: Argument, *, directed: bool = True
) -> Relation:
    label = label_of(sense) or sense
    return Relation(source, target, directed, label, fine_label=sense, _origin=TypedOrigin(kind))


def read_pcc(path: Path) -> list[Document]:
    """EntRel and NoRel have no sense, so they are transitions and no relations."""
    try:
        root = ElementTree.fromstring("".join(read_lines(path)).lstrip("\ufeff \t\r\n"))
    except ElementTree.ParseError as error:
        cause = f"the file is not valid XML: {ErrorString(error.code)}."
        raise FormatError(path, error.position[0], cause) from None
    tokens = root.findall("tokens/token")
    forms = [(token.text or "").strip() for token in tokens]
    if not forms or not all(forms):
        raise FormatError(path, 1, "expected <tokens>, with a word in each <token>.")
    document = Document.from_words(forms, id=path.stem)
    index_of = {token.get("id"): index for index, token in enumerate(tokens)}
    oddities: list[str] = []

    def words(relation: Element, side: str) -> Iterator[int]:
        place = f"relation {relation.get('relation_id')}"
        for reference in relation.iterfind(f"{side}_tokens/{side}_token"):
            key, quoted = reference.get("id"), reference.get("token")
            if (index := index_of.get(key)) is None:
                raise ValueError(f"{path}, {place}: the file has no token {key}.")
            if quoted not in (None, forms[index]):
                oddities.append(f"{place}: token {key} is {forms[index]!r}, not {quoted!r}")
                if side == "connective":  # or any word could be learnt as one
                    oddities[-1] += ", so it is no connective"
                    continue
            yield index

    document.transitions = []
    for element in root.iterfind("relations/relation"):
        kind, sense = element.get("type", "").lower(), element.get("pdtb3_sense", "").strip()
        arg1, arg2 = (runs_of(document, words(element, side)) for side in ("ext_arg", "int_arg"))
        if kind in SENSELESS_ROWS and arg1 and arg2:
            document.transitions.append(senseless_transition(document, kind, arg1, arg2))
        if not sense:
            continue
        parts = runs_of(document, words(element, "connective")) if kind == "explicit" else ()
        # Arg2 depends on Arg1 whatever the sense, as in DISRPT's files of this corpus.
        document.relations.append(sense_relation(kind, sense, arg2, arg1))
        document.connectives += [
            Connective(**vars(part), sense=sense, arg1=arg1 or None, arg2=arg2 or None)
            for part in parts
        ]
    document.connectives.sort(key=lambda span: span.start_char)
    document.transitions = find_transitions(document)
    if oddities:
        more = f" ({len(oddities)} such tokens in all)" if len(oddities) > 1 else ""
        warnings.warn(f"{path}, {oddities[0]}{more}.", stacklevel=2)
    return [document]


class _Token(NamedTuple):
    line: int
    key: str
    form: str
    starts_sentence: bool
    sense: str
    partners: list[str]  # the keys of the connective's other parts
    arguments: list[tuple[str, str]]  # 1 or 2, and the key of the connective


def read_thai(path: Path) -> list[Document]:
    """The token `_` is a space in the text and no word, as in DISRPT's files."""
    document, words, starts = Document("", id=path.stem), list[_Token](), list[int]()
    pieces, length, is_new = list[str](), 0, False
    for token in _tokens(path):
        is_new |= token.starts_sentence
        gap = " " * (token.form == _SPACE or (token.starts_sentence and length > 0))
        form = "" if token.form == _SPACE else token.form
        pieces.append(gap + form)
        length += len(gap + form)
        if form:
            starts += [len(words)] * is_new
            document.words.append((length - len(form), length))
            words.append(token)
            is_new = False
    document.text = "".join(pieces)
    set_sentences(document, starts)
    arguments: dict[tuple[str, str], list[int]] = {}
    for index, token in enumerate(words):
        for argument in token.arguments:
            arguments.setdefault(argument, []).append(index)
    for members in _connectives(words, path):
        head = words[members[0]]
        arg1, arg2 = (runs_of(document, arguments.get((n, head.key), ())) for n in "12")
        sense, *others = dict.fromkeys(words[member].sense for member in members)
        meaning: Record = {"sense": sense, "other_senses": tuple(others)}
        document.connectives += [
            Connective(**vars(part) | meaning, arg1=arg1 or None, arg2=arg2 or None)
            for part in runs_of(document, members)
        ]
        if arg1 and arg2:  # as DISRPT has them: in text order, and with the connective in Arg2
            marked = runs_of(document, [*members, *arguments["2", head.key]])
            units = sorted((arg1, marked), key=lambda unit: unit[0].start_char)
            document.relations.append(sense_relation("explicit", sense, *units, directed=False))
    document.connectives.sort(key=lambda span: span.start_char)
    return [document]


def _tokens(path: Path) -> Iterator[_Token]:
    is_first = True
    for number, line in enumerate(map(content, read_lines(path)), start=1):
        if not line.strip():
            is_first = True
            continue
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) not in (8, 9) or not (cells[0].isdecimal() and cells[1] and cells[6]):
            cause = "expected 8 or 9 tab-separated columns, starting with a number and a word"
            raise FormatError(path, number, f"{cause}, but found {len(cells)}.")
        arguments = _ARGUMENT.findall("".join(cells[8:]))
        partners = re.findall(r"\d+", cells[7])
        yield _Token(number, cells[0], cells[1], is_first, cells[6], partners, arguments)
        is_first = False


def _connectives(words: list[_Token], path: Path) -> Iterator[list[int]]:
    """The words of each connective. The first is the one that names the others as its partners."""
    index_of = {token.key: n for n, token in enumerate(words) if token.sense != _NO_SENSE}
    partners = {key for index in index_of.values() for key in words[index].partners}
    taken: set[str] = set()
    for first in sorted(index_of, key=partners.__contains__):
        if first in taken:
            continue
        members = [first]
        for token in (words[index_of[key]] for key in members):
            if strays := [key for key in token.partners if key not in index_of]:
                raise FormatError(path, token.line, f"its partner {strays[0]} is no connective.")
            members += [key for key in token.partners if key not in members and key not in taken]
        taken.update(members)
        yield [index_of[key] for key in members]
