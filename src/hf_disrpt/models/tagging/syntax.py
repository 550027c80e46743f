"""Ids for the parts of speech and relations of Universal Dependencies. Id 0 is "not known".

Trained embeddings depend on the order, so a new name goes at the end.
"""

from ...document import Document

POS_TAGS = (
    "_", "adj", "adp", "adv", "aux", "cconj", "det", "intj", "noun", "num", "part", "pron", "propn",
    "punct", "sconj", "sym", "verb", "x",
)  # fmt: skip
DEPENDENCIES = (
    "_", "acl", "advcl", "advmod", "amod", "appos", "aux", "case", "cc", "ccomp", "clf", "compound",
    "conj", "cop", "csubj", "dep", "det", "discourse", "dislocated", "expl", "fixed", "flat",
    "goeswith", "iobj", "list", "mark", "nmod", "nsubj", "nummod", "obj", "obl", "orphan",
    "parataxis", "punct", "reparandum", "root", "vocative", "xcomp",
)  # fmt: skip
_POS_IDS = {name: index for index, name in enumerate(POS_TAGS)}
_DEPENDENCY_IDS = {name: index for index, name in enumerate(DEPENDENCIES)}


def syntax_ids(document: Document) -> list[tuple[int, int]]:
    """Subtypes differ between treebanks, so `obl:tmod` counts as `obl`."""
    if document.syntax is None:
        return [(0, 0)] * len(document.words)
    if len(document.syntax) != len(document.words):
        raise ValueError(
            f"Document {document.id!r} has {len(document.words)} words, but syntax for "
            f"{len(document.syntax)}. If the words have changed, set its syntax to None."
        )
    return [
        (_POS_IDS.get(pos.lower(), 0), _DEPENDENCY_IDS.get(relation.lower().partition(":")[0], 0))
        for pos, relation in document.syntax
    ]
