"""What later releases must keep: the public names, and the files in `stored/`. Only add to it."""

import inspect
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from datasets import load_dataset
from samples import ROOT, TREES, assert_alike, stories

import hf_disrpt
from hf_disrpt.cli.main import build_parser, main
from hf_disrpt.corpora.records import documents_of
from hf_disrpt.hub.export import usable_rationales
from hf_disrpt.training import recl
from hf_disrpt.training.journal import Key
from hf_disrpt.training.recl.recipe import Run
from hf_disrpt.training.recl.results import stored_predictions
from hf_disrpt.training.recl.stages import require_trained

MODELS = """EncoderForDiscourseParsing EncoderForDiscourseTagging EncoderForRelationClassification
    FusedEncoderCRFForConnectives GenerativeRelationClassifier MT5ForDiscourseSegmentation"""
CLASSES = """Block Cause Connective Node Document Relation Span Transition
    CurriculumSFTTrainer DiscourseTrainer WeightedSFTTrainer
    DiscourseTrainingArguments DiscourseTaggingProcessor EncoderForDiscourseParsingProcessor
    EncoderForRelationClassificationProcessor GenerativeRelationClassifierProcessor"""
FUNCTIONS = {
    "from_spacy": "doc",
    "list_corpora": "edition treebanks",
    "load": "model corpus device backend dtype",
    "load_corpus": "name kind edition data revision unified_labels cache_dir",
    "load_metric": "task kwargs",
    "pipeline": "task model backend kwargs",
    "read": "path encoding raw text_field id_field sheet header_row",
    "read_corpus": "name split edition data revision kind",
    "render": "documents format",
    "score": "gold predicted task no_boundary_edu skip_masked encoding unified_labels by_document",
    "to_spacy": "document doc vocab",
    "to_table": "documents table",
    "write": "documents path",
}
RECL = """evaluate main merge_adapter mine read_batch read_run run_all train_control train_stage1
    train_stage2 write_batch write_rationales"""
INPUTS = "--text --text-field --id-field --sheet --header-row --lines --units --encoding"
FLAGS = {
    "parse": f"{INPUTS} --table --label --min-score --format -o --output --resume --batch-size "
    "--model --corpus --device --backend --dtype --workers",
    "chunk": f"{INPUTS} --max-words --max-tokens --tokenizer --overlap --format -o --output "
    "--batch-size --model --corpus --device --backend --dtype --workers",
    "summarize": f"{INPUTS} --max-words --clauses --format -o --output --batch-size "
    "--model --corpus --device --backend --dtype --workers",
    "predict": "-o --output --task --split --encoding --model --corpus --device --backend --dtype",
    "score": "--task --html --json --no-boundary-edu --skip-masked --encoding --labels "
    "--by-document --published --format",
    "compare": "--task --json --no-boundary-edu --skip-masked --encoding --labels --published "
    "--format --seed",
    "train": "--from --data -o --output --encoding",
    "convert": "-o --output --format --table --min-score --raw --encoding",
    "corpora": "--edition --json --treebanks",
    "stats": "--data --revision --edition --corpus --json",
    "build-dataset": "-o --output --data --revision --edition --corpus --labels --treebanks",
    "export": "-o --output --onnx",
    "publish": "--only --dry-run --private --data --revision --edition --corpus "
    "--any-licence --requirement",
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored", tmp_path / "stored"))


def test_the_public_names():
    configs = [f"{name}Config" for name in MODELS.split()]
    assert set(hf_disrpt.__all__) == {*MODELS.split(), *configs, *CLASSES.split(), *FUNCTIONS}
    for name in hf_disrpt.__all__:
        # A dataclass without a docstring is given its signature as one.
        summary = getattr(hf_disrpt, name).__doc__
        assert summary and not summary.startswith(f"{name}("), name
    assert recl.__all__ == RECL.split()
    for name, arguments in FUNCTIONS.items():
        assert list(inspect.signature(getattr(hf_disrpt, name)).parameters) == arguments.split()


def test_the_commands_and_their_flags():
    commands = build_parser()._subparsers._group_actions[0].choices
    assert {
        name: set(command._option_string_actions) - {"-h", "--help"}
        for name, command in commands.items()
    } == {name: set(flags.split()) for name, flags in FLAGS.items()}


def test_a_stored_run_and_bundle_give_the_stored_parses(stored):
    expected = hf_disrpt.read("parses.jsonl")
    for model, document in zip(["run", "bundle"], expected, strict=True):
        parse = hf_disrpt.pipeline(model=model, corpus=TREES, device="cpu")
        found = parse(hf_disrpt.Document(document.text, id=document.id), corpus="none")
        assert len(found.relations) > 1
        assert_alike([replace(found, corpus=None)], [document])


@pytest.mark.filterwarnings("ignore:.*runs on torch")
@pytest.mark.parametrize("backend", ["onnx", "torch"])
@pytest.mark.parametrize("name", ["self-contained", "exported"])
def test_a_stored_parser_with_graphs_gives_the_stored_parse(stored, name, backend):
    (expected,) = hf_disrpt.read(f"{name}.jsonl")
    parse = hf_disrpt.load(name, backend=backend, dtype="float32", device="cpu")
    found = parse(expected.text)
    # Decoding may weigh the heads anew, so a link's score is free. Its label and ends are not.
    assert_alike([replace(found, causes=None)], [replace(expected, causes=None)], tolerance=1)
    assert_alike(*([replace(d, causes=None, tree=None, relations=[])] for d in (found, expected)))
    # The rules that gather causes may get better, but the heads' scores stay.
    ours, theirs = ({c.signal: c.score for c in d.causes or ()} for d in (found, expected))
    assert bool(shared := ours.keys() & theirs) == bool(theirs)
    assert all(ours[own] == pytest.approx(theirs[own], abs=1e-3) for own in shared)


@pytest.mark.parametrize("name", ["rounded-factors", "small-table"])
def test_a_stored_bundle_of_version_3_gives_the_stored_parse(stored, name):
    (expected,) = hf_disrpt.read(f"{name}.jsonl")
    assert_alike([hf_disrpt.pipeline(model=name, device="cpu")(expected.text)], [expected])


def test_a_stored_unfinished_parse_resumes(stored):
    texts = ["--text", "we left", "--text", "so", "--batch-size", "1"]
    assert main(["parse", *texts, "--model", "bundle", "-o", "resumed.jsonl", "--resume"]) == 0
    assert [document.text for document in hf_disrpt.read("resumed.jsonl")] == ["we left", "so"]


def test_a_stored_dataset_opens(stored):
    found = documents_of(load_dataset("dataset", TREES)["train"])
    assert [d.edus for d in found] == [d.edus for d in stories(TREES)[:2]]
    rows = load_dataset("dataset", f"{TREES}.rels")["train"]
    assert rows.features["label"].int2str(rows[0]["label"]) == "causal" and len(rows) == 6


def test_the_stored_files_of_recl_open(stored):
    run = Run(None, None, Path("recl"), args={}, settings={"stage1": {}})
    require_trained(run, "stage1")
    assert stored_predictions(run, "stage1", "train") == {Key(TREES, "train", 0): "contrast"}
    path = Path("recl/rationales.jsonl")
    (record,) = usable_rationales(path)
    assert (record["rationale"], record["model"]) == ("Rain is why.", "a-model")
    typed = path.read_text().replace('"ok"', '"OK"').replace('"label": "c', '"Label": "C')
    path.write_text(f"\r\n{typed}\r\n", encoding="utf-8-sig")
    assert usable_rationales(path) == [record]
