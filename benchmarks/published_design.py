"""The baseline: one XLM-R large for each task, reading sentences and pairs of units in turn."""

import torch
from transformers import AutoModel, AutoTokenizer

import hf_disrpt
from hf_disrpt import Document
from hf_disrpt.models.onednn import fast_inference

BACKBONE = "FacebookAI/xlm-roberta-large"
BATCH = 16


def sentences_of(documents):
    return [d.forms[slice(*d.word_range(sentence))] for d in documents for sentence in d.sentences]


def pairs_of(documents):
    sides = [(r.source, r.target) for document in documents for r in document.relations]
    return [[" ".join(span.text for span in side) for side in pair] for pair in sides]


def batches(items):
    ordered = sorted(items, key=lambda item: sum(map(len, item)))
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]


def our_classes():
    """The heads are untrained, which does not change the time."""
    tagger, classifier = (
        hf_disrpt.EncoderForDiscourseTagging,
        hf_disrpt.EncoderForRelationClassification,
    )
    taggers = [tagger.from_backbones(BACKBONE, task=t) for t in ("segmentation", "connectives")]
    classify = classifier.from_backbones(BACKBONE)
    for_words = hf_disrpt.DiscourseTaggingProcessor.from_backbones(BACKBONE)
    for_pairs = hf_disrpt.EncoderForRelationClassificationProcessor.from_backbones(BACKBONE)

    @fast_inference()  # the same multiplication library as our pipelines get
    def run(documents):
        for batch in batches(sentences_of(documents)):
            sentences = [Document.from_words(words) for words in batch]
            for sentence in sentences:
                sentence.sentences = [(0, len(sentence.text))]
            for model in taggers:
                model(**for_words(sentences)).logits.argmax(-1)
        for batch in batches(pairs_of(documents)):
            classify(**for_pairs([Document.from_pair(*pair) for pair in batch])).logits.argmax(-1)

    return run


def bare_encoder():
    """The same inputs through a plain `AutoModel`, to show that our classes add no time."""
    model, tokenizer = AutoModel.from_pretrained(BACKBONE), AutoTokenizer.from_pretrained(BACKBONE)
    options = {"padding": True, "return_tensors": "pt"}

    @torch.inference_mode()
    def run(documents):
        for batch in batches(sentences_of(documents)) * 2:
            model(**tokenizer([" ".join(words) for words in batch], **options))
        for batch in batches(pairs_of(documents)):
            model(**tokenizer(*map(list, zip(*batch, strict=True)), **options))

    return run
