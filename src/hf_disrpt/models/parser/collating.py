"""Training batches: inputs, with labels for the layers that each corpus has."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...document import Document
from ...tasks import CONNECTIVES, SEGMENTATION, spans_to_tags
from ...trees import join_same_units, later_parts, listed_heads
from ..collating import Batch, Collator, has_tree
from ..layers.crf import TAGS
from ..layers.losses import IGNORED
from .configuration import EncoderForDiscourseParsingConfig
from .processing import EncoderForDiscourseParsingProcessor
from .units import GRAPH_FEATURES, edu_units, pack_relations, pack_units


class ParserCollator(Collator[Sequence[Document]]):
    """An example is one text, as labelled by one or more corpora, which share an encoder pass."""

    processor: EncoderForDiscourseParsingProcessor
    config: EncoderForDiscourseParsingConfig

    def examples(self, documents: Sequence[Document]) -> list[Sequence[Document]]:
        self._record_tasks(documents)
        groups: dict[tuple[str, int], list[Document]] = {}
        copies: Counter[tuple[str, str | None]] = Counter()
        for document in documents:
            copies[document.text, document.corpus] += 1
            key = document.text, copies[document.text, document.corpus]
            groups.setdefault(key, []).append(document)
        return list(groups.values())

    def length(self, example: Sequence[Document]) -> int:
        return len(example[0].words)

    def __call__(self, examples: Sequence[Sequence[Document]]) -> Batch:
        documents = []
        for example in examples:
            hide = random.random() < self.sentence_dropout
            documents += [replace(doc, sentences=None) if hide else doc for doc in example]
        inputs = dict(self.processor(documents, corpora=self.config.corpora, training=True))
        inputs["corpus_ids"] *= torch.rand(len(documents)) >= self.hint_dropout
        if (mask_id := self.processor.tokenizer.mask_token_id) is not None:
            hidden = torch.rand(inputs["core_mask"].shape) < self.subword_dropout
            inputs["input_ids"][hidden & inputs["core_mask"]] = mask_id

        trees = [doc for doc in documents if has_tree(doc)]
        relations = [join_same_units(document.relations) for document in documents]
        arguments, pairs, features = pack_relations(documents, relations)
        # So that the model can label a bare pair, which has no other relations around it.
        features[torch.rand(len(features)) < self.hint_dropout / 3, GRAPH_FEATURES] = 0
        rows = [relation for own in relations for relation in own]
        return inputs | {
            "boundary_labels": self._tags(documents, SEGMENTATION),
            "connective_labels": self._tags(documents, CONNECTIVES),
            "edus": pack_units([edu_units(doc) if has_tree(doc) else [] for doc in documents]),
            "attachment_labels": torch.cat([self._heads(doc) for doc in trees]) if trees else None,
            "arguments": arguments,
            "pairs": pairs,
            "pair_features": features,
            "relation_labels": _numbers([row.label for row in rows], self.config.relation_labels),
            "fine_labels": _numbers(
                [(r.fine_label or "").lower() for r in rows], self.config.fine_labels
            ),
            "num_items_in_batch": inputs["word_index"].max() + 1,
        }

    def _tags(self, documents: Sequence[Document], task: str) -> Tensor:
        rows = []
        for document in documents:
            row = torch.tensor([TAGS.index(tag) for tag in spans_to_tags(document, task)])
            rows.append(row if task in self.tasks_of(document) else row.fill_(IGNORED))
        return pad_sequence(rows, batch_first=True, padding_value=IGNORED)

    def _heads(self, document: Document) -> Tensor:
        reach = self.config.max_head_distance
        labels = torch.zeros(len(document.edus), 2 * reach + 1, dtype=torch.long)
        heads, parts = listed_heads(document), later_parts(document)
        links = [(edu, head, 1) for edu, listed in heads.items() for head in listed]
        links += [(edu, first, 2) for edu, first in parts.items() if edu not in heads]
        for edu, head, kind in links:
            if abs(head - edu) <= reach:
                labels[edu, reach + head - edu] = kind
        # The middle column is for heads out of reach, and for the root. Where several units have
        # no head, the root is not known and they carry no loss.
        headless = set(range(len(labels))) - heads.keys() - parts.keys()
        for edu in [*heads, *(headless if len(headless) == 1 else ())]:
            labels[edu, reach] = not labels[edu].any()
        return labels


def _numbers(labels: Iterable[str], inventory: Sequence[str]) -> Tensor:
    ids = {label: index for index, label in enumerate(inventory)}
    return torch.tensor([ids.get(label, IGNORED) for label in labels], dtype=torch.long)
