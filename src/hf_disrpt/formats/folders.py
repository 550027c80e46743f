"""Finding the files in a folder, and reading a file together with those that belong to it."""

import os
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from ..core.document import Document
from .disrpt.rels import read_rels, texts_beside, with_relations
from .io import read
from .kinds import READERS, format_of, input_format
from .pdtb import raw_text_of

# Of a split's files, the first that is there brings what the later ones hold.
_DISRPT_KINDS = ("rels", "conllu", "tok")


def _refuse(error: OSError) -> None:
    raise error


def walk(
    folder: Path, report: Callable[[OSError], object] = _refuse, skip: Collection[Path] = ()
) -> Iterator[Path]:
    """The files that are not hidden, in order. `skip` has resolved paths to leave out."""

    def wanted(parent: str, names: list[str]) -> list[str]:
        # Word and Excel keep a hidden "~$" file beside each one that is open.
        shown = (name for name in names if not name.startswith((".", "~$")))
        return sorted(name for name in shown if Path(parent, name).resolve() not in skip)

    for parent, folders, files in os.walk(folder, onerror=report):
        folders[:] = wanted(parent, folders)
        # Links to folders are not followed, since they can loop. They count as left out.
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from (Path(parent, name) for name in wanted(parent, files) + links)


def annotated_files(
    folder: Path, report: Callable[[OSError], object] = _refuse, skip: Collection[Path] = ()
) -> tuple[list[Path], list[Path]]:
    """The files to give `read_whole`, and those that are left out.

    Treebanks keep a text's units beside its tree, so an `.edus` file yields to one of its name.
    """
    kinds = {path: input_format(path) for path in walk(folder, report, skip)}
    richer = {path.stem.lower() for path, kind in kinds.items() if kind in {*READERS} - {"edus"}}
    kinds |= {p: "" for p, kind in kinds.items() if kind == "edus" and p.stem.lower() in richer}
    present = {(path.parent, path.stem.lower(), kind) for path, kind in kinds.items()}

    def is_brought(path: Path, kind: str) -> bool:
        earlier = _DISRPT_KINDS[: _DISRPT_KINDS.index(kind)] if kind in _DISRPT_KINDS else ()
        return any((path.parent, path.stem.lower(), other) in present for other in earlier)

    raw = {raw_text_of(path) for path, kind in kinds.items() if kind == "pipe"}
    raw |= {path.absolute().with_suffix(".txt") for path, kind in kinds.items() if kind == "ann"}
    return (
        [path for path, kind in kinds.items() if kind in READERS and not is_brought(path, kind)],
        [
            path
            for path, kind in kinds.items()
            if kind not in READERS and path.absolute() not in raw
        ],
    )


def warn_left_out(folder: object, files: Sequence[Path], reason: str) -> None:
    if files:
        message = f"{folder}: left out {len(files)} files, such as {files[0].name}"
        warnings.warn(f"{message}, that {reason}", stacklevel=3)


def read_whole(path: Path, encoding: str = "utf-8") -> list[Document]:
    """As `read`, but a `.rels` file is put on the text of the token file beside it, if any."""
    if format_of(path) == "rels" and (texts := texts_beside(path, encoding)):
        return with_relations(texts, read_rels(path, texts, encoding))
    return read(path, encoding=encoding)
