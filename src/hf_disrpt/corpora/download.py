"""Files from the organisers' GitHub repositories, kept in the cache of `datasets`."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import urlopen

from ..formats.files import PathLike, draft_of

_UPSTREAM = "https://raw.githubusercontent.com/disrpt"
# No commit is known to hold all of 2025 in its last state, so that edition follows the branch.
_REVISIONS = {2023: "944b8c26264be60cd2d07e9ebd3adaf427540872", 2025: "HEAD"}


def download(
    corpus: str,
    name: str,
    edition: int,
    revision: str | None = None,
    cache_dir: PathLike | None = None,
    again: bool = False,
) -> Path | None:
    """The cached copy of a file, or None if upstream has no such file.

    This does not use `DownloadManager`, which reports any failure as a missing file: a server error
    would then drop a split.
    """
    from datasets import config

    base = os.environ.get("DISRPT_URL", _UPSTREAM).rstrip("/")
    root = f"{base}/sharedtask{edition}/{quote(revision or _REVISIONS[edition])}"
    downloads = Path(cache_dir, "downloads") if cache_dir else Path(config.DOWNLOADED_DATASETS_PATH)
    key = hashlib.sha256(root.encode()).hexdigest()[:16]
    path = downloads.expanduser() / "disrpt" / key / corpus / name
    absent = path.with_name(f"{name}.absent")
    if not again and path.is_file():
        return path
    url = f"{root}/data/{corpus}/{name}"
    try:
        if config.HF_HUB_OFFLINE:
            raise OSError("offline mode is on")
        with urlopen(url, timeout=30) as response, draft_of(path) as draft:
            draft.write_bytes(response.read())  # one read, which fails if the body is cut short
    except (OSError, HTTPException) as error:
        if isinstance(error, HTTPError) and error.code == 404:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            absent.touch()
        elif again or not absent.exists():  # what was absent before need not stop an offline run
            raise ConnectionError(
                f"Could not download {url} ({error}). Try again, or name a local copy with "
                "data=, --data or DISRPT_DATA."
            ) from error
        return None
    return path
