"""The test behind `compare`, on simulated systems."""

from itertools import product

import numpy as np
import pytest

from hf_disrpt.metrics.significance import Sample, paired_test

TRIALS = 100


def simulated(random, documents, source="corpus", advantage=0.0):
    """Documents differ in length and difficulty, and each suits one system or the other."""
    sizes = random.lognormal(3.6, 0.6, documents).astype(int) + 1
    logits = random.normal(0.7, 0.5, documents) + random.normal(0, 0.3, (2, documents))
    a, b = random.binomial(sizes, 1 / (1 + np.exp(-logits - [[0], [advantage]])))
    rows = enumerate(zip(a, b, sizes, strict=True))
    return Sample(source, {n: ((x, size), (y, size)) for n, (x, y, size) in rows})


def rates(make, trials=TRIALS):
    """How often p is below 0.05, and how often the interval holds 0."""
    random = np.random.default_rng(0)
    results = [paired_test(make(random), seed=n, draws=500) for n in range(trials)]
    alarms = np.mean([result["p_value"] < 0.05 for result in results])
    covered = np.mean([result["interval"][0] <= 0 <= result["interval"][1] for result in results])
    return alarms, covered


@pytest.mark.parametrize("sizes", [[5], [30], [3, 4, 5, 9], [1] * 10])
def test_equal_systems_seldom_differ(sizes):
    alarms, covered = rates(lambda random: [simulated(random, x, n) for n, x in enumerate(sizes)])
    assert alarms <= 0.1 and covered >= 0.88


def test_a_better_system_is_found():
    alarms, covered = rates(lambda random: [simulated(random, 30, advantage=0.5)], 100)
    assert alarms > 0.8 and covered < 0.2


def test_files_with_the_same_documents_add_no_evidence():
    sample = simulated(np.random.default_rng(1), 12, advantage=0.3)
    once, twice = paired_test([sample]), paired_test([sample, sample])
    assert twice["p_value"] == once["p_value"] and twice["documents"] == 12
    assert twice["interval"] == pytest.approx(once["interval"])
    assert paired_test([sample, Sample("other", sample.documents)])["p_value"] < once["p_value"]


def test_the_p_value_is_that_of_trying_every_swap():
    pairs = [((4, 10), (8, 12)), ((2, 6), (2, 5)), ((6, 9), (4, 9)), ((0, 3), (2, 4))]

    def difference(pairs):
        (a, a_items), (b, b_items) = np.sum(pairs, 0)
        return abs(b / b_items - a / a_items)

    swaps = product(*[(pair, pair[::-1]) for pair in pairs])
    exact = np.mean([difference(swap) >= difference(pairs) for swap in swaps])
    found = paired_test([Sample("corpus", dict(enumerate(pairs)))])
    assert found["p_value"] == pytest.approx(exact, abs=0.02)
