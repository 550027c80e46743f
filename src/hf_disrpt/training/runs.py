"""Carrying out a recipe."""

import argparse
import json
import re
import warnings
from pathlib import Path
from typing import Any

from transformers import EarlyStoppingCallback, set_seed
from transformers.trainer_utils import get_last_checkpoint
from yaml import YAMLError

from ..corpora.sources import Source, find_source
from ..corpora.splits import read_split, with_relations
from ..document import Document
from ..formats.files import write_text
from ..formats.rels import read_rels
from ..formats.tags import CONNECTIVES, SEGMENTATION
from ..models.families import family_of
from ..models.run_folders import SCORES_FILE, read_routes, save_routes
from ..models.tagging.tagger import Tagger
from .adapters import freeze_lower_layers
from .arguments import DiscourseTrainingArguments
from .examples import usable, without_overlap
from .recipes import Job, Recipe, read_recipe
from .trainer import DiscourseTrainer

_SETTINGS_FILE = "recipe.json"
# What may change between a run and its resumption, as on another machine.
_FREE = re.compile(
    r"data|siblings|output_dir|use_cpu|[bf][fp]16|tf32|disable_tqdm|report_to|run_name"
    r"|(activation_checkpointing|dataloader|ddp|logging|save|hub).*"
)


def main(model_class: Any, description: str | None) -> None:
    """The command line of a training script: a recipe, and overrides for it."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recipe")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()
    try:
        run_jobs(model_class, read_recipe(options.recipe, options.overrides))
    except (ValueError, OSError, ImportError, YAMLError) as error:
        parser.exit(1, f"error: {error}\n")


def run_jobs(model_class: Any, jobs: list[Job]) -> None:
    """Train each unfinished model, from any last checkpoint, and save it as `final`."""
    waiting = [job for job in jobs if not _is_finished(job)]
    for job in waiting[1:]:  # so that a run does not fail hours in
        _check_corpora(job.recipe)
    for job in jobs:
        output, is_first = Path(job.args.output_dir or "."), job.args.process_index == 0
        if any(job is other for other in waiting):
            _train(model_class, job, output)
        elif is_first:
            print(f"{output / 'final'} is already trained.")
        if is_first and job.group:
            corpora = [
                Path(name).name.lower() for name in [*job.recipe.corpora, *job.recipe.siblings]
            ]
            save_routes(dict.fromkeys(corpora, f"{job.group}/final"), output.parent)


def _train(model_class: Any, job: Job, output: Path) -> None:
    trainer = build_trainer(model_class, job.recipe, job.args)
    if trainer.is_world_process_zero():
        write_text([json.dumps(_decisive(job), indent=2), "\n"], output / _SETTINGS_FILE)
    trainer.train(get_last_checkpoint(output) if output.is_dir() else None)
    trainer.save_model(str(output / "final"))
    scores = _final_scores(trainer)
    if trainer.is_world_process_zero():
        write_text([json.dumps(scores, indent=2), "\n"], output / "final" / SCORES_FILE)


def _decisive(job: Job) -> dict[str, Any]:
    settings = {key: value for key, value in job.settings.items() if not _FREE.fullmatch(key)}
    return json.loads(json.dumps(settings, default=str))


def _is_finished(job: Job) -> bool:
    """Refuses a folder that holds another recipe's work, which would be resumed as this one's."""
    output = Path(job.args.output_dir or ".")
    finished = (output / "final" / SCORES_FILE).is_file()
    whole_run = output.parent if job.group else output
    other_grouping = (whole_run / _SETTINGS_FILE).is_file() if job.group else read_routes(whole_run)
    if other_grouping:
        raise ValueError(f"{whole_run} has a run with another grouping. Choose another output_dir.")
    if (output / _SETTINGS_FILE).is_file() and (finished or get_last_checkpoint(output)):
        before, now = json.loads((output / _SETTINGS_FILE).read_bytes()), _decisive(job)
        if changed := sorted(key for key in {*before, *now} if before.get(key) != now.get(key)):
            raise ValueError(
                f"{output} has a run with another {changed[0]} ({before.get(changed[0])}). "
                "Choose another output_dir, or delete that one."
            )
    return finished


def _check_corpora(recipe: Recipe) -> None:
    for corpus in recipe.corpora:
        with warnings.catch_warnings(action="ignore"):  # they come again when it is trained
            usable(_train_split(find_source(corpus, recipe.edition, recipe.data)), None)


def _train_split(source: Source) -> list[Document]:
    if documents := read_split(source, "train"):
        return documents
    raise FileNotFoundError(f"{source} has no train split. Name it under `siblings`.")


def _final_scores(trainer: DiscourseTrainer) -> dict[str, float]:
    """The saved model's dev scores, from the log if it has them."""
    state = trainer.state
    step = state.best_global_step if trainer.args.load_best_model_at_end else state.global_step
    for entry in state.log_history:
        if entry["step"] == step and "eval_score" in entry:
            return {name: value for name, value in entry.items() if name.startswith("eval_")}
    return trainer.evaluate() if trainer.eval_dataset else {}


def read_data(recipe: Recipe) -> tuple[list[Document], list[Document]]:
    """The train and dev documents. Test files are opened only to keep their text out of train."""
    train: list[Document] = []
    dev: list[Document] = []
    held_out: list[Document] = []
    for corpus, repeats in recipe.corpora.items():
        source = find_source(corpus, recipe.edition, recipe.data)
        documents = _train_split(source)
        if corpus in recipe.rels_from_2023 and not any(doc.relations for doc in documents):
            older = find_source(corpus, 2023, recipe.data)
            if (rels := older.file("train", "rels")) is None:
                raise FileNotFoundError(f"{older} has no train relations.")
            documents = with_relations(documents, read_rels(rels, documents))
        train += documents * repeats
        dev += read_split(source, "dev")
        held_out += read_split(source, "test")
    return without_overlap(train, dev + held_out), dev


def build_trainer(
    model_class: Any, recipe: Recipe, args: DiscourseTrainingArguments
) -> DiscourseTrainer:
    train, dev = read_data(recipe)
    set_seed(args.seed)
    implied = {
        "corpora": list(dict.fromkeys(document.corpus for document in train)),
        "task": CONNECTIVES if any(document.connectives for document in train) else SEGMENTATION,
    }
    names = model_class.config_class.setting_names()
    model = model_class.from_backbones(
        recipe.backbone,
        backbone_kwargs=recipe.backbone_kwargs,
        load_in_4bit=recipe.load_in_4bit,
        **{name: value for name, value in implied.items() if name in names} | recipe.model,
    )
    for encoder in model.get_encoders():
        encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    if "row_words" in recipe.processor and not isinstance(model, Tagger):
        raise ValueError("row_words is a setting of the taggers' processor alone.")
    processor = family_of(model).processor.from_backbones(recipe.backbone, **recipe.processor)
    trainer = DiscourseTrainer(
        model,
        args,
        processing_class=processor,
        train_dataset=train,
        eval_dataset=dev,
        peft_config=recipe.peft_config(),
        callbacks=[EarlyStoppingCallback(recipe.patience)] if recipe.patience else None,
    )
    if recipe.frozen_layers:  # after the adapters are added, so that theirs are frozen too
        freeze_lower_layers(model, recipe.frozen_layers)
    return trainer
