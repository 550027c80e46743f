"""From the parser's logits to labelled documents."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress, pairwise

import numpy as np
import regex

from ...core.causes import each_once, linked_causes, overlap, signalled_cause
from ...core.document import (
    SAME_UNIT,
    Cause,
    Connective,
    Document,
    Relation,
    sentence_starts,
    set_sentences,
)
from ...core.labels import REASON, RESULT, is_multinuclear, second_level
from ...core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    LINKS,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TRANSITIONS,
    TREE,
)
from ...core.trees import join_same_units, links_from_tree
from ...corpora.registry import current_name
from ..settings import ParserSettings
from .arguments import best_arguments, places_of
from .links import best_links
from .network import Network
from .predictor import Answer, Predictor
from .scores import calibrated, log_softmax, sigmoid, softmax
from .transitions import transitions_of
from .trees import (
    Classes,
    Split,
    best_splits,
    classify,
    link_probabilities,
    links_of,
    second_opinion,
    trees_of,
)
from .units import edu_units, pack_relations, pack_units, word_flags

_STOPS = regex.compile(r"[\p{Terminal_Punctuation}--\p{ASCII}]+", regex.V1)


class ParserPredictor(Predictor):
    """One encoder pass over a batch of documents, from which any layer can be read off."""

    config: ParserSettings

    def __init__(
        self, config: ParserSettings, documents: Sequence[Document], network: Network
    ) -> None:
        super().__init__(config, documents)
        self._network = network

    def _emissions(self, task: str) -> tuple[np.ndarray, np.ndarray | None]:
        (transitions, tags), bias = self._network.tags, self.config.connective_bias
        if task == SEGMENTATION:
            return np.concatenate([np.zeros_like(tags[task]), tags[task]], -1), None
        if task == CAUSES:
            return tags[task], np.zeros_like(transitions)
        return tags[task] + np.array([0, bias, bias], np.float32), transitions

    @cached_property
    def _classes(self) -> Classes:
        return self.config.tree_classes()

    @cached_property
    def _inventories(self) -> dict[str | None, list[bool]]:
        return {c: self.config.tree_classes_of(c) for c in {d.corpus for d in self.documents}}

    def connectives(self) -> list[list[Connective]]:
        # A model can take the full stop of a script that it never saw for a connective.
        worded = (any(map(str.isalpha, d.text)) for d in self.documents)
        return [
            [span for span in found if has_letters and not _STOPS.fullmatch(span.text)]
            for found, has_letters in zip(super().connectives(), worded, strict=True)
        ]

    def parse(self) -> list[Document]:
        documents, knows = super().parse(), self.config.knows
        if knows(SENTENCES):
            self._add_sentences(documents)
        if knows(TRANSITIONS) and knows(SENTENCES):
            self._add_transitions(documents)
        if knows(ARGUMENTS):
            connectives = self._with_arguments(documents, [d.connectives for d in documents])
            for document, own in zip(documents, connectives, strict=True):
                document.connectives = [connective for connective, _ in own]
        is_graph = [not knows(TREE) or self._is_dialogue(document) for document in documents]
        if not all(is_graph):
            self._add_trees(documents)
        if any(is_graph) and knows(ATTACHMENT) and knows(RELATIONS):
            graphs = self._labelled(self._graphs(documents), partial(self._answers, parsed=True))
            for document, links in compress(zip(documents, graphs, strict=True), is_graph):
                document.relations, document.tree = links, None
                document._classes = [
                    ("NN" if is_multinuclear(label) else "NS", label, label)
                    for label in (*self.config.relation_labels, SAME_UNIT)
                ]
        if knows(CAUSES) and knows(ARGUMENTS) and knows(SENTENCES):
            self._add_causes(documents, connectives)
        return documents

    def _is_dialogue(self, document: Document) -> bool:
        """Whether it follows an SDRT corpus that the model knows, whose links make no tree."""
        name = current_name(document.corpus or "")
        return name in self.config.corpora and ".sdrt." in name

    def _add_sentences(self, documents: Sequence[Document]) -> None:
        """A sentence starts only where a unit does, and always where a paragraph does."""
        logits = self._network.tags[1][SENTENCES][..., 0]
        rows = zip(documents, self.documents, self._cues, logits, strict=True)
        for document, given, cues, row in rows:
            units = {
                start: edu.score
                for ((start, _),), edu in zip(edu_units(document), document.edus, strict=True)
            }
            if (starts := sentence_starts(document)) is None:
                own = cues.applied(row[: len(document.words)])
                set_sentences(document, sorted({0, *(n for n in units if own[n] > 0)}))
            elif not given.edus:  # known sentences end predicted units
                units = dict.fromkeys(starts, 1.0) | units
                edges = pairwise([*sorted(units), len(document.words)])
                document.edus = [document.word_span(a, b, units[a]) for a, b in edges]

    def _breaks(self, documents: Sequence[Document]) -> np.ndarray:
        """(documents, words): 1 where a sentence starts, and 2 where a paragraph does."""
        sentences = word_flags(documents, map(sentence_starts, documents))
        return np.maximum(sentences, 2 * word_flags(documents, self._paragraphs))

    def _with_arguments(
        self, documents: Sequence[Document], spans: Sequence[Sequence[Connective]]
    ) -> list[list[tuple[Connective, np.ndarray]]]:
        """Copies of the spans with their likeliest sense and arguments, and each sense's share."""
        if not any(spans):
            return [[] for _ in documents]
        places = places_of(documents, spans)
        pointers, logits = self._network.point(self._breaks(documents), places)
        rows = zip(best_arguments(documents, places, pointers), softmax(logits), strict=True)
        return [
            [
                (replace(span, sense=self.config.senses[row.argmax()], arg1=arg1, arg2=arg2), row)
                for span, ((arg1, arg2), row) in zip(own, rows, strict=False)
            ]
            for own in spans
        ]

    def _add_transitions(self, documents: Sequence[Document]) -> None:
        sentences = [[(d.word_range(own),) for own in d.sentences or ()] for d in documents]
        edges = np.cumsum([len(own) for own in sentences[:-1]], dtype=int)
        logits = np.split(self._network.follow(pack_units(documents, sentences)), edges)
        settings = self.config.senses, self.config.calibration.get(TRANSITIONS)
        for document, own, starts in zip(documents, logits, self._paragraphs, strict=True):
            document.transitions = list(transitions_of(document, own, set(starts), *settings))

    def _add_causes(
        self,
        documents: Sequence[Document],
        connectives: Sequence[Sequence[tuple[Connective, np.ndarray]]],
    ) -> None:
        senses, curve = self.config.senses, self.config.calibration.get(CAUSES)
        columns = [senses.index(REASON), senses.index(RESULT)]
        signals = self._with_arguments(documents, self._tagged(CAUSES))
        # The curve of causes is fitted to plain scores, so that of connectives is undone.
        slope, shift = self.config.calibration.get(CONNECTIVES, (1, 0))
        plain = partial(calibrated, curve=(1 / slope, -shift / slope))
        for document, own, others in zip(documents, connectives, signals, strict=True):
            causal = ((c, shares[columns]) for c, shares in own if c.sense in (REASON, RESULT))
            rows = [(c, plain(np.array(c.score)) * shares) for c, shares in causal]
            purposes = [c for c, _ in own if second_level(c.sense) == "contingency.purpose"]
            # For a signal, the head has learnt only which of the two senses is the likelier.
            rows += [
                (signal, (signal.score or 0) * softmax(np.log(shares[columns] + 1e-9)))
                for signal, shares in others
                if not overlap([signal], purposes)
            ]
            scores = np.array([shares.max() for _, shares in rows])
            found: list[Cause] = []
            for (span, shares), score in zip(rows, calibrated(scores, curve).tolist(), strict=True):
                found += signalled_cause(document, span, (REASON, RESULT)[shares.argmax()], score)
            document.causes = each_once(document, [*found, *linked_causes(document)])

    def _add_trees(self, documents: Sequence[Document]) -> None:
        """Each document gets its tree, and that tree's links as its relations."""
        config, classes = self.config, self._classes
        edus = pack_units(documents, list(map(edu_units, documents)))
        splits, scores, weight = list[Split](), list[float](), config.second_opinions["label"]
        if len(edus.documents) > len(documents):
            states = self._network.units(edus)
            scorers = self._network.tree_scorers(states, edus, self._breaks(documents))
            levels = best_splits(next(scorers), [len(d.edus) for d in documents])
            allowed = np.array([self._inventories[document.corpus] for document in documents])
            splits, log_probs = classify(next(scorers), classes, levels, allowed)
            by_label = self._label_log_probs(documents, splits)
            labelled = second_opinion(
                classes, splits, log_probs, by_label, config.relation_labels, weight
            )
            attached = np.array([split.probability for split in splits])
            if config.knows(ATTACHMENT):
                links = softmax(self._network.attach(states, edus)[0])
                attached = np.sqrt(attached * link_probabilities(links, links_of(splits, classes)))
            curves = [config.calibration.get(LINKS)] * 2
            curves[1] = config.calibration.get(SAME_UNIT, curves[0])
            is_part = [classes[split.best][1] == SAME_UNIT for split in splits]
            scores = np.choose(
                is_part, [calibrated(labelled * attached, c) for c in curves]
            ).tolist()
        for document, tree in zip(
            documents, trees_of(documents, splits, classes, scores), strict=True
        ):
            document.tree = tree
            document._classes = list(compress(classes, self._inventories[document.corpus]))
            document.relations = links_from_tree(document)

    def _label_log_probs(
        self, documents: Sequence[Document], splits: Sequence[Split]
    ) -> np.ndarray:
        """(splits, labels): what the relation head, which has seen more corpora, makes of each."""
        found = np.zeros((len(splits), len(self.config.relation_labels)), np.float32)
        edus = [edu for document in documents for edu in document.edus]
        links, rows = [list[Relation]() for _ in documents], [list[int]() for _ in documents]
        pairs = links_of(splits, self._classes)
        for row, (split, (unit, head)) in enumerate(zip(splits, pairs, strict=True)):
            is_part = self._classes[split.best][1] == SAME_UNIT
            links[split.document].append(
                Relation((edus[unit],), (edus[head],), label=SAME_UNIT if is_part else "_")
            )
            rows[split.document] += [] if is_part else [row]
        if self.config.knows(RELATIONS) and any(rows):
            packed = pack_relations(documents, list(map(join_same_units, links)), parsed=True)
            found[[row for own in rows for row in own]] = log_softmax(self._network.relate(*packed))
        return found

    def predict_layers(self) -> list[tuple[Document, Document]]:
        layers = zip(self.parse(), self.edus(), self._gold_relations(), strict=True)
        return [
            (replace(tree, edus=edus, relations=rows, tree=None), tree)
            for tree, edus, rows in layers
        ]

    def _answers(
        self, relations: Sequence[Sequence[Relation]], parsed: bool = False
    ) -> list[Answer]:
        logits = self._network.relate(*pack_relations(self.documents, relations, parsed=parsed))
        scores = calibrated(softmax(logits).max(-1), self.config.calibration.get(RELATIONS))
        labels = [self.config.relation_labels[index] for index in logits.argmax(-1).tolist()]
        return list(zip(labels, scores.tolist(), strict=True))

    def _graphs(self, documents: Sequence[Document]) -> list[list[Relation]]:
        edus = pack_units(documents, list(map(edu_units, documents)))
        logits, same = self._network.attach(self._network.units(edus), edus)
        edges = np.cumsum([len(document.edus) for document in documents[:-1]], dtype=int)
        heads, parts = np.split(softmax(logits), edges), np.split(sigmoid(same), edges)
        links = partial(best_links, curve=self.config.calibration.get(SAME_UNIT))
        return list(map(links, (document.edus for document in documents), heads, parts))
