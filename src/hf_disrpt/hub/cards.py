"""The card of an exported model."""

import re
from dataclasses import replace
from pathlib import Path

from huggingface_hub import CardData, ModelCard, ModelCardData

from ..corpora.registry import Corpus, find_corpus, find_treebank
from ..inference.folders import SCORES_FILE
from ..models.base import DiscourseModel
from ..models.terms import CARD, ORIGIN, bundled_card, write_unless_edited
from ..pipelines import task_for
from ..storage.files import Record, read_record
from ..uses.views.templating import templates

# It shows that a folder is an export, which a later one may replace.
MARK = "hf_disrpt_export"

_OUR_EXAMPLE = re.compile(r'(^model = hf_disrpt\.pipeline\("[\w-]+", model=)"[^"]*"', re.MULTILINE)


def model_card(model: DiscourseModel, source: Path, repo_id: str) -> str:
    """The folder's own card, a bundled model's from `model_cards/`, or else a generated one."""
    if (source / CARD).is_file():
        card = ModelCard.load(source / CARD, ignore_metadata_errors=True)
        card.data[MARK] = 1
        card.text = _OUR_EXAMPLE.sub(lambda call: f'{call[1]}"{repo_id}"', card.text)
        return f"---\n{card.data.to_yaml()}\n---\n{card.text}"
    scores = read_record(source / SCORES_FILE) if (source / SCORES_FILE).is_file() else {}
    return _generated(model, source, repo_id, scores)


def _generated(model: DiscourseModel, source: Path, repo_id: str, scores: Record) -> str:
    written, task = bundled_card(source), task_for(model.config)
    corpora = [(name, tasks, known_corpus(name)) for name, tasks in model.config.trained_on.items()]
    origin = model.terms.get(ORIGIN) or ""
    # The first model learnt only a part of these, or they are no corpora of ours.
    inherited = [
        name
        for name, _, known in corpora
        if f"\n| {name}:" in origin or (not known and f"\n| {name} |" in origin)
    ]
    names = model.public_backbones()
    metadata = ModelCardData(
        language=sorted({name[:3] for name, _, known in corpora if known}) or None,
        license=model.config.licence or "unknown",
        library_name="transformers",
        base_model=[name for name in names if name] or None,
        tags=["discourse", "disrpt", task],
    )
    return filled_card(
        "model_card.md",
        metadata,
        repo_id,
        written=written,
        task=task,
        licence=model.config.licence,
        origin=ORIGIN if origin else None,
        inherited=inherited,
        model_class=type(model).__name__,
        backbones=[name or "a local encoder" for name in names],
        corpora=corpora,
        calibrated=list(model.config.calibration),
        scores=_named(scores),
    )


def write_card(
    model: DiscourseModel, folder: Path, name: str, scores: Record, **metadata: object
) -> None:
    """Give a trained model's folder a card, unless it has one of the user's own."""
    card = ModelCard(_generated(model, folder, re.sub(r"[^\w.-]", "-", name), scores))
    card.data.pop(MARK)  # an export may not replace this folder
    for key in filter(metadata.get, metadata):
        card.data[key] = metadata[key]
    write_unless_edited({CARD: str(card)}, folder)


def filled_card(template: str, metadata: CardData, repo_id: str, **values: object) -> str:
    metadata[MARK] = 1
    name = repo_id.rpartition("/")[2]
    body = templates().get_template(template).render(name=name, repo_id=repo_id, **values)
    return f"---\n{metadata.to_yaml()}\n---\n\n{body}"


def known_corpus(name: str) -> Corpus | None:
    """A model does not record whose copy it read, so both copies' licences are given."""
    known, treebank = find_corpus(name) or find_corpus(name, 2023), find_treebank(name)
    if known and treebank and known.licence != treebank.licence:
        both = f"{known.licence} in DISRPT; {treebank.licence} in the treebank"
        return replace(known, licence=both)
    return known


def _named(scores: Record) -> dict[str, float]:
    return {
        name.removeprefix("eval_").replace("_", " "): value
        for name, value in scores.items()
        if name.startswith("eval_") and name != "eval_score"
    }
