"""Corpus statistics and the baselines that need no model, as in the DISRPT 2023 overview."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..core.document import Document, is_link
from ..core.tasks import CONNECTIVES, SEGMENTATION
from ..corpora.registry import SPLITS
from ..corpora.sources import Source, read_split
from ..formats.disrpt.rels import type_of
from ..formats.disrpt.tokens import labelled_tasks, source_lines, tags_of
from .counts import Scores, ratio, tag_scores


def corpus_statistics(source: Source) -> Iterator[Scores]:
    """An entry for each split that is there. A figure is None where its file or layer is absent.

    Like the official scorer, this counts masked documents, and takes labels as they are written.
    """
    majority = None
    for split in SPLITS:
        documents = read_split(source, split)
        if not documents:
            continue
        texts = list(filter(source_lines, documents))
        tasks = labelled_tasks(texts)
        if treebank := source.treebank_for(split):
            texts, tasks = documents, {treebank.corpus.tasks[0]}
        relations = [r for document in documents for r in document.relations if not is_link(r)]
        labels = Counter(relation.label for relation in relations)
        types = Counter(map(type_of, relations))
        typed = types["implicit"] or types["explicit"]
        if split == "train" and labels:
            majority = labels.most_common(1)[0][0]
        yield {
            "corpus": source.name,
            "split": split,
            **_token_figures(texts, tasks),
            "labels": len(labels) or None,
            "relations": len(relations) or None,
            "implicit": types["implicit"] if typed else None,
            "explicit": types["explicit"] if typed else None,
            "majority_label": majority,
            "majority_accuracy": labels[majority] / len(relations) if majority and labels else None,
        }


def _token_figures(documents: Sequence[Document], tasks: Iterable[str]) -> Scores:
    tags = {task: "".join(tags_of(document, task) for document in documents) for task in tasks}
    sentences = sum(len(document.sentences or ()) for document in documents)
    f_score = errors = None
    if sentences and SEGMENTATION in tags:
        units = (replace(d, edus=[d.span(*s) for s in d.sentences or ()]) for d in documents)
        baseline = "".join(tags_of(document, SEGMENTATION) for document in units)
        scores = tag_scores(tags[SEGMENTATION], baseline)
        f_score, errors = scores["f_score"], ratio(sentences - scores["correct_count"], sentences)
    return {
        "documents": len(documents) or None,
        "sentences": sentences or None,
        "words": sum(len(document.words) for document in documents) or None,
        "edus": tags[SEGMENTATION].count("B") if SEGMENTATION in tags else None,
        "connectives": tags[CONNECTIVES].count("B") if CONNECTIVES in tags else None,
        "sentence_baseline_f_score": f_score,
        "sentence_error_rate": errors,
    }
