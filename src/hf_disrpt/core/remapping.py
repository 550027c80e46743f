"""Carrying a document's layers over to another text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from typing import TypeVar

from ..text.words import Offsets
from .document import Cause, Document, PartlyLabelled, Span
from .nodes import Node, parent_of, under_one_root

Kind = TypeVar("Kind", bound=Document)


def remapped(document: Kind, text: str, move: Callable[[int, int], Offsets | None]) -> Kind:
    """A copy over `text`. `move` gives a stretch's new offsets, or None if nothing of it is left.

    Whatever loses a side is left out. A tree that loses units becomes its whole subtrees.
    """
    copy = replace(
        document,
        text=text,
        blocks=None,
        page_starts=None,
        cue_starts=None,
        _origin=None,
        _settled=None,
    )

    @cache  # so that a unit stays one object in all its relations
    def moved(span: Span) -> Span | None:
        place = move(span.start_char, span.end_char)
        return copy.span(*place, span.score) if place else None

    def spans(given: Iterable[Span] | None) -> tuple[Span, ...]:
        return tuple(filter(None, map(moved, given or ())))

    def are_left(*sides: Sequence[Span]) -> bool:
        return all(spans(side) for side in sides if side)

    words = [move(*word) for word in document.words]
    copy.words, copy.edus = list(filter(None, words)), list(spans(document.edus))
    if document.syntax:
        copy.syntax = [own for own, word in zip(document.syntax, words, strict=True) if word]
    if document.sentences:
        copy.sentences = list(filter(None, (move(*place) for place in document.sentences)))
    if document.blocks:
        places = ((block, move(block.start_char, block.end_char)) for block in document.blocks)
        copy.blocks = [replace(b, start_char=at[0], end_char=at[1]) for b, at in places if at]
    copy.connectives = [
        replace(c, **vars(span), arg1=spans(c.arg1) or None, arg2=spans(c.arg2) or None)
        for c in document.connectives
        if (span := moved(Span(c.start_char, c.end_char, c.text, c.score)))
    ]
    copy.relations = [
        replace(r, source=spans(r.source), target=spans(r.target))
        for r in document.relations
        if are_left(r.source, r.target)
    ]
    copy.transitions = document.transitions and [
        replace(t, arg1=first, arg2=second)
        for t in document.transitions
        if (first := moved(t.arg1)) and (second := moved(t.arg2))
    ]
    copy.causes = document.causes and [
        Cause(spans(c.cause), spans(c.effect), c.signal and moved(c.signal), c.score)
        for c in document.causes
        if are_left(c.cause, c.effect)
    ]
    copy.tree = document.tree and _moved_tree(document.tree, text, move)
    if isinstance(copy, PartlyLabelled):
        copy.unknown = list(spans(copy.unknown))
    return copy


def _moved_tree(tree: Node, text: str, move: Callable[[int, int], Offsets | None]) -> Node | None:
    whole, roots = dict[int, Node](), list[Node]()
    for node in reversed(list(tree.walk())):  # children first
        children = [whole.pop(id(child)) for child in node.children if id(child) in whole]
        if len(children) < len(node.children):
            roots += children
        elif place := move(node.start_char, node.end_char):
            own = parent_of(children) if children else Node(*place, document_text=text)
            own.nuclearity, own.label = node.nuclearity, node.label
            own.fine_label, own.score = node.fine_label, node.score
            whole[id(node)] = own
    if len(roots) == 1:
        roots[0].nuclearity = roots[0].label = roots[0].fine_label = None
    return under_one_root([*whole.values(), *sorted(roots, key=lambda root: root.start_char)])


def with_forms(document: Document, forms: Sequence[str | None]) -> Document:
    """A copy in which these stand for its words, with spaces between. None leaves a word out."""
    typed = Document.from_words(form for form in forms if form is not None)
    before = [0, *accumulate(int(form is not None) for form in forms)]

    def move(start: int, end: int) -> Offsets | None:
        first, last = (before[word] for word in document.word_range((start, end)))
        return (typed.words[first][0], typed.words[last - 1][1]) if first < last else None

    return remapped(document, typed.text, move)


def excerpt(document: Document, start: int, end: int) -> Document:
    """Words `start` to `end`. Units and sentences are cut there, and other labels left out."""
    left, right = document.words[start][0], document.words[end - 1][1]

    def move(first: int, last: int) -> Offsets | None:
        first, last = max(first, left), min(last, right)
        return (first - left, last - left) if first < last else None

    def inside(spans: Iterable[Span]) -> bool:
        return all(left <= span.start_char and span.end_char <= right for span in spans)

    connectives = [
        replace(
            c,
            arg1=c.arg1 if inside(c.arg1 or ()) else None,
            arg2=c.arg2 if inside(c.arg2 or ()) else None,
        )
        for c in document.connectives
        if inside([c])
    ]
    relations = [r for r in document.relations if inside(r.source + r.target)]
    whole = replace(document, connectives=connectives, relations=relations)
    return remapped(whole, document.text[left:right], move)
