"""Pushing models, the dataset and the metrics to the Hub."""

import shlex
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from huggingface_hub import HfApi, get_token
from huggingface_hub.utils import validate_repo_id

from ..corpora.parquet import build_dataset
from ..corpora.registry import Corpus
from ..corpora.sources import KINDS, Source, find_sources
from ..formats.disrpt.rels import read_rels
from ..formats.disrpt.tokens import read_tokens
from ..metrics.evaluate_modules import MODULES
from ..storage.files import write_text
from .cards import known_corpus
from .export import (
    export_model,
    export_rationales,
    find_models,
    is_rationale_file,
    usable_rationales,
)

# What the metrics' files tell users to install, until the publisher names a source.
_CLONE = "PATH/TO/hf-disrpt"

Result = TypeVar("Result")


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


def publish(
    namespace: str,
    models: Sequence[str],
    *,
    only: Sequence[str] | None,
    corpus: Sequence[str],
    edition: int,
    data: str | None,
    revision: str | None,
    any_licence: bool,
    requirement: str | None,
    private: bool,
    dry_run: bool,
) -> Iterator[str]:
    """Plan every repository, then push each. It yields a line for each step and each omission."""
    parts = only or (["models"] if models else ["models", "dataset", "metrics"])
    if models and "models" not in parts:
        raise ValueError("Models were named, but --only leaves them out.")
    files = list(filter(is_rationale_file, models))
    folders = [model for model in models if model not in files]
    uploads = []
    if "models" in parts and (folders or not files):
        for name, source in find_models(folders).items():
            write = partial(export_model, source, repo_id=(repo_id := f"{namespace}/{name}"))
            uploads.append(Upload("model", repo_id, "weights, tokenizers and a card", write))
    for file in files:
        uploads.append((yield from _rationale_upload(namespace, file, any_licence)))
    if "dataset" in parts or (corpus and not only):
        sources = find_sources(corpus, edition, data, revision)
        uploads.append((yield from _dataset_upload(namespace, sources, any_licence)))
    if "metrics" in parts:
        if requirement is not None and not (requirement.strip() and requirement.isprintable()):
            raise ValueError(f"--requirement is one line for pip, not {requirement!r}.")
        contents = f"a metric that asks for {requirement or 'a clone (see --requirement)'}"
        for folder in sorted(MODULES.glob("disrpt_*")):  # `evaluate` keeps its metrics as Spaces
            write = partial(_write_metric, folder, requirement)
            uploads.append(Upload("space", f"{namespace}/{folder.name}", contents, write))
    for upload in uploads:
        if not dry_run:
            _push(upload, private)
        done = "would publish" if dry_run else "published"
        yield f"{done} {upload.repo_type} {upload.repo_id}: {upload.contents}"


def _rationale_upload(namespace: str, path: str, any_licence: bool) -> Generator[str, None, Upload]:
    """The rows quote their corpora, so some may be left out."""
    ((name, source),) = find_models([path]).items()
    records, left_out = usable_rationales(source), {}
    for corpus in [] if any_licence else sorted({record["corpus"] for record in records}):
        known = known_corpus(corpus)
        if reason := _licence_forbids(known):
            left_out[corpus] = reason
        elif known and known.masked != "none":
            left_out[corpus] = "its rows may quote restored text, which may not be shared"
    reasons = [f"{corpus}: {reason}" for corpus, reason in left_out.items()]
    if not (shared := [record for record in records if record["corpus"] not in left_out]):
        why = "; ".join(reasons)
        raise ValueError(f"No row of {path} may be published ({why}). See --any-licence.")
    yield from (f"left out the rationales of {reason}" for reason in reasons)
    repo_id = f"{namespace}/{name}"
    write = partial(export_rationales, shared, repo_id=repo_id)
    return Upload("dataset", repo_id, f"{len(shared)} model-written rationales", write)


def _write_metric(source: Path, requirement: str | None, folder: Path) -> None:
    """Where the import fails, `evaluate` tells users to install what its `# From:` names."""
    for name in ("README.md", f"{source.name}.py"):
        text = (source / name).read_text("utf-8")
        write_text([text.replace(_CLONE, shlex.quote(requirement or _CLONE))], folder / name)
    if requirement:
        write_text([requirement, "\n"], folder / "requirements.txt")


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
    return bool(source.folder) and any(
        "reddit" in str(document.id).lower() and not document.masked
        for kind in KINDS
        for path in source.files(kind).values()
        for document in (read_rels(path) if kind == "rels" else read_tokens(path))
    )


def _dataset_upload(
    namespace: str, found: Sequence[Source], any_licence: bool
) -> Generator[str, None, Upload]:
    sources = []
    for source in found:
        if not any_licence and (reason := why_not_shared(source)):
            yield f"left out {source.name}: {reason}"
        else:
            sources.append(source)
    if not sources:
        raise ValueError("No corpus is left to publish. See --any-licence and --only.")
    edition, revision = sources[0].edition, sources[0].revision
    repo_id = f"{namespace}/disrpt{edition}"
    build = partial(
        build_dataset, corpora=sources, edition=edition, revision=revision, repo_id=repo_id
    )
    contents = ", ".join(source.name for source in sources)
    return Upload("dataset", repo_id, contents, build, stale="data/*.parquet")


def _push(upload: Upload, private: bool) -> None:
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


def _call_hub(call: Callable[..., Result], **arguments: object) -> Result:
    try:
        return call(**arguments)
    except Exception as error:
        cause = " ".join(f"{error} {error.__cause__ or ''}".split())
        if token := get_token():  # a server or a proxy may quote the request
            cause = cause.replace(token, "[token]")
        raise OSError(
            f"{arguments['repo_id']} was not published: {cause}\n"
            "Check `hf auth whoami`, then run the same command again."
        ) from None
