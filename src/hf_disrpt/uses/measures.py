"""The numbers that describe how one text is built, as research on writing uses them."""

import warnings
from collections import Counter

from ..core.causes import causes_of
from ..core.document import SENSELESS_KINDS, TRANSITION_KINDS, Document, with_words
from ..core.labels import RELATION_LABELS, resolve_label
from ..core.trees import tree_of
from .reading import Reading
from .search import signalled

# The second level of PDTB-3's senses. "Cause+Belief" and its like count as their first part.
SENSES = (
    "asynchronous", "synchronous", "cause", "condition", "negative_condition", "purpose",
    "concession", "contrast", "similarity", "conjunction", "disjunction", "equivalence",
    "exception", "instantiation", "level_of_detail", "manner", "substitution",
)  # fmt: skip
_COUNTED = [*RELATION_LABELS, "other", *(f"sense_{name}" for name in (*SENSES, "other"))]
_TRANSITIONS = [
    f"transition_{name}_count"
    for name in (*TRANSITION_KINDS, *(f"sense_{name}" for name in (*SENSES, "other")))
]
MEASURES: dict[str, type] = {
    **dict.fromkeys(["words", "sentences", "units", "relations", "connectives"], int),
    "mean_unit_length": float,
    "tree_depth": int,
    "explicit_share": float,
    **{f"{name}_{end}": t for name in _COUNTED for end, t in (("count", int), ("rate", float))},
    "causes": int,
    **dict.fromkeys(_TRANSITIONS, int),
}


def measures_of(document: Document) -> dict[str, float | None]:
    """A value for each of `MEASURES`, or None where it is not known. Rates are per 1,000 words."""
    words, relations = _word_count(document), signalled(document)
    # The parts of a split connective share their sense and arguments, and count once.
    connectives = {
        (c.sense, c.arg1, c.arg2) if c.arg1 and c.arg2 else index: c
        for index, c in enumerate(document.connectives)
    }.values()
    counts = Counter(
        resolve_label(item.relation.label, item.relation.fine_label or "", RELATION_LABELS)
        or "other"
        for item in relations
    )
    counts.update(_sense_name(connective.sense) for connective in connectives)
    found: dict[str, float | None] = {
        "words": words,
        "sentences": None if document.sentences is None else len(document.sentences),
        "units": len(document.edus),
        "relations": len(relations),
        "connectives": len(connectives),
        "mean_unit_length": _ratio(words, len(document.edus)),
        "tree_depth": _depth(document),
        "explicit_share": _ratio(sum(item.is_explicit for item in relations), len(relations)),
    }
    lacks_senses = bool(connectives) and not any(c.sense for c in connectives)
    for name in _COUNTED:
        is_known = not (lacks_senses and name.startswith("sense_"))
        found[f"{name}_count"] = counts[name] if is_known else None
        found[f"{name}_rate"] = _ratio(1000 * counts[name], words) if is_known else None
    found["causes"] = len(causes_of(document))
    transitions = document.transitions or []
    names = [own.kind for own in transitions]
    names += [_sense_name(own.sense) for own in transitions if own.kind not in SENSELESS_KINDS]
    counts = Counter(f"transition_{name}_count" for name in names)
    return found | {n: None if document.transitions is None else counts[n] for n in _TRANSITIONS}


def _ratio(part: float, whole: int) -> float | None:
    return part / whole if whole else None


def _word_count(document: Document) -> int:
    """Without punctuation and markup, so that a text has as many in Markdown as in Word."""
    text, markup, words = document.text, Reading(document).markup, with_words(document).words
    return sum(not all(markup[a:b]) and any(map(str.isalnum, text[a:b])) for a, b in words)


def _sense_name(sense: str | None) -> str:
    level = [*(sense or "").lower().split("."), ""][1]
    name = level.partition("+")[0].replace("-", "_")
    return f"sense_{name if name in SENSES else 'other'}"


def _depth(document: Document) -> int | None:
    """The most steps from the root down to a unit."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # links that cross would give one for most rows of a table
        tree = tree_of(document)
    level, depth = [tree] if tree else [], 0
    while level := [child for node in level for child in node.children]:
        depth += 1
    return depth if tree else None
