"""A folder of Parquet files with a card, which `load_dataset` reads without this package."""

import hashlib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from datasets import DatasetDict
from huggingface_hub import DatasetCard, DatasetCardData

from ..storage.files import PathLike, Record, draft_folder, scratch_in, write_text
from ..storage.progress import progress
from ..uses.views.templating import templates
from .hf_datasets import (
    FORMAT_VERSION,
    DisrptBuilder,
    build,
    config_name,
    files_with_rows,
    warn_of_masking,
)
from .registry import ALIASES_2025, find_treebank, list_corpora
from .sources import Source, find_sources
from .treebanks.copies import how_to_get

_MARK = "hf_disrpt_format"


def build_dataset(
    output: PathLike,
    *,
    corpora: Sequence[str | Source] = (),
    edition: int = 2025,
    data: PathLike | None = None,
    revision: str | None = None,
    unified_labels: bool | None = None,
    repo_id: str | None = None,
    treebanks: bool = False,
) -> dict[str, dict[str, int]]:
    """Build the named corpora, or all that there are. Returns each config's rows by split.

    Treebanks under `data` are built too. With `treebanks`, and no `data`, they are downloaded.
    File names hold a hash of their content, and the card that lists them is replaced last. So the
    cache of `datasets` cannot serve stale rows, and a failed build leaves the earlier one whole.
    """
    output = Path(output)
    earlier = _earlier_configs(output)
    sources = [corpus for corpus in corpora if isinstance(corpus, Source)]
    if (names := [corpus for corpus in corpora if not isinstance(corpus, Source)]) or not sources:
        sources += find_sources(names, edition, data, revision, treebanks=treebanks)
    for source in sources if treebanks else ():
        corpus = find_treebank(source.name, edition)
        if corpus and corpus.treebank and not {*corpus.treebank.kinds} <= {*source.kinds}:
            warnings.warn(f"{source} has only DISRPT's files. {how_to_get(corpus)}", stacklevel=2)
    configs, counts, absent = [], {}, []
    with scratch_in(output) as cache, draft_folder(output) as draft:
        for source in progress(sources, "corpora"):
            datasets = _build_corpus(source, unified_labels, str(cache))
            for kind, dataset in datasets.items():
                files = _write_splits(dataset, draft, f"data/{_plain(source.name)}/{kind}")
                configs += [{"config_name": n, "data_files": files} for n in _names(source, kind)]
                counts[config_name(source.name, kind)] = dataset.num_rows
            absent += [
                f"{source.name}_{split}.{kind}"
                for kind in source.kinds
                for split in source.splits(kind)
                if split not in datasets.get(kind, ())
            ]
    name = repo_id or _plain(output.resolve().name)
    write_text([_card(name, edition, sources, configs, counts, absent)], output / "README.md")
    stale = _paths(earlier) - _paths(configs)
    for file in output.glob("data/*/*.parquet"):
        if file.relative_to(output).as_posix() in stale:
            file.unlink()

    if absent:
        warnings.warn(f"The source lacks {len(absent)} files; the card lists them.", stacklevel=2)
    lacking = {corpus.name for corpus in list_corpora(edition)} - {s.name for s in sources}
    if lacking and not corpora:
        warnings.warn(f"The source lacks {len(lacking)} of the edition's corpora.", stacklevel=2)
    if dropped := {c["config_name"] for c in earlier} - {c["config_name"] for c in configs}:
        warnings.warn(f"{len(dropped)} configs of the earlier build are gone.", stacklevel=2)
    return counts


def _earlier_configs(output: Path) -> list[Record]:
    card = output / "README.md"
    if not card.exists():
        return []
    metadata = DatasetCard.load(card, ignore_metadata_errors=True).data.to_dict()
    if _MARK not in metadata:
        raise ValueError(f"{card} is not from an earlier build. Choose another folder.")
    return metadata.get("configs", [])


def _build_corpus(source: Source, unified: bool | None, cache: str) -> dict[str, DatasetDict]:
    kinds = [kind for kind in source.kinds if files_with_rows(source, kind)]
    if not kinds:
        raise FileNotFoundError(f"{source} has no file such as {source.name}_dev.conllu.")
    datasets = {
        kind: build(DisrptBuilder(source, kind, unified, cache_dir=cache)) for kind in kinds
    }
    warn_of_masking(source.name, datasets.values())
    return datasets


def _names(source: Source, kind: str) -> list[str]:
    aliases = [alias for alias, name in ALIASES_2025.items() if name == source.name]
    return [config_name(name, kind) for name in (source.name, *aliases)]


def _write_splits(dataset: DatasetDict, root: Path, prefix: str) -> list[dict[str, str]]:
    files = []
    for split, rows in dataset.items():
        unnamed = root / f"{prefix}.parquet"
        unnamed.parent.mkdir(parents=True, exist_ok=True)
        rows.to_parquet(unnamed)
        path = f"{prefix}-{split}-{hashlib.sha256(unnamed.read_bytes()).hexdigest()[:12]}.parquet"
        unnamed.rename(root / path)
        files.append({"split": str(split), "path": path})
    return files


def _plain(name: str) -> str:
    """A name that is safe in the card's example, and in its paths, which are read as patterns."""
    return re.sub(r"[^\w.-]", "_", name)


def _paths(configs: list[Record]) -> set[str]:
    return {file["path"] for config in configs for file in config["data_files"]}


def _card(
    name: str,
    edition: int,
    sources: list[Source],
    configs: list[Record],
    counts: dict[str, dict[str, int]],
    absent: list[str],
) -> str:
    metadata = DatasetCardData(
        pretty_name=f"DISRPT {edition}",
        language=sorted({source.name[:3] for source in sources if source.known}) or None,
        license="other",
        task_categories=["token-classification", "text-classification"],
        configs=configs,
    )
    metadata[_MARK] = FORMAT_VERSION
    body = (
        templates()
        .get_template("dataset_card.md")
        .render(
            folder=name,
            edition=edition,
            sources=sources,
            counts=counts,
            absent=absent,
            has_treebanks=any(c.treebank for source in sources for c in source.credits()),
            aliased=any(source.name in ALIASES_2025.values() for source in sources),
        )
    )
    return f"---\n{metadata.to_yaml()}\n---\n\n{body}"
