"""Finding a corpus's files, in a local folder or upstream, and reading a split from them."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..core.document import Document
from ..formats.disrpt.rels import read_rels, with_relations
from ..formats.disrpt.tokens import read_tokens
from ..storage.files import PathLike
from .download import download
from .records import TREEBANK_KINDS
from .registry import (
    SPLITS,
    Corpus,
    check_edition,
    find_corpus,
    find_treebank,
    list_corpora,
    masking_notice,
    unknown_corpus,
)
from .treebanks.copies import Copy, find_copy, how_to_get

KINDS = ("conllu", "tok", "rels")  # those of DISRPT's files
ALL_KINDS = (*KINDS, *TREEBANK_KINDS)


@dataclass(frozen=True)
class Source:
    """One corpus in DISRPT's files, and in its `treebank` for the splits and kinds that they lack.

    `entry` describes DISRPT's files, and is None for a user's own and for a treebank alone.
    With an entry and no `folder`, they are downloaded.
    """

    name: str
    edition: int
    entry: Corpus | None = None
    folder: Path | None = None
    revision: str | None = None
    cache_dir: PathLike | None = None
    treebank: Copy | None = None
    _fetched: dict[str, Path | None] = field(default_factory=dict, compare=False, repr=False)

    @property
    def kinds(self) -> Sequence[str]:
        if self.treebank is None:
            return KINDS
        return [k for k in ALL_KINDS if k in self.treebank.kinds or (self.entry and k in KINDS)]

    @property
    def known(self) -> Corpus | None:
        """The registry's entry, with the licence of all the files, for `publish` to go by."""
        if not (credits := self.credits()):
            return None
        first, last = credits[0].licence, credits[-1].licence
        mixed = f"mixed: {first} in DISRPT, and {last} in the treebank"
        return credits[0] if first == last else replace(credits[0], licence=mixed)

    def credits(self) -> list[Corpus]:
        """The registry's entry for each set of files that is used."""
        return list(filter(None, [self.entry, self.treebank.corpus if self.treebank else None]))

    def treebank_for(self, split: str, kind: str | None = None) -> Copy | None:
        """The treebank, if it is what gives this split."""
        # A split is never part DISRPT's and part the treebank's: their words differ.
        is_taken = self.treebank and kind not in TREEBANK_KINDS and self._in_disrpt(split)
        return None if is_taken else self.treebank

    def _in_disrpt(self, split: str) -> bool:
        if self.folder is None:
            return self.entry is not None
        return any(_child(self.folder, f"{self.name}_{split}.{kind}") for kind in KINDS)

    def file(self, split: str, kind: str) -> Path | None:
        if treebank := self.treebank_for(split, kind):
            return treebank.file(split, kind)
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
        if self.entry and kind in KINDS:
            return self.entry.splits if kind != "rels" or "relations" in self.entry.tasks else ()
        return self.treebank.corpus.splits if self.treebank and kind in self.treebank.kinds else ()

    def __str__(self) -> str:
        upstream = f"{self.name} at revision {self.revision}" if self.revision else self.name
        disrpt = self.folder or (self.entry and f"Upstream's {upstream}")
        return " with ".join(str(part) for part in (disrpt, self.treebank) if part)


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
    if isinstance(name, os.PathLike) or Path(name).name != name:
        path = Path(name).expanduser().absolute()
        if not path.is_dir():
            raise FileNotFoundError(f"{name}: no such folder.")
        return Source(path.name, edition, _disrpt_entry(path.name, edition), path)
    if data and revision:
        raise ValueError("A revision is for downloads. Give data or revision, not both.")
    entry, given = _disrpt_entry(name, edition), None if revision else _given_folder(data)
    root = _corpora_folder(given, edition) if given else None
    wanted = entry.name if entry else name
    folder = root if root is None or root.name == wanted else _child(root, wanted)
    # The user's own files of a name that DISRPT lacks come before a treebank's.
    is_own = not entry and any(map(_is_corpus, filter(None, [folder, Path(name)])))
    corpus = None if is_own else find_treebank(name, edition)
    if corpus and given and root:
        copy = find_copy(corpus, given, cache_dir, has_corpora=bool(_corpora_in(root)))
    else:
        copy = Copy(corpus, None, cache_dir) if corpus else None

    if entry and (folder or not given):
        if folder:
            _check_edition_of(folder, edition)
        disrpt = Source(entry.name, edition, entry, folder, revision, cache_dir)
        if copy and (treebanks or (given and copy.annotated_files())):
            both = replace(disrpt, treebank=copy)
            if any(both.treebank_for(s, kind) for s in copy.corpus.splits for kind in copy.kinds):
                return both
        return disrpt
    if copy:
        return Source(copy.corpus.name, edition, treebank=copy)
    if folder:
        return Source(folder.name, edition, None, folder)
    if is_own:
        return find_source(Path(name), edition)
    if root and entry:
        advice = f" For its {name}, choose the 2023 edition." if _child(root, name) else ""
        raise FileNotFoundError(f"{root} has no folder {entry.name}.{advice}")
    if corpus:
        raise FileNotFoundError(f"{given} lacks {corpus.name}. {how_to_get(corpus)}")
    raise unknown_corpus(name, edition, _corpora_in(root) if root else ())


def _disrpt_entry(name: str, edition: int) -> Corpus | None:
    known = find_corpus(name, edition)
    return None if known and known.treebank else known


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
            warnings.warn(f"{message} Choose the edition with edition= or --edition.", stacklevel=4)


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


def read_corpus(
    name: PathLike,
    split: str,
    *,
    edition: int = 2025,
    data: PathLike | None = None,
    revision: str | None = None,
    kind: str | None = None,
) -> list[Document]:
    """One split as documents that hold every layer its files give. Labels are as written.

    The files are DISRPT's where it has the split, and else the treebank's. With `kind="tree"` or
    `kind="arguments"`, they are always the treebank's, which alone has RST trees, and connectives
    with their senses and arguments. The other arguments are those of `load_corpus`.

    Example:
        >>> document = read_corpus("eng.erst.gum", "dev")[0]
        >>> document.corpus, bool(document.edus and document.relations)
        ('eng.erst.gum', True)
    """
    source = find_source(name, edition, data, revision=revision, treebanks=kind in TREEBANK_KINDS)
    if kind is not None:
        check_kind(source, kind)
    if documents := read_split(source, split, kind):
        if notice := masking_notice(documents, source.name):
            warnings.warn(notice, stacklevel=2)
        return documents
    if treebank := source.treebank_for(split, kind):
        raise FileNotFoundError(f"{treebank} has no {split} documents.")
    raise FileNotFoundError(f"{source} has no {source.name}_{split}.conllu, .tok or .rels.")


def read_split(source: Source, split: str, kind: str | None = None) -> list[Document]:
    """The same, but empty where the split is absent."""
    if treebank := source.treebank_for(split, kind):
        return treebank.documents(split)
    tokens = source.file(split, "conllu") or source.file(split, "tok")
    documents = read_tokens(tokens) if tokens else []
    if rels := source.file(split, "rels"):
        documents = with_relations(documents, read_rels(rels, documents))
    for document in documents:
        document.corpus = source.name
    return documents
