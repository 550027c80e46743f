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
            if "info/refs" in self.path:
                body, fault = (
                    f"0000003f{server.head} HEAD\0agent\n".encode(),
                    server.faults.get("refs"),
                )
            else:
                name = Path(self.path).name.replace(CORPUS, TREES)
                body = (data / TREES / name).read_bytes()
                fault = server.faults.get(name.split("_")[1])
            self.send_response(429 if server.waits else fault if isinstance(fault, int) else 200)
            if server.waits:
                self.send_header("Retry-After", server.waits.pop())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: body.index(b"\n\n") + 2] if fault == "cut" else body)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.faults, server.waits, server.head = [], {}, [], "c" * 40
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


def test_a_branch_is_resolved_once_and_nothing_cached_is_asked_for(upstream):
    upstream.faults["train.conllu"] = 404
    with pytest.warns(UserWarning, match="for train"):
        load_corpus(CORPUS)
        upstream.head, upstream.faults = "d" * 40, {"dev.conllu": 404}
        assert load_corpus(CORPUS)["dev"].num_rows == 12
    assert len(upstream.requests) == 4
    load_corpus(CORPUS, kind="rels")
    assert all("c" * 40 in path for path in upstream.requests[1:])


def test_a_mirror_need_not_know_commits(upstream):
    upstream.faults["refs"] = 404
    load_corpus(CORPUS), load_corpus(CORPUS)
    assert [path.split("/")[2] for path in upstream.requests[1:]] == ["HEAD"] * 3


def test_a_server_that_asks_for_a_pause_gets_one(upstream, monkeypatch):
    monkeypatch.setattr("hf_disrpt.corpora.download.sleep", (pauses := []).append)
    upstream.waits = ["7200"]
    with pytest.raises(ConnectionError, match="wait for 7200 seconds"):
        load_corpus(CORPUS)
    upstream.waits = ["Wed, 21 Oct 2015 07:28:00 GMT", "30"]
    with pytest.warns(UserWarning, match="Waiting for"):
        assert load_corpus(CORPUS)["dev"].num_rows == 12
    assert pauses == [30, 0]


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
