"""Writing `.rs3` and `.rs4`. What was read from one keeps its header, ids, edges and signals."""

import copy
import warnings
from collections.abc import Iterable, Iterator
from itertools import count
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...core.document import Document
from ...core.labels import GUM_LABELS, is_multinuclear
from ...core.nodes import Node, nucleus_of, roots_of, satellite_of
from ...core.trees import tree_of
from ...text.words import Offsets
from .edus import name_of, only_document, unit_texts
from .rs3 import MULTINUC, SPAN, XmlOrigin


def format_rs3(documents: Iterable[Document], kind: str) -> Iterator[str]:
    document = only_document(documents, kind)
    texts, tree = unit_texts(document), tree_of(document)
    nodes = [node for root in roots_of(tree) for node in root.walk()] if tree else []
    origin = document._origin
    if not isinstance(origin, XmlOrigin):
        origin = XmlOrigin(document.text, kind, set(), [], [])
    relations = origin.relations | {
        (name_of(satellite), "rst") if satellite else (name_of(node.children[0]), MULTINUC)
        for node in nodes
        if node.children
        for satellite in [satellite_of(node)]
    }
    # An annotator can choose only among the relations that the header declares.
    relations |= {(fine, MULTINUC if own == "NN" else "rst") for own, _, fine in document._classes}
    is_known = origin.relations or document._classes
    if not is_known and GUM_LABELS.issuperset(name for name, _ in relations):
        relations |= {(name, MULTINUC if is_multinuclear(name) else "rst") for name in GUM_LABELS}
    root = Element("rst")
    header, body = SubElement(root, "header"), SubElement(root, "body")
    declared = SubElement(header, "relations")
    for name, kind_of_relation in sorted(relations):
        SubElement(declared, "rel", name=name, type=kind_of_relation)
    ids = _ids(nodes, origin)
    multinuclear = {name for name, kind_of_relation in relations if kind_of_relation == MULTINUC}
    body.extend(_elements(nodes, texts, ids, multinuclear))
    if kind in ("rs4", origin.kind):  # rstWeb saves signals in .rs3 too
        header.extend(copy.deepcopy(origin.header))
        is_same_text = " ".join(texts).split() == origin.text.split()  # signals count its words
        # They explain the file's own relations, and not those that a parser put in their place.
        is_kept = is_same_text and not document._classes
        body.extend(_layers(document, origin, ids if is_kept else {}))
    ElementTree.indent(root, "\t")
    yield ElementTree.tostring(root, "unicode") + "\n"


def _place(node: Node) -> Offsets:
    return node.start_char, node.end_char


def _ids(nodes: list[Node], origin: XmlOrigin) -> dict[Offsets, int]:
    """Units count from 1, as rstWeb needs. A group keeps the id that it had, where that is free."""
    leaves = [node for node in nodes if not node.children]
    ids = {_place(leaf): number for number, leaf in enumerate(leaves, start=1)}
    old = {int(key): place for key, place in origin.places.items() if key.isdecimal()}
    # Of groups that span the same units, the innermost is the node, and the others only wrap it.
    kept = {place: number for number, place in reversed(old.items()) if number > len(leaves)}
    new = count(max([len(leaves), *old]) + 1)
    return ids | {
        _place(n): kept.get(_place(n)) or next(new) for n in reversed(nodes) if n.children
    }


def _elements(
    nodes: list[Node], texts: list[str], ids: dict[Offsets, int], multinuclear: set[str]
) -> list[Element]:
    elements, spare_ids = dict[int, Element](), count(max(ids.values(), default=0) + 1)

    def add(number: int, tag: str, **attributes: str) -> Element:
        return elements.setdefault(number, Element(tag, {"id": str(number), **attributes}))

    def attach(child: Element, parent: Element, name: str) -> None:
        child.attrib.update(parent=parent.attrib["id"], relname=name)

    for node in reversed(nodes):
        number, satellite = ids[_place(node)], satellite_of(node)
        if not node.children:
            add(number, "segment").text = texts[number - 1]
        elif satellite is None:
            group, name = add(number, "group", type=MULTINUC), name_of(node.children[0])
            for child in node.children:
                attach(elements[ids[_place(child)]], group, name)
        else:
            nucleus = elements[ids[_place(nucleus_of(node))]]
            if nucleus.get("type") == MULTINUC and name_of(satellite) in multinuclear:
                # Straight on the group, the satellite would be read as one more nucleus.
                attach(nucleus, nucleus := add(next(spare_ids), "group", type=SPAN), SPAN)
            attach(nucleus, add(number, "group", type=SPAN), SPAN)
            attach(elements[ids[_place(satellite)]], nucleus, name_of(satellite))
    return [elements[number] for number in sorted(elements)]


def _layers(document: Document, origin: XmlOrigin, ids: dict[Offsets, int]) -> list[Element]:
    """Secondary edges and signals, under their nodes' new ids. Those of a node that is gone go."""
    layers, lost = copy.deepcopy(origin.layers), 0

    def renumbered(key: str, places: dict[str, Offsets]) -> str:
        return str(ids.get(places.get(key, (-1, -1)), ""))

    edges: dict[str, str] = {}
    for edge in (edge for layer in layers for edge in layer.iter("secedge")):
        ends = {end: renumbered(edge.get(end, ""), origin.places) for end in ("source", "target")}
        name = "-".join(ends.values()) if all(ends.values()) else ""
        edges[edge.get("id", "")] = name
        edge.attrib.update(ends, id=name, source=name and ends["source"])
    for signal in (signal for layer in layers for signal in layer.iter("signal")):
        source = signal.get("source", "")
        found = edges[source] if source in edges else renumbered(source, origin.relation_places)
        signal.set("source", found)
    for layer in layers:
        kept = [element for element in layer if element.get("source") != ""]
        lost, layer[:] = lost + len(layer) - len(kept), kept
    if lost:
        message = f"Document {document.id!r}: left out {lost} signals and secondary edges"
        warnings.warn(f"{message}, whose nodes or words have changed.", stacklevel=2)
    return layers
