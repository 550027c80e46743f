"""Files from the organisers' and the treebanks' repositories, kept in the cache of `datasets`."""

import hashlib
import os
import re
import shutil
import ssl
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from time import sleep, time
from urllib.error import HTTPError, URLError
from urllib.parse import quote
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

from ..storage.files import PathLike, draft_folder, draft_of, scratch_in, write_text
from .registry import Treebank
from .treebanks.layouts import WANTED

_GITHUB, _UPSTREAM = "https://github.com", "https://raw.githubusercontent.com/disrpt"
# No commit is known to hold all of 2025 in its last state, so that edition takes the newest.
_REVISIONS = {2023: "944b8c26264be60cd2d07e9ebd3adaf427540872", 2025: "HEAD"}
_COMMIT = re.compile(r"[0-9a-f]{40}")
_ADVICE = "Try again, or name a local copy with data=, --data or DISRPT_DATA."
_LONGEST_WAIT = 3600  # seconds, in all, for one file
MAX_BYTES = 2_000_000_000  # unpacked, so that a damaged archive cannot fill the disk


def cache_folder(cache_dir: PathLike | None) -> Path:
    from datasets import config

    downloads = Path(cache_dir, "downloads") if cache_dir else Path(config.DOWNLOADED_DATASETS_PATH)
    return downloads.expanduser()


def _base(default: str) -> str:
    return os.environ.get("DISRPT_URL", default).rstrip("/")


def download(
    corpus: str, name: str, edition: int, revision: str | None, cache_dir: PathLike | None
) -> Path | None:
    """A copy of a file, or None if upstream has no such file. What is cached is never asked for.

    This does not use `DownloadManager`, which reports any failure as a missing file: a server error
    would then drop a split.
    """
    from datasets import config

    revision, repository = revision or _REVISIONS[edition], f"sharedtask{edition}"
    root = f"{_base(_UPSTREAM)}/{repository}"
    key = hashlib.sha256(f"{root}/{quote(revision)}".encode()).hexdigest()[:16]
    folder = cache_folder(cache_dir) / "disrpt" / key
    path, asked = folder / corpus / name, folder / corpus / f"{name}.etag"
    if path.is_file() or (asked.is_file() and config.HF_HUB_OFFLINE):
        return path if path.is_file() else None
    commit = _resolved(repository, revision, folder / "commit")
    if not (asked.is_file() and _COMMIT.fullmatch(commit)):
        with _opened(f"{root}/{quote(commit)}/data/{corpus}/{name}") as response:
            content = response and response.read()  # one read, which fails if it is cut short
        with draft_of(asked if content is None else path) as draft:
            draft.write_bytes(content or b"")
    return path if path.is_file() else None


def _resolved(repository: str, revision: str, record: Path) -> str:
    """The commit that a branch or tag had when it was first asked for, if the server tells."""
    if _COMMIT.fullmatch(revision):
        return revision
    if not record.is_file():
        url = f"{_base(_GITHUB)}/disrpt/{repository}.git/info/refs?service=git-upload-pack"
        with _opened(url) as response:
            refs = response.read().decode(errors="replace") if response else ""
        # A tag's own id comes first, and then its commit's, with ^{}.
        name = rf"(?:refs/(?:heads|tags)/)?{re.escape(revision)}(?:\^{{}})?[\0\n]"
        commits = re.findall(rf"({_COMMIT.pattern}) {name}", refs)
        write_text([commits[-1] if commits else revision], record)
    return record.read_text(encoding="utf-8").strip()


@contextmanager
def _opened(url: str) -> Iterator[HTTPResponse | None]:
    """None if there is no such file."""
    from datasets import config

    try:
        if config.HF_HUB_OFFLINE:
            raise OSError("offline mode is on")
        with _answer(url) or nullcontext() as response:
            yield response
    except (OSError, HTTPException) as error:
        raise ConnectionError(f"Could not download {url} ({error}). {_ADVICE}") from error


def _answer(url: str) -> HTTPResponse | None:
    import certifi

    context, waited = ssl.create_default_context(), 0.0
    context.load_verify_locations(certifi.where())  # python.org's build for macOS trusts nobody
    while True:
        try:
            return urlopen(url, timeout=120, context=context)
        except URLError as error:
            if isinstance(error.reason, FileNotFoundError):  # a mirror may be a folder
                return None
            if not isinstance(error, HTTPError):
                raise
            if error.code == HTTPStatus.NOT_FOUND:
                return None
            if not (after := error.headers.get("Retry-After", "").strip()):
                raise
        pause = (
            int(after) if after.isdecimal() else parsedate_to_datetime(after).timestamp() - time()
        )
        pause = max(pause, 0)
        if (waited := waited + max(pause, waited / 2, 1)) > _LONGEST_WAIT:
            raise OSError(f"the server asks to wait for {pause:.0f} seconds")
        warnings.warn(f"Waiting for {pause:.0f} seconds, as the server asks.", stacklevel=2)
        sleep(pause)


def downloaded(treebank: Treebank, cache_dir: PathLike | None) -> Path:
    """The folder of a treebank's commit. A commit never changes, so it is fetched once."""
    url = f"{_base(_GITHUB)}/{treebank.repository}/archive/{treebank.commit}.zip"
    folder = _place(url.encode(), cache_dir)
    if not folder.is_dir():
        with scratch_in(folder.parent) as scratch:
            with _opened(url) as response, (scratch / "archive.zip").open("wb") as file:
                if response is None:
                    raise OSError("it is not there")
                # In pieces, as a repository can be larger than memory. A cut one does not unpack.
                shutil.copyfileobj(response, file)
            _unpack(scratch / "archive.zip", folder, url)
    return folder


def unpacked(archive: Path, cache_dir: PathLike | None) -> Path:
    folder = _place(archive.read_bytes(), cache_dir)
    if not folder.is_dir():
        _unpack(archive, folder, str(archive))
    return folder


def _place(key: bytes, cache_dir: PathLike | None) -> Path:
    digest = hashlib.sha256(key + WANTED.pattern.encode()).hexdigest()[:16]
    return cache_folder(cache_dir) / "treebanks" / digest


def _unpack(archive: Path, folder: Path, name: str) -> None:
    """Only the files that a corpus is read from, and as plain files, even if they were links."""
    try:
        with ZipFile(archive) as zipped, draft_folder(folder) as draft:
            members = [m for m in zipped.infolist() if not m.is_dir() and WANTED.search(m.filename)]
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise OSError(f"{name} unpacks to more than the limit of {MAX_BYTES:,} bytes.")
            for member in members:
                if re.search(r"^/|^\w:|\\|(^|/)\.\.(/|$)", member.filename):
                    raise OSError(f"{name} holds {member.filename!r}, a path that leads out of it.")
                target = draft / member.filename
                target.parent.mkdir(parents=True, exist_ok=True)
                with zipped.open(member) as packed, target.open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (BadZipFile, EOFError, zlib.error) as error:
        raise OSError(f"{name} is cut short or is no zip file ({error}).") from None
