"""Which split a treebank's document is in: that of the same text in DISRPT 2025."""

import re
from functools import cache

from ..registry import read_table

NO_SPLIT = "none"  # for a train document that is mostly a copy of a held-out one

# Corpora that annotate, translate or excerpt the texts of another.
_ORIGINALS = {
    "deu.pdtb.pcc": "deu.rst.pcc",
    "deu.rst.multi": "deu.rst.pcc",
    "deu.rst.pcc22": "deu.rst.pcc",
    "eng.pdtb.gum": "eng.erst.gum",
    "eng.rst.multi": "eng.rst.umuc",
    "rus.rst.rrg": "eng.erst.gum",
    "zho.rst.gcdt2": "zho.rst.gcdt",
}
# What a name adds to its original's: RRT's own split and its part, RRG's language, and all that
# follows the number of a speech.
_ADDED = re.compile(r"^(train|dev|test)\.|_part_\d+$|_ru$|(?<=_spch\d{3}).*")
# The talks of the TED Multilingual Discourse Bank, which DISRPT holds out in three languages.
_TEDM_TALK = re.compile(r"(?<!\d)(1927|1971|1976|1978|2009|2150)(?!\d)")


@cache
def _listed() -> dict[tuple[str, str], str]:
    return {(r["corpus"], r["document"].lower()): r["split"] for r in read_table("splits.tsv")}


def split_of(corpus: str, document: str) -> str:
    """`document` is a file's name without its extension, or an id within a file."""
    if corpus == "zho.pdtb.ted" and _TEDM_TALK.search(document):
        return NO_SPLIT
    name = _ADDED.sub("", document.strip().lower())
    name = re.sub("^pcc-", "maz-", name)  # RSTmulti has Potsdam's commentaries under both
    return _listed().get((_ORIGINALS.get(corpus, corpus), name), "train")
