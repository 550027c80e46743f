"""Our JSON format: one object a line and a document."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..document import Document, Offsets, Relation, Span
from .files import BOM, FormatError, PathLike, decode

VERSION = 1
_RENUMBERED = (
    "Documents read from a .rels file alone hold only the words that it quotes, and JSON does not "
    "keep the file's word numbers. To keep them, read the split with read_corpus."
)
# JSON allows these unescaped, but terminals obey some and `str.splitlines` breaks at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_NEXT_VALUE = re.compile(r"\S")
_NEXT_ITEM = re.compile(r"[^\s,]")


def format_json(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        if document._origin is None and any(r._origin for r in document.relations):
            warnings.warn(_RENUMBERED, stacklevel=2)
        line = json.dumps(_record(document), ensure_ascii=False)
        yield _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def _record(document: Document) -> dict[str, Any]:
    return {
        "version": VERSION,
        "id": document.id,
        "text": document.text,
        "words": document.words,
        "sentences": document.sentences,
        "edus": [vars(span) for span in document.edus],
        "connectives": [vars(span) for span in document.connectives],
        "relations": [
            {
                "source": [(span.start_char, span.end_char) for span in relation.source],
                "target": [(span.start_char, span.end_char) for span in relation.target],
                "directed": relation.directed,
                "label": relation.label,
                "score": relation.score,
            }
            for relation in document.relations
        ],
    }


def json_objects(text: str, path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number. Objects may span lines; a list counts as its items."""
    decoder, line, counted = json.JSONDecoder(), 1, 0
    text = text.removeprefix(BOM)
    opening = re.match(r"\s*\[", text)
    end, between = (opening.end(), _NEXT_ITEM) if opening else (0, _NEXT_VALUE)
    if opening and not text.rstrip().endswith("]"):
        raise FormatError(path, text.count("\n") + 1, "the JSON list is not closed.")
    text = text.rstrip()[:-1] if opening else text
    while start := between.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            record, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            cause = f"the record is not valid JSON ({error.msg}, on line {error.lineno})."
            raise FormatError(path, line, cause) from None
        except RecursionError:
            raise FormatError(path, line, "the JSON is nested too deeply.") from None
        if not isinstance(record, dict):
            raise FormatError(path, line, "expected a JSON object.")
        yield line, record


def read_json(path: Path) -> list[Document]:
    documents = []
    for line, record in json_objects(decode(path.read_bytes(), path), path):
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


def field_of(record: dict[str, Any], name: str, kind: Any) -> Any:
    if not isinstance(record[name], kind):
        raise ValueError(f"the field {name!r} cannot be {json.dumps(record[name])[:40]}.")
    return record[name]


def id_of(record: dict[str, Any]) -> Any:
    return None if record.get("id") is None else field_of(record, "id", str | int | float)


def _score(item: dict[str, Any]) -> float | None:
    return None if item.get("score") is None else field_of(item, "score", int | float)
