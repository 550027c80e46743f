"""The baseline: one XLM-R large for each task, reading sentences and pairs of units in turn."""

import time

import torch
from transformers import AutoModel, AutoTokenizer, logging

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


@torch.inference_mode()
def seconds_for(documents):
    """With a bare `AutoModel`. The two taggers do the same work, so one is counted twice."""
    logging.set_verbosity_error()  # it would list the unused language-model head
    model, tokenizer = AutoModel.from_pretrained(BACKBONE), AutoTokenizer.from_pretrained(BACKBONE)
    options = {"padding": True, "return_tensors": "pt"}
    model(**tokenizer(["The first call reads the weights from the disk."], **options))
    start = time.perf_counter()
    for batch in batches(sentences_of(documents)):
        model(**tokenizer([" ".join(words) for words in batch], **options))
    middle = time.perf_counter()
    for batch in batches(pairs_of(documents)):
        model(**tokenizer(*map(list, zip(*batch, strict=True)), **options))
    return 2 * (middle - start) + time.perf_counter() - middle
