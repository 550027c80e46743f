"""To and from spaCy's `Doc`."""

from itertools import pairwise
from typing import Any

from ..document import Document, Relation, Span, with_words
from ..extras import require
from ..words import is_visible

_RELATIONS = "discourse_relations"


def to_spacy(document: Document, *, doc: Any = None) -> Any:
    """A spaCy `Doc` with the same text, and the span groups "edus" and "connectives".

    Scores are in each group's `attrs["scores"]`, and relations in
    `user_data["discourse_relations"]`, as in our JSON.

    Args:
        document: What to convert.
        doc: A `Doc` of the same text to add these to, in place of a new one.

    Example:
        >>> to_spacy(parse("We left because it rained.")).spans["connectives"]
        [because]
    """
    require("spacy")
    doc = _new_doc(with_words(document)) if doc is None else doc
    if doc.text != document.text:
        raise ValueError("The Doc and the document have different texts.")
    for name in ("edus", "connectives"):
        ours = getattr(document, name)
        spans = [doc.char_span(span.start_char, span.end_char) for span in ours]
        if lost := [span.text for span, found in zip(ours, spans, strict=True) if found is None]:
            raise ValueError(f"{lost[0]!r} splits a token of the Doc. Parse from_spacy(doc).")
        doc.spans[name] = spans
        doc.spans[name].attrs["scores"] = [span.score for span in ours]
    doc.user_data[_RELATIONS] = document.to_dict()["relations"]
    return doc


def _new_doc(document: Document) -> Any:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    text, words = document.text, set(document.words)
    starts = {start for start, _ in document.sentences or []}
    tokens: list[str] = []
    spaces, is_first = list[bool](), list[bool]()
    edges = sorted({0, len(text), *(edge for word in words for edge in word)})
    for start, end in pairwise(edges):
        # spaCy keeps one space with the word before it, and any other gap as a token.
        if tokens and (start, end) not in words and text[start] == " ":
            spaces[-1], start = True, start + 1
        if start < end:
            tokens.append(text[start:end])
            spaces.append(False)
            is_first.append(start in starts)
    sentences: Any = None if document.sentences is None else is_first
    return Doc(Vocab(), tokens, spaces, sent_starts=sentences)


def from_spacy(doc: Any) -> Document:
    """A document with a `Doc`'s text, words and any sentences, and what `to_spacy` put there.

    Example:
        >>> document = parse(from_spacy(nlp("We left because it rained.")))
    """
    tokens = [token for token in doc if is_visible(token.text)]
    document = Document(doc.text, words=[(t.idx, t.idx + len(t)) for t in tokens])
    if len(doc) > 1 and doc.has_annotation("SENT_START"):
        sentences = ([token for token in own if is_visible(token.text)] for own in doc.sents)
        document.sentences = [(s[0].idx, s[-1].idx + len(s[-1])) for s in sentences if s]
    if tokens and doc.has_annotation("POS") and doc.has_annotation("DEP"):
        document.syntax = [(token.pos_, token.dep_) for token in tokens]
    document.edus, document.connectives = (
        _spans(document, doc.spans.get(name)) for name in ("edus", "connectives")
    )
    edus = {(edu.start_char, edu.end_char): edu for edu in document.edus}
    for item in doc.user_data.get(_RELATIONS, []):
        source, target = (
            tuple(edus.get((a, b)) or document.span(a, b) for a, b in item[side])
            for side in ("source", "target")
        )
        relation = Relation(source, target, item["directed"], item["label"], item["score"])
        document.relations.append(relation)
    return document


def _spans(document: Document, group: Any) -> list[Span]:
    if not group:
        return []
    scores = group.attrs.get("scores", ())
    scores = scores if len(scores) == len(group) else [None] * len(group)  # it was edited
    return [document.span(s.start_char, s.end_char, x) for s, x in zip(group, scores, strict=True)]
