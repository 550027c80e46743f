"""What the benchmarks share: the published scores, and Markdown tables."""

from tabulate import tabulate

from hf_disrpt.metrics.published import published_scores

CORPORA = """eng.dep.scidtb eng.erst.gum eus.rst.ert fas.rst.prstc fra.sdrt.annodis nld.rst.nldt
    por.rst.cstn spa.rst.rststb spa.rst.sctb zho.dep.scidtb zho.rst.gcdt zho.rst.sctb
    eng.pdtb.gum eng.pdtb.tedm ita.pdtb.luna"""
# Test scores from "HITS at DISRPT 2025": segmentation or connectives on .conllu, and relations.
HITS = {
    name: [100 * published_scores(name, kind)["HITS 2025"] for kind in ("conllu", "rels")]
    for name in CORPORA.split()
}


def print_table(title, header, rows, numbers=".2f"):
    print(f"### {title}\n\n{tabulate(rows, header, 'github', floatfmt=numbers)}\n", flush=True)
