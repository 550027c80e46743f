"""Reading the Thai Discourse Treebank: a token a line, with its sense and its arguments."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.document import Connective, Document, set_sentences
from ...formats.lines import FormatError, content, read_lines
from ...storage.files import Record
from .senses import runs_of, sense_relation

_SPACE, _NO_SENSE = "_", "N"
_ARGUMENT = re.compile(r"arg([12])\[(\d+)\]")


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
        if arg1 and arg2:  # DISRPT gives Thai relations no direction
            document.relations.append(sense_relation("explicit", sense, arg1, arg2, directed=False))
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
