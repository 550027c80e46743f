"""Print a model's scores per corpus as Markdown.

    python benchmarks/scores.py --data DIR [--model mini] [--split dev] [--corpus NAME]...

Predictions for DISRPT's files are made by the code behind `hf-disrpt predict`. A parser is also
scored without the corpus hint, and from plain text. Masked documents are left out. Each kind
of input needs an encoder pass of its own, and `--inputs conllu raw` runs only some.
"""

import argparse
import tempfile
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean

import torch
from raw_text import plain_text, raw_f1, raw_outcomes
from tables import HITS, print_table

import hf_disrpt
from hf_disrpt.cli.predict import predict_file
from hf_disrpt.corpora.registry import has_trees
from hf_disrpt.corpora.sources import find_source
from hf_disrpt.metrics.documents import attachment_scores
from hf_disrpt.models.layers.calibration import calibration_error

INPUTS = ("conllu", "tok", "raw")
TABLES = {
    "Segmentation F1": ("segmentation", ("conllu", "tok")),
    "Connective F1": ("connectives", ("conllu", "tok")),
    "Relation accuracy": ("relations", ("rels",)),
}


class Scorer:
    def __init__(self, parse, split, data, inputs):
        self.parse, self.split, self.data, self.inputs = parse, split, data, inputs
        self.is_parser = parse.task == "discourse-parsing"
        self.reads_raw = self.is_parser and "raw" in inputs
        self.outcomes = defaultdict(list)
        self.gold, self.raw = cache(self._gold), cache(self._raw)

    def _gold(self, name):
        return [d for d in hf_disrpt.read_corpus(name, self.split, data=self.data) if not d.masked]

    def _raw(self, name):
        return self.parse([plain_text(document) for document in self.gold(name)])

    def file_score(self, path, corpus):
        with tempfile.TemporaryDirectory() as folder:
            predict_file(lambda _: self.parse, path, Path(folder, path.name), corpus=corpus)
            scores = hf_disrpt.score(path, Path(folder, path.name), skip_masked=True)
        return 100 * scores.get("f_score", scores.get("labels_accuracy"))

    def row(self, source, task, kinds):
        hints = [None, "none"] if self.is_parser else [None]
        row = [self.file_score(source.files(k)[self.split], hint) for k in kinds for hint in hints]
        if not self.reads_raw:
            return row
        gold = self.gold(source.name)
        if task != "relations":
            self.outcomes[task] += raw_outcomes(gold, self.raw(source.name), task)
        elif "tok" in self.inputs:  # which is the same pass
            self.outcomes[task] += self.relation_outcomes(gold)
        # Only trees can be compared with a parse.
        is_comparable = task != "relations" or has_trees(source.name)
        return [*row, 100 * raw_f1(gold, self.raw(source.name), task) if is_comparable else None]

    def relation_outcomes(self, gold):
        parts = {"model": self.parse.model, "processor": self.parse.processor}
        classify = hf_disrpt.pipeline("discourse-relation-classification", **parts)
        labelled = classify([replace(document, sentences=None) for document in gold], corpus="none")
        ours, theirs = ([r for d in side for r in d.relations] for side in (gold, labelled))
        return [(b.score, a.label == b.label) for a, b in zip(ours, theirs, strict=True)]

    def print_task(self, sources, title):
        task, kinds = TABLES[title]
        kinds = [kind for kind in kinds if kind in (*self.inputs, "rels")]
        published = self.split == "test" and all(source.name in HITS for source in sources)
        rows = [
            [source.name, *self.row(source, task, kinds)]
            + ([HITS[source.name][task == "relations"]] if published else [])
            for source in sources
            if task in source.known.tasks
        ]
        if rows:
            columns = [[x for x in c if x is not None] for c in list(zip(*rows, strict=True))[1:]]
            rows.append(["mean", *(fmean(column) if column else None for column in columns)])
            header = [
                name for kind in kinds for name in [f".{kind}", "no hint"][: 1 + self.is_parser]
            ]
            header += ["raw text"] * self.reads_raw + ["HITS"] * published
            print_table(title, ["corpus", *header], rows)

    def print_attachment(self):
        gold = self.gold("eng.erst.gum")
        units = [replace(document, relations=[]) for document in gold]
        rows = []
        for name, corpus in [("gold units", None), ("gold units, no hint", "none")]:
            scores = attachment_scores(gold, self.parse(units, corpus=corpus))
            rows.append([name, 100 * scores["accuracy"], 100 * scores["baseline"], scores["count"]])
        header = ["input", "parser", "unit before", "units"]
        print_table("Attachment accuracy, eng.erst.gum", header, rows)

    def print_calibration(self):
        rows = []
        for task, outcomes in self.outcomes.items():
            scores, right = (torch.tensor(column) for column in zip(*outcomes, strict=True))
            figures = scores.mean().item(), right.float().mean().item()
            figures += (calibration_error(scores, right),)
            rows.append([task, len(scores), *(100 * figure for figure in figures)])
        print_table("Calibration", ["task", "predictions", "mean score", "right", "error"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--corpus", action="append", help="default: the fifteen of the model cards")
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    options = parser.parse_args()

    warnings.filterwarnings("ignore", ".*masked with underscores")
    parse = hf_disrpt.pipeline(model=options.model)
    scorer = Scorer(parse, options.split, options.data, options.inputs)
    sources = [find_source(name, data=options.data) for name in options.corpus or HITS]
    knows = scorer.parse.model.config.knows
    for title, (task, _) in TABLES.items():
        if knows(task):
            scorer.print_task(sources, title)
    if knows("attachment") and any(source.name == "eng.erst.gum" for source in sources):
        scorer.print_attachment()
    if scorer.outcomes:
        scorer.print_calibration()


if __name__ == "__main__":
    main()
