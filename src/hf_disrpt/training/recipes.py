"""A recipe: one YAML file that says which model to train on which data, and how."""

import difflib
import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple, get_args

import yaml
from transformers import HfArgumentParser

from ..extras import require
from ..formats.lines import read_lines
from ..models.families import FAMILIES
from .arguments import DiscourseTrainingArguments

# The group of each corpus, by the name of a grouping. One model is trained for each group.
_GROUPINGS: dict[str, Callable[[str], str]] = {
    "all": lambda corpus: "",
    "language": lambda corpus: corpus.partition(".")[0],
    "chinese": lambda corpus: "zho" if corpus.startswith("zho.") else "rest",
    "framework": lambda corpus: "".join(corpus.split(".")[1:2]) or corpus,
    "corpus": lambda corpus: corpus,
}


class _Loader(yaml.SafeLoader):
    """YAML 1.1 takes 1e-4 for a string, and PyYAML the last of a repeated key."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key, _ in node.value if keys.count(key.value) > 1]:
            problem = f"the key {repeated[-1].value} is repeated"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=repeated[-1].start_mark)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"-?\d+(\.\d*)?[eE][-+]?\d+$"), list("-0123456789")
)


@dataclass
class Recipe:
    """The model and the data. Every other key of a recipe is a training argument.

    Args:
        corpora: Each corpus to train on, by name or folder, with how often it is seen in an epoch.
        backbone: The encoder to build on, or a list for the fused model.
        pretrained: Instead, a trained model to tune: a bundled name, a folder or a Hub id.
        siblings: For each corpus that has no train split, the corpus whose model it uses.
        data: The folder of corpora, as for `load_corpus`.
        edition: 2025 or 2023.
        rels_from_2023: Corpora whose train relations are taken from the 2023 edition.
        labels: A classifier's classes: the 17 "unified" ones, each corpus's "own", or those
            "merged" by spelling. The default is "own" for the 2023 edition, and else "unified".
        backbone_kwargs: Overrides for each encoder's config.
        load_in_4bit: Quantise the encoders. It needs `lora`.
        model: Fields of the model's config.
        processor: Settings of its processor, such as `window`.
        lora: Fields of PEFT's `LoraConfig`. Without it the whole encoder is tuned.
        freeze_embeddings: Leave the subword embedding table as it is.
        frozen_layers: How many of the lower layers to leave as they are.
        patience: Stop after this many evaluations without a better score.
    """

    corpora: dict[str, int]
    backbone: list[str] = field(default_factory=list)
    pretrained: str | None = None
    siblings: dict[str, str] = field(default_factory=dict)
    data: str | None = None
    edition: int = 2025
    rels_from_2023: list[str] = field(default_factory=list)
    labels: str | None = None
    backbone_kwargs: dict[str, Any] = field(default_factory=dict)
    load_in_4bit: bool = False
    model: dict[str, Any] = field(default_factory=dict)
    processor: dict[str, Any] = field(default_factory=dict)
    lora: dict[str, Any] | None = None
    freeze_embeddings: bool = True
    frozen_layers: int = 0
    patience: int | None = None

    def __post_init__(self) -> None:
        known = {name for family in FAMILIES.values() for name in family.processor.setting_names()}
        if unknown := self.processor.keys() - known:
            raise ValueError(f"processor has no setting {unknown.pop()}.")
        if self.labels not in (None, "unified", "own", "merged"):
            raise ValueError(f"labels is unified, own or merged, not {self.labels!r}.")
        if self.lora is not None and not self.freeze_embeddings:
            raise ValueError("LoRA freezes the embeddings. Remove `lora` or `freeze_embeddings`.")
        if self.lora is None and self.load_in_4bit:
            raise ValueError("load_in_4bit needs `lora`.")
        if self.pretrained and (self.load_in_4bit or self.labels):
            raise ValueError("A pretrained model keeps its precision and its labels.")
        self.peft_config()

    def peft_config(self) -> Any:
        if self.lora is None:
            return None
        require("train", "peft")
        from peft import LoraConfig

        try:
            return LoraConfig(**{"target_modules": "all-linear", **self.lora})
        except TypeError as error:
            raise ValueError(f"lora: {error}") from None


class Job(NamedTuple):
    """One model to train. A recipe with a `grouping` has several, each in its group's folder."""

    group: str
    recipe: Recipe
    args: DiscourseTrainingArguments
    settings: dict[str, Any]  # the keys that both came from


def read_recipe(path: str | Path, overrides: Sequence[str] = ()) -> list[Job]:
    """Each override, such as `bf16=true` or `model.fusion=concat`, replaces one key."""
    settings = read_settings(path)
    _check_mappings(settings)
    by_group = settings.pop("groups", None) or {}
    chosen = overridden(settings, overrides)
    check_essentials(chosen, path)
    corpora, siblings = chosen["corpora"], chosen.get("siblings") or {}
    groups = _groups(corpora, chosen.get("grouping", "all"), by_group)
    # An override may narrow the corpora, so these are checked against the file's own as well.
    written = settings.get("corpora") or {}
    if strays := set(siblings.values()) - {*corpora, *written}:
        raise ValueError(f"{path}: the sibling {strays.pop()} is not one of its corpora.")
    if strays := by_group.keys() - {
        *groups,
        *_groups(written, settings.get("grouping", "all"), by_group),
    }:
        raise ValueError(f"{path}: it has settings for {strays.pop()}, which is not a group.")
    jobs = []
    for group, members in groups.items():
        own = overridden(_merged(settings, by_group.get(group, {})), overrides)
        own["corpora"] = {name: corpora[name] for name in members}
        own["siblings"] = {name: other for name, other in siblings.items() if other in members}
        own["output_dir"] = str(Path(str(own.get("output_dir") or "runs"), group))
        jobs.append(Job(group, *_parsed(own), own))
    return jobs


def read_settings(path: str | Path) -> dict[str, Any]:
    text = io.StringIO("".join(read_lines(Path(path))))
    text.name = str(path)  # for YAML's messages
    try:
        settings = yaml.load(text, _Loader)
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply.") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{path}: a recipe is a list of `key: value` lines.")
    return settings


def check_essentials(settings: dict[str, Any], path: str | Path) -> None:
    corpora = settings.get("corpora")
    if bool(settings.get("backbone")) == bool(settings.get("pretrained")):
        raise ValueError(f"{path} needs `backbone` or `pretrained`, but not both.")
    if not (corpora and isinstance(corpora, dict)):
        raise ValueError(f"{path} needs `corpora`, with lines such as `nld.rst.nldt: 1`.")
    if wrong := [name for name, count in corpora.items() if type(count) is not int or count < 1]:
        raise ValueError(
            f"{path}: {wrong[0]} needs a whole number of times, as in `{wrong[0]}: 1`."
        )
    _check_mappings(settings)


def _check_mappings(settings: dict[str, Any]) -> None:
    for name in ("groups", "siblings", "backbone_kwargs", "model", "processor", "lora"):
        if not isinstance(settings.get(name) or {}, dict):
            raise ValueError(f"{name} takes keys and values, as in `{name}: {{key: value}}`.")


def _groups(corpora: dict[str, int], grouping: str, named: Collection[str]) -> dict[str, list[str]]:
    if grouping not in _GROUPINGS:
        raise ValueError(f"grouping is one of {', '.join(_GROUPINGS)}, not {grouping!r}.")
    groups: dict[str, list[str]] = {}
    for corpus in corpora:
        name = Path(corpus).name.lower()
        is_apart = grouping == "framework" and name in named  # HITS 2023 pools only the small ones
        groups.setdefault(name if is_apart else _GROUPINGS[grouping](name), []).append(corpus)
    return groups


def _merged(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A group's `model: {use_crf: false}` leaves the recipe's other `model` keys as they are."""
    inner = {
        key: {**settings[key], **value}
        for key, value in changes.items()
        if isinstance(value, dict) and isinstance(settings.get(key), dict)
    }
    return {**settings, **changes, **inner}


def overridden(settings: dict[str, Any], overrides: Sequence[str]) -> dict[str, Any]:
    settings = dict(settings)
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise ValueError(f"An override is written key=value, not {override!r}.")
        key, _, inner = key.partition(".")
        value = yaml.load(text, _Loader)
        settings[key] = {**(settings.get(key) or {}), inner: value} if inner else value
    return settings


def parse_settings(settings: dict[str, Any], *types: Any) -> tuple[Any, ...]:
    """One dataclass of each type. A key that none of them has is an error."""
    known = {entry.name: entry.type for kind in types for entry in fields(kind)}
    for key, value in settings.items():
        if key not in known:
            close = difflib.get_close_matches(str(key).lower(), known, n=1)
            advice = f" Did you mean {close[0]}?" if close else ""
            raise ValueError(f"A recipe has no key {key}.{advice}")
        if key.endswith("_strategy") and value is False:
            settings[key] = "no"  # YAML 1.1 takes `no` for false
        kinds: set[Any] = set(get_args(known[key]) or [known[key]])
        if kinds <= {bool, int, float, NoneType} and not isinstance(value, (int, float, *kinds)):
            wanted = "true or false" if bool in kinds else "a number"
            raise ValueError(f"{key} takes {wanted}, not {value!r}.")
    if isinstance(settings.get("backbone"), str):
        settings["backbone"] = [settings["backbone"]]
    return HfArgumentParser(types).parse_dict(settings)


def _parsed(settings: dict[str, Any]) -> tuple[Recipe, DiscourseTrainingArguments]:
    settings.pop("grouping", None)
    recipe, args = parse_settings(settings, Recipe, DiscourseTrainingArguments)
    if recipe.patience and not args.load_best_model_at_end:
        raise ValueError("patience needs an `eval_strategy`, and `load_best_model_at_end: true`.")
    return recipe, args
