"""The DISRPT corpora. Facts are from the final 2025 release's README and each corpus's own."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Corpus:
    """One corpus. `masked` says how much of its text is underscores: "none", "some" or "all"."""

    name: str
    language: str
    framework: str
    tasks: tuple[str, ...]
    splits: tuple[str, ...]
    licence: str
    masked: str
    restored_by: str


@cache
def _corpora() -> dict[str, Corpus]:
    table = files(__package__).joinpath("corpora.tsv").read_text(encoding="utf-8")
    return {
        row["name"]: Corpus(
            name=row["name"],
            language=row["language"],
            framework=row["name"].split(".")[1],
            tasks=tuple(row["tasks"].split(",")),
            splits=tuple(row["splits"].split(",")),
            licence=row["licence"],
            masked=row["masked"],
            restored_by=row["restored_by"],
        )
        for row in csv.DictReader(table.splitlines(), delimiter="\t")
    }


def list_corpora() -> list[Corpus]:
    """The 39 corpora of DISRPT 2025."""
    return list(_corpora().values())


def current_name(name: str) -> str:
    """The 2025 name of a corpus: GUM was renamed when it gained eRST's secondary edges."""
    return "eng.erst.gum" if name.lower() == "eng.rst.gum" else name.lower()


def find_corpus(name: str | None) -> Corpus | None:
    return _corpora().get(current_name(name or ""))


def has_trees(name: str | None) -> bool:
    """Whether a corpus's relations link each unit to a head, judged by its framework."""
    return (name or "").split(".")[1:2] in (["rst"], ["erst"], ["dep"])
