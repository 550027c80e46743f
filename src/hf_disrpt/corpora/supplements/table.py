"""What a recipe can name beside corpora. These are found in the data folder, never downloaded."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...core.document import Document, PartlyLabelled
from ..treebanks.json_collections import read_discoexplorer
from ..treebanks.layouts import split_of
from .causes import read_because, read_causal_news, read_semeval
from .false_ends import read_false_ends
from .texts import read_sentences, read_unlabelled

UNLABELLED = "text.unlabelled"


def _find(data: Path, name: str) -> Path:
    if (found := min(data.rglob(name), default=None)) is None:
        raise FileNotFoundError(f"{data} has no {name}, in any of its folders.")
    return found


def _from(
    name: str, read: Callable[[Path, str], list[Document]], data: Path, split: str
) -> list[Document]:
    return read(_find(data, name), split)


SUPPLEMENTS: dict[str, Callable[[Path, str], list[Document]]] = {
    "causes.because": partial(_from, "CongressionalHearings", read_because),
    "causes.news": partial(_from, "train_subtask2_grouped.csv", read_causal_news),
    "causes.semeval": partial(_from, "TRAIN_FILE.TXT", read_semeval),
    "text.sentences": partial(_from, "SOURCES.tsv", read_sentences),
    "text.false_ends": partial(_from, "SOURCES.tsv", read_false_ends),
    UNLABELLED: partial(_from, "SOURCES.tsv", read_unlabelled),
}


def read_pairs(corpus: str, data: Path, split: str) -> list[Document]:
    """The relations of DISRPT's final release, from DiscoExplorer's copy of a corpus."""
    documents = read_discoexplorer(_find(data, f"{corpus}.json"))
    for document in documents:
        document.corpus, document.edus = corpus, []
    # The words are left open, or in a corpus of connectives they would count as having none.
    return [
        PartlyLabelled(**vars(d), unknown=[d.span(0, len(d.text))])
        for d in documents
        if split_of(corpus, str(d.id)) == split
    ]
