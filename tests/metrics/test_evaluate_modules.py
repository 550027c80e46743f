from pathlib import Path

import evaluate
import numpy as np
import pytest
import torch
from pages import Page
from samples import CONNECTIVES, TREES
from transformers import AutoModelForTokenClassification, EvalPrediction, Trainer, TrainingArguments

import hf_disrpt
from hf_disrpt import load_corpus, load_metric
from hf_disrpt.cli.main import main

MODULES = Path(hf_disrpt.__file__).parent / "metrics/modules"


@pytest.mark.parametrize(
    ("task", "corpus", "kind", "old", "new"),
    [
        ("segmentation", TREES, "conllu", "Seg=O", "Seg=B-seg"),
        ("connectives", CONNECTIVES, "conllu", "Conn=O", "Conn=I-conn"),
        ("relations", TREES, "rels", "\tcausal\n", "\tframe\n"),
    ],
)
def test_batches_of_dataset_rows_score_as_the_files_do(
    data, tmp_path, task, corpus, kind, old, new
):
    path, column = data / corpus / f"{corpus}_dev.{kind}", "label" if kind == "rels" else "labels"
    gold = load_corpus(corpus, kind=kind, data=data)["dev"][column][:]
    (tmp_path / path.name).write_text(path.read_text())
    path.write_text(path.read_text().replace(old, new, 3))
    predicted = load_corpus(corpus, kind=kind, data=data)["dev"][column][:]

    metric = evaluate.load(str(MODULES / f"disrpt_{task}"))
    metric.add(prediction=predicted[0], reference=gold[0])
    for start in range(1, len(gold), 5):
        metric.add_batch(
            predictions=predicted[start : start + 5], references=gold[start : start + 5]
        )
    key = "labels_accuracy" if kind == "rels" else "f_score"
    assert 0 < metric.compute()[key] == hf_disrpt.score(tmp_path / path.name, path)[key] < 1
    assert (MODULES / f"disrpt_{task}/README.md").is_file()


def test_tags_may_be_ids_letters_or_labels():
    metric = load_metric("connectives")
    for tags in (
        [1, 2, 0],
        ["B", "I", "O"],
        ["B-conn", "Conn=I-conn", "_"],
        torch.tensor([1, 2, 0]),
    ):
        assert metric.compute(predictions=[[], tags], references=[[], [1, 2, 0]])["f_score"] == 1


@pytest.mark.parametrize(
    ("task", "predictions", "references", "message"),
    [
        ("segmentation", [[1, 0], [1]], [[1], [1, 0]], "Not aligned"),
        ("segmentation", [[2]], [[1]], "2 is not a tag"),
        ("segmentation", [["B-conn"]], [[1]], "'B-conn' is not a tag"),
        ("segmentation", [1, 0], [1, 0], "a list of tags for each"),
        ("relations", ["causal"], [2], "label_names"),
        ("relations", [[0.1, 0.9]], [1], "name or id"),
    ],
)
def test_other_inputs_are_refused(task, predictions, references, message):
    with pytest.raises(ValueError, match=message):
        load_metric(task).compute(predictions=predictions, references=references)


def test_relation_logits_give_flat_figures():
    scores = load_metric("relations")(EvalPrediction(np.eye(3), np.array([0, 2, -100])))
    assert scores == {"labels_accuracy": 0.5, "labels_gold_count": 2, "correct_count": 1}


@pytest.mark.parametrize("by_batch", [False, True])
def test_a_metric_is_a_trainers_compute_metrics(backbone, tmp_path, by_batch):
    model = AutoModelForTokenClassification.from_pretrained(backbone, num_labels=2)
    model.classifier.bias.data = torch.tensor([-9.0, 9.0])
    rows = [{"input_ids": [0, 7, 8, 2], "labels": [-100, 1, 0, -100]}] * 20
    args = TrainingArguments(tmp_path, use_cpu=True, report_to="none", batch_eval_metrics=by_batch)
    scores = Trainer(model, args, compute_metrics=load_metric("segmentation")).evaluate(rows)
    assert (scores["eval_precision"], scores["eval_recall"], scores["eval_tok_count"]) == (
        0.5,
        1,
        40,
    )


def test_the_report_has_bars_and_a_confusion_matrix(data, tmp_path):
    gold = data / TREES / f"{TREES}_dev.rels"
    predicted, report = tmp_path / "out" / gold.name, tmp_path / "report.html"
    predicted.parent.mkdir()
    predicted.write_text(gold.read_text().replace("\tcausal\n", "\t<script>\n", 1))
    assert hf_disrpt.score(gold, predicted)["confusion"]["causal"] == {"<script>": 1, "causal": 3}
    for pair in ((gold, predicted), (data, predicted.parent)):
        assert main(["score", *map(str, pair), "--html", str(report)]) == 0
        page = Page(report.read_text(encoding="utf-8"))
        assert "bar" in page.classes and page.classes.count("hit") == 4 and "94.44" in page.text
        assert page.tags.count("script") == 1 and "<script>" in page.text  # only its own
