import pickle
import random
from dataclasses import replace

import pytest
import torch
from samples import CLAUSES, assert_alike, story
from second_device import DEVICE, SecondDevice
from tiny import TAGGERS, build_classifier, build_parser, build_tagger
from transformers import BatchFeature

import hf_disrpt
from hf_disrpt import Document
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.models.base import DiscourseModel
from hf_disrpt.models.parser.collating import ParserCollator

DOCUMENTS = [story(n, CLAUSES[n:] * (1 + n % 2)) for n in range(6)]
ON_GPU = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]
KINDS = ["parser", *TAGGERS, "bert", "gemma2", "t5"]


@pytest.fixture
def load(backbone, backbones, language_models):
    def build(kind, **options):
        if kind == "parser":
            model, processor = build_parser(backbone)
        elif kind in TAGGERS:
            model, processor = build_tagger(backbones, kind)
        else:
            model, processor = build_classifier((backbones | language_models)[kind])
        return hf_disrpt.pipeline(model=model, processor=processor, **{"device": "cpu", **options})

    return build


def logits(pipeline):
    """Those of every head. The parser's last two need units, which a training batch has."""
    model, processor = pipeline.model, pipeline.processor
    inputs = processor(DOCUMENTS)
    if isinstance(model, hf_disrpt.EncoderForDiscourseParsing):
        random.seed(0)  # for the same cuts between windows
        inputs = BatchFeature(ParserCollator(processor, model.config)([DOCUMENTS]))
    inputs = {
        name: value.to(pipeline.device) for name, value in inputs.items() if value is not None
    }
    with torch.no_grad():
        output = model(**inputs)
    found = {name: x for name, x in output.items() if "logits" in name and torch.is_tensor(x)}
    return {name: x[x != -torch.inf].float().cpu() for name, x in found.items()}


def assert_close_but_not_equal(found, expected, share):
    assert found.keys() == expected.keys() and len(found) in (1, 5)
    for name, exact in expected.items():
        assert 0 < (found[name] - exact).abs().mean() < share * exact.std(), name


def decisions(documents):
    spans = [(d.id, s.start_char, s.end_char) for d in documents for s in d.connectives]
    starts = [(d.id, edu.start_char) for d in documents for edu in d.edus]
    labels = [(d.id, r.source[0].start_char, r.label) for d in documents for r in d.relations]
    return {*spans, *starts, *labels}


def predictions(pipeline):
    """From input without the answers, which a pipeline could otherwise just keep."""
    if pipeline.model.config.tasks != ["relations"]:
        return pipeline([Document(document.text, id=document.id) for document in DOCUMENTS])
    blank = [[replace(relation, label="_") for relation in d.relations] for d in DOCUMENTS]
    found = pipeline(
        [replace(d, edus=[], relations=r) for d, r in zip(DOCUMENTS, blank, strict=True)]
    )
    assert all(r.label != "_" for document in found for r in document.relations)
    return found


@pytest.mark.parametrize("kind", ["parser", "concat", "gemma2"])
def test_a_pipeline_that_is_asked_for_onnx_says_that_it_runs_on_torch(load, kind):
    with pytest.warns(UserWarning, match="runs on torch"):
        asked = load(kind, backend="onnx", dtype="int8")
    assert predictions(asked) == predictions(load(kind))


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("parser", {"dtype": "int8"}, "torch backend takes"),
        ("parser", {"backend": "onnx", "dtype": "bfloat16"}, "onnx backend takes"),
        ("parser", {"backend": "onnx", "device": "cuda"}, "runs on the CPU"),
        ("parser", {"backend": "jax"}, "torch or onnx"),
        ("mt5", {"dtype": "float16"}, "overflow in fp16"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(load, kind, options, message):
    with pytest.raises(ValueError, match=message):
        load(kind, **options)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("device", "dtype"),
    [
        ("cpu", "bfloat16"),
        pytest.param("cuda", "bfloat16", marks=ON_GPU),
        pytest.param("cuda", "float16", marks=ON_GPU),
    ],
)
def test_half_precision_is_close(load, kind, device, dtype):
    if dtype == "float16" and kind in ("mt5", "concat", "t5"):
        pytest.skip("fp16 is refused for the T5 family")
    half = load(kind, device=device, dtype=dtype)
    assert half.model.dtype == getattr(torch, dtype)
    exact = load(kind)
    assert_close_but_not_equal(logits(half), logits(exact), 0.1)
    found, expected = decisions(predictions(half)), decisions(predictions(exact))
    assert len(found & expected) > 0.7 * len(found | expected)


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=ON_GPU) for kind in KINDS])
def test_a_gpu_gives_what_the_cpu_does(load, kind):
    assert_alike(load(kind, device="cuda")(DOCUMENTS), load(kind)(DOCUMENTS), tolerance=1e-2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stand_in_for_a_gpu_gives_what_the_cpu_does(load, kind):
    expected = load(kind)(DOCUMENTS)
    with SecondDevice():
        parse = load(kind, device=DEVICE)
        assert parse.model.device == DEVICE
        assert_alike(parse(DOCUMENTS), expected)


@pytest.mark.parametrize("self_contained", [False, True])
def test_a_model_is_bundled_from_a_stand_in_for_a_gpu(load, tmp_path, monkeypatch, self_contained):
    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)  # which takes seconds
    parse = load("parser")
    save_bundle(parse.model, parse.processor, tmp_path / "cpu", self_contained=self_contained)
    with SecondDevice():
        model = parse.model.to(DEVICE)
        save_bundle(model, parse.processor, tmp_path / "gpu", self_contained=self_contained)
    first, second = (hf_disrpt.pipeline(model=tmp_path / name) for name in ("cpu", "gpu"))
    assert_alike(second(DOCUMENTS), first(DOCUMENTS), tolerance=1e-2)


def test_a_used_model_can_be_pickled_only_because_its_hooks_are_dropped(load, monkeypatch):
    parse = load("parser")
    expected = parse(DOCUMENTS)
    monkeypatch.delattr(DiscourseModel, "__getstate__")
    # Once this stops failing, `DiscourseModel.__getstate__` can go.
    with pytest.raises((AttributeError, pickle.PicklingError), match="output_capturing_hook"):
        pickle.dumps(parse)
    monkeypatch.undo()
    assert pickle.loads(pickle.dumps(parse))(DOCUMENTS) == parse(DOCUMENTS) == expected
