"""The 17 relation labels of DISRPT 2025, and the organisers' mapping to them (May 2025)."""

import json
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from ..document import Document

RELATION_LABELS = (
    "alternation", "attribution", "causal", "comment", "concession", "condition", "conjunction",
    "contrast", "elaboration", "explanation", "frame", "mode", "organization", "purpose", "query",
    "reformulation", "temporal",
)  # fmt: skip


@cache
def _mapping() -> dict[str, str]:
    groups = json.loads(files(__package__).joinpath("labels.json").read_text(encoding="utf-8"))
    return {name: label for label, names in groups.items() for name in (label, *names)}


def unified_label(label: str) -> str | None:
    """Which of the 17 a corpus's own label stands for. Of several senses, the first counts."""
    return _mapping().get(label.split(";")[0].strip().lower())


def unify_labels(documents: Iterable[Document], inventory: Sequence[str] = RELATION_LABELS) -> None:
    """Bring relation labels into an inventory, in place. One warning a file says what changed."""
    mapped: dict[str, list[str]] = {}
    unknown: dict[str, list[str]] = {}
    by_case = {label.lower(): label for label in inventory}
    for document in documents:
        for relation in document.relations:
            if relation.label in inventory:
                continue
            row = relation._origin.row if relation._origin else None
            source = str(row.file.path) if row else f"Document {document.id!r}"
            example = f"{relation.label!r}" + (f" on line {row.number}" if row else "")
            label = by_case.get(relation.label.strip().lower()) or unified_label(relation.label)
            if row and label is None:  # the 2023 `label` column shortens some names
                label = unified_label(row.cells["orig_label"])
            if label is not None and label in inventory:
                mapped.setdefault(source, []).append(f"{example} to {label!r}")
                relation.label = label
            else:
                unknown.setdefault(source, []).append(example)
    for source, examples in mapped.items():
        message = f"{source}: mapped {len(examples)} relation labels, such as {examples[0]}."
        warnings.warn(message, stacklevel=2)
    for source, examples in unknown.items():
        message = f"{source}: {len(examples)} relation labels are not in the inventory"
        warnings.warn(f"{message}: {', '.join(examples[:5])}.", stacklevel=2)
