"""Invented RST trees: any tree for property tests, and a short way to write one."""

from hypothesis import strategies as st

from hf_disrpt import Document
from hf_disrpt.core.nodes import of_nuclei, under_one_root, with_satellite
from hf_disrpt.formats.rst.edus import labels_of, leaves_of

# Any of these can be either kind of relation, as in the Persian treebank.
NAMES = st.sampled_from(["joint-list", "causal-cause", "contrast", "same-unit", "Évidence (1)"])
UNITS = st.lists(st.text("ab()<&>\"'_!#因", min_size=1, max_size=4), min_size=1, max_size=3)


def of_units(texts, name="a"):
    document, start = Document.from_words(" ".join(texts).split(), id=name), 0
    for text in texts:
        document.edus.append(document.span(start, start + len(text)))
        start += len(text) + 1
    return document


def joined(kind, name, children):
    if kind == "NN":
        return of_nuclei(children, *labels_of(name))
    nucleus, satellite = children if kind == "NS" else children[::-1]
    satellite.label, satellite.fine_label = labels_of(name)
    return with_satellite(nucleus, satellite)


def tree_document(*shapes):
    """A shape is a unit's text, or ("NS", "SN" or "NN", the relation, the children's shapes...)."""

    def texts(shape):
        return [shape] if isinstance(shape, str) else [t for s in shape[2:] for t in texts(s)]

    document = of_units([text for shape in shapes for text in texts(shape)])
    leaves = iter(leaves_of(document))

    def node(shape):
        if isinstance(shape, str):
            return next(leaves)
        return joined(*shape[:2], list(map(node, shape[2:])))

    document.tree = under_one_root(list(map(node, shapes)))
    document.relations = document.build_links()
    return document


def deep_document(count):
    """Each unit elaborates on the one before it."""
    document = of_units([f"u{number}." for number in range(count)])
    *leaves, document.tree = leaves_of(document)
    for leaf in reversed(leaves):
        document.tree = joined("NS", "elaboration-additional", [leaf, document.tree])
    document.relations = document.build_links()
    return document


SHAPES = st.recursive(
    UNITS.map(" ".join),
    lambda shape: (
        st.tuples(st.sampled_from(["NS", "SN"]), NAMES, shape, shape)
        | st.tuples(st.just("NN"), NAMES, shape, shape)
        | st.tuples(st.just("NN"), NAMES, shape, shape, shape)
    ),
    max_leaves=14,
)
TREES = st.lists(SHAPES, min_size=1, max_size=3).map(lambda shapes: tree_document(*shapes))


def shape_of(node):
    if not node.children:
        return node.text
    kinds = "".join(child.nuclearity[0].upper() for child in node.children)
    name = next((child.fine_label for child in node.children if child.fine_label), None)
    return (kinds if "S" in kinds else "NN", name, *map(shape_of, node.children))
