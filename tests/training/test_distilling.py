"""A parser that is cut from a larger one, and taught by it."""

import json

import pytest
import torch
from samples import CLAUSES, TREES, annotated, save, stories
from tiny import QUIET, build_parser, save_backbone

import hf_disrpt
from hf_disrpt import DiscourseTrainer, DiscourseTrainingArguments, Document
from hf_disrpt.cli.main import main
from hf_disrpt.models.parser.tree_targets import labels_in
from hf_disrpt.training.data import read_data
from hf_disrpt.training.distilling import Teacher
from hf_disrpt.training.recipes import Recipe
from hf_disrpt.training.word_states import StoredWordStates

SETTINGS = {"whole_parse": True, **labels_in(annotated("train") * 3)}
TEXT = "text.unlabelled"


def trainer_for(model, processor, folder, documents, **options):
    args = DiscourseTrainingArguments(folder, save_strategy="no", **QUIET, **options)
    return DiscourseTrainer(model, args, processing_class=processor, train_dataset=documents)


def saved(model, processor, folder):
    for part in (model, processor):
        part.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    backbone = save_backbone(tmp_path_factory.mktemp("deep"), num_hidden_layers=4)
    model, processor = build_parser(backbone, **SETTINGS)
    return saved(model, processor, tmp_path_factory.mktemp("teacher"))


@pytest.fixture
def data(tmp_path):
    save(tmp_path / "data/SOURCES.tsv", "")
    lines = ({"text": f"{a.title()}, {b}", "source": "x"} for a, b, _ in CLAUSES)
    save(tmp_path / "data/nl.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return str(tmp_path / "data")


def loaded(name):
    parse = hf_disrpt.pipeline(model=name)
    return parse.model, parse.processor


@pytest.mark.parametrize("heads_alone", [True, False])
def test_a_student_learns_what_only_its_teacher_knows(backbone, tmp_path, heads_alone):
    teacher, processor = build_parser(backbone, **SETTINGS)
    teacher.connective_head.output.bias.data[1] = 30  # for it, each word is a connective
    student, _ = build_parser(backbone, lively=False, **SETTINGS)
    student.connective_head.output.bias.data[0] = 1
    options = {"teacher": saved(teacher, processor, tmp_path / "teacher"), "max_steps": 15}
    options["train_only"] = student.config.tasks if heads_alone else []
    documents = stories(TREES)  # which label no connectives
    trainer = trainer_for(
        student, processor, tmp_path, documents, head_learning_rate=2e-2, **options
    )
    assert torch.isfinite(torch.tensor(trainer.train().training_loss))
    assert student.eval()(**processor("we left")).connective_logits.argmax(-1).tolist() == [[1, 1]]

    other, _ = build_parser(backbone, max_head_distance=2, **SETTINGS)
    with pytest.raises(ValueError, match="differ in their max_head_distance"):
        trainer_for(other, processor, tmp_path, documents, **options)


def test_a_cut_keeps_the_lower_layers_and_their_shares(teacher):
    model, processor = loaded(teacher)
    model.layer_mix.weight.data = torch.tensor([[0.5, 0.3, 0.2]]).log() / 10  # layers 4, 2 and 0
    inputs = processor("we left because it rained")
    layers = model.encoder(inputs["input_ids"], output_hidden_states=True).hidden_states
    model._keep_layers(2)
    kept = model.encoder(inputs["input_ids"], output_hidden_states=True).hidden_states
    assert len(kept) == 3 and model.config.encoder_config.num_hidden_layers == 2
    torch.testing.assert_close(model.layer_mix(kept), 0.8 * layers[2] + 0.2 * layers[0])
    with pytest.raises(ValueError, match="from 1 to the encoder's 2, not 3"):
        model._keep_layers(3)


def test_a_students_word_vectors_come_nearer_to_its_teachers(teacher, tmp_path):
    (theirs, processor), (ours, _) = loaded(teacher), loaded(teacher)
    torch.nn.init.normal_(ours.norm.bias)
    ours.config.loss_weights = dict.fromkeys(ours.config.loss_weights, 0.0) | {"vector": 1.0}
    inputs = processor(stories(TREES)[0])

    def distance():
        return (ours.eval()(**inputs).word_states - theirs(**inputs).word_states).square().mean()

    before = distance()
    options = {"teacher": teacher, "max_steps": 15, "head_learning_rate": 0.1}
    options |= {"sentence_dropout": 1.0, "subword_dropout": 0.0}  # so that both read the same
    trainer_for(ours, processor, tmp_path, stories(TREES), **options).train()
    assert distance() < before / 2


def test_unlabelled_text_is_parsed_once_and_before_it_is_roughened(
    teacher, data, tmp_path, monkeypatch
):
    recipe = Recipe({TEXT: 1}, data=data, roughened_words={TEXT: 1000})
    args = DiscourseTrainingArguments(tmp_path, teacher=teacher, **QUIET)
    train, _ = read_data(recipe, Teacher(args).labelled)
    clean, rough = train[: len(CLAUSES)], train[len(CLAUSES) :]
    parse = hf_disrpt.pipeline(model=teacher)
    for own in clean:
        right = parse(Document(own.text, words=own.words))
        assert [unit.text for unit in own.edus] == [unit.text for unit in right.edus]
    assert len(rough) == len(clean) and any(own.text.islower() for own in rough)
    assert all(own.edus and own.sentences and own.corpus == TEXT for own in train)

    monkeypatch.delattr(StoredWordStates, "_encode")
    assert read_data(recipe, Teacher(args).labelled)[0] == train
    with pytest.raises(ValueError, match="needs a `teacher`"):
        read_data(recipe)


def test_one_recipe_cuts_teaches_and_bundles(teacher, data, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_disrpt.hub.graphs.add_graphs", lambda *_: None)  # which takes a minute
    keys = {"pretrained": teacher, "teacher": teacher, "layers": 2, "corpora": {TEXT: 1}}
    keys |= {"bundle": True, "max_steps": 2, "use_cpu": True, "report_to": "none"}
    save(recipe := tmp_path / "recipe.yaml", json.dumps(keys))
    assert main(["train", str(recipe), "--data", data, "-o", str(tmp_path / "run")]) == 0
    for name in ("final", "bundle"):
        parse = hf_disrpt.pipeline(model=tmp_path / "run" / name)
        assert parse.model.encoder.config.num_hidden_layers == 2
        assert parse("We left because it rained.").tree
