"""Where a corpus's files are: in a local folder, or upstream."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..files import PathLike
from ..registry import SPLITS, Corpus, check_edition, find_corpus, list_corpora, unknown_corpus
from .download import download

KINDS = ("conllu", "tok", "rels")


@dataclass(frozen=True)
class Source:
    """One corpus. `known` is None for a user's own, and `folder` is None for a download."""

    name: str
    edition: int
    known: Corpus | None
    folder: Path | None
    revision: str | None = None
    cache_dir: PathLike | None = None
    _fetched: dict[str, Path | None] = field(default_factory=dict, compare=False, repr=False)

    def file(self, split: str, kind: str) -> Path | None:
        name = f"{self.name}_{split}.{kind}"
        if self.folder is not None:
            return _child(self.folder, name)
        if split not in self.splits(kind):
            return None
        if name not in self._fetched:
            self._fetched[name] = download(
                self.name, name, self.edition, self.revision, self.cache_dir
            )
        return self._fetched[name]

    def files(self, kind: str) -> dict[str, Path]:
        """The splits that are there."""
        return {split: path for split in SPLITS if (path := self.file(split, kind))}

    def splits(self, kind: str) -> Sequence[str]:
        """The splits that the full release has."""
        if self.known is None or (kind == "rels" and "relations" not in self.known.tasks):
            return ()
        return self.known.splits

    def __str__(self) -> str:
        upstream = f"{self.name} at revision {self.revision}" if self.revision else self.name
        return str(self.folder) if self.folder else f"Upstream's {upstream}"


def find_source(
    name: PathLike,
    edition: int = 2025,
    data: PathLike | None = None,
    *,
    revision: str | None = None,
    cache_dir: PathLike | None = None,
) -> Source:
    """`name` is a corpus of the registry, a folder under `data`, or the path of a corpus folder."""
    edition = check_edition(edition)
    if isinstance(name, os.PathLike) or Path(name).name != name:
        folder = Path(name).expanduser().absolute()
        if not folder.is_dir():
            raise FileNotFoundError(f"{name}: no such folder.")
        return Source(folder.name, edition, find_corpus(folder.name, edition), folder)
    known = find_corpus(name, edition)
    if data and revision:
        raise ValueError("A revision is for downloads. Give data or revision, not both.")
    root = None if revision else corpora_folder(data, edition)
    if root is None:
        if known:
            return Source(known.name, edition, known, None, revision, cache_dir)
        if _is_corpus(Path(name)):
            return find_source(Path(name), edition)
        raise unknown_corpus(name, edition)
    wanted = known.name if known else name
    if found := root if root.name == wanted else _child(root, wanted):
        if known:
            _check_edition_of(found, edition)
        return Source(known.name if known else found.name, edition, known, found)
    if known:
        advice = f" For its {name}, choose the 2023 edition." if _child(root, name) else ""
        raise FileNotFoundError(f"{root} has no folder {known.name}.{advice}")
    if _is_corpus(Path(name)):
        return find_source(Path(name), edition)
    raise unknown_corpus(name, edition, (path.name for path in root.iterdir() if _is_corpus(path)))


def find_sources(
    names: Sequence[str], edition: int, data: PathLike | None, revision: str | None = None
) -> list[Source]:
    """The named corpora, or else all that the folder or upstream has."""
    root = None if revision else corpora_folder(data, check_edition(edition))
    if not names and root is None:
        names = [corpus.name for corpus in list_corpora(edition)]
    elif not names and root is not None:
        names = [path.name for path in (root, *sorted(root.iterdir())) if _is_corpus(path)]
        if not names:
            raise FileNotFoundError(f"{root} has no corpus of the {edition} edition.")
    sources = (find_source(name, edition, data, revision=revision) for name in names)
    return list({source.name: source for source in sources}.values())


def corpora_folder(data: PathLike | None, edition: int) -> Path | None:
    """`data` is an upstream clone, its `data` folder, or a folder with one clone an edition."""
    data = data or os.environ.get("DISRPT_DATA")
    if not data:
        return None
    root = Path(data).expanduser().absolute()
    if not root.is_dir():
        raise FileNotFoundError(f"{data}: no such folder.")
    for step in (str(edition), "data"):
        if (root / step).is_dir():
            root /= step
    return root


def _check_edition_of(folder: Path, edition: int) -> None:
    if rels := next(folder.glob("*.rels"), None):
        with rels.open("rb") as file:
            header = file.readline().lower()
        found = 2025 if b"rel_type" in header else 2023
        if b"unit1_toks" in header and found != edition:
            message = f"{folder} has files in the format of {found}, but is read as {edition}."
            warnings.warn(f"{message} Choose the edition with edition= or --edition.", stacklevel=4)


def _child(folder: Path, name: str) -> Path | None:
    if (folder / name).exists():
        return folder / name
    return next((path for path in folder.iterdir() if path.name.lower() == name.lower()), None)


def _is_corpus(folder: Path) -> bool:
    names = {f"{folder.name}_{split}.{kind}".lower() for split in SPLITS for kind in KINDS}
    return folder.is_dir() and any(path.name.lower() in names for path in folder.iterdir())
