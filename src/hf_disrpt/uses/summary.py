"""A summary made of a document's most nuclear clauses."""

import warnings
from itertools import groupby, pairwise

from ..core.document import Document, Span, blocks_of
from .clauses import ranked_clauses, sentence_numbers
from .lengths import check_count, count_words

_FULL = 0.9  # what little room is left after this would go to asides, only because they are short


class Summary(str):
    """A summary's text, with a line for each sentence that it draws on. `spans` has its units."""

    spans: list[Span]


def summarize(document: Document, max_words: int) -> Summary:
    """See `Document.summary`."""
    check_count("max_words", max_words)
    if not document.edus and blocks_of(document):
        raise ValueError(f"Document {document.id!r} has no units to choose from. Parse it first.")
    units, sentence = _chosen(document, max_words), sentence_numbers(document)
    if document.edus and not units:
        message = f"Document {document.id!r} has no main clause of at most {max_words} words"
        warnings.warn(f"{message}, so its summary is empty.", stacklevel=3)
    lines = (_line(document, list(own)) for _, own in groupby(units, sentence.__getitem__))
    summary = Summary("\n".join(lines))
    summary.spans = [document.edus[unit] for unit in units]
    return summary


def _chosen(document: Document, max_words: int) -> list[int]:
    chosen, used = set[int](), 0
    for clause in ranked_clauses(document):
        if clause.leans_on is None or clause.leans_on in chosen:
            size = sum(count_words(document.edus[unit].text) for unit in clause.units)
            if used + size <= max_words:
                chosen.update(clause.units)
                used += size
            elif used >= _FULL * max_words:
                break
    return sorted(chosen)


def _line(document: Document, units: list[int]) -> str:
    """A space goes between units, unless they touch in the text."""
    spans = [document.edus[unit] for unit in units]
    rest = (" " * (a.end_char < b.start_char) + b.text for a, b in pairwise(spans))
    return " ".join("".join([spans[0].text, *rest]).split())
