"""A tokenizer's usual keywords, on every processor."""

import pytest
import torch
from tiny import build_classifier, build_parser, build_tagger

from hf_disrpt import Document

TEXTS = ["we left because it rained", "they sang"]
SECONDS = ["if it was cold", "although it was late"]


@pytest.fixture(scope="module", params=["parser", "weighted", "bert", "gemma2"])
def case(request, backbone, backbones, language_models):
    """A model, its processor, and the texts to call that with: one list, or two for pairs."""
    if request.param == "parser":
        return *build_parser(backbone), [TEXTS]
    if request.param == "weighted":
        return *build_tagger(backbones, request.param), [TEXTS]
    return *build_classifier((backbones | language_models)[request.param]), [TEXTS, SECONDS]


def assert_same(found, expected):
    torch.testing.assert_close(dict(found), dict(expected))


def test_the_usual_keywords_change_nothing(case):
    _, processor, texts = case
    plain = processor(*texts)
    for options in (
        {"padding": True, "truncation": True, "return_tensors": "pt"},
        {"padding": "longest", "truncation": True, "max_length": 400},
        {"truncation": False, "max_length": 3},
        {"add_special_tokens": True, "return_attention_mask": True},
    ):
        assert_same(processor(*texts, **options), plain)
    assert_same(processor(**dict(zip(["text", "text_pair"], texts, strict=False))), plain)
    if len(texts) == 2:
        assert_same(processor(list(map(Document.from_pair, *texts))), plain)


def test_words_can_come_split(case):
    _, processor, texts = case
    words = [[text.split() for text in side] for side in texts]
    assert_same(processor(*words, is_split_into_words=True), processor(*texts))
    one = processor(*(side[0] for side in words), is_split_into_words=True)
    assert_same(one, processor(*(side[0] for side in texts)))
    with pytest.raises(TypeError, match="add is_split_into_words=True"):
        processor(*words)


def test_given_words_are_not_split_again(parse):
    inputs = parse.processor(["New York", "isn't", "."], is_split_into_words=True)
    assert inputs["word_index"].tolist() == [[0, 1, 2]]


@torch.no_grad()
def test_wider_padding_leaves_the_logits_as_they_are(case):
    model, processor, texts = case
    plain = processor(*texts)
    width = plain["input_ids"].shape[1] + 3
    for options in ({"padding": "max_length", "max_length": width}, {"pad_to_multiple_of": width}):
        wide = processor(*texts, **options)
        assert wide["input_ids"].shape[1] == width
        torch.testing.assert_close(model(**wide)[0], model(**plain)[0], atol=1e-3, rtol=0)


def test_what_would_lose_text_or_cannot_work_is_refused(case):
    _, processor, texts = case
    with pytest.raises(ValueError, match="max_length=4 would lose text"):
        processor(*texts, truncation=True, max_length=4)
    with pytest.raises(ValueError, match="max_length=400 would lose text"):
        processor(*(["we left " * 300] * len(texts)), truncation=True, max_length=400)
    with pytest.raises(ValueError, match="return_tensors can only be 'pt'"):
        processor(*texts, return_tensors="np")
    with pytest.raises(TypeError, match="does not take stride"):
        processor(*texts, stride=2)
