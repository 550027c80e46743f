"""Reading the Minecraft Structured Dialogue Corpus: a list of dialogues, each a graph of units."""

from pathlib import Path

from ...core.document import Document, Relation
from ...core.labels import label_of
from ...storage.files import Record
from ...text.words import split_words
from .json_collections import json_file


def read_msdc(path: Path) -> list[Document]:
    """A blank line parts the speakers' turns."""
    with json_file(path, "a list of dialogues with id, edus and relations") as dialogues:
        return list(map(_document, dialogues))


def _document(dialogue: Record) -> Document:
    document, speaker = Document("", id=dialogue["id"]), None
    for number, unit in enumerate(dialogue["edus"]):
        if not (words := split_words(text := unit["text"].strip())):
            raise ValueError(f"unit {number} of {document.id} has no text")
        document.text += (" " if unit["speaker"] == speaker else "\n\n") if number else ""
        start, speaker = len(document.text), unit["speaker"]
        document.text += text
        document.words += [(start + left, start + right) for left, right in words]
        document.edus.append(document.span(start, len(document.text)))
    for link in dialogue["relations"]:
        if strays := [n for n in (link["x"], link["y"]) if not 0 <= n < len(document.edus)]:
            raise ValueError(f"{document.id} has no unit {strays[0]}")
        # DISRPT's files of SDRT corpora make x the source too.
        source, target, name = document.edus[link["x"]], document.edus[link["y"]], link["type"]
        label = label_of(name) or name
        document.relations.append(Relation((source,), (target,), label=label, fine_label=name))
    return document
