"""The card of an exported model."""

import re
import shutil
from itertools import chain
from pathlib import Path

from huggingface_hub import CardData, ModelCard, ModelCardData

from ..corpora.registry import Corpus, find_corpus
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
    origin = (source / ORIGIN).read_text("utf-8") if (source / ORIGIN).is_file() else ""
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
    card = next(filter(Path.is_file, chain(cards, [source / "README.md"])), None)
    return card.read_text(encoding="utf-8") if card else None


def pass_on_terms(model: DiscourseModel, source: Path, folder: Path, name: str) -> None:
    """Give a tuned model's folder a card, and the card and licence of what it was tuned from."""
    if (source / ORIGIN).is_file():
        shutil.copyfile(source / ORIGIN, folder / ORIGIN)
    elif text := card_text(source):
        write_text([text], folder / ORIGIN)
    if (source / "LICENSE").is_file():
        shutil.copyfile(source / "LICENSE", folder / "LICENSE")
    card = ModelCard(model_card(model, folder, re.sub(r"[^\w.-]", "-", name)))
    card.data.pop(MARK)  # an export may not replace this folder
    write_text([str(card)], folder / "README.md")


def filled_card(template: str, metadata: CardData, repo_id: str, **values: object) -> str:
    metadata[MARK] = 1
    name = repo_id.rpartition("/")[2]
    body = templates().get_template(template).render(name=name, repo_id=repo_id, **values)
    return f"---\n{metadata.to_yaml()}\n---\n\n{body}"


def known_corpus(name: str) -> Corpus | None:
    return find_corpus(name) or find_corpus(name, 2023)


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
