"""A document's text, pieced together from its `.rels` rows where no token file gives it."""

from collections.abc import Iterator, Sequence

from ..document import Document
from ..words import set_sentences, split_words
from .rows import GAP, Parts, Row

# A unit's word numbers with its text. The same numbers can come with another spelling.
Unit = tuple[Parts, str]


def units_of(row: Row) -> tuple[Unit, Unit]:
    return (row.units[0], row.cells["unit1_txt"]), (row.units[1], row.cells["unit2_txt"])


def rebuild(name: str, rows: Sequence[Row]) -> tuple[Document, dict[Unit, Parts]]:
    """The words that the rows quote, in order, and where each unit lies among them."""
    units = dict.fromkeys(unit for row in rows for unit in units_of(row))
    sentences = dict.fromkeys(
        (parts, row.cells[column])
        for row in rows
        for parts, column in zip(row.sentences, ("unit1_sent", "unit2_sent"), strict=True)
    )
    known: dict[int, str] = {}
    for unit in units:
        known.update({n: form for n, form in _numbered(*unit).items() if n not in known})
    sentence_edges: set[int] = set()
    for parts, text in sentences:
        words = _numbered(parts, text)
        if words and all(known.get(n, form) == form for n, form in words.items()):
            known.update(words)
            sentence_edges.update(edge for part in parts for edge in part)

    # A unit whose text is not split as its numbers say (Thai, raw text) keeps its own words.
    blocks: list[tuple[int, int, list[str], Unit | None]] = [
        (n, 0, [form], None) for n, form in known.items()
    ]
    for unit in units:
        if not all(n in known for n in _numbers(unit[0])):
            blocks += [(start, -1, forms, unit) for start, forms in _own_words(*unit)]

    forms: list[str] = []
    index_of, own, starts = {}, dict[Unit, Parts](), {0}
    for number, _, block, owner in sorted(blocks, key=lambda block: block[:2]):
        if owner:
            own[owner] = (*own.get(owner, ()), (len(forms), len(forms) + len(block)))
        else:
            index_of[number] = len(forms)
            if number in sentence_edges:
                starts.add(len(forms))
        forms += block
    document = Document.from_words(forms, id=name)
    if sentence_edges:
        set_sentences(document, sorted(starts))
    return document, {
        unit: own.get(unit) or tuple((index_of[a], index_of[b - 1] + 1) for a, b in unit[0])
        for unit in units
    }


def _numbers(parts: Parts) -> Iterator[int]:
    return (number for start, end in parts for number in range(start, end))


def _numbered(parts: Parts, text: str) -> dict[int, str]:
    """Each word by its number, or nothing if the text has another count of words."""
    forms = [form for form in text.split(" ") if form not in ("", GAP)]
    if len(forms) != sum(end - start for start, end in parts):
        return {}
    return dict(zip(_numbers(parts), forms, strict=True))


def _own_words(parts: Parts, text: str) -> Iterator[tuple[int, list[str]]]:
    pieces = text.split(GAP)
    if len(pieces) != len(parts):
        parts, pieces = parts[:1], [" ".join(pieces)]
    for (start, _), piece in zip(parts, pieces, strict=True):
        yield start, [piece[a:b] for a, b in split_words(piece)] or ["_"]
