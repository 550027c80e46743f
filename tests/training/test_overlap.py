import warnings
from dataclasses import replace

import pytest
from samples import CLAUSES, TREES, story
from tiny import build_parser

import hf_disrpt
from hf_disrpt import Document
from hf_disrpt.core.nodes import roots_of
from hf_disrpt.training.data import read_data
from hf_disrpt.training.examples import without_overlap
from hf_disrpt.training.recipes import Recipe

COPIED = ("we all left the old house", "because it had rained all day .", "causal")


@pytest.mark.parametrize("train_kind", ["tok", "conllu"])
@pytest.mark.parametrize("test_kind", ["tok", "conllu"])
def test_a_planted_sentence_is_found_with_or_without_sentence_marks(
    tmp_path, train_kind, test_kind
):
    train = story("a", [*CLAUSES[:2], COPIED, *CLAUSES[2:]])
    hf_disrpt.write([train], tmp_path / TREES / f"{TREES}_train.{train_kind}")
    test = story("b", [CLAUSES[4], COPIED, CLAUSES[0]])
    hf_disrpt.write([test], tmp_path / TREES / f"{TREES}_test.{test_kind}")
    with pytest.warns(UserWarning, match=f"1 in {TREES}"):
        kept, _ = read_data(Recipe({TREES: 1}, data=str(tmp_path)))
    expected = [story("a", CLAUSES[:2]), story("a", CLAUSES[2:])]
    assert [(d.text, d.edus) for d in kept] == [(d.text, d.edus) for d in expected]


def test_a_copy_is_found_in_other_words_and_without_punctuation():
    own, clause = ["x"] * 10, "leave the old house until it had rained"
    train = Document.from_words([*own, *f"We did n't {clause}".split()])
    test = Document.from_words(f"so we didn't {clause} again".split())
    with pytest.warns(UserWarning, match="1 in the data"):
        assert [d.forms for d in without_overlap([train], [test])] == [own]


def test_short_sentences_may_recur():
    train, test = (replace(story("a", part), sentences=None) for part in (CLAUSES, CLAUSES[::2]))
    with warnings.catch_warnings(action="error"):
        assert without_overlap([train, Document("")], [test, Document("")]) == [train, Document("")]


def test_an_excerpt_keeps_fine_labels():
    train = story("a", [*CLAUSES[:2], COPIED])
    train.relations = [replace(r, fine_label=f"{r.label}-fine") for r in train.relations]
    with pytest.warns(UserWarning):
        (kept,) = without_overlap([train], [story("b", [COPIED])])
    found = [relation.fine_label for relation in kept.relations]
    assert found == ["causal-fine", "concession-fine", "elaboration-fine"]


def test_a_document_keeps_the_subtrees_beside_a_copied_sentence():
    train = story("a", [*CLAUSES[:3], COPIED, *CLAUSES[3:]])
    train.tree = train.build_tree()
    with pytest.warns(UserWarning, match=f"1 in {TREES}"):
        before, after = without_overlap([train], [story("b", [COPIED])])
    assert after.tree == story("a", CLAUSES[3:]).build_tree()
    # Each of these sentences hung on one that is gone.
    assert [root.text for root in roots_of(before.tree)] == [f"{a} {b}" for a, b, _ in CLAUSES[:3]]


def test_the_moves_of_a_game_may_recur():
    moves = Document.from_words(
        [
            "place",
            "red",
            "1",
            "2",
            "3",
            ",",
            "place",
            "red",
            "1",
            "2",
            "4",
            ",",
            "place",
            "red",
            "1",
            "2",
            "5",
        ]
    )
    assert without_overlap([moves], [moves]) == [moves]


def test_games_that_the_final_release_holds_out_are_not_trained_on(tmp_path):
    games = [story(name, CLAUSES[:1]) for name in ("pilot01", "pilot02", "s2-leagueM-game4")]
    hf_disrpt.write(games, tmp_path / "eng.sdrt.stac/eng.sdrt.stac_train.tok")
    kept, _ = read_data(Recipe({"eng.sdrt.stac": 1}, data=str(tmp_path)))
    assert [document.id for document in kept] == ["pilot01"]


def test_the_trainer_keeps_dev_text_out_of_train(backbone, tmp_path):
    model, processor = build_parser(backbone)
    sides = {
        "train_dataset": [story("a", [*CLAUSES[:2], COPIED])],
        "eval_dataset": [story("b", [CLAUSES[4], COPIED])],
    }
    args = hf_disrpt.DiscourseTrainingArguments(tmp_path, use_cpu=True)
    with pytest.warns(UserWarning, match=f"1 in {TREES}"):
        trainer = hf_disrpt.DiscourseTrainer(model, args, processing_class=processor, **sides)
    assert [d.text for own in trainer.train_dataset for d in own] == [story("a", CLAUSES[:2]).text]
    sides["train_dataset"] = [story("a", [COPIED])]
    with pytest.warns(UserWarning), pytest.raises(ValueError, match="in the dev data too"):
        hf_disrpt.DiscourseTrainer(model, args, processing_class=processor, **sides)
