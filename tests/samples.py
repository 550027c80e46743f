"""Small invented corpora."""

import re
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import pytest

from hf_disrpt import Connective, Document, Relation, render, write

ROOT = Path(__file__).parent.parent
HEADER = (
    "doc\tunit1_toks\tunit2_toks\tunit1_txt\tunit2_txt\tu1_raw\tu2_raw\ts1_toks\ts2_toks\t"
    "unit1_sent\tunit2_sent\tdir\trel_type\torig_label\tlabel\n"
)
TREES, CONNECTIVES = "eng.rst.toy", "eng.pdtb.toy"

CLAUSES = [
    ("we left", "because it rained .", "causal"),
    ("they sang", "although it was late .", "concession"),
    ("she ran", "because the bus came .", "causal"),
    ("he slept", "although the dog barked .", "concession"),
    ("we waited", "if it was cold .", "condition"),
    ("they left", "if the bus came .", "condition"),
]


def word(number, form, misc="_"):
    return "\t".join([str(number), form, *"_" * 7, misc]) + "\n"


def row(doc, toks1, toks2, text1, text2, direction="1<2", label="causal", kind="explicit", **more):
    sentences = [more.get("s1", toks1), more.get("s2", toks2)]
    sentences += [more.get("sent1", text1), more.get("sent2", text2)]
    cells = [doc, toks1, toks2, text1, text2, text1, text2, *sentences, direction, kind]
    return "\t".join([*cells, more.get("orig", label), label]) + "\n"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def story(name, clauses, corpus=TREES):
    """A sentence for each pair of clauses; each later sentence elaborates on the one before."""
    units = [unit.split() for main, sub, _ in clauses for unit in (main, sub)]
    document = Document.from_words([form for unit in units for form in unit], id=name)
    document.corpus = corpus
    edges = [0, *accumulate(map(len, units))]
    edus = [document.word_span(a, b) for a, b in pairwise(edges)]
    mains, subs = edus[::2], edus[1::2]
    document.sentences = [(a.start_char, b.end_char) for a, b in zip(mains, subs, strict=True)]
    for main, sub, (_, _, label) in zip(mains, subs, clauses, strict=True):
        document.relations.append(Relation((sub,), (main,), label=label))
    if corpus == CONNECTIVES:
        document.connectives = [connective(document.word_span(n, n + 1)) for n in edges[1::2]]
    else:
        document.edus = edus
        document.relations += [
            Relation((b,), (a,), label="elaboration") for a, b in pairwise(mains)
        ]
    return document


def stories(corpus, split="train"):
    step = {"train": 1, "dev": 2, "test": 3}[split]
    return [story(f"{split}{n}", [CLAUSES[n], CLAUSES[(n + step) % 6]], corpus) for n in range(6)]


def assert_alike(found, expected, tolerance=1e-3):
    """The same spans and labels. Scores may differ by rounding."""

    def split(documents):
        scores, text = [], render([replace(d, model=None) for d in documents], format="json")
        pattern = re.compile(r'"score": ([\d.e-]+)')
        return pattern.sub(lambda match: scores.append(float(match[1])) or "", text), scores

    (ours, our_scores), (theirs, their_scores) = split(found), split(expected)
    assert ours == theirs
    assert our_scores == pytest.approx(their_scores, abs=tolerance)


def write_corpora(folder):
    for corpus in (TREES, CONNECTIVES):
        for split in ("train", "dev", "test"):
            for kind in ("tok", "conllu", "rels"):
                write(stories(corpus, split), folder / corpus / f"{corpus}_{split}.{kind}")
    return folder


DIALOGUE = "eng.sdrt.toy"


CLASSES = {
    "eng.erst.gum": [
        "NS|causal|causal-cause",
        "SN|causal|causal-result",
        "NN|conjunction|joint-list",
        "NN|same-unit|same-unit",
    ],
    TREES: ["NS|elaboration|detail", "SN|frame|fondo"],
}


SENSES = {
    "because": "Contingency.Cause.Reason",
    "although": "Comparison.Concession",
    "if": "Contingency.Condition",
}


def annotated(split):
    """Trees as links, and the same texts with senses and arguments."""
    connected = stories(CONNECTIVES, split)
    for document in connected:
        document.connectives = [
            replace(
                span,
                sense=SENSES[span.text],
                arg1=relation.target,
                arg2=(document.span(span.end_char + 1, relation.source[0].end_char),),
            )
            for span, relation in zip(document.connectives, document.relations, strict=True)
        ]
    return stories(TREES, split) + connected


VARIANTS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: f"\n{text}\n \n",
    "letter case": lambda text: text.replace("Seg=B-seg", "seg=b-SEG"),
}


def connective(span, **details):
    return Connective(**vars(span), **details)
