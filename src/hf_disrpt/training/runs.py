"""Carrying out a recipe, and going on with one that was stopped."""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path

from transformers import EarlyStoppingCallback, IntervalStrategy, set_seed

from ..core.document import Document
from ..corpora.supplements.table import UNLABELLED
from ..hub import graphs
from ..hub.bundling import is_cut, packed_start, save_bundle, shares_table
from ..hub.cards import write_card
from ..inference.folders import SCORES_FILE, read_routes, save_routes
from ..models.base import DiscourseModel
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.processing import DiscourseProcessor
from ..models.relations.classifier import RelationClassifier
from ..pipelines import pipeline
from ..storage.files import Record, naming, write_record
from .adapters import freeze_lower_layers, merged_adapters
from .arguments import DiscourseTrainingArguments
from .data import read_data, read_documents, shares_of
from .distilling import Teacher
from .examples import trainable_documents
from .new_models import build_model, keeps_its_encoder
from .recipes import Job, Recipe, read_recipe
from .reporting import print_scores
from .run_folder import SETTINGS_FILE, RunFolder
from .trainer import DiscourseTrainer


def main(model_class: type[DiscourseModel], description: str | None) -> None:
    """Train a model of this class on the recipe and overrides of the command line."""
    run_script(lambda *recipe: run_jobs(model_class, read_recipe(*recipe)), description)


def run_script(action: Callable[[str, list[str]], object], description: str | None) -> None:
    """The command line of a training script: a recipe, and overrides for it."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("recipe")
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    options = parser.parse_args()
    try:
        action(options.recipe, options.overrides)
    except (ValueError, OSError, ImportError) as error:
        parser.exit(1, f"error: {error}\n")


def run_jobs(model_class: type[DiscourseModel], jobs: list[Job]) -> None:
    """Train each unfinished model, from any last checkpoint, and save it as `final`."""
    if issubclass(model_class, RelationClassifier):  # its siblings' labels are part of its config
        for job in jobs:
            job.settings["sibling_labels"] = job.recipe.siblings
    waiting = [job for job in jobs if not _is_finished(job)]
    for job in waiting[1:]:  # so that a run does not fail hours in
        for corpus in job.recipe.corpora:
            with warnings.catch_warnings(action="ignore"):  # they come again when it is trained
                trainable_documents(read_documents(job.recipe, corpus, "train"), None)
    for job in jobs:
        output, is_first = Path(job.args.output_dir or "."), job.args.process_index == 0
        if any(job is other for other in waiting):
            _train(model_class, job, output)
        elif is_first:
            print(f"{output / 'final'} is already trained.")
        if is_first and job.recipe.bundle:
            _bundle(job.recipe, output)
            print(f"Its bundle is in {output / 'bundle'}.")
        if is_first and job.group:
            served = [*job.recipe.corpora, *job.recipe.siblings]
            corpora = [Path(c).name.lower() for c in served if c not in job.recipe.also_trains_on]
            save_routes(dict.fromkeys(corpora, f"{job.group}/final"), output.parent)


def _bundle(recipe: Recipe, output: Path) -> None:
    trained, folder = pipeline(model=output / "final", device="cpu"), output / "bundle"
    model, processor = trained.model, trained.processor
    cuts = recipe.layers or recipe.feed_forward
    whole = is_cut(model) and bool(cuts or not packed_start(model, processor, folder))
    is_new = bool(cuts or recipe.backbone)
    save_bundle(model, processor, folder, self_contained=whole, rounded=is_new)


def _train(model_class: type[DiscourseModel], job: Job, output: Path) -> None:
    trainer = build_trainer(model_class, job.recipe, job.args)
    # A parser that has just been cut is nothing to compare with, or to fall back on.
    scores = carry_out(trainer, _folder_of(job), is_tuning=keeps_its_encoder(trainer.model))
    save_trained(trainer, scores, output / "final", output.resolve().name)
    if trainer.is_world_process_zero():
        print(f"The model is in {output / 'final'}.")


def save_trained(trainer: DiscourseTrainer, scores: Record, folder: Path, name: str) -> None:
    model, processor = trainer.model, trainer.processing_class
    start = model.name_or_path or ""  # what it was tuned from
    with naming(folder), merged_adapters(model):
        # Over a packed encoder, a model needs a tenth of the room. The Hub gets a whole one.
        may_pack = start and not trainer.args.push_to_hub
        is_packed = may_pack and shares_table(model, processor, Path(start))
        if not is_packed:
            trainer.save_model(str(folder))
        if not trainer.is_world_process_zero():
            return
        if is_packed:
            save_bundle(model, processor, folder)
            model.config.save_pretrained(folder)  # for the Auto classes
        elif graphs.can_export(model):
            graphs.add_graphs(model, processor, folder)
        write_record(scores, folder / SCORES_FILE)
        if start:
            write_card(model, folder, name, scores)


def carry_out(trainer: DiscourseTrainer, folder: RunFolder, *, is_tuning: bool) -> Record:
    """Train from any last checkpoint, calibrate, and report. Returns the dev scores."""
    folder.begin(trainer)
    if is_tuning and not trainer.eval_dataset:
        warnings.warn("With no dev data, any harm from tuning goes unseen.", stacklevel=2)
    trainer.compares_with_start = is_tuning
    trainer.falls_back = folder.settings.get("load_best_model_at_end", True)
    folder.train(trainer)
    if not trainer.eval_dataset:
        return {}
    scores = trainer._fit_decoding() if folder.settings.get("fit_decoding") else {}
    scores |= trainer.evaluate() | trainer.calibrate()
    if trainer.is_world_process_zero() and not is_tuning:
        print_scores({"Score": {name.removeprefix("eval_"): own for name, own in scores.items()}})
    return scores


def _folder_of(job: Job) -> RunFolder:
    return RunFolder(Path(job.args.output_dir or "."), job.settings, f"final/{SCORES_FILE}")


def _is_finished(job: Job) -> bool:
    folder = _folder_of(job)
    whole_run = folder.path.parent if job.group else folder.path
    other_grouping = (whole_run / SETTINGS_FILE).is_file() if job.group else read_routes(whole_run)
    if other_grouping:
        raise ValueError(f"{whole_run} has a run with another grouping. Choose another output_dir.")
    return folder.is_finished()


def build_trainer(
    model_class: type[DiscourseModel], recipe: Recipe, args: DiscourseTrainingArguments
) -> DiscourseTrainer:
    needs_labels = UNLABELLED in recipe.corpora
    train, dev = read_data(recipe, Teacher(args).labelled if needs_labels else list)
    set_seed(args.seed)
    model, processor = build_model(model_class, recipe, train, args.teacher)
    return trainer_of(model, processor, recipe, args, train, dev)


def trainer_of(
    model: DiscourseModel,
    processor: DiscourseProcessor,
    recipe: Recipe,
    args: DiscourseTrainingArguments,
    train: list[Document],
    dev: list[Document],
) -> DiscourseTrainer:
    if not (dev or recipe.patience):  # there is nothing to choose a checkpoint by
        args.eval_strategy, args.load_best_model_at_end = IntervalStrategy.NO, False
    trainer = DiscourseTrainer(
        model,
        args,
        processing_class=processor,
        train_dataset=train,
        eval_dataset=dev,
        peft_config=recipe.peft_config(),
        callbacks=[EarlyStoppingCallback(recipe.patience)] if recipe.patience else None,
    )
    trainer.shares = shares_of(recipe)
    if trainer.shares and not isinstance(model, EncoderForDiscourseParsing):
        raise ValueError("Only a parser takes less than a whole corpus in an epoch.")
    if recipe.frozen_layers:  # after the adapters are added, so that theirs are frozen too
        freeze_lower_layers(model, recipe.frozen_layers)
    return trainer
