"""Trees and units for other tools: `.rs3` (rstWeb, RSTTool), `.rsd`, and one unit a line."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import count
from xml.etree import ElementTree

from ..document import SAME_UNIT, Document
from ..trees import projective, unit_tree
from .lines import printable


def format_edus(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        yield "\n" * bool(number) + "".join(f"{text}\n" for text in _unit_texts(document))


def format_rsd(documents: Iterable[Document]) -> Iterator[str]:
    document = _only(documents, "rsd")
    tree = _tree(document)
    for index, text in enumerate(_unit_texts(document)):
        head, label = tree.get(index, (-1, ""))
        name = "ROOT" if head < 0 else f"{label}_{'m' if label == SAME_UNIT else 'r'}"
        yield f"{index + 1}\t{text}\t0\t_\t_\t_\t{head + 1}\t{name}\t_\t_\n"


def _only(documents: Iterable[Document], kind: str) -> Document:
    rest = iter(documents)
    if (document := next(rest, None)) is None or next(rest, None) is not None:
        raise ValueError(f"An .{kind} file holds exactly one document. Write each to its own file.")
    return document


def format_rs3(documents: Iterable[Document]) -> Iterator[str]:
    document = _only(documents, "rs3")
    texts, tree = _unit_texts(document), _tree(document)
    heads = projective({unit: head for unit, (head, _) in tree.items()}, len(texts))
    if moved := sum(heads.get(u) != tree.get(u, (None,))[0] for u in {*heads, *tree}):
        message = f"Document {document.id!r}: .rs3 cannot hold crossing links"
        warnings.warn(f"{message}, so {moved} units got another head.", stacklevel=2)
    labels = {unit: tree[unit][1] if unit in tree else "unknown" for unit in heads}

    root = ElementTree.Element("rst")
    names = ElementTree.SubElement(ElementTree.SubElement(root, "header"), "relations")
    for label in sorted(set(labels.values())):
        kind = "multinuc" if label == SAME_UNIT else "rst"
        ElementTree.SubElement(names, "rel", name=label, type=kind)
    _add_nodes(ElementTree.SubElement(root, "body"), texts, heads, labels)
    ElementTree.indent(root, "\t")
    yield ElementTree.tostring(root, "unicode") + "\n"


def _add_nodes(
    body: ElementTree.Element, texts: list[str], heads: dict[int, int], labels: dict[int, str]
) -> None:
    """A head takes its dependents one at a time, the nearest first, each under a new group."""
    ids = map(str, count(1))
    tops = [ElementTree.SubElement(body, "segment", id=next(ids)) for _ in texts]
    for segment, text in zip(tops, texts, strict=True):
        segment.text = text
    links = []
    for unit in sorted(heads, key=lambda unit: (abs(unit - heads[unit]), -unit)):
        nucleus, is_part = tops[heads[unit]], labels[unit] == SAME_UNIT
        kind = "multinuc" if is_part else "span"
        group = tops[heads[unit]] = ElementTree.SubElement(body, "group", id=next(ids), type=kind)
        nucleus.attrib.update(parent=group.attrib["id"], relname=SAME_UNIT if is_part else "span")
        links.append((unit, group if is_part else nucleus))
    for unit, parent in links:  # last, since a dependent's own top is known only now
        tops[unit].attrib.update(parent=parent.attrib["id"], relname=labels[unit])


def _unit_texts(document: Document) -> list[str]:
    if document.text.strip() and document.words and not document.edus:
        raise ValueError(f"Document {document.id!r} has no units. Parse it first.")
    return [printable(edu.text) for edu in document.edus]


def _tree(document: Document) -> dict[int, tuple[int, str]]:
    tree, left_out = unit_tree(document)
    if left_out:
        message = f"Document {document.id!r}: left out {left_out} relations"
        warnings.warn(f"{message} that do not fit in a tree over its units.", stacklevel=3)
    if tree and (roots := len(document.edus) - len(tree)) > 1:
        warnings.warn(f"Document {document.id!r}: {roots} units have no head.", stacklevel=3)
    return {unit: (head, printable(label)) for unit, (head, label) in tree.items()}
