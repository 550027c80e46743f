"""From the parser's logits to labelled documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, pairwise

import torch
from torch import Tensor
from torch.nn import functional

from ...document import SAME_UNIT, Document, Relation, Span, sentence_starts, set_sentences
from ...inference.reading import with_layout
from ...registry import current_name
from ...tasks import ARGUMENTS, ATTACHMENT, LINKS, RELATIONS, SEGMENTATION, SENTENCES, TREE
from ...trees import Forest, join_same_units, links_from_tree
from ..base import DiscourseModel
from ..layers.calibration import calibrated
from ..layers.crf import BioCRF
from ..predictor import Answer, Predictor
from ..processing import DiscourseProcessor
from .argument_head import connective_places, with_arguments
from .modeling import EncoderForDiscourseParsing
from .tree_decoding import (
    Split,
    best_splits,
    classify,
    link_probabilities,
    second_opinion,
    trees_of,
)
from .units import Units, edu_units, pack_relations, pack_units, word_flags


class ParserPredictor(Predictor):
    """One encoder pass over a batch of documents, from which any layer can be read off."""

    model: EncoderForDiscourseParsing

    @staticmethod
    def encode(
        model: DiscourseModel, processor: DiscourseProcessor, documents: Sequence[Document]
    ) -> Mapping[str, Tensor]:
        return processor(documents, corpora=model.config.corpora)

    @property
    def _words(self) -> tuple[Tensor, Tensor]:
        return self._output["word_states"], self.inputs["corpus_ids"]

    def _emissions(self, task: str) -> tuple[Tensor, BioCRF | None]:
        if task == SEGMENTATION:
            return functional.pad(self._output["boundary_logits"][..., None], (1, 0)), None
        logits, bias = self._output["connective_logits"], self.model.config.connective_bias
        return logits + logits.new_tensor([0, bias, bias]), self.model.crf

    def parse(self) -> list[Document]:
        documents, knows = super().parse(), self.model.config.knows
        if knows(SENTENCES):
            self._add_sentences(documents)
        if knows(ARGUMENTS) and any(document.connectives for document in documents):
            self._add_arguments(documents)
        is_graph = [not knows(TREE) or self._is_dialogue(document) for document in documents]
        if not all(is_graph):
            self._add_trees(documents)
        if any(is_graph) and knows(ATTACHMENT) and knows(RELATIONS):
            graphs = self._labelled(self._trees(documents), partial(self._answers, parsed=True))
            for document, links in compress(zip(documents, graphs, strict=True), is_graph):
                document.relations, document.tree = links, None
        return documents

    def _is_dialogue(self, document: Document) -> bool:
        """Whether it follows an SDRT corpus that the model knows, whose links make no tree."""
        name = current_name(document.corpus or "")
        return name in self.model.config.corpora and ".sdrt." in name

    def _add_sentences(self, documents: Sequence[Document]) -> None:
        """A sentence starts only where a unit does, and always where a paragraph does."""
        logits = self._output["sentence_logits"].cpu().numpy()
        for document, given, row in zip(documents, self.documents, logits, strict=True):
            units = {
                start: edu.score
                for ((start, _),), edu in zip(edu_units(document), document.edus, strict=True)
            }
            if (starts := sentence_starts(document)) is None:
                own = with_layout(document, row[: len(document.words)])
                set_sentences(document, sorted({0, *(n for n in units if own[n] > 0)}))
            elif not given.edus:  # known sentences end predicted units
                units = dict.fromkeys(starts, 1.0) | units
                edges = pairwise([*sorted(units), len(document.words)])
                document.edus = [document.word_span(a, b, units[a]) for a, b in edges]

    def _breaks(self, documents: Sequence[Document]) -> Tensor:
        sentences = word_flags(documents, map(sentence_starts, documents))
        breaks = torch.maximum(sentences, 2 * word_flags(documents, self._paragraphs))
        return breaks.clamp(min=0).to(self.model.device)

    def _add_arguments(self, documents: Sequence[Document]) -> None:
        places, mask = connective_places(documents), self.inputs["word_index"] >= 0
        pointers, logits = self.model.argument_head(
            self._words[0], mask, self._breaks(documents), places.to(self.model.device)
        )
        senses = [self.model.config.senses[best] for best in logits.argmax(-1).tolist()]
        for document, own in zip(
            documents, with_arguments(documents, pointers.cpu(), senses), strict=True
        ):
            document.connectives = own

    def _add_trees(self, documents: Sequence[Document]) -> None:
        """Each document gets its tree, and that tree's links as its relations."""
        config, head = self.model.config, self.model.tree_head
        edus = pack_units(list(map(edu_units, documents))).to(self.model.device)
        units = self.model.tree_units(*self._words, edus, self._breaks(documents))
        splits, scores = list[Split](), list[float]()
        links = self._link_probabilities(edus, len(units.states))
        if levels := best_splits(head, units, [len(d.edus) for d in documents], links):
            allowed = torch.tensor([config.tree_classes_of(d.corpus) for d in documents])
            splits, log_probs = classify(head, units, levels, allowed.to(self.model.device), links)
            by_label = self._label_log_probs(documents, splits)
            labelled = second_opinion(head, splits, log_probs, by_label, config.relation_labels)
            attached = torch.tensor([split.probability for split in splits])
            if config.knows(ATTACHMENT):
                attached = (attached * link_probabilities(links, self._links(splits)).cpu()).sqrt()
            raw = torch.tensor(labelled) * attached
            scores = calibrated(raw, config.calibration.get(LINKS)).tolist()
        for document, tree in zip(
            documents, trees_of(documents, splits, head.classes, scores), strict=True
        ):
            document.tree = tree
            document.relations = links_from_tree(document)

    def _links(self, splits: Sequence[Split]) -> list[tuple[int, int]]:
        """The dependent and the head of each split."""
        pairs = ((s, self.model.tree_head.classes[s.best][0] == "SN") for s in splits)
        return [
            (s.left_head, s.right_head) if is_sn else (s.right_head, s.left_head)
            for s, is_sn in pairs
        ]

    def _label_log_probs(self, documents: Sequence[Document], splits: Sequence[Split]) -> Tensor:
        """(splits, labels): what the relation head, which has seen more corpora, makes of each."""
        config, device = self.model.config, self.model.device
        found = torch.zeros(len(splits), len(config.relation_labels))
        edus = [edu for document in documents for edu in document.edus]
        links, rows = [list[Relation]() for _ in documents], [list[int]() for _ in documents]
        for row, (split, (unit, head)) in enumerate(zip(splits, self._links(splits), strict=True)):
            is_part = self.model.tree_head.classes[split.best][1] == SAME_UNIT
            links[split.document].append(
                Relation((edus[unit],), (edus[head],), label=SAME_UNIT if is_part else "_")
            )
            rows[split.document] += [] if is_part else [row]
        if config.knows(RELATIONS) and any(rows):
            packed = pack_relations(documents, list(map(join_same_units, links)), parsed=True)
            logits, _ = self.model.relate(
                *self._words, packed[0].to(device), packed[1].to(device), packed[2].to(device)
            )
            found[[row for own in rows for row in own]] = logits.log_softmax(-1).cpu()
        return found

    def _link_probabilities(self, edus: Units, count: int) -> Tensor:
        """What the attachment head makes of each unit's head. Zeros, if untrained, sway nothing."""
        if not self.model.config.knows(ATTACHMENT):
            return torch.zeros(count, 1, device=self.model.device)
        return self.model.attach(*self._words, edus)[0].float().softmax(-1)

    def predict_layers(self) -> list[tuple[Document, Document]]:
        layers = zip(self.parse(), self.edus(), self._gold_relations(), strict=True)
        return [
            (replace(tree, edus=edus, relations=rows, tree=None), tree)
            for tree, edus, rows in layers
        ]

    def _answers(
        self, relations: Sequence[Sequence[Relation]], parsed: bool = False
    ) -> list[Answer]:
        config, device = self.model.config, self.model.device
        units, pairs, features = pack_relations(self.documents, relations, parsed=parsed)
        logits, _ = self.model.relate(
            *self._words, units.to(device), pairs.to(device), features.to(device)
        )
        scores, best = logits.softmax(-1).max(-1)
        scores = calibrated(scores, config.calibration.get(RELATIONS))
        labels = [config.relation_labels[index] for index in best.tolist()]
        return list(zip(labels, scores.tolist(), strict=True))

    def _trees(self, documents: Sequence[Document]) -> list[list[Relation]]:
        edus = pack_units([edu_units(document) for document in documents]).to(self.model.device)
        logits, same = self.model.attach(*self._words, edus)
        counts = [len(document.edus) for document in documents]
        heads, parts = logits.softmax(-1).cpu().split(counts), same.sigmoid().cpu().split(counts)
        return list(map(_tree, (document.edus for document in documents), heads, parts))


def _tree(edus: Sequence[Span], head_scores: Tensor, part_scores: Tensor) -> list[Relation]:
    """A link from each unit but the root to its head. Only `same-unit` links have labels."""
    heads = best_tree(head_scores)
    continues = _continuations(heads, part_scores)
    first_part: dict[int, int] = {}
    for edu in continues:
        first_part[edu] = first_part.get(heads[edu], heads[edu])
    return [
        Relation(
            (edus[edu],),
            (edus[first_part.get(head, head)],),
            label=SAME_UNIT if edu in continues else "_",
            score=continues.get(edu),
        )
        for edu, head in heads.items()
    ]


def _continuations(heads: dict[int, int], probabilities: Tensor) -> dict[int, float]:
    """The units that resume their head after an interruption, in order, with probabilities."""
    reach = probabilities.shape[1] // 2
    later = [edu for edu, head in heads.items() if 1 < edu - head <= reach]
    scores = probabilities[later, [reach + heads[edu] - edu for edu in later]].tolist()
    return {edu: score for edu, score in zip(later, scores, strict=True) if score > 0.5}


def best_tree(probabilities: Tensor) -> dict[int, int]:
    """The head of every unit but the root.

    Links are taken greedily, the likeliest first, unless they would close a cycle. Exact search
    costs quadratic time at the least; this costs a sort.

    Args:
        probabilities: (units, 2 * reach + 1), laid out as `AttachmentHead` gives them.
    """
    count, width = probabilities.shape
    order = probabilities.flatten().argsort(descending=True, stable=True)
    units = order // width
    candidates = units + order % width - width // 2
    exists = (candidates >= 0) & (candidates < count)
    forest = Forest(count)
    for unit, head in zip(units[exists].tolist(), candidates[exists].tolist(), strict=True):
        if forest.link(unit, head) and len(forest.heads) == count - 1:
            break
    heads = forest.heads
    # Parts that are out of each other's reach: each root attaches to the one before.
    roots = [unit for unit in range(count) if unit not in heads]
    for head, unit in pairwise(roots):
        heads[unit] = head
    return dict(sorted(heads.items()))
