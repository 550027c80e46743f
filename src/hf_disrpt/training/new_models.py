"""The untrained model that a recipe describes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from transformers import AutoConfig, AutoModel, AutoProcessor

from ..core.document import Document
from ..core.labels import (
    REASON,
    RELATION_LABELS,
    RESULT,
    own_inventory,
    resolve_label,
    spelling_key,
)
from ..core.tasks import CONNECTIVES, SEGMENTATION
from ..corpora.supplements.table import SUPPLEMENTS
from ..inference.folders import resolve
from ..models.base import DiscourseModel
from ..models.bundled import load_bundle
from ..models.families import FAMILIES, family_of
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.parser.tree_targets import labels_in
from ..storage.files import Record
from .cutting import keep_layers, narrow
from .data import read_documents
from .examples import some_of
from .recipes import Recipe
from .small_table import round_table

Model = TypeVar("Model", bound=DiscourseModel)
_SAMPLE_WORDS = 50_000  # which show what each neuron does


def build_model(
    model_class: type[Model], recipe: Recipe, train: list[Document], teacher: str | None = None
) -> tuple[Model, Any]:
    """The model and its processor. Settings that the data implies need not be in the recipe."""
    names = family_of(model_class).model.config_class.setting_names()
    processor_class = family_of(model_class).processor
    if unknown := recipe.processor.keys() - set(processor_class.setting_names()):
        raise ValueError(f"{processor_class.__name__} has no setting {unknown.pop()}.")
    if unknown := recipe.model.keys() - set(names):
        raise ValueError(f"{model_class.__name__} has no setting {unknown.pop()}.")
    if recipe.labels and "corpus_labels" not in names:
        raise ValueError("`labels` is a setting of the relation classifiers alone.")
    implied = {
        "corpora": list(dict.fromkeys(d.corpus for d in train if d.corpus not in SUPPLEMENTS)),
        "fine_labels": sorted(
            {r.fine_label.lower() for d in train for r in d.relations if r.fine_label}
        ),
        "task": CONNECTIVES if any(document.connectives for document in train) else SEGMENTATION,
        **(_own_labels(recipe, train) if "corpus_labels" in names else {}),
    }
    labels = labels_in(train) if recipe.model.get("whole_parse") else {}
    if teacher and labels:  # a student needs its teacher's classes
        known = resolve(teacher).settings
        labels = {name: known.get(name, type(own)()) for name, own in labels.items()}
    implied |= labels
    if labels:
        implied["transitions"] = any(document.transitions for document in train)
        implied["causes"] = any(document.causes for document in train)
        # A cause's direction is learnt as one of these two senses.
        implied["senses"] = sorted({*labels["senses"], *[REASON, RESULT] * implied["causes"]})
    if recipe.pretrained:
        settings = {name: value for name, value in recipe.model.items() if name != "whole_parse"}
        model, processor = _trained_model(model_class, replace(recipe, model=settings))
        if labels and isinstance(model, EncoderForDiscourseParsing):
            model._add_whole_parse(**labels)
        _cut(model, processor, recipe, train)
    else:
        processor = processor_class.from_backbones(recipe.backbone, **recipe.processor)
        model = model_class.from_backbones(
            recipe.backbone,
            backbone_kwargs=recipe.backbone_kwargs,
            load_in_4bit=recipe.load_in_4bit,
            **{name: value for name, value in implied.items() if name in names} | recipe.model,
        )
    for encoder in model.get_encoders():
        encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
    return model, processor


def _cut(model: Any, processor: Any, recipe: Recipe, train: list[Document]) -> None:
    size = model.num_parameters()
    if recipe.layers is not None:
        keep_layers(model, recipe.layers)
    if recipe.feed_forward is not None:
        narrow(model, processor, some_of(train, _SAMPLE_WORDS), recipe.feed_forward)
    model._has_first_size = model.num_parameters() == size
    if not model._has_first_size and recipe.freeze_embeddings:
        round_table(model.embedding_tables()[0].get_parameter("weight").detach().numpy())


def keeps_its_encoder(model: DiscourseModel) -> bool:
    """Whether `build_model` took it from a trained model, and cut nothing away."""
    return getattr(model, "_has_first_size", False)


def class_of_trained(name: str) -> type[DiscourseModel]:
    if (kind := resolve(name).settings.get("model_type")) not in FAMILIES:
        raise ValueError(f"{name} is a {kind} model, not a discourse model.")
    return FAMILIES[kind].model


def _trained_model(model_class: type[Model], recipe: Recipe) -> tuple[Model, Any]:
    stored, options = resolve(recipe.pretrained or ""), dict(recipe.backbone_kwargs)
    location = stored.location
    if stored.bundle:
        model, processor = load_bundle(stored.path, backbone_kwargs=options, **recipe.model)
    else:
        attention = options.pop("attn_implementation", None)
        config = AutoConfig.from_pretrained(location, **recipe.model)
        for backbone in config.backbone_configs():
            backbone.update(options)
        model = AutoModel.from_pretrained(location, config=config, attn_implementation=attention)
        processor = AutoProcessor.from_pretrained(location)
    if not isinstance(model, model_class):
        found = type(model).__name__
        raise ValueError(f"{recipe.pretrained} is a {found}, not a {model_class.__name__}.")
    vars(processor).update(recipe.processor)
    return model, processor


def _own_labels(recipe: Recipe, train: list[Document]) -> Record:
    """A classifier's classes, where corpora keep their own labels as in DISRPT 2023."""
    kind = recipe.labels or ("own" if recipe.edition == 2023 else "unified")
    if kind == "unified":
        return {}
    classes: dict[str, str] = {}

    def class_of(label: str) -> str:
        key, name = (spelling_key(label), label.lower()) if kind == "merged" else (label, label)
        return classes.setdefault(key, name)

    by_corpus = {}
    for corpus in dict.fromkeys(document.corpus for document in train):
        labels = own_inventory(_labels(d for d in train if d.corpus == corpus))
        by_corpus[corpus or ""] = {class_of(label): label for label in labels}
    names = sorted(classes.values())
    for sibling in recipe.siblings:  # its dev documents show its spellings
        documents = read_documents(recipe, sibling, "dev")
        labels = [label for label, _ in Counter(_labels(documents)).most_common()]
        if found := {name: label for name in names if (label := _nearest(name, labels))}:
            by_corpus[documents[0].corpus or ""] = found
    return {"relation_labels": names, "corpus_labels": by_corpus}


def _labels(documents: Iterable[Document]) -> list[str]:
    return [relation.label for document in documents for relation in document.relations]


def _nearest(name: str, labels: Sequence[str]) -> str | None:
    """The same label in another spelling, or else the first that belongs to the same of the 17."""
    same = [label for label in labels if spelling_key(label) == spelling_key(name)]
    if unified := resolve_label(name, "", RELATION_LABELS):
        same += [label for label in labels if resolve_label(label, "", RELATION_LABELS) == unified]
    return same[0] if same else None
