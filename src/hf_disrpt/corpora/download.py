"""Files from the organisers' and the treebanks' repositories, kept in the cache of `datasets`."""

import hashlib
import os
import re
import shutil
import warnings
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from ..storage.files import PathLike, draft_of, write_text

_UPSTREAM = "https://raw.githubusercontent.com/disrpt"
# No commit is known to hold all of 2025 in its last state, so that edition follows the branch.
_REVISIONS = {2023: "944b8c26264be60cd2d07e9ebd3adaf427540872", 2025: "HEAD"}
_ADVICE = "Try again, or name a local copy with data=, --data or DISRPT_DATA."


def cache_folder(cache_dir: PathLike | None) -> Path:
    from datasets import config

    downloads = Path(cache_dir, "downloads") if cache_dir else Path(config.DOWNLOADED_DATASETS_PATH)
    return downloads.expanduser()


def archive_url(repository: str, commit: str) -> str:
    base = os.environ.get("DISRPT_URL", "https://github.com").rstrip("/")
    return f"{base}/{repository}/archive/{commit}.zip"


def download_archive(url: str, path: Path) -> None:
    """In pieces, since a repository can be larger than memory. A cut one does not unpack."""
    from datasets import config

    try:
        if config.HF_HUB_OFFLINE:
            raise OSError("offline mode is on")
        with urlopen(url, timeout=120) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, HTTPException) as error:
        raise ConnectionError(f"Could not download {url} ({error}). {_ADVICE}") from error


def download(
    corpus: str, name: str, edition: int, revision: str | None, cache_dir: PathLike | None
) -> Path | None:
    """An up-to-date copy of a file, or None if upstream has no such file.

    This does not use `DownloadManager`, which reports any failure as a missing file: a server error
    would then drop a split.
    """
    from datasets import config

    revision = revision or _REVISIONS[edition]
    base = os.environ.get("DISRPT_URL", _UPSTREAM).rstrip("/")
    root = f"{base}/sharedtask{edition}/{quote(revision)}"
    key = hashlib.sha256(root.encode()).hexdigest()[:16]
    path = cache_folder(cache_dir) / "disrpt" / key / corpus / name
    # This records that upstream has answered, whether or not it had the file.
    stamp = path.with_name(f"{name}.etag")
    is_commit = re.fullmatch(r"[0-9a-f]{40}", revision)
    if not (path.is_file() and is_commit) and not (stamp.is_file() and config.HF_HUB_OFFLINE):
        url = f"{root}/data/{corpus}/{name}"
        try:
            if config.HF_HUB_OFFLINE:
                raise OSError("offline mode is on")
            _refresh(url, path, stamp)
        except (OSError, HTTPException) as error:
            problem = f"Could not download {url} ({error})."
            if not stamp.is_file():
                raise ConnectionError(f"{problem} {_ADVICE}") from error
            warnings.warn(f"{problem} The cache is used, and may be out of date.", stacklevel=2)
    return path if path.is_file() else None


def _refresh(url: str, path: Path, stamp: Path) -> None:
    etag = stamp.read_text(encoding="utf-8") if path.is_file() and stamp.is_file() else ""
    request = Request(url, headers={"If-None-Match": etag} if etag else {})
    try:
        with urlopen(request, timeout=30) as response, draft_of(path) as draft:
            draft.write_bytes(response.read())  # one read, which fails if the body is cut short
        etag = response.headers.get("ETag", "")
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_FOUND:
            path.unlink(missing_ok=True)
        elif error.code != HTTPStatus.NOT_MODIFIED:
            raise
    write_text([etag], stamp)
