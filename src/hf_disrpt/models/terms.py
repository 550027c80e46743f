"""The licence and the first model's card, which travel with weights from loading to saving."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from ..inference.bundles import FOLDER, checksum
from ..storage.files import PathLike, read_record, write_record, write_text

Terms = Mapping[str, str | None]  # texts by the names of their files

LICENSE, CARD, ORIGIN = "LICENSE", "README.md", "ORIGIN.md"
LICENCES = {"cc-by-nc-sa-4.0": FOLDER / LICENSE, "cc-by-sa-4.0": FOLDER / "open" / LICENSE}
WRITTEN = "_written.json"  # `Trainer` pushes no file whose name starts so

_CARDS = (FOLDER.parent / "model_cards", FOLDER.parents[2] / "model_cards")  # a wheel, a clone


def bundled_card(folder: Path) -> str | None:
    cards = (own / f"{folder.name}.md" for own in _CARDS if folder.parent == FOLDER)
    return next((card.read_text("utf-8") for card in cards if card.is_file()), None)


def read_terms(model: PathLike, **hub: Any) -> Terms:
    """Those of a folder or a Hub id. `hub` has the options with which it was loaded."""

    def text(name: str) -> str | None:
        with suppress(OSError):  # it has no such file
            return Path(cached_file(model, name, **hub) or "").read_text("utf-8", "replace")
        return None

    return {LICENSE: text(LICENSE), ORIGIN: text(ORIGIN) or bundled_card(Path(model)) or text(CARD)}


def write_terms(terms: Terms, licence: str | None, folder: Path) -> None:
    _remove_our_licence(folder)
    write_unless_edited({LICENSE: None, ORIGIN: None, CARD: None, **terms}, folder)
    write_licence(licence, folder)


def write_licence(licence: str | None, folder: Path) -> None:
    """Put the terms beside a model, if they are ours. A file of the user's own stays."""
    _remove_our_licence(folder)
    if licence in LICENCES and not (folder / LICENSE).exists():
        (folder / LICENSE).write_bytes(LICENCES[licence].read_bytes())


def _remove_our_licence(folder: Path) -> None:
    """It came with the model that was here before."""
    file, originals = folder / LICENSE, LICENCES.values()
    is_copy = file.is_file() and not any(map(file.samefile, originals))
    if is_copy and file.read_bytes() in map(Path.read_bytes, originals):
        file.unlink()


def write_unless_edited(texts: Terms, folder: Path) -> None:
    """Replace or remove what an earlier save wrote. A file that the user wrote or edited stays."""
    record = folder / WRITTEN
    ours = read_record(record) if record.is_file() else {}
    for name, text in texts.items():
        path, before = folder / name, ours.pop(name, None)
        if path.is_file() and checksum(path) != before:
            continue
        if text:
            write_text([text], path)
            ours[name] = checksum(path)
        else:
            path.unlink(missing_ok=True)
    if ours:
        write_record(ours, record)
    else:
        record.unlink(missing_ok=True)
