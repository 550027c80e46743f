"""The train and dev documents that a recipe describes."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, product
from pathlib import Path

from ..core.document import Document
from ..corpora.records import TREEBANK_KINDS
from ..corpora.registry import current_name
from ..corpora.sources import check_kind, find_source, read_split
from ..corpora.supplements.table import SUPPLEMENTS, UNLABELLED, read_pairs
from ..corpora.treebanks.layouts import split_of
from ..formats.disrpt.rels import read_rels, with_relations
from ..formats.disrpt.tokens import read_tokens
from .examples import in_pieces, some_of, without_overlap
from .recipes import Recipe
from .roughening import roughened

_PAIRS = "pairs"
Label = Callable[[list[Document]], list[Document]]


def _name_and_kind(corpus: str) -> tuple[str, str | None]:
    """As in eng.erst.gum.tree."""
    name, _, kind = corpus.rpartition(".")
    return (name, kind) if kind in (*TREEBANK_KINDS, _PAIRS) else (corpus, None)


def hint_of(recipe: Recipe, corpus: str) -> str:
    """The `corpus` that its documents have."""
    return recipe.hints.get(corpus) or Path(_name_and_kind(corpus)[0]).name


def shares_of(recipe: Recipe) -> dict[str, float]:
    """By hint, how much an epoch sees of each corpus that it does not see whole."""
    shares: dict[str, float] = {}
    for corpus, count in recipe.corpora.items():
        hint = current_name(hint_of(recipe, corpus))
        if shares.setdefault(hint, min(count, 1)) != min(count, 1):
            raise ValueError(f"The corpora with the hint {hint} need the same share of an epoch.")
    return {hint: share for hint, share in shares.items() if share < 1}


def read_documents(recipe: Recipe, corpus: str, split: str) -> list[Document]:
    name, kind = _name_and_kind(corpus)
    if corpus in SUPPLEMENTS or kind == _PAIRS:
        if not (data := recipe.data or os.environ.get("DISRPT_DATA")):
            raise ValueError(f"{corpus} is never downloaded. Name its folder with data=.")
        folder = Path(data).expanduser()
        documents = read_pairs(name, folder, split) if kind else SUPPLEMENTS[name](folder, split)
    else:
        documents = _from_corpus(recipe, name, kind, split)
    if corpus in recipe.hints or corpus in SUPPLEMENTS:
        documents = [replace(document, corpus=hint_of(recipe, corpus)) for document in documents]
    return documents


def _chosen(recipe: Recipe, corpus: str, documents: list[Document]) -> list[Document]:
    pattern = recipe.documents.get(corpus, "")
    chosen = [document for document in documents if re.match(pattern, str(document.id))]
    if documents and not chosen:
        raise ValueError(f"No id of a document of {corpus} matches {pattern}.")
    return chosen


def _from_corpus(recipe: Recipe, name: str, kind: str | None, split: str) -> list[Document]:
    source = find_source(name, recipe.edition, recipe.data, treebanks=bool(kind))
    if kind:
        check_kind(source, kind)
    documents = read_split(source, split, kind)
    # The fused tagger reads syntax, which only DISRPT's copy of a text has.
    borrows = kind and recipe.system == "connectives" and not source.treebank_for(split, "conllu")
    if borrows and (conllu := source.file(split, "conllu")):
        syntax = {tuple(document.forms): document.syntax for document in read_tokens(conllu)}
        documents = [replace(d, syntax=syntax.get(tuple(d.forms))) for d in documents]
    if split != "train":
        return documents
    if not documents:
        raise FileNotFoundError(f"{source} has no train split. Name it under `siblings`.")
    if name in recipe.rels_from_2023 and not any(doc.relations for doc in documents):
        older = find_source(name, 2023, recipe.data)
        if (rels := older.file("train", "rels")) is None:
            raise FileNotFoundError(f"{older} has no train relations.")
        documents = with_relations(documents, read_rels(rels, documents))
    if recipe.edition == 2023:
        return documents
    # An early copy of the 2025 edition has documents in train that its final release holds out.
    return [document for document in documents if split_of(name, str(document.id)) == "train"]


def read_all(recipe: Recipe, split: str) -> list[Document]:
    return [d for corpus in recipe.corpora for d in read_documents(recipe, corpus, split)]


def read_data(recipe: Recipe, label: Label = list) -> tuple[list[Document], list[Document]]:
    """The train and dev documents. Test files are opened only to keep their text out of train.

    `label` parses the unlabelled text, before any is roughened.
    """
    dev = {c: read_documents(recipe, c, "dev") for c in [*recipe.corpora, *recipe.dev_corpora]}
    # DISRPT may hold out more of a corpus than its treebank does.
    others = {_name_and_kind(corpus)[0] for corpus in recipe.corpora} - recipe.corpora.keys()
    held_out = [*chain(*dev.values()), *read_all(recipe, "test")]
    for corpus, split in product(sorted(others), ("dev", "test")):
        held_out += read_documents(recipe, corpus, split)
    train, rough = list[Document](), list[Document]()
    for corpus, repeats in recipe.corpora.items():
        own = _chosen(recipe, corpus, read_documents(recipe, corpus, "train"))
        sizes = recipe.max_words.get(corpus), recipe.roughened_words.get(corpus, 0)
        samples = [some_of(own, size) for size in sizes]
        if corpus == UNLABELLED:  # a held-out sentence would go unseen if a parse split it wrongly
            samples = [label(without_overlap(sample, held_out)) for sample in samples]
        train += samples[0] * math.ceil(repeats)
        rough += samples[1]
    train, rough = (without_overlap(own, held_out) if own else [] for own in (train, rough))
    train += [roughened(document) for document in rough if not document.masked]
    train = [piece for document in train for piece in in_pieces(document)]
    scored = (some_of(_chosen(recipe, *own), recipe.max_dev_words) for own in dev.items())
    return train, list(chain(*scored))
