"""The one data type that readers, models, writers and the scorer share."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import TYPE_CHECKING

from icu4py.breakers import SentenceBreaker

from ..storage.files import Record
from ..text.blocks import KINDS, Block, find_blocks, message_blocks
from ..text.words import Offsets, check_text, split_words
from .labels import GUM_LABELS
from .nodes import Node, flat

if TYPE_CHECKING:
    from ..uses.chunks import Chunk
    from ..uses.lengths import Tokenizer
    from ..uses.summary import Summary

SAME_UNIT = "same-unit"
JSON_VERSION = 1
SENSELESS_KINDS = ("entity", "none")
TRANSITION_KINDS = ("explicit", "altlex", "implicit", *SENSELESS_KINDS)
_RELATION_KEYS = ("source", "target", "directed", "label", "fine_label", "score")

Names = list[tuple[tuple[int, ...], str, str]]  # of each relation: its place, label and fine label


class Origin:
    """The lines or the row that something was read from, so that a writer can give them back.

    Each format has a subclass of its own, and only `formats/` looks inside.
    """


@dataclass
class Span:
    """A stretch of a document: `document.text[start_char:end_char] == text`.

    A span can be a dictionary key, as long as its offsets stay as they are.
    """

    start_char: int
    end_char: int
    text: str
    score: float | None = None

    def __hash__(self) -> int:
        return hash((self.start_char, self.end_char))


@dataclass
class Connective(Span):
    """A word or phrase that signals a relation, such as "because", with what it connects.

    `sense` is PDTB-3's, such as "Contingency.Cause.Reason". `arg2` is the text that the connective
    introduces and `arg1` the other side; either can have gaps. They are None where they are not
    known. `other_senses` has any further senses that the annotators gave. Each part of a split
    connective ("if ... then") is one of these, with the same sense and arguments.
    """

    _: KW_ONLY
    sense: str | None = None
    arg1: tuple[Span, ...] | None = None
    arg2: tuple[Span, ...] | None = None
    other_senses: tuple[str, ...] = ()

    __hash__ = Span.__hash__


@dataclass
class Relation:
    """A labelled link from a dependent (`source`) to its head (`target`).

    Each side is a tuple of spans, because an argument can have gaps. `fine_label` is the corpus's
    own label, where it is known.
    """

    source: tuple[Span, ...]
    target: tuple[Span, ...]
    directed: bool = True
    label: str = "_"
    score: float | None = None
    fine_label: str | None = field(default=None, compare=False, kw_only=True)
    _origin: Origin | None = field(default=None, repr=False, compare=False, kw_only=True)


@dataclass
class Transition:
    """How a sentence (`arg2`) follows the one before it in its block (`arg1`), in PDTB's terms.

    `kind` is "explicit" (a connective joins them), "altlex" (other words do), "implicit", "entity"
    (they only speak of the same thing) or "none". `sense` is PDTB-3's. A parser gives its likeliest
    sense for every kind.
    """

    arg1: Span
    arg2: Span
    kind: str
    sense: str | None = None
    score: float | None = None


@dataclass
class Cause:
    """A cause and its effect. `signal` has the words that say so, such as "led to", if any do."""

    cause: tuple[Span, ...]
    effect: tuple[Span, ...]
    signal: Span | None = None
    score: float | None = None


@dataclass
class Document:
    """A text with its words, discourse units (EDUs), connectives and relations.

    Offsets count code points of `text`, from 0, end excluded. `sentences` is None where they are
    not known. `corpus` names the guidelines that the labels follow; models take it as a hint.
    `syntax` has each word's part of speech and dependency relation, where a `.conllu` file does.
    `tree` is the RST tree over the units, where a file or a model gives one.
    `transitions` and `causes` are None where no file or model has given them.
    `blocks` has the paragraphs, headings and list items, in order, where a file or a caller gives
    them; text outside them, such as code, is not parsed.
    `page_starts` has each offset at which a PDF's text turns to another page, and that page.
    `cue_starts` has each offset at which a line of subtitles starts, and its time in seconds.
    `model` names the model that parsed the text.

    Example:
        >>> document = Document.from_words(["We", "left", "because", "it", "rained"])
        >>> document.word_span(2, 5).text
        'because it rained'
    """

    text: str
    id: str | int | None = None
    words: list[Offsets] = field(default_factory=list, repr=False)
    sentences: list[Offsets] | None = field(default=None, repr=False)
    edus: list[Span] = field(default_factory=list)
    connectives: list[Connective] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    corpus: str | None = field(default=None, compare=False)
    _: KW_ONLY
    tree: Node | None = field(default=None, repr=False)
    transitions: list[Transition] | None = field(default=None, repr=False)
    causes: list[Cause] | None = field(default=None, repr=False)
    blocks: list[Block] | None = field(default=None, repr=False, compare=False)
    page_starts: list[tuple[int, int]] | None = field(default=None, repr=False, compare=False)
    cue_starts: list[tuple[int, float]] | None = field(default=None, repr=False, compare=False)
    syntax: list[tuple[str, str]] | None = field(default=None, repr=False, compare=False)
    model: str | None = field(default=None, repr=False, compare=False)
    _origin: Origin | None = field(default=None, repr=False, compare=False)
    # The tree's links and the relations, as they were read or parsed.
    _settled: tuple[Names, Names] | None = field(default=None, repr=False, compare=False)
    # Each nuclearity, label and fine label that the parser could have given a node of the tree.
    _classes: Sequence[Sequence[str]] = field(default=(), repr=False, compare=False)

    @classmethod
    def from_words(cls, words: Iterable[str], *, id: str | int | None = None) -> Document:
        """Build a document from words that are already split. Its text joins them with spaces."""
        if isinstance(words, str):
            raise TypeError("from_words takes a list of words. For raw text, call Document(text).")
        forms = list(words)
        offsets, start = [], 0
        for form in forms:
            offsets.append((start, start + len(form)))
            start += len(form) + 1
        return cls(" ".join(forms), id=id, words=offsets)

    @classmethod
    def from_pair(cls, first: str, second: str, *, direction: str = "1<2") -> Document:
        """Build a document of two units, in text order, with a relation to label.

        By default the second depends on the first. `direction="1>2"` is the reverse, and `"_"` is
        neither.
        """
        if direction not in ("1>2", "1<2", "_"):
            raise ValueError(f"direction is 1>2, 1<2 or _, not {direction!r}.")
        document = cls(f"{first} {second}")
        for offset, text in ((0, first), (len(first) + 1, second)):
            if not (words := [(offset + a, offset + b) for a, b in split_words(text)]):
                raise ValueError(f"Both texts of a pair need words, and {text!r} has none.")
            document.words += words
            document.edus.append(document.span(words[0][0], words[-1][1]))
        source, target = document.edus[::-1] if direction == "1<2" else document.edus
        document.relations = [Relation((source,), (target,), direction != "_")]
        return document

    @property
    def forms(self) -> list[str]:
        """The text of each word."""
        return [self.text[start:end] for start, end in self.words]

    @property
    def masked(self) -> bool:
        """Whether the text was replaced with underscores, as DISRPT does for licensed text."""
        # Masking leaves some words in clear, and real text can hold a few underscores.
        if "_" not in self.text:
            return False
        return 2 * sum(bool(f) and not f.strip("_") for f in self.forms) > len(self.words)

    def span(self, start_char: int, end_char: int, score: float | None = None) -> Span:
        """The span between two character offsets."""
        return Span(start_char, end_char, self.text[start_char:end_char], score)

    def word_span(self, start: int, end: int, score: float | None = None) -> Span:
        """The span of words `start` to `end`, end excluded."""
        return self.span(self.words[start][0], self.words[end - 1][1], score)

    def word_range(self, span: Span | Offsets) -> tuple[int, int]:
        """The first word that a span touches, and the one after its last."""
        start, end = (span.start_char, span.end_char) if isinstance(span, Span) else span
        first = bisect_right(self.words, start, key=itemgetter(1))
        last = bisect_left(self.words, end, key=itemgetter(0))
        if first >= last:
            raise ValueError(f"Document {self.id!r}: the span ({start}, {end}) holds no word.")
        return first, last

    def build_tree(self) -> Node | None:
        """A new tree from `relations`. A warning counts any that are not links of one tree.

        Links do not say in which order they attach, so the nearest goes first, nor which are
        multinuclear, so that comes from their labels.
        """
        from .trees import tree_from_links

        return tree_from_links(self)

    def build_links(self) -> list[Relation]:
        """New relations from `tree`: a link from each unit but the root's to its head."""
        from .trees import links_from_tree

        return links_from_tree(self)

    def find(
        self, *, label: str | Iterable[str] | None = None, min_score: float | None = None
    ) -> list[Relation]:
        """The relations that have one of these labels or fine labels, and at least this score.

        A relation without a score, as in an annotated file, counts as certain.

        Example:
            >>> document = load()("We stayed home because it rained.")
            >>> [relation.source[0].text for relation in document.find(label="causal")]
            ['because it rained.']
        """
        from ..uses.search import find

        return find(self, label=label, min_score=min_score)

    def chunks(
        self,
        max_words: int | None = None,
        *,
        max_tokens: int | None = None,
        tokenizer: Tokenizer | None = None,
        overlap: int = 0,
    ) -> list[Chunk]:
        """All the text in pieces, cut where the fewest relations are severed, and at headings.

        Each has `text`, `start_char`, `end_char` and the `headings` above it.

        Args:
            max_words: The limit, in words between white space. The default is 200.
            max_tokens: The limit in the tokens of `tokenizer` instead, special tokens included.
            tokenizer: A Hub id or a folder, an object with `encode`, or a function that counts.
            overlap: How many words or tokens a chunk may repeat from the one before it.

        Example:
            >>> document = load()("We stayed home because it rained. Nobody minded at all.")
            >>> [chunk.text for chunk in document.chunks(max_words=8)]
            ['We stayed home because it rained.', 'Nobody minded at all.']
        """
        from ..uses.chunks import Chunker

        return Chunker(max_words, max_tokens, tokenizer, overlap)(self)

    def summary(self, max_words: int = 100, *, clauses: bool = False) -> Summary:
        """The main sentences that fit, in order, as a string whose `spans` are their units.

        With `clauses`, or if no whole sentence fits, sentences are shortened to their main clauses.

        Example:
            >>> load()("We stayed home because it rained.").summary(max_words=4)
            'We stayed home.'
        """
        from ..uses.summary import summarize

        return summarize(self, max_words, clauses)

    def to_dict(self) -> Record:
        """The object of our JSON format, as plain lists and dicts."""
        from .trees import checked_tree, reconciled

        whole = reconciled(self)
        tree = checked_tree(whole)  # or the reader would refuse it
        classes = self._classes or getattr(self._origin, "classes", ())  # or its file's header
        optional: Record = {
            "syntax": _plain(self.syntax),
            "blocks": None if self.blocks is None else list(map(_block_record, self.blocks)),
            "page_starts": _plain(self.page_starts or None),
            "cue_starts": _plain(self.cue_starts or None),
            "corpus": self.corpus,
            "model": self.model,
            # GUM's is what a writer assumes, so most parses do without it.
            "inventory": None
            if tree is None or GUM_LABELS.issuperset(fine for *_, fine in classes)
            else list(map("|".join, classes)),
        }
        return {
            "version": JSON_VERSION,
            "id": self.id,
            "text": self.text,
            "words": list(map(list, self.words)),
            "sentences": _plain(self.sentences),
            "edus": [dict(vars(span)) for span in self.edus],
            "connectives": list(map(_connective_record, self.connectives)),
            "relations": [_record(relation, _RELATION_KEYS) for relation in whole.relations],
            "tree": None if tree is None else flat(tree),
            "transitions": self.transitions and list(map(_record, self.transitions)),
            "causes": self.causes and list(map(_record, self.causes)),
            **{name: value for name, value in optional.items() if value is not None},
        }

    def _repr_html_(self) -> str:
        from ..uses.views.page import render_fragment

        return render_fragment([self])


@dataclass
class PartlyLabelled(Document):
    """A train document whose labels leave some words open.

    Those may be in a signal, or in the argument that they touch, or in neither.
    """

    unknown: list[Span] = field(default_factory=list, repr=False, kw_only=True)


def _plain(value: object) -> object:
    if isinstance(value, Span):
        return [value.start_char, value.end_char]
    return list(map(_plain, value)) if isinstance(value, tuple | list) else value


def _record(item: object, names: Sequence[str] = ()) -> Record:
    return {name: _plain(getattr(item, name)) for name in names or vars(item)}


def _block_record(block: Block) -> Record:
    return {name: own for name, own in vars(block).items() if own is not None or name == "level"}


def _connective_record(connective: Connective) -> Record:
    return {name: own for name, own in _record(connective).items() if own or name != "other_senses"}


def with_words(document: str | Document) -> Document:
    if isinstance(document, str):
        document = Document(document)
    if document.words:
        return document
    text, document = check_text(document.text), with_messages(document)
    blocks = [Block(0, len(text))] if document.blocks is None else checked_blocks(document)
    words = [
        (block.start_char + start, block.start_char + end)
        for block in blocks
        for start, end in split_words(text[block.start_char : block.end_char])
    ]
    return replace(document, words=words)


def with_messages(document: Document) -> Document:
    """Raw text that is a chat log gets blocks, so that its names and times are not parsed."""
    is_raw = document.blocks is None and not document.words
    return replace(document, blocks=message_blocks(document.text)) if is_raw else document


def blocks_of(document: Document) -> list[Block]:
    """The blocks that were given, or else those that the text's own layout shows."""
    return find_blocks(document.text) if document.blocks is None else checked_blocks(document)


def checked_blocks(document: Document) -> list[Block]:
    blocks = document.blocks or []
    edges = [0, *(edge for b in blocks for edge in (b.start_char, b.end_char)), len(document.text)]
    if edges != sorted(edges):
        raise ValueError("the blocks overlap, are out of order or are not within the text.")
    if unknown := {block.kind for block in blocks} - {*KINDS}:
        raise ValueError(f"a block's kind is one of {', '.join(KINDS)}, not {unknown.pop()!r}.")
    return blocks


def sentence_starts(document: Document) -> list[int] | None:
    if document.sentences is None:
        return None
    return [document.word_range(sentence)[0] for sentence in document.sentences]


def likely_sentences(document: Document, known: Iterable[int] = ()) -> list[int]:
    """The first word of each sentence by ICU's rules, and at these further characters."""
    # A line break may be that of a wrapped line, which ICU would take for a sentence's end.
    text, end = document.text.replace("\r", " ").replace("\n", " "), document.words[-1][1]
    offsets = [*accumulate(map(len, SentenceBreaker(text, "und"))), *known]
    starts = {document.word_range((offset, end))[0] for offset in offsets if offset < end}
    return sorted(starts.union(paragraph_starts(document)))


def set_sentences(document: Document, starts: Iterable[int]) -> None:
    edges = pairwise([*starts, len(document.words)])
    document.sentences = [(document.words[a][0], document.words[b - 1][1]) for a, b in edges]


def paragraph_starts(document: Document) -> list[int]:
    """The first word of each block."""
    words, blocks = document.words, blocks_of(document)
    starts = {bisect_right(words, block.start_char, key=itemgetter(1)) for block in blocks}
    return sorted({0, *starts} - {len(words)})


def is_link(relation: Relation) -> bool:
    """Whether it only ties two parts of a unit. A row of a file is a relation under any label."""
    is_whole = bool(relation.source and relation.target)
    return relation.label == SAME_UNIT and is_whole and relation._origin is None
