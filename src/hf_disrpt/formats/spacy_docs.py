"""To and from spaCy's `Doc`."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from ..core.document import Connective, Document, Span, with_words
from ..core.nodes import check_tree, from_flat
from ..core.trees import settled
from ..storage.extras import require
from ..text.words import is_visible
from .json_lines import add_meanings, connective_of, relations_of

if TYPE_CHECKING:
    from spacy.tokens import Doc, SpanGroup
    from spacy.vocab import Vocab

_PREFIX, _LAYERS = "discourse_", ("relations", "tree", "connectives", "transitions", "causes")


def to_spacy(document: Document, *, doc: Doc | None = None, vocab: Vocab | None = None) -> Doc:
    """A spaCy `Doc` with the same text, and the span groups "edus" and "connectives".

    Scores are in each group's `attrs["scores"]`, and `user_data` has the other layers as in our
    JSON, under names such as "discourse_relations" and "discourse_causes".

    Args:
        document: What to convert.
        doc: A `Doc` of the same text to add these to, in place of a new one.
        vocab: For a new `Doc`: that of your pipeline, `nlp.vocab`. The default is multilingual.

    Example:
        >>> parse = pipeline()
        >>> doc = to_spacy(parse("We left because it rained."))
        >>> doc.spans["connectives"]
        [because]
    """
    require("spacy")
    doc = _new_doc(with_words(document), vocab) if doc is None else doc
    if doc.text != document.text:
        raise ValueError("The Doc and the document have different texts.")
    for name in ("edus", "connectives"):
        ours = getattr(document, name)
        spans = [doc.char_span(span.start_char, span.end_char) for span in ours]
        if lost := [span.text for span, found in zip(ours, spans, strict=True) if found is None]:
            raise ValueError(f"{lost[0]!r} splits a token of the Doc. Parse from_spacy(doc).")
        doc.spans[name] = [span for span in spans if span is not None]
        doc.spans[name].attrs["scores"] = [span.score for span in ours]
    record = document.to_dict()
    doc.user_data |= {_PREFIX + layer: record.get(layer) for layer in _LAYERS}
    return doc


def _new_doc(document: Document, vocab: Vocab | None) -> Doc:
    from spacy.tokens import Doc
    from spacy.util import get_lang_class
    from spacy.vocab import create_vocab  # type: ignore[attr-defined]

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
    if vocab is None:  # a bare Vocab() would leave `lower_`, `is_punct` and their like empty
        vocab = create_vocab("xx", get_lang_class("xx").Defaults)
    return Doc(
        vocab, tokens, spaces, sent_starts=None if document.sentences is None else [*is_first]
    )


def from_spacy(doc: Doc) -> Document:
    """A document with a `Doc`'s text, words and any sentences, and what `to_spacy` put there.

    Example:
        >>> import spacy
        >>> from_spacy(spacy.blank("en")("We can't go.")).forms
        ['We', 'ca', "n't", 'go', '.']
    """
    tokens = [token for token in doc if is_visible(token.text)]
    document = Document(doc.text, words=[(t.idx, t.idx + len(t)) for t in tokens])
    if len(doc) > 1 and doc.has_annotation("SENT_START"):
        sentences = ([token for token in own if is_visible(token.text)] for own in doc.sents)
        document.sentences = [(s[0].idx, s[-1].idx + len(s[-1])) for s in sentences if s]
    if tokens and doc.has_annotation("POS") and doc.has_annotation("DEP"):
        document.syntax = [(token.pos_, token.dep_) for token in tokens]
    document.edus = _spans(document, doc.spans.get("edus"))
    layers = {layer: doc.user_data.get(_PREFIX + layer) for layer in _LAYERS}
    stored = (connective_of(document, item) for item in layers["connectives"] or ())
    known = {Span(c.start_char, c.end_char, c.text, c.score): c for c in stored}
    spans = _spans(document, doc.spans.get("connectives"))
    document.connectives = [known.get(span) or Connective(**vars(span)) for span in spans]
    if nodes := layers["tree"]:
        tree = from_flat(nodes, document.text)
        with suppress(ValueError):  # the units were edited in spaCy, and the tree is not theirs
            check_tree(tree, document.edus)
            document.tree = tree
    document.relations = relations_of(document, layers["relations"] or [])
    add_meanings(document, layers)
    return settled(document, is_stored=True)


def _spans(document: Document, group: SpanGroup | None) -> list[Span]:
    if not group:
        return []
    scores = group.attrs.get("scores", ())
    scores = scores if len(scores) == len(group) else [None] * len(group)  # it was edited
    return [document.span(s.start_char, s.end_char, x) for s, x in zip(group, scores, strict=True)]
