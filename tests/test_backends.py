import pickle
import threading

import pytest
import torch
from samples import CLAUSES, assert_alike, story
from tiny import TAGGERS, build_classifier, build_parser, build_tagger, save_backbone

import hf_disrpt
from hf_disrpt.models import onednn, onnx_encoder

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
    inputs = pipeline.processor(DOCUMENTS).to(pipeline.device)
    with torch.no_grad():
        return pipeline.model(**inputs)[0].float().cpu()


def assert_close(found, expected, share):
    assert (found - expected).abs().mean() < share * expected.std()


@pytest.mark.parametrize("kind", ["parser", "concat", "bert"])
def test_onnx_gives_what_torch_does(load, kind):
    assert_alike(load(kind, backend="onnx")(DOCUMENTS), load(kind)(DOCUMENTS))


@pytest.mark.parametrize("widest", [0, 384])
def test_int8_is_close_and_does_not_depend_on_the_batch(load, widest, monkeypatch, tmp_path):
    monkeypatch.setattr(onnx_encoder, "_WIDEST_FOR_ONE_SCALE", widest)
    parse = load("parser", backend="onnx", dtype="int8")
    assert parse.model.encoder.path.is_relative_to(tmp_path)  # not the other width's conversion
    assert not torch.equal(logits(parse), logits(load("parser", backend="onnx")))
    assert_close(logits(parse), logits(load("parser")), 0.1)
    assert_alike(parse(DOCUMENTS), [parse(document) for document in DOCUMENTS])
    assert pickle.loads(pickle.dumps(parse))(DOCUMENTS) == parse(DOCUMENTS)


def test_an_encoder_is_converted_once_and_never_half(tmp_path, monkeypatch):
    model, _ = build_parser(save_backbone(tmp_path, seed=7))
    calls, paths = [], []

    def export(encoder, path):
        calls.append(path.write_text("half"))
        if len(calls) == 1:
            raise OSError("The disk is full.")
        threading.Event().wait(0.2)
        path.write_text("whole")

    def convert():
        paths.append(onnx_encoder._converted(model.encoder, False).read_text())

    monkeypatch.setattr(onnx_encoder, "_export", export)
    with pytest.raises(OSError, match="full"):
        convert()
    threads = [threading.Thread(target=convert) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert paths == ["whole"] * 2 and len(calls) == 2
    model.encoder.encoder.layer[0].output.dense.bias.data += 1
    convert()
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("parser", {"dtype": "int8"}, "torch backend takes"),
        ("parser", {"backend": "onnx", "dtype": "bfloat16"}, "onnx backend takes"),
        ("parser", {"backend": "onnx", "device": "cuda"}, "runs on the CPU"),
        ("parser", {"backend": "jax"}, "torch or onnx"),
        ("gemma2", {"backend": "onnx"}, "not the generative"),
        ("mt5", {"dtype": "float16"}, "overflow in fp16"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(load, kind, options, message):
    with pytest.raises(ValueError, match=message):
        load(kind, **options)


def test_a_converted_model_is_not_saved_without_its_encoder(load, tmp_path):
    with pytest.raises(ValueError, match="cannot be saved"):
        load("parser", backend="onnx").save_pretrained(tmp_path)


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
    assert_close(logits(half), logits(load(kind)), 0.1)
    assert [document.text for document in half(DOCUMENTS)] == [d.text for d in DOCUMENTS]


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=ON_GPU) for kind in KINDS])
def test_a_gpu_gives_what_the_cpu_does(load, kind):
    assert_alike(load(kind, device="cuda")(DOCUMENTS), load(kind)(DOCUMENTS), tolerance=1e-2)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
def test_onednn_gives_the_same_parses(parse, monkeypatch):
    calls, product = [], torch.ops.mkldnn._linear_pointwise
    monkeypatch.setattr(onednn, "_gains", lambda: False)
    expected = parse(DOCUMENTS)
    monkeypatch.setattr(onednn, "_gains", lambda: True)
    monkeypatch.setattr(onednn, "_LEAST_WORK", 1)
    monkeypatch.setattr(
        torch.ops.mkldnn, "_linear_pointwise", lambda *x: calls.append(x) or product(*x)
    )
    assert_alike(parse(DOCUMENTS), expected)
    assert calls
