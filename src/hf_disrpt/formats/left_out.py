"""What a document has that a format cannot hold."""

from collections.abc import Iterator

from ..core.document import Document
from .disrpt.rels import type_of
from .disrpt.tokens import source_lines
from .kinds import FORMATS
from .pdtb import PipeOrigin
from .rst.rs3 import XmlOrigin
from .rst.rsd import RsdOrigin


def lost_layers(document: Document, kind: str) -> list[str]:
    """The names, for a message, of what writing the document in this format leaves out."""
    own_kinds, own = _of_its_file(document)
    lost = [name for name in _layers(document) if name not in FORMATS[kind].holds]
    if kind in own_kinds:
        return [name for name in lost if name != "syntax"]
    return list(dict.fromkeys([*lost, *own]))


def _layers(document: Document) -> Iterator[str]:
    connectives, relations = document.connectives, document.relations
    layers = {
        "units": document.edus,
        "sentences": document.sentences,
        "syntax": any(pair != ("_", "_") for pair in document.syntax or ()),
        "connectives": connectives,
        "senses and arguments": any(c.sense or c.arg1 or c.arg2 for c in connectives),
        "relations": relations,
        "fine labels": any(relation.fine_label for relation in relations),
        "relation types": any(map(type_of, relations)),
        "transitions": document.transitions,
        "causes": document.causes,
        "trees": document.tree and document.tree.children,
        "scores": any(span.score is not None for span in (*document.edus, *connectives))
        or any(relation.score is not None for relation in relations),
        "line breaks": "\n" in document.text.strip(),
    }
    return (name for name, is_there in layers.items() if is_there)


def _of_its_file(document: Document) -> tuple[list[str], list[str]]:
    """What only the format that a document was read from can hold, after such formats' names."""
    origin = document._origin
    if isinstance(origin, XmlOrigin):
        names = {"secedges": "secondary edges"}
        return ["rs4", origin.kind], [
            names.get(layer.tag, layer.tag) for layer in origin.layers if len(layer)
        ]
    if isinstance(origin, RsdOrigin):
        return ["rsd"], origin.layers
    if isinstance(origin, PipeOrigin):
        return [], origin.left_out
    if (block := source_lines(document)) and block.file.path.suffix.lower() == ".conllu":
        return ["conllu"], ["CoNLL-U's other columns and comments"]
    return [], []
