"""Write the test scores in results.json into the model cards and the README.

    python benchmarks/results.py

`scores.py` and `whole_parse.py` put a bundled model's scores into that file with `--record`.
In a page, a table that follows a comment such as `<!-- results: Trees -->` is replaced.
"""

import json
import os
import re
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from hf_disrpt.metrics.published import published_scores
from hf_disrpt.storage.files import write_text

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks/results.json"
# The corpora of the README's means.
CORE = """eng.dep.scidtb eng.erst.gum eus.rst.ert fas.rst.prstc fra.sdrt.annodis nld.rst.nldt
    por.rst.cstn spa.rst.rststb spa.rst.sctb zho.dep.scidtb zho.rst.gcdt zho.rst.sctb
    eng.pdtb.gum eng.pdtb.tedm ita.pdtb.luna""".split()  # noqa: SIM905
# The kind of file on which HITS was scored, for each of DISRPT's tables.
PUBLISHED = {"Segmentation F1": "conllu", "Connective F1": "conllu", "Relation accuracy": "rels"}
GUM, MEASURES = "eng.erst.gum", "Measures on GUM"
ARGUMENTS = "The same, with both arguments (70% overlap) and second-level sense"
_TABLE = re.compile(r"(<!-- results: (.+) -->\n)(?:\|.*\n)*")


def add_options(parser):
    parser.add_argument("--data", default=os.environ.get("DISRPT_DATA"))
    parser.add_argument("--model", default="mini")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--record", action="store_true", help="keep the scores in results.json")


def read_options(parser):
    options = parser.parse_args()
    has_card = (ROOT / f"model_cards/{options.model}.md").is_file()
    if options.record and not (has_card and options.split == "test"):
        parser.error("--record is for the test scores of a bundled model")
    return options


def report(options, title, rows):
    """A row is a dict, whose first value names it."""
    rows = [{k: round(x, 2) if isinstance(x, float) else x for k, x in r.items()} for r in rows]
    shown = with_means(with_published(title, rows) if options.split == "test" else rows, title)
    print(f"### {title}\n\n{markdown(shown)}\n", flush=True)
    if options.record:
        results = json.loads(RESULTS.read_bytes())
        results.setdefault(options.model, {})[title] = rows
        write_text([json.dumps(results, indent=1), "\n"], RESULTS)


def with_published(title, rows):
    def hits(corpus):
        found = published_scores(corpus, PUBLISHED[title]).get("HITS 2025")
        return found and 100 * found

    return [row | {"HITS": hits(row["corpus"])} for row in rows] if title in PUBLISHED else rows


def with_means(rows, title):
    """A column's mean is given only where it has no gap, so that all are of the same corpora."""

    def mean(own):
        columns = {name: [row.get(name) for row in own] for name in list(own[0])[1:]}
        return {name: None if None in x else fmean(x) for name, x in columns.items()}

    if title not in PUBLISHED or len(rows) == 1:
        return rows
    core = [row for row in rows if row["corpus"] in CORE]
    groups = {"mean of the README's corpora": core} if 1 < len(core) < len(rows) else {}
    means = {name: mean(own) for name, own in (groups | {"mean": rows}).items()}
    ours = (name for name, own in means.items() if any((own | {"HITS": None}).values()))
    return [*rows, *({"corpus": name} | means[name] for name in ours)]


def markdown(rows, numbers=".2f"):
    first = dict.fromkeys(max(rows, key=len)) | rows[0]  # the fullest row orders the columns
    return tabulate([first, *rows[1:]], "keys", "github", floatfmt=numbers)


def headline(results):
    """The README's table, which has a column for each parser."""
    parsers = {f"`{name}`": own for name, own in results.items() if "Trees" in own}

    def mean(title, label, column, count):
        tables = {n: [r for r in own[title] if r["corpus"] in CORE] for n, own in parsers.items()}
        if short := [name for name, rows in tables.items() if len(rows) != count]:
            raise ValueError(f"{title} of {short[0]} lacks some of the README's {count} corpora.")
        means = {name: fmean(row[column] for row in rows) for name, rows in tables.items()}
        hits = [row["HITS"] for row in with_published(title, tables["`mini`"])]
        published = {"HITS 2025, with billions of weights": fmean(hits)}
        return {"Task": f"{label} ({count} corpora)"} | means | published

    def cell(label, title, name, column):
        rows = ((n, row) for n, own in parsers.items() for row in own[title])
        return {"Task": label} | {n: row[column] for n, row in rows if name in row.values()}

    return [
        mean("Segmentation F1", "Segmentation F1, with sentence boundaries", ".conllu", 12),
        mean("Connective F1", "Connective F1", ".conllu", 3),
        mean("Relation accuracy", "Relation accuracy on given pairs", ".rels", 15),
        cell("Segmentation F1 on GUM, from raw text", MEASURES, "Unit F1", "score"),
        cell("RST trees on GUM, from raw text: Span", "Trees", GUM, "span"),
        cell("The same, with nuclearity and relation: Full", "Trees", GUM, "full"),
        cell("Connective F1 on GUM, with both arguments and sense", MEASURES, ARGUMENTS, "score"),
    ]


def pages():
    """Each page, with the text that it should have."""
    results = json.loads(RESULTS.read_bytes())

    def table(model, title):
        if title == "headline":
            return markdown(headline(results), ".1f")
        return markdown(with_means(with_published(title, results[model][title]), title))

    return {
        page: _TABLE.sub(
            lambda found, model=page.stem: f"{found[1]}{table(model, found[2])}\n",
            page.read_text("utf-8"),
        )
        for page in [ROOT / "README.md", *ROOT.glob("model_cards/*.md")]
    }


if __name__ == "__main__":
    for page, text in pages().items():
        write_text([text], page)
