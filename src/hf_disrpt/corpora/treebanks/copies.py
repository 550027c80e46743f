"""One corpus in a copy of its treebank: finding the copy, and reading a split from it."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...core.document import Document
from ...formats.io import render
from ...storage.files import PathLike, write_text
from ..download import cache_folder, downloaded, unpacked
from ..records import TREEBANK_KINDS, document_record
from ..registry import Corpus, Treebank, list_corpora
from .companions import Companions, compiled, matching, name_of
from .layouts import LAYOUTS, WANTED, ZIP, split_of


class Copy:
    """`folder` is None for a download, which starts only when a file is needed."""

    def __init__(self, corpus: Corpus, folder: Path | None, cache_dir: PathLike | None) -> None:
        self.corpus, self.folder, self.cache_dir = corpus, folder, cache_dir
        self.treebank, self.layout = _treebank_of(corpus), LAYOUTS[corpus.name]
        self.kinds = self.treebank.kinds
        # One reading of a collection serves all its splits, each once: callers may change them.
        self._unclaimed: dict[str, list[Document]] = {}
        self._converted: dict[str, list[Document]] = {}
        self._files: dict[tuple[str, str], Path] = {}

    def documents(self, split: str) -> list[Document]:
        if split not in self.corpus.splits:
            return []
        name = self.corpus.name
        if not (files := self.annotated_files()):
            expected = f"Their paths should end in {self.layout.files} (a regular expression)."
            raise FileNotFoundError(f"{self}: no files of the corpus were found. {expected}")
        if self.layout.is_collection:
            if split not in self._unclaimed:
                self._unclaimed = {split: [] for split in self.corpus.splits}
                for document in (d for path in files.values() for d in self.layout.read(path)):
                    own = split_of(name, str(document.id))
                    self._unclaimed.setdefault(own, []).append(document)
            documents = self._unclaimed.pop(split)
        else:
            documents = list(self._read(self.files_of(split)))
        for document in documents:
            document.corpus = name
        return documents

    def _read(self, files: dict[str, Path]) -> Iterator[Document]:
        companions = Companions(self.paths)
        for key, path in files.items():
            try:
                document = self.layout.document(path, companions)
            except ValueError as error:  # it names the file and the cause
                warnings.warn(f"Left out of {self.corpus.name}: {error}", stacklevel=2)
            else:
                document.id = key
                yield document

    def annotated_files(self) -> dict[str, Path]:
        return matching(self.paths, self.layout.files)

    def files_of(self, split: str) -> dict[str, Path]:
        """For a corpus that has a file for each document."""
        files = self.annotated_files().items()
        return {key: p for key, p in files if split_of(self.corpus.name, name_of(p)) == split}

    @cached_property
    def paths(self) -> list[Path]:
        paths = _paths_in(self.folder or downloaded(self.treebank, self.cache_dir))
        if not matching(paths, self.layout.files):
            archives = [path for path in paths if compiled(ZIP).search(path.name)]
            paths += [p for a in archives for p in _paths_in(unpacked(a, self.cache_dir))]
        return paths

    def file(self, split: str, kind: str) -> Path | None:
        """The split as a file in the cache, in DISRPT's format where that has the kind."""
        if kind not in self.kinds:
            return None
        if split not in self._converted:
            self._converted[split] = self.documents(split)
        if (documents := self._converted[split]) and (split, kind) not in self._files:
            if kind in TREEBANK_KINDS:
                text = "".join(json.dumps(document_record(d, kind)) + "\n" for d in documents)
            else:
                text = render(documents, format=kind)
            digest = hashlib.sha256(text.encode()).hexdigest()[:16]
            folder = cache_folder(self.cache_dir) / "treebanks" / "converted" / digest
            path = self._files[split, kind] = folder / f"{self.corpus.name}_{split}.{kind}"
            if not path.is_file():
                write_text([text], path)
        return self._files.get((split, kind))

    def __str__(self) -> str:
        place = self.folder or f"{self.treebank.repository} at {self.treebank.commit}"
        return f"{self.corpus.name} in {place}"


def find_copy(
    corpus: Corpus, root: Path, cache_dir: PathLike | None, *, has_corpora: bool
) -> Copy | None:
    """The treebank is a folder in `treebanks`, with its own name or that of its repository.

    Unless `root` `has_corpora` in DISRPT's format, it can also be such a folder in `root`, or
    `root` itself, under any name.
    """
    parents = [root / "treebanks", root / "disrpt/treebanks", *([] if has_corpora else [root])]
    folders = [f for parent in parents for f in sorted(parent.glob("*/"))]
    # A clone can hold a folder that is named like a treebank, so its own name comes first.
    if not has_corpora and _is_any_treebank(root):
        folders = [root]
    if found := [folder for folder in folders if _is_named(folder, _treebank_of(corpus))]:
        return Copy(corpus, found[0], cache_dir)
    if not has_corpora and not any(map(_is_any_treebank, folders)):
        paths, layout = _paths_in(root), LAYOUTS[corpus.name]
        has_zip = layout.inner_zip and matching(paths, layout.inner_zip)
        if has_zip or matching(paths, layout.distinctive or layout.files):
            return Copy(corpus, root, cache_dir)
    return None


def how_to_get(corpus: Corpus) -> str:
    treebank = _treebank_of(corpus)
    return (
        f"Put a clone of github.com/{treebank.repository} in the data folder as "
        f"treebanks/{treebank.folder}, or name the corpus with no data=, --data or DISRPT_DATA "
        "to download it."
    )


def _treebank_of(corpus: Corpus) -> Treebank:
    assert corpus.treebank is not None
    return corpus.treebank


def _is_named(folder: Path, treebank: Treebank) -> bool:
    return folder.name.lower() in (treebank.folder, treebank.repository.split("/")[1].lower())


def _is_any_treebank(folder: Path) -> bool:
    return any(_is_named(folder, _treebank_of(corpus)) for corpus in list_corpora(treebanks=True))


def _paths_in(folder: Path) -> list[Path]:
    """The files that some corpus is read from, but for hidden ones."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        found += [path for path in paths if WANTED.search("/".join(path.parts[-3:]))]
    return found
