"""`load_corpus`, and the one `datasets` builder for every corpus and kind."""

import hashlib
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from datasets import (
    ClassLabel,
    DatasetDict,
    DatasetInfo,
    Features,
    GeneratorBasedBuilder,
    List,
    SplitGenerator,
    Value,
)
from datasets.exceptions import DatasetGenerationError

from ..core.labels import RELATION_LABELS, own_inventory
from ..core.tasks import CONNECTIVES, SEGMENTATION, WORD_TASKS
from ..formats.disrpt.rels_rows import read_rows
from ..formats.disrpt.tokens import labelled_tasks, read_tokens
from ..formats.lines import content, read_lines
from ..storage.files import PathLike, Record
from .records import SYNTAX, TEXT_COLUMNS, TREEBANK_KINDS, relation_records, token_records
from .registry import SPLITS, how_to_restore
from .relabelling import warn_of_changes
from .sources import ALL_KINDS, Source, check_kind, find_source

# Raise this when the same files come to give other rows, so that caches are not reused.
FORMAT_VERSION = 1
TAG_NAMES = {SEGMENTATION: ["O", "B-seg"], CONNECTIVES: ["O", "B-conn", "I-conn"]}


def config_name(corpus: str, kind: str) -> str:
    return corpus if kind == "conllu" else f"{corpus}.{kind}"


def files_with_rows(source: Source, kind: str) -> dict[str, Path]:
    """`datasets` cannot hold a split with no rows, so an empty file counts as absent."""

    def has_rows(path: Path) -> bool:
        lines = (content(line).strip() for line in read_lines(path))
        rows = [line for line in lines if line and not line.startswith("#")]
        return bool(read_rows(path) if kind == "rels" and len(rows) == 1 else rows)

    return {split: path for split, path in source.files(kind).items() if has_rows(path)}


def _features(kind: str, labels: Sequence[str]) -> Features:
    if kind in TREEBANK_KINDS:
        return _document_features(kind)
    text, number, label = Value("string"), Value("int32"), ClassLabel(names=list(labels))
    shared = {"corpus": text, "doc_id": text, "line": number, "masked": Value("bool")}
    if kind == "rels":
        cells = dict.fromkeys(TEXT_COLUMNS, text)
        return Features({**shared, **cells, "file_label": text, "label": label})
    syntax = {name: List(number if name == "heads" else text) for name in SYNTAX}
    return Features(
        {
            **shared,
            "words": List(text),
            **(syntax if kind == "conllu" else {}),
            "labels": List(label),
        }
    )


def _document_features(kind: str) -> Features:
    """The fields of our JSON format, but for the scores."""
    text, number = Value("string"), Value("int32")
    offsets, place = List(List(number)), {"start_char": number, "end_char": number}
    span, labels = {**place, "text": text}, {"label": text, "fine_label": text}
    shared = {"corpus": text, "doc_id": text, "masked": Value("bool"), "text": text}
    shared |= dict.fromkeys(("words", "sentences", "paragraphs"), offsets)
    if kind == "tree":
        node = {**place, "parent": number, "nuclearity": text, **labels}
        return Features({**shared, "edus": List(span), "tree": List(node)})
    meaning = {"sense": text, "other_senses": List(text), "arg1": offsets, "arg2": offsets}
    link = {"source": offsets, "target": offsets, "directed": Value("bool"), **labels}
    relation = {**link, "rel_type": text}
    transition = {"arg1": List(number), "arg2": List(number), "kind": text, "sense": text}
    layers = {"connectives": span | meaning, "relations": relation, "transitions": transition}
    return Features(shared | {name: List(item) for name, item in layers.items()})


class DisrptBuilder(GeneratorBasedBuilder):
    """Builds one config: a corpus's sentences (`conllu`), documents (`tok`) or pairs (`rels`).

    A treebank also gives whole documents, with their `tree` or their connectives' `arguments`.

    The cache is keyed by the content of the files, so an edited file is read again.
    """

    VERSION = f"{FORMAT_VERSION}.0.0"

    def __init__(
        self,
        source: Source,
        kind: str,
        unified_labels: bool | None = None,
        cache_dir: str | None = None,
    ) -> None:
        check_kind(source, kind)
        self.source, self.kind = source, kind
        self.files = files_with_rows(source, kind)
        if not self.files:
            raise FileNotFoundError(
                f"{source} has no data in a file such as {source.name}_dev.{kind}."
            )
        self.unified = source.edition == 2025 if unified_labels is None else unified_labels
        self.task = "relations" if kind == "rels" else self._word_task()
        digest = hashlib.sha256(f"{self.task} {self.unified} {list(self.files)}".encode())
        if len(source.credits()) > 1:  # the cache holds the licence too
            digest.update(repr(source.known).encode())
        for path in self.files.values():
            digest.update(hashlib.sha256(path.read_bytes()).digest())
        super().__init__(
            dataset_name=f"disrpt{source.edition}",
            config_name=config_name(source.name, kind),
            hash=digest.hexdigest()[:16],
            cache_dir=cache_dir,
        )

    def _word_task(self) -> str:
        if self.source.known:
            return self.source.known.tasks[0]
        tasks = {task for path in self.files.values() for task in labelled_tasks(read_tokens(path))}
        if len(tasks) != 1:
            found = "labels for both" if tasks else "no labels for"
            raise ValueError(f"{self.source} has {found} {' and '.join(WORD_TASKS)}. It needs one.")
        return tasks.pop()

    def _info(self) -> DatasetInfo:
        if self.kind != "rels":
            labels = TAG_NAMES[self.task]
        elif self.unified:
            labels = list(RELATION_LABELS)
        else:
            rows = (row for path in self.files.values() for row in read_rows(path))
            labels = own_inventory(row.cells["label"] for row in rows)
        credits, known = self.source.credits(), self.source.known
        from_treebank = {bool(self.source.treebank_for(s, self.kind)) for s in self.files}
        if credits and len(from_treebank) == 1:  # one set of files gives every row
            known = credits[-1 if any(from_treebank) else 0]
        return DatasetInfo(
            features=_features(self.kind, labels),
            citation=known.credit if known else "",
            license=known.licence if known else "",
        )

    def _split_generators(self, dl_manager: object) -> list[SplitGenerator]:
        return [SplitGenerator(split, {"path": path}) for split, path in self.files.items()]

    def _generate_examples(self, path: Path) -> Iterator[tuple[int, Record]]:
        if self.kind == "rels":
            records = relation_records(path, self.info.features["label"].names)
        elif self.kind in TREEBANK_KINDS:
            records = (json.loads(line) for line in path.read_bytes().splitlines())
        else:
            records = token_records(path, self.kind, self.task)
        for key, record in enumerate(records):
            yield key, {"corpus": self.source.name, **record}


def load_corpus(
    name: PathLike,
    *,
    kind: str = "conllu",
    edition: int = 2025,
    data: PathLike | None = None,
    revision: str | None = None,
    unified_labels: bool | None = None,
    cache_dir: PathLike | None = None,
) -> DatasetDict:
    """A corpus with its `train`, `dev` and `test` splits.

    Args:
        name: A corpus, a config such as "eng.erst.gum.rels", or the folder of your own corpus.
        kind: A row is a sentence ("conllu"), a document ("tok") or a relation ("rels"). From a
            treebank, it can be a document with its "tree", or with its connectives' "arguments".
        edition: 2025 or 2023.
        data: An upstream clone, its `data` folder or a folder of editions; a folder of treebanks,
            or a clone of one; or a folder with `disrpt` and `treebanks`. The default is
            DISRPT_DATA. Without either, the files are downloaded from GitHub.
        revision: The commit, branch or tag of DISRPT to download. Each treebank's is fixed.
        unified_labels: Use the 17 relation labels rather than the corpus's own. By default, 2025
            does and 2023 does not.
        cache_dir: The default is the cache of `datasets`.

    Example:
        >>> load_corpus("eng.erst.gum")["dev"].features["labels"].feature.names
        ['O', 'B-seg']
    """
    if isinstance(name, str) and name.count(".") > 2 and name.rpartition(".")[2] in ALL_KINDS:
        name, _, named_kind = name.rpartition(".")
        if kind not in ("conllu", named_kind):
            raise ValueError(f"The name asks for {named_kind}, but kind is {kind!r}.")
        kind = named_kind
    source = find_source(
        name,
        edition,
        data,
        revision=revision,
        cache_dir=cache_dir,
        treebanks=kind in TREEBANK_KINDS,
    )
    builder = DisrptBuilder(source, kind, unified_labels, str(cache_dir) if cache_dir else None)
    dataset = build(builder)
    if absent := [
        split
        for split in SPLITS
        if split in {*source.splits(kind), *source.files(kind)} - set(dataset)
    ]:
        treebank = source.treebank_for(absent[0], kind)
        others = [other for other in treebank.kinds if other != kind] if treebank else []
        advice = f" Its treebank gives the kinds {', '.join(others)}." if others else ""
        message = f"{source} has no .{kind} data for {' and '.join(absent)}.{advice}"
        warnings.warn(message, stacklevel=2)
    warn_of_masking(source.name, [dataset])
    return dataset


def build(builder: DisrptBuilder) -> DatasetDict:
    try:
        builder.download_and_prepare()
    except DatasetGenerationError as error:
        if isinstance(error.__cause__, ValueError | OSError):  # it names the file and the line
            raise error.__cause__ from None
        raise
    dataset = builder.as_dataset()
    for split, rows in dataset.items() if builder.kind == "rels" else ():
        # Index -1 is the label that the inventory lacks.
        names = [*rows.features["label"].names, None]
        columns = (rows[column][:] for column in ("line", "file_label", "label"))
        changes = [
            (f"on line {line}", written, names[label])
            for line, written, label in zip(*columns, strict=True)
            if written != names[label]
        ]
        warn_of_changes(builder.files[split], changes)
    return dataset


def warn_of_masking(corpus: str, datasets: Iterable[DatasetDict]) -> None:
    masked: dict[str, bool] = {}
    for rows in (split for dataset in datasets for split in dataset.values()):
        masked.update(zip(rows["doc_id"][:], rows["masked"][:], strict=True))
    if names := [name for name, is_masked in masked.items() if is_masked]:
        which = "every document" if len(names) == len(masked) else ", ".join(names)
        message = f"{corpus}: the text of {which} is masked with underscores (column `masked`)."
        warnings.warn(f"{message} {how_to_restore(corpus)}", stacklevel=3)
