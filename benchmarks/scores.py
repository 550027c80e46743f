"""Print a model's scores per corpus as Markdown.

    python benchmarks/scores.py --data DIR [--model mini] [--split dev] [--corpus NAME]...

Predictions for DISRPT's files are made by the code behind `hf-disrpt predict`. A parser is also
scored without the corpus hint, and from plain text. Masked documents are left out. Each kind
of input needs an encoder pass of its own, and `--inputs conllu raw` runs only some. Where the
folder has DiscoExplorer's copy of a corpus, relations are scored on its rows, the final release's.
"""

import argparse
import tempfile
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import torch
from raw_text import plain_text, raw_f1
from results import add_options, read_options, report

import hf_disrpt
from hf_disrpt.cli.predict import predict_file
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.core.trees import join_same_units
from hf_disrpt.corpora.registry import has_trees
from hf_disrpt.corpora.sources import find_sources
from hf_disrpt.corpora.supplements.table import read_pairs
from hf_disrpt.metrics.documents import attachment_scores
from hf_disrpt.models.layers.calibration import calibration_error
from hf_disrpt.training.evaluation import outcomes
from hf_disrpt.training.examples import trainable_documents

GDTB = "eng.pdtb.gum"
INPUTS = ("conllu", "tok", "raw")
TABLES = {
    "Segmentation F1": ("segmentation", ("conllu", "tok")),
    "Connective F1": ("connectives", ("conllu", "tok")),
    "Relation accuracy": ("relations", ("rels",)),
}


class Scorer:
    def __init__(self, parse, options):
        self.parse, self.options = parse, options
        self.split, self.data, self.inputs = options.split, options.data, options.inputs
        self.is_parser = parse.task == "discourse-parsing"
        self.reads_raw = self.is_parser and "raw" in self.inputs
        self.outcomes = defaultdict(list)
        self.gold, self.raw = cache(self._gold), cache(self._raw)

    def _gold(self, name):
        """With the 17 relation labels, which a few files of the May 2025 sample lack."""
        documents = hf_disrpt.read_corpus(name, self.split, data=self.data)
        return trainable_documents([d for d in documents if not d.masked], RELATION_LABELS)

    def _raw(self, name):
        return self.parse([plain_text(document) for document in self.gold(name)])

    def file_score(self, path, corpus):
        with tempfile.TemporaryDirectory() as folder:
            predict_file(lambda _: self.parse, path, Path(folder, path.name), corpus=corpus)
            scores = hf_disrpt.score(path, Path(folder, path.name), skip_masked=True)
        return 100 * scores.get("f_score", scores.get("labels_accuracy"))

    def final_pairs(self, name):
        try:
            return read_pairs(name, Path(self.data), self.split) if self.data else None
        except FileNotFoundError:
            return None

    def row(self, source, task, kinds):
        hints = {"": None, ", no hint": "none"} if self.is_parser else {"": None}
        pairs = self.final_pairs(source.name) if task == "relations" else None
        row = {"corpus": source.name}
        # A treebank that marks no sentences has no .conllu file.
        kinds = [k if k == "rels" or source.file(self.split, k) else "tok" for k in kinds]
        for kind, (suffix, hint) in product(dict.fromkeys(kinds), hints.items()):
            if hint and source.name not in self.parse.model.config.corpora:
                score = row[f".{kind}"]  # it had no hint there either
            elif pairs:
                score = 100 * self.relation_outcomes(pairs, hint)[1].double().mean().item()
            else:
                score = self.file_score(source.file(self.split, kind), hint)
            row[f".{kind}{suffix}"] = score
        if not self.reads_raw:
            return row
        gold = self.gold(source.name)
        if task != "relations":
            self.outcomes[task] += outcomes(gold, self.raw(source.name), [task]).values()
        elif "tok" in self.inputs:  # which is the same pass
            plain = [replace(document, sentences=None) for document in gold]
            self.outcomes[task].append(self.relation_outcomes(plain, "none"))
        # Only trees can be compared with a parse.
        if task != "relations" or has_trees(source.name):
            row["raw text"] = 100 * raw_f1(gold, self.raw(source.name), task)
        return row

    def relation_outcomes(self, gold, corpus):
        gold = [replace(d, relations=join_same_units(d.relations), tree=None) for d in gold]
        labelled = list(self.parse.predict_layer(gold, "relations", corpus))
        return outcomes(gold, labelled, ["relations"])["relations"]

    def print_task(self, sources, title):
        task, kinds = TABLES[title]
        kinds = [kind for kind in kinds if kind in (*self.inputs, "rels")]
        if task == "relations":
            sources = [s for s in sources if s.file(self.split, "rels") or self.final_pairs(s.name)]
        if rows := [self.row(s, task, kinds) for s in sources if task in s.known.tasks]:
            report(self.options, title, rows)

    def print_complete_layer(self):
        """GUM's own files mark the phrases that DISRPT's leave out, such as "for example"."""

        def phrases(documents):
            found = ((d.id, span) for d in documents for span in d.connectives if " " in span.text)
            return {(name, span.start_char, span.end_char) for name, span in found}

        try:
            gold = hf_disrpt.read_corpus(GDTB, self.split, data=self.data, kind="arguments")
        except FileNotFoundError as error:
            return print(f"GUM's complete connectives are not scored. {error}")
        gold, rows = [document for document in gold if not document.masked], []
        plain = [replace(document, sentences=None) for document in gold]
        for name, given in [("words and sentences", gold), ("words alone", plain)]:
            found = list(self.parse.predict_layer(given, "connectives", "none"))
            f1 = hf_disrpt.score(gold, found, task="connectives")["f_score"]
            recall = len(phrases(gold) & phrases(found)) / len(phrases(gold))
            rows.append([name, 100 * f1, 100 * recall, len(phrases(gold))])
        header = ["input", "F1", "recall of phrases", "phrases"]
        self.report("GUM's complete connectives", header, rows)

    def print_attachment(self):
        gold = self.gold("eng.erst.gum")
        units = [replace(document, relations=[]) for document in gold]
        rows = []
        for name, corpus in [("gold units", None), ("gold units, no hint", "none")]:
            scores = attachment_scores(gold, self.parse(units, corpus=corpus))
            rows.append([name, 100 * scores["accuracy"], 100 * scores["baseline"], scores["count"]])
        header = ["input", "parser", "unit before", "units"]
        self.report("Attachment accuracy, eng.erst.gum", header, rows)

    def print_calibration(self):
        rows = []
        for task, corpora in self.outcomes.items():
            scores, right = map(torch.cat, zip(*corpora, strict=True))
            figures = scores.mean().item(), right.float().mean().item()
            figures += (calibration_error(scores, right),)
            rows.append([task, len(scores), *(100 * figure for figure in figures)])
        self.report("Calibration", ["task", "predictions", "mean score", "right", "error"], rows)

    def report(self, title, header, rows):
        report(self.options, title, [dict(zip(header, row, strict=True)) for row in rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--corpus", action="append", help="default: all that have the split's text")
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    options = read_options(parser)

    warnings.filterwarnings("ignore", ".*masked with underscores")
    parse = hf_disrpt.load(options.model)
    scorer = Scorer(parse, options)
    sources = find_sources(options.corpus or [], 2025, options.data)
    sources = [s for s in sources if s.file(options.split, "tok") and scorer.gold(s.name)]
    knows = scorer.parse.model.config.knows
    for title, (task, _) in TABLES.items():
        if knows(task):
            scorer.print_task(sources, title)
    # `whole_parse.py` scores a parser on this layer.
    if knows("connectives") and not scorer.is_parser and GDTB in (s.name for s in sources):
        scorer.print_complete_layer()
    if knows("attachment") and any(source.name == "eng.erst.gum" for source in sources):
        scorer.print_attachment()
    if scorer.outcomes:
        scorer.print_calibration()


if __name__ == "__main__":
    main()
