"""Choosing a parser's decoding weights on dev data, one after another."""

from collections.abc import Callable, Sequence
from statistics import fmean

from ..core.document import Document
from ..core.tasks import CONNECTIVES, TREE
from ..inference.settings import ParserSettings
from ..metrics.documents import score_documents
from .evaluation import measure

_BIASES = (0.0, 0.5, 1.0, 1.5, 2.0)
_LABEL_WEIGHTS = (0.0, 0.5, 1.0, 2.0)
_LEAST_GAIN = 0.001  # for which a larger weight is preferred


def fit_decoding(
    config: ParserSettings,
    gold: Sequence[Document],
    parse: Callable[[list[Document]], list[Document]],
) -> dict[str, float]:
    """Set the weights in `config`, which `parse` reads. Returns the score of each value tried."""
    tried: dict[str, float] = {}

    def choose(name: str, values: Sequence[float], score: Callable[[float], float]) -> float:
        scores = {value: score(value) for value in values}
        tried.update({f"{name}={value}": own for value, own in scores.items()})
        return next(value for value in values if scores[value] > max(scores.values()) - _LEAST_GAIN)

    def connectives(bias: float) -> float:
        config.connective_bias = bias
        return fmean(score_documents(own, parse(own), CONNECTIVES)["f_score"] for own in corpora)

    def trees(weight: float) -> float:
        config.second_opinions = {"label": weight}
        return measure(with_trees, [], [TREE], parse(with_trees))[TREE]

    names = dict.fromkeys(document.corpus for document in gold if document.connectives)
    corpora = [[document for document in gold if document.corpus == name] for name in names]
    if corpora and config.knows(CONNECTIVES):
        config.connective_bias = choose("connective_bias", _BIASES, connectives)
    with_trees = [document for document in gold if document.tree and document.tree.children]
    if with_trees and config.knows(TREE):
        config.second_opinions = {"label": choose("label", _LABEL_WEIGHTS, trees)}
    return tried
