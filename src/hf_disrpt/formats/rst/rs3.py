"""The XML of RSTTool and rstWeb: `.rs3`, and `.rs4`, which adds eRST's layers.

What was read from one is written with its header, ids, edges and signals.
"""

import copy
import re
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.parsers.expat import ErrorString

from ...core.document import Document, Origin
from ...core.labels import GUM_LABELS, is_multinuclear, label_of
from ...core.nodes import Node, nucleus_of, roots_of, satellite_of, under_one_root
from ...core.trees import tree_of
from ...text.words import Offsets, is_visible
from ..lines import FormatError, read_lines, warn_of
from .edus import (
    Branch,
    TreeError,
    document_of_units,
    finished,
    join,
    leaves_of,
    name_of,
    only_document,
    unit_texts,
)

SPAN, MULTINUC = "span", "multinuc"

_BARE_AMPERSAND = re.compile(
    rb"(?s)(<!(?:\[CDATA\[|--).*?(?:\]\]>|-->|\Z)|&(?:#\w+|amp|lt|gt|quot|apos);)|&"
)


@dataclass
class XmlOrigin(Origin):
    """What a file has besides its tree. `places` has the characters of each node, by its id."""

    text: str
    kind: str  # rs3 or rs4
    relations: set[tuple[str, str]]
    header: list[Element]
    layers: list[Element]  # secondary edges and signals
    places: dict[str, Offsets] = field(default_factory=dict)
    # The same for the side of a relation, which takes the node's own satellites with it.
    relation_places: dict[str, Offsets] = field(default_factory=dict)

    @property
    def classes(self) -> list[tuple[str, str, str]]:
        """The declared relations, as a parser lists its own."""
        named = (own for own in sorted(self.relations) if own[0].strip())
        return [("NN" if kind == MULTINUC else "NS", label_of(x) or "_", x) for x, kind in named]


def read_rs3(path: Path, encoding: str = "utf-8") -> list[Document]:
    root = _parse(path, encoding)
    if (body := root.find("body")) is None:
        raise FormatError(path, 1, f"expected <rst> with a <body>, found <{root.tag}> without one.")
    elements = _elements(body, path)
    segments = [(key, "".join(e.itertext())) for key, e in elements.items() if e.tag == "segment"]
    document = document_of_units(path, segments)
    origin = document._origin = XmlOrigin(
        document.text,
        path.suffix.lower().removeprefix("."),
        {(rel.get("name", ""), rel.attrib["type"]) for rel in root.iterfind("header//rel[@type]")},
        [element for element in root.iterfind("header/*") if element.tag != "relations"],
        [element for element in body if element.tag not in ("segment", "group")],
    )
    leaves = zip(segments, leaves_of(document), strict=True)
    branches = {key: Branch(n, n + 1, leaf) for n, ((key, _), leaf) in enumerate(leaves)}
    children, from_the_leaves = _hierarchy(elements, path)
    oddities: list[str] = []
    for key in from_the_leaves:
        below = [branches[child] for child in children[key]]
        nuclei = [branches[key]] if key in branches else []
        own, satellites = _roles(key, elements[key], below, origin, oddities, path)
        nuclei = nuclei or own
        branch = branches[key] = join(nuclei, satellites, path, key)._replace(
            name=elements[key].get("relname", "").strip()
        )
        ends = [edge for b in nuclei for edge in (b.node.start_char, b.node.end_char)]
        origin.places[key] = min(ends), max(ends)
        whole = branch.node.start_char, branch.node.end_char
        origin.relation_places[key] = origin.places[key] if branch.name == SPAN else whole
    warn_of(oddities, path, "nodes")
    roots = sorted((branches[key] for key in children[None]), key=lambda branch: branch.start)
    return [finished(document, under_one_root([branch.node for branch in roots]), path)]


def declared_relations(document: Document) -> set[tuple[str, bool]]:
    """The names in the header of a document's file, each with whether it is multinuclear."""
    origin = document._origin
    declared = origin.relations if isinstance(origin, XmlOrigin) else ()
    return {(name, kind == MULTINUC) for name, kind in declared if name.strip()}


def _parse(path: Path, encoding: str) -> Element:
    """ElementTree refuses an entity from outside the file, and one that expands without measure."""
    is_named = encoding != "utf-8"  # or else the file's own declaration counts
    data = "".join(read_lines(path, encoding)).encode() if is_named else path.read_bytes()
    # rstWeb writes "Q&A" as it is.
    if not data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and b"<!DOCTYPE" not in data:
        escaped = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
        if escaped != data:
            warnings.warn(f"{path}: a bare & is read as text.", stacklevel=4)
        data = escaped
    try:
        parser = ElementTree.XMLParser(encoding="utf-8" if is_named else None)
        return ElementTree.fromstring(data.lstrip(), parser)
    except ElementTree.ParseError as error:
        cause = f"the file is not valid XML: {ErrorString(error.code)}."
        if "invalid token" in cause:
            cause += " Name any encoding but UTF-8 with --encoding."
        raise FormatError(path, error.position[0], cause) from None
    except (LookupError, ValueError) as error:  # the declaration's encoding is unknown to expat
        raise FormatError(path, 1, f"{error}. Name the encoding with --encoding.") from None


def _elements(body: Element, path: Path) -> dict[str, Element]:
    """The nodes by id. Segments are in the order of the text, whatever their ids."""
    elements: dict[str, Element] = {}
    for number, element in enumerate(e for e in body if e.tag in ("segment", "group")):
        if not (key := element.get("id", "").strip()):
            raise TreeError(path, f"number {number + 1}", f"the {element.tag} has no id.")
        first = elements.setdefault(key, element)
        if first is not element and (first.tag == "segment" or first.attrib != element.attrib):
            raise TreeError(path, key, "two nodes have this id.")
    # The tools leave blank segments behind, attached to nothing, and groups that hold no segment.
    parents = {_parent(element, elements) for element in elements.values()}
    used: set[str | None] = set()
    for key, element in elements.items():
        is_unit = (
            key in parents or _parent(element, elements) or is_visible("".join(element.itertext()))
        )
        above: str | None = key
        while element.tag == "segment" and is_unit and above in elements and above not in used:
            used.add(above)
            above = _parent(elements[above], elements)
    return {key: element for key, element in elements.items() if key in used}


def _parent(element: Element, elements: dict[str, Element]) -> str | None:
    parent = element.get("parent", "").strip()
    return None if parent == "0" and parent not in elements else parent or None


def _hierarchy(
    elements: dict[str, Element], path: Path
) -> tuple[dict[str | None, list[str]], list[str]]:
    """Each node's children, with the roots under None, and all ids, each before its parent's."""
    children: dict[str | None, list[str]] = {key: [] for key in (None, *elements)}
    for key, element in elements.items():
        if (parent := _parent(element, elements)) not in children:
            raise TreeError(path, key, f"its parent {parent} is not in the file.")
        if parent and not element.get("relname", "").strip():
            raise TreeError(path, key, "it has a parent, but no relname.")
        children[parent].append(key)
    try:
        return children, list(filter(None, TopologicalSorter(children).static_order()))
    except CycleError as error:
        raise TreeError(path, error.args[1][0], "it is its own ancestor.") from None


def _roles(
    key: str,
    element: Element,
    below: list[Branch],
    origin: XmlOrigin,
    oddities: list[str],
    path: Path,
) -> tuple[list[Branch], list[Branch]]:
    """Which of the nodes that name this one as their parent are its nuclei, and its satellites."""
    kind = "segment" if element.tag == "segment" else element.get("type", "").strip().lower()
    spans = [branch for branch in below if branch.name.lower() == SPAN]
    if kind not in ("segment", SPAN, MULTINUC):
        raise TreeError(path, key, f"a group's type is span or multinuc, not {kind!r}.")
    if (
        kind == SPAN
        and not spans
        and sum((b.name, MULTINUC) in origin.relations for b in below) > 1
    ):
        oddities.append(f"node {key}: a span group of nuclei is read as a multinuclear one")
        kind = MULTINUC
    if len(spans) != (kind == SPAN):
        takes = "exactly one" if kind == SPAN else "no"
        cause = f"a {kind} node takes {takes} child whose relname is span, and it has {len(spans)}."
        raise TreeError(path, key, cause)
    # A name can be declared for both kinds of relation, or not at all.
    names = Counter(branch.name for branch in below if branch.name.lower() != SPAN)
    never = {name for name in names if (name, "rst") in origin.relations}
    declared = {name for name in names if (name, MULTINUC) in origin.relations}
    if kind != MULTINUC:
        if strays := declared - never:
            oddities.append(f"node {key}: the multinuclear {min(strays)} is read as a satellite")
        return spans, [branch for branch in below if branch.name.lower() != SPAN]
    possible = [name for name, _ in names.most_common() if name in declared or name not in never]
    if not (members := (declared - never) or set(possible[:1])):
        raise TreeError(path, key, "the multinuclear group has no nuclei.")
    nuclei = [branch for branch in below if branch.name in members]
    if len(nuclei) == 1:
        oddities.append(f"node {key}: {nuclei[0].name} has only one nucleus, and is left out")
    elif len(members) > 1:
        oddities.append(f"node {key}: its nuclei differ in label, and the last one's is taken")
    return nuclei, [branch for branch in below if branch.name not in members]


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
    body.extend(_body(nodes, texts, ids, multinuclear))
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


def _body(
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
