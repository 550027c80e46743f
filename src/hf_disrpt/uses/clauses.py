"""Units joined into clauses that can stand alone, and ranked by how nuclear they are."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass

import regex

from ..core.document import SAME_UNIT, Document, blocks_of
from ..core.trees import Link, unit_links, without_outdated_tree
from ..text.blocks import HEADING
from ..text.sentences import SENTENCE_END

_SET_OFF = regex.compile(r"[,，،(（\[—–-]")
# Without these, a clause is a fragment, or claims what the text does not.
_NEEDED = (SAME_UNIT, "attribution", "condition", "alternation")
_ATTRIBUTES = ("elaboration-attribute", "purpose-attribute")
# A satellite lies 1 further from the main point than its head. Chosen on GUM's dev split:
_LATE = 2  # how much further the end of a text lies than its start: writers make points early
_OPENING = 1  # and how much nearer the first sentence of a paragraph


@dataclass
class Clause:
    """A unit with those that it cannot do without. `leans_on` is its head, if in its sentence."""

    units: list[int]
    leans_on: int | None


def sentence_numbers(document: Document) -> list[int]:
    """A number for each unit's sentence. Where sentences are not known, punctuation shows them."""
    edus = document.edus
    if document.sentences is None:
        starts = [unit.end_char for unit in edus if SENTENCE_END.match(unit.text)]
        starts = sorted(starts + [block.start_char for block in blocks_of(document)])
    else:
        starts = [start for start, _ in document.sentences]
    return [bisect_right(starts, unit.start_char) for unit in edus]


def ranked_clauses(document: Document) -> list[Clause]:
    """The most nuclear first, and each after the clause that it depends on."""
    links, count = unit_links(without_outdated_tree(document)), len(document.edus)
    sentence = sentence_numbers(document)
    dependents = defaultdict(list)
    for unit, link in links.items():
        dependents[link.head].append(unit)
    from_the_top = [unit for unit in range(count) if unit not in links]
    clauses = {unit: Clause([unit], None) for unit in from_the_top}
    clause_of, depth = dict(clauses), dict.fromkeys(from_the_top, 0.0)
    for head in from_the_top:
        from_the_top += dependents[head]
        for unit in dependents[head]:
            link, is_near = links[unit], sentence[unit] == sentence[head]
            if is_near and _is_needed(document, unit, link):
                clause_of[unit], depth[unit] = clause_of[head], depth[head]
                clause_of[unit].units.append(unit)
            else:
                clause_of[unit] = clauses[unit] = Clause([unit], head if is_near else None)
                is_equal = link.is_multinuclear and head < unit
                depth[unit] = depth[head] + (not is_equal)
    openings = _opening_sentences(document, sentence)
    ranks = {
        u: depth[u] + _LATE * u / count - _OPENING * (sentence[u] in openings) for u in clauses
    }
    for unit in from_the_top:
        if unit in clauses and unit in links:
            ranks[unit] = max(ranks[unit], ranks[clause_of[links[unit].head].units[0]])
    return [clauses[unit] for unit in sorted(clauses, key=ranks.__getitem__)]


def _opening_sentences(document: Document, sentence: list[int]) -> set[int]:
    ends = [unit.end_char for unit in document.edus]
    firsts = (bisect_right(ends, b.start_char) for b in blocks_of(document) if b.kind != HEADING)
    return {sentence[unit] for unit in firsts if unit < len(ends)}


def _is_needed(document: Document, unit: int, link: Link) -> bool:
    if link.fine_label in _ATTRIBUTES and unit:  # "the bus that was late", but not ", which was"
        before, own = document.edus[unit - 1 : unit + 1]
        return not _SET_OFF.search(before.text[-1:] + own.text[:1])
    return link.label in _NEEDED
