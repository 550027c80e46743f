"""Compare our corpus figures with Tables 1, 2 and 6 of the DISRPT 2023 overview.

    python benchmarks/check_overview.py PAPER.txt --data DIR

PAPER.txt is the paper as text, with tabs between table cells. DIR holds both editions. The exit
status is 1 if a difference is not among those explained in docs/data.md.
"""

import argparse
import re
import sys
from pathlib import Path

from hf_disrpt.corpora.registry import SPLITS
from hf_disrpt.corpora.sources import find_sources
from hf_disrpt.metrics.statistics import corpus_statistics

COUNTS = ("documents", "edus", "connectives", "labels", "relations")
# Each table's columns, as (split, figure).
COLUMNS = {
    1: [(split, figure) for split in SPLITS for figure in COUNTS],
    2: [
        (split, figure)
        for figure in ("sentence_error_rate", "sentence_baseline_f_score")
        for split in SPLITS[1:]
    ],
    6: [None] * 4 + [("test", "implicit"), ("test", "explicit")],
}
EXPLAINED = {
    1: {
        "eng.rst.gum": {("dev", "edus"), ("test", "edus")},
        "zho.dep.scidtb": {("train", "edus"), ("dev", "edus")},
        "ita.pdtb.luna": {(split, n) for split in SPLITS for n in ("labels", "relations")},
    },
    2: {
        "eng.rst.gum": set(COLUMNS[2]),
        "rus.rst.rrt": set(COLUMNS[2]),
        "zho.dep.scidtb": {("dev", "sentence_baseline_f_score")},
    },
    6: {"eng.pdtb.pdtb": set(COLUMNS[6])},
}


def published(paper, table):
    """The (corpus, split, figure, value) of each cell, from the rows above the table's caption."""
    above = re.split(r"^Table \d+:", paper[: paper.index(f"\nTable {table}:")], flags=re.M)[-1]
    for corpus, cells in re.findall(r"^\**([a-z]{3}\.[a-z]+\.[a-z]+)(?: G)?\t(.*)$", above, re.M):
        for column, cell in zip(COLUMNS[table], cells.split("\t"), strict=False):
            if column and cell != "-":
                yield corpus, *column, cell


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paper", type=Path)
    parser.add_argument("--data")
    options = parser.parse_args()
    paper = options.paper.read_text(encoding="utf-8")

    ours, unexplained = {}, 0
    for table, edition in ((1, 2023), (2, 2023), (6, 2025)):  # only 2025 has relation types
        cells = list(published(paper, table))
        if edition not in ours:
            names = {corpus for corpus, *_ in cells}
            sources = [s for s in find_sources([], edition, options.data) if s.name in names]
            ours[edition] = {
                (e["corpus"], e["split"]): e for s in sources for e in corpus_statistics(s)
            }
        print(f"\nTable {table}")
        agreements = {}
        for corpus, split, figure, printed in cells:
            value = ours[edition].get((corpus, split), {}).get(figure)
            if value is None:
                continue
            found = f"{100 * value:.2f}" if isinstance(value, float) else str(value)
            agreements.setdefault(figure, []).append(found == printed)
            if found != printed:
                known = (split, figure) in EXPLAINED[table].get(corpus, ())
                unexplained += not known
                note = "" if known else "  UNEXPLAINED"
                print(f"  {corpus} {split} {figure}: paper {printed}, files {found}{note}")
        for figure, results in agreements.items():
            print(f"{figure}: {sum(results)} of {len(results)} agree")
        if not agreements:
            sys.exit(f"Nothing of Table {table} could be compared.")
    sys.exit(bool(unexplained))


if __name__ == "__main__":
    main()
