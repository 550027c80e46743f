"""How a parser does in each language of the plain text, on passages that no recipe trains on.

    python benchmarks/languages.py corpora/text [--model mini] [--teacher base]

Sentences are scored against people's, beside ICU's splitter. Units and trees are scored against
the teacher's, so they show what a student loses in a language, and not how often it is right.
"""

import argparse
from pathlib import Path
from statistics import fmean

from raw_text import raw_f1
from tables import print_table
from whole_parse import icu_sentences

import hf_disrpt
from hf_disrpt import Document, score
from hf_disrpt.corpora.supplements.texts import DEV_PASSAGES, KEPT_OUT, SENTENCE_WORDS, passages

MORE_WORDS = 3000


def plain(documents):
    return [Document(document.text, id=document.id) for document in documents]


def sentence_scores(path, parse):
    """The dev passages, and some from after the train ones where a language has more."""
    used, more = (passages(path, SENTENCE_WORDS + n, with_sentences=True) for n in (0, MORE_WORDS))
    if not (gold := used[:DEV_PASSAGES] + more[len(used) :]):
        return None
    found = parse(plain(gold)), list(map(icu_sentences, gold))
    ours, icu = (score(gold, own, task="sentences") for own in found)
    return [100 * ours["f_score"], 100 * icu["f_score"], ours["gold_count"]]


def agreement(path, parse, teacher):
    texts = plain(passages(path, SENTENCE_WORDS)[:KEPT_OUT])
    theirs, ours = teacher(texts), parse(texts)
    trees = score(theirs, ours, task="tree")
    return [100 * x for x in (raw_f1(theirs, ours, "segmentation"), trees["span"], trees["full"])]


def report(title, header, scores):
    rows = {language: own for language, own in scores.items() if own}
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    print_table(title, ["language", *header], [[name, *own] for name, own in rows.items()], ".1f")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="the folder with a .jsonl file for each language")
    parser.add_argument("--model", default="mini")
    parser.add_argument("--teacher", help="a parser to compare its units and trees with")
    options = parser.parse_args()

    parse, paths = hf_disrpt.load(options.model), sorted(options.text.glob("*.jsonl"))
    sentences = {path.stem: sentence_scores(path, parse) for path in paths}
    report("Sentence F1", [options.model, "ICU", "sentences"], sentences)
    if options.teacher:
        teacher = hf_disrpt.load(options.teacher)
        found = {path.stem: agreement(path, parse, teacher) for path in paths}
        report(f"Agreement with {options.teacher}", ["units", "Span", "Full"], found)


if __name__ == "__main__":
    main()
