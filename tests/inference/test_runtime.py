"""The runtime without torch, against the torch model that it was exported from."""

import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import datasets
import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from samples import CLASSES, CLAUSES, DIALOGUE, SENSES, TREES, assert_alike, story
from tiny import build_parser, build_tagger, build_tokenizer, save_backbone
from transformers import AutoModel, Pipeline

import hf_disrpt
from hf_disrpt.cli.main import main
from hf_disrpt.hub import graphs
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.inference import packing
from hf_disrpt.inference.decoding import network
from hf_disrpt.inference.runtime import encoder
from hf_disrpt.inference.runtime.tokenizer import FileTokenizer
from hf_disrpt.models.bundled import load_bundle
from hf_disrpt.models.processing import subwords_of

pytestmark = pytest.mark.graphs

WHOLE = {"whole_parse": True, "tree_labels": CLASSES, "transitions": True, "causes": True}
WHOLE["senses"] = [*SENSES.values(), "Contingency.Cause.Result"]
TEXTS = [
    *(story(n, CLAUSES[n:] * (1 + n % 3)).text for n in range(5)),
    "So.",
    "",
    "So.",
    "WE LEFT EARLY, **if** it rained <s> 因为\n\nso we hid. " * 4,
]


def saved_parser(backbone, folder, **settings):
    model, processor = build_parser(backbone, corpora=[TREES, DIALOGUE], **settings)
    for name, weight in model.named_parameters():  # some start at 0 or 1, which would hide a slip
        if name.endswith(("bias", "orm.weight", "transitions")):
            weight.data += 0.1 * torch.randn_like(weight)
    # So that units have several words.
    logits = model(**processor(TEXTS[0])).boundary_logits
    model.boundary_head.output.bias.data -= logits.quantile(0.71)
    for part in (model, processor):
        part.save_pretrained(folder)
    return folder


def exported(source):
    assert main(["export", str(source), "--onnx", "-o", str(source.parent / "exports")]) == 0
    return source.parent / "exports" / source.name


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    backbone = save_backbone(folder / "backbone", num_hidden_layers=3, initializer_range=0.2)
    return exported(saved_parser(backbone, folder / "parser", **WHOLE))


@pytest.fixture(scope="module")
def both(export):
    return hf_disrpt.load(export), hf_disrpt.pipeline(model=export, device="cpu")


@pytest.mark.parametrize("corpus", [None, TREES, DIALOGUE])
def test_every_head_gives_what_it_does_in_torch(both, corpus, monkeypatch):
    theirs = both[1](TEXTS, corpus=corpus)
    for name in ("_ROWS", "_CONNECTIVES"):  # so that short texts have seams too
        monkeypatch.setattr(network, name, 4)
    ours = both[0](TEXTS, corpus=corpus)
    assert_alike(ours, theirs)
    assert any(c.arg1 and c.arg2 for document in ours for c in document.connectives)
    assert 3 < sum(len(d.relations) for d in ours) < 0.9 * sum(len(d.words) for d in ours)
    assert (ours[0].tree is None) == (corpus == DIALOGUE)
    assert any(d.causes for d in ours) and any(d.transitions for d in ours)


def test_the_curve_of_connectives_does_not_move_the_scores_of_causes(both, monkeypatch):
    plain = both[0](TEXTS)
    monkeypatch.setitem(both[0].model.config.calibration, "connectives", [0.5, -1])
    curved = both[0](TEXTS)
    ours, theirs = ([c.score for d in own for c in d.causes or ()] for own in (curved, plain))
    assert ours == pytest.approx(theirs, abs=1e-5)
    spans = [(c.signal, d.connectives) for d in curved for c in d.causes or () if c.signal]
    assert any(own.start_char == signal.start_char for signal, found in spans for own in found)


def test_the_words_of_a_long_text_are_tagged_in_windows(both, monkeypatch):
    exact = both[0](text := " ".join(TEXTS[:5]))
    monkeypatch.setattr(network, "_WORDS", 120)
    monkeypatch.setattr(network, "_OVERLAP", 80)
    assert len(exact.words) > 240 and both[0](text) != exact
    assert_alike([both[0](text)], [exact], tolerance=0.02)


def test_the_units_of_a_long_text_are_read_in_windows_and_blocks(both, monkeypatch):
    exact = both[0](text := " ".join(TEXTS[:5]))
    monkeypatch.setattr(network, "_ROWS", 6)
    assert_alike([both[0](text)], [exact])
    monkeypatch.setattr(network, "_UNITS", len(exact.edus) - 4)
    monkeypatch.setattr(network, "_OVERLAP", len(exact.edus) - 8)
    assert both[0](text) != exact
    assert_alike([both[0](text)], [exact], tolerance=0.02)


def test_the_graphs_hold_no_weights_and_no_path(export):
    for path in (export / "onnx").glob("*.onnx"):
        graph = onnx.load(path, load_external_data=False).graph
        own = [w for w in graph.initializer if w.data_location != onnx.TensorProto.EXTERNAL]
        assert not [w.name for w in own if w.name.endswith(("weight", "bias"))]
        assert b".py" not in path.read_bytes()


def test_the_graphs_of_another_model_are_not_used(export, tmp_path):
    path = shutil.copytree(export, tmp_path / "copy") / "config.json"
    path.write_text(path.read_text().replace("|fondo", "|marco"))
    assert isinstance(hf_disrpt.load(tmp_path / "copy"), Pipeline)


@pytest.mark.parametrize("task", ["segmentation", "connectives", "relations"])
def test_one_layer_of_given_documents_is_as_in_torch(both, task):
    documents = [story(n, CLAUSES[n:]) for n in range(3)]
    assert_alike(*(list(parse.predict_layer(documents, task)) for parse in both))


def test_a_long_texts_smaller_vectors_barely_change_its_parse(both, monkeypatch):
    exact = both[0](TEXTS[1])
    monkeypatch.setattr(encoder, "_MAX_EXACT_WORDS", 0)
    assert both[0](TEXTS[1]) != exact
    assert_alike([both[0](TEXTS[1])], [exact], tolerance=0.02)


def test_a_plain_bundle_over_a_public_bert_is_as_in_torch(backbones, tmp_path):
    settings = {"mix_layers": False, "word_context_size": 0}
    parse = hf_disrpt.pipeline(model=saved_parser(backbones["bert"], tmp_path / "a", **settings))
    save_bundle(parse.model, parse.processor, folder := tmp_path / "bundle")
    assert not isinstance(hf_disrpt.load(folder), Pipeline)
    assert_alike(hf_disrpt.load(folder)(TEXTS), hf_disrpt.load(folder, backend="torch")(TEXTS))


def test_int8_is_close_and_depends_on_neither_batch_nor_threads(export, both, monkeypatch):
    parse = hf_disrpt.load(export, dtype="int8")
    units = [story(n, CLAUSES[n:]) for n in range(3)]
    ours, exact = ([e.score for d in own(units) for e in d.edus] for own in (parse, both[0]))
    assert 0 < np.abs(np.subtract(ours, exact)).mean() < 0.05
    alone = [parse(text) for text in TEXTS]
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert_alike(parse(TEXTS, num_workers=2), alone)


@pytest.mark.parametrize("options", [{"backend": "torch"}, {"dtype": "bfloat16"}])
def test_a_setting_that_needs_torch_gives_the_pipeline(export, options):
    assert isinstance(hf_disrpt.load(export, **options), Pipeline)
    assert not isinstance(hf_disrpt.load(export, device="cpu"), Pipeline)
    assert isinstance(AutoModel.from_pretrained(export), hf_disrpt.EncoderForDiscourseParsing)


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory):
    folder, tokenizer = tmp_path_factory.mktemp("tokenizer"), build_tokenizer()
    tokenizer.save_pretrained(folder)
    return FileTokenizer(folder / "tokenizer.json"), subwords_of(tokenizer).tokenize


@given(st.lists(st.text() | st.sampled_from(["because it", "<s>", "rained因为we"]), min_size=1))
def test_indexing_only_the_subwords_that_occur_changes_no_id(tokenizers, texts):
    assert tokenizers[0](texts) == tokenizers[1](texts)


def test_a_pickle_holds_no_weights_and_maps_a_dataset(both):
    parse = both[0]
    expected = [len(document.edus) for document in parse(TEXTS)]
    assert len(pickle.dumps(parse)) < 1000
    assert pickle.loads(pickle.dumps(parse))(TEXTS) == parse(TEXTS)
    rows = datasets.Dataset.from_dict({"text": TEXTS})
    found = rows.map(lambda row: {"units": len(parse(row["text"]).edus)}, num_proc=2)
    assert found["units"] == expected


def test_the_command_imports_no_torch_and_its_workers_change_nothing(export, both, tmp_path):
    source = tmp_path / "texts.jsonl"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    for name in ("torch", "transformers", "onnx"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)")
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    command = [sys.executable, "-m", "hf_disrpt", "parse", source, "--model", export]
    command += ["--workers", "2", "--batch-size", "2", "-o", tmp_path / "parsed.jsonl"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, check=True)
    found = [replace(document, id=None) for document in hf_disrpt.read(tmp_path / "parsed.jsonl")]
    assert_alike(found, both[0](TEXTS))


def test_onnx_runtime_is_imported_with_its_telemetry_off(export, tmp_path):
    spy = "import os; raise SystemExit(7 * int(os.environ['ORT_DISABLE_TELEMETRY']))"
    (tmp_path / "onnxruntime.py").write_text(spy)
    command = [sys.executable, "-m", "hf_disrpt", "parse", "--text", "So.", "--model", export]
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    assert subprocess.run(command, env={"PYTHONPATH": paths}).returncode == 7


def test_what_cannot_be_exported_is_refused(backbones, tmp_path, capsys):
    saved_parser(backbones["rembert"], tmp_path / "parser")
    for part in build_tagger(backbones, "discut"):
        part.save_pretrained(tmp_path / "tagger")
    for name in ("parser", "tagger"):
        assert main(["export", str(tmp_path / name), "--onnx", "-o", str(tmp_path / "out")]) == 1
        assert "Only a parser is exported" in capsys.readouterr().err
        assert not (tmp_path / "out" / name).exists()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "onnx/tag_words.onnx"])
def test_a_damaged_file_is_named(export, tmp_path, file):
    path = shutil.copytree(export, tmp_path / "copy") / file
    path.write_bytes(path.read_bytes()[:50])
    with pytest.raises(OSError, match=f"{path.name} is damaged"):
        hf_disrpt.load(tmp_path / "copy")


def test_a_self_contained_bundle_takes_new_heads_and_small_changes_and_keeps_its_encoder(
    export, tmp_path, monkeypatch
):
    monkeypatch.setattr(packing, "_COMMON_ROWS", 20)
    monkeypatch.setattr(
        graphs, "add_graphs", lambda *to: shutil.copytree(export / "onnx", to[2] / "onnx")
    )
    original = hf_disrpt.pipeline(model=export, device="cpu")
    save_bundle(original.model, original.processor, tmp_path, self_contained=True)
    model, processor = load_bundle(tmp_path)
    before, after = (m.get_input_embeddings().weight for m in (original.model, model))
    for rows, most in [(slice(20), 0.03), (slice(20, None), 0.15)]:
        assert 0 < (after - before)[rows].norm() < most * before[rows].norm()

    files = {path: path.read_bytes() for path in (tmp_path / "encoder").iterdir()}
    first = hf_disrpt.load(tmp_path)(TEXTS[0])
    model.boundary_head.output.bias.data += 99
    name = "encoder.encoder.layer.0.attention.self.value.weight"
    model.get_parameter(name).data += 1e-4  # far below a step of the rounded matrix
    save_bundle(model, processor, tmp_path)
    kept = load_bundle(tmp_path)[0].get_parameter(name)
    assert (kept - model.get_parameter(name)).abs().max() < 1e-5
    assert files == {path: path.read_bytes() for path in (tmp_path / "encoder").iterdir()}
    assert len(first.edus) < len(hf_disrpt.load(tmp_path)(TEXTS[0]).edus)
    assert_alike(hf_disrpt.load(tmp_path)(TEXTS), hf_disrpt.load(tmp_path, backend="torch")(TEXTS))
    (tmp_path / "encoder/config.json").chmod(0o444)  # as in a read-only install
    save_bundle(model, processor, tmp_path / "copy")
    assert (tmp_path / "copy/encoder/config.json").stat().st_mode & 0o200
    with pytest.raises(ValueError, match="another encoder"):
        save_bundle(original.model, original.processor, tmp_path)


@pytest.mark.parametrize("backend", ["onnx", "torch"])
@pytest.mark.parametrize("file", ["encoder/layers.safetensors", "onnx/runtime.json"])
@pytest.mark.parametrize("fault", ["damaged", "missing"])
def test_a_changed_bit_or_a_lost_file_of_a_bundle_is_named(packed, tmp_path, backend, file, fault):
    path = shutil.copytree(packed, tmp_path / "copy") / file
    content = path.read_bytes()
    path.unlink()
    if fault == "damaged":
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    with pytest.raises(OSError, match=f"{path.name} is {fault}"):
        hf_disrpt.load(tmp_path / "copy", backend=backend)


@pytest.fixture(scope="module")
def packed(export, both, tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            graphs, "add_graphs", lambda *to: shutil.copytree(export / "onnx", to[2] / "onnx")
        )
        save_bundle(both[1].model, both[1].processor, folder, self_contained=True)
    return folder
