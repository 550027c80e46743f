import os
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import CLAUSES, CONNECTIVES, TREES, stories, story
from tiny import ARCHITECTURES, build_parser, build_tagger, save_backbone
from torch.nn.utils.rnn import PackedSequence
from transformers import AutoModel, AutoProcessor

import hf_disrpt
from hf_disrpt import Document, EncoderForDiscourseParsing, Relation
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.inference.decoding.units import GRAPH_FEATURES, pack_relations
from hf_disrpt.models.bundled import load_bundle
from hf_disrpt.models.layers import bilstm
from hf_disrpt.models.parser.collating import ParserCollator
from hf_disrpt.models.parser.predictor import TorchParserPredictor

TEXT = "We left because it rained. " * 12
CLASSIFY = "discourse-relation-classification"
LIGHT_START = """import sys, hf_disrpt.cli.main as cli
cli.main(["corpora"])
assert "torch" not in sys.modules, "Importing and the light commands must not load torch."
import transformers"""


def logits(model, processor, texts=TEXT):
    with torch.no_grad():
        return model(**processor(texts)).connective_logits


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_any_encoder_learns_saves_and_loads_without_its_backbone(tmp_path, architecture):
    model, processor = build_parser(save_backbone(tmp_path / "base", architecture))
    collator = ParserCollator(processor, model.config, [CONNECTIVES])
    model(**collator([stories(TREES)[:2], stories(CONNECTIVES)[:1]])).loss.backward()
    assert [name for name, p in model.named_parameters() if p.grad is None] == []
    for part in (model, processor):
        part.save_pretrained(tmp_path / "saved")
    shutil.rmtree(tmp_path / "base")
    loaded = [auto.from_pretrained(tmp_path / "saved") for auto in (AutoModel, AutoProcessor)]
    assert (loaded[1].window, loaded[1].overlap) == (32, 8)
    assert torch.equal(logits(*loaded), logits(model, processor))


def test_a_text_gets_the_same_logits_alone_and_in_a_batch(parse):
    together = logits(parse.model, parse.processor, ["So what?", TEXT, "So what?"])
    alone = logits(parse.model, parse.processor, "So what?")[0]
    torch.testing.assert_close(together[0, :3], alone, atol=1e-4, rtol=0)
    torch.testing.assert_close(together[2, :3], alone, atol=1e-4, rtol=0)


def test_units_and_pairs_get_the_same_logits_alone_and_in_a_batch(parse):
    collator = ParserCollator(parse.processor, parse.model.config, [CONNECTIVES])
    first, second = stories(TREES)[:2]
    alone, together = (
        parse.model(**collator(batch)) for batch in ([[second]], [[first], [second]])
    )
    for key in ("attachment_logits", "relation_logits"):
        torch.testing.assert_close(together[key][-len(alone[key]) :], alone[key], atol=1e-3, rtol=0)


def test_missing_weights_are_an_error(model_folder, tmp_path):
    shutil.copytree(model_folder, tmp_path, dirs_exist_ok=True)
    weights = load_file(model_folder / "model.safetensors")
    del weights["crf.transitions"]
    save_file(weights, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(OSError, match=r"lacks 1 weights, such as crf\.transitions"):
        AutoModel.from_pretrained(tmp_path)


def test_a_bare_encoder_is_not_taken_for_a_parser(backbone):
    with pytest.raises(OSError, match="from_backbones"):
        EncoderForDiscourseParsing.from_pretrained(backbone)
    with pytest.raises(OSError, match="not a discourse model"):
        hf_disrpt.pipeline(model=backbone)


@pytest.mark.parametrize(("rounded", "share"), [(True, 0.02), (False, 0.001)])
def test_a_bundle_holds_only_what_changed_and_checks_its_backbone(tmp_path, rounded, share):
    backbone = save_backbone(tmp_path / "base")
    model, processor = build_parser(backbone)
    with torch.no_grad():
        for weight in model.encoder.encoder.parameters():
            weight += 0.05 * torch.randn_like(weight)
    save_bundle(model, processor, tmp_path / "bundle", rounded=rounded)
    assert not any(
        "embeddings" in name for name in load_file(tmp_path / "bundle/weights.safetensors")
    )
    loaded, _ = load_bundle(tmp_path / "bundle")
    for name, weight in model.state_dict().items():
        step = share * (weight.abs().max().item() + 0.05)
        torch.testing.assert_close(loaded.state_dict()[name], weight, atol=step, rtol=0)
    save_backbone(tmp_path / "base", seed=1)
    with pytest.raises(OSError, match=r"is not the .* that bundle was trained on"):
        load_bundle(tmp_path / "bundle")


def test_a_change_of_low_rank_is_stored_as_two_factors_in_bytes(backbone, tmp_path):
    model, processor = build_parser(backbone)
    name = "encoder.encoder.layer.0.output.dense.weight"
    change = (torch.randn(32, 4) * torch.tensor([1, 0.5, 0.1, 0.01])) @ torch.randn(4, 32)
    model.get_parameter(name).data += change
    save_bundle(model, processor, tmp_path, rounded=True)
    stored = load_file(tmp_path / "weights.safetensors")
    assert [stored[name + suffix].nbytes for suffix in ("", ".right")] == [32 * 4, 32 * 4]
    error = load_bundle(tmp_path)[0].get_parameter(name) - model.get_parameter(name)
    assert error.norm() < 0.02 * change.norm()


def test_the_loss_weights_are_settings(backbone):
    def loss(**weights):
        model, processor = build_parser(backbone, loss_weights=weights)
        batch = ParserCollator(processor, model.config)([[story("a", CLAUSES[:2])]])
        return model(**batch).loss.item()

    assert loss() == loss(boundary=12, connective=8, attachment=1.5, relation=2.5, fine=1.5)
    assert loss(boundary=24) - loss() == pytest.approx(loss() - loss(boundary=0), rel=1e-4)
    assert loss(boundary=0) < loss()
    with pytest.raises(ValueError, match="not boundry"):
        loss(boundry=1)


def test_a_bare_pair_gives_the_same_tensors_in_training_and_inference(parse, monkeypatch):
    seen, relate = [], parse.model.relation_head.forward

    def noting(units, pairs, features, hints):
        seen.append((units, pairs, hints, features))
        return relate(units, pairs, features, hints)

    monkeypatch.setattr(parse.model.relation_head, "forward", noting)
    pair = Document.from_pair("we left", "because it rained .")
    parse.model(**ParserCollator(parse.processor, parse.model.config)([[pair]]))
    hf_disrpt.pipeline(CLASSIFY, parse.model, processor=parse.processor, device="cpu")(pair)
    trained, inferred = seen
    torch.testing.assert_close(inferred, trained)
    assert inferred[-1][0, :2].all() and not inferred[-1][:, GRAPH_FEATURES].any()

    parse(replace(pair, relations=[]))  # here the two units are known to be the whole tree
    assert seen[-1][-1][:, GRAPH_FEATURES].all()
    document = story("a", CLAUSES[:2])
    assert pack_relations([document], [document.relations[:1]])[2][:, GRAPH_FEATURES].all()


def test_the_model_sees_an_interrupted_unit_whole_however_it_is_given(parse):
    document = story("a", CLAUSES[:2])
    first, middle, last, _ = document.edus
    linked = [Relation((middle,), (first,)), Relation((last,), (first,), label="same-unit")]
    inputs = TorchParserPredictor.encode(parse.model, parse.processor, [document])
    predictor = TorchParserPredictor(parse.model, parse.processor, [document], inputs)
    ((relation, link),) = predictor.label([linked])
    ((whole,),) = predictor.label([[Relation((middle,), (first, last))]])
    assert (relation.label, relation.score, link) == (whole.label, whole.score, linked[1])


@pytest.mark.parametrize("kind", ["parser", "hits"])
def test_no_lstm_gets_more_steps_than_the_limit(backbone, backbones, monkeypatch, kind):
    model, processor = build_parser(backbone) if kind == "parser" else build_tagger(backbones, kind)
    monkeypatch.setattr(bilstm, "_MAX_STEPS", 8)
    monkeypatch.setattr(bilstm, "_OVERLAP", 2)
    steps = {module: [] for module in model.modules() if isinstance(module, torch.nn.LSTM)}

    def count(lstm, given):
        is_packed = isinstance(rows := given[0], PackedSequence)
        steps[lstm].append(len(rows.batch_sizes) if is_packed else rows.shape[-2])

    for lstm in steps:
        lstm.register_forward_pre_hook(count)
    hf_disrpt.pipeline(model=model, processor=processor, device="cpu")(
        replace(story("a", CLAUSES), sentences=None)
    )
    assert steps and all(1 < max(own) <= 8 for own in steps.values())


@pytest.mark.parametrize(
    "imports",
    ["import transformers, hf_disrpt", LIGHT_START],
    ids=["after", "before, without torch"],
)
def test_a_new_process_loads_a_saved_parser_offline(model_folder, parse, imports):
    """Classes are registered in either order. `test_tagger_training.py` tries a third."""
    code = f"""{imports}
parse = transformers.pipeline("discourse-parsing", {str(model_folder)!r}, device="cpu")
print([edu.start_char for edu in parse({TEXT!r}).edus])
"""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    found = subprocess.check_output([sys.executable, "-c", code], env=offline, text=True)
    assert found.splitlines()[-1] == str([edu.start_char for edu in parse(TEXT).edus])
