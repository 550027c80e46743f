"""An edit of the tree or of the relations reaches whatever is written."""

import json
from dataclasses import replace

import pytest
from hypothesis import assume, given
from random_trees import TREES, shape_of, tree_document

from hf_disrpt import from_spacy, read, render, score, to_spacy, write
from hf_disrpt.core.trees import reconciled, settled

pytestmark = pytest.mark.filterwarnings("ignore:.*(none of DISRPT's 17|have no head)")

STORY = ("SN", "causal-cause", "It rained ,", ("NN", "joint-list", "we left ,", "he ran", "I hid"))
SIDES = {"tree": lambda d: d.tree.children[0], "relations": lambda d: d.relations[0]}


@pytest.fixture(params=["gold", "parsed"])
def story(request):
    document = tree_document(STORY)
    if request.param == "parsed":
        document.model = "mini"
        for item in [*document.tree.walk(), *document.relations]:
            item.score = 0.5
    return settled(document)


@pytest.mark.parametrize("kind", ["rs3", "rsd", "dis", "jsonl"])
@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(
    ("field", "name", "label"),
    [
        ("label", "purpose", "purpose"),
        ("label", "my-own", "my-own"),
        ("label", "purpose-goal", None),
        ("fine_label", "purpose-goal", "purpose"),
        ("fine_label", "causal-result", "causal"),
        ("fine_label", "my-own", "my-own"),
    ],
)
def test_one_corrected_name_is_written(story, tmp_path, kind, side, field, name, label):
    setattr(SIDES[side](story), field, name)
    write([story], tmp_path / f"a.{kind}")
    (written,) = read(tmp_path / f"a.{kind}")
    for item in (own(written) for own in SIDES.values()):
        assert (item.fine_label or item.label) == name and label in (None, item.label)
    assert shape_of(written.tree)[2:] == STORY[2:]


@given(TREES)
def test_a_corrected_satellite_changes_nothing_else(document):
    assume(satellites := [n for n in document.tree.walk() if n.nuclearity == "satellite"])
    settled(document)
    satellites[0].label, satellites[0].fine_label = "mode", "mode-means"
    whole = reconciled(document)
    assert whole.tree == document.tree and whole.relations == document.build_links()


def test_an_edited_tree_reaches_dicts_and_spacy(story):
    story.tree.children[0].label = "purpose"
    assert story.to_dict()["relations"][0]["label"] == "purpose"
    assert from_spacy(to_spacy(story)).to_dict()["tree"][1]["label"] == "purpose"


def test_a_tree_edited_out_of_shape_is_refused(story, tmp_path):
    story.tree.leaves()[-1].label = "temporal"
    with pytest.raises(ValueError, match="several nuclei with one label"):
        write([story], tmp_path / "a.rs3")


def test_relations_can_be_removed(story):
    with pytest.warns(UserWarning, match="tree is left out"):
        assert replace(story, relations=[]).to_dict()["tree"] is None


def test_in_an_edited_file_the_relations_count(story, tmp_path):
    record, path = story.to_dict(), tmp_path / "a.jsonl"
    record["relations"][0]["label"] = "purpose"
    path.write_text(json.dumps(record))
    with pytest.warns(UserWarning, match="tree and its relations disagree"):
        assert score(story, path, task="tree")["full"] < 1


@pytest.mark.parametrize("story", ["parsed"], indirect=True)
def test_a_head_that_is_edited_in_spacy_counts(story):
    doc = to_spacy(story)
    _, second, third = doc.user_data["discourse_relations"]
    third["target"] = second["source"]
    with pytest.warns(UserWarning):
        assert "\t3\tjoint-list_m" in render(from_spacy(doc), format="rsd")


@pytest.mark.parametrize("story", ["parsed"], indirect=True)
@pytest.mark.parametrize("way", ["both sides", "tree removed", "no tree"])
def test_a_fine_label_is_followed_whatever_becomes_of_the_tree(story, way):
    story = settled(replace(story, tree=None)) if way == "no tree" else story
    story.relations[0].fine_label = "purpose-goal"
    if way == "both sides":
        story.tree.children[0].fine_label = "purpose-goal"
    else:
        story.tree = None
    assert "purpose-goal" in render(story, format="rsd")
    assert story.to_dict()["relations"][0]["label"] == "purpose"
