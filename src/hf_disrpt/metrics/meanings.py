"""Which predicted causes and transitions are gold's, whatever the words and spaces of each."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..core.document import SENSELESS_KINDS, Cause, Document, Transition
from ..core.labels import second_level
from .alignment import Places, overlap
from .counts import Scores, ratio

_LEAST_OVERLAP = 0.5
_STRETCH = 200  # characters; only causes that share such a stretch are compared


def matched_causes(gold: Document, predicted: Document) -> list[bool]:
    """Whether each predicted cause is right. One of gold's makes only one of them right."""
    places, theirs = (Places(gold), Places(predicted)), predicted.causes or []

    def stretches(cause: Cause, side: int) -> Iterable[int]:
        ends = (places[side](span) for span in cause.cause)
        return (n for a, b in ends for n in range(a // _STRETCH, b // _STRETCH + 1))

    near, ours = defaultdict[int, set[int]](set), gold.causes or []
    for number, cause in enumerate(ours):
        for stretch in stretches(cause, 0):
            near[stretch].add(number)
    candidates = [
        (
            min(
                overlap(ours[n].cause, c.cause, *places), overlap(ours[n].effect, c.effect, *places)
            ),
            n,
            m,
        )
        for m, c in enumerate(theirs)
        for n in set().union(*(near[stretch] for stretch in stretches(c, 1)))
    ]
    right, taken = [False] * len(theirs), set[int]()
    for share, n, m in sorted(candidates, reverse=True):
        if share >= _LEAST_OVERLAP and n not in taken and not right[m]:
            right[m] = True
            taken.add(n)
    return right


def within_sentences(document: Document, parse: Document) -> list[Cause]:
    """Those of a document's causes whose sides lie in one sentence of its parse."""
    places, starts = Places(document), [a for a, _ in map(Places(parse), parse.sentences or ())]
    return [
        cause
        for cause in document.causes or ()
        if len({bisect_right(starts, places(s)[0]) for s in (*cause.cause, *cause.effect)}) == 1
    ]


def paired_transitions(
    gold: Document, predicted: Document
) -> list[tuple[Transition, Transition | None]]:
    """Each of gold's, with the one that is predicted where its second sentence starts."""
    ours, theirs = Places(gold), Places(predicted)
    found = {theirs(t.arg2)[0]: t for t in predicted.transitions or ()}
    return [(t, found.get(ours(t.arg2)[0])) for t in gold.transitions or ()]


def is_right(gold: Transition, predicted: Transition) -> bool:
    """In its kind and, where gold has a sense, in the second level of that."""
    return gold.kind == predicted.kind and (gold.kind in SENSELESS_KINDS or _agree(gold, predicted))


def _agree(gold: Transition, predicted: Transition) -> bool:
    return second_level(gold.sense) == second_level(predicted.sense)


def implicit_scores(pairs: Sequence[tuple[Transition, Transition | None]]) -> Scores:
    """The accuracy of the senses alone, and that of always giving the commonest.

    A question and its answer are left out, as in other work on implicit relations.
    """
    own = [
        (g, p) for g, p in pairs if g.kind == "implicit" and second_level(g.sense) != "hypophora"
    ]
    senses = Counter(second_level(gold.sense) for gold, _ in own)
    return {
        "gold_count": len(own),
        "accuracy": ratio(sum(p is not None and _agree(g, p) for g, p in own), len(own)),
        "commonest": ratio(max(senses.values(), default=0), len(own)),
    }
