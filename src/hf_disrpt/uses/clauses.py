"""Shortening a sentence to its main clause, so that it stays grammatical."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

import regex

from ..core.document import SAME_UNIT, Document
from ..core.trees import Link
from ..text.sentences import SENTENCE_END, space_between
from .reading import Reading

_JOINTS = ",;:–—，；：、، "
_SET_OFF = regex.compile(r"[,;，،(（\[—–-]")
_STOP = regex.compile(r"(?r)( ?\p{Sentence_Terminal}+)[\p{Pe}\p{Pf}\"' ]*$")
_QUOTED_COMMA = regex.compile(r"[,，]([\p{Pf}\"'])$")
# Without these, a clause is a fragment, or claims what the text does not.
_NEEDED = (SAME_UNIT, "attribution", "condition", "alternation")
# Any other is needed unless a comma sets it off: "the bus that was late", but not ", which was".
_LOOSE = ("causal", "explanation", "concession", "contrast", "conjunction")


def clauses_of(document: Document, links: dict[int, Link], units: Sequence[int]) -> list[list[int]]:
    """A sentence's units in groups that go together: the main clause, and each after its head."""
    dependents = defaultdict[int | None, list[int]](list)
    for unit in units:
        is_within = unit in links and units[0] <= links[unit].head <= units[-1]
        dependents[links[unit].head if is_within else None].append(unit)
    from_the_top, clauses = list(dependents[None]), [dependents[None]]
    clause_of = dict.fromkeys(from_the_top, clauses[0])
    for head in from_the_top:
        from_the_top += dependents[head]
        for unit in dependents[head]:
            clause_of[unit] = clause_of[head] if _is_needed(document, unit, links[unit]) else []
            clauses += [clause_of[unit]] * (not clause_of[unit])
            clause_of[unit].append(unit)
    return list(map(sorted, clauses))


def _is_needed(document: Document, unit: int, link: Link) -> bool:
    if link.label in (*_NEEDED, *_LOOSE):
        return link.label in _NEEDED
    edge = unit if link.head < unit else link.head  # where it meets what it depends on
    before, after = document.edus[edge - 1 : edge + 1]
    return not _SET_OFF.search(before.text[-1:] + after.text[:1])


def mended(reading: Reading, sentence: Sequence[int], kept: Sequence[int]) -> str:
    """Some units of a sentence, without the punctuation that held the others in place."""
    whole = reading.clean(*reading.extent(sentence))
    if len(kept) == len(sentence):
        return whole
    text = ""
    for _, run in groupby(enumerate(kept), lambda pair: pair[1] - pair[0]):
        part = reading.clean(*reading.extent([unit for _, unit in run])).strip(_JOINTS)
        is_glued = not text or SENTENCE_END.fullmatch(part)
        text += ("" if is_glued else space_between(text, part)) + part
    for pair in ('""', "“”", "«»", "()", "「」"):
        if sum(map(pair.__contains__, text)) % 2:
            text = text.replace(pair[0], "").replace(pair[1], "").strip(_JOINTS)
    if (stop := _STOP.match(whole)) and not SENTENCE_END.match(text):
        quoted = _QUOTED_COMMA.sub(rf"{stop[1]}\1", text)
        text = quoted if quoted != text else text + stop[1]
    is_plain = text.partition(" ")[0].islower()  # unlike "iPhone"
    return text[:1].upper() + text[1:] if is_plain and whole[:1].isupper() else text
