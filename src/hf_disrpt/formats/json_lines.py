"""Our JSON format: one object a line and a document."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..document import Document, Relation, Span
from ..words import Offsets
from .json_records import field_of, id_of, whole_records
from .lines import FormatError, open_text

VERSION = 1
_RENUMBERED = (
    "Documents read from a .rels file alone hold only the words that it quotes, and JSON does not "
    "keep the file's word numbers. To keep them, read the split with read_corpus."
)
# JSON allows these unescaped, but terminals obey some and `str.splitlines` breaks at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def format_json(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        if document._origin is None and any(r._origin for r in document.relations):
            warnings.warn(_RENUMBERED, stacklevel=2)
        line = json.dumps({"version": VERSION, **document.to_dict()}, ensure_ascii=False)
        yield _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def read_json(path: Path, encoding: str = "utf-8") -> list[Document]:
    documents = []
    with open_text(path, encoding) as file:
        for line, record in whole_records(file, path):
            try:
                documents.append(_document(record))
            except KeyError as error:
                raise FormatError(path, line, f"the field {error} is missing.") from None
            except (TypeError, ValueError) as error:
                raise FormatError(path, line, str(error)) from None
    return documents


def _document(record: dict[str, Any]) -> Document:
    if record["version"] != VERSION:
        raise ValueError(f"format version {record['version']!r} is unknown. Upgrade hf-disrpt.")
    document = Document(field_of(record, "text", str), id=id_of(record))

    def offsets(pair: Any) -> Offsets:
        if not (isinstance(pair, list) and len(pair) == 2 and all(type(n) is int for n in pair)):
            raise ValueError(f"{pair!r} is not a pair of offsets.")
        if not 0 <= pair[0] <= pair[1] <= len(document.text):
            raise ValueError(f"the offsets {pair} are not within the text.")
        return pair[0], pair[1]

    def span(item: dict[str, Any]) -> Span:
        found = document.span(*offsets([item["start_char"], item["end_char"]]), _score(item))
        if item["text"] != found.text:
            raise ValueError(
                f"the text at {found.start_char} is {found.text!r}, not {item['text']!r}."
            )
        return found

    document.words = [offsets(pair) for pair in field_of(record, "words", list)]
    if any(left[1] > right[0] for left, right in pairwise(document.words)):
        raise ValueError("the words overlap or are out of order.")
    if record["sentences"] is not None:
        document.sentences = [offsets(pair) for pair in field_of(record, "sentences", list)]
    document.edus = [span(item) for item in field_of(record, "edus", list)]
    document.connectives = [span(item) for item in field_of(record, "connectives", list)]
    edus = {(edu.start_char, edu.end_char): edu for edu in document.edus}
    for item in field_of(record, "relations", list):
        source, target = (
            tuple(edus.get(pair) or document.span(*pair) for pair in map(offsets, item[side]))
            for side in ("source", "target")
        )
        directed, label = field_of(item, "directed", bool), field_of(item, "label", str)
        document.relations.append(Relation(source, target, directed, label, _score(item)))
    return document


def _score(item: dict[str, Any]) -> float | None:
    return None if item.get("score") is None else field_of(item, "score", int | float)
