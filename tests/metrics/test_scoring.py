import shutil
import warnings
from dataclasses import replace

import pytest
from random_trees import tree_document
from samples import CLAUSES, CONNECTIVES, HEADER, TREES, row, save, stories, story, word

from hf_disrpt import read, score
from hf_disrpt.core.trees import join_same_units
from hf_disrpt.metrics.counts import relation_scores, tag_scores
from hf_disrpt.metrics.documents import attachment_scores

LABELS = {"B": "Seg=B-seg", "O": "Seg=O"}


def segmented(path, *documents, form="w"):
    """A document is a string of tags, with a space between sentences."""
    text = ""
    for number, document in enumerate(documents):
        text += f"# newdoc id = d{number}\n"
        for sentence in document.split():
            text += "".join(word(n, form, LABELS[tag]) for n, tag in enumerate(sentence, 1)) + "\n"
    return save(path, text)


def test_counts_are_pooled_over_documents(tmp_path):
    gold = segmented(tmp_path / "gold.tok", "B", "B" * 9)
    scores = score(gold, segmented(tmp_path / "any name", "B", "BBBOOOOOO"))
    assert (scores["precision"], scores["recall"]) == (1, 0.4)
    assert scores["f_score"] == pytest.approx(0.571, abs=1e-3)


def test_sentence_starts_can_be_left_out(tmp_path):
    gold = segmented(tmp_path / "gold.conllu", "BOB BB")
    scores = score(gold, segmented(tmp_path / "p.conllu", "BBB OO"), no_boundary_edu=True)
    assert [scores[key] for key in ("gold_count", "pred_count", "correct_count")] == [2, 2, 1]
    tok = segmented(tmp_path / "gold.tok", "BOB")
    with pytest.warns(UserWarning, match="no sentences"):
        assert score(tok, tok, no_boundary_edu=True)["gold_count"] == 2


@pytest.mark.parametrize(
    ("gold", "predicted", "counts"),
    [
        ("BIOBO", "BOOBO", (2, 2, 1)),  # no partial credit
        ("BBO", "BIO", (2, 1, 0)),  # neighbours are not merged
        ("OOB", "OOB", (1, 1, 1)),  # the last word counts
        ("OIOBO", "OOOBO", (1, 1, 0)),  # a stray I spoils the next one-word connective
        ("OIOBI", "OOOBI", (1, 1, 1)),  # but not a longer one
        ("BOO", "OOO", (1, 0, 0)),
    ],
)
def test_connectives_are_counted_as_the_official_scorer_does(gold, predicted, counts):
    scores = tag_scores(gold, predicted)
    assert (scores["gold_count"], scores["pred_count"], scores["correct_count"]) == counts


def test_the_label_report_covers_the_gold_labels():
    report = relation_scores([*"aaab"], [*"abzb"])["labels_classification_report"]
    assert report["a"] == {"precision": 1, "recall": 1 / 3, "f1-score": 0.5, "support": 3}
    assert report["micro avg"]["precision"] == 2 / 3
    assert report["macro avg"]["precision"] == 0.75
    assert report["weighted avg"]["precision"] == 0.875
    assert "z" not in report


def test_relations_are_scored_by_exact_label_and_by_gold_type(tmp_path):
    def rels(name, *items):
        rows = [row("a", "1", "2", "x", "y", label=label, kind=kind) for label, kind in items]
        return save(tmp_path / name, HEADER + "".join(rows))

    gold = rels("g.rels", ("causal", "explicit"), ("causal", "implicit"), ("frame", "none"))
    with pytest.warns(UserWarning, match="'Causal' .* only in case"):
        scores = score(gold, rels("p.txt", ("causal", "_"), ("Causal", "_"), ("frame", "_")))
    assert scores["labels_accuracy"] == 2 / 3
    assert scores["types"] == {
        "explicit": {"accuracy": 1, "gold_count": 1},
        "implicit": {"accuracy": 0, "gold_count": 1},
    }


def test_misaligned_inputs_are_errors(tmp_path, data):
    gold = segmented(tmp_path / "gold.tok", "BOO")
    with pytest.raises(
        ValueError, match=r"p\.tok: Not aligned: gold has 3 words, the prediction 2"
    ):
        score(gold, segmented(tmp_path / "p.tok", "BO"))
    with pytest.raises(ValueError, match="word 1 of d0 is 'w' in gold and 'v'"):
        score(gold, segmented(tmp_path / "p.tok", "BOO", form="v"))
    rels = data / TREES / f"{TREES}_dev.rels"
    header, first, second, *rest = rels.read_text().splitlines(keepends=True)
    with pytest.raises(ValueError, match="2 of 18 relations differ"):
        score(rels, save(tmp_path / "p.rels", "".join([header, second, first, *rest])))


def test_masked_documents_count_unless_skipped(tmp_path):
    def file(name, label):
        clear = f"# newdoc id = open\n{word(1, 'Yes', 'Seg=B-seg')}\n"
        return save(tmp_path / name, f"{clear}# newdoc id = hidden\n{word(1, '___', label)}")

    gold, predicted = file("g.tok", "Seg=B-seg"), file("p.tok", "Seg=O")
    with pytest.warns(UserWarning, match="hidden is masked") as caught:
        assert score(gold, predicted)["recall"] == 0.5
    assert len(caught) == 1
    assert score(gold, predicted, skip_masked=True)["recall"] == 1


def test_the_task_comes_from_the_labels(data):
    path = data / CONNECTIVES / f"{CONNECTIVES}_dev.tok"
    assert score(read(path), read(path))["task"] == "connectives"
    with pytest.raises(ValueError, match=r"relations and segmentation\. Name the task"):
        score(stories(TREES), stories(TREES))
    assert score(stories(TREES), stories(TREES), task="relations")["labels_accuracy"] == 1


def test_folders_give_macro_and_micro_means(tmp_path):
    for name, gold, predicted in [("a", "B", "B"), ("b", "B" * 9, "BBBOOOOOO")]:
        segmented(tmp_path / "gold" / name / f"{name}_dev.tok", gold)
        segmented(tmp_path / "gold" / name / f"{name}_train.tok", gold)
        segmented(tmp_path / "out" / f"{name}_dev.tok", predicted)
    (means,) = score(tmp_path / "gold", tmp_path / "out")["means"]
    assert means["macro"]["f_score"] == 0.75
    assert means["micro"]["f_score"] == pytest.approx(0.571, abs=1e-3)
    shutil.move(tmp_path / "out/a_dev.tok", tmp_path / "a_dev.tok")
    with pytest.warns(UserWarning, match=r"no prediction: a_dev\.tok\.$"):
        score(tmp_path / "gold", tmp_path / "out")
    segmented(tmp_path / "out/typo_dev.tok", "B")
    with pytest.raises(ValueError, match=r"typo_dev\.tok: .* has 0 files of this name"):
        score(tmp_path / "gold", tmp_path / "out")


def test_attachment_is_scored_beside_the_unit_before():
    predicted = stories(TREES)[:1]
    predicted[0].relations[0].target = (predicted[0].edus[3],)
    predicted[0].relations[1].target = (predicted[0].edus[0],)
    scores = attachment_scores(stories(TREES)[:1], predicted)
    assert scores == {"accuracy": 1 / 3, "baseline": 2 / 3, "count": 3}


def test_any_part_of_an_interrupted_unit_stands_for_all_of_it():
    rest = ("NS", "purpose", "left", "to eat")
    tree = tree_document(("SN", "frame", "Then", ("NN", "same-unit", "the man", rest)))
    opening, purpose = join_same_units(tree.relations)
    for head in (purpose.target, purpose.target[1:]):  # as in GUM's rows, and as in GCDT's
        rows = replace(tree, tree=None, relations=[opening, replace(purpose, target=head)])
        assert attachment_scores([rows], [tree]) == {"accuracy": 1, "baseline": 0.5, "count": 2}
        assert score(rows, tree, task="links")["labelled"] == 1


def test_figures_that_would_mean_nothing_are_errors_or_warnings(tmp_path):
    gold = segmented(tmp_path / "gold/a_dev.tok", "BO")
    with pytest.raises(ValueError, match="no labels for connectives"):
        score(gold, gold, task="connectives")
    segmented(tmp_path / "gold/out/b_dev.tok", "BO")
    with pytest.raises(ValueError, match="has 0 files of this name"):
        score(tmp_path / "gold", tmp_path / "gold/out")
    old, new = (
        save(tmp_path / f"{label}.rels", HEADER + row("a", "1", "2", "x", "y", label=label))
        for label in ("cause", "causal")
    )
    with pytest.warns(UserWarning, match="17 labels of 2025"):
        score(old, new)
    mixed = save(
        tmp_path / "mixed.rels", old.read_text() + row("a", "2", "3", "y", "z", label="causal")
    )
    with warnings.catch_warnings(action="error"):  # gold has that label too
        score(mixed, save(tmp_path / "own.rels", mixed.read_text().replace("cause", "causal")))


def test_an_empty_argument_cannot_be_scored_as_an_attachment():
    gold, predicted = story("a", CLAUSES), story("a", CLAUSES)
    predicted.relations[1].target = ()
    with pytest.raises(ValueError, match=r"Document 'a': relation 2 .* empty argument"):
        attachment_scores([gold], [predicted])
