"""`load_corpus`, and the warnings that come with a dataset whether or not it was cached."""

import warnings
from collections.abc import Iterable

from datasets import DatasetDict
from datasets.exceptions import DatasetGenerationError

from ..storage.files import PathLike
from .builder import DisrptBuilder
from .registry import SPLITS, how_to_restore
from .relabelling import warn_of_changes
from .sources import ALL_KINDS, find_source
from .treebanks.rows import TREEBANK_KINDS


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
