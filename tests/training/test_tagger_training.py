import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from peft import LoraConfig
from safetensors.torch import load_file
from samples import CONNECTIVES, TREES, stories
from tiny import QUIET, TAGGERS, build_tagger, corpus_for, save_backbone
from transformers import AutoModel

import hf_disrpt
from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.models.bundled import load_bundle
from hf_disrpt.training.adapters import freeze_lower_layers

TEXT = "we left because it rained"


def trainer_for(tagger, folder, lora=False, **settings):
    model, processor = tagger
    settings = {"per_device_train_batch_size": 4, "learning_rate": 5e-3, **settings}
    return DiscourseTrainer(
        model,
        DiscourseTrainingArguments(folder, **QUIET, **settings),
        processing_class=processor,
        train_dataset=stories(corpus_for(model)),
        eval_dataset=stories(corpus_for(model), "dev"),
        peft_config=LoraConfig(r=2, target_modules="all-linear") if lora else None,
    )


@torch.no_grad()
def logits(model, processor):
    return model.eval()(**processor(TEXT)).logits


@pytest.mark.parametrize("kind", TAGGERS)
def test_one_tagger_learns_the_treebanked_and_the_plain_track(backbones, tmp_path, kind):
    tagger = build_tagger(backbones, kind, lively=False)
    trainer = trainer_for(
        tagger, tmp_path, max_steps=40, head_learning_rate=1e-2, save_strategy="no"
    )
    assert trainer.evaluate()["eval_score"] < 0.7
    trainer.train()
    assert trainer.evaluate()["eval_score"] > 0.9
    plain = [replace(document, sentences=None) for document in trainer.eval_dataset]
    assert trainer.evaluate(plain)["eval_score"] > 0.9
    assert sum(trainer.model.config.tag_counts) == sum(
        len(document.words) for document in stories(TREES)
    )


def test_lora_taggers_load_as_trained_in_a_new_process(backbones, tmp_path):
    expected = []
    for kind in ("mt5", "fused", "hits"):
        tagger = build_tagger(backbones, kind)
        trainer = trainer_for(tagger, tmp_path / kind, lora=True, max_steps=3)
        trainer.train()
        for encoder in trainer.model.get_encoders():
            assert any(p.any() for name, p in encoder.named_parameters() if "lora_B" in name)
        trainer.save_model(tmp_path / kind / "final")
        expected.append(logits(*tagger).sum().item())
        stored = load_file(tmp_path / kind / "checkpoint-3/model.safetensors")
        assert all("lora_" in name for name in stored if trainer.model.in_encoder(name))
        with pytest.raises(OSError, match="LoRA checkpoint"):
            AutoModel.from_pretrained(tmp_path / kind / "checkpoint-3")
    code = f"""
from hf_disrpt import DiscourseTrainer  # which imports transformers, and so registers the classes
from transformers import AutoModel, AutoProcessor
for kind in ("mt5", "fused", "hits"):
    inputs = AutoProcessor.from_pretrained(f"{{kind}}/final")({TEXT!r})
    print(AutoModel.from_pretrained(f"{{kind}}/final")(**inputs).logits.sum().item())
"""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=offline)
    assert list(map(float, found.split())) == pytest.approx(expected, abs=1e-3)


def test_a_resumed_lora_tagger_ends_with_the_same_weights(backbones, tmp_path):
    def train(folder, checkpoint=None):
        tagger = build_tagger(backbones, "concat")
        trainer = trainer_for(tagger, folder, lora=True, max_steps=6, save_steps=3, fgm_epsilon=1)
        trainer.train(resume_from_checkpoint=checkpoint)
        return trainer.model.state_dict()

    whole = train(tmp_path / "a")
    torch.testing.assert_close(train(tmp_path / "b", str(tmp_path / "a/checkpoint-3")), whole)


@pytest.mark.parametrize("rounded", [True, False])
@pytest.mark.parametrize("kind", ["mt5", "weighted"])
def test_a_bundle_keeps_a_merged_adapter_as_two_factors(backbones, tmp_path, kind, rounded):
    tagger = build_tagger(backbones, kind, lively=False)
    trainer = trainer_for(tagger, tmp_path, lora=True, max_steps=3)
    trainer.train()
    trainer.save_model(tmp_path / "final")
    model = AutoModel.from_pretrained(tmp_path / "final")
    save_bundle(model, tagger[1], tmp_path / "bundle", rounded=rounded)
    stored = load_file(tmp_path / "bundle/weights.safetensors")
    factors = (name for name in stored if tagger[0].in_encoder(name) and ".scale" not in name)
    ranks = {min(stored[name].shape) for name in factors}
    assert ranks == {2}
    most = 0.03 if rounded else 0.002
    torch.testing.assert_close(
        logits(*load_bundle(tmp_path / "bundle")), logits(*tagger), atol=most, rtol=0
    )


def test_a_4_bit_segmenter_is_saved_as_it_was_trained(tmp_path):
    folders = {"mt5": save_backbone(tmp_path / "base", "mt5", d_model=64, d_kv=32, d_ff=64)}
    tagger = build_tagger(folders, "mt5", load_in_4bit=True)
    assert any(type(module).__name__ == "Linear4bit" for module in tagger[0].modules())
    with pytest.raises(ValueError, match="only be trained with LoRA"):
        trainer_for(tagger, tmp_path)
    before = logits(*tagger)
    trainer = trainer_for(tagger, tmp_path, lora=True, max_steps=3, fgm_epsilon=0.5)
    trainer.train()
    trainer.save_model(tmp_path / "final")
    saved = logits(AutoModel.from_pretrained(tmp_path / "final"), tagger[1])
    torch.testing.assert_close(saved, logits(*tagger), atol=0.05, rtol=0)
    assert (saved - before).abs().max() > 0.2


@pytest.mark.parametrize("kind", ["mt5", "concat"])
def test_fp16_is_refused_for_a_t5_encoder(backbones, tmp_path, kind):
    model, processor = build_tagger(backbones, kind)
    with pytest.raises(ValueError, match=r"overflow in fp16\. Use bf16 or fp32"):
        trainer_for((model, processor), tmp_path, fp16=True)
    with pytest.raises(ValueError, match="overflow in fp16"):
        hf_disrpt.pipeline(model=model.half(), processor=processor)
    model.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="overflow in fp16"):
        AutoModel.from_pretrained(tmp_path)


def test_a_tagger_refuses_data_for_the_other_task(backbones, tmp_path):
    model, processor = build_tagger(backbones, "mt5")
    args = DiscourseTrainingArguments(tmp_path, **QUIET)
    with pytest.raises(ValueError, match="has no labels for segmentation"):
        DiscourseTrainer(
            model, args, processing_class=processor, train_dataset=stories(CONNECTIVES)
        )


def test_lower_layers_and_embeddings_can_be_frozen(tmp_path):
    folders = {"xlm-roberta": save_backbone(tmp_path, num_hidden_layers=3)}
    model, _ = build_tagger(folders, "discut")
    freeze_lower_layers(model, 2)
    trained = [name for name, weight in model.named_parameters() if weight.requires_grad]
    assert {name.partition("layer.")[2][:1] or name for name in trained} == {
        "2",
        "classifier.weight",
        "classifier.bias",
    }
