"""Print a model's scores per corpus, a parser's with and without the corpus hint, as Markdown.

    python benchmarks/scores.py --data DIR [--model mini] [--split dev] [--corpus NAME]...

Predictions are made by the code behind `hf-disrpt predict`. Masked documents are left out.
"""

import argparse
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

import hf_disrpt
from hf_disrpt.corpora.sources import find_source
from hf_disrpt.metrics.documents import attachment_scores
from hf_disrpt.pipelines.prediction import predict_file

# Test scores from "HITS at DISRPT 2025": segmentation or connectives on .conllu, and relations.
HITS = {
    "eng.dep.scidtb": (95.08, 81.41),
    "eng.erst.gum": (93.56, 67.26),
    "eus.rst.ert": (90.97, 53.20),
    "fas.rst.prstc": (94.03, 58.45),
    "fra.sdrt.annodis": (88.06, 52.82),
    "nld.rst.nldt": (97.47, 64.92),
    "por.rst.cstn": (95.64, 69.49),
    "spa.rst.rststb": (93.05, 66.43),
    "spa.rst.sctb": (86.80, 74.84),
    "zho.dep.scidtb": (87.83, 70.23),
    "zho.rst.gcdt": (90.90, 68.52),
    "zho.rst.sctb": (73.24, 59.75),
    "eng.pdtb.gum": (87.09, 67.46),
    "eng.pdtb.tedm": (78.18, 66.38),
    "ita.pdtb.luna": (70.81, 67.20),
}
TABLES = {
    "Segmentation F1": ("segmentation", ("conllu", "tok")),
    "Connective F1": ("connectives", ("conllu", "tok")),
    "Relation accuracy": ("relations", ("rels",)),
}


def hints(parse):
    """With the hint and without. A tagger takes none."""
    return [None, "none"] if parse.task == "discourse-parsing" else [None]


def file_scores(parse, path):
    with tempfile.TemporaryDirectory() as folder:
        for corpus in hints(parse):
            predict_file(lambda _: parse, path, Path(folder, path.name), corpus=corpus)
            scores = hf_disrpt.score(path, Path(folder, path.name), skip_masked=True)
            yield 100 * scores.get("f_score", scores.get("labels_accuracy"))


def print_table(title, header, rows):
    print(f"### {title}\n\n{tabulate(rows, header, 'github', floatfmt='.2f')}\n", flush=True)


def print_task(parse, sources, split, title):
    task, kinds = TABLES[title]
    published = split == "test" and all(source.name in HITS for source in sources)
    rows = []
    for source in (source for source in sources if task in source.known.tasks):
        row = [source.name]
        for kind in kinds:
            row += file_scores(parse, source.files(kind)[split])
        rows.append([*row, *([HITS[source.name][task == "relations"]] if published else [])])
    if rows:
        rows.append(["mean", *(fmean(column) for column in list(zip(*rows, strict=True))[1:])])
        header = [name for kind in kinds for name in [f".{kind}", "no hint"][: len(hints(parse))]]
        print_table(title, ["corpus", *header, *(["HITS"] if published else [])], rows)


def print_attachment(parse, data, split):
    gold = [d for d in hf_disrpt.read_corpus("eng.erst.gum", split, data=data) if not d.masked]
    units = [replace(document, relations=[]) for document in gold]
    settings = {
        "gold units": parse(units),
        "gold units, no hint": parse(units, corpus="none"),
        "raw text, no hint": parse([document.text for document in gold]),
    }
    rows = []
    for name, predicted in settings.items():
        scores = attachment_scores(gold, predicted)
        rows.append([name, 100 * scores["accuracy"], 100 * scores["baseline"], scores["count"]])
    print_table(
        "Attachment accuracy, eng.erst.gum", ["input", "parser", "unit before", "units"], rows
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--corpus", action="append", help="default: the fifteen of the model card")
    options = parser.parse_args()

    warnings.filterwarnings("ignore", ".*masked with underscores")
    parse = hf_disrpt.pipeline(model=options.model)
    sources = [find_source(name, data=options.data) for name in options.corpus or HITS]
    knows = parse.model.config.knows
    for title, (task, _) in TABLES.items():
        if knows(task):
            print_task(parse, sources, options.split, title)
    if knows("attachment") and any(source.name == "eng.erst.gum" for source in sources):
        print_attachment(parse, options.data, options.split)


if __name__ == "__main__":
    main()
