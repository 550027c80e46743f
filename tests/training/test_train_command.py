"""`hf-disrpt train`: from a recipe, and from a folder of annotations."""

import re
import shutil
from dataclasses import replace

import pytest
import transformers
from random_trees import tree_document
from samples import CONNECTIVES, ROOT, TREES, assert_alike, save, stories
from tiny import build_classifier, build_parser, build_tagger, whole_parser
from transformers import AutoModel, AutoProcessor
from tuning_samples import OWN_NAMES, save_trees, without_relations

import hf_disrpt
from hf_disrpt import DiscourseTrainer
from hf_disrpt.hub.bundling import save_bundle
from hf_disrpt.inference.folders import resolve
from hf_disrpt.inference.packing import unpacked
from hf_disrpt.inference.runtime.onnx_parser import OnnxParser
from hf_disrpt.models.terms import write_terms
from hf_disrpt.training.inventories import adopt_inventory
from hf_disrpt.training.recipes import read_config
from hf_disrpt.training.reporting import warn_of_harm
from hf_disrpt.training.systems import SYSTEMS

QUIET = ["use_cpu=true", "disable_tqdm=true"]
RECIPES = ROOT / "examples/recipes"

pytestmark = pytest.mark.filterwarnings("ignore:.*belong to none of DISRPT's 17")


@pytest.fixture(scope="module")
def start(backbone, tmp_path_factory):
    whole_parser(backbone).save_pretrained(folder := tmp_path_factory.mktemp("whole"))
    return folder


@pytest.fixture
def tune(run, start, tmp_path):
    def call(*words, model=start, data=None, output="tuned", status=0):
        flags = "--from", model, "--data", data or save_trees(tmp_path / "own", 5)
        return run("train", *flags, "-o", tmp_path / output, *QUIET, *words, status=status)

    return call


def saved(folder, parts):
    for part in parts:
        part.save_pretrained(folder)
    return folder


def relabelled(folder, names):
    """DISRPT's files, in which each label has another name."""
    documents = stories(TREES)
    for relation in (relation for document in documents for relation in document.relations):
        relation.label = names.format(relation.label)
    for kind in ("tok", "rels"):
        hf_disrpt.write(documents, folder / f"mine.{kind}")
    return folder, {relation.label for document in documents for relation in document.relations}


@pytest.mark.graphs
def test_a_parser_learns_the_users_own_names_and_runs_without_torch(tune, tmp_path):
    own = save_trees(tmp_path / "own", 5)
    unused = '<relations><rel name="Nie" type="rst"/>'
    (own / "text0.rs3").write_text((own / "text0.rs3").read_text().replace("<relations>", unused))
    (own / "text5.rs3").write_text((own / "text0.rs3").read_text())
    out = tune("num_train_epochs=25", "head_learning_rate=1e-2", data=own).out
    before, after = map(float, out.partition("Trees, Full")[2].split()[:2])
    assert after > before + 30 and out.endswith(f"The model is in {tmp_path / 'tuned'}.\n")
    assert not (tmp_path / "tuned.partial").exists()
    assert type(AutoModel.from_pretrained(tmp_path / "tuned")) is SYSTEMS["parser"]

    assert isinstance(hf_disrpt.load(tmp_path / "tuned"), OnnxParser)
    text = hf_disrpt.read(own / "text1.rs3")[0].text
    slow, fast = (hf_disrpt.load(tmp_path / "tuned", backend=x)(text) for x in ("torch", None))
    assert {relation.label for relation in slow.relations} <= {*OWN_NAMES}
    written = hf_disrpt.render(fast, format="rs3")
    assert written == hf_disrpt.render(slow, format="rs3")
    assert all(f'<rel name="{name}"' in written for name in [*OWN_NAMES, "Nie"])


def test_names_that_it_knows_keep_their_weights(start, tmp_path):
    parse, text = hf_disrpt.pipeline(model=start), "we left because it rained . he slept if so ."
    shapes = {"causal-cause": "NS", "causal-result": "SN", "joint-list": "NN", "same-unit": "NN"}
    before = parse(text)
    adopt_inventory(parse.model, [tree_document((k, n, "a", "b")) for n, k in shapes.items()])
    assert list(parse.model.config.tree_labels) == [""]
    assert hf_disrpt.render(parse(text), format="rs3") == hf_disrpt.render(before, format="rs3")


def test_segments_alone_teach_units_and_nothing_else(tune, start, tmp_path):
    without_relations((own := save_trees(tmp_path / "own", 5)).iterdir())
    out = tune("max_steps=2", data=own).out
    assert "Units, F1" in out and "Trees" not in out
    before, after = (AutoModel.from_pretrained(folder) for folder in (start, tmp_path / "tuned"))
    assert after.config.tree_labels == before.config.tree_labels
    assert after.tree_head.nodes.output.weight.equal(before.tree_head.nodes.output.weight)


def test_models_may_lie_among_the_files(tune, tmp_path):
    (save_trees(tmp_path / "own", 5) / "first.partial").mkdir()
    tune("max_steps=1", output="own/first")
    assert "already trained" in tune("max_steps=1", output="own/first").out
    assert "on 4 documents" in tune("max_steps=1", output="own/second").out


def test_what_a_run_cannot_do_is_a_warning(tune, backbone, tmp_path):
    own = save_trees(tmp_path / "own", 2)
    without_relations(save_trees(own / "dev", 1, prefix="held").iterdir())
    treeless = saved(tmp_path / "treeless", build_parser(backbone))
    err = tune("max_steps=1", "learning_rate=1e-5", model=treeless, data=own).err
    assert "learning_rate has no effect" in err and "will learn only links" in err
    assert "Dev has no labels for relations" in err


def test_the_labels_of_rels_files_are_kept(tune, tmp_path):
    data, labels = relabelled(tmp_path / "own", "My {}")
    tune("max_steps=1", data=data)
    parse = hf_disrpt.pipeline(model=tmp_path / "tuned")
    assert {*parse.relation_labels()} == labels
    assert {r.label for r in parse(replace(stories(TREES)[0], corpus=None)).relations} <= labels


def test_a_killed_run_goes_on_from_its_checkpoint(tune, start, tmp_path, monkeypatch):
    steps, real = [], DiscourseTrainer.training_step

    def step(trainer, *args):
        steps.append(trainer.state.global_step)
        if len(steps) == 5:
            raise KeyboardInterrupt
        return real(trainer, *args)

    tune("num_train_epochs=2", output="whole")
    monkeypatch.setattr(DiscourseTrainer, "training_step", step)
    tune("num_train_epochs=2", status=130)
    assert not (tmp_path / "tuned").exists()
    other = save_trees(tmp_path / "other", 6)
    assert "another annotations" in tune("num_train_epochs=2", data=other, status=1).err
    tune("num_train_epochs=2")
    assert steps[4:] == [4, 3, 4, 5]
    first, whole, resumed = (
        AutoModel.from_pretrained(folder).boundary_head.hidden.weight
        for folder in (start, tmp_path / "whole", tmp_path / "tuned")
    )
    assert (resumed - whole).norm() < 0.2 * (first - whole).norm()  # its dropout differs
    assert "already trained" in tune("num_train_epochs=2").out


def test_a_tagger_is_tuned_and_scored(tune, backbones, data, tmp_path):
    tagger = saved(tmp_path / "tagger", build_tagger(backbones, "discut"))
    out = tune("max_steps=1", model=tagger, data=data / CONNECTIVES).out
    assert "Before" in out and "Connectives, F1" in out
    assert hf_disrpt.pipeline(model=tmp_path / "tuned").task == "connective-detection"


def test_a_classifier_refuses_labels_that_it_lacks(tune, backbone, tmp_path):
    classifier = saved(tmp_path / "classifier", build_classifier(backbone))
    data, _ = relabelled(tmp_path / "own", "My {}")
    assert "has no label 'My " in tune(model=classifier, data=data, status=1).err


def test_a_parser_refuses_senses_that_it_lacks(tune, tmp_path):
    documents = stories(CONNECTIVES)
    for own in documents:
        own.connectives = [replace(span, sense="Mood.Irony") for span in own.connectives]
    hf_disrpt.write(documents, tmp_path / "own/mine.jsonl")
    assert "cannot learn the senses Mood.Irony" in tune(data=tmp_path / "own", status=1).err


def test_a_sentence_of_the_dev_files_is_not_trained_on(tune, tmp_path):
    long = "NS", "Warum", "we left the small old town early", "because it had rained all day ."
    for name, other in {"a": "he slept", "b": "she sang", "dev/c": "they ran"}.items():
        tree = tree_document(("NN", "Reihe", long, ("NS", "Warum", other, f"since {other} " * 4)))
        hf_disrpt.write(tree, tmp_path / f"own/{name}.rs3")
    assert "recur in dev or test: 2" in tune("max_steps=1", data=tmp_path / "own").err


def test_harm_beyond_chance_is_a_warning(recwarn):
    before = [{"segmentation": 0.9, "tree": 0.3}] * 12
    warn_of_harm(before, [{"segmentation": 0.9, "tree": tree} for tree in (0.1, 0.45) * 6])
    warn_of_harm(before[:2], [{"segmentation": 0.85}] * 2)
    assert not recwarn
    with pytest.warns(UserWarning, match=r"harm.*segmentation by 5\.0 points"):
        warn_of_harm(before, [{"segmentation": 0.85, "tree": 0.5}] * 12)


def test_the_first_weights_are_kept_if_none_are_better(tune, tmp_path):
    tune("num_train_epochs=10", "head_learning_rate=1e-2", output="good")
    out, err = tune("max_steps=4", "head_learning_rate=30", model=tmp_path / "good")
    before, after = re.search(r"Units, F1 +(\S+) +(\S+)", out).groups()
    assert "the first weights are kept" in err and before == after
    good, kept = (AutoModel.from_pretrained(tmp_path / name) for name in ("good", "tuned"))
    assert kept.boundary_head.hidden.weight.equal(good.boundary_head.hidden.weight)


def test_a_recipe_and_the_trainer_keep_the_first_weights_too(run, backbones, data, tmp_path):
    recipe = save(tmp_path / "a.yaml", f"corpora: {{{CONNECTIVES}: 1}}")

    def train(start, output, *words):
        return run("train", recipe, "--from", start, "--data", data, "-o", output, *QUIET, *words)

    good, kept = tmp_path / "good", tmp_path / "kept"
    start = saved(tmp_path / "start", build_tagger(backbones, "discut"))
    train(start, good, "max_steps=60", "learning_rate=1e-2", "head_learning_rate=1e-2")
    err = train(good / "final", kept, "max_steps=2", "learning_rate=30").err
    ours, theirs = (AutoModel.from_pretrained(own / "final") for own in (good, kept))
    assert "the first weights are kept" in err
    assert ours.classifier.weight.equal(theirs.classifier.weight)

    best = {"eval_strategy": "epoch", "save_strategy": "epoch", "load_best_model_at_end": True}
    args = hf_disrpt.DiscourseTrainingArguments(
        tmp_path / "own", max_steps=2, learning_rate=30, **best
    )
    tagger, dev = (
        hf_disrpt.pipeline(model=good / "final"),
        hf_disrpt.read_corpus(CONNECTIVES, "dev", data=data),
    )
    trainer = hf_disrpt.DiscourseTrainer(
        tagger.model, args, processing_class=tagger.processor, train_dataset=dev, eval_dataset=dev
    )
    with pytest.warns(UserWarning, match="the first weights are kept"):
        trainer.train()
    assert tagger.model.classifier.weight.equal(ours.classifier.weight)
    assert tagger.model.config.calibration == ours.config.calibration != {}


@pytest.mark.graphs
def test_a_parser_tuned_from_mini_stays_small_and_keeps_its_licence(tune, run, tmp_path):
    tune("max_steps=1", model="mini")
    tuned = tmp_path / "tuned"
    assert sum(file.stat().st_size for file in tuned.rglob("*")) < 110e6
    assert isinstance(hf_disrpt.load(tuned), OnnxParser)
    model = AutoModel.from_pretrained(tuned, connective_bias=3.0)
    assert (model.config.licence, model.config.connective_bias) == ("cc-by-nc-sa-4.0", 3.0)
    with pytest.raises(FileExistsError, match="holds a bundle"):
        model.save_pretrained(tuned)
    mine = save(tmp_path / "project/LICENSE", "Mine")
    write_terms(model.terms, model.config.licence, mine.parent)
    assert (tmp_path / "project/LICENSE").read_text() == "Mine"
    assert (tmp_path / "project/ORIGIN.md").read_bytes() == (tuned / "ORIGIN.md").read_bytes()
    assert AutoProcessor.from_pretrained(tuned)("We left.")
    assert hf_disrpt.pipeline(model=tuned)("We left.").edus
    assert transformers.pipeline("discourse-parsing", str(tuned))("We left.").edus
    run("export", tuned, "-o", tmp_path / "out")
    for folder in (tuned, tmp_path / "out/tuned"):
        assert "NonCommercial" in (folder / "LICENSE").read_text(encoding="utf-8")
        assert "license: cc-by-nc-sa-4.0" in (folder / "README.md").read_text(encoding="utf-8")
        assert "mini" in (folder / "ORIGIN.md").read_text(encoding="utf-8")


@pytest.mark.graphs
def test_the_small_changes_of_tuning_mini_with_lora_are_saved(tune, tmp_path, monkeypatch):
    def keep(model, *rest):
        trained.update({name: x.numpy() for name, x in model.state_dict().items()})
        save_bundle(model, *rest)

    trained, first = {}, resolve("mini").weights()
    monkeypatch.setattr("hf_disrpt.training.runs.save_bundle", keep)
    lora = "lora={r: 2, target_modules: [value]}"
    tune("max_steps=2", "warmup_steps=0", lora, "load_best_model_at_end=false", model="mini")
    saved = resolve(tuned := tmp_path / "tuned").weights()
    assert sum(file.stat().st_size for file in tuned.rglob("*")) < 110e6
    for layer in ("encoder.encoder.layer.0.attention.self.value", "boundary_head.hidden"):
        name = f"{layer}.weight"
        change, error = (abs(trained[name] - unpacked(own, name)).mean() for own in (first, saved))
        assert error < change / 10
    texts = ["We stayed home because it rained. Then we left, although it was late."]
    assert_alike(hf_disrpt.load(tuned)(texts), hf_disrpt.pipeline(model=tuned)(texts))
    with pytest.warns(UserWarning, match="rounds away"):
        hf_disrpt.load(tuned, dtype="int8")(texts)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("num_train_epoch=1", "no key num_train_epoch. Did you mean num_train_epochs?"),
        ("model.head_sise=8", "no setting head_sise"),
        ("backbone=x", "backbone is a key of recipes"),
        ("lora={", "does not fit"),
        ("train_only=trees", "not trees."),
    ],
)
def test_a_mistyped_key_is_refused_before_any_work(tune, tmp_path, word, message):
    assert message in tune(word, status=1).err
    assert not list(tmp_path.glob("tuned*"))


def test_an_empty_folder_and_a_taken_name_are_refused(tune, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "empty has no .rs3" in tune(data=tmp_path / "empty", status=1).err
    assert "own is already there" in tune(output="own", status=1).err


@pytest.mark.parametrize("recipe", sorted(RECIPES.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_recipe_says_what_it_trains(recipe):
    config = read_config(recipe)
    assert config.get("pretrained") or config.system == recipe.stem.partition("-")[0]
    assert config.get("system", "parser") in (*SYSTEMS, "recl")


def test_a_recipe_trains_its_system_and_tunes_the_result(run, backbones, data, tmp_path):
    recipe, first = tmp_path / "recipe.yaml", tmp_path / "first: 1"
    recipe.write_text(f"backbone: {backbones['bert']}\ncorpora: {{{TREES}: 1}}\nmax_steps: 1\n")
    words = ["train", recipe, *QUIET, "processor={window: 32, overlap: 8}", "--data", data]
    assert "needs a `system`" in run(*words, status=1).err
    out = run(*words, "-o", first, "system=tagger").out
    assert "Before" not in out and out.endswith(f"The model is in {first / 'final'}.\n")
    out = run(*words, "--from", first / "final", "-o", tmp_path / "second").out
    assert "Before" in out and "Units, F1" in out
    assert type(AutoModel.from_pretrained(tmp_path / "second/final")) is SYSTEMS["tagger"]


def test_the_tuning_recipe_does_without_dev_data(run, start, data, tmp_path):
    shutil.copytree(data / TREES, tmp_path / TREES, ignore=shutil.ignore_patterns("*_dev.*"))
    words = "--from", start, "-o", tmp_path / "out", f"corpora={{{tmp_path / TREES}: 1}}"
    recipe = RECIPES / "parser-tune.yaml"
    assert "no dev data" in run("train", recipe, *words, "max_steps=1", "drop_trees=true").err
