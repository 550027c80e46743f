"""Writing parses for annotators: a folder with a file for each document."""

import os
import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from ..core.document import Document
from ..formats.kinds import WRITERS
from ..storage.files import write_text
from .inputs import Report


def is_folder(output: Path) -> bool:
    return output.is_dir() or not (output.suffix or output.exists())


def safe_name(document: Document) -> str:
    """An id is the user's text, and must not lead out of the folder."""
    name = "" if document.id is None else str(document.id)
    return re.sub(r"[^\w .+-]", "_", name).strip(". ")[-60:]


def distinct(target: Path, folder: Path, taken: dict[str, Path]) -> Path:
    """rstWeb knows a file by its name alone, and replaces an earlier one of that name."""
    name = target.name
    if target.suffix in (".rs3", ".rs4"):
        numbered = (f"{target.stem}-{number}{target.suffix}" for number in count(2))
        names = chain([name, "-".join(target.relative_to(folder).parts)], numbered)
        name = next(
            n for n in names if taken.setdefault(n.casefold(), target.parent) == target.parent
        )
    return target.with_name(name)


def write_tree_files(
    documents: Iterable[Document], folder: Path, kind: str, inputs: Sequence[str], report: Report
) -> None:
    """A file that is already there stays, since someone may have corrected it."""
    written, kept, taken = dict[str, object](), list[Path](), dict[str, Path]()
    for number, document in enumerate(documents, start=1):
        target = distinct(folder / f"{_name(document, inputs) or number}.{kind}", folder, taken)
        source = f"Text {number}" if document.id is None else document.id
        # Some disks do not tell upper from lower case.
        if (key := str(target).casefold()) in written:
            report(ValueError(f"{source} and {written[key]} would both be {target}. Rename one."))
        elif not document.edus:
            warnings.warn(f"{source} has no text, so it gets no file.", stacklevel=2)
        else:
            written[key], text = source, "".join(WRITERS[kind]([document]))
            if not target.exists():
                write_text([text], target)
            elif target.read_bytes() != text.encode():
                kept.append(target)
    if kept:
        message = f"Kept {len(kept)} files that were there and differ from the new parses"
        warnings.warn(f"{message}, such as {kept[0]}. Delete any to replace.", stacklevel=2)


def _name(document: Document, inputs: Sequence[str]) -> str:
    """A file's own name, in the same subfolder as it was in its input. Any other gets its id."""
    if isinstance(document.id, str) and os.path.isfile(document.id):  # noqa: PTH113, never raises
        path = Path(document.id)
        for given in filter(path.is_relative_to, inputs):
            if ".." not in (within := path.relative_to(given)).parts:
                return str(within.with_name(path.stem)) if within.name else path.stem
    return safe_name(document)
