import json
from pathlib import Path

import pytest

import hf_disrpt
from hf_disrpt.models.bundled import FOLDER
from hf_disrpt.registry import find_corpus

LIMITS = {"mini": 25, "base": 20, "disrpt-conn": 15, "disrpt-seg-en": 4}


@pytest.mark.parametrize(("name", "megabytes"), LIMITS.items())
def test_a_bundle_fits_its_size_limit_and_has_a_card_and_a_licence(name, megabytes):
    assert sum(path.stat().st_size for path in (FOLDER / name).iterdir()) < megabytes * 1_000_000
    card = Path(__file__).parent.parent / f"model_cards/{name}.md"
    corpora = json.loads((FOLDER / name / "bundle.json").read_bytes())["config"]["trained_on"]
    credits = [name if name == "model-labelled" else find_corpus(name).credit for name in corpora]
    assert all(credit in card.read_text("utf-8") for credit in credits)
    assert "non-commercial" in (FOLDER / "LICENSE").read_text(encoding="utf-8")


@pytest.mark.bundled
@pytest.mark.parametrize("model", [None, "base"])
def test_the_parsers_read_english_and_chinese(model):
    parse = hf_disrpt.pipeline(model=model)
    assert parse.model.config.calibration.keys() == {"segmentation", "connectives", "relations"}
    document = parse("We stayed home because it rained. Although it was cold, nobody minded.")
    assert [edu.text for edu in document.edus] == [
        "We stayed home",
        "because it rained.",
        "Although it was cold,",
        "nobody minded.",
    ]
    assert [span.text for span in document.connectives] == ["because", "Although"]
    links = {(r.source[0].text, r.target[0].text, r.label) for r in document.relations}
    assert ("because it rained.", "We stayed home", "causal") in links
    assert ("Although it was cold,", "nobody minded.", "concession") in links
    assert [edu.text for edu in parse("因为下雨，所以比赛取消了。").edus] == [
        "因为下雨，",
        "所以比赛取消了。",
    ]


@pytest.mark.bundled
def test_mini_labels_a_bare_pair():
    classify = hf_disrpt.pipeline("discourse-relation-classification")
    assert classify(("We stayed home", "because it rained.")).relations[0].label == "causal"


@pytest.mark.bundled
def test_the_bundled_taggers_can_be_chained():
    segment, detect = (hf_disrpt.pipeline(model=name) for name in ("disrpt-seg-en", "disrpt-conn"))
    document = detect(segment("We prune the network because it is too large."))
    assert [edu.text for edu in document.edus] == [
        "We prune the network",
        "because it is too large.",
    ]
    assert [span.text for span in document.connectives] == ["because"]
