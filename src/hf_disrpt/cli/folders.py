"""From a folder of inputs to a folder of outputs, going on past the bad ones."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import regex

from ..core.document import Document
from ..formats.kinds import WRITERS
from ..storage.files import write_text
from .printing import tell

Report = Callable[[Exception], object]


@dataclass
class Errors:
    """The bad records and files of a run that goes on without them."""

    show: Report = lambda error: tell("error", error)
    count: int = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        self.show(error)

    @contextmanager
    def of(self, source: object, *others: type[Exception]) -> Iterator[None]:
        """Report a `ValueError` or these others, with the source where the message lacks it."""
        caught: tuple[type[Exception], ...] = (ValueError, *others)
        try:
            yield
        except caught as error:
            self.report(error if str(source) in str(error) else ValueError(f"{source}: {error}"))

    def status(self) -> int:
        if self.count:
            tell("error", f"Left out {self.count} bad records or files.")
        return int(self.count > 0)


class OutputFolder:
    """Gives each source a file that is neither another's nor an input."""

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        self.path, self._inputs = path, {file.resolve() for file in inputs}
        self._sources, self._parents = dict[str, object](), dict[str, Path]()
        self._kept = list[Path]()

    def file(self, name: Path | str, source: object) -> Path:
        target = self._distinct(self.path / name)
        key = str(target).casefold()  # some disks do not tell upper from lower case
        if key in self._sources:
            other = self._sources[key]
            raise ValueError(f"{source} and {other} would both be {target}. Rename one.")
        if target.resolve() in self._inputs:
            raise ValueError(f"{source} would replace the input {target}.")
        self._sources[key] = source
        return target

    def write_draft(self, documents: Iterable[Document], kind: str, target: Path) -> None:
        """A file that is already there stays, as someone may have corrected it."""
        text = "".join(WRITERS[kind](documents))
        if not target.exists():
            write_text([text], target)
        elif target.read_bytes() != text.encode():
            self._kept.append(target)

    def warn_of_kept(self) -> None:
        if kept := self._kept:
            message = f"Kept {len(kept)} files that were there and differ from the new parses"
            warnings.warn(f"{message}, such as {kept[0]}. Delete any to replace.", stacklevel=2)

    def _distinct(self, target: Path) -> Path:
        """rstWeb knows a file by its name alone, and replaces an earlier one of that name."""
        if target.suffix not in (".rs3", ".rs4"):
            return target
        numbered = (f"{target.stem}-{number}{target.suffix}" for number in count(2))
        names = chain([target.name, "-".join(target.relative_to(self.path).parts)], numbered)
        own = target.parent
        return own / next(n for n in names if self._parents.setdefault(n.casefold(), own) == own)


def is_folder(output: Path) -> bool:
    return output.is_dir() or not (output.suffix or output.exists())


def safe_name(document: Document) -> str:
    """An id is the user's text, and must not lead out of the folder."""
    name = "" if document.id is None else str(document.id)
    return regex.sub(r"[^\w .+-]", "_", name).strip(". ")[-60:]


def write_tree_files(
    documents: Iterable[Document], folder: Path, kind: str, inputs: Sequence[str], errors: Errors
) -> None:
    """A file for each parse."""
    output = OutputFolder(folder)
    for number, document in enumerate(documents, start=1):
        source = f"Text {number}" if document.id is None else document.id
        if not document.edus:
            warnings.warn(f"{source} has no text, so it gets no file.", stacklevel=2)
            continue
        with errors.of(source):
            target = output.file(f"{_name(document, inputs) or number}.{kind}", source)
            output.write_draft([document], kind, target)
    output.warn_of_kept()


def _name(document: Document, inputs: Sequence[str]) -> str:
    """A file's own name, in the same subfolder as it was in its input. Any other gets its id."""
    if isinstance(document.id, str) and os.path.isfile(document.id):  # noqa: PTH113, never raises
        path = Path(document.id)
        for given in filter(path.is_relative_to, inputs):
            if ".." not in (within := path.relative_to(given)).parts:
                return str(within.with_name(path.stem)) if within.name else path.stem
    return safe_name(document)
