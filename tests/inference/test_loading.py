"""Loading models by name, and what is said when their files are damaged."""

import json
import re
import shutil
from pathlib import Path

import pytest
import torch
from tiny import build_parser, build_tagger

import hf_disrpt
from hf_disrpt import (
    DiscourseTaggingProcessor,
    EncoderForDiscourseParsing,
    EncoderForDiscourseParsingProcessor,
    FusedEncoderCRFForConnectives,
)
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.inference import bundles
from hf_disrpt.models import bundled

TEXT = "We left because it rained."


@pytest.fixture
def bundle(backbone, tmp_path, monkeypatch):
    """A tiny parser that stands in for the bundled `mini`, over its own copy of a backbone."""
    monkeypatch.setattr(bundles, "FOLDER", tmp_path / "pretrained")
    parser = build_parser(shutil.copytree(backbone, tmp_path / "backbone"))
    save_bundle(*parser, bundles.FOLDER / "mini")
    return bundles.FOLDER / "mini"


def cut_off(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return pytest.raises(OSError, match=f"{re.escape(str(path))} is damaged")


def logits(model, processor):
    return model(**processor(TEXT))[0]


def test_from_pretrained_takes_a_bundled_name_or_a_bundles_folder(bundle):
    expected = logits(*bundled.load_bundle(bundle))
    for name in ("mini", bundle, str(bundle)):
        model = EncoderForDiscourseParsing.from_pretrained(name)
        processor = EncoderForDiscourseParsingProcessor.from_pretrained(name, token=False)
        assert processor.window == 32 and logits(model, processor).equal(expected)
    options = {"dtype": "bfloat16", "device_map": "cpu", "attn_implementation": "eager"}
    model = EncoderForDiscourseParsing.from_pretrained("mini", connective_bias=2, **options)
    assert (model.dtype, model.config.connective_bias) == (torch.bfloat16, 2)
    assert model.encoder.config._attn_implementation == "eager"
    assert EncoderForDiscourseParsingProcessor.from_pretrained("mini", window=20).window == 20
    for other in (FusedEncoderCRFForConnectives, DiscourseTaggingProcessor):
        with pytest.raises(OSError, match="mini is for EncoderForDiscourseParsing and"):
            other.from_pretrained("mini")


def test_a_bundle_of_several_encoders_loads_by_from_pretrained(backbones, tmp_path):
    save_bundle(*build_tagger(backbones, "weighted"), tmp_path)
    classes = FusedEncoderCRFForConnectives, DiscourseTaggingProcessor
    found = logits(*(own.from_pretrained(tmp_path) for own in classes))
    assert found.equal(logits(*bundled.load_bundle(tmp_path)))


def test_a_saved_folder_with_a_bundled_name_is_still_reached(
    bundle, backbone, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for part in build_parser(backbone, head_size=12):
        part.save_pretrained("mini")
    assert EncoderForDiscourseParsing.from_pretrained("mini").config.head_size == 12
    assert hf_disrpt.pipeline(model=Path("mini"), device="cpu").model.config.head_size == 12


def test_a_pipeline_knows_the_name_that_it_was_given(bundle, model_folder):
    for given, name in [(None, "mini"), (bundle, str(bundle)), (model_folder, str(model_folder))]:
        parse = hf_disrpt.pipeline(model=given, device="cpu")
        assert parse.model_name == name
    assert hf_disrpt.pipeline(model=parse.model, processor=parse.processor).model_name is None


def test_zeroed_weights_fail_the_checksum_and_an_older_bundle_has_none(bundle):
    weights, expected = bundle / "weights.safetensors", logits(*bundled.load_bundle(bundle))
    whole = weights.read_bytes()
    weights.write_bytes(whole[:-100] + bytes(100))
    with pytest.raises(OSError, match=r"weights\.safetensors is damaged: its checksum"):
        hf_disrpt.pipeline()

    weights.write_bytes(whole)
    description = json.loads((bundle / "bundle.json").read_bytes())
    del description["weights_sha256"], description["config"]["loss_weights"]
    (bundle / "bundle.json").write_text(json.dumps(description))
    assert logits(*bundled.load_bundle(bundle)).equal(expected)
    with cut_off(weights):
        hf_disrpt.pipeline()


@pytest.mark.parametrize(
    "name",
    ["pretrained/mini/bundle.json", "pretrained/mini/weights.safetensors", "backbone/config.json",
     "backbone/tokenizer.json", "backbone/tokenizer_config.json", "backbone/model.safetensors"],
)  # fmt: skip
def test_a_damaged_file_of_a_bundle_or_its_backbone_is_named(bundle, tmp_path, name):
    with cut_off(tmp_path / name):
        hf_disrpt.pipeline()


@pytest.mark.parametrize(
    ("name", "reader"),
    [
        ("config.json", FusedEncoderCRFForConnectives),
        ("model.safetensors", FusedEncoderCRFForConnectives),
        ("processor_config.json", DiscourseTaggingProcessor),
        ("tokenizer.json", DiscourseTaggingProcessor),
        ("tokenizer_config.json", DiscourseTaggingProcessor),
        ("tokenizer_2/tokenizer.json", DiscourseTaggingProcessor),
    ],
)
def test_a_damaged_file_of_a_saved_model_is_named(backbones, tmp_path, name, reader):
    for part in build_tagger(backbones, "weighted"):
        part.save_pretrained(tmp_path)
    with cut_off(tmp_path / name):
        reader.from_pretrained(tmp_path)
    with cut_off(tmp_path / name):
        hf_disrpt.pipeline(model=tmp_path)


def test_damaged_routes_are_named(tmp_path):
    (tmp_path / "routes.json").write_text('{"version": 1, "models": {}}')
    with cut_off(tmp_path / "routes.json"):
        hf_disrpt.pipeline(model=tmp_path)
