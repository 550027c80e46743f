"""What the RST formats share: a list of units, the names of relations, and joining nodes."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import merge
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...core.document import Document
from ...core.labels import label_of
from ...core.nodes import Node, of_nuclei, with_satellite
from ...core.trees import Link, links_from_tree, reconciled, settled
from ...text.words import BLANK_LINE, annotated_words, is_visible
from ..lines import FormatError, printable, read_text


class TreeError(FormatError):
    """A broken tree. The message gives the file, the node and the cause."""

    template = "{}, node {}: {}"


def document_of_units(path: Path, units: Sequence[tuple[object, str]]) -> Document:
    """A document named after its file, from each unit's id and text. A space parts the units."""
    texts = [text.strip() for _, text in units]
    for name, text in units:
        if not is_visible(text):
            raise TreeError(path, name, "the unit has no text.")
    return _of_units(texts, path.stem)


def with_line_units(document: Document) -> Document:
    """Each line becomes a unit, unless the document has units or words of its own."""
    if document.words:
        return document
    texts = [line.strip() for line in document.text.splitlines() if is_visible(line)]
    return replace(_of_units(texts, document.id), _origin=document._origin)


def read_edus(path: Path, encoding: str = "utf-8") -> list[Document]:
    if BLANK_LINE.search((text := read_text(path, encoding)).strip()):
        warnings.warn(f"{path} is read as one document, without its blank lines.", stacklevel=3)
    return [with_line_units(Document(text, id=path.stem))]


def _of_units(texts: Sequence[str], name: str | int | None) -> Document:
    document, start = Document(" ".join(texts), id=name), 0
    for text, words in zip(texts, annotated_words(texts), strict=True):
        document.words += [(start + left, start + right) for left, right in words]
        document.edus.append(document.span(start, start + len(text)))
        start += len(text) + 1
    return document


def leaves_of(document: Document) -> list[Node]:
    return [
        Node(edu.start_char, edu.end_char, document_text=document.text) for edu in document.edus
    ]


def labels_of(name: str) -> tuple[str, str]:
    """The label and the fine label of a file's relation. A name that we do not know is both."""
    fine_label = re.sub(r"(?<=.)_[rm]$", "", name.strip())
    return label_of(fine_label) or fine_label, fine_label


def name_of(relation: Node | Link) -> str:
    """What to write: the fine label, unless the label has been changed to one that it is not of."""
    label, fine = relation.label or "_", relation.fine_label
    is_stale = fine and label_of(label) == label and label_of(fine) not in (None, label)
    return printable(label if is_stale else fine or label).strip() or "_"


def finished(document: Document, tree: Node | None, path: Path) -> Document:
    """The document with its tree, and with the tree's links unless it has some already."""
    document.tree = tree
    document.relations = document.relations or links_from_tree(document)
    if unknown := sorted({r.label for r in document.relations if not label_of(r.label)}):
        message = f"{path}: these relations belong to none of DISRPT's 17, and keep their names"
        warnings.warn(f"{message}: {', '.join(unknown[:10])}.", stacklevel=4)
    return settled(document)


def only_document(documents: Iterable[Document], kind: str) -> Document:
    """The one document of a file. Where it has a tree, that is written, and not its relations."""
    rest = iter(documents)
    if (document := next(rest, None)) is None or next(rest, None) is not None:
        raise ValueError(
            f"A .{kind} file holds exactly one document. Write each to its own file, as "
            f"`hf-disrpt parse` and `convert` do with `-o FOLDER/ --format {kind}`."
        )
    if (document := reconciled(document)).tree:
        held = {(r.source, r.target, r.label) for r in links_from_tree(document)}
        others = [r for r in document.relations if (r.source, r.target, r.label) not in held]
        if others:
            message = f"Document {document.id!r}: left out {len(others)} relations"
            warnings.warn(f"{message} that are not in its tree.", stacklevel=2)
    return document


def unit_texts(document: Document) -> list[str]:
    if not document.edus and is_visible(document.text):
        raise ValueError(f"Document {document.id!r} has no units. Parse it first.")
    return [printable(edu.text) for edu in document.edus]


def format_edus(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        yield "\n" * bool(number) + "".join(f"{text}\n" for text in unit_texts(document))


class Branch(NamedTuple):
    """A node with the units that it covers, end excluded, and the name of its relation."""

    start: int
    end: int
    node: Node
    name: str = ""


def join(nuclei: Sequence[Branch], satellites: Iterable[Branch], path: Path, at: object) -> Branch:
    """Nuclei share the last one's name. Satellites nest nearest first, right before left."""
    nuclei, satellites = (sorted(side, key=lambda b: b.start) for side in (nuclei, satellites))
    start, end = nuclei[0].start, nuclei[-1].end
    left = [branch for branch in satellites if branch.start < start]
    right = satellites[len(left) :]
    for one, other in pairwise([*left, *nuclei, *right]):
        if one.end != other.start:
            cause = f"it joins units {one.end} and {other.start + 1}, which are not neighbours."
            raise TreeError(path, at, f"{cause} What lies between them must be attached within it.")
    node = nuclei[0].node
    if len(nuclei) > 1:
        node = of_nuclei([branch.node for branch in nuclei], *labels_of(nuclei[-1].name))
    for branch in merge(right, left[::-1], key=lambda b: max(b.start - end, start - b.end)):
        branch.node.label, branch.node.fine_label = labels_of(branch.name)
        node = with_satellite(node, branch.node)
    return Branch(left[0].start if left else start, right[-1].end if right else end, node)
