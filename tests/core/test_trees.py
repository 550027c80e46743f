"""Trees and connectives in a document."""

import copy
import json
import pickle
import warnings
from dataclasses import replace

import pytest
from hypothesis import given
from random_trees import TREES, of_units, shape_of, tree_document
from samples import save

import hf_disrpt
from hf_disrpt import Connective, Document, Relation, from_spacy, read, to_spacy, write
from hf_disrpt.core.trees import join_same_units

pytestmark = pytest.mark.filterwarnings("ignore:.*(none of DISRPT's 17|have no head)")

STORY = ("SN", "causal-cause", "It rained ,", ("NN", "joint-list", "we left ,", "he ran", "I hid"))


def links(relations):
    return sorted(
        (r.source[0].start_char, r.target[0].start_char, r.label, r.fine_label) for r in relations
    )


def test_a_tree_can_be_walked():
    document = tree_document(STORY)
    tree, unit = document.tree, document.edus[2]
    leaf = tree.leaf_of(unit)
    assert (leaf.text, leaf.nuclearity, leaf.label) == ("he ran", "nucleus", "conjunction")
    assert leaf.parent.text == "we left , he ran I hid"
    assert leaf.parent.parent is tree and tree.parent is None and tree.text == document.text
    assert [node.text for node in tree.leaves()] == [edu.text for edu in document.edus]
    assert len(dict.fromkeys(tree.walk(), 0)) == 6
    heads = {relation.source[0]: relation.target[0] for relation in document.relations}
    assert heads[document.span(unit.start_char, unit.end_char)].text == "we left ,"
    with pytest.raises(ValueError, match="No unit"):
        leaf.parent.leaf_of(document.edus[0])


def test_links_follow_the_nucleus_and_give_the_tree_back():
    document = tree_document(STORY)
    assert [(r.source[0].text, r.target[0].text, r.fine_label) for r in document.relations] == [
        ("It rained ,", "we left ,", "causal-cause"),
        ("he ran", "we left ,", "joint-list"),
        ("I hid", "we left ,", "joint-list"),
    ]
    assert shape_of(document.build_tree()) == STORY


@given(TREES)
def test_links_turned_into_a_tree_give_the_same_links_back(document):
    rebuilt = replace(document, tree=document.build_tree())
    assert links(rebuilt.build_links()) == links(document.relations)


def test_the_parts_of_an_interrupted_unit_are_one_wherever_a_link_lands():
    rest = ("NN", "same-unit", ("NS", "purpose", "c", "d"), "e")
    document = tree_document(("NN", "same-unit", ("NS", "elaboration", "a", "b"), rest))
    sides = [
        ("".join(s.text for s in r.source), "".join(s.text for s in r.target))
        for r in join_same_units(document.relations)
    ]
    assert sides == [("b", "ace"), ("d", "ace")]


@pytest.mark.parametrize("kind", ["json", "rs3", "rsd", "dis"])
def test_a_tree_thousands_deep_is_no_problem(tmp_path, kind):
    document = of_units(["so"] * 3000)
    pairs = zip(document.edus[1:], document.edus, strict=False)
    document.relations = [
        Relation((b,), (a,), label="causal", fine_label="cause") for b, a in pairs
    ]
    document.tree = document.build_tree()
    write(document, tmp_path / f"a.{kind}")
    assert read(tmp_path / f"a.{kind}")[0].tree == document.tree
    assert (tmp_path / f"a.{kind}").stat().st_size < 700 * 3000
    assert pickle.loads(pickle.dumps(document)) == copy.deepcopy(document) == document


@pytest.fixture
def annotated():
    document = tree_document(STORY)
    first, _, *others = document.edus
    details = {"sense": "Temporal.Synchronous", "other_senses": ("Comparison.Contrast",)}
    document.connectives = [Connective(0, 2, "It", arg1=(first,), arg2=tuple(others), **details)]
    document.tree.children[0].score = 0.5
    return document


def test_json_and_spacy_carry_the_tree_and_the_arguments(annotated, tmp_path):
    record = annotated.to_dict()
    assert record["tree"][:2] == [
        {"start_char": 0, "end_char": 34, "parent": None, "nuclearity": None, "label": None,
         "fine_label": None, "score": None},
        {"start_char": 0, "end_char": 11, "parent": 0, "nuclearity": "satellite", "label": "causal",
         "fine_label": "causal-cause", "score": 0.5},
    ]  # fmt: skip
    assert record["connectives"][0]["arg2"] == [[22, 28], [29, 34]]
    assert read(save(tmp_path / "a.json", json.dumps(record))) == [annotated]
    assert from_spacy(to_spacy(annotated)) == replace(annotated, id=None)


@pytest.mark.parametrize(
    ("index", "change", "cause"),
    [
        (2, {"parent": 3}, "one root"),
        (2, {"parent": 99}, "no parent 99"),
        (1, {"nuclearity": "moon"}, "cannot be a 'moon'"),
        (1, {"label": None}, "labelled satellite"),
        (3, {"label": "mode"}, "one label"),
        (3, {"end_char": 20}, "not the document's units"),
    ],
)
def test_a_broken_tree_in_json_is_refused(annotated, tmp_path, index, change, cause):
    record = annotated.to_dict()
    record["tree"][index] |= change
    with pytest.raises(ValueError, match=rf"a\.json, line 1: .*{cause}"):
        read(save(tmp_path / "a.json", json.dumps(record)))


@pytest.mark.parametrize("kind", ["json", "rs3", "rsd", "dis"])
def test_a_tree_over_other_units_is_not_written(annotated, kind):
    del annotated.edus[-1]
    annotated.model = None
    for node in annotated.tree.walk():
        node.score = None  # a parser's tree would give way
    with pytest.raises(ValueError, match="Set its tree to None"):
        hf_disrpt.render(annotated, format=kind)


def test_a_model_never_passes_a_given_tree_off_as_its_own(annotated, parse, model_folder):
    parsed = parse(annotated)
    assert parsed.tree is None and all(c.sense is None for c in parsed.connectives)
    for task in ("discourse-segmentation", "discourse-relation-classification"):
        assert hf_disrpt.pipeline(task, model_folder, device="cpu")(annotated).tree is None
    with warnings.catch_warnings(action="ignore"):
        assert len(parsed.build_tree().leaves()) == 4 and Document("").build_tree() is None
