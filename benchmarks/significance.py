"""How often the test behind `compare` raises a false alarm, on simulated systems.

python benchmarks/significance.py
"""

import numpy as np
from tables import print_table

from hf_disrpt.metrics.significance import Sample, paired_test

TRIALS = 1000


def simulated(random, documents, source="corpus", advantage=0.0):
    """Documents differ in length and difficulty, and each suits one system or the other."""
    sizes = random.lognormal(3.6, 0.6, documents).astype(int) + 1
    logits = random.normal(0.7, 0.5, documents) + random.normal(0, 0.3, (2, documents))
    a, b = random.binomial(sizes, 1 / (1 + np.exp(-logits - [[0], [advantage]])))
    rows = enumerate(zip(a, b, sizes, strict=True))
    return Sample(source, {n: ((x, size), (y, size)) for n, (x, y, size) in rows})


def rates(sizes, advantage):
    """In percent, how often p is below 0.05, and how often the interval holds 0."""
    random, results = np.random.default_rng(0), []
    for trial in range(TRIALS):
        corpora = [simulated(random, size, n, advantage) for n, size in enumerate(sizes)]
        results.append(paired_test(corpora, seed=trial, draws=500))
    alarms = np.mean([result["p_value"] < 0.05 for result in results])
    covered = np.mean([result["interval"][0] <= 0 <= result["interval"][1] for result in results])
    return 100 * alarms, 100 * covered


if __name__ == "__main__":
    cases = [([n], 0.0) for n in (3, 5, 6, 9, 15, 30, 100)]
    cases += [([3, 4, 5, 9], 0.0), ([1] * 10, 0.0), ([30], 0.5)]
    rows = [[str(sizes), advantage, *rates(sizes, advantage)] for sizes, advantage in cases]
    print_table("compare", ["documents", "advantage", "p below 0.05", "interval holds 0"], rows)
