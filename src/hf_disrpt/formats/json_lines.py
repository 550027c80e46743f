"""Our JSON format: one object a line and a document."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ..core.document import (
    JSON_VERSION,
    TRANSITION_KINDS,
    Cause,
    Connective,
    Document,
    Relation,
    Span,
    Transition,
    checked_blocks,
)
from ..core.nodes import NUCLEUS, SATELLITE, Node, check_tree, from_flat
from ..core.trees import settled
from ..storage.files import Record
from ..text.blocks import Block
from ..text.words import Offsets
from .disrpt.rels import source_row
from .json_records import field_of, id_of, whole_records
from .lines import FormatError, open_text

_RENUMBERED = (
    "Documents read from a .rels file alone hold only the words that it quotes, and JSON does not "
    "keep the file's word numbers. To keep them, read the split with read_corpus."
)
# JSON allows these unescaped, but terminals obey some and `str.splitlines` breaks at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def format_json(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        if document._origin is None and any(map(source_row, document.relations)):
            warnings.warn(_RENUMBERED, stacklevel=2)
        yield json_line(document.to_dict())


def json_line(record: Record) -> str:
    line = json.dumps(record, ensure_ascii=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def read_json(path: Path, encoding: str = "utf-8") -> list[Document]:
    documents = []
    with open_text(path, encoding) as file:
        for line, record in whole_records(file, path):
            try:
                documents.append(document_of(record))
            except KeyError as error:
                raise FormatError(path, line, f"the field {error} is missing.") from None
            except (AttributeError, TypeError, ValueError) as error:
                raise FormatError(path, line, str(error)) from None
    return documents


def document_of(record: Record) -> Document:
    """The reverse of `Document.to_dict`. Fields that were added to the format may be absent."""
    if record["version"] != JSON_VERSION:
        raise ValueError(f"format version {record['version']!r} is unknown. Upgrade hf-disrpt.")
    document = Document(field_of(record, "text", str), id=id_of(record))
    document.corpus, document.model = _name(record, "corpus"), _name(record, "model")
    document.words = _ranges(document, record, "words")
    if any(left[1] > right[0] for left, right in pairwise(document.words)):
        raise ValueError("the words overlap or are out of order.")
    if record["sentences"] is not None:
        document.sentences = _ranges(document, record, "sentences")
    if record.get("syntax") is not None:
        document.syntax = [(str(pos), str(link)) for pos, link in field_of(record, "syntax", list)]
    if record.get("blocks") is not None:
        document.blocks = [_block(document, item) for item in field_of(record, "blocks", list)]
        checked_blocks(document)
    if record.get("page_starts") is not None:
        turns = field_of(record, "page_starts", list)
        document.page_starts = sorted((int(start), int(page)) for start, page in turns)
    if record.get("cue_starts") is not None:
        cues = field_of(record, "cue_starts", list)
        document.cue_starts = sorted((int(start), float(time)) for start, time in cues)
    document.edus = [_span(document, item) for item in field_of(record, "edus", list)]
    document.connectives = [
        connective_of(document, item) for item in field_of(record, "connectives", list)
    ]
    document.relations = relations_of(document, field_of(record, "relations", list))
    if record.get("tree") is not None:
        document.tree = _tree(document, field_of(record, "tree", list))
    add_meanings(document, record)
    if record.get("inventory") is not None:
        classes = (name.split("|", 2) for name in field_of(record, "inventory", list))
        document._classes = [(nuclearity, label, fine) for nuclearity, label, fine in classes]
    return settled(document, is_stored=True)


def add_meanings(document: Document, record: Record) -> None:
    """Give it the record's transitions and causes, if there are such layers."""
    for name, read in (("transitions", _transition), ("causes", _cause)):
        if record.get(name) is not None:
            items = field_of(record, name, list | tuple)
            setattr(document, name, [read(document, item) for item in items])


def _transition(document: Document, item: Record) -> Transition:
    arg1, arg2 = (document.span(*_offsets(document, item[name])) for name in ("arg1", "arg2"))
    if (kind := item["kind"]) not in TRANSITION_KINDS:
        raise ValueError(f"a transition is one of {', '.join(TRANSITION_KINDS)}, not {kind!r}.")
    return Transition(arg1, arg2, kind, _name(item, "sense"), _score(item))


def _cause(document: Document, item: Record) -> Cause:
    cause, effect = (_spans(document, item, name) for name in ("cause", "effect"))
    if not (cause and effect):
        raise ValueError("a cause needs both of its sides.")
    signal = item.get("signal") and document.span(*_offsets(document, item["signal"]))
    return Cause(cause, effect, signal or None, _score(item))


def _spans(document: Document, item: Record, name: str) -> tuple[Span, ...]:
    return tuple(document.span(*pair) for pair in _ranges(document, item, name))


def connective_of(document: Document, item: Record) -> Connective:
    arg1, arg2 = (
        None if item.get(name) is None else _spans(document, item, name)
        for name in ("arg1", "arg2")
    )
    others = field_of(item, "other_senses", list | tuple) if "other_senses" in item else ()
    details: Record = {"sense": _name(item, "sense"), "other_senses": tuple(map(str, others))}
    return Connective(**vars(_span(document, item)) | details, arg1=arg1, arg2=arg2)


def _block(document: Document, item: Record) -> Block:
    place = _offsets(document, [item["start_char"], item["end_char"]])
    kinds = {"page": int, "speaker": str, "time": int | float}
    source = {n: field_of(item, n, kind) for n, kind in kinds.items() if item.get(n) is not None}
    return Block(*place, field_of(item, "kind", str), field_of(item, "level", int | None), **source)


def _tree(document: Document, items: list[Record]) -> Node:
    for index, item in enumerate(items):
        _offsets(document, [item["start_char"], item["end_char"]])
        _name(item, "label"), _name(item, "fine_label"), _score(item)
        if item["nuclearity"] not in ((None,) if item["parent"] is None else (NUCLEUS, SATELLITE)):
            raise ValueError(f"node {index} of the tree cannot be a {item['nuclearity']!r}.")
    tree = from_flat(items, document.text)
    check_tree(tree, document.edus)
    return tree


def relations_of(document: Document, items: Iterable[Record]) -> list[Relation]:
    edus = {(edu.start_char, edu.end_char): edu for edu in document.edus}
    relations = []
    for item in items:
        source, target = (
            tuple(edus.get(pair) or document.span(*pair) for pair in _ranges(document, item, side))
            for side in ("source", "target")
        )
        directed, label = field_of(item, "directed", bool), field_of(item, "label", str)
        fine = _name(item, "fine_label")
        relations.append(Relation(source, target, directed, label, _score(item), fine_label=fine))
    return relations


def _offsets(document: Document, pair: object) -> Offsets:
    if not (isinstance(pair, list | tuple) and [type(n) for n in pair] == [int, int]):
        raise ValueError(f"{pair!r} is not a pair of offsets.")
    if not 0 <= pair[0] <= pair[1] <= len(document.text):
        raise ValueError(f"the offsets {pair} are not within the text.")
    return pair[0], pair[1]


def _ranges(document: Document, item: Record, name: str) -> list[Offsets]:
    return [_offsets(document, pair) for pair in field_of(item, name, list | tuple)]


def _span(document: Document, item: Record) -> Span:
    span = document.span(*_offsets(document, [item["start_char"], item["end_char"]]), _score(item))
    if item["text"] != span.text:
        raise ValueError(f"the text at {span.start_char} is {span.text!r}, not {item['text']!r}.")
    return span


def _name(item: Record, name: str) -> str | None:
    return None if item.get(name) is None else field_of(item, name, str)


def _score(item: Record) -> float | None:
    return None if item.get("score") is None else field_of(item, "score", int | float)
