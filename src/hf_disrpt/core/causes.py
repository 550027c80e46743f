"""A parse's causes, gathered from its connectives, its other signals and its tree."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ..text.blocks import HEADING
from ..text.words import BLANK_LINE
from .document import Cause, Connective, Document, Span, blocks_of, likely_sentences, set_sentences
from .labels import REASON, RESULT, SOURCE_IS_CAUSE
from .nodes import Node, nucleus_of, satellite_of

Side = tuple[Span, ...]

_JOINTS = ",;:–—-，；：、،"  # which part a side from its neighbour, and are in neither
# English alone, as in French or Spanish the same order usually denies the effect and not the cause.
_DENIAL = re.compile(
    r"(\bnot|\bcannot|\bnever|\bno longer|n['’]t)"
    r"( (be|been|have|ever|directly|actually|really|necessarily))* \Z"
)
# In "I did not because it rained", the negation belongs to a verb that is left out.
_ELLIPSIS = re.compile(
    r"\b(do|does|did|can?|could|wo|will|would|should|must|may|might|has|have|had|or|hope|think)"
    r" ?(n[o'’]t|never) (because|since|as|so|due|owing|thanks|given|if|when)\b\Z"
)
# Signals that say that a side does not happen. Read without them, it would mean the opposite.
_NEGATIVE = re.compile(
    r"(?P<cause>unless|without)\b|deter(s|red|ring)?\b|(prevent|avoid|avert|stop|halt|block|hinder"
    r"|hamper|discourag|dissuad|inhibit|imped|eliminat|preclud|prohibit|forbid|thwart|curb)\w*",
    re.IGNORECASE,
)
_POINTER = re.compile(
    r"(this|that)( reason)?|(this|that|it)( ?['’]s| is| was)( just| \w+ly)?", re.IGNORECASE
)
# What the clause after each is. The corpus gives a pair of them one sense, whichever way it points.
_CHINESE = dict.fromkeys(("因为", "由于", "因為", "由於"), True) | {"所以": False, "因此": False}
_JAPANESE = ("ため", "ので", "から")  # which end the cause's clause, as no corpus shows
# In "The root cause of X was Y", both sides follow the signal, which the corpora seldom show.
_NAMED = re.compile(
    r"(?:(?!(?:is|was|are|were)\b)[\w'’-]+\s+){0,3}(?P<signal>cause|reason)s?"
    r"(?:\s+(?:of|for)\s+(?P<effect>[^,;:]{1,200}?))?"
    r"(?:\s+(?:is|was|are|were)(?:\s+that)?|:)\s+(?P<cause>\S.*)",
    re.IGNORECASE | re.DOTALL,
)
_QUESTION = re.compile(r"[?？؟]\W*\Z")
# Below this, most links are no causes, on English news.
_LEAST_LINK = 0.3
# On English news, these mostly only tell what is next or who said it, unless the model is sure.
_LEAST_SCORES = {"and": math.inf, "as": 0.7, "so": 0.7, "and so": 0.7}
_UNKNOWN = re.compile(r"(still )?(not|unknown|unclear|under|being|yet)\b")


def causes_of(document: Document) -> list[Cause]:
    """Where no model or file has given any, those that its connectives and its tree give."""
    if document.causes is not None or not document.words:
        return document.causes or []
    if document.sentences is None:
        set_sentences(document := replace(document), likely_sentences(document))
    signals = (c for c in document.connectives if c.sense in (REASON, RESULT))
    found = [cause for c in signals for cause in signalled_cause(document, c, c.sense, c.score)]
    return each_once(document, [*found, *linked_causes(document)])


def signalled_cause(
    document: Document, signal: Connective, sense: str | None, score: float | None
) -> list[Cause]:
    """One cause, or none if a side is missing. `sense` says whether Arg2 is the reason."""
    span = _whole_signal(document, signal)
    arguments = [signal.arg1 or (), signal.arg2 or ()]
    sides = _named_sides(document, span) or (arguments[::-1] if sense == REASON else arguments)
    cause, effect = (_trimmed(document, side, span) for side in sides)
    if not (cause and effect) or (score or 1) < _LEAST_SCORES.get(span.text.lower(), 0):
        return []
    if cause[1:] and is_pointer(cause[:1]) and _start(effect) < _start(cause):
        cause = cause[1:]  # in "This is because it rained", the first words are the effect again
    if (opens_cause := _CHINESE.get(span.text)) is not None:
        other, own = sorted((cause, effect), key=lambda side: _nearness(side, span))
        cause, effect = (own, other) if opens_cause else (other, own)
    if span.text in _JAPANESE and any(part.end_char == span.start_char for part in effect):
        cause, effect = effect, cause
    if negative := _NEGATIVE.match(document.text, span.start_char, span.end_char):
        word = document.span(*negative.span())
        if negative["cause"]:
            cause = _with_word(document, cause, word, effect)
        else:
            effect = _with_word(document, effect, word, cause)
    return [Cause(cause, effect, span, score)]


def _with_word(document: Document, side: Side, word: Span, other: Side) -> Side:
    """As one span, as in "theft was prevented", unless the other side lies between."""
    parts = sorted((*side, word), key=lambda span: span.start_char)
    whole = (document.span(parts[0].start_char, max(span.end_char for span in parts)),)
    return tuple(parts) if overlap(whole, other) else whole


def _whole_signal(document: Document, signal: Connective) -> Span:
    """With its neighbours of the same sense, as a model may find "parce" and "que" apart."""
    start, end, others = signal.start_char, signal.end_char, document.connectives
    place = bisect_right(others, start, key=lambda other: other.start_char)
    for other in [*others[max(0, place - 3) : place][::-1], *others[place : place + 2]]:
        gap = document.text[min(end, other.end_char) : max(start, other.start_char)]
        if other.sense == signal.sense and gap.isspace():
            start, end = min(start, other.start_char), max(end, other.end_char)
    return document.span(start, end)


def _named_sides(document: Document, signal: Span) -> list[Side] | None:
    """The cause and the effect. If the sentence names no effect, that is the sentence before."""
    sentences, place = document.sentences or [], _sentence_of(document, signal)
    found = _NAMED.match(document.text, *sentences[place]) if place >= 0 else None
    if not (found and signal.start_char <= found.start("signal") < signal.end_char):
        return None
    if _UNKNOWN.match(found["cause"]):
        return [(), ()]
    effects = [found.span("effect")] if found["effect"] else sentences[max(0, place - 1) : place]
    return [tuple(document.span(*own) for own in side) for side in ([found.span("cause")], effects)]


def _sentence_of(document: Document, span: Span | Node) -> int:
    """Its number, or -1 if the document has none."""
    return bisect_right(document.sentences or (), span.start_char, key=lambda own: own[0]) - 1


def _nearness(side: Side, signal: Span) -> tuple[bool, int]:
    """Highest for the side that goes on after the signal."""
    return side[-1].end_char > signal.end_char, -_start(side)


def linked_causes(document: Document) -> Iterator[Cause]:
    """Each side is all of its subtree that lies in the sentence of its main unit."""
    sentences, heads = document.sentences or [], dict[int, Node]()

    def side(node: Node) -> Side:
        start, end = sentences[_sentence_of(document, heads[id(node)])]
        span = document.span(max(start, node.start_char), min(end, node.end_char))
        return _trimmed(document, [span])

    for node in reversed(list(document.tree.walk())) if document.tree else ():
        heads[id(node)] = heads[id(nucleus_of(node))] if node.children else node
        satellite = satellite_of(node)
        if satellite and (role := (satellite.fine_label or "").lower()) in SOURCE_IS_CAUSE:
            sides = side(satellite), side(nucleus_of(node))
            cause, effect = sides if SOURCE_IS_CAUSE[role] else sides[::-1]
            if cause and effect:
                yield Cause(cause, effect, None, satellite.score)


def each_once(document: Document, causes: Iterable[Cause]) -> list[Cause]:
    """In the order of the text. Of causes that say the same, the first stands, unless denied."""
    starts = {start for start, _ in document.sentences or ()}
    kept, near = list[Cause](), defaultdict[int, list[Cause]](list)
    headings = [
        document.word_range(document.span(b.start_char, b.end_char))
        for b in blocks_of(document)
        if b.kind == HEADING
    ]
    titled = {word for first, end in headings for word in range(first, end)}
    untitled = list(filter(None, (_without_headings(document, own, titled) for own in causes)))
    for worded, cause in zip(untitled, _spelt_out(untitled, starts), strict=True):
        sentences = {_sentence_of(document, span) for span in (*cause.cause, *cause.effect)}
        if not cause.signal and (cause.score or 1) < _LEAST_LINK:
            continue
        earlier = (other for own in sentences for other in near[own])
        # A denial silences a link that says the same, but not the "but because" that follows it.
        rivals = (other for other in earlier if not (cause.signal and _is_denied(document, other)))
        if not any(_repeats(cause, other) for other in rivals):
            kept.append(cause)
            for sentence in sentences:
                near[sentence] += [cause, worded]
    stated = (cause for cause in kept if not _is_denied(document, cause))
    return sorted(stated, key=lambda c: min(_start(c.cause), _start(c.effect)))


def is_pointer(side: Side) -> bool:
    """Whether it only points back at something, as in "This is because it rained"."""
    return len(side) == 1 and bool(_POINTER.fullmatch(side[0].text))


def _spelt_out(causes: Sequence[Cause], starts: set[int]) -> Iterator[Cause]:
    """An opening "This" or "Because of this" means the earlier text that a link joins it to."""
    links = (sorted((c.cause, c.effect), key=_start) for c in causes if c.signal is None)
    earlier = {_start(second): first for first, second in links if _start(second) in starts}
    for own in causes:
        if signal := own.signal:
            cause, effect = (
                earlier.get(min(_start(side), signal.start_char), side)
                if is_pointer(side)
                else side
                for side in (own.cause, own.effect)
            )
            own = replace(own, cause=cause, effect=effect)
        yield own


def _start(side: Side) -> int:
    return side[0].start_char


def _is_denied(document: Document, cause: Cause) -> bool:
    """Or only asked about."""
    if (signal := cause.signal) is None:
        return False
    end = document.sentences[_sentence_of(document, signal)][1] if document.sentences else 0
    if _QUESTION.search(document.text, max(0, end - 5), end):
        return True
    before = BLANK_LINE.split(document.text[max(0, signal.start_char - 60) : signal.start_char])[-1]
    before, first = re.sub(r"\s+", " ", before.lower()), signal.text.lower().split()[0]
    is_negated = bool(_DENIAL.search(before)) and not _ELLIPSIS.search(before + first)
    return is_negated or first == "too"  # what is "too big to fail" does not fail


def _without_headings(document: Document, cause: Cause, titled: set[int]) -> Cause | None:
    """A heading is no part of what the text below it says. `titled` has the words of headings."""
    sides = [
        [range(*document.word_range(span)) for span in side] for side in (cause.cause, cause.effect)
    ]
    words = {word for side in sides for own in side for word in own}
    if words <= titled or words.isdisjoint(titled):
        return cause
    rests = [[[word for word in own if word not in titled] for own in side] for side in sides]
    reason, effect = (
        tuple(document.word_span(own[0], own[-1] + 1) for own in side if own) for side in rests
    )
    return replace(cause, cause=reason, effect=effect) if reason and effect else None


def _repeats(new: Cause, old: Cause) -> bool:
    """A link repeats a signal between the same sides whichever way it points."""
    if new.signal and old.signal and overlap([new.signal], [old.signal]):
        return True
    ways = [(new.cause, new.effect), *([] if new.signal else [(new.effect, new.cause)])]
    return any(_is_mostly(a, old.cause) and _is_mostly(b, old.effect) for a, b in ways)


def _is_mostly(one: Side, other: Side) -> bool:
    return 2 * overlap(one, other) >= min(overlap(one, one), overlap(other, other))


def overlap(one: Sequence[Span], other: Sequence[Span]) -> int:
    """How many characters they share."""
    pairs = ((a, b) for a in one for b in other)
    return sum(
        max(0, min(a.end_char, b.end_char) - max(a.start_char, b.start_char)) for a, b in pairs
    )


def _trimmed(document: Document, side: Iterable[Span], signal: Span | None = None) -> Side:
    """Without the marks, or the words of the signal, at its edges."""
    found, taken = [], range(*document.word_range(signal)) if signal else ()
    for span in side:
        words = (n for n in range(*document.word_range(span)) if n not in taken)
        forms = {n: document.text[slice(*document.words[n])] for n in words}
        if any(map(str.isalnum, "".join(forms.values()))):
            kept = [n for n, form in forms.items() if form.strip(_JOINTS)]
            found.append(document.word_span(kept[0], kept[-1] + 1))
    return tuple(found)
