"""The 17 relation labels of DISRPT 2025, and which of them each corpus's own labels belong to.

`labels.json` has the organisers' mapping of May 2025, and our additions for the treebanks.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

RELATION_LABELS = (
    "alternation", "attribution", "causal", "comment", "concession", "condition", "conjunction",
    "contrast", "elaboration", "explanation", "frame", "mode", "organization", "purpose", "query",
    "reformulation", "temporal",
)  # fmt: skip
GUM_LABELS = frozenset((
    "adversative-antithesis", "adversative-concession", "adversative-contrast",
    "attribution-negative", "attribution-positive", "causal-cause", "causal-result",
    "context-background", "context-circumstance", "contingency-condition",
    "elaboration-additional", "elaboration-attribute", "evaluation-comment", "explanation-evidence",
    "explanation-justify", "explanation-motivation", "joint-disjunction", "joint-list",
    "joint-other", "joint-sequence", "mode-manner", "mode-means", "organization-heading",
    "organization-phatic", "organization-preparation", "purpose-attribute", "purpose-goal",
    "restatement-partial", "restatement-repetition", "same-unit", "topic-question",
    "topic-solutionhood",
))  # fmt: skip
# The senses in which Arg2 is the cause, and in which it is the effect.
REASON, RESULT = "Contingency.Cause.Reason", "Contingency.Cause.Result"
# Corpora disagree on which side a plain "cause" or "result" names, but not on these.
SOURCE_IS_CAUSE = {
    f"{kind}-{role}": role == "cause"
    for kind in ("causal", "volitional", "nonvolitional")
    for role in ("cause", "result")
}
# The labels that join equals, in the corpora's languages. A link alone does not show that.
_MULTINUCLEAR = re.compile(
    r"same[-_]?(unit)?|joint.*|.*(mult|-m|-mn|-nn)|(adversative-)?contrast|restatement-repetition"
    r"|list|(inverted-)?sequence|(con|dis)junction|alternation|textual-?organization"
    r"|topic-(change|drift|shift)|topichange|topidrift"
    r"|lista|secuencia|(con|dis)[jy]unción|unión|contraste"
    r"|sekuentzia|(kon|dis)juntzioa|bateratzea|kontrastea"
)


@cache
def _mapping() -> dict[str, str]:
    groups = json.loads(files(__package__).joinpath("labels.json").read_text(encoding="utf-8"))
    return {name: label for label, names in groups.items() for name in (label, *names)}


def _key(label: str) -> str:
    return label.strip().lower()


def spelling_key(label: str) -> str:
    """The same for labels that differ only in case, hyphens, underscores or spaces."""
    return re.sub(r"[-_\s]", "", label.lower())


def resolve_label(label: str, orig_label: str, inventory: Sequence[str]) -> str | None:
    """The inventory's name for a label, if it has one. Of several senses, the first counts."""
    if label in inventory:
        return label
    if _key(label) in ("", "_"):
        return None
    for name in inventory:
        if _key(name) == _key(label):
            return name
    # The 2023 `label` column merges senses that the 17 keep apart, so the finer one comes first.
    for name in (orig_label, label):
        if (unified := _mapping().get(_key(name.split(";")[0]))) in inventory:
            return unified
    return None


def label_of(fine_label: str) -> str | None:
    """The one of the 17, or `same-unit`, that a corpus's own label belongs to."""
    return _mapping().get(_key(fine_label))


def second_level(sense: str | None) -> str:
    """A PDTB sense without its third level, and in lower case: "contingency.cause"."""
    return ".".join(_key(sense or "").split(".")[:2])


def is_multinuclear(name: str) -> bool:
    return _MULTINUCLEAR.fullmatch(_key(name)) is not None


def own_inventory(labels: Iterable[str]) -> list[str]:
    """A corpus's own labels. Of spellings that differ only in case, the commonest stands."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(label.strip() for label in labels).most_common():
        spellings.setdefault(_key(label), label)
    return sorted(label for label in spellings.values() if label not in ("", "_"))
