"""The 17 relation labels of DISRPT 2025, and the organisers' mapping to them (May 2025)."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from ..document import Document

RELATION_LABELS = (
    "alternation", "attribution", "causal", "comment", "concession", "condition", "conjunction",
    "contrast", "elaboration", "explanation", "frame", "mode", "organization", "purpose", "query",
    "reformulation", "temporal",
)  # fmt: skip

# Where a label is, such as "on line 3"; the label as written; and what it became.
Change = tuple[str, str, str | None]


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


def own_inventory(labels: Iterable[str]) -> list[str]:
    """A corpus's own labels. Of spellings that differ only in case, the commonest stands."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(label.strip() for label in labels).most_common():
        spellings.setdefault(_key(label), label)
    return sorted(label for label in spellings.values() if label not in ("", "_"))


def warn_of_changes(source: object, changes: Sequence[Change]) -> None:
    mapped = [f"{old!r} {place} to {new!r}" for place, old, new in changes if new is not None]
    unknown = {old: f"{old!r} {place}" for place, old, new in reversed(changes) if new is None}
    if mapped:
        message = f"{source}: mapped {len(mapped)} of the relation labels, such as {mapped[0]}."
        warnings.warn(message, stacklevel=3)
    if unknown:
        count, examples = len(changes) - len(mapped), ", ".join(sorted(unknown.values())[:10])
        message = (
            f"{source}: the inventory lacks the label of {count} of the relations: {examples}."
        )
        warnings.warn(message, stacklevel=3)


def unify_labels(documents: Iterable[Document], inventory: Sequence[str] = RELATION_LABELS) -> None:
    """Bring relation labels into an inventory, in place. Warnings say what changed, by file."""
    changes: dict[object, list[Change]] = {}
    for document in documents:
        for relation in document.relations:
            row = relation._origin.row if relation._origin else None
            # `orig_label` speaks only for a label that is still the file's.
            finer = row.cells["orig_label"] if row and row.cells["label"] == relation.label else ""
            label = resolve_label(relation.label, finer, inventory)
            if label != relation.label:
                source = row.file.path if row else document.corpus or "The data"
                place = f"on line {row.number}" if row else f"in {document.id}"
                changes.setdefault(source, []).append((place, relation.label, label))
                relation.label = label or relation.label
    for source, found in changes.items():
        warn_of_changes(source, found)
