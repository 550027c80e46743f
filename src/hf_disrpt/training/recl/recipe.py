"""The recipe of a RECL run, and the rows that it trains on."""

import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from trl import SFTConfig

from ...core.labels import RELATION_LABELS
from ...formats.disrpt.rels import in_file_order, source_row
from ...models.relations.pairs import Pair, pairs_of
from ...storage.files import Record
from ..data import read_all
from ..examples import trainable_documents, without_overlap
from ..journal import Key
from ..recipes import Recipe, check_essentials, parse_settings, read_config, settings_of
from ..run_folder import RunFolder, decisive
from ..sft.curriculum import check_curriculum
from .chat import ChatModel

STAGES = ("stage1", "stage2", "control")
# The keys that stage 1 does not depend on, and those that no weights depend on.
_STAGE2_KEYS = ("rationale", "mask_label", "curriculum")
_SERVER_KEYS = ("teacher", "student_server")
_REFUSED_KEYS = (
    "pretrained siblings also_trains_on patience frozen_layers load_in_4bit labels "
    "documents max_words max_dev_words roughened_words dev_corpora"
)


class Row(NamedTuple):
    """A relation, keyed by its place in a `.rels` file."""

    key: Key
    pair: Pair
    label: str


def read_rows(recipe: Recipe, split: str) -> list[Row]:
    """No masked text. In train, no unknown label or sentence that recurs in dev or test either."""
    kept = whole = read_all(recipe, split)
    if split == "train":
        kept = without_overlap(whole, read_all(recipe, "dev") + read_all(recipe, "test"))
    positions = {
        source_row(relation): position
        for corpus in {document.corpus for document in whole}
        for position, (_, relation) in enumerate(
            in_file_order(d for d in whole if d.corpus == corpus)
        )
    }
    rows = [
        Row(Key(doc.corpus or "", split, positions[source_row(relation)]), pair, relation.label)
        for doc in trainable_documents(kept, RELATION_LABELS)
        for pair, relation in zip(pairs_of(doc, doc.relations), doc.relations, strict=True)
        if split != "train" or relation.label in RELATION_LABELS
    ]
    if not rows:
        raise ValueError(f"The recipe's corpora have no {split} relations.")
    return rows


@dataclass
class Method:
    """The keys of a RECL recipe besides those of `Recipe` and `SFTConfig`.

    Args:
        teacher: The fields of `ChatModel`.
        student_server: The same, for a server that has the stage 1 student and does the mining.
        max_train_rows: Train on a seeded sample of this many rows.
        rationale: Where a hard row has its rationale: "target", "prompt" (the paper's) or "none".
        mask_label: Hide the labels' names in a rationale that goes into the prompt.
        curriculum: The options of `CurriculumSFTTrainer`.
        hint_dropout: The share of train rows whose corpus is hidden.
        sentence_dropout: The share whose sentences and context are hidden.
    """

    teacher: Record | None = None
    student_server: Record | None = None
    max_train_rows: int | None = None
    rationale: str = "target"
    mask_label: bool = True
    curriculum: Record = field(default_factory=dict)
    hint_dropout: float = 0.0
    sentence_dropout: float = 0.0

    def __post_init__(self) -> None:
        self.curriculum = self.curriculum or {}  # an override of null takes a recipe's away
        if self.rationale not in ("target", "prompt", "none"):
            raise ValueError(f"rationale is target, prompt or none, not {self.rationale!r}.")
        if self.teacher is None and self.rationale != "none":
            raise ValueError("Rationales need a teacher, as in `teacher: {model: NAME}`.")
        if self.max_train_rows is not None and self.max_train_rows < 1:
            raise ValueError(f"max_train_rows is 1 or more, not {self.max_train_rows}.")
        checks: dict[str, Callable[..., object]] = {
            "teacher": ChatModel,
            "student_server": ChatModel,
            "curriculum": check_curriculum,
        }
        for key, check in checks.items():
            try:
                if getattr(self, key) is not None:
                    check(**getattr(self, key))
            except TypeError as error:
                raise ValueError(f"{key}: {error}") from None
        if self.student_server and not self.student_server.get("url"):
            raise ValueError("student_server needs a url.")


@dataclass
class Run:
    """A parsed recipe. `args` and `settings` have an entry for each stage."""

    recipe: Recipe
    method: Method
    folder: Path
    args: dict[str, SFTConfig]
    settings: dict[str, Record]

    @cached_property
    def rows(self) -> list[Row]:
        rows, chance = read_rows(self.recipe, "train"), random.Random(self.args["stage1"].seed)
        return sorted(chance.sample(rows, min(self.method.max_train_rows or len(rows), len(rows))))

    @cached_property
    def teacher(self) -> ChatModel:
        if self.method.teacher is None:
            raise ValueError("The recipe has no teacher.")
        teacher = ChatModel(**self.method.teacher)
        if self.args["stage1"].use_cpu:
            teacher.model_kwargs = {"device_map": None, **teacher.model_kwargs}
        return teacher

    def stage(self, name: str) -> RunFolder:
        return RunFolder(self.folder / name, self.settings[name], "stage.json")

    def refuse_processes(self, step: str) -> None:
        if self.args["stage1"].world_size > 1:
            raise ValueError(f"{step} runs in one process. Launch only training on several.")


def read_run(path: str | Path, overrides: Sequence[str] = ()) -> Run:
    """`stage1` and `stage2` hold the `SFTConfig` keys of one stage. The control takes stage 2's."""
    settings = settings_of(read_config(path), overrides)
    check_essentials(settings, path)
    own = {stage: settings.pop(stage, None) or {} for stage in STAGES[:2]}
    folder = Path(settings.get("output_dir", "runs"))
    by_stage, args = {}, {}
    named = {override.partition("=")[0] for override in overrides}
    for stage in STAGES:
        keys = own.get(stage, own["stage2"])
        if strays := keys.keys() - {entry.name for entry in fields(SFTConfig)}:
            raise ValueError(f"{path}: {stage} takes fields of SFTConfig, not {strays.pop()}.")
        # An override beats a stage's own value too. TRL's default of bf16 fails on a CPU.
        chosen = {"bf16": False, **settings, **{k: keys[k] for k in keys if k not in named}}
        chosen["output_dir"] = str(folder / stage)
        recipe, method, args[stage] = parse_settings(chosen, Recipe, Method, SFTConfig)
        unused = _SERVER_KEYS + (() if stage == "stage2" else _STAGE2_KEYS)
        by_stage[stage] = {key: value for key, value in chosen.items() if key not in unused}
    if min(recipe.corpora.values()) < 1:
        raise ValueError("Only a parser takes less than a whole corpus in an epoch.")
    for stage in STAGES[1:]:
        by_stage[stage]["stage1"] = decisive(by_stage["stage1"])
    is_ordered = method.curriculum.get("order", "mixed") != "mixed"
    if is_ordered and args["stage2"].train_sampling_strategy != "random":
        raise ValueError("A curriculum's order needs stage2.train_sampling_strategy=random.")
    if "max_length" in {*settings, *own["stage1"], *own["stage2"]}:
        raise ValueError("max_length goes under `processor`, which never cuts off the answer.")
    if recipe.lora is None:
        raise ValueError(f"{path} needs `lora`, since each stage trains an adapter.")
    for key in _REFUSED_KEYS.split():
        if getattr(recipe, key):
            raise ValueError(f"{path}: RECL does not take `{key}`.")
    if any(stage.push_to_hub for stage in args.values()):  # an adapter names a local folder
        advice = f"Give {folder / 'stage2/final'} to `hf-disrpt publish` afterwards."
        raise ValueError(f"{path}: RECL does not take `push_to_hub`. {advice}")
    if "relation_labels" in recipe.model:
        raise ValueError(f"{path}: RECL uses the 17 labels, as the teacher's examples do.")
    gives_answer = method.rationale == "prompt" and not method.mask_label
    if gives_answer and args["stage2"].completion_only_loss is not False:
        warnings.warn(
            "With the rationale in the prompt and the loss on the answer alone, the student only "
            "learns to copy the label. Set completion_only_loss=false or rationale=target.",
            stacklevel=2,
        )
    recipe.labels = "unified"
    return Run(recipe, method, folder, args, by_stage)
