"""A summary made of a document's own sentences."""

import warnings

from ..core.document import Document, Span
from ..core.trees import Link, reconciled, unit_links
from .clauses import clauses_of, mended
from .lengths import check_count, count_words
from .reading import Reading
from .salience import candidates, ranked

_FULL = 0.85  # what little room is left after this would go to asides, only because they are short


class Summary(str):
    """A summary's text, with a line for each sentence that it draws on. `spans` has its units."""

    spans: list[Span]


def summarize(document: Document, max_words: int, clauses: bool) -> Summary:
    """See `Document.summary`."""
    check_count("max_words", max_words)
    reading, links = Reading(document), unit_links(reconciled(document))
    if not document.edus and reading.blocks:
        raise ValueError(f"Document {document.id!r} has no units to choose from. Parse it first.")
    sentences = candidates(reading)
    chosen = {} if clauses else _chosen(reading, links, [[units] for units in sentences], max_words)
    chosen = chosen or _chosen(
        reading, links, [clauses_of(document, links, units) for units in sentences], max_words
    )
    if document.edus and not chosen:
        message = f"Document {document.id!r} has no main clause of at most {max_words} words"
        warnings.warn(f"{message}, so its summary is empty.", stacklevel=3)
    summary = Summary("\n".join(mended(reading, sentences[n], chosen[n]) for n in sorted(chosen)))
    summary.spans = [document.edus[unit] for number in sorted(chosen) for unit in chosen[number]]
    return summary


def _chosen(
    reading: Reading, links: dict[int, Link], sentences: list[list[list[int]]], max_words: int
) -> dict[int, list[int]]:
    """The units to keep of some sentences. Each comes in parts, of which the first is the main."""
    wholes = [sorted(unit for part in parts for unit in part) for parts in sentences]
    mains = [
        (w[0], mended(reading, w, parts[0])) for w, parts in zip(wholes, sentences, strict=True)
    ]
    sizes, chosen, room = (
        [count_words(text) for _, text in mains],
        dict[int, list[int]](),
        max_words,
    )
    spare = 0 if sum(sizes) <= max_words else (1 - _FULL) * max_words

    def fits(number: int) -> bool:
        return sizes[number] <= room and room >= spare

    for number in ranked(reading, links, mains, fits):
        chosen[number], room = sentences[number][0], room - sizes[number]
    for number in chosen:
        for part in sentences[number][1:]:
            longer = sorted(chosen[number] + part)
            if (
                more := count_words(mended(reading, wholes[number], longer)) - sizes[number]
            ) > room:
                break
            chosen[number], sizes[number], room = longer, sizes[number] + more, room - more
    return chosen


def sentence_order(reading: Reading) -> list[list[int]]:
    """The units of each sentence that a summary can have, from the first to be chosen."""
    sentences, links = candidates(reading), unit_links(reconciled(reading.document))
    passages = [(units[0], reading.clean(*reading.extent(units))) for units in sentences]
    return [sentences[number] for number in ranked(reading, links, passages)]
