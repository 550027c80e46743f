"""The parser's heads without torch. Each mirrors the module of its name in `models/parser/`."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..decoding.arguments import AFTER, BEFORE, NEAR_SENTENCES
from ..decoding.units import FEATURE_VALUES, PAIR_FEATURES, Units
from .layers import BLOCK, Layers, in_blocks

_UNITS = 128  # at a time, where each brings its words or its candidates


class Words:
    """The word vectors of a batch, for one document after another, without padding."""

    def __init__(self, states: np.ndarray, counts: np.ndarray) -> None:
        self.states, self.counts = states, counts
        self.documents = np.arange(len(counts)).repeat(counts)
        self.firsts = counts.cumsum() - counts

    def __getitem__(self, places: np.ndarray) -> np.ndarray:
        return self.states[places].astype(np.float32, copy=False)

    def exist(self, places: np.ndarray, documents: np.ndarray) -> np.ndarray:
        own = places - self.firsts[documents]
        return (own >= 0) & (own < self.counts[documents])

    def members(self, units: Units) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each block of units: the places of its words, and each unit's start and end there."""
        places = units.words + self.firsts[units.documents].repeat(units.sizes)
        ends = units.sizes.cumsum()
        starts = ends - units.sizes
        for n in range(0, len(ends), _UNITS):
            first, own = starts[n], slice(n, n + _UNITS)
            yield places[first : ends[own][-1]], starts[own] - first, ends[own] - first


def word_heads(
    layers: Layers, words: Words, hints: Mapping[str, np.ndarray], has_context: bool
) -> dict[str, np.ndarray]:
    """(words, outputs) logits for each of the heads that `hints` names."""
    count, found = len(words.states), {name: list[np.ndarray]() for name in hints}
    context = (
        layers.bilstm("word_context.lstm", words.states, words.counts) if has_context else None
    )
    for start in range(0, count, BLOCK):
        around = np.arange(start - 1, min(start + BLOCK, count) + 1)
        documents, rows = words.documents[around[1:-1]], words[around % count]
        if context is not None:
            rows += 4 * layers.linear("word_context.output", context[around % count])
        before = rows[:-2] * words.exist(around[:-2], documents)[:, None]
        after = rows[2:] * words.exist(around[2:], documents)[:, None]
        sides = np.concatenate([before, rows[1:-1], after], -1)
        for name, corpus_ids in hints.items():
            head = layers.under(name)
            hidden = head.linear("hidden", sides) + head.hint(corpus_ids[documents])
            found[name].append(head.linear("output", head.gelu(hidden)))
    return {name: np.concatenate(blocks) for name, blocks in found.items()}


def unit_encoder(layers: Layers, words: Words, units: Units, hints: np.ndarray) -> np.ndarray:
    head, blocks = layers.under("unit_encoder"), []
    for places, starts, ends in words.members(units):
        rows, first = words[places], places[starts]
        weights = np.exp(4 * np.tanh(head.linear("weigh", rows)))
        means = np.add.reduceat(rows * weights, starts) / np.add.reduceat(weights, starts)
        before = words[first - 1] * words.exist(first - 1, words.documents[first])[:, None]
        blocks.append(head.linear("project", before, rows[starts], rows[ends - 1], means))
    own = np.concatenate(blocks) + head.hint(hints[units.documents])
    return head.norm(own + 2 * head.bilstm("context", own, np.bincount(units.documents)))


def attachment_head(layers: Layers, units: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """(units, 2 * reach + 1, 2) logits for being the head, and for being an earlier part."""
    head = layers.under("attachment_head")
    query, dependent = np.split(head.linear("dependent", units)[:, None], 2, -1)
    keys, heads = np.split(head.linear("head", units), 2, -1)
    distances = 8 * head["distance.weight"]

    def score(block: np.ndarray) -> np.ndarray:
        places = block[:, None] + np.arange(len(distances)) - len(distances) // 2
        candidates = places.clip(0, len(units) - 1)
        exists = (places == candidates) & (documents[candidates] == documents[block, None])
        hidden = dependent[block] + heads[candidates] + query[block] * keys[candidates] + distances
        return np.where(exists[..., None], head.linear("output", head.gelu(hidden)), -np.inf)

    return in_blocks(score, np.arange(len(units)), _UNITS // 4)


def relation_head(
    layers: Layers, units: np.ndarray, pairs: np.ndarray, features: np.ndarray, hints: np.ndarray
) -> np.ndarray:
    head = layers.under("relation_head")

    def score(block: np.ndarray) -> np.ndarray:
        source, target = units[pairs[block].T]
        both, forward = np.concatenate([source, target], -1), pairs[block, :1] < pairs[block, 1:]
        hidden = head.linear("hidden", both * forward, both * ~forward, source * target)
        columns = features[block] + np.arange(PAIR_FEATURES) * FEATURE_VALUES
        hidden += 2 * head.embed("features", columns).sum(1) + head.hint(hints[block])
        return head.linear("output", head.gelu(hidden))

    return in_blocks(score, np.arange(len(pairs)), _UNITS)


def argument_head(
    layers: Layers, words: Words, breaks: np.ndarray, connectives: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`breaks` has one value for each of the batch's words."""
    head, offsets = layers.under("argument_head"), np.arange(-BEFORE, AFTER)
    projected = in_blocks(lambda own: head.linear("words", words[own]), np.arange(len(breaks)))
    sentences = (breaks > 0).cumsum()
    pointers, senses = [], []
    for block in np.array_split(connectives, 1 + len(connectives) // _UNITS):
        documents = block[:, :1]
        start, end = np.split(block[:, 1:] + words.firsts[documents], 2, -1)
        exists = words.exist(start + offsets, documents)
        places = (start + offsets) * exists
        is_own = exists & (places >= start) & (places < end)
        own = head.gelu(head.linear("connective", words[start], words[end - 1]))
        distance = (sentences[places] - sentences[start]).clip(-NEAR_SENTENCES, NEAR_SENTENCES)
        kinds = distance + NEAR_SENTENCES, 2 * NEAR_SENTENCES + 1 + breaks[places]
        marks = sum(head.embed("marks", ids) for ids in (*kinds, 2 * NEAR_SENTENCES + 4 + is_own))
        inputs = projected[places] + head.linear("query", own) + 4 * (marks + head["places.weight"])
        rows = (inputs * exists[..., None]).reshape(places.size, -1)
        states = head.bilstm("context", rows, np.full(len(block), len(offsets)))
        states = states.reshape(*places.shape, -1)
        logits = 4 * head.linear("pointers", states).mT
        pointers.append(np.where((is_own | ~exists)[:, None], -1e4, logits))
        summary = head.gelu(head.linear("summary", states[:, BEFORE]))
        senses.append(head.linear("senses", own[:, 0] + summary))
    return np.concatenate(pointers), np.concatenate(senses)
