"""Carrying out a recipe."""

import argparse
import json
from pathlib import Path
from typing import Any

from transformers import EarlyStoppingCallback, set_seed
from transformers.trainer_utils import get_last_checkpoint
from yaml import YAMLError

from ..corpora.sources import find_source
from ..corpora.splits import read_split, with_relations
from ..document import Document
from ..formats.files import write_text
from ..formats.rels import read_rels
from ..formats.tags import CONNECTIVES, SEGMENTATION
from ..models.families import family_of
from ..models.run_folders import SCORES_FILE, save_routes
from .adapters import freeze_lower_layers
from .arguments import DiscourseTrainingArguments
from .examples import without_overlap
from .recipes import Job, Recipe, read_recipe
from .trainer import DiscourseTrainer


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
    """Train each model, from its last checkpoint if it has one, and save it as `final`."""
    routes: dict[str, str] = {}
    for group, recipe, args in jobs:
        output = Path(args.output_dir or ".")
        trainer = build_trainer(model_class, recipe, args)
        trainer.train(get_last_checkpoint(output) if output.is_dir() else None)
        trainer.save_model(str(output / "final"))
        scores = _final_scores(trainer)
        routes |= {
            Path(c).name.lower(): f"{group}/final" for c in [*recipe.corpora, *recipe.siblings]
        }
        if trainer.is_world_process_zero():
            write_text([json.dumps(scores, indent=2), "\n"], output / "final" / SCORES_FILE)
            if group:
                save_routes(routes, output.parent)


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
        documents = read_split(source, "train")
        if not documents:
            raise FileNotFoundError(f"{source} has no train split. Name it under `siblings`.")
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
    peft_config = None
    if recipe.lora is not None:
        from peft import LoraConfig

        peft_config = LoraConfig(**{"target_modules": "all-linear", **recipe.lora})
    processor = family_of(model).processor.from_backbones(recipe.backbone, **recipe.processor)
    trainer = DiscourseTrainer(
        model,
        args,
        processing_class=processor,
        train_dataset=train,
        eval_dataset=dev,
        peft_config=peft_config,
        callbacks=[EarlyStoppingCallback(recipe.patience)] if recipe.patience else None,
    )
    if recipe.frozen_layers:  # after the adapters are added, so that theirs are frozen too
        freeze_lower_layers(model, recipe.frozen_layers)
    return trainer
