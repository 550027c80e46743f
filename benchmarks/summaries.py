"""Summaries of GUM's documents, parsed from their text alone, against those that people wrote.

The file has the columns `document` and `summary`, with the summaries of Liu and Zeldes (2023).

pip install rouge-score && python benchmarks/summaries.py FILE --data DIR
"""

import argparse
import csv
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from tables import print_table

import hf_disrpt
from hf_disrpt.core.trees import unit_links
from hf_disrpt.uses.reading import Reading
from hf_disrpt.uses.salience import WEIGHTS, term_features, terms_of

BUDGETS = (50, 100)
METHODS = {
    "The opening words": lambda document, budget: " ".join(document.text.split()[:budget]),
    "`summarize`": lambda document, budget: document.summary(budget),
    "`summarize --clauses`": lambda document, budget: document.summary(budget, clauses=True),
}


def fit(documents, written):
    """Newton's method, for the share of a document's summaries that have each of its terms."""
    rows, shares = [], []
    for document in documents:
        used = [set(terms_of(summary.lower())) for summary in written[document.id]]
        for term, values in term_features(Reading(document), unit_links(document)).items():
            rows.append(values)
            shares.append(np.mean([term in own for own in used]))
    rows, weights = np.array(rows, float), np.zeros(len(WEIGHTS))
    for _ in range(15):
        chances = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * chances * (1 - chances)) @ rows
        weights -= np.linalg.solve(curvature, rows.T @ (chances - shares))
    print(dict(zip(WEIGHTS, weights.round(2).tolist(), strict=True)))


def compare(documents, written):
    scorer, rows, opening = RougeScorer(["rouge1", "rouge2"], use_stemmer=True), [], None

    def rouge(document, summaries):
        pairs = ((theirs, ours) for ours in summaries for theirs in written[document.id])
        return 100 * np.mean([s.fmeasure for pair in pairs for s in scorer.score(*pair).values()])

    for name, method in METHODS.items():
        summaries = [[method(document, budget) for budget in BUDGETS] for document in documents]
        scores = np.array(list(map(rouge, documents, summaries)))
        opening = scores if opening is None else opening
        gains = np.random.default_rng(0).choice(scores - opening, (2000, len(scores))).mean(1)
        lines = [line for own in summaries for summary in own for line in summary.splitlines()]
        broken = 100 * np.mean([line[0].islower() or line.endswith(",") for line in lines])
        rows.append(
            [
                name,
                scores.mean(),
                "{:.1f} to {:.1f}".format(*np.percentile(gains, [2.5, 97.5])),
                broken,
            ]
        )
    header = ["method", "ROUGE", "95% interval of the gain", "% of lines that are fragments"]
    print_table(f"Summaries of {len(documents)} documents", header, rows, ".1f")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--data")
    parser.add_argument("--model", default="mini")
    parser.add_argument("--fit", action="store_true", help="print new weights, from train")
    options, written = parser.parse_args(), defaultdict(list)
    warnings.simplefilter("ignore")  # the treebanks' defects are listed in the manual
    with options.file.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            written[row["document"]].append(row["summary"])
    split = "train" if options.fit else "dev"
    gold = hf_disrpt.read_corpus("eng.erst.gum", split, data=options.data, kind="tree")
    texts = [hf_disrpt.Document(d.text, id=d.id) for d in gold if d.id in written]
    (fit if options.fit else compare)(hf_disrpt.load(options.model)(texts), written)


if __name__ == "__main__":
    main()
