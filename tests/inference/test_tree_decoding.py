"""From scores to a tree and its links."""

import numpy as np
import pytest
from random_trees import of_units

from hf_disrpt.core.trees import links_from_tree
from hf_disrpt.inference.decoding.trees import (
    Split,
    best_splits,
    classify,
    links_of,
    second_opinion,
    trees_of,
)

CLASSES = [("NS", "causal", "a"), ("SN", "causal", "b"), ("NS", "purpose", "c")]


@pytest.mark.parametrize(("weight", "best"), [(0.0, 0), (2.0, 2)])
def test_the_relation_head_can_change_a_label_but_not_nuclearity(weight, best):
    split, own, by_label = Split(0, 1, 2, 0, 1.0), np.log([[0.4, 0.3, 0.3]]), np.log([[0.2, 0.8]])
    second_opinion(CLASSES, [split], own, by_label, ["causal", "purpose"], weight)
    assert split.best == best


@pytest.mark.parametrize("seed", range(30))
def test_each_split_is_scored_by_the_link_that_it_ends_up_as(seed):
    chance, document = np.random.default_rng(seed), of_units("abcdefghijkl")
    classes = [*CLASSES[:2], ("NN", "joint", "list"), ("NN", "same-unit", "same-unit")]

    def scorer(places):
        return chance.random((len(places), len(classes)))

    levels = best_splits(scorer, [len(document.edus)])
    splits, _ = classify(scorer, classes, levels, np.ones((1, len(classes)), bool))
    (document.tree,) = trees_of([document], splits, classes, range(len(splits)))
    number = document.edus.index
    found = {r.score: (number(r.source[0]), number(r.target[0])) for r in links_from_tree(document)}
    assert found == dict(enumerate(links_of(splits, classes)))
