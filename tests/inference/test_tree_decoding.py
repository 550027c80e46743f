"""What the relation head's opinion does to a tree on which the tree head is undecided."""

import numpy as np
import pytest

from hf_disrpt.inference.decoding.trees import Split, second_opinion

CLASSES = [("NS", "causal", "a"), ("SN", "causal", "b"), ("NS", "purpose", "c")]


@pytest.mark.parametrize(("weight", "best"), [(0.0, 0), (2.0, 2)])
def test_the_relation_head_can_change_a_label_but_not_nuclearity(weight, best):
    split, own, by_label = Split(0, 1, 2, 0, 1.0), np.log([[0.4, 0.3, 0.3]]), np.log([[0.2, 0.8]])
    second_opinion(CLASSES, [split], own, by_label, ["causal", "purpose"], weight)
    assert split.best == best
