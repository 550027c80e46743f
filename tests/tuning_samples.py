"""Small RST files, in an inventory that no parser knows."""

import re
from itertools import islice, permutations

from random_trees import tree_document
from samples import CLAUSES

import hf_disrpt

OWN_NAMES = ("Reihe", "Warum", "Trotzdem", "Falls")


def save_trees(folder, count, names=OWN_NAMES, prefix="text"):
    """The first name joins sentences. Each connective has one of the others."""
    by_connective = dict(zip(["because", "although", "if"], names[1:], strict=True))
    sentences = [("NS", by_connective[sub.split()[0]], main, sub) for main, sub, _ in CLAUSES]
    for number, own in enumerate(islice(permutations(sentences), 0, 7 * count, 7)):
        tree = tree_document(("NN", names[0], *own))
        hf_disrpt.write(tree, folder / f"{prefix}{number}.rs3")
    return folder


def without_relations(files):
    """As rstWeb saves a text that has only been segmented."""
    for file in files:
        file.write_text(re.sub(r'<group[^>]*>| (parent|relname)="[^"]*"', "", file.read_text()))
