"""From the parser's logits to labelled documents."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from torch import Tensor

from ...document import SAME_UNIT, Document, Relation, Span
from ...formats.tags import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION, tags_to_ranges
from ...formats.trees import join_same_units
from ...words import paragraph_starts
from ..layers.crf import TAGS
from ..progress import progress
from .modeling import EncoderForDiscourseParsing
from .tree_search import best_tree
from .units import edu_units, pack_relations, pack_units


class Reading:
    """One encoder pass over one document, from which any layer can be read off.

    No method looks at the labels that the document came with.
    """

    def __init__(self, model: EncoderForDiscourseParsing, document: Document, inputs: Any) -> None:
        self.model = model
        self.document = document
        self.inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}

    @cached_property
    def _output(self) -> Any:
        with progress(None, "windows", total=len(self.inputs["input_ids"])) as bar:

            def advance(module: Any, inputs: Any, output: Any) -> None:
                bar.update(len(output[0]))

            with self.model.encoder.register_forward_hook(advance):
                return self.model(**self.inputs)

    def parse(self, edus: Sequence[Span] = ()) -> Document:
        """Every layer that was trained, over the given units or else over predicted ones."""
        document = replace(self.document, edus=self.edus(edus), connectives=self.connectives())
        knows_trees = all(map(self.model.config.knows, (ATTACHMENT, RELATIONS)))
        document.relations = self._tree(document) if knows_trees else []
        labelled = iter(self.label(join_same_units(document.relations)))
        for relation in document.relations:
            if relation.label != SAME_UNIT:
                best = next(labelled)
                relation.label, relation.score = best.label, best.score
        return document

    def edus(self, given: Sequence[Span] = ()) -> list[Span]:
        """Units that hold every word. The score is the probability of a boundary at the start."""
        scores = self._output.boundary_logits[0].sigmoid().tolist()
        if not self.model.config.knows(SEGMENTATION):
            scores = [0.0] * len(scores)
        for index in paragraph_starts(self.document):
            scores[index] = 1.0
        if given:
            return [
                replace(edu, score=scores[self.document.word_range(edu)[0]])
                if edu.score is None
                else replace(edu)
                for edu in given
            ]
        edges = [*(index for index, score in enumerate(scores) if score > 0.5), len(scores)]
        return [self.document.word_span(a, b, scores[a]) for a, b in pairwise(edges)]

    def connectives(self) -> list[Span]:
        """A connective's score is the probability of its least certain tag."""
        if not self.model.config.knows(CONNECTIVES):
            return []
        emissions = self._output.connective_logits.clone()
        emissions[0, paragraph_starts(self.document), TAGS.index("I")] = -1e30
        (tags,) = self.model.crf.decode(emissions, self.inputs["word_index"] >= 0)
        scores = emissions[0].softmax(-1)[range(len(tags)), tags].tolist()
        ranges = tags_to_ranges([TAGS[tag] for tag in tags], CONNECTIVES)
        return [self.document.word_span(a, b, min(scores[a:b])) for a, b in ranges]

    def label(self, relations: Sequence[Relation]) -> list[Relation]:
        """Copies of the relations, each with its likeliest label and that label's probability."""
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
