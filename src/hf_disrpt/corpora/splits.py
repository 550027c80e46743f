"""One split of a corpus, with its token file and its relations joined."""

from collections.abc import Sequence
from pathlib import Path

from ..document import Document
from ..formats.files import PathLike
from ..formats.rels import read_rels, texts_beside


def corpus_folder(data: PathLike, corpus: str, edition: int = 2025) -> Path:
    """A corpus's folder under an upstream clone, its `data` folder, or a folder of editions."""
    for parent in (Path(data, str(edition), "data"), Path(data, "data"), Path(data)):
        if (parent / corpus).is_dir():
            return parent / corpus
    raise FileNotFoundError(f"{data} has no folder for the {edition} corpus {corpus}.")


def read_split(data: PathLike, corpus: str, split: str, *, edition: int = 2025) -> list[Document]:
    """The documents of a split with every layer that its files give. Labels are as written."""
    rels = corpus_folder(data, corpus, edition) / f"{corpus}_{split}.rels"
    documents = texts_beside(rels)
    if rels.is_file():
        documents = with_relations(documents, read_rels(rels, documents))
    elif not documents:
        raise FileNotFoundError(f"{rels.parent} has no {rels.stem}.conllu, .tok or .rels.")
    for document in documents:
        document.corpus = corpus
    return documents


def with_relations(texts: Sequence[Document], related: Sequence[Document]) -> list[Document]:
    """Every document once, in the token file's order: some have no relation row."""
    by_id = {document.id: document for document in related}
    return [*(by_id.pop(text.id, text) for text in texts), *by_id.values()]
