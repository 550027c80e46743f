"""Pushing models, the dataset and the metrics to the Hub."""

import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, get_token
from huggingface_hub.utils import validate_repo_id

from ..corpora.parquet import build_dataset
from ..corpora.sources import KINDS, Source
from ..formats.rels import read_rels
from ..formats.tokens import read_tokens
from ..metrics.evaluate_modules import MODULES
from ..registry import Corpus, find_corpus
from .export import export_model, find_models
from .rationales import export_rationales, usable_rationales


@dataclass
class Upload:
    """One repository. `write` fills a new folder; files that match `stale` and are not in it go."""

    repo_type: str
    repo_id: str
    contents: str
    write: Callable[[Path], object]
    stale: str | None = None

    def __post_init__(self) -> None:
        validate_repo_id(self.repo_id)


def model_uploads(namespace: str, models: Sequence[str]) -> list[Upload]:
    return [
        Upload(
            "model",
            f"{namespace}/{name}",
            "weights, tokenizers and a card",
            partial(export_model, source, repo_id=f"{namespace}/{name}"),
        )
        for name, source in find_models(models).items()
    ]


def rationale_upload(
    namespace: str, path: str, *, any_licence: bool
) -> tuple[Upload, dict[str, str]]:
    """The rows quote their corpora, so some may be left out. It also gives those, with reasons."""
    ((name, source),) = find_models([path]).items()
    records, left_out = usable_rationales(source), {}
    for corpus in [] if any_licence else sorted({record["corpus"] for record in records}):
        known = find_corpus(corpus) or find_corpus(corpus, 2023)
        if reason := _licence_forbids(known):
            left_out[corpus] = reason
        elif known and known.masked != "none":
            left_out[corpus] = "its rows may quote restored text, which may not be shared"
    if not (shared := [record for record in records if record["corpus"] not in left_out]):
        reasons = "; ".join(f"{corpus}: {reason}" for corpus, reason in left_out.items())
        raise ValueError(f"No row of {path} may be published ({reasons}). See --any-licence.")
    repo_id = f"{namespace}/{name}"
    write = partial(export_rationales, shared, repo_id=repo_id)
    return Upload("dataset", repo_id, f"{len(shared)} model-written rationales", write), left_out


def metric_uploads(namespace: str) -> list[Upload]:
    """`evaluate` keeps its metrics as Spaces."""
    ignore = shutil.ignore_patterns("__pycache__", "*.lock")
    return [
        Upload(
            "space",
            f"{namespace}/{folder.name}",
            "a metric for evaluate.load",
            partial(shutil.copytree, folder, ignore=ignore),
        )
        for folder in sorted(MODULES.glob("disrpt_*"))
    ]


def why_not_shared(source: Source) -> str | None:
    """The reason to leave a corpus out, unless its stated licence lets us share all of it."""
    if reason := _licence_forbids(source.known):
        return reason
    if source.known and source.known.masked == "some" and _has_restored_text(source):
        return "its Reddit text has been restored, and may not be shared"
    return None


def _licence_forbids(corpus: Corpus | None) -> str | None:
    licence = corpus.licence if corpus else "not stated"
    if licence == "not stated":
        return "its licence is not stated"
    if "-ND" in licence:
        return f"{licence} forbids derivatives"
    if licence.endswith("(annotations)") and licence.startswith("CC"):
        return "no licence is stated for its text"
    if not licence.startswith("CC BY"):
        return f"its licence is {licence}"
    return None


def _has_restored_text(source: Source) -> bool:
    """Upstream's own files are masked, so only a local folder is read."""
    paths = (
        [path for kind in KINDS for path in source.files(kind).values()] if source.folder else []
    )
    documents = (
        d for p in paths for d in (read_rels(p) if p.suffix == ".rels" else read_tokens(p))
    )
    return any(
        "reddit" in str(document.id).lower() and not document.masked for document in documents
    )


def dataset_upload(namespace: str, sources: Sequence[Source]) -> Upload:
    edition, revision = sources[0].edition, sources[0].revision
    repo_id = f"{namespace}/disrpt{edition}"
    corpora = [str(source.folder or source.name) for source in sources]
    build = partial(
        build_dataset, corpora=corpora, edition=edition, revision=revision, repo_id=repo_id
    )
    contents = ", ".join(source.name for source in sources)
    return Upload("dataset", repo_id, contents, build, stale="data/*.parquet")


def push(upload: Upload, *, private: bool = False) -> None:
    """After a failure the call can be repeated."""
    api, where = HfApi(), {"repo_id": upload.repo_id, "repo_type": upload.repo_type}
    sdk = "static" if upload.repo_type == "space" else None
    # The repository comes first, so that a refused login does not wait for a long export.
    _call_hub(api.create_repo, **where, private=private or None, exist_ok=True, space_sdk=sdk)
    if private and _call_hub(api.repo_info, **where).private is False:
        raise ValueError(f"{upload.repo_id} is public. Make it private on the Hub first.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "repository")
        upload.write(folder)
        _call_hub(
            api.upload_folder,
            **where,
            folder_path=folder,
            commit_message="Publish with hf-disrpt",
            delete_patterns=upload.stale,
        )


def _call_hub(call: Callable[..., Any], **arguments: object) -> Any:
    try:
        return call(**arguments)
    except Exception as error:
        cause = " ".join(str(error).split())
        if token := get_token():  # a server or a proxy may quote the request
            cause = cause.replace(token, "[token]")
        raise OSError(
            f"{arguments['repo_id']} was not published: {cause}\n"
            "Check `hf auth whoami`, then run the same command again."
        ) from None
