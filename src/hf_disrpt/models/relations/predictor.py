"""From a classifier's output to labelled relations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch

from ...core.document import Document, Relation
from ...core.tasks import RELATIONS
from ...inference.batching import length_groups
from ...inference.decoding.predictor import Answer
from ...inference.decoding.scores import calibrated
from ...storage.progress import progress
from ..predictor import ModelPredictor
from .classifier import ClassifierConfig, RelationClassifier
from .generative import GenerativeRelationClassifier
from .pairs import Pair, pairs_of
from .processing import PairProcessor
from .prompts import INVALID, match_answer, read_answer

_MAX_BATCH_SUBWORDS = 16384  # the generative classifier copies each row for each label


class RelationPredictor(ModelPredictor):
    """A classifier reads each relation by itself, so nothing is encoded in advance."""

    model: RelationClassifier
    processor: PairProcessor
    min_length_ratio, max_batch_words = 0, math.inf  # `classify` batches the relations

    @staticmethod
    def encode(model: object, processor: object, documents: object) -> dict[str, torch.Tensor]:
        return {}

    @staticmethod
    def as_plain_text(document: Document) -> Document:
        return document  # the labels to choose from depend on the corpus

    def predict_layers(self) -> list[tuple[Document, Document]]:
        found = zip(self.documents, self._gold_relations(), strict=True)
        return [(replace(document, relations=rows), document) for document, rows in found]

    def _answers(self, relations: Sequence[Sequence[Relation]]) -> list[Answer]:
        pairs = [pair for own in map(pairs_of, self.documents, relations) for pair in own]
        found = classify(self.model, self.processor, pairs)
        return [answer for _, answer in sorted(progress(found, "relations", total=len(pairs)))]


def classify(
    model: RelationClassifier, processor: PairProcessor, pairs: Sequence[Pair]
) -> Iterator[tuple[int, Answer]]:
    """Each pair's index, with its label and that label's probability. Long rows come first."""
    config, labels = model.config, model.config.relation_labels
    hinted = [replace(pair, corpus=config.hint_for(pair.corpus)) for pair in pairs]
    rows = [processor.encode(pair, labels) for pair in hinted]
    processor.report_cuts(rows)
    generative = isinstance(model, GenerativeRelationClassifier)
    size = _MAX_BATCH_SUBWORDS // (len(labels) if generative else 4)
    lengths = [len(row.input_ids) for row in rows]
    for batch in length_groups(lengths, min_ratio=0.7, max_padded_size=size):
        inputs = processor.batch([rows[index] for index in batch], labels).to(model.device)
        texts: Sequence[str | None] = [None] * len(batch)
        with torch.no_grad():
            logits = model(**inputs, return_dict=True).logits.cpu()
            if isinstance(model, GenerativeRelationClassifier) and config.decoding != "score":
                written = model.write_answers(**inputs)
                texts = processor.tokenizer.batch_decode(written, skip_special_tokens=True)
        for index, scores, text in zip(batch, logits, texts, strict=True):
            yield index, _decide(config, pairs[index].corpus, scores, text)


def _decide(
    config: ClassifierConfig, corpus: str | None, logits: torch.Tensor, text: str | None
) -> Answer:
    spellings = config.labels_for(corpus)
    own = logits[[config.relation_labels.index(name) for name in spellings]]
    scores = dict(zip(spellings, own.softmax(-1).tolist(), strict=True))
    best = max(scores, key=scores.__getitem__)
    if text is None:
        chosen: str | None = best
    elif config.decoding == "match":
        fallback = config.majority_label if config.majority_label in scores else best
        chosen = match_answer(text, spellings) or fallback
    else:
        chosen = read_answer(text, spellings)
    if chosen not in scores:
        return INVALID, 0.0
    score = calibrated(np.array(scores[chosen]), config.calibration.get(RELATIONS))
    return spellings[chosen], score.item()
