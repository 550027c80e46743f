"""Which predicted document, cause or transition is which gold one, whatever the spacing."""

import warnings
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import PurePath

from ..core.document import SENSELESS_KINDS, Cause, Document, Span, Transition
from ..core.labels import second_level
from ..core.nodes import Node
from ..core.trees import later_parts
from ..formats.kinds import READERS, format_of
from ..text.words import Offsets, is_visible, visible_characters
from .counts import Scores, ratio

_LEAST_OVERLAP = 0.5
_STRETCH = 200  # characters; only causes that share such a stretch are compared


class Places:
    """Counts visible characters alone, so that spacing and word splitting make no difference."""

    def __init__(self, document: Document) -> None:
        visible = {character: is_visible(character) for character in set(document.text)}
        self._before = [0, *accumulate(map(visible.__getitem__, document.text))]

    def __call__(self, span: Span | Node | Offsets) -> Offsets:
        start, end = span if isinstance(span, tuple) else (span.start_char, span.end_char)
        return self._before[start], self._before[end]


def unit_starts(document: Document) -> dict[int, int]:
    """By the start of each EDU, where its unit starts, which is earlier if that is interrupted."""
    starts, firsts = [edu.start_char for edu in document.edus], later_parts(document)
    return {start: starts[firsts.get(number, number)] for number, start in enumerate(starts)}


def overlap(
    gold: Iterable[Span] | None, predicted: Iterable[Span] | None, ours: Places, theirs: Places
) -> float:
    """F1 over the visible characters of an argument. Where both sides lack it, they agree."""
    a = {n for span in gold or () for n in range(*ours(span))}
    b = {n for span in predicted or () for n in range(*theirs(span))}
    return 2 * len(a & b) / (len(a) + len(b)) if a or b else 1.0


def paired(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Documents are matched by their names, else by their texts, and else by their order."""
    pairs = _by_key(gold, predicted, _name) or _by_key(gold, predicted, _letters)
    if pairs:
        for side, documents, index in (("prediction", gold, 0), ("gold document", predicted, 1)):
            matched = {id(pair[index]) for pair in pairs}
            if alone := [str(d.id) for d in documents if id(d) not in matched]:
                message = (
                    f"Not scored, having no {side}: {len(alone)} documents, such as {alone[0]}"
                )
                warnings.warn(f"{message}.", stacklevel=4)
    elif len(gold) == len(predicted):
        pairs = list(zip(gold, predicted, strict=True))
    else:
        raise ValueError(
            f"Not aligned: gold has {len(gold)} documents and the prediction {len(predicted)}, "
            "and neither their names nor their texts say which is which."
        )
    for ours, theirs in pairs:
        _check_texts(ours, theirs)
    return pairs


def _by_key(
    gold: Sequence[Document], predicted: Sequence[Document], key: Callable[[Document], str | None]
) -> list[tuple[Document, Document]]:
    ours, theirs = ({key(d): d for d in documents} for documents in (gold, predicted))
    if (len(ours), len(theirs)) != (len(gold), len(predicted)) or None in ours:
        return []
    pairs = [(document, theirs[name]) for name, document in ours.items() if name in theirs]
    # With equally many on both sides, a text that matches no other is to be reported, not skipped.
    return [] if key is _letters and len(pairs) < len(gold) == len(predicted) else pairs


def _name(document: Document) -> str | None:
    """`parse` names a document by the path of its file."""
    if document.id is None:
        return None
    path = PurePath(str(document.id))
    return path.stem if format_of(path) in ("text", "md", *READERS) else str(document.id)


def _letters(document: Document) -> str:
    return visible_characters(document.text)


def _check_texts(gold: Document, predicted: Document) -> None:
    ours, theirs = _letters(gold), _letters(predicted)
    if ours == theirs:
        return
    # A masked character may be compared with its restored form.
    pairs = enumerate(zip(ours, theirs, strict=False))
    differences = [place for place, (a, b) in pairs if a != b and "_" not in (a, b)]
    if not differences and len(ours) == len(theirs):
        return
    place = min([*differences[:1], len(ours), len(theirs)])
    first, second = (text[max(0, place - 10) : place + 15] for text in (ours, theirs))
    found = f"spaces aside, {gold.id} has {first!r} in gold and {second!r} in the prediction."
    if len(ours) != len(theirs) or len(differences) > len(ours) // 100:
        raise ValueError(f"Not aligned: {found}")
    warnings.warn(f"{len(differences)} characters differ: {found}", stacklevel=2)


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

    def sentences(cause: Cause) -> set[int]:
        sides = map(places, (*cause.cause, *cause.effect))
        return {bisect_right(starts, at) for start, end in sides for at in (start, end - 1)}

    return [cause for cause in document.causes or () if len(sentences(cause)) == 1]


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
