"""The card of an exported model."""

import re
import warnings
from dataclasses import replace
from itertools import chain
from pathlib import Path

from huggingface_hub import CardData, ModelCard, ModelCardData, snapshot_download

from ..corpora.registry import Corpus, find_corpus, find_treebank
from ..inference import bundles
from ..inference.folders import SCORES_FILE
from ..models.base import DiscourseModel
from ..pipelines import task_for
from ..storage.files import read_record, write_text
from ..uses.views.templating import templates

# It shows that a folder is an export, which a later one may replace.
MARK = "hf_disrpt_export"
ORIGIN = "ORIGIN.md"  # in a tuned model's folder, the card of the first model in its line

_OUR_EXAMPLE = re.compile(r'(^model = hf_disrpt\.pipeline\("[\w-]+", model=)"[^"]*"', re.MULTILINE)
_PACKAGE = Path(__file__).parent.parent
_SOURCES = (_PACKAGE / "model_cards", _PACKAGE.parent.parent / "model_cards")  # a wheel, a clone


def model_card(model: DiscourseModel, source: Path, repo_id: str) -> str:
    """The folder's own card, a bundled model's from `model_cards/`, or else a generated one."""
    if (source / "README.md").is_file():
        card = ModelCard.load(source / "README.md", ignore_metadata_errors=True)
        card.data[MARK] = 1
        card.text = _OUR_EXAMPLE.sub(lambda call: f'{call[1]}"{repo_id}"', card.text)
        return f"---\n{card.data.to_yaml()}\n---\n{card.text}"
    written, task = card_text(source), task_for(model.config)
    corpora = [(name, tasks, known_corpus(name)) for name, tasks in model.config.trained_on.items()]
    origin = _text(source / ORIGIN) or ""
    names = [encoder.config.name_or_path or "" for encoder in model.get_encoders()]
    names = [name if is_hub_id(name) else "" for name in names]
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
        inherited=re.findall(r"(?m)^\| ([\w.]+):", origin),  # of which it learnt only a part
        model_class=type(model).__name__,
        backbones=[name or "a local encoder" for name in names],
        corpora=corpora,
        calibrated=bool(model.config.calibration),
        scores=_stored_scores(source),
    )


def card_text(source: Path) -> str | None:
    """That of a bundled model, or of a folder that has one."""
    cards = (folder / f"{source.name}.md" for folder in _SOURCES if source.parent == bundles.FOLDER)
    return next(filter(None, map(_text, chain(cards, [source / "README.md"]))), None)


def _text(path: Path) -> str | None:
    return path.read_text("utf-8", errors="replace") if path.is_file() else None


def pass_on_terms(model: DiscourseModel, folder: Path, name: str) -> None:
    """Give a tuned model's folder a card, and the card and licence of what it was tuned from."""
    source = Path(model.name_or_path)
    if is_hub_id(model.name_or_path):
        try:
            files = ["README.md", "LICENSE", ORIGIN]
            source = Path(snapshot_download(model.name_or_path, allow_patterns=files))
        except OSError as error:  # no reason to lose the weights
            warnings.warn(f"Could not copy the card and licence of {source}: {error}", stacklevel=2)
    origin, card = _text(source / ORIGIN) or card_text(source), folder / "README.md"
    if _text(card) == origin or _text(folder / ORIGIN) not in (None, origin):
        card.unlink(missing_ok=True)  # it describes another model; any other may be the user's
    if origin:
        write_text([origin], folder / ORIGIN)
    if terms := _text(source / "LICENSE"):
        bundles.write_licence(None, folder)  # since these terms may go beyond ours
        if not (folder / "LICENSE").exists():
            write_text([terms], folder / "LICENSE")
    if not card.exists():
        written = ModelCard(model_card(model, folder, re.sub(r"[^\w.-]", "-", name)))
        written.data.pop(MARK)  # an export may not replace this folder
        write_text([str(written)], card)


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


def _stored_scores(folder: Path) -> dict[str, float]:
    if not (folder / SCORES_FILE).is_file():
        return {}
    stored = read_record(folder / SCORES_FILE)
    return {
        name.removeprefix("eval_").replace("_", " "): value
        for name, value in stored.items()
        if name.startswith("eval_") and name != "eval_score"
    }


def is_hub_id(name: str) -> bool:
    """Any other name is a path of this machine, which is not for publishing."""
    return bool(re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name)) and not Path(name).exists()
