"""The test scores that the shared tasks' systems published, and what keeps ours apart from them."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from ..core.document import Document
from ..corpora.registry import corpus_of, read_table, split_of
from ..formats.disrpt.rels import source_row
from ..formats.disrpt.tokens import source_lines
from ..formats.kinds import format_of
from .counts import Scores

_OVERVIEW = "Braud et al., The DISRPT 2023 Shared Task"
# Each has a column in `published.tsv`.
SOURCES = {
    "HITS 2025": "Fan, Banerjee and Strube, HITS at DISRPT 2025, Tables 1 to 3",
    "SeCoRel 2025": "an unofficial re-run in the repository hilire31/repro_discut, whose system is "
    "inferred from its scripts",
    "HITS 2023": f"{_OVERVIEW}, Tables 3 to 5",
    "DisCut 2023": f"{_OVERVIEW}, Tables 3 and 4",
    "DiscReT 2023": f"{_OVERVIEW}, Table 5",
    "DiscoFLAN 2023": f"{_OVERVIEW}, Table 5",
}


@cache
def _rows() -> dict[tuple[int, str, str], dict[str, str]]:
    """`items` is the size of the published test set, and `sample` a hash of an earlier file."""
    rows = read_table("published.tsv")
    return {(int(row["edition"]), row["corpus"], row["format"]): row for row in rows}


def published_scores(corpus: str, kind: str, edition: int = 2025) -> dict[str, float]:
    """Each system's score on a corpus's test file of this format, from 0 to 1."""
    row = _rows().get((edition, corpus, kind), {})
    return {system: round(float(row[system]) / 100, 4) for system in SOURCES if row.get(system)}


def beside_published(
    path: Path, gold: Sequence[Document], items: int, changes: Sequence[str]
) -> Scores:
    """The published `scores` for a gold file, and the `differences` that spoil a comparison.

    `items` is how many were scored, and `changes` are the options that altered the measure.
    """
    edition, corpus, kind = _edition(gold), corpus_of(path) or "", format_of(path)
    if split_of(path) != "test" or not (scores := published_scores(corpus, kind, edition)):
        return {"scores": {}, "differences": []}
    row, differences = _rows()[edition, corpus, kind], []
    if row["sample"] and sha256(path.read_bytes()).hexdigest().startswith(row["sample"]):
        differences.append("sample data")
    if row["items"] and int(row["items"]) != items:
        differences.append(f"{items} gold items, not {row['items']}")
    if any(document.masked for document in gold):
        differences.append("masked text")
    return {"scores": scores, "differences": [*differences, *changes]}


def _edition(documents: Sequence[Document]) -> int:
    """The editions spell their labels differently, and 2023's rows have no `rel_type`."""
    if lines := source_lines(documents[0]):
        return lines.file.edition
    row = next((source_row(r) for document in documents for r in document.relations), None)
    return 2023 if row and "rel_type" not in row.cells else 2025
