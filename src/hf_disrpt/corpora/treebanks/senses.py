"""What the readers of connective treebanks share: their words come numbered."""

from collections.abc import Iterable
from itertools import groupby

from ...core.document import Document, Relation, Span
from ...core.labels import label_of
from ...formats.disrpt.rels import TypedOrigin

Argument = tuple[Span, ...]


def runs_of(document: Document, words: Iterable[int]) -> Argument:
    """A span for each run of neighbouring words."""
    runs = groupby(enumerate(sorted(set(words))), lambda pair: pair[1] - pair[0])
    numbers = ([word for _, word in run] for _, run in runs)
    return tuple(document.word_span(run[0], run[-1] + 1) for run in numbers)


def sense_relation(
    kind: str, sense: str, arg1: Argument, arg2: Argument, *, directed: bool = True
) -> Relation:
    """Arg2 depends on Arg1 whatever the sense, as in DISRPT's files of the German corpus."""
    label = label_of(sense) or sense
    return Relation(arg2, arg1, directed, label, fine_label=sense, _origin=TypedOrigin(kind))
