"""One split of a corpus as documents, with its token file and its relations joined."""

import warnings

from ..document import Document
from ..files import PathLike
from ..formats.rels import read_rels, with_relations
from ..formats.tokens import read_tokens
from ..registry import masking_notice
from .sources import Source, find_source


def read_corpus(
    name: PathLike,
    split: str,
    *,
    edition: int = 2025,
    data: PathLike | None = None,
    revision: str | None = None,
) -> list[Document]:
    """One split as documents that hold every layer its files give. Labels are as written.

    The other arguments are those of `load_corpus`.

    Example:
        >>> document = read_corpus("eng.erst.gum", "dev")[0]
        >>> document.corpus, bool(document.edus and document.relations)
        ('eng.erst.gum', True)
    """
    source = find_source(name, edition, data, revision=revision)
    if documents := read_split(source, split):
        if notice := masking_notice(documents, source.name):
            warnings.warn(notice, stacklevel=2)
        return documents
    raise FileNotFoundError(f"{source} has no {source.name}_{split}.conllu, .tok or .rels.")


def read_split(source: Source, split: str) -> list[Document]:
    """The same, but empty where the split is absent."""
    tokens = source.file(split, "conllu") or source.file(split, "tok")
    documents = read_tokens(tokens) if tokens else []
    if rels := source.file(split, "rels"):
        documents = with_relations(documents, read_rels(rels, documents))
    for document in documents:
        document.corpus = source.name
    return documents
