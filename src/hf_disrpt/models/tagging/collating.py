"""Training batches for a tagger, from passages of a few sentences."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

from ...core.document import Document, sentence_starts, set_sentences
from ...core.tasks import spans_to_tags
from ..collating import Batch, Collator
from ..layers.crf import TAGS
from ..layers.losses import IGNORED
from .processing import DiscourseTaggingProcessor
from .tagger import TaggerConfig


class Passage(NamedTuple):
    document: Document
    tags: str


def passages(document: Document, task: str, size: int) -> Iterator[Passage]:
    """Whole sentences, up to `size` words. Without sentences, any cut outside a connective."""
    forms, tags, starts = document.forms, spans_to_tags(document, task), sentence_starts(document)
    allowed = [n for n in starts or range(len(tags)) if tags[n] != "I"]
    cuts = [0]
    for place, following in pairwise([*allowed, len(tags)]):
        if following - cuts[-1] > size and place > cuts[-1]:
            cuts.append(place)
    is_start = set(starts or ())
    for start, end in pairwise([*cuts, len(tags)]):
        part = Document.from_words(forms[start:end], id=document.id)
        part.syntax = document.syntax and document.syntax[start:end]
        if starts:
            set_sentences(part, [n - start for n in range(start, end) if n in is_start] or [0])
        yield Passage(part, tags[start:end])


class TaggerCollator(Collator[Passage]):
    processor: DiscourseTaggingProcessor
    config: TaggerConfig

    def examples(self, documents: Sequence[Document]) -> list[Passage]:
        self._record_tasks(documents)
        task, size = self.config.task, self.processor.row_words * 3 // 4
        examples = [part for document in documents for part in passages(document, task, size)]
        if counts := Counter(tag for example in examples for tag in example.tags):
            self.config.tag_counts = [counts[tag] for tag in self.config.tags]
        return examples

    def length(self, example: Passage) -> int:
        return len(example.tags)

    def __call__(self, examples: Sequence[Passage]) -> Batch:
        inputs = self.processor([self._hidden(example.document) for example in examples])
        rows = [torch.tensor([TAGS.index(tag) for tag in example.tags]) for example in examples]
        return {
            **inputs,
            "labels": pad_sequence(rows, batch_first=True, padding_value=IGNORED),
            "num_items_in_batch": torch.tensor(sum(map(len, rows))),
        }

    def _hidden(self, document: Document) -> Document:
        if random.random() < self.sentence_dropout:  # as in a .tok file or raw text
            return replace(document, sentences=None, syntax=None)
        return replace(document, syntax=None) if random.random() < self.syntax_dropout else document
