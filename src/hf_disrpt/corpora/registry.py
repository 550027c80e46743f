"""The DISRPT corpora and the treebanks. Facts are from their READMEs."""

import csv
import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..core.document import Document

EDITIONS = (2023, 2025)
SPLITS = ("train", "dev", "test")
# GUM was renamed when it gained eRST's secondary edges.
ALIASES_2025 = {"eng.rst.gum": "eng.erst.gum"}


@dataclass(frozen=True)
class Treebank:
    """Where a corpus's own authors keep it, and the kinds of rows that their files give."""

    folder: str
    repository: str
    commit: str
    kinds: tuple[str, ...]


@dataclass(frozen=True)
class Corpus:
    """One corpus. `masked` says how much of its text is underscores: "none", "some" or "all".

    `treebank` is None where the entry describes DISRPT's files.
    """

    name: str
    language: str
    framework: str
    tasks: tuple[str, ...]
    splits: tuple[str, ...]
    licence: str
    masked: str
    credit: str
    restored_by: str
    treebank: Treebank | None = None


def read_table(name: str) -> list[dict[str, str]]:
    """The rows of one of the package's `.tsv` files."""
    table = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return list(csv.DictReader(table.splitlines(), delimiter="\t"))


def _corpus(row: dict[str, str], treebank: Treebank | None = None) -> Corpus:
    return Corpus(
        name=row["name"],
        language=row["language"],
        framework=row["name"].split(".")[1],
        tasks=tuple(row["tasks"].split(",")),
        splits=tuple(row["splits"].split(",")),
        licence=row["licence"],
        masked=row.get("masked", "none"),
        credit=row["credit"],
        restored_by=row.get("restored_by") or "",
        treebank=treebank,
    )


@cache
def _corpora(edition: int) -> dict[str, Corpus]:
    rows = read_table("corpora.tsv")
    return {row["name"]: _corpus(row) for row in rows if str(edition) in row["editions"]}


@cache
def _treebanks(edition: int) -> dict[str, Corpus]:
    """The treebanks have the names, labels and splits of 2025, and so belong to no other."""
    found = {}
    for row in read_table("treebanks.tsv") if edition == 2025 else ():
        kinds = tuple(row["kinds"].split(","))
        treebank = Treebank(row["folder"], row["repository"], row["commit"], kinds)
        found[row["name"]] = _corpus(row, treebank)
    return found


def check_edition(edition: int | str) -> int:
    if str(edition) not in map(str, EDITIONS):
        raise ValueError(f"The edition is 2023 or 2025, not {edition!r}.")
    return int(edition)


def list_corpora(edition: int = 2025, *, treebanks: bool = False) -> list[Corpus]:
    """The 39 corpora of DISRPT 2025, or the 26 of 2023.

    With `treebanks`, the corpora that can be read from their authors' own files instead, with the
    splits, licence and credit of those files. Five of them are not in DISRPT.

    Example:
        >>> [corpus.name for corpus in list_corpora() if corpus.language == "Dutch"]
        ['nld.rst.nldt']
    """
    return list((_treebanks if treebanks else _corpora)(check_edition(edition)).values())


def current_name(name: str) -> str:
    return ALIASES_2025.get(name.lower(), name.lower())


def find_corpus(name: str | None, edition: int = 2025) -> Corpus | None:
    """DISRPT's entry, or the treebank's for a corpus that DISRPT lacks."""
    key = current_name(name or "") if edition == 2025 else (name or "").lower()
    return _corpora(edition).get(key) or _treebanks(edition).get(key)


def find_treebank(name: str, edition: int = 2025) -> Corpus | None:
    return _treebanks(edition).get(current_name(name))


def unknown_corpus(name: str, edition: int, others: Iterable[str] = ()) -> ValueError:
    known = sorted({*_corpora(edition), *_treebanks(edition), *others})
    nearest = difflib.get_close_matches(name.lower(), known, cutoff=0.7)
    nearest = nearest or [candidate for candidate in known if name.lower() in candidate][:5]
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "`hf-disrpt corpora` lists them."
    if edition != 2025 and name.lower() in {*_corpora(2025), *_treebanks(2025)}:
        hint = f"It is in the 2025 edition. {hint}"
    return ValueError(f"DISRPT {edition} has no corpus {name!r}. {hint}")


def has_trees(name: str | None) -> bool:
    """Whether a corpus's relations link each unit to a head. Those of these frameworks do not."""
    return (name or "").split(".")[1:2] not in (["sdrt"], ["pdtb"], ["iso"])


def how_to_restore(name: str | None) -> str:
    corpus = find_corpus(name)
    source = f" It needs {corpus.restored_by}." if corpus and corpus.restored_by else ""
    return f"Restore the text with the process_underscore script of the DISRPT repository.{source}"


def masking_notice(documents: Sequence[Document], source: object, outcome: str = "") -> str | None:
    """A message that names the masked documents, if there are any."""
    masked = [document for document in documents if document.masked]
    if not masked:
        return None
    names = ", ".join(dict.fromkeys(str(document.id) for document in masked))
    which = "every document" if len(masked) == len(documents) > 1 else names
    sentences = [f"{source}: the text of {which} is masked with underscores.", outcome]
    return " ".join(filter(None, [*sentences, how_to_restore(masked[0].corpus)]))


def corpus_of(path: Path) -> str | None:
    """The corpus in a name such as `eng.erst.gum_dev.tok`."""
    match = re.match(r"[a-z]{3}\.[a-z]+\.[a-z0-9]+", path.stem.lower())
    return match[0] if match else None


def split_of(path: Path) -> str:
    """The split in such a name, or "" if it shows none."""
    return next((split for split in SPLITS if path.stem.lower().endswith(f"_{split}")), "")
