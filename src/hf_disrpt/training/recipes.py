"""A recipe: one YAML file that says which model to train on which data, and how."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from transformers import HfArgumentParser, set_seed

from ..corpora.sources import find_source
from ..corpora.splits import read_split, with_relations
from ..document import Document
from ..formats.rels import read_rels
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.parser.processing import EncoderForDiscourseParsingProcessor
from .arguments import DiscourseTrainingArguments
from .examples import without_overlap
from .trainer import DiscourseTrainer


@dataclass
class ParserRecipe:
    """The model and the data. Every other key of a recipe is a training argument.

    Args:
        backbone: The encoder to build on.
        corpora: Each corpus to train on, by name or folder, with how often it is seen in an epoch.
        data: The folder of corpora, as for `load_corpus`.
        edition: 2025 or 2023.
        rels_from_2023: Corpora whose train relations are taken from the 2023 edition.
        backbone_kwargs: Overrides for the encoder's config.
        parser: Fields of `EncoderForDiscourseParsingConfig`.
        processor: `window` and `overlap`.
        lora: Fields of PEFT's `LoraConfig`. Without it the whole encoder is tuned.
        freeze_embeddings: Leave the subword embedding table as it is.
    """

    backbone: str
    corpora: dict[str, int]
    data: str | None = None
    edition: int = 2025
    rels_from_2023: list[str] = field(default_factory=list)
    backbone_kwargs: dict[str, Any] = field(default_factory=dict)
    parser: dict[str, Any] = field(default_factory=dict)
    processor: dict[str, int] = field(default_factory=dict)
    lora: dict[str, Any] | None = None
    freeze_embeddings: bool = True


def read_recipe(path: str, overrides: list[str]) -> tuple[ParserRecipe, DiscourseTrainingArguments]:
    """Read a recipe. Each override, such as `bf16=true`, replaces one of its keys."""
    with Path(path).open("rb") as file:
        settings = yaml.safe_load(file)
    if not isinstance(settings, dict):
        raise ValueError(f"{path}: a recipe is a list of `key: value` lines.")
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise ValueError(f"An override is written key=value, not {override!r}.")
        settings[key] = yaml.safe_load(value)
    for key, value in settings.items():
        if key.endswith(("rate", "decay", "epsilon")) and isinstance(value, str):
            settings[key] = float(value)  # YAML 1.1 takes 1e-4 for a string
    if not (settings.get("backbone") and isinstance(settings.get("corpora"), dict)):
        raise ValueError(
            f"{path} needs `backbone`, and `corpora` with lines such as `nld.rst.nldt: 1`."
        )
    types: Any = (ParserRecipe, DiscourseTrainingArguments)
    recipe, args = HfArgumentParser(types).parse_dict(settings)
    return recipe, args


def read_data(recipe: ParserRecipe) -> tuple[list[Document], list[Document]]:
    """The train and dev documents. Test files are opened only to keep their text out of train."""
    train: list[Document] = []
    dev: list[Document] = []
    test: list[Document] = []
    for corpus, repeats in recipe.corpora.items():
        source = find_source(corpus, recipe.edition, recipe.data)
        documents = read_split(source, "train")
        if not documents:
            raise FileNotFoundError(f"{source} has no train split.")
        if corpus in recipe.rels_from_2023 and not any(doc.relations for doc in documents):
            older = find_source(corpus, 2023, recipe.data)
            if (rels := older.file("train", "rels")) is None:
                raise FileNotFoundError(f"{older} has no train relations.")
            documents = with_relations(documents, read_rels(rels, documents))
        train += documents * repeats
        dev += read_split(source, "dev")
        test += read_split(source, "test")
    return without_overlap(train, dev + test), dev


def build_trainer(recipe: ParserRecipe, args: DiscourseTrainingArguments) -> DiscourseTrainer:
    train, dev = read_data(recipe)
    set_seed(args.seed)
    model = EncoderForDiscourseParsing.from_backbones(
        recipe.backbone,
        backbone_kwargs=recipe.backbone_kwargs,
        corpora=list(dict.fromkeys(document.corpus for document in train)),
        **recipe.parser,
    )
    model.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    peft_config = None
    if recipe.lora is not None:
        from peft import LoraConfig

        peft_config = LoraConfig(**{"target_modules": "all-linear", **recipe.lora})
    processor = EncoderForDiscourseParsingProcessor.from_backbones(
        recipe.backbone, **recipe.processor
    )
    return DiscourseTrainer(
        model,
        args,
        processing_class=processor,
        train_dataset=train,
        eval_dataset=dev,
        peft_config=peft_config,
    )
