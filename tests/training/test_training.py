import itertools
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from peft import LoraConfig
from random_trees import tree_document
from samples import CLAUSES, CONNECTIVES, HEADER, TREES, assert_alike, row, save, stories, story
from tiny import QUIET, build_parser
from transformers import AutoModel, TrainingArguments
from treebank_samples import discoexplorer

import hf_disrpt
from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments, Document
from hf_disrpt.core.document import SAME_UNIT, Relation, set_sentences
from hf_disrpt.core.labels import RELATION_LABELS
from hf_disrpt.core.tasks import TASKS
from hf_disrpt.core.trees import join_same_units
from hf_disrpt.inference.decoding.scores import calibrated
from hf_disrpt.models.layers.calibration import calibration_error
from hf_disrpt.models.parser.collating import ParserCollator
from hf_disrpt.training.data import read_documents, shares_of
from hf_disrpt.training.evaluation import measure, outcomes
from hf_disrpt.training.examples import trainable_documents, without_overlap
from hf_disrpt.training.recipes import Recipe
from hf_disrpt.training.sampling import BalancedBatches


def trainer_for(backbone, folder, peft_config=None, **settings):
    model, processor = build_parser(backbone, lively=False, head_size=48)
    return DiscourseTrainer(
        model,
        DiscourseTrainingArguments(folder, per_device_train_batch_size=2, **QUIET, **settings),
        processing_class=processor,
        train_dataset=stories(TREES) + stories(CONNECTIVES),
        eval_dataset=stories(TREES, "dev") + stories(CONNECTIVES, "dev"),
        peft_config=peft_config,
    )


def test_one_model_learns_every_layer_from_corpora_that_each_label_some(backbone, tmp_path):
    trainer = trainer_for(
        backbone,
        tmp_path,
        max_steps=90,
        learning_rate=3e-3,
        head_learning_rate=1e-2,
        save_strategy="no",
    )
    assert len(trainer.train_dataset) == 6  # the two corpora share their texts
    assert trainer.evaluate()["eval_score"] < 0.5
    trainer.train()
    scores = trainer.evaluate()
    for task in ("segmentation", "connectives", "relations", "attachment"):
        assert scores[f"eval_{task}"] > 0.9, task


def test_calibration_changes_scores_alone_and_lasts_until_more_training(backbone, tmp_path):
    trainer = trainer_for(backbone, tmp_path, max_steps=1, save_strategy="no")
    dev = trainer.eval_dataset
    before = trainer.predict(dev).predictions
    errors = trainer.calibrate()
    assert errors["eval_relations_calibration_error"] < errors["eval_relations_uncalibrated_error"]
    trainer.save_model(tmp_path / "final")
    assert AutoModel.from_pretrained(tmp_path / "final").config.calibration.keys() >= {*TASKS}
    after = trainer.predict(dev).predictions
    assert_alike(after, before, tolerance=1)
    plain = trainer.predict([replace(d, corpus=None, sentences=None) for d in dev]).predictions
    for task, (scores, right) in outcomes(dev, plain).items():
        expected = errors[f"eval_{task}_calibration_error"]
        assert calibration_error(scores, right) == pytest.approx(expected, abs=0.02)
    assert after != before
    curve = trainer.model.config.calibration["connectives"]
    others = DiscourseTrainer(
        trainer.model,
        trainer.args,
        processing_class=trainer.processing_class,
        train_dataset=stories(TREES),
    )
    others.train()
    assert trainer.model.config.calibration == {"connectives": curve}
    others.calibrate(stories(TREES, "dev"))
    assert trainer.model.config.calibration["connectives"] == curve
    trainer.train()
    assert trainer.model.config.calibration == {}


def test_connectives_are_not_judged_in_a_nameless_document_that_has_only_a_tree():
    marked, tree = (replace(stories(name)[0], corpus=None) for name in (CONNECTIVES, TREES))
    spans = [replace(span, score=0.9) for span in marked.connectives]
    found = [replace(document, connectives=spans) for document in (marked, tree)]
    assert measure([marked, tree], [(d, d) for d in found], ["connectives"])["score"] == 1
    assert outcomes([marked, tree], found)["connectives"][1].tolist() == [True] * len(spans)


def test_a_parser_without_trees_calibrates_its_same_unit_links(backbone, tmp_path):
    start = ("NS", "elaboration", "we", ", as it rained ,")
    documents = [tree_document(("NN", "same-unit", start, end)) for end in ("left .", "slept .")]
    model, processor = build_parser(backbone, lively=False, head_size=48)
    settings = {"max_steps": 40, "learning_rate": 3e-3, "head_learning_rate": 1e-2}
    args = DiscourseTrainingArguments(tmp_path, save_strategy="no", **QUIET, **settings)
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)
    trainer.train()

    def score():
        parse = hf_disrpt.pipeline(model=model, processor=processor, device="cpu")
        document = parse(documents[0].text)
        (found,) = (r.score for r in document.relations if r.label == "same-unit")
        assert document.tree is None
        return found

    before = score()
    trainer.calibrate([*documents, tree_document(("NN", "joint", start, "left ."))])
    assert score() == pytest.approx(
        calibrated(np.array(before), model.config.calibration["same-unit"])
    )
    assert score() < before - 0.01 and "links" not in model.config.calibration


def test_fine_labels_are_a_second_target_and_never_an_answer(backbone, tmp_path):
    rows = row("a", "1", "2", "we", "left", orig="Result") + row(
        "a", "2", "3", "left", "so", orig="_"
    )
    (document,) = hf_disrpt.read(save(tmp_path / "a.rels", HEADER + rows))
    model, processor = build_parser(backbone, fine_labels=["cause", "result"])
    batch = ParserCollator(processor, model.config, [])([[document]])
    assert batch["fine_labels"].tolist() == [1, -100]
    output = model(**batch)
    assert output.relation_logits.shape == (2, 17)
    assert output.loss > model(**batch | {"fine_labels": None}).loss


def test_a_layer_that_a_corpus_lacks_carries_no_loss(backbone, tmp_path):
    trainer = trainer_for(backbone, tmp_path)
    without = story("none", CLAUSES[:1], CONNECTIVES)
    without.connectives = []
    batch = trainer.data_collator([[story("a", CLAUSES[:1])], [without]])
    assert batch["boundary_labels"].tolist() == [[1, 0, 1, 0, 0, 0], [-100] * 6]
    assert batch["connective_labels"].tolist() == [[-100] * 6, [0] * 6]
    # The root takes the middle column, and the second unit the one before it.
    assert batch["attachment_labels"].argmax(1).tolist() == [4, 3]


def test_a_unit_hangs_on_its_own_part_of_an_interrupted_head_or_else_on_any(backbone):
    model, processor = build_parser(backbone)
    collate = ParserCollator(processor, model.config)
    document = Document.from_words(["We", "fresh", "bought"])
    first, modifier, second = document.edus = [document.word_span(n, n + 1) for n in range(3)]
    document.relations = [
        Relation((modifier,), (second,), label="elaboration"),
        Relation((second,), (first,), label=SAME_UNIT),
    ]
    with_tree = replace(document, tree=document.build_tree())
    as_rows = replace(document, relations=join_same_units(document.relations))
    reach = model.config.max_head_distance
    for own, before_and_after in ((with_tree, [0, 0, 1]), (as_rows, [1, 0, 1])):
        labels = collate([[own]])["attachment_labels"]
        assert labels[1, reach - 1 : reach + 2].tolist() == before_and_after
        assert labels[2, reach - 2] == 2


def test_the_relation_head_also_learns_sentences_that_the_encoder_is_not_shown(backbone):
    model, processor = build_parser(backbone)
    collate = ParserCollator(processor, model.config, sentence_dropout=1.0)
    document = story("a", CLAUSES[:1])
    set_sentences(document, [0])
    random.seed(0)
    distances = {collate([[document]])["pair_features"][0, 2].item() for _ in range(20)}
    assert distances == {0, 1}  # not known, and in one sentence


def test_bare_pairs_say_nothing_about_the_units_and_connectives_of_their_corpus(backbone, tmp_path):
    pairs = []
    for corpus in (TREES, CONNECTIVES):
        save(tmp_path / f"{corpus}.json", discoexplorer(["a", "b"]))
        pairs += read_documents(Recipe({}, data=str(tmp_path)), f"{corpus}.pairs", "train")
    trainer = trainer_for(backbone, tmp_path)
    assert (trainer.data_collator([pairs[-1:]])["connective_labels"] == -100).all()

    trainer.model.connective_head.output.bias.data[1] = 3  # so that it finds some in every text
    dev = trainer.eval_dataset

    def results(documents):
        trainer.eval_dataset = documents
        found = trainer._fit_decoding() | trainer.evaluate() | trainer.calibrate()
        return {name: x for name, x in found.items() if "segment" in name or "connective" in name}

    assert results(dev + pairs) == pytest.approx(results(dev), abs=1e-4)


def test_the_best_checkpoint_is_chosen_by_the_official_metric(backbone, tmp_path):
    schedule = {"eval_strategy": "epoch", "save_strategy": "epoch", "load_best_model_at_end": True}
    trainer = trainer_for(
        backbone, tmp_path, num_train_epochs=4, head_learning_rate=0.05, **schedule
    )
    trainer.train()
    scores = [entry["eval_score"] for entry in trainer.state.log_history if "eval_score" in entry]
    assert len(set(scores)) > 1
    assert trainer.evaluate()["eval_score"] == max(scores)


@pytest.mark.parametrize("lora", [False, True])
def test_a_resumed_run_ends_with_the_same_weights(backbone, tmp_path, lora):
    def train(folder, checkpoint=None):
        config = LoraConfig(target_modules="all-linear") if lora else None
        trainer = trainer_for(
            backbone, folder, config, max_steps=8, save_steps=3, learning_rate=0.01
        )
        trainer.train(resume_from_checkpoint=checkpoint)
        return trainer.model.state_dict()

    whole = train(tmp_path / "a")
    torch.testing.assert_close(train(tmp_path / "b", str(tmp_path / "a/checkpoint-3")), whole)


def test_a_lora_model_is_saved_merged(backbone, tmp_path):
    config = LoraConfig(target_modules="all-linear")
    trainer = trainer_for(backbone, tmp_path, config, max_steps=3, learning_rate=0.05)
    before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
    trainer.train()
    changed = [n for n, weight in trainer.model.named_parameters() if not weight.equal(before[n])]
    assert {"lora_" in name for name in changed if name.startswith("encoder.")} == {True}
    trainer.save_model(tmp_path / "final")
    inputs = trainer.processing_class("we left because it rained")
    loaded = AutoModel.from_pretrained(tmp_path / "final")(**inputs).boundary_logits
    torch.testing.assert_close(loaded, trainer.model.eval()(**inputs).boundary_logits)
    with pytest.raises(OSError, match="LoRA checkpoint"):
        AutoModel.from_pretrained(tmp_path / "checkpoint-3")


def test_plain_training_arguments_train_as_ours_do(backbone, tmp_path):
    def train(arguments):
        model, processor = build_parser(backbone)
        schedule = {"eval_strategy": "steps", "eval_steps": 1, "load_best_model_at_end": True}
        args = arguments(tmp_path, max_steps=1, learning_rate=0.02, **schedule | QUIET)
        data = {"train_dataset": stories(TREES), "eval_dataset": stories(TREES, "dev")}
        trainer = DiscourseTrainer(model, args, processing_class=processor, **data)
        trainer.train()
        return trainer

    plain, ours = train(TrainingArguments), train(DiscourseTrainingArguments)
    torch.testing.assert_close(plain.model.state_dict(), ours.model.state_dict())
    assert {group["initial_lr"] for group in plain.optimizer.param_groups} == {0.02, 1e-3}
    assert plain.state.best_metric == plain.evaluate()["eval_score"]
    assert plain.args.greater_is_better
    untrained = build_parser(backbone)[0]
    assert not plain.model.boundary_head.output.weight.equal(untrained.boundary_head.output.weight)


def test_masked_documents_are_named_and_left_out():
    masked = Document.from_words(["__", "______", "_"], id="hidden")
    masked.corpus = TREES
    with pytest.warns(UserWarning, match="masked documents of eng.rst.toy: hidden"):
        assert trainable_documents([masked, *stories(TREES)], RELATION_LABELS) == stories(TREES)
    with pytest.raises(ValueError, match=r"All of eng\.rst\.toy is masked.*process_underscore"):
        trainable_documents([masked, *stories(CONNECTIVES)], RELATION_LABELS)


def test_stray_labels_are_reported_and_never_become_classes(tmp_path):
    labels = ["causal", "Causal", "Result", "ROOT"]
    rows = "".join(row("a", "1", "2", "x", "y", label=label) for label in labels)
    documents = hf_disrpt.read(save(tmp_path / "a.rels", HEADER + rows))
    with pytest.warns(UserWarning) as caught:
        (document,) = trainable_documents(documents, RELATION_LABELS)
    assert [relation.label for relation in document.relations] == [*["causal"] * 3, "ROOT"]
    assert "a.rels: mapped 2 of the relation labels, such as 'Causal' on line 3" in str(
        caught[0].message
    )
    assert "lacks the label of 1 of the relations: 'ROOT' on line 5" in str(caught[1].message)
    assert [relation.label for relation in documents[0].relations] == labels


def test_train_sentences_that_recur_in_dev_are_cut_out():
    copied = ("we all left the old house", "because it had rained all day .", "causal")
    with pytest.warns(UserWarning, match="1 in eng.rst.toy"):
        kept = without_overlap(
            [story("a", [*CLAUSES[:2], copied, *CLAUSES[2:]])], [story("b", [copied, CLAUSES[0]])]
        )
    assert kept == [story("a", CLAUSES[:2]), story("a", CLAUSES[2:])]


def test_batches_are_balanced_and_hold_every_example_once():
    lengths = [1000] * 8 + [10] * 9
    sampler = BalancedBatches(lengths[:-1], 2, 0, epoch=itertools.count().__next__)
    order = list(sampler)
    assert {lengths[a] + lengths[b] for a, b in zip(order[::2], order[1::2], strict=True)} == {1010}
    assert list(sampler) != order
    assert sorted(BalancedBatches(lengths, 3, 0, epoch=int)) == list(range(17))


def test_each_epoch_sees_another_share_of_a_corpus():
    parts = [(range(2, 10), 0.25)]
    epochs = [list(BalancedBatches([1] * 10, 2, 0, partial(int, n), parts)) for n in range(4)]
    assert all(len(epoch) == 4 and {0, 1} <= set(epoch) for epoch in epochs)
    assert set().union(*epochs) == set(range(10))


def test_a_share_holds_under_a_corpus_s_older_name_and_for_it_alone(backbone, tmp_path):
    (model, processor), train = build_parser(backbone), stories("eng.erst.gum")
    args = DiscourseTrainingArguments(tmp_path, **QUIET)
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=train)
    trainer.shares = shares_of(Recipe({"eng.rst.gum": 0.01}))
    assert len(trainer._get_train_sampler()) == 1 < len(trainer.train_dataset)
    assert shares_of(Recipe({TREES: 1, f"{TREES}.tree": 2})) == {}
    with pytest.raises(ValueError, match="need the same share"):
        shares_of(Recipe({TREES: 1, f"{TREES}.tree": 0.25}))


def test_splits_of_load_corpus_train_and_predict(backbone, data, tmp_path):
    model, processor = build_parser(backbone)
    corpora = [hf_disrpt.load_corpus(name, data=data) for name in (CONNECTIVES, f"{TREES}.rels")]
    args = DiscourseTrainingArguments(tmp_path, max_steps=1, **QUIET)
    train = [corpus["train"] for corpus in corpora]
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=train)
    assert trainer.train().training_loss > 0
    output = trainer.predict(corpora[0]["dev"])
    scores = hf_disrpt.score(output.label_ids, output.predictions)
    assert output.metrics["test_connectives"] == scores["f_score"]
    with pytest.raises(TypeError, match="one split of a corpus, not DatasetDict"):
        trainer.evaluate(corpora[0])


def test_a_parse_leaves_out_what_was_never_trained(backbone, tmp_path):
    model, processor = build_parser(backbone)
    bare = Document("we left because it rained")
    bare.edus = [bare.span(0, 7), bare.span(8, 25)]
    args = DiscourseTrainingArguments(tmp_path, max_steps=1, **QUIET)
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=[bare])
    trainer.train()
    trainer.save_model()
    with pytest.warns(UserWarning, match="not trained for connectives or relations or attachment"):
        parse = hf_disrpt.pipeline(model=tmp_path, device="cpu")
    document = parse(story("a", CLAUSES))
    assert (len(document.edus), document.connectives, document.relations) == (12, [], [])


def test_documents_without_a_corpus_teach_only_their_own_layers(backbone, tmp_path):
    model, processor = build_parser(backbone)
    documents = [story("a", CLAUSES[:2], corpus) for corpus in (TREES, CONNECTIVES)]
    for document in documents:
        document.corpus = None
    args = DiscourseTrainingArguments(tmp_path, **QUIET)
    trainer = DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)
    assert [trainer.data_collator.tasks_of(document) for document in documents] == [
        ["segmentation", "relations", "attachment"],
        ["connectives", "relations"],
    ]


def test_a_corpus_is_a_hint_only_for_the_tasks_that_it_trained(backbone, tmp_path):
    trainer = trainer_for(backbone, tmp_path)
    inputs = trainer.processing_class("we left", return_tensors="pt")
    plain = trainer.model(**inputs, return_dict=True)
    hinted = trainer.model(**{**inputs, "corpus_ids": torch.tensor([1])})
    assert hinted.connective_logits.equal(plain.connective_logits)
    assert not hinted.boundary_logits.equal(plain.boundary_logits)
