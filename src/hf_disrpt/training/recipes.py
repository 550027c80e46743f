"""A recipe: one YAML file that says which model to train on which data, and how."""

import difflib
import io
import re
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple, get_args, get_type_hints

import yaml
from transformers import HfArgumentParser

from ..corpora.supplements.table import UNLABELLED
from ..formats.lines import read_lines
from ..models.families import FAMILIES
from ..storage.extras import require
from ..storage.files import Record
from .arguments import DiscourseTrainingArguments

require("train", "omegaconf")
from omegaconf import DictConfig, OmegaConf  # noqa: E402
from omegaconf.errors import OmegaConfBaseException  # noqa: E402

if TYPE_CHECKING:
    from peft import LoraConfig

# OmegaConf takes `${` for a reference. This noncharacter goes between the two, so they stay text.
_GUARD = "\ufdd0"
_OTHER_START = {"backbone": "pretrained", "pretrained": "backbone"}
_BY_CORPUS = ("corpora", "siblings", "max_words", "roughened_words", "hints", "documents")
# The group of each corpus, by the name of a grouping. One model is trained for each group.
_GROUPINGS: dict[str, Callable[[str], str]] = {
    "all": lambda corpus: "",
    "language": lambda corpus: corpus.partition(".")[0],
    "chinese": lambda corpus: "zho" if corpus.startswith("zho.") else "rest",
    "framework": lambda corpus: "".join(corpus.split(".")[1:2]) or corpus,
    "corpus": lambda corpus: corpus,
}


@dataclass
class Recipe:
    """The model and the data. Every other key of a recipe is a training argument.

    Args:
        corpora: Each corpus to train on, by name or folder, with how often it is seen in an epoch.
            Below 1, each epoch sees another part of it.
        hints: For any of them, the name to learn it under, if not that of its corpus.
        documents: For any of them, a pattern that the ids of its train and dev documents match.
        backbone: The encoder to build on, or a list for the fused model.
        pretrained: Instead, a trained model to tune: a bundled name, a folder or a Hub id.
        siblings: For each corpus that has no train split, the corpus whose model it uses.
        also_trains_on: In a group, corpora that it learns from but that use another group's model.
        max_words: For any of the corpora, about how many of its train words to use.
        roughened_words: For any of them, how many words to add as transcripts, chat and the like.
        max_dev_words: About how many dev words of each corpus to evaluate on.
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
        layers: How many of a pretrained parser's encoder layers to keep.
        feed_forward: How many neurons of each one's feed-forward part to keep.
        frozen_layers: How many of the lower layers to leave as they are.
        system: What `hf-disrpt train` builds on `backbone`. An example script has its own.
        patience: Stop after this many evaluations without a better score.
        dev_corpora: More corpora to evaluate on, which are not trained on.
        fit_decoding: Choose a parser's `connective_bias` and `second_opinions` on the dev data.
        bundle: Also store the trained model as a bundle.
    """

    corpora: dict[str, float]
    backbone: list[str] = field(default_factory=list)
    pretrained: str | None = None
    siblings: dict[str, str] = field(default_factory=dict)
    data: str | None = None
    edition: int = 2025
    rels_from_2023: list[str] = field(default_factory=list)
    labels: str | None = None
    backbone_kwargs: Record = field(default_factory=dict)
    load_in_4bit: bool = False
    model: Record = field(default_factory=dict)
    processor: Record = field(default_factory=dict)
    lora: Record | None = None
    freeze_embeddings: bool = True
    layers: int | None = None
    feed_forward: int | None = None
    frozen_layers: int = 0
    patience: int | None = None
    also_trains_on: list[str] = field(default_factory=list)
    max_words: dict[str, int] = field(default_factory=dict)
    roughened_words: dict[str, int] = field(default_factory=dict)
    max_dev_words: int | None = None
    system: str | None = None
    dev_corpora: list[str] = field(default_factory=list)
    fit_decoding: bool = False
    bundle: bool = False
    hints: dict[str, str] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)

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
        if (self.layers, self.feed_forward) != (None, None) and not self.pretrained:
            raise ValueError("Only a trained parser can be cut. Name one as `pretrained`.")
        for name, count in [*self.max_words.items(), *self.roughened_words.items()]:
            if type(count) is not int or count < 1:
                raise ValueError(f"{name} needs a whole number of words, not {count!r}.")
        self.peft_config()

    def peft_config(self) -> "LoraConfig | None":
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
    settings: Record  # the keys that both came from


def read_recipe(path: str | Path, overrides: Sequence[str] = ()) -> list[Job]:
    """Each override, such as `bf16=true` or `model.fusion=concat`, replaces one key."""
    config = read_config(path)
    written = settings_of(config)
    _check_mappings(written)
    by_group = config.pop("groups", None) or {}
    chosen = settings_of(config, overrides)
    check_essentials(chosen, path)
    corpora, siblings = chosen["corpora"], chosen.get("siblings") or {}
    groups = _groups(corpora, chosen.get("grouping", "all"), by_group)
    # An override may narrow the corpora, so these are checked against the file's own as well.
    listed = written.get("corpora") or {}
    named = {name for key in _BY_CORPUS[2:] for name in chosen.get(key) or {}}
    if strays := named - {*corpora, *listed}:
        raise ValueError(f"{path}: it has settings for {strays.pop()}, which is not in `corpora`.")
    if strays := set(siblings.values()) - {*corpora, *listed}:
        raise ValueError(f"{path}: the sibling {strays.pop()} is not one of its corpora.")
    known = {*groups, *_groups(listed, written.get("grouping", "all"), by_group)}
    if strays := set(by_group) - known:
        raise ValueError(f"{path}: it has settings for {strays.pop()}, which is not a group.")
    jobs = []
    for group, members in groups.items():
        own = settings_of(config, overrides, by_group.get(group))
        if not isinstance(others := own.get("also_trains_on") or [], list):
            raise ValueError(f"{path}: also_trains_on takes a list of corpora.")
        others = [name for name in others if name not in members]
        if absent := ", ".join(name for name in others if name not in corpora):
            warnings.warn(f"`corpora` lacks {absent}, so {group} trains without.", stacklevel=2)
        own["corpora"] = {name: corpora[name] for name in members + others if name in corpora}
        own["siblings"] = {name: other for name, other in siblings.items() if other in members}
        own["output_dir"] = str(Path(str(own.get("output_dir") or "runs"), group))
        own.pop("grouping", None)
        for stage in _stages(own):
            recipe, args = recipe_of(stage)
            recipe.also_trains_on = others
            jobs.append(
                Job(group if stage["output_dir"] == own["output_dir"] else "", recipe, args, stage)
            )
    return jobs


def _stages(settings: Record) -> list[Record]:
    """With `heads`, those go on alone after the whole model has trained, under their own keys."""
    first = {key: value for key, value in settings.items() if key != "heads"}
    if not (heads := settings.get("heads")):
        return [first]
    if not (isinstance(heads, dict) and heads.get("train_only")):
        raise ValueError("heads takes keys and values, among them `train_only`.")
    folder = str(Path(settings["output_dir"], "joint"))
    start: Record = {
        "pretrained": str(Path(folder, "final")),
        "backbone": None,
        "lora": None,
        "model": {},
    }
    last = first | start | {"int8_products": False} | heads
    return [first | {"output_dir": folder, "fit_decoding": False, "bundle": False}, last]


def recipe_of(settings: Record) -> tuple[Recipe, DiscourseTrainingArguments]:
    recipe, args = parse_settings(settings, Recipe, DiscourseTrainingArguments)
    if recipe.patience and not args.load_best_model_at_end:
        raise ValueError("patience needs `eval_strategy` and `load_best_model_at_end: true`.")
    if UNLABELLED in recipe.corpora and not args.teacher:
        raise ValueError(f"{UNLABELLED} needs a `teacher` to label it.")
    return recipe, args


def read_config(path: str | Path) -> DictConfig:
    text = io.StringIO(_guarded("".join(read_lines(Path(path)))))
    text.name = str(path)  # for YAML's messages
    try:
        config = OmegaConf.load(text)
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply.") from None
    except (OSError, OmegaConfBaseException, yaml.YAMLError) as error:
        raise ValueError(f"{path}: {error}") from None
    if not isinstance(config, DictConfig) or ":" not in text.getvalue():
        raise ValueError(f"{path}: a recipe is a list of `key: value` lines.")
    return config


def settings_of(
    config: DictConfig, overrides: Sequence[str] = (), group: DictConfig | None = None
) -> Record:
    """A recipe's keys as plain values. A group's own beat the file's, and overrides beat both."""
    named = {override.partition("=")[0] for override in overrides}
    try:
        merged = OmegaConf.merge(config, group or {})
        for override in overrides:
            key, equals, text = _guarded(override).partition("=")
            if not equals:
                raise ValueError(f"An override is written key=value, not {override!r}.")
            outer, _, corpus = key.partition(".")
            if corpus and outer in _BY_CORPUS:  # the dots of a name are not levels
                key = outer + "." + re.sub(r"[.\[\]]", r"\\\g<0>", corpus)
            ((_, value),) = OmegaConf.from_dotlist([f"value={text}"]).items_ex(resolve=False)
            OmegaConf.update(merged, key, value, merge=False)
            if value and key in _OTHER_START and _OTHER_START[key] not in named:
                OmegaConf.update(merged, _OTHER_START[key], None)
    except (TypeError, OmegaConfBaseException, yaml.YAMLError) as error:
        raise ValueError(f"An override or a group does not fit the recipe: {error}") from None
    return yaml.safe_load(OmegaConf.to_yaml(merged).replace(_GUARD, ""))


def overridden(settings: Record, overrides: Sequence[str]) -> Record:
    chosen = settings_of(OmegaConf.create(settings), overrides)
    _check_mappings(chosen)
    return chosen


def _guarded(text: str) -> str:
    return text.replace("${", "$" + _GUARD + "{")


def check_essentials(settings: Record, path: str | Path) -> None:
    corpora = settings.get("corpora")
    if bool(settings.get("backbone")) == bool(settings.get("pretrained")):
        raise ValueError(f"{path} needs `backbone` or `pretrained`, but not both.")
    if not (corpora and isinstance(corpora, dict)):
        raise ValueError(f"{path} needs `corpora`, with lines such as `nld.rst.nldt: 1`.")
    if wrong := [name for name, count in corpora.items() if not _is_count(count)]:
        raise ValueError(f"{path}: {wrong[0]} needs a whole number of times, or a share below 1.")
    _check_mappings(settings)


def _is_count(count: object) -> bool:
    return (type(count) is int and count > 0) or (type(count) is float and 0 < count < 1)


def _check_mappings(settings: Record) -> None:
    for name in ("groups", *_BY_CORPUS, "backbone_kwargs", "model", "processor", "lora"):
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


def parse_settings(settings: Record, *types: Any) -> tuple[Any, ...]:
    """One dataclass of each type. A key that none of them has is an error."""
    # Not the fields' own types, from which `HfArgumentParser` strips None.
    hints = {name: hint for kind in types for name, hint in get_type_hints(kind).items()}
    known = {entry.name: hints[entry.name] for kind in types for entry in fields(kind)}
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
        if known[key] == list[str] and isinstance(value, str):
            settings[key] = [value]
    return HfArgumentParser(types).parse_dict(settings)
