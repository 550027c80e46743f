"""Tuning a trained model on a folder of annotated files, with no recipe."""

import hashlib
import json
import shutil
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..core.document import Document, is_link
from ..core.labels import resolve_label, second_level
from ..core.tasks import ATTACHMENT, RELATIONS, TREE
from ..corpora.own_files import read_own_files
from ..inference.folders import SCORES_FILE
from ..models.base import DiscourseModel
from ..models.families import family_of
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..storage.files import Record, draft_folder, write_record
from ..storage.resuming import partial_folder
from .inventories import adopt_inventory
from .new_models import build_model, class_of_trained
from .recipes import overridden, recipe_of
from .run_folder import SETTINGS_FILE, RunFolder, decisive
from .runs import carry_out, save_trained, trainer_of

_SETTINGS = {
    "per_device_train_batch_size": 1,
    "warmup_steps": 0.1,
    "eval_strategy": "epoch",
    "save_strategy": "epoch",
    "load_best_model_at_end": True,
    "save_total_limit": 2,
    "logging_strategy": "no",
    "dataloader_pin_memory": False,
    "report_to": "none",
}
# A parser's encoder reads each text once, and only its heads learn. Other models need adapters.
_HEADS = {"num_train_epochs": 10, "head_learning_rate": 5e-4, "weight_decay": 0.05}
_ADAPTERS = {
    "lora": {"r": 8, "lora_alpha": 16},
    "num_train_epochs": 3,
    "learning_rate": 1e-4,
    "head_learning_rate": 1e-4,
}
# Keys of a recipe that say which model and data to take, as the flags do here.
_REFUSED_KEYS = (
    "pretrained backbone system corpora data edition siblings also_trains_on rels_from_2023 "
    "max_words roughened_words max_dev_words output_dir hints documents dev_corpora bundle"
)


def tune(
    start: str, data: Path, output: Path, overrides: Sequence[str] = (), encoding: str = "utf-8"
) -> None:
    """The checkpoints lie beside `output`, which appears only once the model is whole."""
    model_class, work = class_of_trained(start), partial_folder(output)
    settings = _settings(model_class, overrides) | {"pretrained": start, "output_dir": str(work)}
    recipe, args = recipe_of(settings | {"corpora": {}})
    models = [path.parent.resolve() for path in data.rglob(SETTINGS_FILE)]  # as after `--data .`
    train, dev = read_own_files(data, encoding, skip=models)
    settings["annotations"] = _digest([*train, *dev])
    advice = "Choose another name with -o, or delete that folder."
    final, folder = (RunFolder(path, settings, SCORES_FILE, advice) for path in (output, work))
    if _is_finished(final, folder):
        print(f"{output} is already trained.")
        return
    set_seed(args.seed)
    model, processor = build_model(model_class, recipe, train)
    if isinstance(model, EncoderForDiscourseParsing):
        _check_senses(model, start, train)
        adopt_inventory(model, [*train, *dev], args.drop_trees)
        if "train_only" not in settings and recipe.lora is None:
            args.train_only = _labelled_tasks(model, processor, train)
        if args.train_only and "learning_rate" in settings:
            message = "learning_rate has no effect, since only heads are trained"
            warnings.warn(f"{message}. Set head_learning_rate.", stacklevel=2)
    elif RELATIONS in model.config.tasks:
        _check_labels(model, start, train)
    learnt, scored = (_labelled_tasks(model, processor, side) for side in (train, dev))
    if unseen := ", ".join(task for task in learnt if task not in scored):
        warnings.warn(f"Dev has no labels for {unseen}, so harm there goes unseen.", stacklevel=2)
    if args.process_index == 0:
        print(f"Tuning {start} on {len(train)} documents, and scoring it on {len(dev)} others.")
    trainer = trainer_of(model, processor, recipe, args, train, dev)
    scores = carry_out(trainer, folder, is_tuning=True)
    if trainer.is_world_process_zero():
        with draft_folder(output) as draft:
            save_trained(trainer, scores, draft, output.resolve().name)
            write_record(decisive(settings), draft / SETTINGS_FILE)
        shutil.rmtree(work)
        print(f"The model is in {output}.")


def _settings(model_class: type[DiscourseModel], overrides: Sequence[str]) -> Record:
    given = overridden({}, overrides)
    for key in filter(given.get, _REFUSED_KEYS.split()):
        raise ValueError(f"{key} is a key of recipes, and does not go with --from and --data.")
    is_heads = model_class is EncoderForDiscourseParsing and not given.get("lora")
    return overridden(_SETTINGS | (_HEADS if is_heads else _ADAPTERS), overrides)


def _digest(documents: Sequence[Document]) -> str:
    records = json.dumps([document.to_dict() for document in documents])
    return hashlib.sha256(records.encode()).hexdigest()[:16]


def _is_finished(final: RunFolder, work: RunFolder) -> bool:
    """Refuses to replace anything, or to resume the work of other files or settings."""
    if (final.path / SETTINGS_FILE).is_file() and final.is_finished():
        return True
    if _is_taken(final.path):
        raise FileExistsError(f"{final.path} is already there. Choose another name with -o.")
    if _is_taken(work.path) and not (work.path / SETTINGS_FILE).is_file():
        raise FileExistsError(f"{work.path} is in the way. Move it, or choose another -o.")
    return work.is_finished()


def _is_taken(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _labelled_tasks(model: DiscourseModel, processor: Any, documents: list[Document]) -> list[str]:
    collator = family_of(model).collator(processor, model.config)
    tasks = {task for document in documents for task in collator.tasks_of(document)}
    if ATTACHMENT in tasks:  # links teach trees too, where the model has kept its trees
        tasks.add(TREE)
    return [task for task in model.config.tasks if task in tasks]


def _check_senses(model: EncoderForDiscourseParsing, name: str, train: list[Document]) -> None:
    used = {c.sense for document in train for c in document.connectives if c.sense}
    known = {second_level(sense) for sense in model.config.senses}
    if known and (unknown := sorted(sense for sense in used if second_level(sense) not in known)):
        raise ValueError(f"{name} cannot learn the senses {', '.join(unknown[:10])}. Use PDTB-3's.")


def _check_labels(model: DiscourseModel, name: str, train: list[Document]) -> None:
    known = model.config.relation_labels
    for document in train:
        for r in document.relations:
            if not (is_link(r) or resolve_label(r.label, r.fine_label or "", known)):
                raise ValueError(
                    f"{name} has no label {r.label!r}, which {document.id} uses. Only a parser, "
                    "such as base, learns new labels."
                )
