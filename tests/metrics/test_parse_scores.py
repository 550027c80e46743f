"""The scorers of whole parses, against values worked out on paper."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from random_trees import TREES, tree_document

from hf_disrpt import Connective, Document, load_metric, score, write

MEASURES = ("span", "nuclearity", "relation", "full")
# Binarised to the right, its nodes are ad (SN causal), bd (NN joint) and cd (NN joint).
GOLD = ("SN", "causal-cause", "a", ("NN", "joint-list", "b", "c", "d"))


def parseval(gold, predicted):
    scores = score(gold, predicted, task="tree")
    return [scores[name] for name in MEASURES]


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        (
            (
                "SN",
                "causal-result",
                "a",
                ("NN", "joint-other", "b", ("NN", "joint-sequence", "c", "d")),
            ),
            [1, 1, 1, 1],
        ),
        # bc is no node of gold's. bd is, though it splits elsewhere.
        (
            ("SN", "causal-cause", "a", ("NN", "joint-list", ("NN", "joint-list", "b", "c"), "d")),
            [2 / 3] * 4,
        ),
        # ad has the wrong nuclearity, and bd the wrong class.
        (
            (
                "NS",
                "causal-cause",
                "a",
                ("NN", "adversative-contrast", "b", ("NN", "joint-list", "c", "d")),
            ),
            [1, 2 / 3, 2 / 3, 1 / 3],
        ),
        # Other units: two nodes against three, and both are gold's.
        (("SN", "causal-cause", "a", ("NN", "joint-list", "b", "cd")), [0.8] * 4),
        # Of ad and ac, only the root is gold's, with the wrong nuclearity and class.
        (("NS", "mode-means", ("SN", "causal-cause", "ab", "c"), "d"), [0.4, 0, 0, 0]),
        ("a b c d", [0, 0, 0, 0]),
    ],
)
def test_parseval(shape, expected):
    assert parseval(tree_document(GOLD), tree_document(shape)) == pytest.approx(expected)


def test_outside_gum_the_class_is_disrpts_label():
    gold, same, other = (
        tree_document(("NS", name, "a", "b")) for name in ("cause", "result", "means")
    )
    assert (parseval(gold, same), parseval(gold, other)) == ([1, 1, 1, 1], [1, 1, 0, 0])


def test_a_stray_label_leaves_gums_classes_and_a_changed_label_counts():
    gold, predicted = (
        tree_document(("NS", "cause", ("NS", name, ("NS", "mode-means", "a", "b"), "c"), "d"))
        for name in ("adversative-concession", "adversative-antithesis")
    )
    assert parseval(gold, predicted) == [1, 1, 1, 1]
    predicted.tree.leaves()[1].label = "purpose"
    assert parseval(gold, predicted) == [1, 1, 2 / 3, 2 / 3]


def test_links_with_only_the_17_labels_are_scored_as_their_tree():
    gold = tree_document(GOLD)
    links = [replace(relation, fine_label=None) for relation in gold.relations]
    scores = score(gold, replace(gold, tree=None, relations=links), task="tree")
    assert (scores["full"], scores["classes"], scores["gold_count"]) == (1, "disrpt", 3)


def test_the_node_over_several_roots_is_skipped_and_counts_are_pooled():
    pair = ("NS", "mode-means", "x", "y")
    gold = [tree_document("Title", pair), replace(tree_document(GOLD), id="b")]
    predicted = [
        replace(tree_document("a b c d"), id="b"),
        tree_document(("SN", "mode-means", "Title", pair)),
    ]
    scores = score(gold, predicted, task="tree")
    assert (scores["gold_count"], scores["pred_count"], scores["full"]) == (4, 2, 2 / 6)


@given(TREES)
def test_a_tree_agrees_with_itself_on_one_node_less_than_it_has_units(document):
    if document.relations:
        scores = score(document, document, task="tree")
        assert scores["full"] == 1 and scores["gold_count"] == len(document.relations)


def test_links_are_matched_by_where_their_units_start():
    # a -> b is right; cd -> b has the wrong label; gold's d -> b is missed.
    predicted = tree_document(("SN", "cause", "a", ("NS", "means", "b", "cd")))
    scores = score(tree_document(GOLD), predicted, task="links")
    assert (scores["unlabelled"], scores["labelled"]) == (0.8, 0.4)
    assert (scores["precision"]["labelled"], scores["recall"]["labelled"]) == (0.5, 1 / 3)


def test_sentences_are_matched_whatever_the_spacing():
    gold = Document("We left . It rained . So what ?", sentences=[(0, 9), (10, 21), (22, 31)])
    predicted = Document("We left.\n\nIt rained. So\u200b what?", sentences=[(0, 8), (10, 30)])
    scores = score(gold, predicted, task="sentences")
    assert (scores["precision"], scores["recall"], scores["f_score"]) == (1, 2 / 3, 0.8)
    with pytest.raises(ValueError, match="prediction has no sentences"):
        score(gold, Document(gold.text), task="sentences")


def connected(sense, arg1, arg2=(14, 24), place=(11, 13), **more):
    document = Document("aaaaaaaaaa so bbbbbbbbbb")
    sides = {"arg1": (document.span(*arg1),), "arg2": (document.span(*arg2),)}
    document.connectives = [Connective(**vars(document.span(*place)), sense=sense, **sides, **more)]
    return document


@pytest.mark.parametrize(
    ("predicted", "expected"),
    [
        (connected("Contingency.Cause.Reason", (0, 11)), [1, 1, 1, 1]),
        (connected("temporal.synchronous", (0, 10)), [1, 1, 1, 1]),
        (connected("Contingency.Purpose", (0, 10)), [0, 0, 1, 1]),
        (connected("Contingency.Cause", (4, 10)), [0, 1, 1, 1]),  # an F1 of 12 / 16
        (connected("Contingency.Cause", (0, 10), (14, 19)), [0, 0, 0, 1]),  # 10 / 15
        (connected("Contingency.Cause", (0, 10), place=(11, 12)), [0, 0, 0, 0]),
    ],
)
def test_arguments(predicted, expected):
    gold = connected("Contingency.Cause.Result", (0, 10), other_senses=("Temporal.Synchronous",))
    scores = score(gold, predicted, task="arguments")
    keys = "exact_second_level", "overlap_second_level", "overlap_without_sense", "connective"
    assert [scores[key] for key in keys] == expected
    has_whole_sense = predicted.connectives[0].sense == "temporal.synchronous"
    assert scores["exact"] == scores["overlap"] == has_whole_sense


def test_another_text_is_refused_and_a_missing_document_is_named():
    gold = [tree_document(GOLD), replace(tree_document(("NS", "means", "x", "y")), id="b")]
    with pytest.raises(ValueError, match="a has 'abcd' in gold and 'abed' in the prediction"):
        score(gold[0], tree_document("a b e d"), task="tree")
    with pytest.warns(UserWarning, match="having no prediction: 1 documents, such as a"):
        assert score(gold, replace(gold[1], id="essays/b.txt"), task="tree")["documents"] == 1


def test_the_command_takes_any_two_formats_as_files_or_folders(run, tmp_path):
    write(tree_document(GOLD), tmp_path / "gold/a.rs3")
    write(
        tree_document(("SN", "causal-cause", "a", ("NN", "joint-list", "b", "cd"))),
        tmp_path / "a.jsonl",
    )
    scores = json.loads(
        run("score", tmp_path / "gold", tmp_path / "a.jsonl", "--task", "tree", "--json").out
    )
    assert [scores[name] for name in MEASURES] == [0.8] * 4
    assert "100.00" in run("score", *[tmp_path / "gold"] * 2, "--task", "segmentation").out
    files = tmp_path / "gold/a.rs3", tmp_path / "a.jsonl"
    assert "80.00" in run("score", *files, "--html", tmp_path / "a.html").out.splitlines()[-3]
    assert "nuclearity" in (tmp_path / "a.html").read_text()
    assert "Gold has no sentences" in run("score", *files, "--task", "sentences", status=1).err


@pytest.mark.parametrize("task", ["tree", "links", "arguments", "sentences"])
def test_the_evaluate_modules_give_what_score_does(task, tmp_path):
    gold, predicted = tree_document(GOLD), tree_document(("NS", "mode-means", "a b", "c d"))
    gold.sentences, predicted.sentences = [(0, 1), (2, 7)], [(0, 7)]
    if task == "arguments":
        gold, predicted = connected("Temporal", (0, 10)), connected("Temporal", (4, 10))
    metric = load_metric(task, cache_dir=str(tmp_path))
    metric.add(prediction=predicted.to_dict(), reference=gold)
    assert {**metric.compute(), "task": task} == score(gold, predicted, task=task)
