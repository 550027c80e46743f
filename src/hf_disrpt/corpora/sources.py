"""Where a corpus's files are: in a local folder, or upstream."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..storage.files import PathLike
from .download import download
from .registry import (
    SPLITS,
    Corpus,
    check_edition,
    find_corpus,
    find_treebank,
    list_corpora,
    unknown_corpus,
)
from .treebanks.copies import Copy, find_copy, how_to_get
from .treebanks.rows import TREEBANK_KINDS

KINDS = ("conllu", "tok", "rels")  # those of DISRPT's files
ALL_KINDS = (*KINDS, *TREEBANK_KINDS)


@dataclass(frozen=True)
class Source:
    """One corpus in DISRPT's files.

    `known` is None for a user's own, and `folder` is None for a download.
    """

    name: str
    edition: int
    known: Corpus | None
    folder: Path | None
    revision: str | None = None
    cache_dir: PathLike | None = None
    _fetched: dict[str, Path | None] = field(default_factory=dict, compare=False, repr=False)

    @property
    def kinds(self) -> Sequence[str]:
        return KINDS

    def treebank_for(self, split: str, kind: str | None = None) -> Copy | None:
        """The treebank, if it is what gives this split."""
        return None

    def credits(self) -> list[Corpus]:
        """The registry's entry for each set of files that is used."""
        return [self.known] if self.known else []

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


@dataclass(frozen=True, kw_only=True)
class TreebankSource(Source):
    """A corpus from its authors' own files, except for the splits that `disrpt` has."""

    treebank: Copy
    disrpt: Source | None

    @property
    def kinds(self) -> Sequence[str]:
        return [k for k in ALL_KINDS if k in self.treebank.kinds or (self.disrpt and k in KINDS)]

    def treebank_for(self, split: str, kind: str | None = None) -> Copy | None:
        # A split is never part DISRPT's and part the treebank's: their words differ.
        is_taken = kind not in TREEBANK_KINDS and self.disrpt and _has_split(self.disrpt, split)
        return None if is_taken else self.treebank

    def credits(self) -> list[Corpus]:
        return [*(self.disrpt.credits() if self.disrpt else ()), self.treebank.corpus]

    def file(self, split: str, kind: str) -> Path | None:
        if self.disrpt and not self.treebank_for(split, kind):
            return self.disrpt.file(split, kind)
        return self.treebank.file(split, kind)

    def splits(self, kind: str) -> Sequence[str]:
        if self.disrpt and kind in KINDS:
            return self.disrpt.splits(kind)
        return self.treebank.corpus.splits if kind in self.treebank.kinds else ()

    def __str__(self) -> str:
        return f"{self.disrpt} with {self.treebank}" if self.disrpt else str(self.treebank)


def _has_split(source: Source, split: str) -> bool:
    return source.folder is None or any(source.file(split, kind) for kind in KINDS)


def find_source(
    name: PathLike,
    edition: int = 2025,
    data: PathLike | None = None,
    *,
    revision: str | None = None,
    cache_dir: PathLike | None = None,
    treebanks: bool = False,
) -> Source:
    """`name` is a corpus of the registry, a folder under `data`, or the path of a corpus folder.

    A treebank under `data` is used. One is downloaded only with `treebanks`, or if DISRPT has no
    corpus of that name.
    """
    edition = check_edition(edition)
    known, corpus = find_corpus(str(name), edition), find_treebank(str(name), edition)
    if not (corpus and isinstance(name, str)) or (data and revision):
        return _disrpt_source(name, edition, data, revision, cache_dir)
    given = None if revision else _given_folder(data)
    if known is corpus and _is_own(name, given, edition):
        return _disrpt_source(name, edition, data, revision, cache_dir)
    if given is None:
        copy = Copy(corpus, None, cache_dir)
        if known is corpus:
            return _with_treebank(None, copy)
        disrpt = _disrpt_source(name, edition, data, revision, cache_dir)
        return _with_treebank(disrpt, copy) if treebanks else disrpt
    root = _corpora_folder(given, edition)
    local = find_copy(corpus, given, cache_dir, has_corpora=bool(_corpora_in(root)))
    is_there = root.name == corpus.name or _child(root, corpus.name)
    if local and not is_there:
        return _with_treebank(None, local)
    if known is corpus and not is_there:
        raise FileNotFoundError(f"{given} lacks {corpus.name}. {how_to_get(corpus)}")
    disrpt = _disrpt_source(name, edition, data, revision, cache_dir)
    is_wanted = local and (treebanks or local.annotated_files())
    return _with_treebank(disrpt, local) if local and is_wanted else disrpt


def _is_own(name: str, given: Path | None, edition: int) -> bool:
    """Whether the user has DISRPT files of this name, which come before a treebank's."""
    near = _corpora_in(_corpora_folder(given, edition)) if given else []
    return name.lower() in map(str.lower, near) or _is_corpus(Path(name))


def _in_disrpt(name: str, edition: int) -> Corpus | None:
    known = find_corpus(name, edition)
    return None if known and known.treebank else known


def _with_treebank(disrpt: Source | None, copy: Copy) -> Source:
    """Its `known` has the licence of all the files that it can give, for `publish` to go by."""
    known = copy.corpus
    if disrpt is None or disrpt.known is None:
        return TreebankSource(known.name, 2025, known, None, treebank=copy, disrpt=None)
    adds_a_split = not all(_has_split(disrpt, split) for split in known.splits)
    if not adds_a_split and not set(copy.kinds) & set(TREEBANK_KINDS):
        return disrpt
    licence = disrpt.known.licence
    if licence != known.licence:
        licence = f"mixed: {licence} in DISRPT, and {known.licence} in the treebank"
    known = replace(disrpt.known, licence=licence)
    return TreebankSource(
        known.name, 2025, known, disrpt.folder, disrpt.revision, treebank=copy, disrpt=disrpt
    )


def check_kind(source: Source, kind: str) -> None:
    if kind not in ALL_KINDS:
        raise ValueError(f"The kind is one of {', '.join(ALL_KINDS)}, not {kind!r}.")
    if kind in source.kinds:
        return
    corpus = find_treebank(source.name, source.edition)
    if corpus and corpus.treebank and kind in corpus.treebank.kinds:
        raise FileNotFoundError(f"{source} has only DISRPT's files. {how_to_get(corpus)}")
    kinds = ", ".join(source.kinds)
    raise ValueError(f"{source} has no kind {kind!r}. Choose from {kinds}, with kind=.")


def _disrpt_source(
    name: PathLike,
    edition: int,
    data: PathLike | None,
    revision: str | None,
    cache_dir: PathLike | None,
) -> Source:
    if isinstance(name, os.PathLike) or Path(name).name != name:
        folder = Path(name).expanduser().absolute()
        if not folder.is_dir():
            raise FileNotFoundError(f"{name}: no such folder.")
        return Source(folder.name, edition, _in_disrpt(folder.name, edition), folder)
    known = _in_disrpt(name, edition)
    if data and revision:
        raise ValueError("A revision is for downloads. Give data or revision, not both.")
    if revision or (given := _given_folder(data)) is None:
        if known:
            return Source(known.name, edition, known, None, revision, cache_dir)
        if _is_corpus(Path(name)):
            return find_source(Path(name), edition)
        raise unknown_corpus(name, edition)
    root = _corpora_folder(given, edition)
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
    raise unknown_corpus(name, edition, _corpora_in(root))


def find_sources(
    names: Sequence[str],
    edition: int,
    data: PathLike | None,
    revision: str | None = None,
    *,
    treebanks: bool = False,
) -> list[Source]:
    """The named corpora, or else all that the folder or upstream has."""
    others = list_corpora(edition, treebanks=True)
    given = None if revision else _given_folder(data)
    if not names and given is None:
        names = [corpus.name for corpus in list_corpora(edition) + (others if treebanks else [])]
    elif not names and given is not None:
        root = _corpora_folder(given, edition)
        own = _corpora_in(root)
        copies = (find_copy(corpus, given, None, has_corpora=bool(own)) for corpus in others)
        names = own + [copy.corpus.name for copy in copies if copy and copy.annotated_files()]
        if not names:
            raise FileNotFoundError(f"{root} has no corpus of the {edition} edition.")
    sources = (
        find_source(name, edition, data, revision=revision, treebanks=treebanks) for name in names
    )
    return list({source.name: source for source in sources}.values())


def _given_folder(data: PathLike | None) -> Path | None:
    data = data or os.environ.get("DISRPT_DATA")
    if not data:
        return None
    root = Path(data).expanduser().absolute()
    if not root.is_dir():
        raise FileNotFoundError(f"{data}: no such folder.")
    return root


def _corpora_folder(root: Path, edition: int) -> Path:
    """`root` is an upstream clone, its `data` folder, or a folder with one clone an edition.

    Any of these can be called `disrpt`, and lie beside `treebanks`.
    """
    folder = root
    for step in (str(edition), "data"):
        if (folder / step).is_dir():
            folder /= step
    has_both = (root / "disrpt").is_dir() and (root / "treebanks").is_dir()
    if has_both and not _corpora_in(folder):
        return _corpora_folder(root / "disrpt", edition)
    return folder


def _check_edition_of(folder: Path, edition: int) -> None:
    if rels := next(folder.glob("*.rels"), None):
        with rels.open("rb") as file:
            header = file.readline().lower()
        found = 2025 if b"rel_type" in header else 2023
        if b"unit1_toks" in header and found != edition:
            message = f"{folder} has files in the format of {found}, but is read as {edition}."
            warnings.warn(f"{message} Choose the edition with edition= or --edition.", stacklevel=5)


def _child(folder: Path, name: str) -> Path | None:
    if (folder / name).exists():
        return folder / name
    return next((path for path in folder.iterdir() if path.name.lower() == name.lower()), None)


def _corpora_in(root: Path) -> list[str]:
    return [path.name for path in (root, *sorted(root.iterdir())) if _is_corpus(path)]


def _is_corpus(folder: Path) -> bool:
    names = {f"{folder.name}_{split}.{kind}".lower() for split in SPLITS for kind in KINDS}
    is_readable = os.access(folder, os.R_OK) and folder.is_dir()  # a disk's lost+found is not
    return is_readable and any(path.name.lower() in names for path in folder.iterdir())
