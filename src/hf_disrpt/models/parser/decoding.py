"""From the parser's logits to labelled documents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from torch import Tensor
from torch.nn import functional

from ...document import SAME_UNIT, Document, Relation, Span
from ...formats.tags import ATTACHMENT, RELATIONS, SEGMENTATION
from ...formats.trees import join_same_units
from ..layers.crf import BioCRF
from ..reading import Reading
from .tree_search import best_tree
from .units import edu_units, pack_relations, pack_units


class ParserReading(Reading):
    """One encoder pass over one document, from which any layer can be read off."""

    @staticmethod
    def encode(model: Any, processor: Any, document: Document) -> Any:
        return processor(document, corpora=model.config.corpora)

    def _emissions(self, task: str) -> tuple[Tensor, BioCRF | None]:
        if task == SEGMENTATION:
            return functional.pad(self._output.boundary_logits[0, :, None], (1, 0)), None
        logits, bias = self._output.connective_logits[0], self.model.config.connective_bias
        return logits + logits.new_tensor([0, bias, bias]), self.model.crf

    def parse(self, edus: Sequence[Span] = ()) -> Document:
        document = super().parse(edus)
        knows_trees = all(map(self.model.config.knows, (ATTACHMENT, RELATIONS)))
        document.relations = self._tree(document) if knows_trees else []
        labelled = iter(self.label(join_same_units(document.relations)))
        for relation in document.relations:
            if relation.label != SAME_UNIT:
                best = next(labelled)
                relation.label, relation.score = best.label, best.score
        return document

    def label(self, relations: Sequence[Relation]) -> list[Relation]:
        if not relations:
            return []
        packed: Any = [
            x.to(self.model.device) for x in pack_relations([self.document], [relations])
        ]
        logits = self.model.relate(self._output.word_states, self.inputs["corpus_ids"], *packed)
        scores, best = logits.softmax(-1).max(-1)
        labels = self.model.config.relation_labels
        return [
            replace(relation, label=labels[index], score=score)
            for relation, index, score in zip(
                relations, best.tolist(), scores.tolist(), strict=True
            )
        ]

    def _tree(self, document: Document) -> list[Relation]:
        """A link from each unit but the root to its head. Only `same-unit` links have labels."""
        edus = pack_units([edu_units(document)]).to(self.model.device)
        logits, same = self.model.attach(self._output.word_states, self.inputs["corpus_ids"], edus)
        heads = best_tree(logits.softmax(-1).cpu())
        continues = self._continuations(heads, same.sigmoid().cpu())
        first_part: dict[int, int] = {}
        for edu in continues:
            first_part[edu] = first_part.get(heads[edu], heads[edu])
        return [
            Relation(
                (document.edus[edu],),
                (document.edus[first_part.get(head, head)],),
                label=SAME_UNIT if edu in continues else "_",
                score=continues.get(edu),
            )
            for edu, head in heads.items()
        ]

    def _continuations(self, heads: dict[int, int], probabilities: Tensor) -> dict[int, float]:
        """The units that resume their head after an interruption, in order, with probabilities."""
        reach = self.model.config.max_head_distance
        found = {
            edu: probabilities[edu, reach + head - edu].item()
            for edu, head in heads.items()
            if 1 < edu - head <= reach
        }
        return {edu: probability for edu, probability in found.items() if probability > 0.5}
