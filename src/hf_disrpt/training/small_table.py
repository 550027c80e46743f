"""Rounding an embedding table before training, so that the model learns to read it as it ships."""

import numpy as np

from ..inference.packing import CENTRES, PIECE, SMALL_ROWS, SMALL_STEPS, in_bytes
from ..storage.extras import require

_SAMPLE = 30_000  # rows, from which the centres are found


def round_table(table: np.ndarray) -> None:
    """In place, by product quantisation for the rare rows. A second rounding changes nothing."""
    require("train", "scipy")
    from scipy.cluster.vq import kmeans2, vq

    common, rare = table[:SMALL_ROWS], table[SMALL_ROWS:]
    if len(rare) <= CENTRES:  # it is small as it is
        return
    common[:] = np.multiply(*in_bytes(common, SMALL_STEPS).values())
    for pieces in np.hsplit(rare, table.shape[1] // PIECE):
        if len(np.unique(pieces, axis=0)) > CENTRES:
            sample = pieces[:: 1 + len(pieces) // _SAMPLE]
            centres, _ = kmeans2(sample, CENTRES, iter=20, minit="points", rng=0)
            pieces[:] = centres[vq(pieces, centres)[0]]
