"""From the parser's logits to labelled documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from torch import Tensor
from torch.nn import functional

from ...document import SAME_UNIT, Document, Relation, Span
from ...tasks import ATTACHMENT, RELATIONS, SEGMENTATION
from ...trees import Forest
from ..base import DiscourseModel
from ..layers.calibration import calibrated
from ..layers.crf import BioCRF
from ..predictor import Answer, Predictor
from ..processing import DiscourseProcessor
from .modeling import EncoderForDiscourseParsing
from .units import edu_units, pack_relations, pack_units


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
        documents = super().parse()
        if all(map(self.model.config.knows, (ATTACHMENT, RELATIONS))):
            trees = self._labelled(self._trees(documents), partial(self._answers, parsed=True))
            for document, tree in zip(documents, trees, strict=True):
                document.relations = tree
        return documents

    def predict_layers(self) -> list[tuple[Document, Document]]:
        layers = zip(self.parse(), self.edus(), self._gold_relations(), strict=True)
        return [(replace(tree, edus=edus, relations=rows), tree) for tree, edus, rows in layers]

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
