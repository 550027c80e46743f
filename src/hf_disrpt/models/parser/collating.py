"""Training batches: inputs, with labels for the layers that each corpus has."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...core.document import Document, paragraph_starts, sentence_starts, set_sentences
from ...core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TRANSITIONS,
    TREE,
    spans_to_tags,
)
from ...core.trees import join_same_units, later_parts, listed_heads
from ...inference.decoding.units import GRAPH_FEATURES, edu_units
from ..collating import Batch, Collator, has_tree
from ..layers.crf import TAGS
from ..layers.losses import IGNORED
from .argument_targets import pack_arguments, pack_transitions, unknown_words
from .configuration import EncoderForDiscourseParsingConfig
from .processing import EncoderForDiscourseParsingProcessor
from .tree_targets import DROP_TREES, LEAST_LEARNABLE, learnable_share, pack_trees, tree_to_learn
from .units import Units, pack_relations, pack_units, word_flags

_TAGGED = {
    "boundary_labels": SEGMENTATION,
    "connective_labels": CONNECTIVES,
    "signal_labels": CAUSES,
}


class ParserCollator(Collator[Sequence[Document]]):
    """An example is one text, as labelled by one or more corpora, which share an encoder pass."""

    processor: EncoderForDiscourseParsingProcessor
    config: EncoderForDiscourseParsingConfig

    def examples(self, documents: Sequence[Document]) -> list[Sequence[Document]]:
        if TREE in self.tasks:
            # A tree from links has a guessed order of attachment, so a corpus's own come first.
            real = {document.corpus for document in documents if document.tree}
            documents = [
                d if d.corpus in real else replace(d, tree=tree_to_learn(d)) for d in documents
            ]
            documents = documents if self.only else self._trees_or_links(documents)
        if self.only:
            documents = list(filter(self.tasks_of, documents))
        self._record_tasks(documents)
        groups: dict[tuple[object, ...], list[Document]] = {}
        copies: Counter[tuple[object, ...]] = Counter()
        for document in documents:
            words = " ".join(document.forms)
            copies[annotation := (words, document.corpus, *self.tasks_of(document))] += 1
            groups.setdefault((words, copies[annotation]), []).append(document)
        return list(map(_with_shared_sentences, groups.values()))

    def _trees_or_links(self, documents: Sequence[Document]) -> Sequence[Document]:
        """A parser gives up its trees rather than ignore the links that it is tuned on."""
        config = self.config
        new = [d for d in documents if has_tree(d) and d.corpus not in config.trained_on]
        if not (new and config.trained_on and config.knows(TREE)):
            return documents
        if (share := learnable_share(new, config)) >= LEAST_LEARNABLE:
            return documents
        if not self.drop_trees:
            raise ValueError(
                f"The parser's trees can hold only {share:.0%} of the new links. {DROP_TREES}"
            )
        config.trained_on = {
            name: [task for task in tasks if task != TREE]
            for name, tasks in config.trained_on.items()
        }
        return [replace(document, tree=None) for document in documents]

    def length(self, example: Sequence[Document]) -> int:
        return len(example[0].words)

    def __call__(self, examples: Sequence[Sequence[Document]]) -> Batch:
        gold, documents = [document for example in examples for document in example], []
        for example in examples:
            # Sentences are learnt only while they are hidden, and some texts teach nothing else.
            hide = self.only or self.tasks_of(example[0]) == [SENTENCES]
            hide = hide or random.random() < self.sentence_dropout
            documents += [replace(doc, sentences=None) if hide else doc for doc in example]
        inputs = dict(self.processor(documents, corpora=self.config.corpora, training=True))
        is_hinted = torch.tensor([document.corpus in self.always_hinted for document in documents])
        is_hinted |= torch.rand(len(documents)) >= self.hint_dropout
        inputs["corpus_ids"] *= is_hinted
        if (
            "input_ids" in inputs
            and (mask_id := self.processor.tokenizer.mask_token_id) is not None
        ):
            hidden = torch.rand(inputs["core_mask"].shape) < self.subword_dropout
            inputs["input_ids"][hidden & inputs["core_mask"]] = mask_id

        batch: Batch = inputs | {"num_items_in_batch": inputs["word_index"].max() + 1}
        for name, task in _TAGGED.items():
            batch[name] = self._tags(documents, task) if task in self.tasks else None
        if ATTACHMENT in self.tasks:
            heads = [self._heads(doc) for doc in documents if has_tree(doc)]
            batch["edus"] = pack_units(
                documents, [edu_units(d) if has_tree(d) else [] for d in documents]
            )
            batch["attachment_labels"] = torch.cat(heads) if heads else None
        if RELATIONS in self.tasks:
            # In a parse, the head knows the sentences though the encoder was not shown them.
            batch |= self._relations(list(map(random.choice, zip(gold, documents, strict=True))))
        if {SENTENCES, TREE, ARGUMENTS, TRANSITIONS} & {*self.tasks}:
            # Without its hint, a tree is learnt in the classes that it would then be given in.
            gold = [
                d if own else replace(d, corpus=None)
                for d, own in zip(gold, is_hinted, strict=True)
            ]
            batch["whole_parse_labels"] = self._whole_parse(gold, documents)
        return batch

    def _whole_parse(self, gold: Sequence[Document], shown: Sequence[Document]) -> Units:
        """Sentences are learnt only where the encoder is not shown them."""
        starts = word_flags(gold, map(sentence_starts, gold))
        is_hidden = torch.tensor([d.sentences is None and SENTENCES in self.tasks for d in shown])
        # Text often comes without its paragraphs.
        paragraphs = (
            [] if random.random() < self.sentence_dropout / 2 else paragraph_starts(d) for d in gold
        )
        labels: dict[str, Tensor | Units] = {
            "sentence_starts": starts,
            "sentence_labels": starts.masked_fill(~is_hidden[:, None], IGNORED),
            "paragraph_starts": word_flags(gold, paragraphs),
        }
        if TREE in self.tasks:
            labels["edus"] = pack_units(gold, [edu_units(d) if d.tree else [] for d in gold])
            labels |= pack_trees([d for d in gold if d.tree], self.config)
        if ARGUMENTS in self.tasks:
            own = [d if ARGUMENTS in self.tasks_of(d) else replace(d, connectives=[]) for d in gold]
            labels |= pack_arguments(own, self.config.senses)
        if TRANSITIONS in self.tasks:
            labels |= pack_transitions(gold, self.config.senses)
        return Units(labels)

    def _relations(self, documents: Sequence[Document]) -> Batch:
        relations = [join_same_units(document.relations) for document in documents]
        arguments, pairs, features = pack_relations(documents, relations)
        # So that the model can label a bare pair, which has no other relations around it.
        features[torch.rand(len(features)) < self.hint_dropout / 3, GRAPH_FEATURES] = 0
        rows = [relation for own in relations for relation in own]
        return {
            "arguments": arguments,
            "pairs": pairs,
            "pair_features": features,
            "relation_labels": _numbers([row.label for row in rows], self.config.relation_labels),
            "fine_labels": _numbers(
                [(r.fine_label or "").lower() for r in rows], self.config.fine_labels
            ),
        }

    def _tags(self, documents: Sequence[Document], task: str) -> Tensor:
        rows = []
        for document in documents:
            row = torch.tensor([TAGS.index(tag) for tag in spans_to_tags(document, task)])
            row[list(unknown_words(document))] = IGNORED
            rows.append(row if task in self.tasks_of(document) else row.fill_(IGNORED))
        return pad_sequence(rows, batch_first=True, padding_value=IGNORED)

    def _heads(self, document: Document) -> Tensor:
        reach = self.config.max_head_distance
        labels = torch.zeros(len(document.edus), 2 * reach + 1, dtype=torch.long)
        # A tree names the very part of an interrupted unit that a link hangs on.
        heads = listed_heads(document, any_part=not document.tree)
        parts = later_parts(document)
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


def _with_shared_sentences(documents: Sequence[Document]) -> Sequence[Document]:
    """Annotations of one text share an encoder pass only if they show it the same sentences."""
    starts = next(filter(None, map(sentence_starts, documents)), None)
    copies = [replace(document) for document in documents]
    for copy in copies:
        if starts and copy.sentences is None:
            set_sentences(copy, starts)
    return copies


def _numbers(labels: Iterable[str], inventory: Sequence[str]) -> Tensor:
    ids = {label: index for index, label in enumerate(inventory)}
    return torch.tensor([ids.get(label, IGNORED) for label in labels], dtype=torch.long)
