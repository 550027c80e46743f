"""How a bundle stores a tensor in few bytes. Both runtimes read it through this module.

A tensor's parts have its name and a suffix. There are four forms:

- whole, with no other part;
- one byte a weight, with a `.scale` for each row;
- two factors, of which the second is `.right`, with any such `.scale` for their product;
- an embedding table, whose first rows have a byte a weight. Its `.rare` rows have half a byte a
  weight or, in a small table, a byte for eight weights, which picks one of their `.centres`.
"""

from collections.abc import Mapping

import numpy as np

Arrays = Mapping[str, np.ndarray]

# Seven bits, since processors without VNNI overflow when they multiply by eight.
PRODUCT_STEPS = 64
# Fewer steps than a byte can hold: the scores stay, and wheels and git compress the rest away.
STORAGE_STEPS = 31

# A small table has so many rows in so many steps, and the others in pieces of so many weights.
SMALL_ROWS, SMALL_STEPS, PIECE, CENTRES = 30_000, 7, 8, 256

_COMMON_ROWS = 40_000  # a vocabulary lists its subwords from the commonest down
_RARE_STEP = 0.35  # in standard deviations: near the best for 16 levels of a normal distribution


def in_bytes(matrix: np.ndarray, steps: int) -> dict[str, np.ndarray]:
    """The parts of a matrix, by suffix, with `steps` values on either side of zero."""
    scale = np.maximum(np.abs(matrix).max(-1, keepdims=True) / np.float32(steps), 1e-12)
    return {"": np.rint(matrix / scale).astype(np.int8), ".scale": scale}


def packed_table(table: np.ndarray) -> dict[str, np.ndarray]:
    """The parts of an embedding table. Its columns hardly correlate, so low rank does not work."""
    if small := _small_table(table):
        return small
    parts, rare = in_bytes(table[:_COMMON_ROWS], STORAGE_STEPS), table[_COMMON_ROWS:]
    scale = np.maximum(_RARE_STEP * np.sqrt(np.square(rare).mean(-1, keepdims=True)), 1e-12)
    levels = np.clip(np.floor(rare / scale) + 8, 0, 15).astype(np.uint8)
    return parts | {".rare": levels[:, ::2] << 4 | levels[:, 1::2], ".rare_scale": scale}


def _small_table(table: np.ndarray) -> dict[str, np.ndarray] | None:
    """Only for a table that was rounded to this form before training, and so loses nothing."""
    common, rare = table[:SMALL_ROWS], table[SMALL_ROWS:]
    parts = in_bytes(common, SMALL_STEPS)
    if not (len(rare) and np.allclose(parts[""] * parts[".scale"], common)):
        return None
    count = table.shape[1] // PIECE
    codes = np.empty((len(rare), count), np.uint8)
    centres = np.zeros((count, CENTRES, PIECE), np.float32)
    for number, pieces in enumerate(np.hsplit(rare, count)):
        found, places = np.unique(pieces, axis=0, return_inverse=True)
        if len(found) > CENTRES:
            return None
        centres[number, : len(found)], codes[:, number] = found, places.ravel()
    return parts | {".rare": codes, ".centres": centres}


def whole_names(stored: Arrays) -> list[str]:
    """The name of each tensor, without those of its other parts."""
    return [name for name in stored if name.rpartition(".")[0] not in stored]


def unpacked(stored: Arrays, name: str) -> np.ndarray:
    """A whole tensor, in float32."""
    if f"{name}.rare" in stored:
        ids = np.arange(len(stored[name]) + len(stored[f"{name}.rare"]))
        table = np.empty((len(ids), stored[name].shape[1]), np.float32)
        for block in np.array_split(ids, 256):  # which stay in the processor's cache
            table[block] = table_rows(stored, name, block)
        return table
    values = stored[name].astype(np.float32, copy=False)
    if f"{name}.right" in stored:
        values = values @ stored[f"{name}.right"].astype(np.float32)
    return values * stored[f"{name}.scale"] if f"{name}.scale" in stored else values


def table_rows(stored: Arrays, name: str, ids: np.ndarray) -> np.ndarray:
    """Some rows of an embedding table, without unpacking the others."""
    common = stored[name]
    if f"{name}.rare" not in stored:
        return common[ids].astype(np.float32, copy=False)
    rows, is_rare = np.empty((*ids.shape, common.shape[1]), np.float32), ids >= len(common)
    first, rest = ids[~is_rare], ids[is_rare] - len(common)
    rows[~is_rare] = common[first] * stored[f"{name}.scale"][first]
    codes, centres = stored[f"{name}.rare"][rest], stored.get(f"{name}.centres")
    if centres is not None:
        rows[is_rare] = centres[np.arange(len(centres)), codes].reshape(-1, common.shape[1])
    else:
        scale = stored[f"{name}.rare_scale"][rest]
        rows[is_rare, ::2] = ((codes >> 4) - np.float32(7.5)) * scale
        rows[is_rare, 1::2] = ((codes & 15) - np.float32(7.5)) * scale
    return rows
