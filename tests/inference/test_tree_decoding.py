"""What the other heads' opinions do to a tree on which the tree head is undecided."""

import numpy as np
import pytest

from hf_disrpt.inference.decoding.trees import Split, best_splits, classify, second_opinion

CLASSES = [("NS", "causal", "a"), ("SN", "causal", "b"), ("NS", "purpose", "c")]


def links(*heads):
    """The attachment head's softmax, with a reach of two, where it is sure of each head."""
    return np.eye(5)[[2 + head - unit for unit, head in enumerate(heads)]]


@pytest.mark.parametrize(("heads", "split"), [((0, 0, 0), 2), ((2, 2, 2), 1)])
def test_a_split_falls_where_the_fewest_links_cross(heads, split):
    levels = best_splits(lambda places: np.zeros((len(places), 1)), [3], links(*heads), 0.5)
    assert levels[0][0].split == split


@pytest.mark.parametrize(("heads", "kind"), [((0, 0), "NS"), ((1, 1), "SN")])
def test_the_head_of_a_link_is_the_nucleus(heads, kind):
    levels, allowed = [[Split(0, 1, 2, 0, 1.0)]], np.ones((1, 3), bool)
    (split,), _ = classify(lambda _: np.zeros((1, 3)), CLASSES, levels, allowed, links(*heads), 2.0)
    assert CLASSES[split.best][0] == kind


@pytest.mark.parametrize(("weight", "best"), [(0.0, 0), (2.0, 2)])
def test_the_relation_head_can_change_a_label_but_not_nuclearity(weight, best):
    split, own, by_label = Split(0, 1, 2, 0, 1.0), np.log([[0.4, 0.3, 0.3]]), np.log([[0.2, 0.8]])
    second_opinion(CLASSES, [split], own, by_label, ["causal", "purpose"], weight)
    assert split.best == best
