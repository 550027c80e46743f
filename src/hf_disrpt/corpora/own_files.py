"""A folder of someone's own annotations, checked and divided for tuning."""

import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from zlib import crc32

from ..core.document import SAME_UNIT, Document, is_link
from ..core.labels import label_of, own_inventory, spelling_key
from ..formats.disrpt.tokens import labelled_tasks
from ..formats.folders import annotated_files, read_whole, warn_left_out
from ..formats.rst.rs3 import declared_relations

_SPLIT = re.compile(r"(?:.*[_.-])?(train|dev|test)", re.IGNORECASE)
_DEV_SHARE = 0.2
# Headers of one project differ a little. A shorter list may be just the names that a text uses.
_WHOLE_INVENTORY, _LEAST_SHARED = 12, 0.75


def read_own_files(
    folder: Path, encoding: str = "utf-8", skip: Collection[Path] = ()
) -> tuple[list[Document], list[Document]]:
    """The train and dev documents. Test files are not opened, nor the resolved paths of `skip`."""
    splits = {path: _split_of(path.relative_to(folder)) for path in _files_in(folder, skip)}
    tests = [path for path, split in splits.items() if split == "test"]
    warn_left_out(folder, tests, "are named as test data.")
    found = {path: _read(path, encoding) for path, split in splits.items() if split != "test"}
    train = [d for path, own in found.items() if splits[path] != "dev" for d in own]
    dev = [d for path, own in found.items() if splits[path] == "dev" for d in own]
    if not train:
        raise ValueError(f"{folder} has only dev or test files, and none to train on.")
    _check_names(found)
    _check_inventories(found)
    _unify_spellings([*train, *dev])
    return (train, dev) if dev else _divided(train, folder)


def _files_in(folder: Path, skip: Collection[Path]) -> list[Path]:
    files, others = annotated_files(folder, skip=skip)
    if not files:
        raise FileNotFoundError(f"{folder} has no .rs3, .rs4, .conllu, .tok or .rels files.")
    warn_left_out(folder, others, "add no annotations.")
    return files


def _split_of(path: Path) -> str | None:
    """By the end of the file's name, as in `news_dev.rels`, or else of a folder's."""
    named = (_SPLIT.fullmatch(name) for name in (path.stem, *reversed(path.parent.parts)))
    return next((match[1].lower() for match in named if match), None)


def _read(path: Path, encoding: str) -> list[Document]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*belong to none of DISRPT's 17")  # they need not
        documents = read_whole(path, encoding)
    if not any(d.edus or d.connectives or d.relations or labelled_tasks([d]) for d in documents):
        raise ValueError(f"{path} marks no units, connectives or relations.")
    # A file of segments alone has no tree to learn, and its header is only the editor's default.
    documents = [
        replace(d, tree=None, _origin=None) if d.tree and not d.relations else d for d in documents
    ]
    # Without a corpus as a hint, what is learnt becomes the model's usual answer.
    return [replace(d, id=path.stem if d.id is None else d.id, corpus=None) for d in documents]


def _check_names(found: Mapping[Path, list[Document]]) -> None:
    seen: dict[str, Path] = {}
    for path, documents in found.items():
        for name in (str(document.id) for document in documents):
            if name in seen:
                places = path if seen[name] == path else f"{seen[name]} and {path}"
                raise ValueError(f"Two documents are named {name!r}, in {places}. Keep one.")
            seen[name] = path


def _names_in(documents: Collection[Document]) -> dict[str, str]:
    """The relations that documents declare or else use, by their spelling keys."""
    declared = {name for document in documents for name, _ in declared_relations(document)}
    used = {r.label for document in documents for r in document.relations}
    names = (name for name in declared or used if label_of(name) != SAME_UNIT)
    return {key: name for name in names if (key := spelling_key(name))}


def _check_inventories(found: Mapping[Path, list[Document]]) -> None:
    """Every file must share most of its names with the largest inventory, or with its like."""
    _check_variants(found)
    rest = {path: _names_in(documents) for path, documents in found.items()}
    largest = max(rest, key=lambda path: len(rest[path]))
    known = set(rest[largest])

    def fits(names: Mapping[str, str]) -> bool:
        least = _LEAST_SHARED * len(names) if len(names) >= _WHOLE_INVENTORY else len(names) > 1
        return len(names.keys() & known) >= least

    while alike := [path for path, names in rest.items() if fits(names)]:
        known.update(*map(rest.pop, alike))
    for path, names in rest.items():
        examples = ", ".join(sorted(names[key] for key in names.keys() - known)[:5])
        raise ValueError(
            f"The files mix inventories of relations: {path} has names that {largest} lacks, such "
            f"as {examples}. Train on one inventory, or give the files the same header."
        )


def _check_variants(found: Mapping[Path, list[Document]]) -> None:
    """Two headers are variants if each one's files use a name that the other does not declare."""
    used: dict[frozenset[str], dict[str, tuple[str, Path]]] = {}
    for path, documents in found.items():
        if len(header := frozenset(_names_in(documents))) >= _WHOLE_INVENTORY and any(
            map(declared_relations, documents)
        ):
            names = (
                r.fine_label or r.label for d in documents for r in d.relations if not is_link(r)
            )
            used.setdefault(header, {}).update({spelling_key(name): (name, path) for name in names})
    for one, other in combinations(used, 2):
        ours, theirs = used[one].keys() - other, used[other].keys() - one
        if ours and theirs:
            (name, path), (other_name, other_path) = used[one][min(ours)], used[other][min(theirs)]
            raise ValueError(
                f"The files mix two variants of an inventory: only {path} has {name}, and only "
                f"{other_path} has {other_name}. Give the files the same header."
            )
        # Someone may have added a relation on the way, so this is no proof of two variants.
        if ours or theirs:
            name, path = used[one if ours else other][min(ours or theirs)]
            lack = f"{path} uses {name}, which the headers of other files lack"
            warnings.warn(f"{lack}. They may follow two variants of an inventory.", stacklevel=2)


def _unify_spellings(documents: list[Document]) -> None:
    """Of names that differ only in case, the commonest stands."""
    nodes = [node for d in documents if d.tree for node in d.tree.walk()]
    labelled = [*(relation for d in documents for relation in d.relations), *nodes]
    for field in ("label", "fine_label"):
        names = own_inventory(filter(None, (getattr(item, field) for item in labelled)))
        usual = {name.lower(): name for name in names}
        for item in labelled:
            if name := getattr(item, field):
                setattr(item, field, usual.get(name.strip().lower(), name))


def _divided(documents: list[Document], folder: Path) -> tuple[list[Document], list[Document]]:
    """A fixed fifth of the texts are dev. Two annotations of one text stay together.

    It is a fifth of those with each kind of label, so that all that is learnt is also scored.
    """
    keys = [crc32("".join(d.text.split()).encode(errors="replace")) for d in documents]
    if len(set(keys)) < 2:
        raise ValueError(f"{folder} has one text. Tuning needs another, to be scored on.")
    pairs, kinds = list(zip(documents, keys, strict=True)), dict[object, set[int]]()
    for d, key in pairs:
        kinds.setdefault((bool(d.edus), bool(d.relations), d.masked), set()).add(key)
    groups = [texts for texts in kinds.values() if len(texts) > 1] or [set(keys)]
    dev = {key for own in groups for key in sorted(own)[: max(1, round(_DEV_SHARE * len(own)))]}
    return [d for d, key in pairs if key not in dev], [d for d, key in pairs if key in dev]
