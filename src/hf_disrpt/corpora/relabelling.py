"""Bringing a corpus's relation labels into an inventory, with a warning for each change."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from ..core.document import Document, is_link
from ..core.labels import RELATION_LABELS, resolve_label
from ..formats.disrpt.rels import source_row

# Where a label is, such as "on line 3"; the label as written; and what it became.
Change = tuple[str, str, str | None]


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
        for relation in filterfalse(is_link, document.relations):
            row = source_row(relation)
            # `orig_label` speaks only for a label that is still the file's.
            is_changed = row and row.cells["label"] != relation.label
            finer = "" if is_changed else relation.fine_label or ""
            label = resolve_label(relation.label, finer, inventory)
            if label != relation.label:
                source = row.file.path if row else document.corpus or "The data"
                place = f"on line {row.number}" if row else f"in {document.id}"
                changes.setdefault(source, []).append((place, relation.label, label))
                relation.label = label or relation.label
    for name, found in changes.items():
        warn_of_changes(name, found)
