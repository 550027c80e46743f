"""The student's labels with the plain prompt: to mine train rows, and to score the others."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from ...core.labels import RELATION_LABELS
from ...inference.folders import SCORES_FILE
from ...models.relations.generative_processing import (
    GenerativeRelationClassifierProcessor as Processor,
)
from ...models.relations.predictor import classify
from ...models.relations.prompts import INVALID, read_answer
from ...storage.files import write_record
from ...storage.progress import progress
from ..journal import Key, appending
from .chat import ChatModel
from .recipe import Row, Run, read_rows
from .results import hard_rows, predictions_file, stored_predictions
from .stages import load_stage, merge_adapter, require_trained


def mine(run: Run) -> list[Row]:
    """Label the train rows with stage 1. Returns those that it gets wrong."""
    require_trained(run, "stage1")
    _predict(run, "stage1", "train", run.rows)
    return hard_rows(run)


def evaluate(run: Run, stage: str = "stage2", split: str = "dev") -> dict[str, float]:
    """Accuracy on each corpus, their `mean`, and the share of answers that are `invalid`."""
    if split not in ("dev", "test"):
        raise ValueError(f"split is dev or test, not {split!r}.")
    final, rows = merge_adapter(run, stage), read_rows(run.recipe, split)
    predicted = _predict(run, stage, split, rows)
    accuracies = {
        corpus: fmean(predicted[r.key] == r.label for r in rows if r.key.corpus == corpus)
        for corpus in dict.fromkeys(row.key.corpus for row in rows)
    }
    if split == "dev":  # for the card of an export
        scores = {f"eval_{corpus}_relations": value for corpus, value in accuracies.items()}
        write_record(scores, final / SCORES_FILE)
    invalid = fmean(predicted[row.key] == INVALID for row in rows)
    return {**accuracies, "mean": fmean(accuracies.values()), "invalid": invalid}


def _predict(run: Run, stage: str, split: str, rows: Sequence[Row]) -> dict[Key, str]:
    run.refuse_processes("Predicting")
    done = stored_predictions(run, stage, split)
    if waiting := [row for row in rows if row.key not in done]:
        served = split == "train" and run.method.student_server
        answers = (_from_server if served else _from_model)(run, stage, waiting)
        with appending(predictions_file(run, stage, split)) as add:
            for key, label in progress(answers, "relations", total=len(waiting)):
                add(key, {"predicted": label})
                done[key] = label
    return done


def _from_model(run: Run, stage: str, rows: Sequence[Row]) -> Iterator[tuple[Key, str]]:
    model, processor = load_stage(run, stage)
    model.to(run.args[stage].device)
    for index, (label, _) in classify(model, processor, [row.pair for row in rows]):
        yield rows[index].key, label


def _from_server(run: Run, stage: str, rows: Sequence[Row]) -> Iterator[tuple[Key, str]]:
    """The server generates freely, so an answer that is not a label makes its row hard."""
    student = ChatModel(**{"max_new_tokens": 20, **(run.method.student_server or {})})
    processor = Processor.from_backbones(run.recipe.backbone, **run.recipe.processor)
    questions = (
        (row.key, [{"role": "user", "content": processor.prompt(row.pair, RELATION_LABELS)[0]}])
        for row in rows
    )
    causes = []
    for key, reply in student.ask(questions):
        if reply.end == "failed":
            causes.append(reply.text)
        else:
            yield key, read_answer(reply.text, RELATION_LABELS) or INVALID
    if causes:
        raise OSError(f"{len(causes)} requests failed at {student.url}, so mine again: {causes[0]}")
