"""Zip files, unpacked once into the cache."""

import hashlib
import re
import shutil
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from ...storage.files import PathLike, draft_folder, scratch_in
from ..download import archive_url, cache_folder, download_archive
from ..registry import Treebank
from .layouts import WANTED

MAX_BYTES = 2_000_000_000  # so that a damaged archive cannot fill the disk


def downloaded(treebank: Treebank, cache_dir: PathLike | None) -> Path:
    """The folder of a treebank's commit. A commit never changes, so it is fetched once."""
    url = archive_url(treebank.repository, treebank.commit)
    folder = _place(url.encode(), cache_dir)
    if not folder.is_dir():
        with scratch_in(folder.parent) as scratch:
            download_archive(url, scratch / "archive.zip")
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
