"""The parser's heads for sentences, trees and arguments."""

from contextlib import nullcontext
from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from random_trees import TREES as RANDOM_TREES
from samples import DIALOGUE, SENSES, TREES, annotated, assert_alike, stories
from tiny import QUIET, build_parser, whole_parser

import hf_disrpt
from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments, Document
from hf_disrpt.core.document import with_words
from hf_disrpt.core.labels import label_of
from hf_disrpt.core.nodes import check_tree, roots_of
from hf_disrpt.inference.decoding.trees import Split, trees_of
from hf_disrpt.models.parser.collating import ParserCollator
from hf_disrpt.models.parser.tree_targets import _binary_nodes, labels_in

WORDS = st.lists(st.sampled_from(["we", "left", "if", "so", ".", ",", "\n\n", "因为"]), max_size=40)


@pytest.fixture(scope="module")
def whole(backbone):
    return whole_parser(backbone)


@pytest.fixture
def word_units():
    """A document in which each word is a unit."""

    def build(text):
        document = with_words(text)
        return replace(document, edus=[document.span(*word) for word in document.words])

    return build


@given(WORDS.map(" ".join))
def test_the_layers_of_a_whole_parse_fit_together(whole, text):
    document = whole(text)
    if not document.words:
        assert (document.tree, document.relations) == (None, [])
        return
    check_tree(document.tree, document.edus)
    assert document.relations == document.build_links()
    assert len(document.relations) == len(document.edus) - 1
    assert all(label_of(r.fine_label) == r.label and 0 <= r.score <= 1 for r in document.relations)
    for node in document.tree.walk():
        assert node.label != "same-unit" or "\n\n" not in node.parent.text
    starts, ends = (
        {getattr(e, edge) for e in document.edus} for edge in ("start_char", "end_char")
    )
    assert all(a in starts and b in ends and "\n\n" not in text[a:b] for a, b in document.sentences)
    for connective in document.connectives:
        spans = sorted(
            [connective, *(connective.arg1 or ()), *(connective.arg2 or ())],
            key=lambda s: s.start_char,
        )
        assert all(a.end_char <= b.start_char for a, b in pairwise(spans))
        assert connective.sense in SENSES.values()


def test_a_batch_equals_its_texts_alone(whole, word_units):
    texts = [
        word_units("we left if it rained .\n\nso we hid"),
        "so",
        "",
        *(d.text for d in stories(TREES)),
    ]
    found = whole(texts)
    assert_alike(found, [whole(text) for text in texts])
    assert any(c.arg1 and c.arg2 for document in found for c in document.connectives)


def test_a_corpus_gets_its_own_labels_and_a_dialogue_its_graph(whole, word_units):
    document = word_units("we left because it rained and so we hid")
    assert {r.fine_label for r in whole(document, corpus=TREES).relations} <= {"detail", "fondo"}
    assert not {r.fine_label for r in whole(document).relations} & {"detail", "fondo"}
    graph = whole(document, corpus=DIALOGUE)
    assert graph.tree is None and len(graph.relations) == 8 and graph.sentences


def test_no_unit_crosses_a_given_sentence(backbone):
    parse = whole_parser(backbone)
    parse.model.boundary_head.register_forward_hook(lambda *call: torch.full_like(call[2], -9.0))
    given = Document("we left so we hid", sentences=[(0, 7), (8, 17)])
    parsed = parse(given)
    assert [edu.text for edu in parsed.edus] == ["we left", "so we hid"]
    assert parsed.sentences == given.sentences


def test_a_long_text_gets_one_tree_for_work_that_grows_with_its_length(
    backbone, word_units, monkeypatch
):
    monkeypatch.setattr("hf_disrpt.inference.decoding.trees.MAX_SPAN", 8)
    parse, candidates = whole_parser(backbone), []

    def prefer_the_first_split(module, _, inputs, output):
        candidates.append(len(output))
        return -inputs["places"][:, 1:2].float()

    parse.model.tree_head.splits.register_forward_hook(prefer_the_first_split, with_kwargs=True)
    document = parse(word_units("we left . " * 100))
    check_tree(document.tree, document.edus)
    assert len(document.relations) == 299 and sum(candidates) < 8 * 300


@given(RANDOM_TREES)
def test_a_trees_targets_decode_to_an_equal_tree(document):
    if len(roots_of(document.tree)) == 1 and document.relations:
        nodes = list(_binary_nodes(document.tree, 0))
        classes = sorted({name for _, name in nodes})
        splits = [Split(*places[:3], 0, 1.0, best=classes.index(name)) for places, name in nodes]
        (tree,) = trees_of([document], splits, classes, [1.0] * len(splits))
        decoded = replace(document, tree=tree)
        decoded.relations = decoded.build_links()
        assert hf_disrpt.score(document, decoded, task="tree")["full"] == 1


@pytest.mark.parametrize("gap", [" ", "\n\n"])
def test_a_same_unit_that_the_head_rules_out_adds_no_loss(backbone, word_units, gap):
    document = word_units(f"we{gap}left")
    first, second = document.edus
    document.relations = [hf_disrpt.Relation((second,), (first,), label="same-unit")]
    document.tree = document.build_tree()
    classes = {"": ["NN|same-unit|same-unit", "NS|causal|causal"]}
    model, processor = build_parser(backbone, lively=False, whole_parse=True, tree_labels=classes)
    batch = ParserCollator(processor, model.config)([[document]])
    with_nodes = model(**batch).loss.item()
    model.config.loss_weights["node"] = 0.0
    added = with_nodes - model(**batch).loss.item()
    assert 0 < added < 10 if gap == " " else added == 0


def test_new_heads_learn_from_stored_word_vectors_and_leave_the_rest(backbone, tmp_path):
    model, processor = build_parser(backbone, lively=False, head_size=48)
    options = {"per_device_train_batch_size": 3, "head_learning_rate": 1e-2, **QUIET}
    data = {"train_dataset": annotated("train"), "eval_dataset": annotated("dev")}
    first = DiscourseTrainingArguments(
        tmp_path, max_steps=50, learning_rate=3e-3, save_strategy="no", **options
    )
    trainer = DiscourseTrainer(model, first, processing_class=processor, **data)
    trainer.train()
    trainer.calibrate()
    before, curves = (
        {k: v.clone() for k, v in model.state_dict().items()},
        dict(model.config.calibration),
    )

    model._add_whole_parse(**labels_in(annotated("train") * 3))
    tasks, passes = ["sentences", "tree", "arguments"], []
    second = DiscourseTrainingArguments(tmp_path, max_steps=60, train_only=tasks, **options)
    trainer = DiscourseTrainer(model, second, processing_class=processor, **data)
    hook = model.encoder.register_forward_hook(lambda *_: passes.append(1))
    assert trainer.evaluate()["eval_score"] < 0.7
    trainer.train()
    scores = trainer.evaluate() | trainer.calibrate()
    hook.remove()
    assert all(scores[f"eval_{task}"] > 0.9 for task in tasks), scores
    assert len(passes) <= 2 * len(list(tmp_path.glob("_word-states/*/*"))) == 24
    assert all(torch.equal(weight, model.state_dict()[name]) for name, weight in before.items())
    assert model.config.calibration == curves | {"links": model.config.calibration["links"]}

    third = DiscourseTrainingArguments(tmp_path, train_only=["relations"], **options)
    DiscourseTrainer(model, third, processing_class=processor, **data).calibrate()
    assert "links" in model.config.calibration

    trainer.save_model(tmp_path / "final")
    document = hf_disrpt.pipeline(model=tmp_path / "final", device="cpu")(annotated("dev")[0].text)
    assert len(document.sentences) == 2 and document.connectives[0].arg2[0].text == "it rained ."


def test_all_heads_train_together_with_the_encoder(backbone, tmp_path):
    documents = annotated("train")
    model, processor = build_parser(
        backbone, lively=False, whole_parse=True, **labels_in(documents * 3)
    )
    args = DiscourseTrainingArguments(
        tmp_path, max_steps=1, sentence_dropout=1.0, save_strategy="no", **QUIET
    )
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)
    model.train()(**trainer.data_collator(trainer.train_dataset)).loss.backward()
    for name in ("encoder", "boundary_head", "sentence_head", "tree_head", "argument_head"):
        assert any(w.grad is not None and w.grad.any() for w in getattr(model, name).parameters())
    assert {"eval_tree", "eval_sentences", "eval_relations"} <= trainer.evaluate(documents).keys()


def test_train_only_refuses_a_task_without_a_head(backbone, tmp_path):
    model, processor = build_parser(backbone)
    with pytest.raises(ValueError, match="not tree"):
        DiscourseTrainer(
            model,
            DiscourseTrainingArguments(tmp_path, train_only=["tree"]),
            processing_class=processor,
        )


def test_a_corpus_whose_links_seldom_make_trees_has_no_classes_of_its_own():
    whole = stories("ces.rst.toy") * 5
    broken = [
        replace(d, relations=[r, replace(r, source=r.target, target=r.source)])  # a cycle
        for d in whole
        for r in d.relations[:1]
    ]

    def corpora(documents):
        return set(labels_in(documents)["tree_labels"])

    assert corpora(stories(TREES) * 5 + whole + broken) == {TREES, "ces.rst.toy"}
    assert corpora(stories(TREES) * 5 + whole + broken * 5) == {TREES}
    assert corpora(whole + broken * 5) == {"ces.rst.toy"}  # there are no others to take


@pytest.mark.parametrize("has_classes", [True, False])
def test_tuning_gives_up_trees_only_if_it_must_and_may(backbone, tmp_path, has_classes):
    documents = stories(TREES)
    classes = labels_in(documents * 5)["tree_labels"][TREES] if has_classes else ["NN|mode|mode"]
    model, processor = build_parser(backbone, whole_parse=True, tree_labels={"old": classes})
    model.config.trained_on = {"old": model.config.tasks}
    args = DiscourseTrainingArguments(tmp_path, max_steps=1, save_strategy="no", **QUIET)
    with nullcontext() if has_classes else pytest.raises(ValueError, match="drop_trees=true"):
        DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)
    args.drop_trees = True
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)
    trainer.train()
    trainer.save_model(tmp_path / "tuned")
    parsed = hf_disrpt.pipeline(model=tmp_path / "tuned", device="cpu")(documents[0])
    assert parsed.relations and (parsed.tree is not None) == has_classes


@pytest.mark.parametrize("kind", ["rs3", "rsd", "dis"])
def test_corrected_labels_of_a_parse_are_written(whole, word_units, tmp_path, kind):
    document = whole(word_units("we left so we hid"))
    document.relations = [replace(relation, label="purpose") for relation in document.relations]
    hf_disrpt.write([document], tmp_path / f"a.{kind}")
    (written,) = hf_disrpt.read(tmp_path / f"a.{kind}")
    assert [relation.label for relation in written.relations] == ["purpose"] * 4


def test_corrected_units_of_a_parse_are_written_and_learnt(backbone, word_units, tmp_path):
    parse = whole_parser(backbone)
    document = parse(word_units("we left so we hid"))
    first, second = document.edus = [document.span(0, 7), document.span(8, 17)]
    document.relations = [hf_disrpt.Relation((second,), (first,), label="causal")]
    args = DiscourseTrainingArguments(tmp_path, max_steps=1, save_strategy="no", **QUIET)
    with pytest.warns(UserWarning, match="tree is left out"):
        hf_disrpt.write([document], tmp_path / "a.jsonl")
        parts = {"processing_class": parse.processor, "train_dataset": [document]}
        DiscourseTrainer(parse.model, args, **parts).train()
    (written,) = hf_disrpt.read(tmp_path / "a.jsonl")
    assert (written.edus, written.tree) == (document.edus, None)
