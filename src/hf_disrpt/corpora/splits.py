"""One split of a corpus as documents, with its token file and its relations joined."""

import warnings

from ..core.document import Document
from ..formats.disrpt.rels import read_rels, with_relations
from ..formats.disrpt.tokens import read_tokens
from ..storage.files import PathLike
from .records import TREEBANK_KINDS
from .registry import masking_notice
from .sources import Source, check_kind, find_source


def read_corpus(
    name: PathLike,
    split: str,
    *,
    edition: int = 2025,
    data: PathLike | None = None,
    revision: str | None = None,
    kind: str | None = None,
) -> list[Document]:
    """One split as documents that hold every layer its files give. Labels are as written.

    The files are DISRPT's where it has the split, and else the treebank's. With `kind="tree"` or
    `kind="arguments"`, they are always the treebank's, which alone has RST trees, and connectives
    with their senses and arguments. The other arguments are those of `load_corpus`.

    Example:
        >>> document = read_corpus("eng.erst.gum", "dev")[0]
        >>> document.corpus, bool(document.edus and document.relations)
        ('eng.erst.gum', True)
    """
    source = find_source(name, edition, data, revision=revision, treebanks=kind in TREEBANK_KINDS)
    if kind is not None:
        check_kind(source, kind)
    if documents := read_split(source, split, kind):
        if notice := masking_notice(documents, source.name):
            warnings.warn(notice, stacklevel=2)
        return documents
    if treebank := source.treebank_for(split, kind):
        raise FileNotFoundError(f"{treebank} has no {split} documents.")
    raise FileNotFoundError(f"{source} has no {source.name}_{split}.conllu, .tok or .rels.")


def read_split(source: Source, split: str, kind: str | None = None) -> list[Document]:
    """The same, but empty where the split is absent."""
    if treebank := source.treebank_for(split, kind):
        return treebank.documents(split)
    tokens = source.file(split, "conllu") or source.file(split, "tok")
    documents = read_tokens(tokens) if tokens else []
    if rels := source.file(split, "rels"):
        documents = with_relations(documents, read_rels(rels, documents))
    for document in documents:
        document.corpus = source.name
    return documents
