import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from samples import CONNECTIVES, TREES, stories
from tiny import ARCHITECTURES, build_parser, save_backbone
from transformers import AutoModel, AutoProcessor

import hf_disrpt
from hf_disrpt import EncoderForDiscourseParsing
from hf_disrpt.models.bundled import load_bundle, save_bundle
from hf_disrpt.models.parser.collating import ParserCollator

TEXT = "We left because it rained. " * 12


def logits(model, processor, texts=TEXT):
    with torch.no_grad():
        return model(**processor(texts)).connective_logits


def run_python(code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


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


def test_a_bundle_holds_only_what_changed_and_checks_its_backbone(tmp_path):
    backbone = save_backbone(tmp_path / "base")
    model, processor = build_parser(backbone)
    with torch.no_grad():
        for weight in model.encoder.encoder.parameters():
            weight += 0.05 * torch.randn_like(weight)
    save_bundle(model, processor, tmp_path / "bundle")
    assert not any(
        "embeddings" in name for name in load_file(tmp_path / "bundle/weights.safetensors")
    )
    loaded, _ = load_bundle(tmp_path / "bundle")
    for name, weight in model.state_dict().items():
        step = 0.02 * weight.abs().max().item() + 1e-3
        torch.testing.assert_close(loaded.state_dict()[name], weight, atol=step, rtol=0)
    save_backbone(tmp_path / "base", seed=1)
    with pytest.raises(OSError, match=r"is not the .* that bundle was trained on"):
        load_bundle(tmp_path / "bundle")


def test_importing_and_the_light_commands_do_not_load_torch():
    code = "import sys, hf_disrpt.cli.main as cli; cli.main(['corpora'])"
    assert run_python(f"{code}; print('torch' in sys.modules)").endswith("False")


@pytest.mark.parametrize(
    "imports",
    ["import hf_disrpt, transformers", "import transformers, hf_disrpt",
     "from hf_disrpt import DiscourseTrainer; import transformers"],
)  # fmt: skip
def test_a_new_process_loads_a_saved_parser_offline(model_folder, parse, imports, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    call = (
        f"transformers.pipeline('discourse-parsing', {str(model_folder)!r}, device='cpu')({TEXT!r})"
    )
    found = run_python(f"{imports}; print([edu.start_char for edu in {call}.edus])")
    assert found == str([edu.start_char for edu in parse(TEXT).edus])
