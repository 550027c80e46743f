import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import datasets
import pytest
from samples import TREES

from hf_disrpt import load_corpus

CORPUS = "nld.rst.nldt"


@pytest.fixture
def upstream(data, monkeypatch):
    """Serves the toy corpus under a real name. `faults` maps a split to a status, or to "cut"."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            name = Path(self.path).name.replace(CORPUS, TREES)
            body, fault = (data / TREES / name).read_bytes(), server.faults.get(name.split("_")[1])
            etag = f'"{hash(body)}"'
            if self.headers["If-None-Match"] == etag and not fault:
                fault, body = 304, b""
            server.sent += len(body)
            self.send_response(fault if isinstance(fault, int) else 200)
            self.send_header("ETag", etag)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: body.index(b"\n\n") + 2] if fault == "cut" else body)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.faults, server.sent = [], {}, 0
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("DISRPT_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    yield server
    server.shutdown()
    server.server_close()


def test_a_commit_is_fetched_once(upstream):
    for revision in ("a" * 40, "a" * 40, "b" * 40):
        assert load_corpus(CORPUS, revision=revision)["dev"].num_rows == 12
    assert upstream.requests[0] == f"/sharedtask2025/{'a' * 40}/data/{CORPUS}/{CORPUS}_train.conllu"
    assert len(upstream.requests) == 6


def test_a_branch_is_followed_and_only_changes_are_fetched(upstream, data):
    assert load_corpus(CORPUS)["dev"][0]["words"][0] == "we"
    path, sent = data / TREES / f"{TREES}_dev.conllu", upstream.sent
    path.write_text(path.read_text().replace("\twe\t", "\tWE\t"))
    assert load_corpus(CORPUS)["dev"][0]["words"][0] == "WE"
    assert upstream.sent - sent == path.stat().st_size
    upstream.faults["dev.conllu"] = 500
    with pytest.warns(UserWarning, match="may be out of date"):
        assert load_corpus(CORPUS)["dev"][0]["words"][0] == "WE"


def test_a_missing_file_is_an_absent_split_also_offline(upstream, monkeypatch):
    upstream.faults["train.conllu"] = 404
    for offline in (False, True):
        monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", offline)
        with pytest.warns(UserWarning, match=r"no \.conllu data for train"):
            assert list(load_corpus(CORPUS)) == ["dev", "test"]


def test_a_wrong_revision_is_named(upstream):
    upstream.faults = {f"{split}.conllu": 404 for split in ("train", "dev", "test")}
    with pytest.raises(FileNotFoundError, match="at revision typo"):
        load_corpus(CORPUS, revision="typo")


@pytest.mark.parametrize("fault", ["cut", 500, 429])
def test_a_failed_transfer_is_an_error_and_is_not_cached(upstream, fault):
    upstream.faults["dev.conllu"] = fault
    with pytest.raises(ConnectionError, match=rf"Could not download .*{CORPUS}_dev\.conllu"):
        load_corpus(CORPUS)
    upstream.faults.clear()
    assert load_corpus(CORPUS).num_rows == {"train": 12, "dev": 12, "test": 12}
