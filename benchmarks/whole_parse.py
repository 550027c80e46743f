"""Scores of whole parses of raw text, with no corpus hint, against the treebanks.

python benchmarks/whole_parse.py --data DIR --model base
"""

import argparse
import warnings
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import fmean

from icu4py.breakers import SentenceBreaker
from raw_text import plain_text, raw_f1
from results import ARGUMENTS, MEASURES, add_options, read_options, report

import hf_disrpt
from hf_disrpt import Document, score
from hf_disrpt.corpora.supplements.table import SUPPLEMENTS
from hf_disrpt.metrics.alignment import Places
from hf_disrpt.metrics.counts import ratio
from hf_disrpt.metrics.parses import links_by_place
from hf_disrpt.models.layers.calibration import calibration_error
from hf_disrpt.training.evaluation import outcomes
from hf_disrpt.training.roughening import as_transcript

TREEBANKS = ("eng.erst.gum", "deu.rst.pcc22", "rus.rst.rrt")
PARSEVAL = ("span", "nuclearity", "relation", "full")
CAUSAL = ("causal-cause", "causal-result")


def parsed(parse, gold, change=str):
    return parse([Document(change(plain_text(document)), id=document.id) for document in gold])


def in_capitals(text):
    """Without changing its length, as "ß" would."""
    return "".join(letter.upper()[0] for letter in text)


def icu_sentences(document):
    edges = [0, *accumulate(map(len, SentenceBreaker(document.text, "en")))]
    sentences = [(a, b) for a, b in pairwise(edges) if document.text[a:b].strip()]
    return Document(document.text, id=document.id, sentences=sentences)


def cause_accuracy(gold, found):
    """Of gold's causal pairs that are found as causal, how often the right side is the cause."""

    def causes(document):
        links = links_by_place(document).items()
        return {
            frozenset(key[:2]): key[CAUSAL.index(link.fine_label)]
            for key, link in links
            if link.fine_label in CAUSAL
        }

    pairs = zip(map(causes, gold), map(causes, found), strict=True)
    right = [ours[key] == theirs[key] for ours, theirs in pairs for key in ours.keys() & theirs]
    return fmean(right), len(right)


def long_connective_recall(gold, found):
    right = []
    for ours, theirs in zip(gold, found, strict=True):
        places, known = Places(ours), set(map(Places(theirs), theirs.connectives))
        right += [places(span) in known for span in set(ours.connectives) if " " in span.text]
    return fmean(right), len(right)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = read_options(parser)
    warnings.simplefilter("ignore")  # the treebanks' defects are listed in the manual
    parse = hf_disrpt.load(options.model)

    def read(name, kind):
        return hf_disrpt.read_corpus(name, options.split, data=options.data, kind=kind)

    gold = {name: read(name, "tree") for name in TREEBANKS}
    found = {name: parsed(parse, documents) for name, documents in gold.items()}
    trees = {name: score(gold[name], found[name], task="tree") for name in gold}
    rows = [{"corpus": name} | {key: 100 * trees[name][key] for key in PARSEVAL} for name in gold]
    report(options, "Trees", rows)

    gum, ours = gold["eng.erst.gum"], found["eng.erst.gum"]
    by_id = {document.id: document for document in ours}
    pdtb = read("eng.pdtb.gum", "arguments")
    connected = [by_id[document.id] for document in pdtb]
    arguments, transcripts = score(pdtb, connected, task="arguments"), list(map(as_transcript, gum))
    scores, right = outcomes(gum, ours, ["tree"])["links"]
    likely = right[(scores >= 0.7) & (scores <= 0.9)].tolist()

    def sentences(expected, predicted):
        scores = score(expected, predicted, task="sentences")
        return scores["f_score"], scores["gold_count"]

    def units(predicted):
        return raw_f1(gum, predicted, "segmentation"), sum(len(d.edus) for d in gum)

    def argued(key):
        return arguments[key], arguments["gold_count"]

    figures = {
        "Unit F1": units(ours),
        "The same, in upper case": units(parsed(parse, gum, in_capitals)),
        "Sentence F1": sentences(gum, ours),
        "The same, by ICU's splitter": sentences(gum, list(map(icu_sentences, ours))),
        "The same, by the model, in lower case without punctuation": sentences(
            transcripts, parsed(parse, transcripts)
        ),
        "Connective F1, against the complete PDTB layer": argued("connective"),
        ARGUMENTS: argued("overlap_second_level"),
        "The same, with both arguments (70% overlap) and the whole sense": argued("overlap"),
        "The same, with exact arguments and the whole sense": argued("exact"),
        "Recall of connectives of several words": long_connective_recall(pdtb, connected),
        "The right side is the cause, of the causal pairs found as causal": cause_accuracy(
            gum, ours
        ),
        "Expected calibration error of the tree's links, in points": (
            calibration_error(scores, right),
            len(scores),
        ),
        "Links with a score of 0.7 to 0.9 that are right": (
            ratio(sum(likely), len(likely)),
            len(likely),
        ),
    }
    if parse.model.config.knows("transitions"):
        figures |= transition_figures(pdtb, connected)
    report(options, MEASURES, rows_of("measure, on GUM", figures))
    if parse.model.config.knows("causes") and options.data:  # its hearings are never downloaded
        hearing = SUPPLEMENTS["causes.because"](Path(options.data), options.split)
        scores = score(hearing, parse([d.text for d in hearing]), task="causes")["within_sentences"]
        figures = {"F1 of the causes within a sentence": (scores["overlap"], scores["gold_count"])}
        report(options, "Causes", rows_of("measure, on a hearing of BECauSE", figures))


def transition_figures(gold, found):
    scores = score(gold, found, task="transitions")
    count, implicit = scores["gold_count"], scores["implicit"]
    unmarked = implicit["gold_count"]
    return {
        "F1 of the kind of transition between two sentences": (scores["kind"], count),
        "The same, with its second-level sense": (scores["kind_and_sense"], count),
        "Implicit second-level senses that are right": (implicit["accuracy"], unmarked),
        "The same, by taking the commonest sense": (implicit["commonest"], unmarked),
    }


def rows_of(heading, figures):
    return [{heading: name, "score": 100 * x, "of": count} for name, (x, count) in figures.items()]


if __name__ == "__main__":
    main()
