"""What the benchmarks share: the published scores, and Markdown tables."""

from tabulate import tabulate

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


def print_table(title, header, rows, numbers=".2f"):
    print(f"### {title}\n\n{tabulate(rows, header, 'github', floatfmt=numbers)}\n", flush=True)
